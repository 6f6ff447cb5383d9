//! What each instruction demands of a frame and does to it (JVMS 4.10.1.9), for both type checking and inference.
//!
//! The code has met the static constraints. Control flow, `jsr` and `ret` are left to the two analyses.

use std::rc::Rc;

use basalt_classfile::{
    Bci, ClassFile, Constant, FieldType, Handler, Instruction, Member, MethodDescriptor, StackOp, descriptor,
};
use basalt_layout::{Kind, Storage};

use crate::body::{Body, CONSTRUCTOR};
use crate::budget::Budget;
use crate::error::{Fault, Result, invalid, require};
use crate::frame::Frame;
use crate::types::{Type, Types};

pub(crate) struct Rules<'r, 'a, 'h> {
    pub class: &'r ClassFile<'a>,
    pub body: &'r Body<'a>,
    pub types: &'r mut Types<'a, 'h>,
    pub budget: Budget,
    /// The instruction being verified, and the frame before it. They start as the method's entry.
    pub bci: Bci,
    pub frame: Frame,
    result: Option<Type>,
}

impl<'r, 'a, 'h> Rules<'r, 'a, 'h> {
    pub fn new(
        class: &'r ClassFile<'a>,
        method: Member<'a>,
        body: &'r Body<'a>,
        types: &'r mut Types<'a, 'h>,
    ) -> Result<Self> {
        let name = class.pool.utf8(method.name)?;
        let descriptor = MethodDescriptor::parse(class.pool.utf8(method.descriptor)?)?;
        let mut locals = Vec::new();
        if name == CONSTRUCTOR && types.this != Type::OBJECT {
            locals.push(Type::UninitializedThis);
        } else if !method.access.is_static() && name != b"<clinit>" {
            locals.push(types.this);
        }
        locals.extend(descriptor.parameters().flat_map(|parameter| types.of_field(parameter).slots()));
        let result = descriptor.result().map(|result| types.of_field(result));
        let frame = Frame::new(Rc::new(locals), Vec::new());
        Ok(Rules { class, body, types, budget: Budget::new(), bci: 0, frame, result })
    }

    /// The exception table, with the type that each handler receives.
    pub fn handlers(&mut self) -> Result<Vec<(Handler, Type)>> {
        let handlers = self.body.code.handlers();
        let with_type = |handler: Handler| {
            self.bci = handler.target;
            let caught = if handler.catch_type == 0 { Type::THROWABLE } else { self.class_at(handler.catch_type)? };
            let is_throwable = self.types.is_assignable(caught, Type::THROWABLE)?;
            require!(is_throwable, "Catch type {} is not a subclass of Throwable", self.types.describe(caught));
            require!(self.body.code.max_stack > 0, "Operand stack overflow");
            Ok((handler, caught))
        };
        handlers.map(with_type).collect()
    }

    pub fn class_at(&mut self, index: u16) -> Result<Type> {
        let name = self.class.pool.class_name(index)?;
        self.budget.spend(name.len())?;
        Ok(self.types.named(name))
    }

    pub fn push(&mut self, value: Type) -> Result<()> {
        self.frame.stack.extend(value.slots());
        require!(self.frame.stack.len() <= self.body.code.max_stack.into(), "Operand stack overflow");
        Ok(())
    }

    pub fn pop_slot(&mut self) -> Result<Type> {
        self.frame.stack.pop().ok_or_else(|| invalid!("Operand stack underflow"))
    }

    #[cold]
    pub fn bad_operand(&self, found: Type, expected: &str) -> Fault {
        invalid!("Bad type on operand stack (expected {expected}, found {})", self.types.describe(found))
    }

    /// Pops a value that is assignable to `expected`, and returns its own type.
    pub fn pop(&mut self, expected: Type) -> Result<Type> {
        let mut found = self.pop_slot()?;
        if found == Type::Half && expected.is_wide() {
            found = self.pop_slot()?;
        }
        if self.types.is_assignable(found, expected)? {
            Ok(found)
        } else {
            Err(self.bad_operand(found, &self.types.describe(expected)))
        }
    }

    /// Pops a value of a kind; a reference may be uninitialized.
    fn pop_kind(&mut self, kind: Kind) -> Result<Type> {
        if kind != Kind::Reference {
            return self.pop(Type::of(kind));
        }
        let found = self.pop_slot()?;
        if found.is_reference() { Ok(found) } else { Err(self.bad_operand(found, "a reference")) }
    }

    /// Pops `operands`, the last one first, and pushes the result.
    fn compute(&mut self, operands: &[Kind], result: Option<Type>) -> Result<()> {
        for &kind in operands.iter().rev() {
            self.pop_kind(kind)?;
        }
        result.map_or(Ok(()), |result| self.push(result))
    }

    /// Turns the frame before an instruction into the frame after it.
    pub fn apply(&mut self, instruction: Instruction) -> Result<()> {
        use Instruction::*;
        match instruction {
            Nop | Goto(_) => Ok(()),
            Null => self.push(Type::Null),
            Int(_) => self.push(Type::Int),
            Long(_) => self.push(Type::Long),
            Float(_) => self.push(Type::Float),
            Double(_) => self.push(Type::Double),
            Constant(index) | WideConstant(index) => self.constant(index).and_then(|value| self.push(value)),
            Load(kind, slot) => self.local(kind, slot).and_then(|value| self.push(value)),
            Store(kind, slot) => self.store(kind, slot),
            Increment(slot, _) => self.local(Kind::Int, slot).map(drop),
            ArrayLoad(storage) => self.pop_element(storage).and_then(|element| self.push(element)),
            ArrayStore(storage) => self.pop(Type::of(storage.kind())).and_then(|_| self.pop_element(storage)).map(drop),
            Stack(operation) => self.shuffle(operation),
            Binary(operation, kind) if operation.is_shift() => self.compute(&[kind, Kind::Int], Some(Type::of(kind))),
            Binary(_, kind) => self.compute(&[kind, kind], Some(Type::of(kind))),
            Negate(kind) => self.compute(&[kind], Some(Type::of(kind))),
            Convert(from, to) => self.compute(&[from], Some(Type::of(to))),
            Narrow(_) => self.compute(&[Kind::Int], Some(Type::Int)),
            Compare(kind, _) => self.compute(&[kind, kind], Some(Type::Int)),
            If(..) | Switch(_) => self.compute(&[Kind::Int], None),
            IfCompare(_, kind, _) => self.compute(&[kind, kind], None),
            IfNull(..) | MonitorEnter | MonitorExit => self.compute(&[Kind::Reference], None),
            Jsr(_) | Ret(_) => Err(invalid!("jsr and ret cannot be used with stack maps")),
            Return(kind) => self.return_value(kind),
            GetStatic(index) => self.field_type(index).and_then(|field| self.push(field)),
            PutStatic(index) => self.field_type(index).and_then(|field| self.pop(field)).map(drop),
            GetField(index) => self.get_field(index),
            PutField(index) => self.put_field(index),
            Invoke(kind, index) => self.invoke(kind, index),
            New(_) => self.push(Type::Uninitialized(self.bci)),
            NewArray(storage) => {
                let array = self.types.named(primitive_array(storage));
                self.compute(&[Kind::Int], Some(array))
            }
            NewReferenceArray(index) => {
                let array = self.class_at(index).map(|component| self.types.array_of(component))?;
                self.compute(&[Kind::Int], Some(array))
            }
            NewMultiArray(index, count) => {
                let array = self.class_at(index)?;
                self.compute(&vec![Kind::Int; count.into()], Some(array))
            }
            ArrayLength => match self.pop_slot()? {
                array if array == Type::Null || self.types.is_array(array) => self.push(Type::Int),
                found => Err(self.bad_operand(found, "an array")),
            },
            Throw => self.pop(Type::THROWABLE).map(drop),
            CheckCast(index) => self.pop(Type::OBJECT).and_then(|_| self.class_at(index)).and_then(|to| self.push(to)),
            InstanceOf(_) => self.pop(Type::OBJECT).and_then(|_| self.push(Type::Int)),
        }
    }

    fn constant(&mut self, index: u16) -> Result<Type> {
        let pool = &self.class.pool;
        Ok(match pool.get(index)? {
            Constant::Class { .. } => self.types.named(b"java/lang/Class"),
            Constant::String { .. } => self.types.named(b"java/lang/String"),
            Constant::MethodHandle { .. } => self.types.named(b"java/lang/invoke/MethodHandle"),
            Constant::MethodType { .. } => self.types.named(b"java/lang/invoke/MethodType"),
            Constant::Dynamic { .. } => self.field_type(index)?,
            _ => Type::of(pool.loadable_kind(index)?),
        })
    }

    /// The type of a field or dynamic constant.
    pub fn field_type(&mut self, index: u16) -> Result<Type> {
        let descriptor = self.class.pool.descriptor(index)?;
        self.budget.spend(descriptor.len())?;
        Ok(self.types.of_field(FieldType::parse(descriptor)?))
    }

    fn local(&self, kind: Kind, slot: u16) -> Result<Type> {
        let found = self.frame.local(slot.into());
        let suits = if kind == Kind::Reference { found.is_reference() } else { found == Type::of(kind) };
        require!(suits, "Bad local variable type (local {slot} holds {})", self.types.describe(found));
        let is_whole = !found.is_wide() || self.frame.local(usize::from(slot) + 1) == Type::Half;
        require!(is_whole, "Bad local variable type (the second half of local {slot} was overwritten)");
        Ok(found)
    }

    fn store(&mut self, kind: Kind, slot: u16) -> Result<()> {
        let value = match self.frame.stack.last() {
            Some(Type::ReturnAddress(_)) if kind == Kind::Reference => self.pop_slot()?,
            _ => self.pop_kind(kind)?,
        };
        self.budget.spend(self.frame.locals.len().max(slot.into()))?;
        for (slot, value) in (usize::from(slot)..).zip(value.slots()) {
            self.frame.set_local(slot, value);
        }
        Ok(())
    }

    /// Pops an index and an array, and returns the type of the array's elements.
    fn pop_element(&mut self, storage: Storage) -> Result<Type> {
        self.pop(Type::Int)?;
        let array = self.pop_slot()?;
        let found = self.types.component_descriptor(array).and_then(|text| descriptor::storage_of(*text.first()?));
        let suits = found == Some(storage) || (found, storage) == (Some(Storage::Boolean), Storage::Byte);
        if !suits && array != Type::Null {
            return Err(self.bad_operand(array, &format!("an array of {storage:?}").to_lowercase()));
        }
        Ok(match storage {
            Storage::Reference => self.types.component(array).unwrap_or(Type::Null),
            _ => Type::of(storage.kind()),
        })
    }

    fn shuffle(&mut self, operation: StackOp) -> Result<()> {
        let (count, order) = operation.shuffle();
        let mut popped = [Type::Top; 4];
        for slot in popped[..count].iter_mut().rev() {
            *slot = self.pop_slot()?;
            require!(*slot != Type::Top, "Bad type on operand stack (an unusable value)");
        }
        // Slots move in runs of neighbours; no run may start with the second half of a value.
        let mut run_starts = order.chunk_by(|left, right| left + 1 == *right).map(|run| run[0]).chain([0]);
        require!(run_starts.all(|start| popped[start] != Type::Half), "Attempt to split a long or double on the stack");
        self.frame.stack.extend(order.iter().map(|&index| popped[index]));
        require!(self.frame.stack.len() <= self.body.code.max_stack.into(), "Operand stack overflow");
        Ok(())
    }

    fn return_value(&mut self, kind: Option<Kind>) -> Result<()> {
        require!(!self.frame.this_is_uninitialized, "Constructor must call super() or this() before return");
        match (kind, self.result) {
            (None, None) => Ok(()),
            (Some(Kind::Reference), Some(result @ Type::Object(_))) => self.pop(result).map(drop),
            (Some(kind), Some(result)) if Type::of(kind) == result => self.pop(result).map(drop),
            _ => Err(invalid!("Wrong return instruction for the method's result")),
        }
    }
}

fn primitive_array(element: Storage) -> &'static [u8] {
    match element {
        Storage::Boolean => b"[Z",
        Storage::Byte => b"[B",
        Storage::Char => b"[C",
        Storage::Short => b"[S",
        Storage::Int => b"[I",
        Storage::Long => b"[J",
        Storage::Float => b"[F",
        Storage::Double => b"[D",
        Storage::Reference => unreachable!("newarray makes primitive arrays"),
    }
}
