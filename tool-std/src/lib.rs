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

#[cfg(any(feature = "fetch", feature = "shell"))]
#[cfg_attr(not(feature = "fetch"), allow(dead_code))]
mod address;

#[cfg(feature = "fetch")]
mod fetch;
#[cfg(feature = "fetch")]
pub use fetch::RedirectFilter;

#[cfg(feature = "fs")]
mod fs;

#[cfg(any(feature = "fetch", feature = "fs"))]
mod heavy;
#[cfg(any(feature = "fetch", feature = "fs"))]
mod image;
#[cfg(any(feature = "fetch", feature = "fs"))]
pub use image::fit_images;

#[cfg(any(feature = "fetch", feature = "fs", feature = "shell"))]
mod lock;

#[cfg(feature = "shell")]
mod shell;
#[cfg(feature = "shell")]
pub use shell::ShellMode;

#[cfg(any(feature = "fs", feature = "shell"))]
mod tasks;

mod build_error;
mod builder;
mod result_limit;
mod roots;
mod toolbox;

pub use build_error::{BuildError, BuildErrorKind};
pub use builder::ToolboxBuilder;
pub use toolbox::Toolbox;
