//! What surrounds a call whether it runs or not: its span, its context, and the making of its result.

use std::any::Any;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::Poll;

use tracing::Span;
use tracing::field::Empty;

use super::dyn_tool::Hooks;
use super::lookup::RunningRegistry;
use super::{DynTool, Registry, cut};
use crate::arguments::Decoder;
use crate::tool::{
    Context, Progress, Repair, ToolCall, ToolError, ToolName, ToolOutput, ToolResult,
};

pub(super) struct CallSpan<'a> {
    pub registry: &'a Registry,
    pub host: &'a Context,
    /// The call's own context, a child of the host's.
    pub cx: Context,
    pub repairs: Vec<Repair>,
    /// The checked arguments, if they hold a secret or say where a page starts.
    pub arguments: Option<Box<str>>,
    pub call: &'a ToolCall,
    /// `None` if the call names no tool that its caller has.
    tool: Option<&'a DynTool>,
    tracing: Span,
}

impl Registry {
    /// Answers a call that does not run. It is still traced and shown to the result hooks.
    #[cold]
    pub(crate) fn refuse(&self, call: &ToolCall, host: &Context, error: ToolError) -> ToolResult {
        let (tool, real) = self.resolve(call, host).ok().unzip();
        CallSpan::start(self, call, real.flatten().as_ref(), tool, host).finish(Err(error))
    }
}

impl<'a> CallSpan<'a> {
    /// The span is named and labelled after OpenTelemetry's `execute_tool` convention. It tells of
    /// the `real` call, where `call` only stands for one.
    #[inline]
    pub fn start(
        registry: &'a Registry,
        call: &'a ToolCall,
        real: Option<&ToolCall>,
        tool: Option<&'a DynTool>,
        host: &'a Context,
    ) -> Self {
        let traced = real.unwrap_or(call);
        let name = tool.map_or(traced.name(), DynTool::name);
        let span = tracing::info_span!(
            "execute_tool",
            otel.name = %format_args!("execute_tool {name}"),
            otel.status_code = Empty,
            gen_ai.operation.name = "execute_tool",
            "gen_ai.tool.type" = "function",
            gen_ai.tool.name = name,
            gen_ai.tool.call.id = Some(call.id()).filter(|id| !id.is_empty()),
            gen_ai.tool.call.arguments = registry.trace_content.then(|| registry.redacted_arguments(traced)).as_deref(),
            gen_ai.tool.call.result = Empty,
            "error.type" = Empty,
        );
        let mut cx = host.for_call(call);
        if let Some(tool) = tool {
            if tool.meta_tool().is_some() {
                cx = cx.with_value(RunningRegistry(registry.clone()));
            }
            if !tool.hooks().result.is_empty() {
                cx = with_hooks_on_progress(cx, tool);
            }
        }
        Self { registry, host, cx, repairs: Vec::new(), arguments: None, call, tool, tracing: span }
    }

    /// Runs an author's or a host's code inside the span, and turns its panic into an error.
    #[inline]
    pub fn catch_panic<T>(&self, step: impl FnOnce() -> T) -> Result<T, ToolError> {
        let _entered = self.tracing.enter();
        let message = "the call panicked. This is a bug in the tool or its host; try another way";
        catch_unwind(AssertUnwindSafe(step)).map_err(|payload| panic_error(message, &*payload))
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

    /// The same for one poll. Most hooks and many tools never wait, and so need no supervision.
    #[inline]
    pub fn poll_once<F: Future + ?Sized>(
        &self,
        mut work: Pin<&mut F>,
    ) -> impl Future<Output = Result<Poll<F::Output>, ToolError>> {
        poll_fn(move |task| Poll::Ready(self.catch_panic(|| work.as_mut().poll(task))))
    }

    /// The hooks come before the cut, which could otherwise split a secret that they look for.
    #[inline]
    pub fn finish(&mut self, outcome: Result<ToolOutput, ToolError>) -> ToolResult {
        let _entered = self.tracing.enter();
        let name = match self.tool {
            Some(tool) if tool.name() == self.call.name() => tool.tool_name().clone(),
            _ => ToolName::new(self.call.name()),
        };
        let mut result = ToolResult::of_tool(name, self.call, outcome);
        result.repairs = std::mem::take(&mut self.repairs);
        if let Err(error) = &mut result.outcome
            && let Some(causes) = error.causes().filter(|_| self.registry.error_causes)
        {
            error.set_message(causes.into());
        }
        let kept = self.tool.zip(self.arguments.as_deref());
        if let (Some((tool, arguments)), Err(error)) = (kept, &mut result.outcome) {
            let secrets = tool.secrets_in(arguments);
            error.rewrite(&mut |text| secrets.scrub(text));
        }
        let causes = result.error().and_then(ToolError::causes).map(str::to_owned);
        let hooks = self.tool.map_or(&self.registry.hooks, DynTool::hooks);
        show_to_hooks(&mut result, hooks, self.tool, &self.cx);
        // A hook may have redacted the causes, or replaced the error that had them.
        if let Some(causes) = result.error().and_then(ToolError::causes).or(causes.as_deref()) {
            tracing::error!(tool = self.call.name(), key = self.call.key(), "{causes}");
        }
        if let Some(meter) = &self.registry.result_meter {
            meter(&mut result);
        }
        let limit = self.registry.limits.max_result_bytes;
        if let (Some((tool, arguments)), Ok(output)) = (kept, &mut result.outcome)
            && tool.decoder().is_some_and(Decoder::is_paged)
        {
            cut::end_page_early(output, arguments, limit);
        }
        cut::to_limit(&mut result, self.tool, limit);
        if let Some(error) = result.error() {
            self.tracing.record("error.type", error.code()).record("otel.status_code", "ERROR");
        }
        if self.registry.trace_content {
            let redacted =
                kept.map(|(tool, arguments)| tool.secrets_in(arguments).scrub(result.text()));
            self.tracing
                .record("gen_ai.tool.call.result", redacted.as_deref().unwrap_or(result.text()));
        }
        result
    }
}

#[inline]
fn show_to_hooks(result: &mut ToolResult, hooks: &Hooks, tool: Option<&DynTool>, cx: &Context) {
    for hook in &hooks.result {
        let known_name = tool.map_or(&result.name, |tool| hook.sees(tool).tool_name()).clone();
        let called_name = std::mem::replace(&mut result.name, known_name);
        let ending = catch_unwind(AssertUnwindSafe(|| (hook.run)(result, cx)));
        result.name = called_name;
        if let Err(payload) = ending {
            let message = "the host's result hook panicked, so the result is withheld; the call may have had its effect";
            return result.set_outcome(Err(panic_error(message, &*payload)));
        }
    }
}

/// Shows the message of each report to the result hooks, before the host's listener gets it.
fn with_hooks_on_progress(cx: Context, tool: &DynTool) -> Context {
    if cx.progress_listener().is_none() {
        return cx;
    }
    let (unfiltered, tool) = (cx.clone(), tool.clone());
    cx.with_progress(move |mut progress: Progress| {
        if let Some(message) = progress.message.take() {
            let call = ToolCall::new(tool.name(), "").with_id(unfiltered.call_id());
            let mut result = ToolResult::new(&call, Ok(message.into()));
            result.is_progress = true;
            show_to_hooks(&mut result, tool.hooks(), Some(&tool), &unfiltered);
            progress.message = result.outcome().ok().map(|output| output.text().into());
        }
        unfiltered.report_progress(progress);
    })
}

#[cold]
fn panic_error(message: &str, payload: &(dyn Any + Send)) -> ToolError {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
    ToolError::new(ToolError::PANIC, message).with_causes(Some(&format!("{message} ({text})")))
}
