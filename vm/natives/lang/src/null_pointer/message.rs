//! Says what a failed instruction was doing and where its null came from, in the words of JEP 358.
//!
//! A data-flow pass finds the instruction that pushed each operand. Where paths disagree, the cause is left out.

use basalt_classfile::flow::{Block, Blocks, StackEffect, stack_effect};
use basalt_classfile::{Bci, Code, ConstantPool, Instruction, InvokeKind, MethodDescriptor, mutf8};
use basalt_layout::{Kind, Storage};

/// How many field and array accesses of a chain are shown.
const MAX_CHAIN: u32 = 5;

/// Bounds the recursion into indices within indices.
const MAX_INDEX_NESTING: u32 = 32;

/// For each word of the operand stack, the instruction that pushed it, if that is the same on every path.
type Producers = Vec<Option<Bci>>;

pub(super) struct FailedMethod<'a> {
    pub code: &'a Code<'a>,
    pub pool: &'a ConstantPool<'a>,
    pub descriptor: &'a [u8],
    pub is_static: bool,
}

/// Gives `None` if the instruction cannot raise the exception, as when the program constructed it.
pub(super) fn describe(method: FailedMethod, bci: Bci) -> Option<String> {
    let instruction = method.code.decode(bci).ok()?.0;
    let action = action(&instruction, method.pool)?;
    let cause = Analysis::new(method).and_then(|analysis| analysis.cause(&instruction, bci));
    Some(format!("Cannot {action}{}", cause.unwrap_or_default()))
}

fn action(instruction: &Instruction, pool: &ConstantPool) -> Option<String> {
    let field_name = |index| pool.member(index).ok().map(|field| mutf8::to_str(field.name));
    Some(match *instruction {
        Instruction::ArrayLoad(element) => format!("load from {} array", element_name(element)),
        Instruction::ArrayStore(element) => format!("store to {} array", element_name(element)),
        Instruction::ArrayLength => "read the array length".into(),
        Instruction::Throw => "throw exception".into(),
        Instruction::MonitorEnter => "enter synchronized block".into(),
        Instruction::MonitorExit => "exit synchronized block".into(),
        Instruction::GetField(index) => format!("read field \"{}\"", field_name(index)?),
        Instruction::PutField(index) => format!("assign field \"{}\"", field_name(index)?),
        Instruction::Invoke(kind, index) if kind.has_receiver() && pool.member(index).ok()?.name != b"<init>" => {
            format!("invoke \"{}\"", method_text(pool, index)?)
        }
        _ => return None,
    })
}

fn element_name(element: Storage) -> String {
    match element {
        Storage::Boolean | Storage::Byte => "byte/boolean".into(),
        Storage::Reference => "object".into(),
        _ => format!("{element:?}").to_lowercase(),
    }
}

fn member_text(pool: &ConstantPool, index: u16) -> Option<String> {
    let member = pool.member(index).ok()?;
    let class = mutf8::to_str(pool.class_name(member.class).ok()?).replace('/', ".");
    let class = if class == "java.lang.Object" || class == "java.lang.String" { abbreviate(&class) } else { &class };
    Some(format!("{class}.{}", mutf8::to_str(member.name)))
}

fn method_text(pool: &ConstantPool, index: u16) -> Option<String> {
    let descriptor = MethodDescriptor::parse(pool.descriptor(index).ok()?).ok()?;
    let parameters: Vec<_> = descriptor.parameters().map(|type_| abbreviate(&type_.to_string()).to_owned()).collect();
    Some(format!("{}({})", member_text(pool, index)?, parameters.join(", ")))
}

fn abbreviate(name: &str) -> &str {
    let simple_name = name.strip_prefix("java.lang.");
    simple_name.filter(|name| name.starts_with("Object") || name.starts_with("String")).unwrap_or(name)
}

struct Analysis<'a> {
    method: FailedMethod<'a>,
    blocks: Blocks,
    entries: Vec<Option<Producers>>,
}

impl<'a> Analysis<'a> {
    fn new(method: FailedMethod<'a>) -> Option<Self> {
        let blocks = Blocks::new(method.code).ok()?;
        let mut analysis = Analysis { entries: vec![None; blocks.count()], method, blocks };
        analysis.entries[Block::ENTRY.index()] = Some(Producers::new());
        let mut pending = vec![Block::ENTRY];
        while let Some(block) = pending.pop() {
            let exit = analysis.run(block, analysis.blocks.range(block).end)?;
            let successors = analysis.blocks.successors(block).iter().map(|&successor| (successor, &exit[..]));
            let handlers = analysis.blocks.handlers(block).iter().map(|catch| (catch.target, &[None][..]));
            for (next, incoming) in successors.chain(handlers) {
                if merge(&mut analysis.entries[next.index()], incoming) {
                    pending.push(next);
                }
            }
        }
        Some(analysis)
    }

    /// The stack after the instructions of `block` that come before `end`.
    fn run(&self, block: Block, end: Bci) -> Option<Producers> {
        let mut stack = self.entries[block.index()].clone()?;
        let mut bci = self.blocks.range(block).start;
        while bci < end {
            let (instruction, next) = self.method.code.decode(bci).ok()?;
            match stack_effect(&instruction, self.method.pool).ok()? {
                _ if matches!(instruction, Instruction::CheckCast(_)) => {}
                StackEffect::Replace { popped, pushed } => {
                    stack.truncate(stack.len().checked_sub(popped)?);
                    stack.extend(std::iter::repeat_n(Some(bci), pushed.map_or(0, Kind::words)));
                }
                StackEffect::Shuffle(operation) => {
                    let (popped, pushed) = operation.shuffle();
                    let words = stack.split_off(stack.len().checked_sub(popped)?);
                    stack.extend(pushed.iter().map(|&word| words[word]));
                }
            }
            bci = next;
        }
        Some(stack)
    }

    /// The instruction that pushed the word that lies `depth` below the top of the stack at `bci`.
    fn producer(&self, bci: Bci, depth: usize) -> Option<(Instruction<'a>, Bci)> {
        let producer = (*self.run(self.blocks.containing(bci), bci)?.iter().nth_back(depth)?)?;
        Some((self.method.code.decode(producer).ok()?.0, producer))
    }

    fn cause(&self, failed: &Instruction, bci: Bci) -> Option<String> {
        // Every instruction that checks for null checks its deepest operand.
        let StackEffect::Replace { popped, .. } = stack_effect(failed, self.method.pool).ok()? else { return None };
        let is_call = matches!(self.producer(bci, popped - 1)?.0, Instruction::Invoke(..));
        let subject = self.expression(bci, popped - 1, MAX_CHAIN, MAX_INDEX_NESTING)?;
        Some(format!(" because {}\"{subject}\" is null", if is_call { "the return value of " } else { "" }))
    }

    fn expression(&self, user: Bci, depth: usize, chain: u32, nesting: u32) -> Option<String> {
        let shorter = chain.checked_sub(1)?;
        let (instruction, bci) = self.producer(user, depth)?;
        Some(match instruction {
            Instruction::Null => "null".into(),
            Instruction::Int(value) => value.to_string(),
            Instruction::Load(Kind::Int | Kind::Reference, slot) => self.local_name(slot, bci),
            Instruction::ArrayLoad(Storage::Int | Storage::Reference) => {
                let array = self.expression(bci, 1, shorter, nesting);
                let index = nesting.checked_sub(1).and_then(|nesting| self.expression(bci, 0, chain, nesting));
                format!("{}[{}]", array.as_deref().unwrap_or("<array>"), index.as_deref().unwrap_or("..."))
            }
            Instruction::GetStatic(index) => member_text(self.method.pool, index)?,
            Instruction::GetField(index) => {
                let holder = self.expression(bci, 0, shorter, nesting).map(|holder| holder + ".");
                holder.unwrap_or_default() + &mutf8::to_str(self.method.pool.member(index).ok()?.name)
            }
            Instruction::Invoke(kind, index) if kind != InvokeKind::Dynamic => method_text(self.method.pool, index)?,
            _ => return None,
        })
    }

    fn local_name(&self, slot: u16, bci: Bci) -> String {
        let FailedMethod { code, pool, .. } = self.method;
        let variable =
            code.local_variables(pool).find(|local| local.slot == slot && (local.start..=local.end).contains(&bci));
        let declared =
            variable.and_then(|variable| pool.utf8(variable.name).ok()).map(|name| mutf8::to_str(name).into());
        declared.or_else(|| self.argument_name(slot, bci)).unwrap_or_else(|| format!("<local{slot}>"))
    }

    /// Names a slot that still holds the argument that it started with.
    fn argument_name(&self, slot: u16, bci: Bci) -> Option<String> {
        let mut earlier = self.method.code.instructions().flatten().take_while(|&(at, _)| at < bci);
        if earlier.any(|(_, instruction)| matches!(instruction, Instruction::Store(_, stored) if stored == slot)) {
            return None;
        }
        let Some(word) = usize::from(slot).checked_sub(usize::from(!self.method.is_static)) else {
            return Some("this".into());
        };
        let parameters = MethodDescriptor::parse(self.method.descriptor).ok()?.parameters().zip(1..);
        let number =
            parameters.flat_map(|(type_, number)| std::iter::repeat_n(number, type_.kind().words())).nth(word)?;
        Some(format!("<parameter{number}>"))
    }
}

/// Returns whether the entry changed.
fn merge(entry: &mut Option<Producers>, incoming: &[Option<Bci>]) -> bool {
    let merged = match entry {
        Some(known) => known.iter().zip(incoming).map(|(known, new)| known.filter(|_| known == new)).collect(),
        None => incoming.to_vec(),
    };
    entry.replace(merged) != *entry
}
