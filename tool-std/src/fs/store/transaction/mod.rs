//! A set of changes, planned while the locks are held, and then made all or not at all.
//!
//! New contents go to temporary files at once, so a plan holds no content in memory.

mod choose;
mod finish;
mod order;
mod paths;
mod plan;
mod undo;

pub(crate) use self::choose::UndoRequest;
#[cfg(feature = "shell")]
pub(super) use self::choose::describe_changes;
pub(super) use self::plan::Agent;
pub(crate) use self::plan::Transaction;
