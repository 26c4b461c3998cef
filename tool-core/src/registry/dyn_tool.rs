//! A tool with its type erased.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use schemars::Schema;
use serde_json::Value;

use super::schemas::{InputSchema, Lazy, lazy};
use super::start::{Closure, Start};
use crate::arguments::Rules;
use crate::schema::{Node, portable_output};
use crate::{
    Context, ExecutableTool, Hints, NamedTool, ToolDescription, ToolError, ToolName, ToolOutput,
};

/// Any tool, with its type erased. It is cheap to clone.
///
/// ```
/// use tool_core::{DynTool, tool};
///
/// /// Runs a query.
/// #[tool]
/// async fn query(sql: &str) {}
///
/// let tool = DynTool::new(Query).with_prefix("staging_").with_description("Queries staging.");
/// assert_eq!(tool.name(), "staging_query");
/// ```
#[derive(Clone)]
pub struct DynTool(Arc<Parts>);

#[derive(Clone)]
struct Parts {
    name: ToolName,
    title: Option<String>,
    description: String,
    hints: Hints,
    timeout: Option<Duration>,
    output_schema: Lazy<Option<Schema>>,
    input: Lazy<InputSchema>,
    checks_itself: bool,
    start: Arc<dyn Start>,
}

impl DynTool {
    /// Erases the type of a tool.
    pub fn new(tool: impl IntoDynTool) -> Self {
        tool.into_dyn_tool()
    }

    /// Erases a tool whose type does not know its name.
    pub fn named(name: impl Into<String>, tool: impl ExecutableTool + 'static) -> Self {
        Self::erase(ToolName::new(name), tool)
    }

    /// A tool whose name and schema are known only at run time.
    ///
    /// The closure gets arguments that the registry has repaired and checked against the schema.
    ///
    /// ```
    /// use tool_core::serde_json::json;
    /// use tool_core::{DynTool, ToolOutput};
    ///
    /// let schema = json!({"type": "object", "properties": {"text": {"type": "string"}}});
    /// let echo = DynTool::from_fn("echo", "Repeats its arguments.", schema, |arguments, _cx| async move {
    ///     ToolOutput::json(&arguments)
    /// });
    /// ```
    pub fn from_fn<F, R>(
        name: impl Into<String>,
        description: impl Into<String>,
        schema: impl Into<Value>,
        run: F,
    ) -> Self
    where
        F: Fn(Value, Context) -> R + Send + Sync + 'static,
        R: Future<Output = Result<ToolOutput, ToolError>> + Send,
    {
        let schema = schema.into();
        Self(Arc::new(Parts {
            name: ToolName::new(name),
            title: None,
            description: description.into(),
            hints: Hints::new(),
            timeout: None,
            output_schema: lazy(|| None),
            input: lazy(move || InputSchema::written_by_hand(schema)),
            checks_itself: false,
            start: Arc::new(Closure(run)),
        }))
    }

    fn erase<T: ExecutableTool + 'static>(name: ToolName, tool: T) -> Self {
        let tool = Arc::new(tool);
        Self::described(name, Arc::clone(&tool) as _, tool)
    }

    fn described(name: ToolName, about: Arc<dyn ToolDescription>, start: Arc<dyn Start>) -> Self {
        let of_output = Arc::clone(&about);
        Self(Arc::new(Parts {
            name,
            title: about.title(),
            description: about.description(),
            hints: about.hints(),
            timeout: about.timeout(),
            checks_itself: about.input_checks_itself(),
            output_schema: lazy(move || {
                Some(portable_output(of_output.output_schema()?.as_value()).into())
            }),
            input: lazy(move || InputSchema::new(about.exact_schema().as_value())),
            start,
        }))
    }

    fn edit(mut self, change: impl FnOnce(&mut Parts)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }

    /// The same tool under another name.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        self.edit(|parts| parts.name = ToolName::new(name))
    }

    /// The same tool with `prefix` before its name. No separator is added.
    #[must_use]
    pub fn with_prefix(self, prefix: &str) -> Self {
        self.edit(|parts| parts.name = ToolName::new(format!("{prefix}{}", parts.name)))
    }

    /// The same tool, described anew.
    #[must_use]
    pub fn with_description(self, description: impl Into<String>) -> Self {
        self.edit(|parts| parts.description = description.into())
    }

    /// The same tool with this name for people to read.
    #[must_use]
    pub fn with_title(self, title: impl Into<String>) -> Self {
        self.edit(|parts| parts.title = Some(title.into()))
    }

    /// The same tool with other hints.
    #[must_use]
    pub fn with_hints(self, hints: Hints) -> Self {
        self.edit(|parts| parts.hints = hints)
    }

    /// The same tool with its own time limit.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        self.edit(|parts| parts.timeout = Some(timeout))
    }

    /// The same tool with this schema for the data that it returns.
    #[must_use]
    pub fn with_output_schema(self, schema: impl Into<Value>) -> Self {
        let raw = schema.into();
        self.edit(|parts| parts.output_schema = lazy(move || Some(portable_output(&raw).into())))
    }

    /// The name that a model calls the tool by.
    pub fn name(&self) -> &str {
        self.0.name.as_str()
    }

    /// A name for people to read.
    pub fn title(&self) -> Option<&str> {
        self.0.title.as_deref()
    }

    /// What the model is told about the tool.
    pub fn description(&self) -> &str {
        &self.0.description
    }

    /// The schema of the arguments, in the portable form.
    pub fn schema(&self) -> &Schema {
        &self.0.input.portable
    }

    /// The schema of the data that a successful call returns.
    pub fn output_schema(&self) -> Option<&Schema> {
        Option::as_ref(&self.0.output_schema)
    }

    /// What the tool does to the world.
    pub fn hints(&self) -> Hints {
        self.0.hints
    }

    /// The tool's own time limit.
    pub fn timeout(&self) -> Option<Duration> {
        self.0.timeout
    }

    #[inline]
    pub(crate) fn tool_name(&self) -> &ToolName {
        &self.0.name
    }

    /// The schema of the arguments, in the exact form.
    pub(crate) fn exact_schema(&self) -> &Node {
        &self.0.input.exact
    }

    #[inline]
    pub(super) fn checks_itself(&self) -> bool {
        self.0.checks_itself
    }

    pub(super) fn rules(&self) -> Result<&Rules, &str> {
        self.0.input.rules.as_ref().map_err(String::as_str)
    }

    #[inline]
    pub(super) fn starter(&self) -> &dyn Start {
        &*self.0.start
    }
}

impl fmt::Debug for DynTool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DynTool")
            .field("name", &self.name())
            .field("hints", &self.hints())
            .finish_non_exhaustive()
    }
}

/// What a registry takes: a tool that knows its name, or a [`DynTool`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tool",
    label = "not a tool",
    note = "for `#[tool] async fn read_file`, write the name in PascalCase: `ReadFile`, or `ReadFile::new(state)` if it takes state",
    note = "a tool written by hand implements `ToolDescription`, `NamedTool` and `ExecutableTool`"
)]
pub trait IntoDynTool {
    /// Erases the tool's type.
    fn into_dyn_tool(self) -> DynTool;
}

#[diagnostic::do_not_recommend]
impl<T: ExecutableTool + NamedTool + 'static> IntoDynTool for T {
    fn into_dyn_tool(self) -> DynTool {
        DynTool::erase(T::tool_name(), self)
    }
}

#[diagnostic::do_not_recommend]
impl IntoDynTool for DynTool {
    fn into_dyn_tool(self) -> DynTool {
        self
    }
}
