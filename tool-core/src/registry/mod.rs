//! Finds tools by name, and runs their calls under the host's hooks and limits.

mod batch;
mod call_span;
mod consent;
mod cut;
mod dyn_tool;
mod error;
mod handler;
mod hooks;
mod limits;
mod lookup;
mod prepare;
mod run;
mod schemas;
mod shorten;
mod supervise;
mod table;

pub use batch::{Batch, BatchError, BatchErrorKind, NotDeferred, Skip};
#[cfg(feature = "conversation")]
pub(crate) use batch::{Owner, Version};
pub use dyn_tool::{Approval, DynTool, IntoDynTool, Next, PendingCall};
pub use error::{RegistryError, RegistryErrorKind};
pub use limits::Limits;
#[cfg(any(feature = "search", feature = "scripts"))]
pub(crate) use lookup::MetaTool;
pub use prepare::PreparedCall;
pub use table::Registry;
