//! What a tool is, and what goes into a call and comes out of it.

mod call;
mod context;
pub(crate) mod credentials;
mod definition;
mod error;
mod hints;
mod icon;
mod json;
mod key;
mod name;
mod output;
mod principal;
mod progress;
mod question;
mod result;
mod stored;
mod traits;
pub(crate) mod wording;
pub(crate) mod wrapped;

pub use call::{CallKey, ToolCall};
pub use context::Context;
pub use definition::ToolDefinition;
pub use error::ToolError;
pub use hints::Hints;
pub use icon::{Icon, IconTheme};
pub use name::ToolName;
pub use output::{Attachment, Content, Image, ResourceLink, ToolOutput};
pub use principal::Principal;
pub use progress::{Amount, Progress};
pub use question::{Answer, Question};
pub use result::{Repair, ToolResult};
pub(crate) use stored::StoredCall;
pub use traits::{ExecutableTool, NamedTool, Running, ToolDescription};
