//! Class-file parsing, bytecode decoding and bytecode data flow.
