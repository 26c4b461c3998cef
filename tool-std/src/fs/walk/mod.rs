//! A parallel walk of a folder that knows which paths Git ignores.

mod listing;
mod queue;
mod repository;
mod rules;
mod walker;

pub(super) use self::listing::EntryKind;
pub(super) use self::rules::MAX_GLOB_BYTES;
pub(super) use self::walker::{Entry, Walk};
