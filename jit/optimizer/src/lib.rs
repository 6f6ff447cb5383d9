//! Canonicalization, escape analysis and lowering of the graph.
