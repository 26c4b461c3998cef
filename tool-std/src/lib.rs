//! File, shell and fetch tools for language models, safe to point at someone's real work.
//!
//! ```
//! let toolbox = tool_std::Toolbox::builder(".").build()?;
//! let mut tools = tool_core::Registry::new();
//! tools.register_all(toolbox.all_tools())?;
//! # Ok::<(), tool_core::anyhow::Error>(())
//! ```
//!
//! The settings are on [`ToolboxBuilder`]. The features `fs`, `shell` and `fetch` are on by
//! default, and `cli` builds the `tool-std` command.

mod events;
mod think;
pub use events::Event;

#[cfg(feature = "fetch")]
mod fetch;

#[cfg(feature = "fs")]
mod fs;

#[cfg(any(feature = "fetch", feature = "fs"))]
mod image;

#[cfg(feature = "shell")]
mod shell;
#[cfg(feature = "shell")]
pub use shell::ShellMode;

mod toolbox;

pub use toolbox::{BuildError, Toolbox, ToolboxBuilder};
