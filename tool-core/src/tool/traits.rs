//! The three traits that make a tool, and the facts that a tool states about itself.

use std::borrow::{Borrow, Cow};
use std::fmt;
use std::pin::Pin;
use std::time::Duration;

use async_trait::async_trait;
use schemars::Schema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Context, Icon, ToolError, ToolOutput};

/// A call under way.
pub type Running<'a> = Pin<Box<dyn Future<Output = Result<ToolOutput, ToolError>> + Send + 'a>>;

/// What a model and a host are told about a tool.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not describe a tool",
    note = "give it a doc comment and add `#[derive(ToolDescription)]`"
)]
pub trait ToolDescription: Send + Sync {
    /// What the tool does and when to choose it, written for a model.
    fn description(&self) -> String;

    /// The JSON Schema of the arguments, such as `schemars::schema_for!(Input)`. A registry
    /// brings it into the portable form.
    fn schema(&self) -> Schema;

    /// The JSON Schema of the data that a successful call returns.
    fn output_schema(&self) -> Option<Schema> {
        None
    }

    /// A name for people to read.
    fn title(&self) -> Option<String> {
        None
    }

    /// What the tool does to the world.
    fn hints(&self) -> Hints {
        Hints::new()
    }

    /// How long a call may take, in place of the registry's limit.
    fn timeout(&self) -> Option<Duration> {
        None
    }

    /// Examples of valid arguments, to show to a model. A registry checks them against the schema.
    fn input_examples(&self) -> Vec<Value> {
        Vec::new()
    }

    /// Words by which a host groups and finds tools.
    fn tool_tags(&self) -> Vec<String> {
        Vec::new()
    }

    /// Icons for MCP clients to show.
    fn tool_icons(&self) -> Vec<Icon> {
        Vec::new()
    }

    /// The entries of the tool's `_meta` in MCP.
    fn tool_meta(&self) -> Map<String, Value> {
        Map::new()
    }

    /// Whether the tool is [loaded on demand](crate::DynTool::with_defer_loading).
    fn defers_loading(&self) -> bool {
        false
    }

    /// The schema that a registry enforces, and from which it makes the portable form.
    ///
    /// A macro's [`schema`](Self::schema) is portable already, and so no longer says which optional
    /// values take `null`, or holds a pattern that only Rust reads. **A type that wraps a tool must
    /// forward this method**, or those constraints are lost.
    /// [Middleware](crate::DynTool::with_middleware) wraps a tool without that risk.
    fn exact_schema(&self) -> Schema {
        self.schema()
    }

    /// What `#[tool]` knows beyond the schema.
    #[doc(hidden)]
    fn declaration(&self) -> Option<&'static crate::__private::Declaration> {
        None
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
        let _ = cx;
        Ok(self.call(input).await?.into())
    }
}

/// The name of a tool.
///
/// A registry takes names that match `^[A-Za-z_][A-Za-z0-9_-]{0,63}$`, as every provider does.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ToolName(Cow<'static, str>);

impl ToolName {
    /// Wraps a name. It is checked when the tool is registered.
    pub fn new(name: impl Into<String>) -> Self {
        Self(Cow::Owned(name.into()))
    }

    /// Wraps a literal, which is then free to clone.
    pub(crate) const fn from_static(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }

    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn is_portable(&self) -> bool {
        self.0.len() <= 64
            && self.0.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && self.0.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
    }
}

impl fmt::Display for ToolName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl AsRef<str> for ToolName {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for ToolName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl PartialEq<&str> for ToolName {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

/// What a tool does to the world, in MCP's terms and with MCP's defaults.
#[derive(Clone, Copy, Debug, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "they are separate flags")]
pub struct Hints {
    read_only: bool,
    destructive: bool,
    idempotent: bool,
    open_world: bool,
    independent: bool,
}

impl Hints {
    /// The cautious reading: the tool may destroy things, anywhere, anew on each call.
    pub const fn new() -> Self {
        Self {
            read_only: false,
            destructive: true,
            idempotent: false,
            open_world: true,
            independent: false,
        }
    }

    /// Says whether the tool changes nothing. Read-only calls of a batch run side by side.
    #[must_use]
    pub const fn with_read_only(self, read_only: bool) -> Self {
        Self { read_only, ..self }
    }

    /// Says whether the tool may delete or overwrite, as opposed to only adding.
    #[must_use]
    pub const fn with_destructive(self, destructive: bool) -> Self {
        Self { destructive, ..self }
    }

    /// Says whether repeating a call has no further effect.
    #[must_use]
    pub const fn with_idempotent(self, idempotent: bool) -> Self {
        Self { idempotent, ..self }
    }

    /// Says whether the tool reaches beyond a closed domain, as a web search does.
    #[must_use]
    pub const fn with_open_world(self, open_world: bool) -> Self {
        Self { open_world, ..self }
    }

    /// Says whether the tool's calls neither depend on the other calls of a turn nor affect them,
    /// as with fetching a page. They then run as read-only calls do, but are still approved as
    /// changes. MCP has no such hint.
    #[must_use]
    pub const fn with_independent(self, independent: bool) -> Self {
        Self { independent, ..self }
    }

    /// Whether the order of the tool's calls does not matter. A read-only tool's never does.
    pub const fn independent(self) -> bool {
        self.independent || self.read_only
    }

    /// Whether the tool changes nothing.
    pub const fn read_only(self) -> bool {
        self.read_only
    }

    /// Whether the tool may delete or overwrite. A read-only tool never does.
    pub const fn destructive(self) -> bool {
        self.destructive && !self.read_only
    }

    /// Whether repeating a call has no further effect.
    pub const fn idempotent(self) -> bool {
        self.idempotent
    }

    /// Whether the tool reaches beyond a closed domain.
    pub const fn open_world(self) -> bool {
        self.open_world
    }

    /// The hints of a tool that may call any of several others.
    pub(crate) fn riskiest(others: impl Iterator<Item = Self>) -> Self {
        let safest = Self {
            read_only: true,
            destructive: false,
            idempotent: true,
            open_world: false,
            independent: true,
        };
        others.fold(safest, |all, one| Self {
            read_only: all.read_only && one.read_only,
            destructive: all.destructive || one.destructive(),
            idempotent: all.idempotent && one.idempotent,
            open_world: all.open_world || one.open_world,
            independent: all.independent && one.independent(),
        })
    }
}

impl PartialEq for Hints {
    fn eq(&self, other: &Self) -> bool {
        let flags = |hints: &Self| {
            (
                hints.read_only,
                hints.destructive(),
                hints.idempotent,
                hints.open_world,
                hints.independent(),
            )
        };
        flags(self) == flags(other)
    }
}

impl Default for Hints {
    fn default() -> Self {
        Self::new()
    }
}
