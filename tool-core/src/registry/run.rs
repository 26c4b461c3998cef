//! The second step of every call: ask the approval hooks, and run the middleware and the tool.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;

use super::call_span::CallSpan;
use super::consent::{confirm, needs_approval};
use super::supervise::supervise;
use super::{Approval, DynTool, Next, PendingCall, PreparedCall, Registry};
use crate::arguments::Decoder;
use crate::tool::{Context, ToolCall, ToolError, ToolOutput, ToolResult};

impl Registry {
    /// Runs a call. Whatever goes wrong, a panic included, comes back as a result for the model.
    ///
    /// A tool that waits, or an approval hook, needs a tokio runtime with its timer enabled.
    pub async fn execute(&self, call: &ToolCall) -> ToolResult {
        self.execute_with(call, &Context::new()).await
    }

    /// Runs a call with the host's cancellation signal, progress listener and values.
    pub async fn execute_with(&self, call: &ToolCall, cx: &Context) -> ToolResult {
        match self.prepare(call, cx) {
            Ok(ref mut prepared) => prepared.run_in_place().await,
            Err(refusal) => refusal,
        }
    }
}

impl PreparedCall<'_> {
    /// Asks the approval hooks, runs the tool inside its middleware and limits, and shows the result
    /// to the result hooks. This cannot pause, so a [deferred](Approval::Defer) call fails.
    pub async fn run(mut self) -> ToolResult {
        self.run_in_place().await
    }

    /// Each async fn that took the call by value would copy it, which costs as much as a small tool.
    async fn run_in_place(&mut self) -> ToolResult {
        let outcome = match self.review(&mut |_| false).await {
            Ok(None) => self.run_tool().await,
            Ok(Some(_)) => Err(needs_approval()),
            Err(refusal) => Err(refusal),
        };
        self.span.finish(outcome)
    }

    /// Asks each approval hook in turn, and gives the position of the first that waits for a
    /// decision. `is_allowed` says whether the hook at a position has had one.
    pub(super) async fn review(
        &self,
        is_allowed: &mut (dyn FnMut(usize) -> bool + Send),
    ) -> Result<Option<usize>, ToolError> {
        let hooks = &self.tool.hooks().approval;
        if hooks.is_empty() {
            return Ok(None);
        }
        let host = self.span.host;
        let (mut defers, mut confirms) = (None, None);
        let was_read = self
            .tool
            .decoder()
            .is_some_and(Decoder::hides_defaults)
            .then(Arc::<AtomicBool>::default);
        for (position, hook) in hooks.iter().enumerate() {
            if host.is_cancelled() {
                return Err(ToolError::cancelled());
            }
            let mut call = self.pending(hook.sees(self.tool));
            call.was_read.clone_from(&was_read);
            let mut asking = self.span.catch_panic(|| (hook.run)(call))?;
            let answer = match self.span.poll_once(asking.as_mut()).await? {
                Poll::Ready(answer) => answer,
                Poll::Pending => {
                    let mut rest = Box::pin(host.unless_cancelled(asking));
                    self.span.catch_panics(rest.as_mut()).await?.ok_or_else(ToolError::cancelled)?
                }
            };
            match answer {
                Approval::Deny(reason) => return Err(ToolError::new(ToolError::DENIED, reason)),
                Approval::Defer if !is_allowed(position) => defers = defers.or(Some(position)),
                Approval::Confirm if !is_allowed(position) => {
                    confirms = confirms.or(Some(position));
                }
                _ => {}
            }
        }
        if let Some(was_read) = was_read
            && (was_read.load(Ordering::Relaxed) || defers.or(confirms).is_some())
        {
            self.span.catch_panic(|| self.tool.refuse_hidden_defaults(&self.json))??;
        }
        // The caller is asked last, so that their answer need not be stored.
        if defers.is_none() && confirms.is_some() {
            // The call would come back with its answer and another value, and so be asked forever.
            if host.restarts_on_question()
                && self.span.catch_panic(|| self.has_changing_default())?
            {
                let message = format!(
                    "the user has to confirm exactly what will run, and a default changes from call to call; call again with these arguments: {}",
                    self.tool.redacted(&self.json_for_later())
                );
                return Err(ToolError::new(ToolError::INVALID_INPUT, message));
            }
            let shown = self.tool.redacted(&self.json);
            let mut asking = Box::pin(confirm(host, self.tool.name(), shown));
            let is_confirmed = self.span.catch_panics(asking.as_mut()).await??;
            return Ok(confirms.filter(|_| !is_confirmed));
        }
        Ok(defers)
    }

    pub(super) async fn run_tool(&mut self) -> Result<ToolOutput, ToolError> {
        if self.span.host.is_cancelled() {
            return Err(ToolError::cancelled());
        }
        let input = self.input.take().expect("a prepared call runs once");
        let (tool, span @ CallSpan { registry, host, cx, .. }) = (self.tool, &self.span);
        let mut running = span.catch_panic(|| {
            if tool.hooks().middleware.is_empty() {
                tool.handler().call(input, cx)
            } else {
                Next::new(self.pending(tool), input).start()
            }
        })?;
        // The timer starts when the tool first waits, so a tool that never does needs no runtime.
        if let Poll::Ready(outcome) = span.poll_once(running.as_mut()).await? {
            return outcome;
        }
        let mut rest = Box::pin(supervise(running, tool, host, cx, &registry.limits));
        span.catch_panics(rest.as_mut()).await?
    }

    fn pending(&self, tool: &DynTool) -> PendingCall {
        let json = match &self.json {
            Cow::Borrowed(_) => Arc::clone(&self.span.call.arguments),
            Cow::Owned(repaired) => repaired.as_str().into(),
        };
        PendingCall::new(tool, json, &self.span.cx)
    }
}
