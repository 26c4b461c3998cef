//! The one path that every call takes.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::task::Poll;

use tracing::field::Empty;
use tracing::{Instrument, Span};

use super::approval::ApprovalHook;
use super::limits::DEEPEST;
use super::supervise::{cancellation, catch_panics, supervise, unless_cancelled};
use crate::arguments::{self, Decoded, Settings};
use crate::{
    Approval, Context, DynTool, PendingCall, Registry, Repair, ToolCall, ToolError, ToolName,
    ToolOutput, ToolResult,
};

impl Registry {
    /// Runs a call. Whatever goes wrong, a panic included, comes back as a result for the model.
    ///
    /// A tool that waits needs a tokio runtime with its timer enabled.
    pub fn execute(&self, call: &ToolCall) -> impl Future<Output = ToolResult> + Send {
        self.run(call, None, None)
    }

    /// Runs a call with the host's cancellation signal, progress listener and values.
    pub fn execute_with(
        &self,
        call: &ToolCall,
        cx: &Context,
    ) -> impl Future<Output = ToolResult> + Send {
        self.run(call, Some(cx), None)
    }

    /// With a `refusal`, the call does not run but is still traced and shown to the result hook.
    pub(super) async fn run(
        &self,
        call: &ToolCall,
        host: Option<&Context>,
        refusal: Option<Box<ToolError>>,
    ) -> ToolResult {
        let cx = Context::for_call(host, call.id());
        let span = self.span(call);
        let tool = self.get(call.name());
        let mut repairs = Vec::new();
        let outcome = match (tool, refusal) {
            (_, Some(refusal)) => Err(*refusal),
            (None, _) => {
                Err(ToolError::new(ToolError::UNKNOWN_TOOL, self.no_such_tool(call.name())))
            }
            (Some(tool), _) => {
                let attempt = pin!(self.attempt(tool, call.arguments(), &cx, &mut repairs));
                catch_panics(attempt).instrument(span.clone()).await
            }
        };
        let name = tool.map_or_else(|| ToolName::new(call.name()), |tool| tool.tool_name().clone());
        let mut result = ToolResult::of_tool(name, call, outcome, repairs);
        self.finish(&mut result, &cx, &span);
        result
    }

    async fn attempt(
        &self,
        tool: &DynTool,
        json: &str,
        cx: &Context,
        repairs: &mut Vec<Repair>,
    ) -> Result<ToolOutput, ToolError> {
        if cx.is_cancelled() {
            return Err(cancellation());
        }
        let settings = Settings {
            repairs: self.repairs,
            max_bytes: self.limits.max_argument_bytes,
            max_depth: self.limits.max_argument_depth.min(DEEPEST),
        };
        let decoded = arguments::decode(tool.rules()?, settings, json, repairs, |json, watch| {
            tool.start(json, watch, cx)
        });
        let Decoded { input: mut running, json } = decoded.map_err(invalid_input)?;
        // The rare steps are boxed, to keep this future small.
        if let Some(hook) = &self.approval {
            Box::pin(approve(hook, tool, &json, cx)).await?;
        }
        if let Poll::Ready(outcome) = poll_fn(|task| Poll::Ready(running.as_mut().poll(task))).await
        {
            return outcome;
        }
        Box::pin(supervise(
            running,
            cx,
            tool.timeout().unwrap_or(self.limits.timeout),
            self.limits.grace,
        ))
        .await
    }

    /// The hook comes before the cut, which could otherwise split a secret that it looks for.
    fn finish(&self, result: &mut ToolResult, cx: &Context, span: &Span) {
        if let Some(hook) = &self.result_hook
            && catch_unwind(AssertUnwindSafe(|| span.in_scope(|| hook(result, cx)))).is_err()
        {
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

async fn approve(
    hook: &ApprovalHook,
    tool: &DynTool,
    json: &str,
    cx: &Context,
) -> Result<(), ToolError> {
    let arguments = arguments::parse(json, DEEPEST).map_err(invalid_input)?;
    let pending = PendingCall { tool: tool.clone(), arguments, context: cx.clone() };
    match unless_cancelled(cx, hook(pending)).await.inspect_err(|_| cx.cancel())? {
        Approval::Deny(reason) => Err(ToolError::new(ToolError::DENIED, reason)),
        Approval::Allow if cx.is_cancelled() => Err(cancellation()),
        Approval::Allow => Ok(()),
    }
}

fn invalid_input(message: String) -> ToolError {
    ToolError::new(ToolError::INVALID_INPUT, message)
}
