//! Class loading, linking and the interpreter.

pub mod image;
pub mod modules;
