//! A method's code, once it meets the static constraints (JVMS 4.9.1), which hold even for unreachable instructions.

use basalt_classfile::{
    Bci, ClassFile, Code, Constant, Instruction, InvokeKind, MemberKind, MethodDescriptor, Switch, mutf8,
};

use crate::error::{Result, require, require_format};
use crate::version::{JAVA_5, JAVA_7, JAVA_8};

pub(crate) const MAX_DIMENSIONS: usize = 255;
pub(crate) const CONSTRUCTOR: &[u8] = b"<init>";

pub(crate) struct Body<'a> {
    pub code: Code<'a>,
    /// By offset; the end of the code counts as a start.
    starts: Vec<bool>,
    /// Every offset that an instruction branches to, with the branch, in the order of the code.
    pub branches: Vec<(Bci, Bci)>,
}

impl<'a> Body<'a> {
    /// On failure, `bci` is the offset at fault.
    pub fn decode(class: &ClassFile, code: Code<'a>, bci: &mut Bci) -> Result<Self> {
        let mut body = Body { code, starts: vec![false; code.bytes.len() + 1], branches: Vec::new() };
        body.starts[code.bytes.len()] = true;
        for decoded in code.instructions() {
            let instruction;
            (*bci, instruction) = decoded?;
            body.starts[*bci as usize] = true;
            instruction.for_each_target(|target| body.branches.push((target, *bci)));
            check_operands(class, &code, instruction, *bci)?;
        }
        for &(target, branch) in &body.branches {
            *bci = branch;
            require!(body.is_boundary(target), "Branch into the middle of an instruction ({target})");
        }
        for handler in code.handlers() {
            for offset in [handler.start, handler.end, handler.target] {
                *bci = offset;
                require_format!(body.is_boundary(offset), "Exception table points into the middle of an instruction");
            }
        }
        Ok(body)
    }

    /// Whether an instruction starts, or the code ends, at `bci`.
    pub fn is_boundary(&self, bci: Bci) -> bool {
        self.starts.get(bci as usize) == Some(&true)
    }

    pub fn end(&self) -> Bci {
        self.code.bytes.len() as Bci
    }

    /// The `Class` entry of the `new` at `bci`, if there is one.
    pub fn created_at(&self, bci: Bci) -> Option<u16> {
        match self.code.decode(bci) {
            Ok((Instruction::New(class), _)) if self.is_boundary(bci) => Some(class),
            _ => None,
        }
    }
}

pub(crate) fn dimensions(class_name: &[u8]) -> usize {
    class_name.iter().take_while(|&&letter| letter == b'[').count()
}

fn check_operands(class: &ClassFile, code: &Code, instruction: Instruction, bci: Bci) -> Result<()> {
    use Instruction::*;
    let pool = &class.pool;
    let check_local = |slot: u16, words: usize| {
        require!(usize::from(slot) + words <= code.max_locals.into(), "Illegal local variable number {slot}");
        Ok(())
    };
    match instruction {
        Load(kind, slot) | Store(kind, slot) => return check_local(slot, kind.words()),
        Increment(slot, _) | Ret(slot) => return check_local(slot, 1),
        Constant(index) | WideConstant(index) => {
            let words = if matches!(instruction, Constant(_)) { 1 } else { 2 };
            require!(pool.loadable_kind(index)?.words() == words, "Constant {index} has the wrong size for this load");
            let is_class = pool.class_name(index).is_ok();
            require!(!is_class || class.major_version >= JAVA_5, "Loading a class needs class file version {JAVA_5}");
        }
        GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) => {
            require!(pool.member(index)?.kind == MemberKind::Field, "Constant {index} is not a field reference");
        }
        Invoke(kind, index) => return check_invoke(class, kind, index, &code.bytes[bci as usize..]),
        New(index) => {
            require!(dimensions(pool.class_name(index)?) == 0, "Illegal use of new for an array");
        }
        NewReferenceArray(index) => {
            require!(dimensions(pool.class_name(index)?) < MAX_DIMENSIONS, "Array with too many dimensions");
        }
        NewMultiArray(index, count) => {
            let allowed = 1..=dimensions(pool.class_name(index)?);
            require!(allowed.contains(&count.into()), "Illegal dimension count {count} in multianewarray");
        }
        CheckCast(index) | InstanceOf(index) => drop(pool.class_name(index)?),
        Switch(switch) => return check_switch(class, code, switch, bci),
        _ => {}
    }
    Ok(())
}

/// `bytes` start with the instruction.
fn check_invoke(class: &ClassFile, kind: InvokeKind, index: u16, bytes: &[u8]) -> Result<()> {
    let name = if kind == InvokeKind::Dynamic {
        let is_call_site = matches!(class.pool.get(index)?, Constant::InvokeDynamic { .. });
        require!(is_call_site, "Constant {index} is not a dynamic call site");
        require!(bytes[3..5] == [0, 0], "The last two bytes of invokedynamic must be zero");
        class.pool.dynamic(index)?.name
    } else {
        let method = class.pool.member(index)?;
        let suits = match (kind, method.kind) {
            (_, MemberKind::Field) => false,
            (InvokeKind::Interface, member) => member == MemberKind::InterfaceMethod,
            (_, MemberKind::Method) => true,
            (_, MemberKind::InterfaceMethod) => kind != InvokeKind::Virtual && class.major_version >= JAVA_8,
        };
        require!(suits, "Constant {index} is the wrong kind of reference for this call");
        if kind == InvokeKind::Interface {
            let words = MethodDescriptor::parse(method.descriptor)?.parameter_words() + 1;
            require!(usize::from(bytes[3]) == words, "Inconsistent argument count in invokeinterface");
            require!(bytes[4] == 0, "The last byte of invokeinterface must be zero");
        }
        method.name
    };
    let is_construction = kind == InvokeKind::Special && name == CONSTRUCTOR;
    require!(is_construction || !name.starts_with(b"<"), "Illegal call to {}", mutf8::to_str(name));
    Ok(())
}

fn check_switch(class: &ClassFile, code: &Code, switch: Switch, bci: Bci) -> Result<()> {
    let padding = &code.bytes[bci as usize + 1..(bci as usize + 1).next_multiple_of(4)];
    require!(class.major_version >= JAVA_7 || padding.iter().all(|&byte| byte == 0), "Nonzero padding in a switch");
    require!(switch.cases().is_sorted_by(|left, right| left.0 < right.0), "Keys of lookupswitch do not ascend");
    Ok(())
}
