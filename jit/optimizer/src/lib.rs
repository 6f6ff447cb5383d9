//! Canonicalization, escape analysis and lowering of the graph. Each pass takes a tidy graph and leaves one.
#![forbid(unsafe_code)]

pub mod canonicalize;
pub mod checks;
pub mod control;
pub mod escape;
pub mod lower;
mod memory;
pub mod stress;

use basalt_layout::Storage;

/// The value of the first box in a wrapper class's cache (JLS 5.1.7).
fn lowest_cached(storage: Storage) -> i64 {
    if storage == Storage::Char { 0 } else { -128 }
}
