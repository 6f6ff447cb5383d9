//! The report of a fatal fault: where it happened, and the Java frames of the thread.

use std::ops::ControlFlow;

use basalt_core::{Method, Thread};
use basalt_layout::call::{FRAME_POINTER, RETURN_ADDRESS};
use basalt_layout::thread::ExitFrame;
use basalt_runtime::os::fault::{Fault, MachineState};
use basalt_runtime::os::memory::pointer;

use crate::print_error;

const MOST_FRAMES: usize = 64;

/// For [`report_with`](basalt_runtime::os::fault::report_with). It prints what it is surest of first, since the state
/// that it reads may be damaged.
pub fn report_fault(fault: &Fault) {
    print_error(&format!("basalt: fatal {} at address {:#x}\n", fault.signal, fault.address));
    if let Some(machine) = &fault.machine {
        let row = |(index, row): (usize, &[u32])| format!("  r{:<2} {row:08x?}\n", 8 * index);
        let registers: String = machine.registers.chunks(8).enumerate().map(row).collect();
        print_error(&format!("  pc  {:#x}\n{registers}", machine.program_counter));
    }
    // SAFETY: a context is a live thread or null, and the interrupted code never resumes.
    let Some(thread) = (unsafe { basalt_runtime::Thread::latest_context().cast::<Thread>().as_mut() }) else { return };
    let mut callers = fault.machine.as_ref().and_then(|machine| report_compiled_method(thread, machine));
    if let Some(callers) = &mut callers {
        // SAFETY: the frame describes this thread's stack, and the process ends with the report.
        unsafe { thread.push_exit(callers) };
    }
    let mut printed = 0;
    let _ = thread.walk_frames(&mut |frame| {
        print_error(&format!("\tat {frame}\n"));
        printed += 1;
        if printed < MOST_FRAMES { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
}

/// If the fault is in compiled code, names that and gives an exit that leads to its callers.
fn report_compiled_method(thread: &Thread, machine: &MachineState) -> Option<ExitFrame> {
    let code = thread.runtime().code_cache()?.find(machine.program_counter)?;
    let offset = machine.program_counter - code.start;
    print_error(&format!("  in the code of {}, at offset {offset:#x}\n", Method::of(code.method)));
    let mut callers = ExitFrame { registers: machine.registers, control: Default::default() };
    let frame_pointer = machine.registers[usize::from(FRAME_POINTER)];
    let has_frame = frame_pointer.wrapping_sub(code.frame_bytes)
        == machine.registers[usize::from(basalt_layout::call::STACK_POINTER)];
    if has_frame {
        // SAFETY: a frame starts with its caller's frame pointer and the return address.
        let [caller, return_address] = unsafe { *pointer::<[u32; 2]>(frame_pointer) };
        callers.registers[usize::from(FRAME_POINTER)] = caller;
        callers.registers[usize::from(RETURN_ADDRESS)] = return_address;
    }
    Some(callers)
}
