//! The ways to make a [`DynTool`].

use std::sync::Arc;

use schemars::Schema;
use serde_json::Value;

use super::parts::{DynTool, Hooks, Parts};
use crate::registry::handler::{Closure, Handler};
use crate::schema::Origin;
use crate::tool::{Context, ExecutableTool, ToolDefinition, ToolError, ToolName, ToolOutput};

impl DynTool {
    /// Erases a tool whose type does not know its name.
    pub fn named(name: impl Into<String>, tool: impl ExecutableTool + 'static) -> Self {
        Self::erase(ToolName::new(name), tool)
    }

    /// A tool whose name and schema are known only at run time.
    ///
    /// The closure gets arguments that the registry has repaired and checked against the schema.
    ///
    /// An omitted key gets its `default`, if that is valid. An object with `properties` and no
    /// `additionalProperties` takes no other keys. An optional property whose type includes `null`
    /// is read as a `Nullable` is. Registration fails for a schema that cannot be enforced, or a
    /// key that providers refuse.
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
        let definition = ToolDefinition::new(description, to_schema(schema.into()));
        Self::from_parts(ToolName::new(name), definition, Origin::RunTime, Box::new(Closure(run)))
    }

    /// A tool that passes its calls on to another server, which checks them.
    ///
    /// Any schema registers. The closure gets every JSON object that a model sends, repaired as far
    /// as the schema allows. A key that providers refuse, such as `$filter`, is shown to the model
    /// under another name and reaches the closure under its own.
    ///
    /// Only arguments that are no object, or exceed a limit, are refused. Unlisted keys are passed
    /// on, although a strict format tells the model that none are allowed. The `default` of an
    /// omitted key is shown to hooks, and left to the server.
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
        let definition = ToolDefinition::new(description, to_schema(schema.into()));
        Self::from_parts(ToolName::new(name), definition, Origin::Forwarded, Box::new(Closure(run)))
    }

    pub(super) fn erase<T: ExecutableTool + 'static>(name: ToolName, tool: T) -> Self {
        // An `Arc<T>` would compile ten more functions for each tool.
        Self::from_parts(name, tool.definition(), Origin::RustType, Box::new(tool))
    }

    fn from_parts(
        name: ToolName,
        definition: ToolDefinition,
        origin: Origin,
        handler: Box<dyn Handler>,
    ) -> Self {
        Self(Arc::new(Parts {
            definition: Arc::new(ToolDefinition { name, ..definition }),
            origin,
            input: Arc::default(),
            output: Arc::default(),
            hooks: Hooks::default(),
            meta_tool: None,
            handler: handler.into(),
        }))
    }
}

/// A value that is no schema says nothing about what it describes.
pub(super) fn to_schema(value: Value) -> Schema {
    value.try_into().unwrap_or_default()
}
