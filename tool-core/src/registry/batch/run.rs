//! Runs a batch in an order that cannot surprise the model.

use std::convert::Infallible;

use tokio::time::timeout;

use super::side_by_side::side_by_side;
use super::{Batch, NextCall, Skip};
use crate::registry::supervise::cancellation;
use crate::{Approval, Context, PreparedCall, Registry, ToolCall, ToolError, ToolResult};

/// What happens to a call that a hook defers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnDefer {
    Pause,
    Refuse,
}

/// Owns a batch while it runs, and may save it on the way.
pub(crate) trait BatchOwner {
    type Error;

    fn batch(&mut self) -> &mut Batch;

    /// Comes just before calls start, and just after they have ended. An error stops the run.
    async fn checkpoint(&mut self) -> Result<(), Self::Error>;
}

impl BatchOwner for Batch {
    type Error = Infallible;

    fn batch(&mut self) -> &mut Batch {
        self
    }

    async fn checkpoint(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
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
        let Ok(()) = self.advance(&mut batch, cx, OnDefer::Refuse).await;
        batch.results
    }

    /// Runs the pending calls of `batch`, in the order of [`execute_all`](Self::execute_all), until
    /// all have a result or one is [deferred](Batch::deferred).
    ///
    /// If this future is dropped, a later run answers the calls that were under way with the code
    /// `unknown_outcome`, and does not start them again.
    pub async fn run_batch(&self, batch: &mut Batch, cx: &Context) {
        let Ok(()) = self.advance(batch, cx, OnDefer::Pause).await;
    }

    pub(crate) async fn advance<H: BatchOwner>(
        &self,
        owner: &mut H,
        cx: &Context,
        on_defer: OnDefer,
    ) -> Result<(), H::Error> {
        let cx = cx.clone().with_blocking_tracker(owner.batch().blocking_work.clone());
        let (mut skipping, mut seen) = (None, 0);
        loop {
            let batch = owner.batch();
            let Some(call) = batch.pending().first() else { return Ok(()) };
            let mut unseen = batch.results[seen..].iter();
            skipping = skipping.or_else(|| unseen.find_map(|result| batch.skip.after(result)));
            seen = batch.results.len();
            if let Some(refusal) =
                self.reason_not_to_start(batch, call, skipping.as_ref(), &cx).await
            {
                let next = match batch.next {
                    NextCall::Running(count @ 2..) => NextCall::Running(count - 1),
                    _ => NextCall::NotStarted,
                };
                batch.results.push(self.refuse(call, &cx, refusal));
                batch.next = next;
                continue;
            }
            let group = self.next_group(batch, &cx);
            match on_defer {
                OnDefer::Pause => self.run_until_deferred(&group, owner, &cx).await?,
                OnDefer::Refuse => {
                    let runs = group.iter().map(|call| self.execute_with(call, &cx)).collect();
                    batch.record(side_by_side(runs, self.limits.max_parallel_calls).await);
                }
            }
            if owner.batch().next == NextCall::Deferred {
                return Ok(());
            }
        }
    }

    /// Why `call`, the next of its batch, must not start.
    async fn reason_not_to_start(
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
            _ if self.changes_nothing(call, cx) => None,
            _ if skipping.is_some() => skipping.cloned(),
            _ => self.wait_for_blocking_work(batch, cx).await.err(),
        }
    }

    /// The next call, together with its neighbours if they all change nothing.
    fn next_group(&self, batch: &Batch, cx: &Context) -> Vec<ToolCall> {
        let mut groups = batch
            .pending()
            .chunk_by(|a, b| self.changes_nothing(a, cx) && self.changes_nothing(b, cx));
        groups.next().unwrap_or_default().to_vec()
    }

    /// Asks the hooks about each call in turn, and then runs those before the first that is deferred.
    async fn run_until_deferred<H: BatchOwner>(
        &self,
        group: &[ToolCall],
        owner: &mut H,
        cx: &Context,
    ) -> Result<(), H::Error> {
        let before = owner.batch().next.clone();
        let (mut runs, mut deferred) = (Vec::new(), None);
        for call in group {
            let mut reviewed = self.review(call, cx).await;
            if let Ok((prepared, Ok(approval @ Approval::Defer))) = &mut reviewed {
                if before != NextCall::Allowed || !runs.is_empty() {
                    deferred = Some(
                        ToolCall::new(prepared.tool.name(), &*prepared.json).with_id(call.id()),
                    );
                    break;
                }
                *approval = Approval::Allow;
            }
            runs.push(run_reviewed(reviewed));
        }
        owner.batch().next = NextCall::Running(runs.len());
        if !runs.is_empty()
            && let Err(error) = owner.checkpoint().await
        {
            owner.batch().next = before;
            let _same_error = owner.checkpoint().await;
            return Err(error);
        }
        let results = side_by_side(runs, self.limits.max_parallel_calls).await;
        let batch = owner.batch();
        batch.record(results);
        if let Some(real) = deferred {
            batch.pause_before(real);
        }
        owner.checkpoint().await
    }

    async fn review<'a>(&'a self, call: &'a ToolCall, cx: &'a Context) -> Reviewed<'a> {
        let prepared = self.prepare(call, cx)?;
        let approval = prepared.ask_hooks().await;
        Ok((prepared, approval))
    }

    pub(crate) fn changes_nothing(&self, call: &ToolCall, cx: &Context) -> bool {
        let tool = self.get(call.name()).or_else(|| Some(self.resolve(call, cx).ok()?.0));
        tool.is_none_or(|tool| tool.hints().independent())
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
        Ok((mut prepared, approval)) => {
            let outcome = prepared.outcome_of(approval).await;
            prepared.report.finish(outcome)
        }
        Err(refusal) => refusal,
    }
}
