//! The low-level IR and its register allocator.
