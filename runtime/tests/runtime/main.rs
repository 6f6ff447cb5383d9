//! The runtime through its public interface, with hand-made classes in place of a VM.

mod code_cache;
mod collector;
mod fixture;
mod threads;
