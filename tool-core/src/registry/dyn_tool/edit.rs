//! The same tool, presented or wrapped in another way.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::create::to_schema;
use super::parts::{DynTool, Hook, Next, Parts, PendingCall};
use crate::schema::{Origin, edited};
use crate::tool::{Hints, Icon, ToolDefinition, ToolError, ToolName, ToolOutput};

impl DynTool {
    pub(in crate::registry) fn edit(mut self, change: impl FnOnce(&mut Parts)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }

    pub(super) fn redefine(self, change: impl FnOnce(&mut ToolDefinition)) -> Self {
        self.edit(|parts| change(Arc::make_mut(&mut parts.definition)))
    }

    /// The same tool under another name, and without its aliases.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        self.redefine(|tool| (tool.name, tool.aliases) = (ToolName::new(name), Vec::new()))
    }

    /// The same tool with `prefix` before its name and its aliases. No separator is added.
    #[must_use]
    pub fn with_prefix(self, prefix: &str) -> Self {
        self.redefine(|tool| {
            tool.name = ToolName::new(format!("{prefix}{}", tool.name));
            tool.aliases.iter_mut().for_each(|alias| alias.insert_str(0, prefix));
        })
    }

    /// The same tool, described anew.
    #[must_use]
    pub fn with_description(self, description: impl Into<String>) -> Self {
        self.redefine(|tool| tool.description = description.into())
    }

    /// The same tool with this name for people to read.
    #[must_use]
    pub fn with_title(self, title: impl Into<String>) -> Self {
        self.redefine(|tool| tool.title = Some(title.into()))
    }

    /// The same tool with other hints.
    #[must_use]
    pub fn with_hints(self, hints: Hints) -> Self {
        self.redefine(|tool| tool.hints = hints)
    }

    /// The same tool with its own time limit.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        self.redefine(|tool| tool.timeout = Some(timeout))
    }

    /// The same tool with its input schema changed by `edit`, such as for choices or bounds that
    /// come from configuration. A model is shown the result, and a registry enforces it, also for a
    /// [forwarding](Self::forwarding) tool. A `default` that you set is the one that calls get.
    ///
    /// The schema of a Rust type has the shape of the [portable one](Self::schema), except that a
    /// flattened enum makes it an `anyOf`. An edit of `schema["properties"][key]` works on both.
    /// If the tool has no such key, or its default no longer fits, registration fails.
    ///
    /// ```
    /// use tool_core::{DynTool, serde_json::json, tool};
    ///
    /// /// Deploys the site.
    /// #[tool]
    /// async fn deploy(stage: &str) {}
    ///
    /// let stages = ["test", "live"];
    /// let deploy = DynTool::new(Deploy).map_schema(|schema| {
    ///     schema["properties"]["stage"]["enum"] = json!(stages);
    /// });
    /// ```
    #[must_use]
    pub fn map_schema(self, edit: impl FnOnce(&mut Value)) -> Self {
        let (schema, origin) = if self.0.origin == Origin::RustType {
            (edited(&self.input_schema().exact, edit), Origin::RustType)
        } else {
            let mut schema = self.0.definition.input_schema.clone().to_value();
            edit(&mut schema);
            (schema, Origin::RunTime)
        };
        let tool = self.redefine(|tool| tool.input_schema = to_schema(schema));
        tool.edit(|parts| (parts.origin, parts.input) = (origin, Arc::default()))
    }

    /// The same tool with this schema for the data that it returns.
    #[must_use]
    pub fn with_output_schema(self, schema: impl Into<Value>) -> Self {
        let tool = self.redefine(|tool| tool.output_schema = Some(to_schema(schema.into())));
        tool.edit(|parts| parts.output = Arc::default())
    }

    /// The same tool with one more example of valid arguments, to show to a model. A registry
    /// checks it against the schema.
    #[must_use]
    pub fn with_example(self, arguments: Value) -> Self {
        self.redefine(|tool| tool.examples.push(arguments))
    }

    /// The same tool with one more tag.
    #[must_use]
    pub fn with_tag(self, tag: impl Into<String>) -> Self {
        self.redefine(|tool| tool.tags.push(tag.into()))
    }

    /// The same tool with one more icon.
    #[must_use]
    pub fn with_icon(self, icon: impl Into<Icon>) -> Self {
        self.redefine(|tool| tool.icons.push(icon.into()))
    }

    /// The same tool with this entry in its `_meta` in MCP.
    #[must_use]
    pub fn with_meta(self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.redefine(|tool| _ = tool.meta.insert(key.into(), value.into()))
    }

    /// Sets whether the tool is loaded on demand, so that a model sees it only once a search finds
    /// it. A registry that has such a tool gives the model `search_tools`. Without the feature
    /// `search`, the tool is shown as any other is.
    ///
    /// The search tool's description ends with an overview of such tools, grouped by their first
    /// tags, with as many names as fit in 1,700 bytes. A search is a read-only call, and returns
    /// fewer tools where more would exceed `max_result_bytes`. A found tool is loaded in one of
    /// three ways:
    ///
    /// - Anthropic gets every definition in every request, and keeps the deferred ones out of the
    ///   context until a `tool_reference` names them. If a found tool has since been removed, a
    ///   conversation sends that search's result as JSON.
    /// - OpenAI Responses gets a `tool_search` that the client executes. Its output has no place
    ///   for text, so a message after it says why a search has failed.
    /// - Elsewhere, a search returns the definitions as JSON, and the model uses `call_tool`, which
    ///   refuses tools that are not deferred. Its call is unwrapped before any hook sees it, and
    ///   only the finished result has the name that the model called.
    ///
    /// ```
    /// use tool_core::{Context, DynTool, Registry, tool};
    ///
    /// /// Refunds an order.
    /// #[tool]
    /// async fn refund(order: u32) {}
    ///
    /// let mut tools = Registry::new();
    /// tools.register_tool(DynTool::new(Refund).with_defer_loading(true))?;
    /// let shown = tools.shown_tools(&Context::new());
    /// assert_eq!(Vec::from_iter(shown.iter().map(DynTool::name)), ["search_tools", "call_tool"]);
    /// # Ok::<(), tool_core::RegistryError>(())
    /// ```
    #[must_use]
    pub fn with_defer_loading(self, defer_loading: bool) -> Self {
        self.redefine(|tool| tool.defers_loading = defer_loading)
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
        self.edit(|parts| parts.hooks.middleware.insert(0, Hook::middleware(middleware)))
    }
}
