//! The three traits that make a tool.

use std::pin::Pin;

use async_trait::async_trait;
use schemars::Schema;
use serde::de::DeserializeOwned;

use super::wrapped::run_outer;
use super::{Context, ToolDefinition, ToolError, ToolName, ToolOutput};

/// A call under way.
pub type Running<'a> = Pin<Box<dyn Future<Output = Result<ToolOutput, ToolError>> + Send + 'a>>;

/// What a model and a host are told about a tool.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not describe a tool",
    note = "give it a doc comment and add `#[derive(ToolDescription)]`"
)]
pub trait ToolDescription: Send + Sync {
    /// All that is said of the tool. A registry reads nothing else, so a type that wraps a tool
    /// forwards this method, and changes in the result what it wants to change.
    ///
    /// A `#[tool]` function inside such a wrapper gets the call's context, and its data comes back
    /// with its text.
    fn definition(&self) -> ToolDefinition;

    /// The description in the [definition](Self::definition).
    fn description(&self) -> String {
        self.definition().description
    }

    /// The schema of the arguments in the [definition](Self::definition). The macros give it in
    /// the portable form, as a model gets it.
    fn schema(&self) -> Schema {
        self.definition().input_schema
    }
}

/// A tool whose type knows its name.
pub trait NamedTool: ToolDescription {
    /// The name that a model calls the tool by.
    fn tool_name() -> ToolName;
}

/// A tool that can be called with typed input.
///
/// `#[tool]` implements this, and [`ToolDescription`](macro@crate::ToolDescription) shows a tool
/// written by hand. Calling these methods directly skips what a registry adds: repairs, the
/// schema's constraints, limits and hooks.
///
/// ```
/// use tool_core::{ExecutableTool, serde_json, tool};
///
/// /// Doubles a number.
/// #[tool]
/// async fn double(n: u32) -> u32 {
///     n * 2
/// }
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> anyhow::Result<()> {
/// assert_eq!(Double.call(serde_json::from_str(r#"{"n": 4}"#)?).await?, "8");
/// # Ok(())
/// # }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be called as a tool",
    note = "implement `ExecutableTool` for it, or put `#[tool]` on a function"
)]
#[async_trait]
pub trait ExecutableTool: ToolDescription + Send + Sync {
    /// The decoded arguments.
    type Input: DeserializeOwned + Send + Sync;

    /// Runs the tool and returns the text that the model reads.
    async fn call(&self, input: Self::Input) -> anyhow::Result<String>;

    /// Runs the tool as a registry does. Override it to use the context, or to return data or
    /// images.
    async fn call_with(&self, input: Self::Input, cx: &Context) -> Result<ToolOutput, ToolError> {
        run_outer::<Self::Input>(self.call(input), cx).await
    }
}
