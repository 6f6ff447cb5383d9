//! What each instruction takes from the operand stack and leaves on it.

use basalt_layout::Kind;

use crate::{ConstantPool, FieldType, Instruction, MethodDescriptor, Result, StackOp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StackEffect {
    /// Pops `popped` words, then pushes at most one value.
    Replace {
        popped: usize,
        pushed: Option<Kind>,
    },
    Shuffle(StackOp),
}

pub fn stack_effect(instruction: &Instruction, pool: &ConstantPool) -> Result<StackEffect> {
    use Instruction::*;
    let field = |index| Ok(FieldType::parse(pool.descriptor(index)?)?.kind());
    let (popped, pushed) = match *instruction {
        Stack(op) => return Ok(StackEffect::Shuffle(op)),
        Nop | Increment(..) | Goto(_) | Ret(_) => (0, None),
        Null | New(_) | Jsr(_) => (0, Some(Kind::Reference)),
        Int(_) => (0, Some(Kind::Int)),
        Long(_) => (0, Some(Kind::Long)),
        Float(_) => (0, Some(Kind::Float)),
        Double(_) => (0, Some(Kind::Double)),
        Constant(index) | WideConstant(index) => (0, Some(pool.loadable_kind(index)?)),
        Load(kind, _) => (0, Some(kind)),
        Store(kind, _) => (kind.words(), None),
        ArrayLoad(element) => (2, Some(element.kind())),
        ArrayStore(element) => (2 + element.kind().words(), None),
        Binary(op, kind) => (kind.words() + if op.is_shift() { 1 } else { kind.words() }, Some(kind)),
        Negate(kind) => (kind.words(), Some(kind)),
        Convert(from, to) => (from.words(), Some(to)),
        Narrow(_) | ArrayLength | InstanceOf(_) => (1, Some(Kind::Int)),
        Compare(kind, _) => (2 * kind.words(), Some(Kind::Int)),
        If(..) | IfNull(..) | Switch(_) | Throw | MonitorEnter | MonitorExit => (1, None),
        IfCompare(..) => (2, None),
        Return(kind) => (kind.map_or(0, Kind::words), None),
        GetStatic(index) => (0, Some(field(index)?)),
        PutStatic(index) => (field(index)?.words(), None),
        GetField(index) => (1, Some(field(index)?)),
        PutField(index) => (1 + field(index)?.words(), None),
        Invoke(kind, index) => {
            let method = MethodDescriptor::parse(pool.descriptor(index)?)?;
            (usize::from(kind.has_receiver()) + method.parameter_words(), method.result().map(FieldType::kind))
        }
        NewArray(_) | NewReferenceArray(_) | CheckCast(_) => (1, Some(Kind::Reference)),
        NewMultiArray(_, dimensions) => (dimensions.into(), Some(Kind::Reference)),
    };
    Ok(StackEffect::Replace { popped, pushed })
}
