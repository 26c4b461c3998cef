//! What a tool is and how it is called.
#![forbid(unsafe_code)]

mod call;
mod context;
mod error;
mod output;
mod tool;

pub use call::{Repair, ToolCall, ToolResult};
pub use context::{Context, Progress};
pub use error::ToolError;
pub use output::{Image, ToolOutput};
pub use tool::{ExecutableTool, Hints, NamedTool, ToolDescription, ToolName};
pub use {anyhow, async_trait::async_trait, schemars, serde_json};
