//! Moves frames between the interpreter and compiled code. Values are in the slot form that
//! [`Tiering`](crate::Tiering) describes.

use super::locks::Lock;
use super::roots::kinds_before;
use super::run::Next;
use super::stack::Stack;
use super::translation::Form;
use super::word::{Op, Word};
use crate::{Error, MethodRef, Result, Thread};

/// A frame that has left the interpreter at a loop header.
pub struct LoopFrame {
    pub method: MethodRef,
    pub bci: u16,
    /// The locals, the operands and then the locked objects, as on-stack replacement takes them.
    pub slots: Vec<u64>,
}

/// A frame that deoptimization has rebuilt. Dead slots are zero.
pub struct ResumedFrame {
    pub method: MethodRef,
    pub bci: u16,
    pub locals: Vec<u64>,
    /// A frame that waits for a call has already popped the arguments.
    pub stack: Vec<u64>,
    /// The addresses of the objects that the thread has locked for it, oldest first.
    pub locks: Vec<u32>,
}

/// How the innermost rebuilt frame goes on.
pub enum Continuation {
    /// Run its instruction.
    At,
    /// That instruction has popped its operands and has this result, which is ignored if it has none.
    After(u64),
    /// That instruction has thrown. The operands are ignored.
    Throw(Error),
}

impl Thread {
    /// Drops the innermost frame, and gives its contents and the place for its result. Its locks stay taken.
    pub(super) fn export_frame(&mut self, method: MethodRef, bci: u16) -> (LoopFrame, *mut u64) {
        let (kinds, frame, first) = (kinds_before(method, bci), self.stack.top, self.slot(0));
        let kinds = kinds.locals.iter().chain(&kinds.stack).enumerate();
        // SAFETY: a slot with a kind is in the frame and holds a value of that kind.
        let mut slots: Vec<u64> = Vec::from_iter(kinds.map(|(index, kind)| unsafe {
            match kind.map(|kind| kind.words()) {
                Some(1) => first.add(index).cast::<u32>().read().into(),
                Some(_) => first.add(index).read(),
                None => 0,
            }
        }));
        let others = self.stack.locks.iter().rposition(|lock| lock.frame != frame).map_or(0, |last| last + 1);
        slots.extend(self.stack.locks.drain(others..).map(|lock| u64::from(lock.object.get())));
        self.stack.pop();
        (LoopFrame { method, bci, slots }, first)
    }

    /// Runs rebuilt frames, outermost first, until the outermost returns or throws.
    ///
    /// # Safety
    /// Each frame holds what its bytecode has at that point, all but the last wait at calls of the next, and the
    /// references in them and in the continuation are current.
    pub unsafe fn resume(&mut self, frames: &[ResumedFrame], continuation: Continuation) -> Result<u64> {
        let (outer, held) = (self.stack.top, self.stack.locks.len());
        // SAFETY: the caller vouches for the frames.
        let result = unsafe {
            match self.rebuild(frames, &continuation) {
                Ok(next) => self.scope(|thread| {
                    thread.run(if let Continuation::Throw(error) = continuation { Err(error) } else { Ok(next) })
                }),
                Err(error) => {
                    self.stack.locks.truncate(held);
                    let locks = frames.iter().flat_map(|frame| &frame.locks).filter_map(|&lock| self.reference(lock));
                    locks.rev().try_for_each(|object| self.unlock(object)).map_err(Error::from).and(Err(error))
                }
            }
        };
        self.stack.top = outer;
        result
    }

    /// Cannot collect.
    ///
    /// # Safety
    /// As for [`resume`](Self::resume).
    unsafe fn rebuild(&mut self, frames: &[ResumedFrame], continuation: &Continuation) -> Result<Next> {
        let (innermost, callers) = frames.split_last().expect("compiled code stands for at least one frame");
        let mut slots = self.stack.push_entry(0)?;
        // SAFETY: the caller vouches for the frames.
        unsafe {
            for frame in callers {
                slots = self.rebuild_frame(frame, slots)?;
                // The call is the first word of its bytecode that does not merely record the receiver.
                let record = self.stack.top();
                let first = record.current_word();
                record.word = first.add(usize::from(Word::at(first).is(Op::CountClass)));
            }
            let end = self.rebuild_frame(innermost, slots)?;
            let (method, bci) = (innermost.method, innermost.bci.into());
            let (translation, code) =
                (method.translation(Form::Unfolded)?, method.code().expect("it has been translated"));
            Ok(Next::at(match continuation {
                Continuation::At => translation.entry(bci),
                Continuation::After(result) => {
                    end.write(*result);
                    translation.entry(code.decode(bci)?.1)
                }
                Continuation::Throw(_) => {
                    // Until a handler is found, the collector reads these as the instruction's operands.
                    let operands = slots.add(code.max_locals.into());
                    operands.write_bytes(0, code.max_stack.into());
                    translation.entry(bci)
                }
            }))
        }
    }

    /// Pushes a frame that is stopped at its instruction, and gives the slot after its operands.
    ///
    /// # Safety
    /// `slots` is above everything else on the stack.
    unsafe fn rebuild_frame(&mut self, frame: &ResumedFrame, slots: *mut u64) -> Result<*mut u64> {
        let (method, translation) = (frame.method, frame.method.translation(Form::Unfolded)?);
        let locals = usize::from(method.code().expect("it has been translated").max_locals);
        assert!(frame.locals.len() <= locals && (locals + frame.stack.len()) * size_of::<u64>() < method.frame_bytes());
        Stack::push(&mut self.stack, method, slots, method.frame_bytes())?;
        self.stack.top().stop_at(translation.entry(frame.bci.into()));
        let top = self.stack.top;
        self.stack.locks.extend(frame.locks.iter().map(|&object| Lock { frame: top, object: object.into() }));
        // SAFETY: `push` found room for the whole frame.
        unsafe {
            slots.write_bytes(0, locals);
            slots.copy_from_nonoverlapping(frame.locals.as_ptr(), frame.locals.len());
            slots.add(locals).copy_from_nonoverlapping(frame.stack.as_ptr(), frame.stack.len());
            Ok(slots.add(locals + frame.stack.len()))
        }
    }
}
