//! A host's async code around a call.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::handler::Input;
use super::supervise::cancellation;
use crate::arguments::Settings;
use crate::tool::Running;
use crate::{PendingCall, ToolError, ToolOutput};

pub(super) type Middleware = Arc<dyn Fn(PendingCall, Next) -> Running<'static> + Send + Sync>;

pub(super) fn erase<F, R>(middleware: F) -> Middleware
where
    F: Fn(PendingCall, Next) -> R + Send + Sync + 'static,
    R: Future<Output = Result<ToolOutput, ToolError>> + Send + 'static,
{
    Arc::new(move |call, next| Box::pin(middleware(call, next)))
}

/// The rest of a call, which middleware runs: the inner middleware, and then the tool.
///
/// It carries the checked arguments and the context, so neither can be lost on the way. To try a
/// call again, run a clone.
pub struct Next {
    call: PendingCall,
    /// The innermost comes first.
    layers: Vec<Middleware>,
    /// A clone has none, and decodes the arguments again.
    input: Option<Input>,
}

impl Next {
    pub(super) fn new(call: PendingCall, layers: Vec<Middleware>, input: Input) -> Self {
        Self { call, layers, input: Some(input) }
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

    pub(super) fn start(mut self) -> Running<'static> {
        match self.layers.pop() {
            Some(layer) => layer(self.call.clone(), self),
            None => Box::pin(self.call_tool()),
        }
    }

    async fn call_tool(self) -> Result<ToolOutput, ToolError> {
        let (tool, cx) = (self.call.tool(), self.call.context());
        if cx.is_cancelled() {
            return Err(cancellation());
        }
        let input = match self.input {
            Some(input) => input,
            None => {
                tool.decode(self.call.json(), Settings { repairs: true, ..Settings::STRICT })?.input
            }
        };
        tool.handler().call(input, cx).await
    }
}

impl Clone for Next {
    fn clone(&self) -> Self {
        Self { call: self.call.clone(), layers: self.layers.clone(), input: None }
    }
}

impl fmt::Debug for Next {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Next").field("call", &self.call).finish_non_exhaustive()
    }
}
