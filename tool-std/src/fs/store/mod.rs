//! Every read that counts as one, and every change to the roots.
//!
//! From the bottom up: `commit` makes a change all or nothing, `history` records it, `transaction`
//! plans it or its undo, and `agent` holds the locks.

mod agent;
#[cfg(feature = "shell")]
mod commands;
mod commit;
mod history;
mod transaction;

pub(super) use self::agent::{Cancellable, Store};
#[cfg(feature = "shell")]
pub(super) use self::commands::Recorder;
pub(super) use self::history::Record;
pub(crate) use self::history::StateDir;
pub(super) use self::transaction::{Transaction, UndoRequest};
