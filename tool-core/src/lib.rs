//! What a tool is and how it is called.
#![forbid(unsafe_code)]

// Lets the macros' output name this crate from inside it.
extern crate self as tool_core;

#[doc(hidden)]
#[path = "declare/mod.rs"]
#[expect(
    clippy::unused_self,
    clippy::unnecessary_wraps,
    clippy::needless_pass_by_value,
    reason = "the signatures serve generated code"
)]
pub mod __private;
mod arguments;
mod call;
mod context;
mod error;
#[cfg(feature = "mcp")]
pub mod mcp;
mod output;
mod provider;
mod registry;
#[cfg(feature = "rig-0-44")]
pub mod rig_0_44;
mod schema;
mod tool;
mod wording;

pub use call::{Repair, ToolCall, ToolResult};
pub use context::{Context, Progress};
pub use error::ToolError;
pub use output::{Attachment, Image, ToolOutput};
pub use provider::{Definitions, Format, FormatError, Stop, Turn};
pub use registry::{Approval, DynTool, IntoDynTool, Limits, PendingCall, Registry, RegistryError};
pub use schema::input_schema;
pub use tool::{ExecutableTool, Hints, NamedTool, ToolDescription, ToolName};
pub use tool_macros::{ToolDescription, tool, toolset};
pub use {anyhow, async_trait::async_trait, schemars, serde_json};
