//! Drives the dispatch loop, and does what it leaves: allocation, locks, back-edge reports and exceptions.

use basalt_classfile::Instruction;
use basalt_layout::ClassId;

use super::dispatch::{Stop, dispatch};
use super::word::{Address, Op, Word};
use crate::{Call, Class, Error, Local, Method, MethodRef, Ref, Result, Thread, exception};

/// How often a loop polls and is sampled. It is prime, so that nested loops are each sampled in turn.
pub(super) const BACK_EDGES_PER_REPORT: i32 = 127;

/// Where the innermost frame goes on, and the word to run there.
#[derive(Clone, Copy)]
pub(super) struct Next {
    pub pc: Address,
    pub word: Word,
}

impl Next {
    #[inline]
    pub fn at(pc: Address) -> Next {
        // SAFETY: the interpreter forms pointers only to the words of live translations.
        Next { pc, word: unsafe { Word::at(pc) } }
    }
}

impl Thread {
    /// Runs until the innermost entry record is reached, which is left in place.
    ///
    /// # Safety
    /// `next` is right for the innermost frame.
    pub(super) unsafe fn run(&mut self, mut next: Result<Next>) -> Result<u64> {
        let mark = self.handle_mark();
        loop {
            let Next { pc, word } = next.or_else(|error| self.unwind(error))?;
            self.release_handles(mark);
            // SAFETY: the caller vouches for the first word, and each step below gives the one that follows it.
            next = unsafe {
                match dispatch(self, pc, word) {
                    Stop::Defer(word) if word.op() == Op::Exit => return Ok(self.stack.top().slots.read()),
                    Stop::Defer(word) => self.step(word),
                    Stop::Call(method) => self.call_from_frame(method),
                    Stop::Implicit(kind, first, second) => Err(Error::implicit(kind, first, second)),
                }
            };
        }
    }

    /// Lets other threads stop the world. Fails if the VM is halting, or the thread has touched memory that is gone.
    #[inline]
    pub fn safepoint(&mut self) -> Result<()> {
        if self.poll_requested() {
            self.poll();
            if basalt_runtime::os::lost_pages::take_fault() {
                return Err(Error::new(exception::INTERNAL, "a fault occurred in an unsafe memory access operation"));
            }
        }
        self.vm().threads.check_not_halted()
    }

    #[inline]
    pub(super) fn running_method(&mut self) -> MethodRef {
        self.stack.top().method().expect("a method's frame is innermost")
    }

    /// The innermost frame's bytecode index and the instruction there.
    pub(super) fn running_instruction(&mut self) -> Result<(u16, Instruction<'static>)> {
        let method = self.running_method();
        let bci = self.stack.top().bci(method);
        Ok((bci, method.code().expect("the method is running").decode(bci.into())?.0))
    }

    #[inline]
    pub(super) fn following_word(&mut self) -> Next {
        Next::at(self.stack.top().current_word().wrapping_add(1))
    }

    #[inline]
    pub(super) fn slot(&mut self, index: usize) -> *mut u64 {
        self.stack.top().slots.wrapping_add(index)
    }

    /// # Safety
    /// The slot of the innermost frame holds a reference.
    pub(super) unsafe fn object_in(&mut self, index: usize) -> Result<Local> {
        // SAFETY: the caller vouches for the slot.
        let object = unsafe { Ref::from_address(self.slot(index).cast::<u32>().read()) };
        object.map(|object| self.local(object)).ok_or_else(Error::null_pointer)
    }

    /// Runs a word that the dispatch loop has stopped at.
    ///
    /// # Safety
    /// As for the dispatch loop.
    unsafe fn step(&mut self, word: Word) -> Result<Next> {
        let slot = self.slot(word.a());
        // SAFETY: the slots that the word names hold what it expects, and each result is stored before any collection.
        unsafe {
            match word.op() {
                Op::Link => return self.link_word(word),
                Op::Loop => return self.report_back_edges(word),
                Op::InvokeInterface => {
                    let receiver = self.object_in(word.a())?;
                    let method = self.class_of(receiver).select(Method::of_selector(word.immediate()))?;
                    return self.call_from_frame(method);
                }
                Op::InvokeBasic | Op::InvokeMember => {
                    let (caller, (bci, _)) = (self.running_method(), self.running_instruction()?);
                    let Some(Call::Static(method) | Call::Direct(method)) = caller.linked_call(bci) else {
                        unreachable!("only such a call is linked to these words")
                    };
                    return self.call_from_frame(method);
                }
                Op::Throw => {
                    let throwable = self.object_in(word.a())?;
                    return Err(self.throw(throwable));
                }
                Op::AccessField => self.access_field(word)?,
                Op::New => slot.write(self.allocate_instance(ClassId(word.immediate()))?.address().into()),
                Op::NewArray => {
                    let array =
                        self.new_array_of_class(Class::of(ClassId(word.immediate())), slot.cast::<i32>().read())?;
                    slot.write(self.get(array).address().into());
                }
                Op::NewMultiArray => {
                    let (_, Instruction::NewMultiArray(index, dimensions)) = self.running_instruction()? else {
                        unreachable!("only that instruction is translated into this word")
                    };
                    let holder = self.running_method().class();
                    let class = self.resolve_class(holder, index)?;
                    let lengths: Vec<i32> =
                        (0..dimensions.into()).map(|index| slot.add(index).cast::<i32>().read()).collect();
                    let array = self.new_multi_array(class, &lengths)?;
                    slot.write(self.get(array).address().into());
                }
                Op::MonitorEnter => {
                    let object = self.object_in(word.a())?;
                    self.lock_for_frame(object);
                }
                Op::MonitorExit => {
                    let object = self.object_in(word.a())?;
                    self.unlock_for_frame(self.get(object).address())?;
                }
                Op::LockMethod => {
                    let object = self.method_lock();
                    self.lock_for_frame(self.local(object));
                }
                Op::UnlockFrame => self.unlock_frame()?,
                op => unreachable!("the dispatch loop runs {op:?} by itself"),
            }
        }
        Ok(self.following_word())
    }

    /// Polls, and moves the frame on to profiled or compiled code if there is any.
    fn report_back_edges(&mut self, word: Word) -> Result<Next> {
        self.stack.fuel = BACK_EDGES_PER_REPORT - 1;
        self.safepoint()?;
        let (method, pc) = (self.running_method(), self.stack.top().current_word());
        let Some(tiering) = self.vm().tiering() else {
            return Ok(Next::at(pc.wrapping_offset(word.immediate() as i32 as isize)));
        };
        method.count_back_edges(BACK_EDGES_PER_REPORT as u32);
        let bci = method.locate(pc).1.bci;
        match tiering.loop_ran(self, method, bci) {
            Some(token) => {
                let (frame, slots) = self.export_frame(method, bci);
                let result = self.in_compiled_code(slots, |thread| tiering.enter_loop(thread, token, &frame));
                self.finish_call(slots, result)
            }
            None => Ok(Next::at(method.current_translation()?.entry(bci.into()))),
        }
    }

    /// Finds the handler for an exception, dropping frames as far as the innermost entry record.
    fn unwind(&mut self, error: Error) -> Result<Next> {
        if !self.can_throw() {
            return Err(self.abandon_boot(error));
        }
        let mut throwable = self.catch(error);
        while let Some(method) = self.stack.top().method() {
            if self.vm().threads.check_not_halted().is_ok()
                && let Some(handler) = self.find_handler(method, &mut throwable)
            {
                let locals = method.code().expect("the method is running").max_locals;
                let bits = crate::Value::from(throwable).to_bits(self);
                // SAFETY: a method with a handler has room for an operand.
                unsafe { self.slot(locals.into()).write(bits) };
                return Ok(Next::at(handler));
            }
            if let Err(error) = self.unlock_frame() {
                throwable = self.catch(error);
            }
            self.stack.pop();
        }
        Err(self.throw(throwable))
    }

    /// No throwable can be made yet, so the error keeps its description.
    fn abandon_boot(&mut self, mut error: Error) -> Error {
        while let Some(method) = self.stack.top().method() {
            if let Some(unmade) = &mut error.0 {
                unmade.message.get_or_insert_default().push_str(&format!("\n\tin {method}"));
            }
            self.stack.pop();
        }
        error
    }

    /// If the class of a handler cannot be resolved, that error replaces the throwable, and the search goes on.
    fn find_handler(&mut self, method: MethodRef, throwable: &mut Local) -> Option<Address> {
        let (translation, origin) = method.locate(self.stack.top().current_word());
        method.record_throw(origin.bci);
        for handler in method.code()?.handlers().filter(|handler| handler.covers(origin.bci.into())) {
            match (handler.catch_type != 0).then(|| self.resolve_class(method.class(), handler.catch_type)) {
                Some(Ok(class)) if !self.class_of(*throwable).is_subtype_of(class) => {}
                Some(Err(error)) => *throwable = self.catch(error),
                _ => return Some(translation.entry(handler.target)),
            }
        }
        None
    }
}
