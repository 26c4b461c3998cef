//! Runs a batch in an order that cannot surprise the model.

use tokio::time::timeout;

use super::side_by_side::side_by_side;
use super::{Batch, NextCall, Skip};
use crate::registry::supervise::cancellation;
use crate::{Approval, Context, PreparedCall, Registry, ToolCall, ToolError, ToolResult};

/// What happens to a call that a hook defers.
#[derive(Clone, Copy, PartialEq)]
enum OnDefer {
    Pause,
    Refuse,
}

/// A prepared call and the answer of the approval hooks, or the result that refuses the call.
type Reviewed<'a> = Result<(PreparedCall<'a>, Result<Approval, ToolError>), ToolResult>;

impl Registry {
    /// Runs calls and returns their results in the same order.
    ///
    /// Neighbouring read-only calls run side by side. Every other call runs alone, also after a
    /// denial or a failure. To skip such calls or to pause, use a [`Batch`].
    pub async fn execute_all(&self, calls: &[ToolCall]) -> Vec<ToolResult> {
        self.execute_all_with(calls, &Context::new()).await
    }

    /// Runs calls as [`execute_all`](Self::execute_all) does, each with the host's context.
    pub async fn execute_all_with(&self, calls: &[ToolCall], cx: &Context) -> Vec<ToolResult> {
        let mut batch = Batch::new(calls).with_skip(Skip::Never);
        self.advance(&mut batch, cx, OnDefer::Refuse).await;
        batch.results
    }

    /// Runs the pending calls of `batch`, in the order of [`execute_all`](Self::execute_all), until
    /// all have a result or one is [deferred](Batch::deferred).
    ///
    /// If this future is dropped, a later run answers the calls that were under way with the code
    /// `unknown_outcome`, and does not start them again.
    pub async fn run_batch(&self, batch: &mut Batch, cx: &Context) {
        self.advance(batch, cx, OnDefer::Pause).await;
    }

    async fn advance(&self, batch: &mut Batch, cx: &Context, on_defer: OnDefer) {
        let cx = cx.clone().with_blocking_tracker(batch.blocking_work.clone());
        let (mut skipping, mut seen) = (None, 0);
        while let Some(call) = batch.pending().first() {
            let mut unseen = batch.results[seen..].iter();
            skipping = skipping.or_else(|| unseen.find_map(|result| batch.skip.after(result)));
            seen = batch.results.len();
            if let Some(refusal) = self.objection(batch, call, skipping.as_ref(), &cx).await {
                let next = match batch.next {
                    NextCall::Running(count @ 2..) => NextCall::Running(count - 1),
                    _ => NextCall::NotStarted,
                };
                batch.results.push(self.refuse(call, &cx, refusal));
                batch.next = next;
                continue;
            }
            self.run_group(batch, &cx, on_defer).await;
            if batch.next == NextCall::Deferred {
                return;
            }
        }
    }

    /// Why `call`, the next of its batch, must not start.
    async fn objection(
        &self,
        batch: &Batch,
        call: &ToolCall,
        skipping: Option<&ToolError>,
        cx: &Context,
    ) -> Option<ToolError> {
        match &batch.next {
            NextCall::Running(_) => Some(ToolError::new(
                ToolError::UNKNOWN_OUTCOME,
                "the host stopped while this call was under way, so it may or may not have had its effect; check before you repeat it",
            )),
            NextCall::Denied(reason) => Some(ToolError::new(ToolError::DENIED, reason)),
            _ if self.changes_nothing(call) => None,
            _ if skipping.is_some() => skipping.cloned(),
            _ => self.wait_for_blocking_work(batch, cx).await.err(),
        }
    }

    /// Runs the next call, together with its neighbours if they all change nothing.
    async fn run_group(&self, batch: &mut Batch, cx: &Context, on_defer: OnDefer) {
        let mut groups =
            batch.pending().chunk_by(|a, b| self.changes_nothing(a) && self.changes_nothing(b));
        let group = groups.next().unwrap_or_default().to_vec();
        let limit = self.limits.max_parallel_calls;
        let reviews = group.iter().map(|call| self.review(call, cx)).collect();
        let mut reviewed = side_by_side(reviews, limit).await;
        if let (NextCall::Allowed, Some(Ok((_, Ok(approval @ Approval::Defer))))) =
            (&batch.next, reviewed.first_mut())
        {
            *approval = Approval::Allow;
        }
        let deferred = reviewed.iter().enumerate().find_map(|(index, reviewed)| match reviewed {
            Ok((call, Ok(Approval::Defer))) if on_defer == OnDefer::Pause => {
                Some((index, call.json.to_string()))
            }
            _ => None,
        });
        reviewed.truncate(deferred.as_ref().map_or(group.len(), |(index, _)| *index));
        batch.next = NextCall::Running(reviewed.len());
        let results = side_by_side(reviewed.into_iter().map(run_reviewed).collect(), limit).await;
        batch.record(results);
        if let Some((_, arguments)) = deferred {
            // The verdict is then on exactly what will run.
            batch.calls[batch.results.len()].set_arguments(arguments);
            batch.next = NextCall::Deferred;
        }
    }

    async fn review<'a>(&'a self, call: &'a ToolCall, cx: &'a Context) -> Reviewed<'a> {
        let prepared = self.prepare(call, cx)?;
        let approval = prepared.ask_hooks().await;
        Ok((prepared, approval))
    }

    fn changes_nothing(&self, call: &ToolCall) -> bool {
        self.get(call.name()).is_none_or(|tool| tool.hints().read_only())
    }

    /// Waits until blocking work that outlived an earlier call has ended.
    async fn wait_for_blocking_work(&self, batch: &Batch, cx: &Context) -> Result<(), ToolError> {
        if batch.blocking_work.is_closed() {
            return Ok(());
        }
        let ended = timeout(self.limits.timeout, batch.blocking_work.closed());
        let message = "the call was not started, because an earlier one that timed out is still running; try again later";
        let ended = cx.unless_cancelled(ended).await.ok_or_else(cancellation)?;
        ended.map_err(|_elapsed| ToolError::new(ToolError::TIMEOUT, message))
    }
}

async fn run_reviewed(reviewed: Reviewed<'_>) -> ToolResult {
    match reviewed {
        Ok((prepared, approval)) => prepared.run_if_allowed(approval).await,
        Err(refusal) => refusal,
    }
}
