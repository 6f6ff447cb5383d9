//! The compiler's pipeline, from bytecode to Hexagon code.
#![forbid(unsafe_code)]

mod passes;

use basalt_graph::{Context, Graph, method_name};
use basalt_jit_interface::{Bailout, CompiledMethod, Compiler, MachineCode, Options, Request, Stubs, Symbol, Vm};
use std::fmt::Write;

pub struct Jit {
    options: Options,
}

impl Jit {
    /// Fails, saying why, if the options name a pass that cannot be disabled.
    pub fn new(options: Options) -> Result<Jit, String> {
        let names = passes::optional_names();
        match options.disabled_passes.iter().find(|name| !names.contains(&name.as_str())) {
            Some(name) => Err(format!("there is no optional pass named '{name}'; choose from {}", names.join(", "))),
            None => Ok(Jit { options }),
        }
    }
}

impl Compiler for Jit {
    fn stubs(&self) -> Stubs {
        basalt_hexagon::stubs(&self.options)
    }

    fn compile(&self, vm: &dyn Vm, request: Request) -> Result<CompiledMethod, Bailout> {
        let mut options = self.options.clone();
        options.print_graphs.take_if(|wanted| !method_name(vm, request.method).contains(wanted.as_str()));
        let mut cx = Context::new(vm, &options);
        let (mut graph, bytecodes) = basalt_builder::build(&mut cx, request)?;
        observe("build", &graph, &mut cx);
        for pass in passes::PASSES.iter().filter(|pass| options.enables(pass.name)) {
            if (pass.applies)(&graph) {
                (pass.run)(&mut graph, &mut cx);
                observe(pass.name, &graph, &mut cx);
            }
        }
        let compiled = basalt_hexagon::compile(graph, &mut cx)?;
        Ok(CompiledMethod { assumptions: cx.assumptions, bytecodes, report: cx.report, ..compiled })
    }

    fn relocate(&self, code: &mut MachineCode, address: u32, address_of: &dyn Fn(Symbol) -> u32) {
        basalt_hexagon::relocate(code, address, address_of);
    }
}

fn observe(stage: &str, graph: &Graph, cx: &mut Context<'_>) {
    let name = || method_name(cx.vm, graph.method);
    if cx.options.print_graphs.is_some() {
        _ = writeln!(cx.report, "{} after {stage}:\n{}", name(), graph.display(cx.vm));
    }
    if cx.options.verify
        && let Err(why) = basalt_graph::verify(graph)
    {
        panic!("{} after {stage}: {why}\n{}", name(), graph.display(cx.vm));
    }
}
