//! The one path that every call takes.

use std::future::poll_fn;
use std::task::{self, Poll};

use tracing::Span;
use tracing::field::Empty;

use super::approval::approve;
use super::limits::DEEPEST;
use super::start::{Started, poll_once};
use super::supervise::{cancellation, catch_panic, supervise};
use crate::arguments::{self, Decoded, Settings, Watch};
use crate::tool::Running;
use crate::{Context, DynTool, Registry, ToolCall, ToolError, ToolOutput, ToolResult};

impl Registry {
    /// Runs a call. Whatever goes wrong, a panic included, comes back as a result for the model.
    ///
    /// A tool that waits, or an approval hook, needs a tokio runtime with its timer enabled.
    pub fn execute(&self, call: &ToolCall) -> impl Future<Output = ToolResult> + Send {
        self.run(call, None)
    }

    /// Runs a call with the host's cancellation signal, progress listener and values.
    pub fn execute_with(
        &self,
        call: &ToolCall,
        cx: &Context,
    ) -> impl Future<Output = ToolResult> + Send {
        self.run(call, Some(cx))
    }

    #[inline]
    async fn run(&self, call: &ToolCall, host: Option<&Context>) -> ToolResult {
        let Some(tool) = self.get(call.name()) else {
            let unknown = ToolError::new(ToolError::UNKNOWN_TOOL, self.no_such_tool(call.name()));
            return self.refuse(call, host, unknown);
        };
        let cx = Context::for_call(host, call.id.clone());
        let span = self.span(call);
        // Filled in place: moving a result from step to step would cost more than most tools do.
        let mut result =
            ToolResult::of_tool(tool.tool_name().clone(), call, Ok(ToolOutput::default()));
        let started = poll_fn(|task| {
            let start = || self.start(tool, call.arguments(), &cx, &mut result, task);
            Poll::Ready(catch_panic(&span, start).flatten())
        });
        match started.await {
            Ok(Started::Done) => {}
            Ok(Started::Waiting(rest)) => result.set_outcome(wait(rest, &span).await),
            Err(error) => result.set_outcome(Err(error)),
        }
        self.finish(&mut result, &cx, &span);
        result
    }

    /// Answers a call that does not run. It is still traced and shown to the result hooks.
    #[cold]
    pub(super) fn refuse(
        &self,
        call: &ToolCall,
        host: Option<&Context>,
        error: ToolError,
    ) -> ToolResult {
        let mut result = ToolResult::new(call, Err(error));
        self.finish(&mut result, &Context::for_call(host, call.id.clone()), &self.span(call));
        result
    }

    /// Decodes the arguments and gives the tool its first turn.
    #[inline]
    fn start<'a>(
        &'a self,
        tool: &'a DynTool,
        json: &'a str,
        cx: &'a Context,
        result: &mut ToolResult,
        task: &mut task::Context<'_>,
    ) -> Result<Started<'a>, ToolError> {
        if cx.is_cancelled() {
            return Err(cancellation());
        }
        let supervised = move |running| {
            supervise(running, cx, tool.timeout().unwrap_or(self.limits.timeout), self.limits.grace)
        };
        if !self.approval_hooks.is_empty() {
            let Decoded { input: running, json } = self.decode(tool, json, cx, result)?;
            return Ok(Started::Waiting(Box::pin(async move {
                let arguments = arguments::parse(&json, DEEPEST).map_err(invalid_input)?;
                approve(&self.approval_hooks, tool, arguments, cx).await?;
                supervised(running).await
            })));
        }
        let is_plain = tool.checks_itself() && json.len() <= self.limits.max_argument_bytes;
        let started = match is_plain.then(|| tool.starter().run_plain(json, cx, result, task)) {
            Some(Some(started)) => started,
            _ => poll_once(self.decode(tool, json, cx, result)?.input, result, task),
        };
        Ok(match started {
            Started::Done => Started::Done,
            Started::Waiting(running) => Started::Waiting(Box::pin(supervised(running))),
        })
    }

    fn decode<'a>(
        &self,
        tool: &'a DynTool,
        json: &'a str,
        cx: &'a Context,
        result: &mut ToolResult,
    ) -> Result<Decoded<'a, Running<'a>>, ToolError> {
        let settings = Settings {
            repairs: self.repairs,
            max_bytes: self.limits.max_argument_bytes,
            max_depth: self.limits.max_argument_depth.min(DEEPEST),
        };
        let typed = |json: &str, watch: &Watch<'_>| tool.starter().start(json, watch, cx);
        arguments::decode(tool.rules()?, settings, json, &mut result.repairs, typed)
            .map_err(invalid_input)
    }

    #[inline]
    fn finish(&self, result: &mut ToolResult, cx: &Context, span: &Span) {
        let is_untouched = self.result_hooks.is_empty() && !self.trace_content;
        if !is_untouched || result.is_error() || result.text().len() > self.limits.max_result_bytes
        {
            self.finish_in_full(result, cx, span);
        }
    }

    /// The hooks come before the cut, which could otherwise split a secret that they look for.
    fn finish_in_full(&self, result: &mut ToolResult, cx: &Context, span: &Span) {
        if self.result_hooks.iter().any(|hook| catch_panic(span, || hook(result, cx)).is_err()) {
            let message = "the host's result hook panicked, so the result is withheld; the call may have had its effect";
            result.set_outcome(Err(ToolError::new(ToolError::PANIC, message)));
        }
        self.limits.cut(result);
        if let Some(error) = result.error() {
            span.record("error.type", error.code()).record("otel.status_code", "ERROR");
        }
        if self.trace_content {
            span.record("gen_ai.tool.call.result", result.text());
        }
    }

    /// Named and labelled after OpenTelemetry's `execute_tool` convention.
    #[inline]
    fn span(&self, call: &ToolCall) -> Span {
        tracing::info_span!(
            "execute_tool",
            otel.name = %format_args!("execute_tool {}", call.name()),
            otel.status_code = Empty,
            gen_ai.operation.name = "execute_tool",
            "gen_ai.tool.type" = "function",
            gen_ai.tool.name = call.name(),
            gen_ai.tool.call.id = Some(call.id()).filter(|id| !id.is_empty()),
            gen_ai.tool.call.arguments = self.trace_content.then_some(call.arguments()),
            gen_ai.tool.call.result = Empty,
            "error.type" = Empty,
        )
    }
}

async fn wait(mut rest: Running<'_>, span: &Span) -> Result<ToolOutput, ToolError> {
    poll_fn(|task| {
        catch_panic(span, || rest.as_mut().poll(task))
            .unwrap_or_else(|panic| Poll::Ready(Err(panic)))
    })
    .await
}

fn invalid_input(message: String) -> ToolError {
    ToolError::new(ToolError::INVALID_INPUT, message)
}
