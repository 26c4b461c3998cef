//! What changed between two contracts, and whether callers will break.

mod change;
mod compare;
mod schemas;
mod tools;
mod version;

pub use change::{Change, Diff, Verdict};
pub use tools::diff;
