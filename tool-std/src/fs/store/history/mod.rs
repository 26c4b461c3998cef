//! What is kept in the state directory: a numbered log of steps, and the contents that they replaced.
//!
//! The `index` is the tree as it was last seen. Whenever a command starts or ends, and before any
//! other change while one runs, a `scan` brings it up to date, and the differences become a step.
//! So each step starts from the state that the one before it left, however calls overlap.
//! `docs/stored-formats.md` describes the files.

mod budget;
mod commands;
mod diff;
mod index;
mod log;
mod migrate;
mod objects;
mod reads;
mod scan;
mod state;
mod step;
mod steps;
mod table;
#[cfg_attr(not(feature = "shell"), allow(dead_code))]
mod tracking;
mod unlock;

pub(super) use self::budget::Budget;
pub(super) use self::commands::Command;
pub(super) use self::log::Log;
pub(super) use self::reads::Reads;
pub(crate) use self::state::StateDir;
pub(crate) use self::step::Record;
pub(super) use self::step::{PathChange, Reverts, Step};
pub(super) use self::steps::Remaining;
pub(super) use self::unlock::Unlocked;
