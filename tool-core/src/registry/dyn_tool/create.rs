//! The ways to make a [`DynTool`].

use std::sync::Arc;

use serde_json::{Map, Value};

use super::{DynTool, Parts};
use crate::registry::handler::{Closure, Handler};
use crate::registry::schemas::{InputSchema, lazy};
use crate::schema::{Origin, PortableSchema};
use crate::{
    Context, ExecutableTool, Hints, IntoDynTool, ToolDescription, ToolError, ToolName, ToolOutput,
};

trait Described: Handler + ToolDescription {}

impl<T: Handler + ToolDescription> Described for T {}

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
            defers_loading: false,
            built_in: None,
            output_schema: lazy(|| None),
            input: lazy(move || InputSchema::new(&schema, origin)),
            middleware: Vec::new(),
            handler,
        }))
    }

    pub(crate) fn erase<T: ExecutableTool + 'static>(name: ToolName, tool: T) -> Self {
        // An `Arc<T>` would compile ten more functions for each tool.
        Self::described(name, Box::new(tool))
    }

    fn described(name: ToolName, tool: Box<dyn Described>) -> Self {
        let about = Arc::<dyn Described>::from(tool);
        let handler = Arc::clone(&about);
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
            defers_loading: about.defers_loading(),
            built_in: None,
            output_schema: lazy(move || match declaration {
                // The macro's is portable already.
                Some(_) => of_output.output_schema(),
                None => Some(
                    PortableSchema::of_output(of_output.output_schema()?.as_value()).into_schema(),
                ),
            }),
            input: lazy(move || {
                InputSchema::new(about.exact_schema().as_value(), Origin::RustType)
            }),
            middleware: Vec::new(),
            handler,
        }))
    }
}
