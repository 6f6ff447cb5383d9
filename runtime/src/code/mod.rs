//! Compiled code: where it lives, what is known about it, and its frames.

mod cache;
mod decode;
mod encode;
mod frames;

pub use cache::{Code, CodeCache, Reservation};
pub use decode::{EncodedSite, SiteTable};
pub use frames::CompiledFrame;
pub(crate) use frames::Exits;
