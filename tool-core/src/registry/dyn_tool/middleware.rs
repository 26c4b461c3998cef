//! A call as hooks see it, and its way through middleware to the tool.

use std::any::Any;
use std::fmt;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::parts::{DynTool, Hook, Middleware, Next, PendingCall};
use crate::arguments::Settings;
use crate::registry::handler::Input;
use crate::tool::{Context, Hints, Running, ToolError, ToolOutput};

impl PendingCall {
    #[inline]
    pub(in crate::registry) fn new(tool: &DynTool, json: Arc<str>, context: &Context) -> Self {
        let (tool, context) = (tool.clone(), context.clone());
        Self { tool, json, arguments: OnceLock::new(), was_read: None, context }
    }

    /// The call as `hook` is to see it.
    fn for_hook<F: ?Sized>(&self, hook: &Hook<F>) -> Self {
        Self { tool: hook.sees(&self.tool).clone(), ..self.clone() }
    }

    /// The tool that the call names.
    pub fn tool(&self) -> &DynTool {
        &self.tool
    }

    /// The name of the tool.
    pub fn name(&self) -> &str {
        self.tool.name()
    }

    /// What the tool does to the world.
    pub fn hints(&self) -> Hints {
        self.tool.hints()
    }

    /// The arguments as the tool will get them: repaired, under their real names, with defaults.
    pub fn arguments(&self) -> &Value {
        self.note_reading();
        self.arguments
            .get_or_init(|| self.tool.arguments_with_defaults(&self.json).to_value().into())
    }

    /// The same without their [secrets](macro@crate::tool#parameters), to show or to log.
    pub fn redacted_arguments(&self) -> Value {
        self.note_reading();
        self.tool.redacted(&self.json)
    }

    fn note_reading(&self) {
        self.was_read.as_ref().inspect(|flag| flag.store(true, Ordering::Relaxed));
    }

    /// The context that the tool will get.
    pub fn context(&self) -> &Context {
        &self.context
    }
}

impl Hook<Middleware> {
    pub fn middleware<F, R>(middleware: F) -> Self
    where
        F: Fn(PendingCall, Next) -> R + Send + Sync + 'static,
        R: Future<Output = Result<ToolOutput, ToolError>> + Send + 'static,
    {
        Self::new(Arc::new(move |call, next| Box::pin(middleware(call, next))))
    }
}

impl Next {
    pub(in crate::registry) fn new(call: PendingCall, input: Input) -> Self {
        Self { call, depth: 0, input: Some(input) }
    }

    /// Attaches a value to the context for the rest of the call.
    #[must_use]
    pub fn with_value<T: Any + Send + Sync>(mut self, value: T) -> Self {
        self.call.context = self.call.context.with_value(value);
        self
    }

    /// Runs the rest of the call. Once the call is cancelled or out of time, the tool does not start.
    pub async fn run(self) -> Result<ToolOutput, ToolError> {
        self.start().await
    }

    pub(in crate::registry) fn start(self) -> Running<'static> {
        match self.call.tool.hooks().middleware.get(self.depth).cloned() {
            Some(layer) => {
                (layer.run)(self.call.for_hook(&layer), Self { depth: self.depth + 1, ..self })
            }
            None => Box::pin(self.call_tool()),
        }
    }

    async fn call_tool(self) -> Result<ToolOutput, ToolError> {
        let (tool, cx) = (self.call.tool(), self.call.context());
        if cx.is_cancelled() {
            return Err(ToolError::cancelled());
        }
        let input = match self.input {
            Some(input) => input,
            None => {
                tool.decode(&self.call.json, Settings { repairs: true, ..Settings::STRICT })?.input
            }
        };
        tool.handler().call(input, cx).await
    }
}

impl Clone for Next {
    fn clone(&self) -> Self {
        Self { call: self.call.clone(), depth: self.depth, input: None }
    }
}

impl fmt::Debug for Next {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Next").field("call", &self.call).finish_non_exhaustive()
    }
}

impl fmt::Debug for PendingCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PendingCall")
            .field("name", &self.name())
            .field("arguments", &self.tool.redacted(&self.json))
            .finish_non_exhaustive()
    }
}
