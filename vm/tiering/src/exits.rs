//! From compiled code into Rust: the exit calls, and the unwinding of compiled frames.
//!
//! An exit ends by editing its [`ExitFrame`], so that the stub resumes the caller, lands in a handler, or returns from
//! frames that have been unwound or finished by the interpreter.

use std::sync::atomic::Ordering::Relaxed;

use basalt_core::{Class, Error, Local, Method, Result, Thread, Value};
use basalt_jit_interface::Symbol;
use basalt_layout::call::{ARGUMENT_REGISTERS, ArgumentPlacer, CELL_REGISTERS, RETURN_ADDRESS, STACK_POINTER};
use basalt_layout::foreign::{ExitCall, ImplicitException};
use basalt_layout::site::OnException;
use basalt_layout::thread::ExitFrame;
use basalt_layout::{ClassId, MethodId};
use basalt_runtime::HandleMark;
use basalt_runtime::os::memory::pointer;
use smallvec::SmallVec;

use crate::Driver;
use crate::deoptimize::{Cause, deoptimize};
use crate::enter::word_index;
use crate::policy::COMPILED_CALL_HEAT;

/// The [`ExitHandler`](basalt_layout::thread::ExitHandler).
///
/// # Safety
/// Only an exit stub calls it.
pub(crate) unsafe extern "C" fn handle(thread: u32, exit: *mut ExitFrame, call: u32) {
    // SAFETY: the stub passes the current thread and the frame that it built.
    unsafe {
        let thread = Thread::at(thread);
        let mark = thread.handle_mark();
        thread.push_exit(exit);
        dispatch(thread, mark, exit, ExitCall::ALL[call as usize]);
        thread.pop_exit();
        thread.release_handles(mark);
    }
}

#[inline]
unsafe fn dispatch(thread: &mut Thread, mark: HandleMark, exit: *mut ExitFrame, call: ExitCall) {
    // SAFETY: the caller vouches for the frame, and compiled code passes the operands that the call's linkage lists.
    unsafe {
        let returned = match call {
            ExitCall::Interpret => Some(interpret(thread, exit)),
            ExitCall::ReturnToInvalid if thread.take_unwound() => {
                (*exit).registers[usize::from(RETURN_ADDRESS)] = (*exit).registers[0];
                let throwable = thread.catch(Error::PENDING);
                Some(deoptimize(thread, mark, Cause::Threw(throwable)))
            }
            ExitCall::ReturnToInvalid => Some(deoptimize(thread, mark, Cause::Returned(result_in(exit)))),
            ExitCall::Deoptimize => Some(deoptimize(thread, mark, Cause::Trapped)),
            ExitCall::Throw => Some(throw(thread)),
            _ => match serve(thread, call) {
                Err(error) => Some(deoptimize(thread, mark, Cause::Failed(error))),
                Ok(result) if thread.exit_is_invalidated() => Some(deoptimize(thread, mark, Cause::Served(result))),
                Ok(result) => {
                    thread.header().exit_operands[0].store(result.to_bits(thread) as u32, Relaxed);
                    None
                }
            },
        };
        if let Some(returned) = returned {
            let result = returned.unwrap_or_else(|error| unwind(thread, exit, error));
            ((*exit).registers[0], (*exit).registers[1]) = (result as u32, (result >> 32) as u32);
        }
    }
}

unsafe fn result_in(exit: *mut ExitFrame) -> u64 {
    // SAFETY: the caller vouches for the frame.
    unsafe { u64::from((*exit).registers[1]) << 32 | u64::from((*exit).registers[0]) }
}

/// Runs the method whose cell was called.
unsafe fn interpret(thread: &mut Thread, exit: *mut ExitFrame) -> Result<u64> {
    // SAFETY: the caller vouches for the frame, which holds a cell and the arguments of its method. They reach the
    // interpreter's frame before anything can collect.
    unsafe {
        let registers = &(*exit).registers;
        let method = Method::of(MethodId(registers[usize::from(CELL_REGISTERS[1])]));
        let word = |index: usize| match index.checked_sub(ARGUMENT_REGISTERS.into()) {
            None => u64::from(registers[index]),
            Some(on_stack) => u64::from(*pointer::<u32>(registers[usize::from(STACK_POINTER)]).add(on_stack)),
        };
        let (mut placer, mut slots) = (ArgumentPlacer::default(), SmallVec::<[u64; 16]>::new());
        for &kind in method.cached_argument_kinds() {
            let index = word_index(placer.place(kind));
            if kind.words() == 2 {
                slots.push(word(index + 1) << 32 | word(index));
                slots.push(0);
            } else {
                slots.push(word(index));
            }
        }
        method.count_calls(COMPILED_CALL_HEAT - 1);
        thread.call_with_slots(method, &slots)
    }
}

fn operand(thread: &Thread, index: usize) -> u32 {
    thread.header().exit_operands[index].load(Relaxed)
}

/// # Safety
/// The operand is a reference, and nothing has collected since it was stored.
unsafe fn object_operand(thread: &Thread, index: usize) -> Result<Local> {
    // SAFETY: as the caller promises.
    unsafe { thread.reference(operand(thread, index)) }
        .map(|object| thread.local(object))
        .ok_or_else(Error::null_pointer)
}

unsafe fn throw(thread: &mut Thread) -> Result<u64> {
    // SAFETY: the caller vouches for the operand.
    let throwable = unsafe { object_operand(thread, 0) };
    thread.pop_frame(thread.exiting_frame().expect("only a method throws"));
    Err(thread.throw(throwable?))
}

/// Does the work of an exit that comes back to its caller.
unsafe fn serve(thread: &mut Thread, call: ExitCall) -> Result<Value> {
    let [first, second, third] = [0, 1, 2].map(|index| operand(thread, index));
    let class = || Class::of(ClassId(first));
    // SAFETY: the caller vouches for the operands, and each arm takes its references before it can collect.
    let object = |thread: &Thread, index| unsafe { object_operand(thread, index) };
    let made = match call {
        ExitCall::NewInstance => thread.new_object(class())?,
        ExitCall::NewArray => thread.new_array_of_class(class(), second as i32)?,
        ExitCall::NewMultiArray => {
            let lengths = thread.get(object(thread, 1)?).array::<i32>().expect("the lengths are an `int[]`").to_vec();
            thread.new_multi_array(class(), &lengths)?
        }
        ExitCall::NewException => thread.catch(Error::implicit(ImplicitException::ALL[first as usize], second, third)),
        ExitCall::Refill => return Ok(thread.refill(first).map(|()| Value::Void)?),
        ExitCall::Poll if thread.stack_exhausted() => return Err(Error::stack_overflow()),
        ExitCall::Poll => return thread.safepoint().map(|()| Value::Void),
        ExitCall::MonitorEnter => {
            thread.enter_monitor(object(thread, 0)?);
            return Ok(Value::Void);
        }
        ExitCall::MonitorExit => {
            thread.unlock(thread.get(object(thread, 0)?)).expect("the compiler proved that the lock is held");
            return Ok(Value::Void);
        }
        ExitCall::LinkInterface => {
            let cell = thread.class_of(object(thread, 0)?).link_interface(Method::of_selector(second))?;
            return Ok(Value::Int(std::ptr::from_ref(cell).expose_provenance() as i32));
        }
        ExitCall::Interpret | ExitCall::ReturnToInvalid | ExitCall::Deoptimize | ExitCall::Throw => {
            unreachable!("{call:?} does not come back")
        }
    };
    // Compiled code treats the object as new, but a collection may have made it old while it was being finished.
    thread.mark_cards(thread.get(made).address(), thread.get(made).bytes());
    Ok(made.into())
}

/// Throws to the frame that the exit returns to. Gives what the exit then has to deliver in the result registers.
///
/// A frame that has to be deoptimized is not handled here, above the stack that the unwound frames took, since its
/// handler may be waiting for just that stack. The exit goes on to `ReturnToInvalid` instead, with the exception
/// pending and the frame's own return address as the result.
#[cold]
unsafe fn unwind(thread: &mut Thread, exit: *mut ExitFrame, error: Error) -> u64 {
    let throwable = thread.catch(error);
    // The interpreter runs no handler in a VM that is halting, and releases the locks.
    let is_halting = thread.vm().threads.check_not_halted().is_err();
    let mut result = 0;
    while let Some(frame) = thread.exiting_frame() {
        match frame.site().on_exception() {
            OnException::Unwind => thread.pop_frame(frame),
            OnException::Land(offset) if !frame.is_invalidated && !is_halting => {
                thread.land(frame, offset);
                return thread.get(throwable).address().into();
            }
            OnException::Land(_) | OnException::Deoptimize => {
                let stub = Driver::of(thread.vm()).stubs.address(Symbol::Exit(ExitCall::ReturnToInvalid));
                // SAFETY: the caller vouches for the frame, and nothing walks the stack until the address is put back.
                result = unsafe { std::mem::replace(&mut (*exit).registers[usize::from(RETURN_ADDRESS)], stub) };
                break;
            }
        }
    }
    let _ = thread.throw(throwable);
    thread.set_unwound();
    result.into()
}
