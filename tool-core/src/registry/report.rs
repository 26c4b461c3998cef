//! What surrounds a call whether it runs or not: its span, its context, and the making of its result.

use std::any::Any;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::Poll;

use tracing::Span;
use tracing::field::Empty;

use crate::{Context, Registry, Repair, ToolCall, ToolError, ToolName, ToolOutput, ToolResult};

pub(super) struct Report<'a> {
    pub registry: &'a Registry,
    pub host: &'a Context,
    /// The call's own context, a child of the host's.
    pub cx: Context,
    pub repairs: Vec<Repair>,
    call: &'a ToolCall,
    /// The real tool's name. An indirect call has another.
    name: ToolName,
    is_indirect: bool,
    span: Span,
}

impl Registry {
    /// Answers a call that does not run. It is still traced and shown to the result hooks.
    #[cold]
    pub(crate) fn refuse(&self, call: &ToolCall, host: &Context, error: ToolError) -> ToolResult {
        let is_direct = self.get(call.name()).is_some();
        let real =
            if is_direct { None } else { self.resolve(call, host).ok().map(|(_, real)| real) };
        let name = ToolName::new(real.as_ref().unwrap_or(call).name());
        Report::start(self, call, real.as_ref(), host, name).finish(Err(error))
    }
}

impl<'a> Report<'a> {
    /// The span is named and labelled after OpenTelemetry's `execute_tool` convention. It tells of
    /// the `real` call, where `call` only stands for one.
    #[inline]
    pub fn start(
        registry: &'a Registry,
        call: &'a ToolCall,
        real: Option<&ToolCall>,
        host: &'a Context,
        name: ToolName,
    ) -> Self {
        let traced = real.unwrap_or(call);
        let span = tracing::info_span!(
            "execute_tool",
            otel.name = %format_args!("execute_tool {}", traced.name()),
            otel.status_code = Empty,
            gen_ai.operation.name = "execute_tool",
            "gen_ai.tool.type" = "function",
            gen_ai.tool.name = traced.name(),
            gen_ai.tool.call.id = Some(call.id()).filter(|id| !id.is_empty()),
            gen_ai.tool.call.arguments = registry.trace_content.then_some(traced.arguments()),
            gen_ai.tool.call.result = Empty,
            "error.type" = Empty,
        );
        let cx = host.for_call(call.id.clone());
        Self {
            registry,
            host,
            cx,
            repairs: Vec::new(),
            call,
            name,
            is_indirect: real.is_some(),
            span,
        }
    }

    /// Runs an author's or a host's code inside the span, and turns its panic into an error.
    #[inline]
    pub fn catch_panic<T>(&self, step: impl FnOnce() -> T) -> Result<T, ToolError> {
        let _entered = self.span.enter();
        catch_unwind(AssertUnwindSafe(step)).map_err(|payload| panicked(&*payload))
    }

    /// The same for each poll of a future.
    pub fn catch_panics<F: Future>(
        &self,
        mut work: Pin<&mut F>,
    ) -> impl Future<Output = Result<F::Output, ToolError>> {
        poll_fn(move |task| match self.catch_panic(|| work.as_mut().poll(task)) {
            Ok(progress) => progress.map(Ok),
            Err(panic) => Poll::Ready(Err(panic)),
        })
    }

    /// The hooks come before the cut, which could otherwise split a secret that they look for.
    #[inline]
    pub fn finish(&mut self, outcome: Result<ToolOutput, ToolError>) -> ToolResult {
        let mut result = ToolResult::of_tool(self.name.clone(), self.call, outcome);
        result.repairs = std::mem::take(&mut self.repairs);
        let mut hooks = self.registry.result_hooks.iter();
        if hooks.any(|hook| self.catch_panic(|| hook(&mut result, &self.cx)).is_err()) {
            let message = "the host's result hook panicked, so the result is withheld; the call may have had its effect";
            result.set_outcome(Err(ToolError::new(ToolError::PANIC, message)));
        }
        self.registry.limits.cut(&mut result);
        if let Some(error) = result.error() {
            self.span.record("error.type", error.code()).record("otel.status_code", "ERROR");
        }
        if self.registry.trace_content {
            self.span.record("gen_ai.tool.call.result", result.text());
        }
        if self.is_indirect {
            result.name = ToolName::new(self.call.name());
        }
        result
    }
}

#[cold]
fn panicked(payload: &(dyn Any + Send)) -> ToolError {
    let text = payload
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(payload.downcast_ref::<&str>().copied());
    let cause = text.unwrap_or("no message");
    ToolError::new(
        ToolError::PANIC,
        format!(
            "the call panicked ({cause}). This is a bug in the tool or its host; try another way"
        ),
    )
}
