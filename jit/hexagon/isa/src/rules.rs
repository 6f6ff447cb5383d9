//! Which packets are legal on silicon. qemu runs many that are not, and LLVM's assembler accepts a few.

use crate::packet::find_vector_units;
use crate::{Class, Class::*, Instruction, MAX_WORDS, Packet, Registers, control};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Violation {
    /// An opcode lacks the form, or an operand is out of range.
    Operands,
    Length,
    Slots,
    VectorUnits,
    Solo,
    Stores,
    Branches,
    WrittenTwice,
    NewPredicate,
    NewValue,
    LoopEnd,
}

fn require(holds: bool, otherwise: Violation) -> Result<(), Violation> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// The rules between two instructions of one packet, slots apart. Of two branches, `first` has the earlier word.
pub fn may_share(first: &Instruction, second: &Instruction) -> Result<(), Violation> {
    let classes = (first.class(), second.class());
    if matches!(
        classes,
        (Alu | Wide | Multiply, Alu | Wide | Multiply | Load(_) | Store(_) | Jump)
            | (Load(_) | Store(_) | Jump, Alu | Wide | Multiply)
    ) {
        return Ok(());
    }
    tolerates(first, classes.0, classes.1)?;
    tolerates(second, classes.1, classes.0)?;
    if classes.0.branches() && classes.1.branches() {
        let conditional_jump = matches!(classes.0, Jump | CompoundJump) && first.condition.is_some();
        require(conditional_jump && matches!(classes.1, Jump | CompoundJump | MoveJump | Call), Violation::Branches)?;
    }
    for (setup, branch) in [(first, second), (second, first)] {
        if setup.class() == Control && setup.writes().meets(Registers::of_loop(0) | Registers::of_loop(1)) {
            let late = matches!(branch.class(), NewValueJump | Return)
                || branch.class() == JumpRegister && branch.new_predicate;
            require(!late, Violation::Branches)?;
        }
    }
    Ok(())
}

#[inline]
fn tolerates(instruction: &Instruction, class: Class, other: Class) -> Result<(), Violation> {
    match class {
        Solo => Err(Violation::Solo),
        LoadLocked(_) | StoreConditional(_) | Cache => {
            require(matches!(other, Alu | Wide | LatePredicate | Multiply), Violation::Solo)
        }
        Update(_) | Return | NewValueJump | DeallocFrame => require(!other.stores(), Violation::Stores),
        Store(_) if instruction.new_value => require(!other.stores(), Violation::Stores),
        VectorLoad => require(other != VectorLoad, Violation::VectorUnits),
        Control if instruction.writes().meets(Registers::control(control::USER_STATUS)) => {
            require(!matches!(other, Float | FloatCompare), Violation::Solo)
        }
        _ => Ok(()),
    }
}

impl Instruction {
    /// Whether `consumer`, a new-value form in the same packet, can take its value from this instruction.
    pub fn feeds(&self, consumer: &Instruction) -> bool {
        let jumps = consumer.class() == NewValueJump;
        let same_condition = (self.condition, self.new_predicate) == (consumer.condition, consumer.new_predicate);
        self.forwarded_result().meets(consumer.forwardable_operand())
            && (self.condition.is_none() || same_condition && !jumps)
            && !(jumps && self.class() == Float)
    }

    /// Whether at most one of the two runs, if they are in one packet.
    pub fn excludes(&self, other: &Instruction) -> bool {
        let predicated = |it: &Instruction| !matches!(it.class(), CompoundJump | NewValueJump);
        self.condition.is_some_and(|condition| other.condition == Some(!condition))
            && self.new_predicate == other.new_predicate
            && predicated(self)
            && predicated(other)
    }

    /// Whether it can be one of several compares of a packet whose results are combined by `and`.
    pub fn is_combinable_compare(&self) -> bool {
        let writes_predicate = self.writes().meets(Registers::PREDICATES);
        matches!(self.class(), Alu | Wide | CompoundJump)
            && writes_predicate
            && !self.reads().meets(Registers::PREDICATES)
    }

    /// Whether it may be in the last packet of a hardware loop.
    pub fn may_end_loop(&self, depth: usize) -> bool {
        !self.class().branches() && self.class() != Solo && !self.writes().meets(Registers::of_loop(depth))
    }
}

impl Packet {
    pub fn check(&self) -> Result<(), Violation> {
        let instructions = &self.instructions[..];
        require(instructions.iter().all(Instruction::is_encodable), Violation::Operands)?;
        require((self.fewest_words()..=MAX_WORDS).contains(&self.words()), Violation::Length)?;
        require(!self.has_duplex || self.duplex().is_some(), Violation::Operands)?;
        require(self.fills_slots_in_order(), Violation::Slots)?;
        require(find_vector_units(instructions, 0), Violation::VectorUnits)?;
        for (index, instruction) in instructions.iter().enumerate() {
            let earlier = &instructions[..index];
            for other in earlier {
                may_share(other, instruction)?;
                self.check_writes(other, instruction)?;
                require(!other.class().stores() || instruction.class() != VectorLoad, Violation::Slots)?;
            }
            if instruction.new_predicate {
                let predicate = instruction.condition_register();
                let mut writers = instructions.iter().filter(|it| it.writes().meets(predicate)).peekable();
                let ready = writers.peek().is_some() && writers.all(|it| it.forwarded_predicate() == predicate);
                require(ready, Violation::NewPredicate)?;
            }
            if instruction.new_value {
                require(earlier.iter().any(|it| it.feeds(instruction)), Violation::NewValue)?;
            }
            for depth in (0..2).filter(|&depth| self.ends_loop[depth]) {
                require(instruction.may_end_loop(depth), Violation::LoopEnd)?;
            }
        }
        Ok(())
    }

    fn check_writes(&self, first: &Instruction, second: &Instruction) -> Result<(), Violation> {
        let shared = first.writes() & second.writes();
        if shared.is_empty() || first.excludes(second) {
            return Ok(());
        }
        let reserved = self.ends_loop[0] && shared == Registers::predicate(3);
        let combined = first.is_combinable_compare() && second.is_combinable_compare();
        require(combined && !reserved, Violation::WrittenTwice)
    }
}
