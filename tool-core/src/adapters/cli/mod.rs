//! Any registry as a command, with `list`, `schema`, `call`, `serve`, `skill`, `check`, `contract`
//! and `diff`.
//!
//! ```no_run
//! use std::process::ExitCode;
//! use tool_core::{Registry, anyhow, cli, tool};
//!
//! /// Adds two integers.
//! #[tool(read_only)]
//! async fn add(a: i32, b: i32) -> i64 {
//!     i64::from(a) + i64::from(b)
//! }
//!
//! #[tokio::main(flavor = "current_thread")]
//! async fn main() -> anyhow::Result<ExitCode> {
//!     let mut tools = Registry::new();
//!     tools.register_tool(Add)?;
//!     Ok(cli::run(tools).await)
//! }
//! ```
//!
//! A program with options of its own puts [`Command`] into its clap parser.

mod call;
mod command;
mod input;
mod list;
#[doc(hidden)]
pub mod output;
mod pairs;
mod program;
#[cfg(feature = "mcp-stdio")]
mod serve;
mod signals;
mod usage;

pub use call::Call;
pub use command::{Command, run};
#[doc(hidden)]
pub use input::read_file;
pub use program::Program;
#[cfg(feature = "mcp-stdio")]
pub use serve::Serve;
#[doc(hidden)]
pub use signals::cancel_on_signal;
