//! Bytecode verification.
