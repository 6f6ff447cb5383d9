//! A compiler as the VM sees it: a request goes in, and relocatable code comes out.

use crate::Vm;
use basalt_layout::foreign::{ExitCall, LeafCall};
use basalt_layout::site::Site;
use basalt_layout::{ClassId, MethodId, ObjectId};
use std::fmt;

pub trait Compiler: Send + Sync {
    /// The code that every compiled method relies on, to be installed once. It refers only to itself and to
    /// [`Symbol::ExitHandler`] and [`Symbol::Leaf`].
    fn stubs(&self) -> Stubs;

    fn compile(&self, vm: &dyn Vm, request: Request) -> Result<CompiledMethod, Bailout>;

    /// Makes `code` ready to run at `address`, which is a multiple of [`CODE_ALIGNMENT`].
    fn relocate(&self, code: &mut MachineCode, address: u32, address_of: &dyn Fn(Symbol) -> u32);
}

pub const CODE_ALIGNMENT: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    pub method: MethodId,
    /// For on-stack replacement, the loop header at which to enter.
    pub osr_bci: Option<u16>,
}

/// How a compiler is set up.
#[derive(Clone, Debug)]
pub struct Options {
    pub disabled_passes: Vec<String>,
    /// Run every checker, and trap misaligned accesses.
    pub verify: bool,
    /// Make guards fail at random.
    pub stress_deopt: bool,
    /// Poison dead registers.
    pub zap_registers: bool,
    pub use_hvx: bool,
    pub print_escape_analysis: bool,
    pub print_vectorization: bool,
    /// Report the graph after each pass, and the packets, for methods whose `Class.name` contains this text.
    pub print_graphs: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            disabled_passes: Vec::new(),
            verify: false,
            stress_deopt: false,
            zap_registers: false,
            use_hvx: true,
            print_escape_analysis: false,
            print_vectorization: false,
            print_graphs: None,
        }
    }
}

impl Options {
    pub fn enables(&self, pass: &str) -> bool {
        self.disabled_passes.iter().all(|disabled| disabled != pass)
    }
}

/// Why a method stays interpreted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bailout(pub &'static str);

impl fmt::Display for Bailout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for Bailout {}

/// Something outside a piece of code that it refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// The [`EnterStub`](basalt_layout::call::EnterStub).
    Enter,
    /// The stub of an exit call.
    Exit(ExitCall),
    /// A routine among the stubs that only the back end knows about.
    Helper(u16),
    /// The VM's [`ExitHandler`](basalt_layout::thread::ExitHandler).
    ExitHandler,
    /// The VM's function for a leaf call.
    Leaf(LeafCall),
    /// The start of the code that holds the relocation.
    Start,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u32,
    pub symbol: Symbol,
    pub addend: i32,
    /// How to patch the address in, in the back end's own numbering.
    pub format: u8,
}

#[derive(Clone, Debug, Default)]
pub struct MachineCode {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// How many of the bytes, at the end, are not instructions.
    pub table_bytes: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Stubs {
    pub code: MachineCode,
    /// The offset of `Enter`, and of each `Exit` and `Helper`.
    pub entries: Vec<(Symbol, u32)>,
}

/// A method's code, which is entered at its first byte.
#[derive(Clone, Debug, Default)]
pub struct CompiledMethod {
    pub code: MachineCode,
    /// The distance from the frame pointer down to the stack pointer at every site.
    pub frame_bytes: u32,
    /// In order of offset.
    pub sites: Vec<Site>,
    pub assumptions: Vec<Assumption>,
    /// How many instructions the graph builder parsed, inlined ones included.
    pub bytecodes: u32,
    /// What the printing options asked for, to be shown on standard error.
    pub report: String,
}

/// An answer of the [`Vm`] that the code relies on, and that can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Assumption {
    UniqueTarget { class: ClassId, method: MethodId, target: MethodId },
    UniqueSubclass { class: ClassId, subclass: ClassId },
    CallSiteTarget { site: ObjectId, target: ObjectId },
}
