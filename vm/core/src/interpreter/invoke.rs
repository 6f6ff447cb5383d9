//! The calls that the dispatch loop does not make by itself: first ones, natives, compiled code, and those from Rust.

use std::sync::atomic::Ordering::Acquire;

use super::run::Next;
use super::stack::Stack;
use crate::native::Native;
use crate::{Arguments, Error, MethodRef, Result, Thread, exception};

/// Calls are polled at least this often in each method, which is all that stops a recursion without loops.
const MAX_BUDGET: u32 = 1000;

impl Thread {
    /// Runs exactly this method, whose class must be initialized if it is static. The arguments and the result are in
    /// the slot form that [`Tiering`](crate::Tiering) describes.
    ///
    /// # Safety
    /// The arguments fit the method, and the references among them are current.
    pub unsafe fn call_with_slots(&mut self, method: MethodRef, arguments: &[u64]) -> Result<u64> {
        if self.stack_exhausted() {
            return Err(Error::stack_overflow());
        }
        let slots = self.stack.push_entry(arguments.len())?;
        // SAFETY: the stack has room for the arguments, which the caller vouches for.
        let result = unsafe {
            arguments.iter().enumerate().for_each(|(index, &argument)| slots.add(index).write(argument));
            self.scope(|thread| {
                let next = thread.enter(method, slots);
                thread.run(next)
            })
        };
        self.stack.pop();
        result
    }

    /// Calls the target of the invoke instruction that the innermost frame is stopped at.
    ///
    /// # Safety
    /// The arguments are in place.
    pub(super) unsafe fn call_from_frame(&mut self, method: MethodRef) -> Result<Next> {
        let caller = self.stack.top();
        caller.word = caller.current_word();
        let arguments = caller.slots.wrapping_add(Next::at(caller.word).word.a());
        // SAFETY: the caller vouches for the arguments.
        unsafe { self.enter(method, arguments) }
    }

    /// Starts an interpreted method, or runs any other to its end. The innermost record is its caller's.
    ///
    /// # Safety
    /// `slots` holds the arguments, above everything else on the stack.
    unsafe fn enter(&mut self, mut method: MethodRef, slots: *mut u64) -> Result<Next> {
        let vm = self.vm();
        while let Some(intrinsic) = method.intrinsic() {
            let last = slots.wrapping_add(method.execution().argument_slots - 1);
            // SAFETY: a slot is read only if the intrinsic has a reference in it.
            let object =
                |is_present: bool, slot: *mut u64| is_present.then(|| unsafe { self.reference(slot.read() as u32) })?;
            method =
                intrinsic.target(vm, object(intrinsic.has_receiver(), slots), object(intrinsic.has_member(), last))?;
        }
        let count = method.execution().argument_slots;
        if method.entry() == vm.interpreter_entry {
            self.stack.push(method, slots, count * size_of::<u64>())?;
            if method.access().is_native() {
                let result = self.call_native(method, slots).map_err(|error| self.make_pending(error));
                self.stack.pop();
                return self.finish_call(slots, result);
            }
            let start = self.start(method, slots);
            if let Ok(Some(next)) = start {
                return Ok(next);
            }
            self.stack.pop();
            start?;
        }
        let (entry, tiering) = (method.entry(), vm.tiering().expect("only a compiler's driver installs code"));
        if self.stack_exhausted() || !Stack::has_room(self.stack.top, slots, count * size_of::<u64>()) {
            return Err(Error::stack_overflow());
        }
        // SAFETY: the caller vouches for the arguments, which the callee reads before it uses the stack.
        let arguments = unsafe { std::slice::from_raw_parts(slots, count) };
        let result = self.in_compiled_code(slots, |thread| tiering.call_compiled(thread, method, entry, arguments));
        self.finish_call(slots, result)
    }

    /// Readies the innermost frame to run, unless its method now has compiled code.
    fn start(&mut self, method: MethodRef, slots: *mut u64) -> Result<Option<Next>> {
        if method.linkage.budget.load(Acquire) != 0 && Stack::has_room(self.stack.top, slots, method.frame_bytes()) {
            method.count_calls(1);
            return Ok(Some(Next::at(method.linkage.start.load(Acquire))));
        }
        let vm = self.vm();
        self.safepoint()?;
        if !method.class().is_linked() {
            self.link(method.class())?;
        }
        let tiering = vm.tiering().filter(|_| !method.access().is_abstract());
        let budget = tiering.map_or(MAX_BUDGET, |tiering| tiering.method_called(self, method).min(MAX_BUDGET));
        if method.entry() != vm.interpreter_entry {
            return Ok(None);
        }
        let translation = method.current_translation()?;
        if !Stack::has_room(self.stack.top, slots, method.frame_bytes()) {
            return Err(Error::stack_overflow());
        }
        method.grant_calls(translation, budget);
        Ok(Some(Next::at(translation.start())))
    }

    /// Continues the innermost frame, whose callee had its frame at `slots`.
    #[inline]
    pub(super) fn finish_call(&mut self, slots: *mut u64, result: Result<u64>) -> Result<Next> {
        // SAFETY: every frame has room for a result where its callees' frames start.
        unsafe { slots.write(result?) };
        Ok(self.following_word())
    }

    /// Makes the throwable while the frame that raised it can still be seen.
    pub fn make_pending(&mut self, error: Error) -> Error {
        if !self.can_throw() {
            return error;
        }
        let throwable = self.catch(error);
        self.throw(throwable)
    }

    #[inline]
    fn call_native(&mut self, method: MethodRef, slots: *mut u64) -> Result<u64> {
        let native = method.execution().native.get().copied().map_or_else(|| self.bind(method), Ok)?;
        if !method.access().is_synchronized() {
            return (native.body)(self, Arguments(slots));
        }
        // SAFETY: the object goes straight into a handle.
        let object = unsafe { self.method_lock() };
        let object = self.local(object);
        self.synchronized(object, |thread| (native.body)(thread, Arguments(slots)))
    }

    #[cold]
    fn bind(&mut self, method: MethodRef) -> Result<&'static Native> {
        let native = self.vm().natives.find(method).ok_or_else(|| match method.is_signature_polymorphic() {
            true => Error::new(exception::UNSUPPORTED_OPERATION, format!("cannot reflectively invoke '{method}'")),
            false => Error::new(exception::UNSATISFIED_LINK, format!("'{method}'")),
        })?;
        Ok(method.execution().native.get_or_init(|| native))
    }
}
