//! What is worked out about a method once, however often it is inlined.

use crate::malformed;
use crate::route::Route;
use basalt_classfile::flow::{Block, Blocks, Liveness};
use basalt_classfile::{Bci, Code, Instruction, MethodDescriptor};
use basalt_jit_interface::{Bailout, Method, Vm};
use basalt_layout::{Kind, MethodId};

/// A longer method stays interpreted, which bounds the compiler's time and memory.
const MAX_CODE_BYTES: usize = 16_000;

const MAX_TEST_LENGTH: usize = 6;

pub struct Plan<'a> {
    pub id: MethodId,
    pub method: Method<'a>,
    pub code: Code<'a>,
    pub descriptor: MethodDescriptor<'a>,
    pub blocks: Blocks,
    pub liveness: Liveness,
    pub route: Route,
}

/// An instruction, and whether nothing reads the local that it names afterwards.
pub struct Decoded<'a> {
    pub bci: Bci,
    pub instruction: Instruction<'a>,
    pub ends_local: bool,
}

impl<'a> Plan<'a> {
    pub fn new(vm: &'a dyn Vm, id: MethodId, osr_bci: Option<u16>) -> Result<Self, Bailout> {
        let method = vm.method(id);
        let code = method.code.ok_or(Bailout("the method has no bytecode"))?;
        if code.bytes.len() > MAX_CODE_BYTES {
            return Err(Bailout("the method is too large"));
        }
        let descriptor = MethodDescriptor::parse(method.descriptor).map_err(malformed)?;
        let blocks = Blocks::new(&code).map_err(malformed)?;
        let liveness = Liveness::new(&code, &blocks).map_err(malformed)?;
        let route = Route::new(&blocks, blocks.containing(osr_bci.unwrap_or(0).into()))?;
        Ok(Plan { id, method, code, descriptor, blocks, liveness, route })
    }

    /// The receiver's and the parameters'.
    pub fn argument_kinds(&self) -> impl Iterator<Item = Kind> + use<'a> {
        let receiver = (!self.method.is_static).then_some(Kind::Reference);
        receiver.into_iter().chain(self.descriptor.parameters().map(|parameter| parameter.kind()))
    }

    /// The blocks of the loop that `header` opens.
    pub fn loop_blocks(&self, header: Block) -> impl Iterator<Item = Block> {
        self.blocks.reverse_postorder().iter().copied().filter(move |&block| self.route.nest(block).contains(&header))
    }

    pub fn decode(&self, block: Block) -> Result<Vec<Decoded<'a>>, Bailout> {
        let (range, mut decoded) = (self.blocks.range(block), Vec::new());
        let mut bci = range.start;
        while bci < range.end {
            let (instruction, next) = self.code.decode(bci).map_err(malformed)?;
            decoded.push(Decoded { bci, instruction, ends_local: false });
            bci = next;
        }
        let live_at = |target: Block, slot| self.liveness.at_entry(target).contains(slot);
        let mut read_later = smallvec::SmallVec::<[Option<bool>; 32]>::from_elem(None, self.code.max_locals.into());
        for step in decoded.iter_mut().rev() {
            let (Instruction::Load(_, slot) | Instruction::Store(_, slot) | Instruction::Increment(slot, _)) =
                step.instruction
            else {
                continue;
            };
            let reads = !matches!(step.instruction, Instruction::Store(..));
            let is_read = read_later[usize::from(slot)]
                .replace(reads)
                .unwrap_or_else(|| self.blocks.successors(block).iter().any(|&next| live_at(next, slot)));
            step.ends_local = !is_read && !self.blocks.handlers(block).iter().any(|catch| live_at(catch.target, slot));
        }
        Ok(decoded)
    }

    /// Whether a block, from `bci` on, only shuffles a few values and then branches or returns.
    pub fn is_short_test(&self, block: Block, mut bci: Bci) -> bool {
        use Instruction::*;
        for _ in 0..MAX_TEST_LENGTH {
            match self.code.decode(bci).ok().filter(|_| bci < self.blocks.range(block).end) {
                Some((If(..) | IfNull(..) | IfCompare(..) | Switch(_) | Return(_), _)) => return true,
                Some((Load(..) | Store(..) | Stack(_) | Int(_) | Null | CheckCast(_), next)) => bci = next,
                _ => break,
            }
        }
        false
    }

    /// How many locks `monitorenter` has taken at the start of a block, going by the first path found to it.
    pub fn locks_at(&self, wanted: Block) -> Result<usize, Bailout> {
        let mut held = vec![None; self.blocks.count()];
        for &block in self.blocks.reverse_postorder() {
            let before: usize = held[block.index()].unwrap_or(0);
            if block == wanted {
                return Ok(before);
            }
            let after = self.decode(block)?.iter().fold(before, |count, step| match step.instruction {
                Instruction::MonitorEnter => count + 1,
                Instruction::MonitorExit => count.saturating_sub(1),
                _ => count,
            });
            for next in self.blocks.successors(block) {
                held[next.index()].get_or_insert(after);
            }
            for catch in self.blocks.handlers(block) {
                held[catch.target.index()].get_or_insert(before);
            }
        }
        Err(Bailout("the entry is unreachable"))
    }
}
