//! Loop analysis and loop optimizations on the graph.
