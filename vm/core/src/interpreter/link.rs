//! Turns a `Link` word into the one that does the work.
//!
//! The new word replaces the old for good, unless its class is still being initialized: other threads must then wait
//! for that, so only the initializing thread runs it, once.

use basalt_classfile::Instruction;
use basalt_layout::Storage;
use basalt_layout::class::virtual_cell_offset;

use super::run::Next;
use super::word::{Op, Word};
use crate::handles::Intrinsic;
use crate::resolve::address_of;
use crate::{Call, ClassRef, Constant, FieldRef, MethodRef, Result, Thread};

impl Thread {
    /// # Safety
    /// The innermost frame is stopped at `word`.
    pub(super) unsafe fn link_word(&mut self, word: Word) -> Result<Next> {
        let (method, (bci, instruction)) = (self.running_method(), self.running_instruction()?);
        let (holder, a, slot) = (method.class(), word.a() as u16, self.slot(word.a()));
        let mut needed: Option<ClassRef> = None;
        let linked = match instruction {
            Instruction::Constant(index) | Instruction::WideConstant(index) => {
                match self.resolve_constant(holder, index)? {
                    Constant::Object(root) => Word::wide(Op::ObjectConstant, a, root.address()),
                    Constant::Bits(kind, bits) if kind.words() == 1 => Word::wide(Op::Constant, a, bits as u32),
                    // SAFETY: the slot is for the result.
                    Constant::Bits(_, bits) => return Ok(unsafe { self.complete(slot, bits) }),
                }
            }
            Instruction::GetField(index) | Instruction::PutField(index) => {
                let field = self.resolve_field(holder, index)?;
                method.check_field_use(instruction, field)?;
                instance_access(word, field, matches!(instruction, Instruction::PutField(_)))
            }
            Instruction::GetStatic(index) | Instruction::PutStatic(index) => {
                let field = self.resolve_field(holder, index)?;
                method.check_field_use(instruction, field)?;
                needed = Some(field.class());
                Word::wide(static_access(field, matches!(instruction, Instruction::PutStatic(_))), a, address_of(field))
            }
            Instruction::Invoke(kind, index) => {
                let call = self.link_call(method, bci, kind, index)?;
                if let Call::Static(target) = call {
                    needed = Some(target.class());
                }
                invocation(a, call)
            }
            Instruction::New(index) => {
                let class = self.resolve_class(holder, index)?;
                class.check_instantiable()?;
                if class.has_finalizer() {
                    let object = self.new_object(class)?;
                    // SAFETY: the slot is for the result.
                    return Ok(unsafe { self.complete(slot, self.get(object).address().into()) });
                }
                needed = Some(class);
                Word::wide(Op::New, a, class.id().0)
            }
            Instruction::NewArray(element) => Word::wide(Op::NewArray, a, self.known().array(element).id().0),
            Instruction::NewReferenceArray(index) => {
                let component = self.resolve_class(holder, index)?;
                Word::wide(Op::NewArray, a, self.array_class(component)?.id().0)
            }
            Instruction::CheckCast(index) | Instruction::InstanceOf(index) => {
                // Null passes either test without loading the class, and is also the answer of `instanceof`.
                // SAFETY: the slot holds the operand.
                if unsafe { slot.cast::<u32>().read() } == 0 && holder.resolved_class(index).is_none() {
                    return Ok(self.following_word());
                }
                let op = if matches!(instruction, Instruction::CheckCast(_)) { Op::CheckCast } else { Op::InstanceOf };
                Word::wide(op, a, address_of(self.resolve_class(holder, index)?))
            }
            _ => unreachable!("{instruction:?} needs no linking"),
        };
        needed.into_iter().try_for_each(|class| self.initialize(class))?;
        let pc = self.stack.top().current_word();
        if needed.is_none_or(|class| class.is_initialized()) {
            std::sync::atomic::fence(std::sync::atomic::Ordering::Release);
            // SAFETY: the word is in a translation, which lets it be replaced by its linked form.
            unsafe { pc.write_volatile(linked.to_bits()) };
        }
        Ok(Next { pc, word: linked })
    }

    /// # Safety
    /// `slot` is where the innermost frame's instruction puts its result.
    unsafe fn complete(&mut self, slot: *mut u64, bits: u64) -> Next {
        // SAFETY: the caller vouches for the slot.
        unsafe { slot.write(bits) };
        self.following_word()
    }

    /// # Safety
    /// The innermost frame is stopped at `word`, which is `AccessField`.
    pub(super) unsafe fn access_field(&mut self, word: Word) -> Result<()> {
        let (method, (bci, instruction)) = (self.running_method(), self.running_instruction()?);
        let (field, slot) = (method.linked_field(bci).expect("the word has been linked"), self.slot(word.a()));
        // SAFETY: the slots hold an object that has the field, and the value to store if there is one.
        unsafe {
            let holder = match field.access().is_static() {
                true => field.class().mirror(self).address(),
                false => self.object_in(word.b()).map(|object| self.get(object).address())?,
            };
            match instruction {
                Instruction::GetField(_) | Instruction::GetStatic(_) => slot.write(field.load(holder)),
                _ => field.store(self, holder, slot.read()),
            }
        }
        Ok(())
    }
}

/// Every load in the dispatch loop is good enough for a volatile field; only stores differ.
fn instance_access(word: Word, field: FieldRef, is_put: bool) -> Word {
    use Storage::{Boolean, Byte, Char, Double, Float, Int, Long, Reference, Short};
    let op = match (is_put, field.access().is_volatile(), field.storage()) {
        _ if field.offset() > u16::MAX.into() => Op::AccessField,
        (false, _, Boolean | Byte) => Op::GetByte,
        (false, _, Char) => Op::GetChar,
        (false, _, Short) => Op::GetShort,
        (false, _, Int | Float | Reference) => Op::GetWord,
        (false, _, Long | Double) => Op::GetWide,
        (true, false, Boolean) => Op::PutBoolean,
        (true, false, Byte) => Op::PutByte,
        (true, false, Char | Short) => Op::PutShort,
        (true, false, Int | Float) => Op::PutWord,
        (true, false, Long | Double) => Op::PutWide,
        (true, false, Reference) => Op::PutReference,
        (true, true, Boolean | Byte | Char | Short) => Op::AccessField,
        (true, true, Int | Float) => Op::PutVolatileWord,
        (true, true, Long | Double) => Op::PutVolatileWide,
        (true, true, Reference) => Op::PutVolatileReference,
    };
    Word::new(op, word.a() as u16, word.b() as u16, 0).with_c(field.offset() as i16)
}

fn static_access(field: FieldRef, is_put: bool) -> Op {
    use Storage::{Boolean, Byte, Double, Float, Int, Long, Reference};
    match (is_put, field.storage()) {
        (false, Boolean | Byte) => Op::GetStaticByte,
        (false, Int | Float | Reference) => Op::GetStaticWord,
        (false, Long | Double) => Op::GetStaticWide,
        _ if field.access().is_volatile() => Op::AccessField,
        (true, Int | Float) => Op::PutStaticWord,
        (true, Long | Double) => Op::PutStaticWide,
        (true, Reference) => Op::PutStaticReference,
        _ => Op::AccessField,
    }
}

fn invocation(arguments: u16, call: Call) -> Word {
    if let Call::Static(method) | Call::Direct(method) = call
        && let Some(word) = substitute(arguments, method)
    {
        return word;
    }
    let (op, immediate) = match call {
        Call::Static(method) => (Op::InvokeStatic, method.id().0),
        Call::Direct(method) => (Op::InvokeDirect, method.id().0),
        Call::Virtual { index, .. } => (Op::InvokeVirtual, virtual_cell_offset(index)),
        Call::Interface { method, .. } => (Op::InvokeInterface, method.selector()),
        Call::Site(site) => (Op::InvokeSite, address_of(site)),
    };
    Word::wide(op, arguments, immediate)
}

/// The word that does what a method of the class library would, for much less than a call.
fn substitute(first: u16, method: MethodRef) -> Option<Word> {
    let class = method.class().name().strip_prefix(b"java/lang/")?;
    let last = || first + method.execution().argument_slots as u16 - 1;
    match method.intrinsic() {
        Some(Intrinsic::InvokeBasic) => return Some(Word::new(Op::InvokeBasic, first, 0, 0)),
        Some(Intrinsic::LinkToStatic) => return Some(Word::new(Op::InvokeMember, first, last(), last())),
        Some(Intrinsic::LinkToSpecial) => return Some(Word::new(Op::InvokeMember, first, last(), first)),
        _ => {}
    }
    let (op, second) = match (class, method.name()) {
        (b"Object", b"<init>")
        | (b"Float", b"floatToRawIntBits" | b"intBitsToFloat")
        | (b"Double", b"doubleToRawLongBits" | b"longBitsToDouble") => (Op::Nop, first),
        (b"Object", b"getClass") => (Op::GetClass, first),
        (b"Class", b"isInstance") => (Op::IsInstance, last()),
        (b"Math" | b"StrictMath", b"sqrt") => (Op::DoubleSqrt, first),
        (b"Integer", b"rotateLeft") => (Op::IntRotateLeft, last()),
        (b"Integer", b"rotateRight") => (Op::IntRotateRight, last()),
        (b"Long", b"rotateLeft") => (Op::LongRotateLeft, last()),
        (b"Long", b"rotateRight") => (Op::LongRotateRight, last()),
        _ => return None,
    };
    Some(Word::new(op, first, second, 0))
}
