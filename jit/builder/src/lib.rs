//! Turns bytecode and profiles into a graph.
