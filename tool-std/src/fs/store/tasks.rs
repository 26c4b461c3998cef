//! The work that a shutdown waits for.

use std::{future, panic};

use tokio_util::task::TaskTracker;
use tracing::Instrument;

/// The tasks of one agent, and of the agents made from it.
#[derive(Clone, Default)]
pub(super) struct Tasks {
    own: TaskTracker,
    /// Those of the agents that this one was made from.
    ancestors: Vec<TaskTracker>,
}

impl Tasks {
    pub(super) fn for_agent(&self) -> Self {
        let ancestors = self.ancestors.iter().chain([&self.own]).cloned().collect();
        Self { own: TaskTracker::new(), ancestors }
    }

    /// Starts `work` at once. It runs to its end even if the result is dropped or no longer polled.
    pub(super) fn spawn<T: Send + 'static, F: Future<Output = T> + Send + 'static>(
        &self,
        work: F,
    ) -> impl Future<Output = T> + use<T, F> {
        let tokens: Vec<_> = self.ancestors.iter().map(TaskTracker::token).collect();
        let task = self.own.spawn(async move { (work.await, tokens).0 }.in_current_span());
        async {
            match task.await.map_err(tokio::task::JoinError::try_into_panic) {
                Ok(value) => value,
                Err(Ok(payload)) => panic::resume_unwind(payload),
                // The runtime is shutting down, and drops this future next.
                Err(Err(_)) => future::pending().await,
            }
        }
    }

    pub(super) async fn wait(&self) {
        self.own.close();
        self.own.wait().await;
    }
}
