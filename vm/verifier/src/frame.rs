//! The types of the locals and the operand stack at one instruction. The rules enforce `max_locals` and `max_stack`.

use std::rc::Rc;

use crate::types::Type;

#[derive(Clone, Debug, Default)]
pub(crate) struct Frame {
    /// Slots past the end are `Top`. Shared until written, since most frames repeat the locals of another.
    pub locals: Rc<Vec<Type>>,
    pub stack: Vec<Type>,
    /// A constructor that has not yet called another may not return, even if it has overwritten `this`.
    pub this_is_uninitialized: bool,
}

impl Frame {
    pub fn new(locals: Rc<Vec<Type>>, stack: Vec<Type>) -> Self {
        Frame { this_is_uninitialized: locals.contains(&Type::UninitializedThis), locals, stack }
    }

    pub fn local(&self, slot: usize) -> Type {
        self.locals.get(slot).copied().unwrap_or(Type::Top)
    }

    pub fn set_local(&mut self, slot: usize, value: Type) {
        if self.local(slot) != value {
            let locals = Rc::make_mut(&mut self.locals);
            locals.resize(locals.len().max(slot + 1), Type::Top);
            locals[slot] = value;
        }
    }

    pub fn slot_count(&self) -> usize {
        self.locals.len() + self.stack.len()
    }

    /// Puts `new` in every slot whose type `is_old`.
    pub fn replace(&mut self, is_old: impl Fn(Type) -> bool, new: Type) {
        for slot in 0..self.locals.len() {
            if is_old(self.locals[slot]) {
                self.set_local(slot, new);
            }
        }
        self.stack.iter_mut().filter(|slot| is_old(**slot)).for_each(|slot| *slot = new);
    }

    /// The frame with which a handler starts when this one throws.
    pub fn catching(&self, exception: Type) -> Frame {
        Frame { locals: self.locals.clone(), stack: vec![exception], this_is_uninitialized: self.this_is_uninitialized }
    }
}
