//! File, shell and fetch tools for language models, safe to point at someone's real work.

// events, think

// fetch

#[cfg(feature = "fs")]
mod fs;

// shell

mod toolbox;

pub use toolbox::{BuildError, Toolbox, ToolboxBuilder};
