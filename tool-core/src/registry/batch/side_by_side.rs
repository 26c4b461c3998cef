//! Runs futures concurrently on the current task.

use std::future::poll_fn;
use std::task::Poll;

/// The outputs of `futures` in their order, with at most `limit` of them running at a time.
pub(super) async fn side_by_side<F: Future>(futures: Vec<F>, limit: usize) -> Vec<F::Output> {
    let mut waiting = futures.into_iter().map(Box::pin).enumerate();
    let (mut running, mut done) = (Vec::new(), Vec::new());
    poll_fn(|task| {
        loop {
            running.extend(waiting.by_ref().take(limit.max(1) - running.len()));
            if running.is_empty() {
                return Poll::Ready(());
            }
            let finished = done.len();
            running.retain_mut(|(index, future)| {
                future.as_mut().poll(task).map(|output| done.push((*index, output))).is_pending()
            });
            if done.len() == finished {
                return Poll::Pending;
            }
        }
    })
    .await;
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, output)| output).collect()
}
