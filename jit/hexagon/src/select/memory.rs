//! Loads, stores and atomic updates, and their addressing modes.

use super::Selector;
use super::condition::Test;
use super::sharing::{FIRST_PLACE_ALIAS, Key};
use super::uses::as_offset;
use crate::operation::Input;
use basalt_graph::{Access, Op, Place, Type, Value};
use basalt_isa::Kind;
use basalt_isa::Opcode::{self, *};
use basalt_layout::Storage;
use basalt_layout::object::{ALIGNMENT, READABLE_MARGIN};
use basalt_lir::{self as lir, Alias, Edge, Operand};
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy)]
pub enum Address {
    Offset(Operand, i32),
    /// A base, an index and its shift.
    Indexed(Operand, Operand, i32),
    Absolute(i32),
    /// An index, its shift and a constant base.
    Table(Operand, i32, i32),
    /// A base, and what the access then adds to it, which gives this value.
    Stepping(Operand, i32, Value),
}

/// An opcode for each kind of [`Address`].
pub type Modes = [Opcode; 5];

fn loads(storage: Storage) -> Modes {
    match storage {
        Storage::Boolean => [
            LoadUnsignedByte,
            LoadUnsignedByteIndexed,
            LoadUnsignedByteAbsolute,
            LoadUnsignedByteTable,
            LoadUnsignedBytePostInc,
        ],
        Storage::Byte => [LoadByte, LoadByteIndexed, LoadByteAbsolute, LoadByteTable, LoadBytePostInc],
        Storage::Char => [
            LoadUnsignedHalf,
            LoadUnsignedHalfIndexed,
            LoadUnsignedHalfAbsolute,
            LoadUnsignedHalfTable,
            LoadUnsignedHalfPostInc,
        ],
        Storage::Short => [LoadHalf, LoadHalfIndexed, LoadHalfAbsolute, LoadHalfTable, LoadHalfPostInc],
        Storage::Long | Storage::Double => {
            [LoadPair, LoadPairIndexed, LoadPairAbsolute, LoadPairTable, LoadPairPostInc]
        }
        _ => [LoadWord, LoadWordIndexed, LoadWordAbsolute, LoadWordTable, LoadWordPostInc],
    }
}

/// By the logarithm of the size.
const STORES: [Modes; 4] = [
    [StoreByte, StoreByteIndexed, StoreByteAbsolute, StoreByteTable, StoreBytePostInc],
    [StoreHalf, StoreHalfIndexed, StoreHalfAbsolute, StoreHalfTable, StoreHalfPostInc],
    [StoreWord, StoreWordIndexed, StoreWordAbsolute, StoreWordTable, StoreWordPostInc],
    [StorePair, StorePairIndexed, StorePairAbsolute, StorePairTable, StorePairPostInc],
];
const CONSTANT_STORES: [Opcode; 3] = [StoreByteImm, StoreHalfImm, StoreWordImm];
/// For `+= x`, `-= x`, `&= x`, `|= x`, `+= constant` and `-= constant`.
const UPDATES: [[Opcode; 6]; 3] = [
    [AddToByte, SubFromByte, AndToByte, OrToByte, AddImmToByte, SubImmFromByte],
    [AddToHalf, SubFromHalf, AndToHalf, OrToHalf, AddImmToHalf, SubImmFromHalf],
    [AddToWord, SubFromWord, AndToWord, OrToWord, AddImmToWord, SubImmFromWord],
];

impl Address {
    fn with_mode(self, modes: Modes) -> (Opcode, SmallVec<[Input; 4]>) {
        match self {
            Address::Offset(base, offset) => (modes[0], smallvec![base.into(), offset.into()]),
            Address::Indexed(base, index, shift) => (modes[1], smallvec![base.into(), index.into(), shift.into()]),
            Address::Absolute(address) => (modes[2], smallvec![address.into()]),
            Address::Table(index, shift, base) => (modes[3], smallvec![index.into(), shift.into(), base.into()]),
            Address::Stepping(base, step, _) => (modes[4], smallvec![base.into(), step.into()]),
        }
    }
}

impl Selector<'_> {
    pub fn alias(&mut self, place: Place) -> Alias {
        let fresh = Alias(FIRST_PLACE_ALIAS + self.aliases.len() as u32);
        match place {
            Place::Anywhere => Alias::ANY,
            Place::Stream(_, stream) => self.alias(place.whole()).stream(stream.scope, stream.index, stream.carried),
            _ => *self.aliases.entry(place).or_insert(fresh),
        }
    }

    /// The address `base + (index << scale) + offset`. No mode adds all three.
    pub fn address(&mut self, mut base: Value, mut index: Option<Value>, scale: u8, mut offset: i32) -> Address {
        if let Some((pointer, addend)) = as_offset(self.graph, base).filter(|_| self.foldable(base).is_some()) {
            (base, offset) = (pointer, offset.wrapping_add(addend));
        }
        if let Some(constant) = index.and_then(|it| self.int_constant(it)) {
            (index, offset) = (None, offset.wrapping_add(constant << scale));
        }
        let shift = i32::from(scale);
        match (self.int_constant(base), index) {
            (Some(address), None) => Address::Absolute(address.wrapping_add(offset)),
            (Some(address), Some(index)) => Address::Table(self.operand(index), shift, address.wrapping_add(offset)),
            (None, None) => Address::Offset(self.operand(base), offset),
            (None, Some(index)) => match as_offset(self.graph, index).filter(|_| self.foldable(index).is_some()) {
                // A lone neighbour gets a base of its own, which takes the sum off the path to the access.
                Some((index, addend)) if self.values[index].index_sums == 1 && self.is_invariant(base) => {
                    let start = self.displaced(base, offset.wrapping_add(addend << scale));
                    Address::Indexed(start, self.operand(index), shift)
                }
                Some((index, addend)) => {
                    Address::Offset(self.scaled(base, index, scale), offset.wrapping_add(addend << scale))
                }
                None if offset == 0 => Address::Indexed(self.operand(base), self.operand(index), shift),
                None if self.is_invariant(index) && !self.is_invariant(base) => {
                    let bytes = self.shared(Key::Scaled(index, index, scale), &[index], &|this| {
                        emit!(this, AddImm, emit!(this, AslImm, this.operand(index), shift), offset)
                    });
                    Address::Indexed(self.operand(base), bytes, 0)
                }
                None => Address::Indexed(self.displaced(base, offset), self.operand(index), shift),
            },
        }
    }

    fn displaced(&mut self, base: Value, offset: i32) -> Operand {
        self.shared_pointer(Key::Offset(base, offset), &[base], &|this| emit!(this, AddImm, this.operand(base), offset))
    }

    /// `array + (bytes + offset)`, from the start of the elements that the accesses around it use too.
    pub fn element_pointer(&mut self, array: Value, bytes: Value, offset: i32) -> Option<Operand> {
        if self.graph[array].ty != Type::Reference {
            return None;
        }
        let (index, shift) = self.constant_form(Op::Shl, bytes).filter(|it| it.1 < 8).unwrap_or((bytes, 0));
        let (start, index) = (self.displaced(array, offset), self.operand(index));
        Some(self.add_scaled(start, index, shift))
    }

    fn scaled(&mut self, base: Value, index: Value, scale: u8) -> Operand {
        self.shared_pointer(Key::Scaled(base, index, scale), &[base, index], &|this| {
            let (base, index) = (this.operand(base), this.operand(index));
            this.add_scaled(base, index, scale.into())
        })
    }

    fn add_scaled(&mut self, base: Operand, index: Operand, shift: i32) -> Operand {
        if shift == 0 { emit!(self, Add, base, index) } else { emit!(self, AddShifted, base, index, shift) }
    }

    /// The address of an access whose arguments start with `location`: a base, and perhaps an index.
    fn locate(&mut self, access: Access, location: &[Value]) -> Address {
        let address = self.address(location[0], location.get(1).copied(), access.scale, access.offset);
        if self.options.verify && !self.is_plainly_aligned(access, location) {
            self.trap_if_misaligned(address, access.storage.bytes());
        }
        address
    }

    fn is_plainly_aligned(&self, access: Access, location: &[Value]) -> bool {
        let base = &self.graph[location[0]];
        let base_alignment = if base.ty == Type::Reference || base.op == Op::Thread { ALIGNMENT } else { 1 };
        let index_alignment = if location.len() > 1 { 1 << access.scale } else { ALIGNMENT };
        (base_alignment | index_alignment | access.offset as u32).is_multiple_of(access.storage.bytes())
    }

    /// Faults where silicon would and an emulator does not.
    pub fn trap_if_misaligned(&mut self, address: Address, bytes: u32) {
        let address = self.in_register(address);
        let is_aligned = emit!(self, BitsClearImm, address, bytes as i32 - 1);
        self.emit_access(StoreWordAbsolute, &[0.into(), address.into()], lir::Access::Store(Alias::ANY));
        self.predicate_last(!Test::holds(is_aligned), None);
    }

    fn in_register(&mut self, address: Address) -> Operand {
        match address {
            Address::Offset(base, 0) | Address::Stepping(base, ..) => base,
            Address::Offset(base, offset) => emit!(self, AddImm, base, offset),
            Address::Indexed(base, index, shift) => self.add_scaled(base, index, shift),
            Address::Absolute(address) => self.word(address),
            Address::Table(index, shift, base) => emit!(self, AddImm, emit!(self, AslImm, index, shift), base),
        }
    }

    /// Lets the last `access` through a pointer take the pointer's step, if `opcode` can encode it.
    pub fn stepping(&self, address: Address, access: Value, opcode: Opcode) -> Address {
        let pointer = &self.values[self.graph[access].args[0]];
        if let Address::Offset(base, 0) = address
            && pointer.last_user == access
            && pointer.operand == Some(base)
            && self.values.get(pointer.step).is_some_and(|it| it.block == Some(self.block))
            && let Some((_, step)) = as_offset(self.graph, pointer.step)
            && opcode.operands().iter().any(|it| matches!(it.kind, Kind::Immediate(range) if range.fits(step)))
        {
            return Address::Stepping(base, step, pointer.step);
        }
        address
    }

    /// Emits an access from its address and the value that it stores, if any.
    pub fn access(&mut self, modes: Modes, address: Address, stored: Option<Operand>, effect: lir::Access) {
        let (opcode, mut inputs) = address.with_mode(modes);
        inputs.extend(stored.map(Input::from));
        self.emit_access(opcode, &inputs, effect);
        if let Address::Stepping(.., next) = address {
            self.values[next].operand = Some(self.last_result(stored.is_none().into()));
        }
    }

    pub fn load(&mut self, access: Access, load: Value) -> Operand {
        let location = &self.graph[load].args;
        let (address, alias) = (self.locate(access, location), self.alias(access.place));
        let address = self.stepping(address, load, loads(access.storage)[4]);
        let effect = match access.ordered {
            true => lir::Access::Ordered,
            false if self.cannot_fault(access, location) => lir::Access::SafeLoad(alias),
            false => lir::Access::Load(alias),
        };
        self.load_from(address, access.storage, effect)
    }

    /// Whether the address is readable and aligned whatever checks have been made so far.
    fn cannot_fault(&self, access: Access, location: &[Value]) -> bool {
        let base = &self.graph[location[0]];
        let is_near = (0..READABLE_MARGIN as i32).contains(&access.offset);
        location.len() == 1
            && match base.op {
                Op::Thread | Op::Object(..) => is_near,
                Op::Parameter(_) => is_near && self.graph.fact(location[0]).referent().non_null,
                _ => false,
            }
    }

    pub fn load_from(&mut self, address: Address, storage: Storage, effect: lir::Access) -> Operand {
        self.access(loads(storage), address, None, effect);
        self.last_result(0)
    }

    /// A byte or half that is loaded only to lose its sign, as a load without the sign.
    pub fn unsigned_load(&mut self, value: Value, mask: i32) -> Option<Operand> {
        let Op::Load(access) = self.foldable(value)?.op else { return None };
        let unsigned = match (access.storage, mask) {
            (Storage::Byte, 0xff) => Storage::Boolean,
            (Storage::Short, 0xffff) => Storage::Char,
            _ => return None,
        };
        let loaded = self.operand(value);
        let instructions = &mut self.output.function[self.current].instructions;
        let load = instructions
            .iter_mut()
            .rev()
            .find(|it| it.defs.first().is_some_and(|it| it.variable == loaded.variable))?;
        let lir::Op::Target(operation) = &mut load.op else { return None };
        operation.opcode = loads(unsigned)[loads(access.storage).iter().position(|&it| it == operation.opcode)?];
        Some(loaded)
    }

    pub fn store(&mut self, access: Access, store: Value) {
        let (&value, location) = self.graph[store].args.split_last().expect("a store has a value");
        let size = access.storage.log2_bytes() as usize;
        let value = self.stored_bits(value, access.storage);
        if access.ordered && size >= 2 {
            let (address, value) = (self.locate(access, location), self.operand(value));
            let address = self.in_register(address);
            self.update_atomically(address, access.storage, None, value);
            return;
        }
        let effect = if access.ordered { lir::Access::Ordered } else { lir::Access::Store(self.alias(access.place)) };
        if size < 3 && !access.ordered && self.update_in_place(access, location, value, effect).is_some() {
            return;
        }
        let address = self.locate(access, location);
        let address = self.stepping(address, store, STORES[size][4]);
        match (address, self.int_constant(value)) {
            (Address::Offset(base, offset), Some(constant))
                if size < 3 && CONSTANT_STORES[size].operands()[1].accepts(offset) =>
            {
                let unused_bits = 32 - (8 << size);
                let constant = constant << unused_bits >> unused_bits;
                self.emit_access(CONSTANT_STORES[size], &[base.into(), offset.into(), constant.into()], effect);
            }
            _ => {
                let value = self.operand(value);
                self.store_to(address, size, value, effect);
            }
        }
    }

    pub fn store_to(&mut self, address: Address, log2_bytes: usize, value: Operand, effect: lir::Access) {
        self.access(STORES[log2_bytes], address, Some(value), effect);
    }

    /// Looks through a narrowing that changes no stored bit.
    fn stored_bits(&self, value: Value, storage: Storage) -> Value {
        match self.graph[value].op {
            Op::Narrow(to) if to.bytes() >= storage.bytes() => self.graph[value].args[0],
            _ => value,
        }
    }

    /// Selects `field op= x`, if the load comes shortly before and nothing between them can write.
    fn update_in_place(&mut self, access: Access, location: &[Value], value: Value, effect: lir::Access) -> Option<()> {
        const REACH: usize = 6;
        let node = self.foldable(value).filter(|it| it.ty == Type::Int && location.len() == 1)?;
        let column = [Op::Add, Op::Sub, Op::And, Op::Or].iter().position(|it| *it == node.op)?;
        let (old, term) = (node.args[0], node.args[1]);
        self.foldable(old).filter(|it| it.op == Op::Load(access) && it.args[..] == *location)?;
        let loaded = self.operand(old).variable;
        let since = self.output.function[self.current].instructions.iter().rev().take(REACH);
        let mut since = since.take_while(|it| {
            it.clobbers.is_none() && !matches!(it.access, lir::Access::Store(_) | lir::Access::Ordered)
        });
        since.find(|it| it.defs.first().is_some_and(|def| def.variable == loaded))?;
        let Address::Offset(base, offset) = self.locate(access, location) else { return None };

        let opcodes = UPDATES[access.storage.log2_bytes() as usize];
        let (opcode, term) = match self.int_constant(term).filter(|_| node.op == Op::Add) {
            Some(addend @ 0..32) => (opcodes[4], addend.into()),
            Some(addend @ -31..0) => (opcodes[5], (-addend).into()),
            _ => (opcodes[column], self.operand(term).into()),
        };
        self.emit_access(opcode, &[base.into(), offset.into(), term], effect);
        Some(())
    }

    pub fn compare_and_swap(&mut self, access: Access, arguments: &[Value]) -> Operand {
        let [location @ .., expected, new] = arguments else { panic!("a swap has two values") };
        let (address, expected, new) = (self.locate(access, location), self.operand(*expected), self.operand(*new));
        let address = self.in_register(address);
        self.update_atomically(address, access.storage, Some(expected), new)
    }

    /// Stores `new` by a locked loop, unless `expected` is given and is not there. Gives what was there.
    fn update_atomically(
        &mut self,
        address: Operand,
        storage: Storage,
        expected: Option<Operand>,
        new: Operand,
    ) -> Operand {
        let [load, store, compare] = match storage.bytes() {
            8 => [LoadPairLocked, StorePairConditional, CmpEqPair],
            _ => [LoadWordLocked, StoreWordConditional, CmpEq],
        };
        let frequency = self.frequency();
        let (retry, done) = (self.new_block(1.01 * frequency), self.new_block(frequency));
        self.jump(Edge::to(retry));
        self.current = retry;
        self.emit_access(load, &[address.into()], lir::Access::Ordered);
        let found = self.last_result(0);
        if let Some(expected) = expected {
            let (is_expected, attempt) = (emit!(self, compare, found, expected), self.new_block(0.9 * frequency));
            self.branch(Test::holds(is_expected), Edge::to(attempt), Edge::to(done));
            self.current = attempt;
        }
        self.emit_access(store, &[address.into(), new.into()], lir::Access::Ordered);
        let is_stored = Test::holds(self.last_result(0));
        let again = self.new_block(0.01 * frequency);
        self.branch(is_stored, Edge::to(done), Edge::to(again));
        self.current = again;
        self.jump(Edge::to(retry));
        self.current = done;
        found
    }
}
