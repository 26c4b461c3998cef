//! A tool with its type erased.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use schemars::Schema;
use serde_json::{Map, Value};

use super::handler::{Closure, Handler, Input};
use super::middleware::{self, Middleware};
use super::schemas::{InputSchema, Lazy, lazy};
use crate::arguments::{self, Decoded, Settings};
use crate::schema::{Origin, PortableSchema};
use crate::{
    Context, ExecutableTool, Hints, Icon, IntoDynTool, Next, PendingCall, ToolDescription,
    ToolError, ToolName, ToolOutput,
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
    examples: Vec<Value>,
    tags: Vec<String>,
    icons: Vec<Icon>,
    meta: Map<String, Value>,
    output_schema: Lazy<Option<Schema>>,
    input: Lazy<InputSchema>,
    /// The outermost comes first.
    middleware: Vec<Middleware>,
    handler: Arc<dyn Handler>,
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
        Self::at_run_time(
            name.into(),
            description.into(),
            schema.into(),
            Origin::RunTime,
            Arc::new(Closure(run)),
        )
    }

    /// A tool that passes its calls on to another server, which checks them.
    ///
    /// Any schema registers. The closure gets every JSON object that a model sends, repaired as far
    /// as the schema allows. A key that providers refuse, such as `$filter`, is shown to the model
    /// under another name and reaches the closure under its own.
    pub fn forwarding<F, R>(
        name: impl Into<String>,
        description: impl Into<String>,
        schema: impl Into<Value>,
        run: F,
    ) -> Self
    where
        F: Fn(Value, Context) -> R + Send + Sync + 'static,
        R: Future<Output = Result<ToolOutput, ToolError>> + Send,
    {
        Self::at_run_time(
            name.into(),
            description.into(),
            schema.into(),
            Origin::Forwarded,
            Arc::new(Closure(run)),
        )
    }

    fn at_run_time(
        name: String,
        description: String,
        schema: Value,
        origin: Origin,
        handler: Arc<dyn Handler>,
    ) -> Self {
        Self(Arc::new(Parts {
            name: ToolName::new(name),
            title: None,
            description,
            hints: Hints::new(),
            timeout: None,
            examples: Vec::new(),
            tags: Vec::new(),
            icons: Vec::new(),
            meta: Map::new(),
            output_schema: lazy(|| None),
            input: lazy(move || InputSchema::new(&schema, origin, None)),
            middleware: Vec::new(),
            handler,
        }))
    }

    pub(super) fn erase<T: ExecutableTool + 'static>(name: ToolName, tool: T) -> Self {
        let tool = Arc::new(tool);
        Self::described(name, Arc::clone(&tool) as _, tool)
    }

    fn described(
        name: ToolName,
        about: Arc<dyn ToolDescription>,
        handler: Arc<dyn Handler>,
    ) -> Self {
        let (of_output, declaration) = (Arc::clone(&about), about.declaration());
        Self(Arc::new(Parts {
            name,
            title: about.title(),
            description: about.description(),
            hints: about.hints(),
            timeout: about.timeout(),
            examples: about.input_examples(),
            tags: about.tool_tags(),
            icons: about.tool_icons(),
            meta: about.tool_meta(),
            output_schema: lazy(move || match declaration {
                // The macro's is portable already.
                Some(_) => of_output.output_schema(),
                None => Some(
                    PortableSchema::of_output(of_output.output_schema()?.as_value()).into_schema(),
                ),
            }),
            input: lazy(move || {
                InputSchema::new(about.exact_schema().as_value(), Origin::RustType, declaration)
            }),
            middleware: Vec::new(),
            handler,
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
        self.edit(|parts| {
            parts.output_schema = lazy(move || Some(PortableSchema::of_output(&raw).into_schema()));
        })
    }

    /// The same tool with the arguments of one more good call, to show to a model. A registry checks them.
    #[must_use]
    pub fn with_example(self, arguments: Value) -> Self {
        self.edit(|parts| parts.examples.push(arguments))
    }

    /// The same tool with one more tag.
    #[must_use]
    pub fn with_tag(self, tag: impl Into<String>) -> Self {
        self.edit(|parts| parts.tags.push(tag.into()))
    }

    /// The same tool with one more icon.
    #[must_use]
    pub fn with_icon(self, icon: impl Into<Icon>) -> Self {
        self.edit(|parts| parts.icons.push(icon.into()))
    }

    /// The same tool with this entry in its `_meta` in MCP.
    #[must_use]
    pub fn with_meta(self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.edit(|parts| _ = parts.meta.insert(key.into(), value.into()))
    }

    /// The same tool inside `middleware`, which works as [a registry's](crate::Registry::add_middleware)
    /// does. It goes around any that the tool has already.
    ///
    /// ```
    /// use tool_core::{DynTool, tool};
    ///
    /// /// Looks up the weather.
    /// #[tool(read_only)]
    /// async fn weather(city: &str) {}
    ///
    /// let retrying = DynTool::new(Weather).with_middleware(|_call, next| async move {
    ///     match next.clone().run().await {
    ///         Err(_) => next.run().await,
    ///         success => success,
    ///     }
    /// });
    /// ```
    #[must_use]
    pub fn with_middleware<F, R>(self, middleware: F) -> Self
    where
        F: Fn(PendingCall, Next) -> R + Send + Sync + 'static,
        R: Future<Output = Result<ToolOutput, ToolError>> + Send + 'static,
    {
        self.edit(|parts| parts.middleware.insert(0, middleware::erase(middleware)))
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

    /// The arguments of some good calls.
    pub fn examples(&self) -> &[Value] {
        &self.0.examples
    }

    /// The words by which a host groups and finds the tool.
    pub fn tags(&self) -> &[String] {
        &self.0.tags
    }

    /// The pictures for MCP clients to show.
    pub fn icons(&self) -> &[Icon] {
        &self.0.icons
    }

    /// The entries of the tool's `_meta` in MCP.
    pub fn meta(&self) -> &Map<String, Value> {
        &self.0.meta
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

    pub(crate) fn tool_name(&self) -> &ToolName {
        &self.0.name
    }

    pub(crate) fn input_schema(&self) -> &InputSchema {
        &self.0.input
    }

    pub(super) fn handler(&self) -> &dyn Handler {
        &*self.0.handler
    }

    pub(super) fn middleware(&self) -> &[Middleware] {
        &self.0.middleware
    }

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
