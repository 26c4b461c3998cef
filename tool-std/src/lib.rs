//! File, shell and fetch tools for language models, safe to point at someone's real work.

mod events;
mod think;
pub use events::Event;

#[cfg(feature = "fetch")]
mod fetch;

#[cfg(feature = "fs")]
mod fs;

#[cfg(feature = "shell")]
mod shell;
#[cfg(feature = "shell")]
pub use shell::ShellMode;

mod toolbox;

pub use toolbox::{BuildError, Toolbox, ToolboxBuilder};
