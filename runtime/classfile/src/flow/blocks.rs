//! Basic blocks. A block also ends where a handler's range starts or ends, so all its instructions share handlers.

use std::ops::Range;

use crate::{Bci, Code, FormatError, Instruction, Result};

/// A block's position in bytecode order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(pub u16);

impl Block {
    pub const ENTRY: Block = Block(0);

    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// An edge to an exception handler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Catch {
    /// The index of a `Class` entry, or zero to catch everything.
    pub catch_type: u16,
    pub target: Block,
}

/// Where a block starts in the code and in the edge lists. The next block's start is its end.
#[derive(Clone, Copy, Debug)]
struct Start {
    bci: Bci,
    successors: u32,
    catches: u32,
}

#[derive(Clone, Debug)]
pub struct Blocks {
    /// One per block, and one for the end of the code.
    starts: Vec<Start>,
    successors: Vec<Block>,
    catches: Vec<Catch>,
    reverse_postorder: Vec<Block>,
    loop_headers: Vec<bool>,
}

// What is known about one offset in the code.
const INSTRUCTION: u8 = 1;
const LEADER: u8 = 2;

impl Blocks {
    pub fn new(code: &Code) -> Result<Self> {
        let (leaders, jumps) = find_leaders(code)?;
        let block_at = |bci| Block(leaders.partition_point(|&leader| leader < bci) as u16);
        let count = leaders.len() - 1;
        let mut blocks = Blocks {
            starts: Vec::with_capacity(count + 1),
            successors: Vec::with_capacity(2 * count),
            catches: Vec::new(),
            reverse_postorder: Vec::new(),
            loop_headers: Vec::new(),
        };
        let mut jumps = jumps.into_iter().peekable();
        let mut last_predecessor = vec![usize::MAX; count];
        for (index, &start) in leaders.iter().enumerate() {
            let (successors, catches) = (blocks.successors.len() as u32, blocks.catches.len() as u32);
            blocks.starts.push(Start { bci: start, successors, catches });
            let Some(&end) = leaders.get(index + 1) else { break };
            let mut add = |successor: Block| {
                if std::mem::replace(&mut last_predecessor[successor.index()], index) != index {
                    blocks.successors.push(successor);
                }
            };
            let last = match jumps.next_if(|&bci| bci < end) {
                Some(bci) => code.decode(bci)?.0,
                None => Instruction::Nop,
            };
            // Only unreachable code may run off the end, and then it has nowhere to go.
            if last.falls_through() && index + 1 < count {
                add(Block(index as u16 + 1));
            }
            last.for_each_target(|target| add(block_at(target)));
            for handler in code.handlers().filter(|handler| handler.covers(start)) {
                blocks.catches.push(Catch { catch_type: handler.catch_type, target: block_at(handler.target) });
            }
        }
        blocks.order();
        Ok(blocks)
    }

    /// A depth-first search from the entry, which finds the order and the targets of retreating edges.
    fn order(&mut self) {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            New,
            Open,
            Done,
        }
        let mut visits = vec![Visit::New; self.count()];
        visits[0] = Visit::Open;
        // Taking the last edge first puts fall-through paths early and handlers late.
        let mut path = vec![(Block::ENTRY, self.edges(Block::ENTRY).rev())];
        let (mut postorder, mut headers) = (Vec::with_capacity(self.count()), vec![false; self.count()]);
        while let Some((block, edges)) = path.last_mut() {
            match edges.next().map(|next| (next, visits[next.index()])) {
                Some((next, Visit::New)) => {
                    visits[next.index()] = Visit::Open;
                    path.push((next, self.edges(next).rev()));
                }
                Some((next, Visit::Open)) => headers[next.index()] = true,
                Some((_, Visit::Done)) => {}
                None => {
                    visits[block.index()] = Visit::Done;
                    postorder.push(*block);
                    path.pop();
                }
            }
        }
        drop(path);
        postorder.reverse();
        (self.reverse_postorder, self.loop_headers) = (postorder, headers);
    }

    /// How many blocks there are, unreachable ones included.
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn range(&self, block: Block) -> Range<Bci> {
        self.starts[block.index()].bci..self.starts[block.index() + 1].bci
    }

    pub fn containing(&self, bci: Bci) -> Block {
        Block((self.starts[..self.count()].partition_point(|start| start.bci <= bci) - 1) as u16)
    }

    /// The distinct normal successors: first the one that is fallen into, if any.
    pub fn successors(&self, block: Block) -> &[Block] {
        let (start, end) = (self.starts[block.index()], self.starts[block.index() + 1]);
        &self.successors[start.successors as usize..end.successors as usize]
    }

    /// The handlers that cover the block, in the order in which they are tried.
    pub fn handlers(&self, block: Block) -> &[Catch] {
        let (start, end) = (self.starts[block.index()], self.starts[block.index() + 1]);
        &self.catches[start.catches as usize..end.catches as usize]
    }

    /// Normal successors, then handlers.
    pub fn edges(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> {
        self.successors(block).iter().copied().chain(self.handlers(block).iter().map(|catch| catch.target))
    }

    /// The reachable blocks, each before its successors and handlers unless the edge closes a cycle.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// Whether an edge leads here from this block or a later one in [`Self::reverse_postorder`].
    pub fn is_loop_header(&self, block: Block) -> bool {
        self.loop_headers[block.index()]
    }

    pub fn has_loops(&self) -> bool {
        self.loop_headers.contains(&true)
    }
}

/// The offsets at which blocks start, followed by the length of the code; and the offsets of the instructions that
/// end a block by transferring control.
fn find_leaders(code: &Code) -> Result<(Vec<Bci>, Vec<Bci>)> {
    let length = code.bytes.len();
    if !(1..=0xFFFF).contains(&length) {
        return Err(FormatError::CodeLength(length as u32));
    }
    let mut marks = vec![0; length + 1];
    (marks[0], marks[length]) = (LEADER, LEADER | INSTRUCTION);
    let (mut bci, mut jumps) = (0, Vec::new());
    while (bci as usize) < length {
        let (instruction, next) = code.decode(bci)?;
        if matches!(instruction, Instruction::Jsr(_) | Instruction::Ret(_)) {
            return Err(FormatError::Bytecode { bci, why: "Subroutine was not inlined" });
        }
        marks[bci as usize] |= INSTRUCTION;
        let mut ends_block = !instruction.falls_through();
        instruction.for_each_target(|target| {
            marks[target as usize] |= LEADER;
            ends_block = true;
        });
        if ends_block {
            marks[next as usize] |= LEADER;
            jumps.push(bci);
        }
        bci = next;
    }
    for handler in code.handlers() {
        if handler.end as usize > length || handler.start >= handler.end || handler.target as usize >= length {
            return Err(FormatError::Bytecode { bci: handler.start, why: "Illegal exception table range" });
        }
        for bci in [handler.start, handler.end, handler.target] {
            marks[bci as usize] |= LEADER;
        }
    }
    let leaders = (0..).zip(marks).filter(|(_, mark)| mark & LEADER != 0).map(|(bci, mark)| match mark & INSTRUCTION {
        0 => Err(FormatError::Bytecode { bci, why: "Target is inside an instruction" }),
        _ => Ok(bci),
    });
    Ok((leaders.collect::<Result<_>>()?, jumps))
}
