//! What a tool is, and what goes into a call and comes out of it.

pub(crate) mod call;
pub(crate) mod context;
mod error;
mod icon;
pub(crate) mod output;
mod progress;
mod question;
mod signal;
mod traits;
pub(crate) mod wording;

pub use call::{Repair, ToolCall, ToolResult};
pub use context::Context;
pub use error::ToolError;
pub use icon::{Icon, IconTheme};
pub use output::{Attachment, Content, Image, ResourceLink, ToolOutput};
pub use progress::{Amount, Progress};
pub use question::{Answer, Question};
pub use traits::{ExecutableTool, Hints, NamedTool, Running, ToolDescription, ToolName};
