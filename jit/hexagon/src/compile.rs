//! The back end's stages, in order.

use crate::abi::MACHINE;
use crate::frame::Frame;
use crate::sites::Describer;
use crate::{expand, packets, reorder, select};
use basalt_graph::{Context, Graph};
use basalt_jit_interface::{Bailout, CODE_ALIGNMENT, CompiledMethod, Options, Relocation, Stubs};
use basalt_layout::thread::MAX_FRAME_BYTES;
use basalt_lir::{Flow, TooLarge};
use std::fmt::Write;

/// Compiles a lowered graph. The caller fills in the assumptions, the bytecode count and the report.
pub fn compile(graph: Graph, cx: &mut Context) -> Result<CompiledMethod, Bailout> {
    translate(&graph, cx.options, &mut cx.report)
}

pub(crate) fn translate(graph: &Graph, options: &Options, report: &mut String) -> Result<CompiledMethod, Bailout> {
    let mut selection = select::select(graph, options)?;
    let function = &mut selection.function;
    if options.verify {
        basalt_lir::verify(function).unwrap_or_else(|why| panic!("after selection: {why}\n{function}"));
    }

    reorder::reorder(function, options);
    if options.verify {
        basalt_lir::verify(function).unwrap_or_else(|why| panic!("after reordering: {why}\n{function}"));
    }

    let allocation = basalt_lir::allocate(function, &MACHINE).map_err(|TooLarge| Bailout("too many variables"))?;
    if options.print_graphs.is_some() {
        _ = writeln!(report, "after allocation:\n{function}");
    }
    if options.verify {
        basalt_lir::check_allocation(function, &MACHINE, &allocation)
            .unwrap_or_else(|why| panic!("after allocation: {why}\n{function}"));
    }

    let flow = Flow::new(function);
    let frame = Frame::new(function, &flow, selection.argument_bytes, allocation.spill_bytes);
    if frame.bytes > MAX_FRAME_BYTES {
        return Err(Bailout("the frame is too large"));
    }
    let assembly = packets::assemble(expand::expand(&selection, &flow, &frame, options.zap_registers), options);
    report.push_str(&assembly.listing);

    let mut describer = Describer::new(graph, frame.spill_start as i32 - frame.bytes as i32);
    let describe = |call: &packets::CallSite| {
        let site = &selection.function.sites[call.site as usize];
        describer.describe(site, &selection.origins[site.origin as usize], call.offset, call.landing)
    };
    let sites = assembly.sites.iter().map(describe).collect();
    Ok(CompiledMethod { code: assembly.code, frame_bytes: frame.bytes, sites, ..CompiledMethod::default() })
}

pub fn stubs(options: &Options) -> Stubs {
    let mut stubs = Stubs::default();
    for (symbol, routine) in crate::stubs::routines(options) {
        let code = packets::assemble(routine, options).code;
        let start = (stubs.code.bytes.len() as u32).next_multiple_of(CODE_ALIGNMENT);
        let gap = start as usize - stubs.code.bytes.len();
        stubs.code.bytes.extend(packets::FILLER.into_iter().cycle().take(gap));
        stubs.code.bytes.extend(code.bytes);
        stubs
            .code
            .relocations
            .extend(code.relocations.iter().map(|it| Relocation { offset: start + it.offset, ..*it }));
        stubs.entries.push((symbol, start));
    }
    stubs
}
