//! The dispatch on instructions, and those that only compute.

use crate::plan::Decoded;
use crate::{Builder, Step, Stop};
use basalt_classfile::{BinaryOp, Instruction, StackOp, Unordered};
use basalt_graph::{Condition, Op, Type, Value};
use basalt_layout::foreign::ImplicitException;
use basalt_layout::site::Resume;
use basalt_layout::{Kind, Storage};
use smallvec::SmallVec;

impl Builder<'_, '_> {
    pub(crate) fn parse_instruction(&mut self, step: &Decoded<'_>) -> Step {
        let result = match step.instruction {
            Instruction::Nop => return Ok(()),
            Instruction::Null => self.ir.graph.constant(Type::Reference, 0),
            Instruction::Int(value) => self.ir.graph.int(value),
            Instruction::Long(value) => self.ir.graph.constant(Type::Long, value),
            Instruction::Float(value) => self.ir.graph.constant(Type::Float, value.to_bits().into()),
            Instruction::Double(value) => self.ir.graph.constant(Type::Double, value.to_bits() as i64),
            Instruction::Constant(index) | Instruction::WideConstant(index) => {
                let constant = self.linked(self.vm.constant_at(self.here.plan.id, index))?;
                self.ir.constant(constant)
            }
            Instruction::Load(_, slot) => {
                let value = self.frame.locals[usize::from(slot)];
                self.set_local(slot, value, step);
                value
            }
            Instruction::Store(kind, slot) => {
                let value = self.frame.pop(kind);
                self.set_local(slot, value, step);
                return Ok(());
            }
            Instruction::Increment(slot, amount) => {
                let sum = self.ir.with_constant(Op::Add, self.frame.locals[usize::from(slot)], amount.into());
                self.set_local(slot, sum, step);
                return Ok(());
            }
            Instruction::Stack(op) => {
                self.shuffle(op);
                return Ok(());
            }
            Instruction::Binary(op, kind) => self.binary(op, kind)?,
            Instruction::Negate(kind) => self.unary(Op::Neg, kind, kind),
            Instruction::Convert(from, to) => self.unary(Op::Convert, from, to),
            Instruction::Narrow(storage) => self.unary(Op::Narrow(storage), Kind::Int, Kind::Int),
            Instruction::Compare(kind, unordered) => {
                let (b, a) = (self.frame.pop(kind), self.frame.pop(kind));
                self.ir.op(Op::Order(if unordered == Unordered::Less { -1 } else { 1 }), Type::Int, &[a, b])
            }
            Instruction::If(condition, target) => return self.branch(condition, Kind::Int, 1, target),
            Instruction::IfNull(condition, target) => return self.branch(condition, Kind::Reference, 1, target),
            Instruction::IfCompare(condition, kind, target) => return self.branch(condition, kind, 2, target),
            Instruction::Goto(target) => return self.go_to(target),
            Instruction::Switch(switch) => return self.switch(switch),
            Instruction::Jsr(_) | Instruction::Ret(_) => unreachable!("a plan has no subroutines"),
            Instruction::Return(kind) => return self.return_from_method(kind),
            Instruction::Throw => {
                self.check_null(self.frame.peek(1))?;
                return self.throw(self.frame.peek(1));
            }
            Instruction::GetStatic(_) | Instruction::GetField(_) => self.get_field()?,
            Instruction::PutStatic(_) | Instruction::PutField(_) => return self.put_field(),
            Instruction::Invoke(kind, _) => return self.invoke(kind),
            Instruction::New(index) => self.new_instance(index)?,
            Instruction::CheckCast(index) => return self.check_cast(index),
            Instruction::InstanceOf(index) => self.instance_of(index)?,
            Instruction::MonitorEnter => return self.monitor_enter(),
            Instruction::MonitorExit => return self.monitor_exit(),
            Instruction::ArrayLoad(storage) => self.array_load(storage)?,
            Instruction::ArrayStore(storage) => return self.array_store(storage),
            Instruction::ArrayLength => self.array_length()?,
            Instruction::NewArray(element) => self.new_array(self.primitive_array(element))?,
            Instruction::NewReferenceArray(index) => self
                .new_array(self.vm.class_at(self.here.plan.id, index).and_then(|element| self.vm.array_of(element)))?,
            Instruction::NewMultiArray(index, dimensions) => self.new_multi_array(index, dimensions.into())?,
        };
        self.push(result);
        Ok(())
    }

    fn set_local(&mut self, slot: u16, value: Value, step: &Decoded<'_>) {
        self.frame.locals[usize::from(slot)] = if step.ends_local { Value::DEAD } else { value };
    }

    fn shuffle(&mut self, op: StackOp) {
        let (popped, pushed) = op.shuffle();
        let base = self.frame.stack.len() - popped;
        let taken: SmallVec<[Value; 4]> = self.frame.stack.drain(base..).collect();
        self.frame.stack.extend(pushed.iter().map(|&position| taken[position]));
    }

    fn unary(&mut self, op: Op, from: Kind, to: Kind) -> Value {
        let operand = self.frame.pop(from);
        self.ir.op(op, to.into(), &[operand])
    }

    fn binary(&mut self, op: BinaryOp, kind: Kind) -> Step<Value> {
        if matches!(op, BinaryOp::Divide | BinaryOp::Remainder) && Type::from(kind).is_integer() {
            let is_nonzero = self.ir.compare_with(Condition::Ne, self.frame.peek(kind.words()), 0);
            self.check(is_nonzero, ImplicitException::DivisionByZero, |_| [None, None])?;
        }
        let mut b = self.frame.pop(if op.is_shift() { Kind::Int } else { kind });
        let a = self.frame.pop(kind);
        if op.is_shift() {
            b = self.shift_count(b, kind.into());
        }
        let op = match op {
            BinaryOp::Add => Op::Add,
            BinaryOp::Subtract => Op::Sub,
            BinaryOp::Multiply => Op::Mul,
            BinaryOp::Divide => Op::Div,
            BinaryOp::Remainder => Op::Rem,
            BinaryOp::ShiftLeft => Op::Shl,
            BinaryOp::ShiftRight => Op::Shr,
            BinaryOp::UnsignedShiftRight => Op::Ushr,
            BinaryOp::And => Op::And,
            BinaryOp::Or => Op::Or,
            BinaryOp::Xor => Op::Xor,
        };
        Ok(self.ir.binary(op, a, b))
    }

    pub(crate) fn shift_count(&mut self, count: Value, shifted: Type) -> Value {
        self.ir.with_constant(Op::And, count, (shifted.bits() - 1).into())
    }

    /// An `int` as it reads back after being stored or returned as `storage` (JVMS `putfield`, `ireturn`).
    pub(crate) fn narrowed(&mut self, value: Value, storage: Storage) -> Value {
        match storage {
            Storage::Boolean => self.ir.with_constant(Op::And, value, 1),
            Storage::Byte | Storage::Char | Storage::Short => self.ir.op(Op::Narrow(storage), Type::Int, &[value]),
            _ => value,
        }
    }

    fn return_from_method(&mut self, kind: Option<Kind>) -> Step {
        let result = kind.zip(self.here.plan.descriptor.result()).map(|(kind, declared)| {
            let value = self.frame.pop(kind);
            self.narrowed(value, declared.storage())
        });
        self.frame.stack.clear();
        result.into_iter().for_each(|result| self.push(result));
        self.leave_method(Resume::At)?;
        let path = self.suspend();
        self.here.returns.push(path);
        Err(Stop::Ended)
    }
}
