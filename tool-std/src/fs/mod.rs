//! The file tools.
//!
//! `tools` holds one file per tool. They change files only through `store`, which owns the locks,
//! the atomic write and the undo history. Below that, `walk` lists folders and `disk` holds the
//! roots. `text` and `patch` are pure functions over bytes.

mod disk;
mod error;
mod files;
mod patch;
mod settings;
mod store;
mod text;
mod tools;
mod walk;

pub(crate) use self::files::{Files, open_state};
pub(crate) use self::settings::Settings;
