//! What changed between two contracts, and whether callers will break.

mod bounds;
mod change;
mod compare;
mod schemas;
mod tools;
mod unchecked;
mod variants;

pub use change::{Change, Diff, Verdict};
pub use tools::diff;
