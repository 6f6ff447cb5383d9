//! What a VM can tell about itself, and the files that options ask it to leave when it exits.

use std::path::PathBuf;
use std::sync::OnceLock;

use basalt_core::Thread;

use crate::vm;

/// What a VM has done so far. Packets are counted only with `-XX:+PacketClock` or `-XX:StatsFile`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Statistics {
    /// Executed by all threads since the process started.
    pub packets: u64,
    /// Executed by the compiler.
    pub compiler_packets: u64,
    /// Executed by the collector.
    pub gc_packets: u64,
    /// Executed in the longest collection.
    pub max_pause_packets: u64,
    /// Allocated in the Java heap.
    pub allocated_bytes: u64,
    /// Compilations that were installed.
    pub methods_compiled: u64,
    /// Instructions that the compiler parsed, inlined ones included.
    pub bytecodes_compiled: u64,
    /// Compilations that were given up.
    pub bailouts: u64,
    /// Compiled frames that went back to the interpreter.
    pub deoptimizations: u64,
    /// Machine code and its tables.
    pub code_bytes: u64,
}

impl Statistics {
    pub(crate) fn of(thread: &mut Thread) -> Statistics {
        let heap = thread.runtime().heap_statistics();
        let compiler = vm::driver(thread.vm()).map(|driver| driver.statistics()).unwrap_or_default();
        Statistics {
            packets: thread.packets_of_all_threads(),
            compiler_packets: compiler.compiler_packets,
            gc_packets: heap.gc_packets,
            max_pause_packets: heap.max_pause_packets,
            allocated_bytes: heap.allocated_bytes,
            methods_compiled: compiler.methods_compiled,
            bytecodes_compiled: compiler.bytecodes_compiled,
            bailouts: compiler.bailouts,
            deoptimizations: compiler.deoptimizations,
            code_bytes: compiler.code_bytes,
        }
    }

    fn to_json(self) -> String {
        macro_rules! members {
            ($($name:ident)*) => { [$(format!("  \"{}\": {}", stringify!($name), self.$name)),*] };
        }
        let members = members!(
            packets compiler_packets gc_packets max_pause_packets allocated_bytes
            methods_compiled bytecodes_compiled bailouts deoptimizations code_bytes
        );
        format!("{{\n{}\n}}\n", members.join(",\n"))
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Reports {
    /// `-XX:StatsFile`.
    pub statistics_file: Option<PathBuf>,
    /// `-XX:DumpCode`.
    pub code_file: Option<PathBuf>,
}

pub(crate) fn request(vm: &basalt_core::Vm, reports: Reports) {
    vm.extension::<OnceLock<Reports>>().get_or_init(|| reports);
}

/// A file that cannot be written is reported on standard error, and leaves the program's exit status alone.
pub(crate) fn write(thread: &mut Thread) {
    let Some(reports) = thread.vm().extension::<OnceLock<Reports>>().get() else { return };
    let save = |path: &PathBuf, bytes: &[u8]| {
        std::fs::write(path, bytes).unwrap_or_else(|why| eprintln!("Error: cannot write {}: {why}", path.display()));
    };
    if let Some(path) = &reports.statistics_file {
        save(path, Statistics::of(thread).to_json().as_bytes());
    }
    if let Some(path) = &reports.code_file {
        match vm::driver(thread.vm()).and_then(|driver| driver.code_as_elf()) {
            Some(elf) => save(path, &elf),
            None => eprintln!("Error: cannot write {}: this VM only interprets", path.display()),
        }
    }
}
