//! A tool with its type erased.

mod create;
mod edit;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use schemars::Schema;
use serde_json::{Map, Value};

use super::BuiltIn;
use super::handler::{Handler, Input};
use super::middleware::Middleware;
use super::schemas::{InputSchema, Lazy};
use crate::arguments::{self, Decoded, Settings};
use crate::{Hints, Icon, ToolError, ToolName};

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
    examples: Vec<Value>,
    tags: Vec<String>,
    icons: Vec<Icon>,
    meta: Map<String, Value>,
    defers_loading: bool,
    built_in: Option<Arc<dyn BuiltIn>>,
    output_schema: Lazy<Option<Schema>>,
    input: Lazy<InputSchema>,
    /// The outermost comes first.
    middleware: Vec<Middleware>,
    handler: Arc<dyn Handler>,
}

impl DynTool {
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
        self.0.input.portable.as_schema()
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

    /// Examples of valid arguments.
    pub fn examples(&self) -> &[Value] {
        &self.0.examples
    }

    /// The words by which a host groups and finds the tool.
    pub fn tags(&self) -> &[String] {
        &self.0.tags
    }

    /// The icons for MCP clients to show.
    pub fn icons(&self) -> &[Icon] {
        &self.0.icons
    }

    /// The entries of the tool's `_meta` in MCP.
    pub fn meta(&self) -> &Map<String, Value> {
        &self.0.meta
    }

    /// Whether the tool is [loaded on demand](Self::with_defer_loading).
    pub fn defers_loading(&self) -> bool {
        self.0.defers_loading
    }

    /// The keywords in the tool's schema that a call can break and still run, such as `format`.
    /// For a [forwarding](Self::forwarding) tool, that is all of them.
    pub fn unenforced_keywords(&self) -> &[String] {
        self.0.input.exact.unenforced()
    }

    /// The description for a format that has no field for examples.
    pub(crate) fn description_with_examples(&self) -> String {
        let lead = if self.examples().len() == 1 { "Example" } else { "Examples" };
        let mut lines = vec![self.description().to_owned()];
        lines.extend(self.examples().first().map(|_| format!("\n{lead} of arguments:")));
        lines.extend(self.examples().iter().map(Value::to_string));
        lines.join("\n")
    }

    #[inline]
    pub(crate) fn tool_name(&self) -> &ToolName {
        &self.0.name
    }

    #[inline]
    pub(crate) fn is_built_in(&self) -> bool {
        self.0.built_in.is_some()
    }

    pub(crate) fn built_in(&self) -> Option<&dyn BuiltIn> {
        self.0.built_in.as_deref()
    }

    pub(crate) fn input_schema(&self) -> &InputSchema {
        &self.0.input
    }

    #[inline]
    pub(super) fn handler(&self) -> &dyn Handler {
        &*self.0.handler
    }

    #[inline]
    pub(super) fn middleware(&self) -> &[Middleware] {
        &self.0.middleware
    }

    #[inline]
    pub(super) fn decode<'a>(
        &self,
        json: &'a str,
        settings: Settings<'_>,
    ) -> Result<Decoded<'a, Input>, ToolError> {
        let decoder = self.0.input.decoder.as_ref().map_err(String::as_str)?;
        let outcome = decoder
            .decode(json, settings, &|json, validator| self.handler().decode(json, validator));
        outcome.map_err(|message| ToolError::new(ToolError::INVALID_INPUT, message))
    }

    /// The tool with its examples as the portable schema admits them, or what is wrong with one.
    pub(super) fn with_checked_examples(self) -> Result<Self, String> {
        let check = |example: &Value| {
            let json = example.to_string();
            match self.decode(&json, Settings { is_example: true, ..Settings::STRICT }) {
                Ok(decoded) => Ok(arguments::parse_checked(&decoded.json)),
                Err(error) => {
                    Err(format!("its example {json} would be refused: {}", error.message()))
                }
            }
        };
        let examples = self.examples().iter().map(check).collect::<Result<Vec<_>, _>>()?;
        Ok(if examples.is_empty() { self } else { self.edit(|parts| parts.examples = examples) })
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
