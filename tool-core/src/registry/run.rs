//! The second step of every call: ask the approval hooks, and run the middleware and the tool.

use std::pin::pin;

use super::middleware::Next;
use super::supervise::{cancellation, supervise};
use crate::{Approval, PendingCall, PreparedCall, ToolError, ToolResult};

impl PreparedCall<'_> {
    /// Asks the approval hooks, runs the tool inside its middleware and limits, and shows the result
    /// to the result hooks.
    ///
    /// This cannot pause, so a [deferred](Approval::Defer) call fails without running.
    pub async fn run(self) -> ToolResult {
        let approval = self.ask_hooks().await;
        self.run_if_allowed(approval).await
    }

    /// Asks each hook in turn. A denial is final, and outweighs an earlier deferral.
    pub(super) async fn ask_hooks(&self) -> Result<Approval, ToolError> {
        let (mut approval, mut pending) = (Approval::Allow, None);
        for hook in &self.report.registry.approval_hooks {
            let call = pending.get_or_insert_with(|| self.pending()).clone();
            let answer = pin!(self.report.host.unless_cancelled(async { hook(call).await }));
            match self.report.catch_panics(answer).await?.ok_or_else(cancellation)? {
                Approval::Allow => {}
                Approval::Defer => approval = Approval::Defer,
                denial @ Approval::Deny(_) => return Ok(denial),
            }
        }
        Ok(approval)
    }

    pub(super) async fn run_if_allowed(self, approval: Result<Approval, ToolError>) -> ToolResult {
        let refusal = match approval {
            Ok(Approval::Allow) => self.report.host.is_cancelled().then(cancellation),
            Ok(Approval::Deny(reason)) => Some(ToolError::new(ToolError::DENIED, reason)),
            Ok(Approval::Defer) => Some(ToolError::new(
                ToolError::DEFERRED,
                "the call did not run, because it needs an approval that cannot be asked for here; tell the user what you wanted to do",
            )),
            Err(error) => Some(error),
        };
        if let Some(refusal) = refusal {
            return self.report.finish(Err(refusal));
        }
        let registry = self.report.registry;
        let layers = registry.middleware.iter().chain(self.tool.middleware());
        let layers: Vec<_> = layers.rev().cloned().collect();
        let wrapped = (!layers.is_empty()).then(|| self.pending());
        let Self { report, tool, input, .. } = self;
        let outcome = {
            let work = pin!(async {
                let running = match wrapped {
                    Some(call) => Next::new(call, layers, input).start(),
                    None => tool.handler().call(input, &report.cx),
                };
                let limit = tool.timeout().unwrap_or(registry.limits.timeout);
                supervise(running, report.host, &report.cx, limit, registry.limits.grace).await
            });
            report.catch_panics(work).await.flatten()
        };
        report.finish(outcome)
    }

    fn pending(&self) -> PendingCall {
        PendingCall::new(self.tool, &self.json, &self.report.cx)
    }
}
