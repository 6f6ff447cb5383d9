//! Decodes the `StackMapTable` attribute (JVMS 4.7.4) into whole frames, each within the method's limits.

use std::rc::Rc;

use basalt_classfile::{Bci, Reader, attribute};

use crate::error::{Fault, Result, malformed, require, require_format};
use crate::frame::Frame;
use crate::rules::Rules;
use crate::types::Type;

/// The declared frames in the order of their offsets. `rules` must still hold the method's entry frame.
pub(crate) fn decode(rules: &mut Rules) -> Result<Vec<(Bci, Frame)>> {
    let table = rules.body.code.attributes.find(&rules.class.pool, attribute::STACK_MAP_TABLE);
    let Some(table) = table.filter(|table| !table.data.is_empty()) else { return Ok(Vec::new()) };
    let previous = rules.frame.clone();
    let mut decoder = Decoder { reader: Reader::new(table.data), rules, previous };
    let mut frames = Vec::new();
    let mut earliest = 0;
    for _ in 0..decoder.u16()? {
        let bci = earliest + decoder.next_frame()?;
        decoder.rules.bci = bci;
        let body = decoder.rules.body;
        require!(bci < body.end() && body.is_boundary(bci), "Stack map frame is not at an instruction");
        frames.push((bci, decoder.previous.clone()));
        earliest = bci + 1;
    }
    require_format!(decoder.reader.rest().is_empty(), "Extra bytes in StackMapTable");
    Ok(frames)
}

struct Decoder<'d, 'r, 'a, 'h> {
    rules: &'d mut Rules<'r, 'a, 'h>,
    reader: Reader<'a>,
    previous: Frame,
}

impl Decoder<'_, '_, '_, '_> {
    fn u8(&mut self) -> Result<u8> {
        self.reader.u8().map_err(|error| Fault::malformed("StackMapTable", error))
    }

    fn u16(&mut self) -> Result<u16> {
        self.reader.u16().map_err(|error| Fault::malformed("StackMapTable", error))
    }

    /// Replaces `previous` with the next frame, and returns its offset delta.
    fn next_frame(&mut self) -> Result<Bci> {
        let tag = self.u8()?;
        let delta = match tag {
            0..=127 => u16::from(tag % 64),
            128..=246 => return Err(malformed!("Reserved stack map frame type {tag}")),
            247.. => self.u16()?,
        };
        if let Some(locals) = self.changed_locals(tag)? {
            require_format!(locals.len() <= self.rules.body.code.max_locals.into(), "Stack map exceeds max_locals");
            self.rules.budget.keep(locals.len())?;
            self.previous = Frame::new(Rc::new(locals), Vec::new());
        }
        let stack_count = match tag {
            64..=127 | 247 => 1,
            255 => self.u16()?,
            _ => 0,
        };
        self.previous.stack = self.append(Vec::new(), stack_count)?;
        self.previous.this_is_uninitialized |= self.previous.stack.contains(&Type::UninitializedThis);
        let depth = self.previous.stack.len();
        require_format!(depth <= self.rules.body.code.max_stack.into(), "Stack map exceeds max_stack");
        Ok(delta.into())
    }

    fn changed_locals(&mut self, tag: u8) -> Result<Option<Vec<Type>>> {
        Ok(Some(match tag {
            248..=250 => {
                let mut locals = self.previous.locals.to_vec();
                for _ in tag..251 {
                    locals.pop_if(|last| *last == Type::Half);
                    require_format!(locals.pop().is_some(), "Stack map removes more locals than there are");
                }
                locals
            }
            252..=254 => self.append(self.previous.locals.to_vec(), (tag - 251).into())?,
            255 => self.u16().and_then(|count| self.append(Vec::new(), count))?,
            _ => return Ok(None),
        }))
    }

    fn append(&mut self, mut slots: Vec<Type>, count: u16) -> Result<Vec<Type>> {
        for _ in 0..count {
            slots.extend(self.next_type()?.slots());
        }
        Ok(slots)
    }

    fn next_type(&mut self) -> Result<Type> {
        Ok(match self.u8()? {
            0 => Type::Top,
            1 => Type::Int,
            2 => Type::Float,
            3 => Type::Double,
            4 => Type::Long,
            5 => Type::Null,
            6 => Type::UninitializedThis,
            7 => {
                let index = self.u16()?;
                require_format!(self.rules.class.pool.class_name(index).is_ok(), "Bad class index in a stack map");
                self.rules.class_at(index)?
            }
            8 => {
                let bci = self.u16()?.into();
                require_format!(self.rules.body.created_at(bci).is_some(), "Stack map names a missing new at {bci}");
                Type::Uninitialized(bci)
            }
            tag => return Err(malformed!("Bad verification type {tag} in a stack map")),
        })
    }
}
