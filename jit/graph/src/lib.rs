//! The compiler's graph: SSA over a control-flow graph, with frame states.
