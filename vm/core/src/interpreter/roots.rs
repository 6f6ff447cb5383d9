//! The references in interpreted frames. Maps come from data flow over the bytecode, when a collection first needs them.

use basalt_classfile::flow::{Blocks, Kinds};
use basalt_layout::Kind;
use basalt_runtime::RootVisitor;
use smallvec::SmallVec;

use super::stack::{Position, Stack};
use super::word::{Address, Word};
use crate::MethodRef;

pub(super) struct Analysis {
    blocks: Blocks,
    kinds: Kinds,
}

/// The kinds of a method's locals and operands just before the instruction at `bci`.
pub(super) fn kinds_before(method: MethodRef, bci: u16) -> basalt_classfile::flow::Frame {
    let (code, pool) = (method.code().expect("the method is running"), method.class().pool());
    let mut analysis = method.execution().analysis.lock();
    let kinds = (|| {
        let Analysis { blocks, kinds } = match &mut *analysis {
            Some(analysis) => &**analysis,
            None => {
                let blocks = Blocks::new(&code)?;
                let kinds = Kinds::new(&code, pool, &blocks, &method.signature(), method.access().is_static())?;
                &**analysis.insert(Box::new(Analysis { blocks, kinds }))
            }
        };
        kinds.before(&code, pool, blocks, bci.into())
    })();
    kinds.unwrap_or_else(|why| panic!("the running method '{method}' is not valid: {why}"))
}

/// The slots that hold references just before a word runs.
fn reference_map(method: MethodRef, word: Address) -> SmallVec<[u16; 8]> {
    let origin = method.locate(word).1;
    let frame = kinds_before(method, origin.bci);
    let is_absent = |depth: u32| origin.absent.checked_shr(depth).is_some_and(|bits| bits & 1 != 0);
    let operands = (0..).zip(&frame.stack).map(|(depth, &kind)| kind.filter(|_| !is_absent(depth)));
    let kinds = frame.locals.iter().copied().chain(operands);
    (0..).zip(kinds).filter_map(|(slot, kind)| (kind == Some(Kind::Reference)).then_some(slot)).collect()
}

impl Stack {
    /// # Safety
    /// The thread is not running Java code, and nothing else is using its frames.
    pub(crate) unsafe fn visit_roots(&self, visitor: &mut dyn RootVisitor) {
        // SAFETY: the caller vouches that the locks are the collector's to update.
        self.locks.iter().for_each(|lock| visitor.visit(unsafe { &mut *lock.object.as_ptr() }));
        for record in self.records() {
            let Some(method) = record.method() else { continue };
            visitor.keep_class(method.class().id());
            // SAFETY: a map lists only slots of this frame, each with a reference in its low half.
            let mut visit = |slot: usize| visitor.visit(unsafe { &mut *record.slots.add(slot).cast() });
            let (word, limit) = match record.position() {
                Position::Unstarted => {
                    method.reference_arguments().for_each(visit);
                    continue;
                }
                Position::Stopped(word) => (word, usize::MAX),
                // SAFETY: the frame waits at an invoke instruction, whose `a` is where the callee's frame starts.
                Position::Calling(word) => (word, unsafe { Word::at(word) }.a()),
            };
            let mut maps = method.execution().reference_maps.lock();
            let map = maps.entry(word.addr()).or_insert_with(|| reference_map(method, word));
            map.iter().map(|&slot| usize::from(slot)).take_while(|&slot| slot < limit).for_each(&mut visit);
        }
    }
}
