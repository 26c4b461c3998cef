//! Runs a batch in an order that cannot surprise the model.

use std::convert::Infallible;
use std::future::ready;

use tokio::time::timeout;

use super::side_by_side::side_by_side;
use super::state::NextCall;
use super::{Batch, BatchError, BatchErrorKind, Skip};
use crate::registry::consent::needs_approval;
use crate::registry::{PreparedCall, Registry};
use crate::tool::{Context, ToolCall, ToolError, ToolResult};

impl Registry {
    /// Runs the calls of a model's turn, and returns their results in the same order.
    ///
    /// Neighbouring read-only calls run side by side, and every other call runs alone. Once such a
    /// changing call has not succeeded, the later ones are skipped. To pause, use a [`Batch`].
    pub async fn execute_all(&self, calls: &[ToolCall]) -> Vec<ToolResult> {
        self.execute_all_with(calls, &Context::new()).await
    }

    /// Runs calls as [`execute_all`](Self::execute_all) does, each with the host's context.
    pub async fn execute_all_with(&self, calls: &[ToolCall], cx: &Context) -> Vec<ToolResult> {
        let mut batch = Batch::new(calls);
        loop {
            let no_saving = |_: &Batch| ready(Ok::<_, Infallible>(()));
            let Ok(()) = self.advance(&mut batch, |batch| batch, cx, no_saving).await;
            let Some(call) = batch.deferred().and(batch.to_run().next()) else {
                return batch.results;
            };
            batch.record(self.refuse(&call, cx, needs_approval()));
        }
    }

    /// Runs the pending calls of `batch`, as [`execute_all`](Self::execute_all) does, until all
    /// have a result or one is [deferred](Batch::deferred). For a batch that you store, use
    /// [`run_batch_saving`](Self::run_batch_saving).
    ///
    /// If this future is dropped, a later run answers the calls that were under way with the code
    /// `unknown_outcome`, and does not start them again.
    pub async fn run_batch(&self, batch: &mut Batch, cx: &Context) -> Result<(), BatchError> {
        self.run_batch_saving(batch, cx, |_| ready(Ok(()))).await
    }

    /// Like [`run_batch`](Self::run_batch), but calls `save` to store the batch before calls start,
    /// and after they end or pause. No call starts unless saving has worked.
    ///
    /// If the process dies, the last saved batch runs no call twice.
    pub async fn run_batch_saving<F>(
        &self,
        batch: &mut Batch,
        cx: &Context,
        mut save: impl FnMut(&Batch) -> F,
    ) -> Result<(), BatchError>
    where
        F: Future<Output = anyhow::Result<()>>,
    {
        batch.principal.admit(cx).map_err(|reason| {
            BatchError::new(
                BatchErrorKind::WrongPrincipal,
                format!("cannot run the batch: {reason}"),
            )
        })?;
        self.advance(batch, |batch| batch, cx, &mut save).await.map_err(|error| {
            BatchError::new(BatchErrorKind::Save, format!("cannot save the batch: {error:#}"))
        })
    }

    /// Runs the batch in `state` until it ends or pauses. `checkpoint` comes just before calls
    /// start, and whenever they have results or pause. Its error stops the run.
    pub(crate) async fn advance<S, E, F: Future<Output = Result<(), E>>>(
        &self,
        state: &mut S,
        batch_of: fn(&mut S) -> &mut Batch,
        cx: &Context,
        mut checkpoint: impl FnMut(&S) -> F,
    ) -> Result<(), E> {
        let cx = &cx.clone().with_blocking_tracker(batch_of(state).blocking_work.clone());
        let (mut skipping, mut seen) = (None, 0);
        while let Some(call) = { batch_of(state).to_run().next() } {
            let batch = batch_of(state);
            let mut unseen = batch.calls.iter().zip(&batch.results).skip(seen);
            skipping = skipping
                .or_else(|| unseen.find_map(|(call, result)| self.skip_after(call, result, cx)));
            seen = batch.results.len();
            let skipping = skipping.as_ref().filter(|_| batch.skip == Skip::AfterFailure);
            if let Some(refusal) = self.reason_not_to_start(batch, &call, skipping, cx).await {
                batch.record(self.refuse(&call, cx, refusal));
                checkpoint(state).await?;
                continue;
            }

            let group = self.next_group(batch, cx);
            let (runs, deferred) = self.review_all(&group, batch, cx).await;
            if !runs.is_empty() {
                let before = std::mem::replace(&mut batch.next, NextCall::Running(runs.len()));
                if let Err(error) = checkpoint(state).await {
                    batch_of(state).next = before;
                    let _same_error = checkpoint(state).await;
                    return Err(error);
                }
            }
            let runs = runs.into_iter().map(run_reviewed).collect();
            for result in side_by_side(runs, self.limits.max_parallel_calls).await {
                batch_of(state).record(result);
            }
            if let Some((real, hook)) = deferred {
                batch_of(state).pause_before(real, hook);
                return checkpoint(state).await;
            }
            checkpoint(state).await?;
        }
        Ok(())
    }

    /// The error for the changing calls that come after `call`, if they are to be skipped.
    fn skip_after(&self, call: &ToolCall, result: &ToolResult, cx: &Context) -> Option<ToolError> {
        let error = result.error().filter(|_| !self.hints_of(call, cx).independent())?;
        Some(ToolError::skipped_after(call.name(), error.code()))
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
            _ if self.hints_of(call, cx).independent() => None,
            NextCall::NotStarted if skipping.is_some() => skipping.cloned(),
            _ => self.wait_for_blocking_work(batch, cx).await.err(),
        }
    }

    /// The next call, together with its neighbours if their order does not matter.
    fn next_group(&self, batch: &Batch, cx: &Context) -> Vec<ToolCall> {
        let is_independent = |call: &ToolCall| self.hints_of(call, cx).independent();
        let group: Vec<_> = batch.to_run().take_while(is_independent).collect();
        if group.is_empty() { batch.to_run().take(1).collect() } else { group }
    }

    /// Asks the hooks about each call in turn, up to the first that is deferred. That one comes back
    /// exactly as it would run, with the hook that waits.
    async fn review_all<'a>(
        &'a self,
        group: &'a [ToolCall],
        batch: &mut Batch,
        cx: &'a Context,
    ) -> (Vec<Reviewed<'a>>, Option<(ToolCall, usize)>) {
        let mut runs = Vec::new();
        for call in group {
            let is_next = runs.is_empty();
            runs.push(match self.prepare(call, cx) {
                Err(refusal) => Err(refusal),
                Ok(mut prepared) => {
                    match prepared.review(&mut |hook| is_next && batch.is_allowed(hook)).await {
                        Ok(None) => Ok(prepared),
                        Ok(Some(hook)) => {
                            let real =
                                call.redirected(prepared.tool.name(), prepared.json_for_later());
                            return (runs, Some((real, hook)));
                        }
                        Err(refusal) => Err(prepared.span.finish(Err(refusal))),
                    }
                }
            });
        }
        (runs, None)
    }

    /// Waits until blocking work that outlived an earlier call has ended.
    async fn wait_for_blocking_work(&self, batch: &Batch, cx: &Context) -> Result<(), ToolError> {
        if batch.blocking_work.is_closed() {
            return Ok(());
        }
        let ended = timeout(self.limits.timeout, batch.blocking_work.closed());
        let message = "the call was not started, because an earlier one that timed out is still running; try again later";
        let ended = cx.unless_cancelled(ended).await.ok_or_else(ToolError::cancelled)?;
        ended.map_err(|_elapsed| ToolError::new(ToolError::TIMEOUT, message))
    }
}

/// A call that the approval hooks have allowed, or the result that refuses it.
type Reviewed<'a> = Result<PreparedCall<'a>, ToolResult>;

async fn run_reviewed(reviewed: Reviewed<'_>) -> ToolResult {
    match reviewed {
        Ok(mut prepared) => {
            let outcome = prepared.run_tool().await;
            prepared.span.finish(outcome)
        }
        Err(refusal) => refusal,
    }
}
