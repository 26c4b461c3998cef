//! The second step of every call: ask the approval hooks, and run the middleware and the tool.

use std::future::poll_fn;
use std::iter::repeat_n;
use std::pin::pin;
use std::task::Poll;

use super::middleware::Next;
use super::report::Report;
use super::supervise::{cancellation, supervise};
use crate::{Approval, PendingCall, PreparedCall, ToolError, ToolOutput, ToolResult};

impl PreparedCall<'_> {
    /// Asks the approval hooks, runs the tool inside its middleware and limits, and shows the result
    /// to the result hooks.
    ///
    /// This cannot pause, so a [deferred](Approval::Defer) call runs only if the context's
    /// [asker](crate::Context::with_asker) gets the person's consent.
    pub async fn run(mut self) -> ToolResult {
        self.run_in_place().await
    }

    /// Each async fn that took the call by value would copy it, which costs as much as a small tool.
    pub(super) async fn run_in_place(&mut self) -> ToolResult {
        let outcome = if self.report.registry.approval_hooks.is_empty() {
            self.run_tool().await
        } else {
            let approval = self.ask_hooks().await;
            self.outcome_of(approval).await
        };
        self.report.finish(outcome)
    }

    /// Asks each hook in turn. A denial is final, and outweighs an earlier deferral.
    pub(super) async fn ask_hooks(&self) -> Result<Approval, ToolError> {
        let (hooks, mut approval) = (&self.report.registry.approval_hooks, Approval::Allow);
        if hooks.is_empty() {
            return Ok(approval);
        }
        for (hook, call) in hooks.iter().zip(repeat_n(self.pending(), hooks.len())) {
            let answer = pin!(self.report.host.unless_cancelled(async { hook(call).await }));
            match self.report.catch_panics(answer).await?.ok_or_else(cancellation)? {
                Approval::Allow => {}
                Approval::Defer => approval = Approval::Defer,
                denial @ Approval::Deny(_) => return Ok(denial),
            }
        }
        Ok(approval)
    }

    /// Runs the tool if the hooks have allowed that.
    pub(super) async fn outcome_of(
        &mut self,
        approval: Result<Approval, ToolError>,
    ) -> Result<ToolOutput, ToolError> {
        match approval? {
            Approval::Allow => self.run_tool().await,
            Approval::Deny(reason) => Err(ToolError::new(ToolError::DENIED, reason)),
            Approval::Defer => {
                Box::pin(self.ask_for_consent()).await?;
                self.run_tool().await
            }
        }
    }

    async fn run_tool(&mut self) -> Result<ToolOutput, ToolError> {
        if self.report.host.is_cancelled() {
            return Err(cancellation());
        }
        let input = self.input.take().expect("a prepared call runs once");
        let (tool, report @ Report { registry, host, cx, .. }) = (self.tool, &self.report);
        let mut running = report.catch_panic(|| {
            if registry.middleware.is_empty() && tool.middleware().is_empty() {
                return tool.handler().call(input, cx);
            }
            let layers = registry.middleware.iter().chain(tool.middleware());
            Next::new(self.pending(), layers.rev().cloned().collect(), input).start()
        })?;
        // The timer starts when the tool first waits, so a tool that never does needs no runtime.
        let first_poll =
            poll_fn(|task| Poll::Ready(report.catch_panic(|| running.as_mut().poll(task))));
        if let Poll::Ready(outcome) = first_poll.await? {
            return outcome;
        }
        let limit = tool.timeout().unwrap_or(registry.limits.timeout);
        let mut rest = Box::pin(supervise(running, host, cx, limit, registry.limits.grace));
        report.catch_panics(rest.as_mut()).await?
    }

    fn pending(&self) -> PendingCall {
        PendingCall::new(self.tool, &self.json, &self.report.cx)
    }
}
