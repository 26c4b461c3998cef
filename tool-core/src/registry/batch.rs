//! The calls of one turn, in an order that cannot surprise the model.

use std::future::poll_fn;
use std::task::Poll;

use tokio::sync::watch;
use tokio::time::timeout;

use super::supervise::unless_cancelled;
use crate::{Context, Registry, ToolCall, ToolError, ToolResult};

impl Registry {
    /// Runs calls and returns their results in the same order.
    ///
    /// Neighbouring read-only calls run side by side. Every other call runs alone.
    pub async fn execute_all(&self, calls: &[ToolCall]) -> Vec<ToolResult> {
        self.execute_all_with(calls, &Context::new()).await
    }

    /// Runs calls as [`execute_all`](Self::execute_all) does, each with the host's context.
    pub async fn execute_all_with(&self, calls: &[ToolCall], cx: &Context) -> Vec<ToolResult> {
        let blocking_work = watch::Sender::new(());
        let cx = cx.clone().with_blocking_tracker(blocking_work.clone());
        let mut results = Vec::with_capacity(calls.len());
        for group in calls.chunk_by(|a, b| self.changes_nothing(a) && self.changes_nothing(b)) {
            match group {
                [call] if !self.changes_nothing(call) => {
                    results.push(match self.wait_for(&blocking_work, &cx).await {
                        Ok(()) => self.execute_with(call, &cx).await,
                        Err(refusal) => self.refuse(call, Some(&cx), refusal),
                    });
                }
                _ => results.extend(self.side_by_side(group, &cx).await),
            }
        }
        results
    }

    fn changes_nothing(&self, call: &ToolCall) -> bool {
        self.get(call.name()).is_none_or(|tool| tool.hints().read_only())
    }

    /// Waits until blocking work that outlived an earlier call has ended.
    async fn wait_for(
        &self,
        blocking_work: &watch::Sender<()>,
        cx: &Context,
    ) -> Result<(), ToolError> {
        if blocking_work.is_closed() {
            return Ok(());
        }
        let ended =
            unless_cancelled(cx, timeout(self.limits.timeout, blocking_work.closed())).await?;
        let message = "the call was not started, because an earlier one that timed out is still running; try again later";
        ended.map_err(|_elapsed| ToolError::new(ToolError::TIMEOUT, message))
    }

    async fn side_by_side(&self, calls: &[ToolCall], cx: &Context) -> Vec<ToolResult> {
        let mut waiting = calls
            .iter()
            .enumerate()
            .map(|(index, call)| (index, Box::pin(self.execute_with(call, cx))));
        let (mut running, mut done) = (Vec::new(), Vec::new());
        poll_fn(|task| {
            loop {
                running.extend(
                    waiting.by_ref().take(self.limits.max_parallel_calls.max(1) - running.len()),
                );
                if running.is_empty() {
                    return Poll::Ready(());
                }
                let finished = done.len();
                running.retain_mut(|(index, call)| {
                    call.as_mut().poll(task).map(|result| done.push((*index, result))).is_pending()
                });
                if done.len() == finished {
                    return Poll::Pending;
                }
            }
        })
        .await;
        done.sort_by_key(|(index, _)| *index);
        done.into_iter().map(|(_, result)| result).collect()
    }
}
