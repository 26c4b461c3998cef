//! A tool with its type erased, and the hooks that go with it.

mod create;
mod decode;
mod edit;
mod into_dyn_tool;
mod middleware;
mod parts;
mod read;

pub use into_dyn_tool::IntoDynTool;
pub use parts::{Approval, DynTool, Next, PendingCall};
pub(super) use parts::{Hook, Hooks};
