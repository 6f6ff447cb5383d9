//! The Hexagon back end: selection, scheduling, frames and stubs.
