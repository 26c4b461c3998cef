//! Turn a documented function into a tool for language models.
//!
//! ```
//! use tool_core::{Registry, ToolCall, tool};
//!
//! /// Adds two integers.
//! #[tool(read_only)]
//! async fn add(a: i64, b: i64) -> i64 {
//!     a + b
//! }
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> anyhow::Result<()> {
//! let mut tools = Registry::new();
//! tools.register_tool(Add)?;
//!
//! let result = tools.execute(&ToolCall::new("add", r#"{"a": 1, "b": "2"}"#)).await;
//! assert_eq!(result.text(), "3");
//! # Ok(())
//! # }
//! ```
//!
//! | To | See |
//! |---|---|
//! | Declare tools | [`tool`](macro@tool), [`toolset`], [`ExecutableTool`], [`DynTool::from_fn`] |
//! | Call them, with repairs, limits and hooks | [`Registry`], [`Context`], [`ToolResult`] |
//! | Pause for a decision, or wrap calls | [`Batch`], [`Registry::add_middleware`] |
//! | Let a model find tools among many | [`DynTool::with_defer_loading`], [`Registry::search`] |
//! | Talk to Anthropic, OpenAI or Gemini | [`Conversation`], [`Format`], [`StreamReader`], [`Turn`] |
//! | Try, check and serve them from the command line | The module `cli`, behind the feature `cli` |
//! | Check them, and find edits that break callers | The module `contract`, behind the feature `contract` |
//! | Serve them over MCP | The module `mcp`, behind the feature `mcp`, or `mcp-stdio` for stdio alone |
//! | Use the tools of other MCP servers | The module `mcp_client`, behind the feature `mcp-client` |
//! | Let a model call them from JavaScript | The module `scripts`, behind the feature `scripts` |
//! | Add them to an rmcp server | The module `rmcp_3`, behind the feature `rmcp-3` |
//! | Give them to a Rig agent | The module `rig_0_44`, behind the feature `rig-0-44` |
//!
//! The features `providers`, `streams`, `conversation` and `search` are on by default. A crate that
//! only declares and calls tools needs none of them. The feature `preserve_order` shows parameters
//! in the order of declaration. It changes `serde_json` for the whole build, so it is for an
//! application to turn on.
#![cfg_attr(not(feature = "scripts"), forbid(unsafe_code))]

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
mod adapters;
mod arguments;
mod registry;
mod schema;
mod tool;

#[doc(inline)]
pub use __private::Toolset;
#[cfg(feature = "cli")]
pub use adapters::cli;
#[cfg(feature = "contract")]
pub use adapters::contract;
#[cfg(feature = "conversation")]
pub use adapters::conversation::{
    Conversation, ConversationError, ConversationErrorKind, Step, UserMessage,
};
#[doc(hidden)]
pub use adapters::environment::child_environment;
#[doc(hidden)]
pub use adapters::image_file::ImageFile as __ImageFile;
#[cfg(feature = "mcp-stdio")]
pub use adapters::mcp;
#[cfg(feature = "mcp-client")]
pub use adapters::mcp_client;
#[cfg(feature = "providers")]
pub use adapters::provider::{
    Definitions, Format, FormatError, FormatErrorKind, Stop, ToolChoice, Turn, Usage,
};
#[cfg(feature = "rig-0-44")]
pub use adapters::rig_0_44;
#[cfg(feature = "rmcp-3")]
pub use adapters::rmcp_3;
#[cfg(feature = "scripts")]
pub use adapters::scripts;
#[cfg(feature = "streams")]
pub use adapters::stream::{StreamEvent, StreamReader};
#[cfg(feature = "__tls")]
#[doc(hidden)]
pub use adapters::tls as __tls;
#[doc(hidden)]
pub use arguments::Secrets;
pub use arguments::{Page, Paging};
pub use registry::{
    Approval, Batch, BatchError, BatchErrorKind, DynTool, IntoDynTool, Limits, Next, NotDeferred,
    PendingCall, PreparedCall, Registry, RegistryError, RegistryErrorKind, Skip,
};
pub use schema::Nullable;
#[doc(hidden)]
pub use tool::wording::clip_to as __clip_to;
pub use tool::{
    Amount, Answer, Attachment, CallKey, Content, Context, ExecutableTool, Hints, Icon, IconTheme,
    Image, NamedTool, Principal, Progress, Question, Repair, ResourceLink, ToolCall,
    ToolDefinition, ToolDescription, ToolError, ToolName, ToolOutput, ToolResult,
};
pub use tool_macros::{ToolDescription, tool, toolset};
pub use {anyhow, async_trait::async_trait, schemars, serde_json};
