//! What each step of a trace must wait for.
//!
//! The scheduler never lets a step pass one that is [`WINDOW`] or more ahead of it, so a step's dependences are bit
//! masks over the steps just before it: the top bit is the nearest.

use super::trace::Step;
use crate::machine::Op;
use basalt_isa::{Class, Condition, Instruction, Kind, Registers, Role};
use basalt_lir::{Access, Alias};

pub const WINDOW: usize = 32;

#[derive(Clone, Copy, Default)]
pub struct Dependences {
    /// Every step that this one may not precede. The other masks are parts of it.
    pub all: u32,
    /// Those that must be in an earlier packet.
    pub strict: u32,
    /// Those that produce an operand which can be read as `.new`.
    pub forwarded: u32,
    /// Side exits that it can share a packet with only if it is predicated.
    pub exits: u32,
    /// Accesses that may overlap its own.
    pub overlapping: u32,
    /// Those whose result stalls it in the very next packet.
    pub stalling: u32,
    /// The later steps that have this one in their `all`. Here the lowest bit is the next step.
    pub dependents: u32,
}

/// The steps that a mask of step `index` names, each with its bit.
pub fn named_by(mut mask: u32, index: usize) -> impl Iterator<Item = (usize, u32)> {
    std::iter::from_fn(move || {
        let position = mask.checked_ilog2()?;
        mask ^= 1 << position;
        Some((index + position as usize - WINDOW, 1 << position))
    })
}

impl Op {
    /// Whether running it on a path that did not ask for it changes nothing but the registers it writes.
    pub(super) fn is_speculable(&self) -> bool {
        let class = self.instruction.class();
        match self.access {
            Access::None => !class.accesses_memory() && !class.branches() && !matches!(class, Class::Solo),
            Access::SafeLoad(_) | Access::Load(Alias::STACK) => !class.branches(),
            _ => false,
        }
    }

    pub(super) fn predicated(&self, condition: Condition) -> Option<Op> {
        let instruction = self.instruction.when(condition);
        (self.instruction.condition.is_none() && instruction.is_encodable()).then_some(Op { instruction, ..*self })
    }
}

/// The bytes that an access at a register plus a constant touches.
#[derive(Clone, Copy)]
struct Span {
    base: i32,
    start: i32,
    bytes: i32,
}

impl Span {
    fn of(instruction: &Instruction) -> Option<Span> {
        let (Class::Load(bytes) | Class::Store(bytes) | Class::Update(bytes)) = instruction.class() else {
            return None;
        };
        let at = usize::from(!instruction.class().stores());
        let [base, offset, ..] = &instruction.opcode.operands()[at..] else { return None };
        let scaled = matches!(instruction.opcode.operands().get(at + 2).map(|it| it.kind), Some(Kind::Immediate(it)) if it.always_extended);
        let plain = (base.kind, base.role) == (Kind::Register, Role::Read) && matches!(offset.kind, Kind::Immediate(_));
        let [base, start] = [instruction.operands[at], instruction.operands[at + 1]];
        (plain && !scaled && !instruction.extended).then_some(Span { base, start, bytes: bytes.into() })
    }

    /// If the base register changes between the two, that alone keeps them in order.
    fn misses(self, other: Span) -> bool {
        let distance = other.start.wrapping_sub(self.start);
        self.base == other.base && (distance >= self.bytes || distance <= -other.bytes)
    }
}

/// What is asked about a step many times over.
struct Facts {
    class: Class,
    reads: Registers,
    writes: Registers,
    /// What must be complete once it has branched.
    needed_beyond: Registers,
    access: Access,
    span: Option<Span>,
    speculable: bool,
    branches: bool,
    /// Its condition, with the step that last wrote the predicate.
    condition: Option<(Condition, usize)>,
}

impl Facts {
    fn of(step: &Step, predicate_writers: &[usize; 4]) -> Facts {
        let instruction = &step.op.instruction;
        let class = instruction.class();
        let access = match (class, step.op.access) {
            // No other access reaches the saved frame pointer and return address.
            (Class::AllocFrame | Class::DeallocFrame | Class::Return, _) => Access::None,
            (Class::Solo, _) => Access::Ordered,
            (_, Access::None) if class.accesses_memory() => Access::Ordered,
            _ if class.branches() => Access::None,
            (_, access) => access,
        };
        let (reads, writes, speculable) = (step.reads, step.writes, step.op.is_speculable());
        let needed_beyond = step.op.reads | step.live_at_exit;
        Facts {
            class,
            reads,
            writes,
            needed_beyond,
            access,
            span: if access == Access::None { None } else { Span::of(instruction) },
            speculable,
            branches: class.branches(),
            condition: instruction.condition.map(|it| (it, predicate_writers[usize::from(it.predicate)])),
        }
    }

    fn excludes(&self, other: &Facts) -> bool {
        self.condition.is_some_and(|(condition, writer)| other.condition == Some((!condition, writer)))
    }
}

/// Some of the recent steps, as the mask that step `as_of` would name them by.
#[derive(Clone, Copy, Default)]
struct Recent {
    mask: u32,
    as_of: u32,
}

impl Recent {
    fn seen_from(self, index: usize) -> u32 {
        self.mask.unbounded_shr(index as u32 - self.as_of)
    }

    fn add(&mut self, index: usize) {
        *self = Recent { mask: self.seen_from(index + 1) | 1 << (WINDOW - 1), as_of: index as u32 + 1 };
    }
}

/// Who last used what, which spares comparing steps that have nothing in common.
struct History {
    readers: [Recent; Registers::COUNT],
    writers: [Recent; Registers::COUNT],
    loads: Recent,
    /// Ordered accesses too.
    stores: Recent,
    branches: Recent,
}

impl History {
    fn new() -> History {
        let (none, registers) = (Recent::default(), [Recent::default(); Registers::COUNT]);
        History { readers: registers, writers: registers, loads: none, stores: none, branches: none }
    }

    /// Records a step, and gives those that it may depend on through registers, and in other ways.
    fn enter(&mut self, index: usize, step: &Facts) -> (u32, u32) {
        let mut by_register = step.reads.indices().fold(0, |all, it| all | self.writers[it].seen_from(index));
        for register in step.writes.indices() {
            by_register |= self.writers[register].seen_from(index) | self.readers[register].seen_from(index);
            // Whoever follows a certain write thereby follows all that came before it.
            if step.condition.is_none() {
                (self.writers[register], self.readers[register]) = Default::default();
            }
            self.writers[register].add(index);
        }
        (step.reads - step.writes).indices().for_each(|it| self.readers[it].add(index));
        let mut otherwise = self.branches.seen_from(index);
        match step.access {
            Access::None => {}
            Access::Load(_) | Access::SafeLoad(_) => {
                otherwise |= self.stores.seen_from(index);
                self.loads.add(index);
            }
            Access::Store(_) | Access::Ordered => {
                otherwise |= self.stores.seen_from(index) | self.loads.seen_from(index);
                self.stores.add(index);
            }
        }
        if step.branches {
            self.branches.add(index);
        }
        (by_register, if step.branches { u32::MAX } else { otherwise })
    }
}

pub fn find(steps: &[Step]) -> Vec<Dependences> {
    let mut facts: Vec<Facts> = Vec::with_capacity(steps.len());
    let mut found: Vec<Dependences> = Vec::with_capacity(steps.len());
    let mut predicate_writers = [usize::MAX; 4];
    let (mut history, mut last_call) = (History::new(), 0);
    for (index, step) in steps.iter().enumerate() {
        let later = Facts::of(step, &predicate_writers);
        let mut dependences = Dependences::default();
        let visible = !u32::MAX.unbounded_shr((index - last_call).min(WINDOW - 1) as u32);
        let (by_register, otherwise) = history.enter(index, &later);
        for (position, bit) in named_by((by_register | otherwise) & visible, index) {
            let earlier = &facts[position];
            if earlier.excludes(&later) && !earlier.branches {
                continue;
            }
            if by_register & bit != 0 {
                dependences.add_registers(
                    bit,
                    (&steps[position].op.instruction, earlier),
                    (&step.op.instruction, &later),
                );
            }
            if otherwise & bit != 0 {
                dependences.add_memory(bit, earlier, &later);
                dependences.add_control(bit, earlier, &later);
            }
        }
        for (predicate, writer) in predicate_writers.iter_mut().enumerate() {
            if (later.writes | step.op.clobbers).meets(Registers::predicate(predicate as u8)) {
                *writer = index;
            }
        }
        if later.class.is_call() && step.op.instruction.condition.is_none() {
            last_call = index;
        }
        dependences.all |= dependences.strict | dependences.forwarded | dependences.exits | dependences.overlapping;
        named_by(dependences.all, index)
            .for_each(|(earlier, _)| found[earlier].dependents |= 1 << (index - 1 - earlier));
        found.push(dependences);
        facts.push(later);
    }
    found
}

/// Whether the second of two disjoint stores could show another thread an object that the first initializes.
pub fn may_publish(first: Alias, second: Alias) -> bool {
    first != Alias::STACK && second != Alias::STACK && !first.shares_scope(second)
}

impl Dependences {
    fn add_registers(&mut self, bit: u32, earlier: (&Instruction, &Facts), later: (&Instruction, &Facts)) {
        let ((producer, earlier), (consumer, later)) = (earlier, later);
        self.all |= bit;
        if earlier.writes.meets(later.writes) {
            self.strict |= bit;
        }
        let passed = earlier.writes & later.reads;
        if passed.is_empty() {
            return;
        }
        let as_address = later.class.accesses_memory() && passed.meets(consumer.address_registers());
        let predicate = passed == consumer.condition_register() && producer.class().forwards_predicate();
        let value = later.class.stores() && passed == consumer.forwardable_operand() && !as_address;
        if predicate || value {
            self.forwarded |= bit;
        } else {
            self.strict |= bit;
        }
        let is_result = || producer.fields().next().is_some_and(|(it, at)| Registers::of(it.kind, at).meets(passed));
        let accumulates = || {
            consumer
                .fields()
                .next()
                .is_some_and(|(it, at)| Registers::of(it.kind, at) == passed && it.role == Role::ReadWrite)
        };
        if earlier.class.stalls(later.class, as_address)
            && is_result()
            && !(later.class == Class::Multiply && accumulates())
        {
            self.stalling |= bit;
        }
    }

    fn add_memory(&mut self, bit: u32, earlier: &Facts, later: &Facts) {
        use Access::{Load, Ordered, SafeLoad, Store};
        match (earlier.access, later.access) {
            (Access::None, _) | (_, Access::None) => {}
            (Ordered, _) | (_, Ordered) => self.strict |= bit,
            (Store(first), Load(second) | SafeLoad(second) | Store(second))
            | (Load(first) | SafeLoad(first), Store(second)) => {
                let apart = earlier.span.zip(later.span).is_some_and(|(first, second)| first.misses(second));
                if !first.overlaps(second) || apart {
                    if earlier.class.stores() && later.class.stores() && may_publish(first, second) {
                        self.all |= bit;
                    }
                    return;
                }
                let forwards = |class| matches!(class, Class::Load(_) | Class::Store(_));
                if earlier.class.stores() && !(forwards(earlier.class) && forwards(later.class)) {
                    self.strict |= bit;
                } else {
                    self.overlapping |= bit;
                }
            }
            _ => {}
        }
    }

    fn add_control(&mut self, bit: u32, earlier: &Facts, later: &Facts) {
        if later.branches {
            let has_effect = earlier.class.stores() || earlier.branches || earlier.access == Access::Ordered;
            let ends_trace = later.condition.is_none();
            if has_effect || ends_trace || later.class.is_call() || earlier.writes.meets(later.needed_beyond) {
                self.all |= bit;
            }
        }
        if earlier.class.is_call() {
            self.strict |= bit;
        } else if earlier.branches {
            let harms = later.writes.meets(earlier.needed_beyond);
            if later.branches {
                self.strict |= if harms { bit } else { 0 };
            } else if harms || !later.speculable {
                self.exits |= bit;
            }
        }
    }
}
