//! The work that a shutdown waits for.

use std::{future, panic};

use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;
use tracing::Instrument;

/// The tasks of one agent, and of the agents made from it.
#[derive(Clone, Default)]
pub(crate) struct Tasks {
    own: TaskTracker,
    /// Those of the agents that this one was made from.
    ancestors: Vec<TaskTracker>,
}

impl Tasks {
    pub(crate) fn for_agent(&self) -> Self {
        let ancestors = self.ancestors.iter().chain([&self.own]).cloned().collect();
        Self { own: TaskTracker::new(), ancestors }
    }

    /// Keeps a shutdown of this agent or of an ancestor waiting until the tokens are dropped.
    pub(crate) fn track(&self) -> Vec<TaskTrackerToken> {
        self.ancestors.iter().chain([&self.own]).map(TaskTracker::token).collect()
    }

    /// Starts `work` at once. It runs to its end even if the result is dropped or no longer polled.
    #[cfg_attr(not(feature = "fs"), expect(dead_code))]
    pub(crate) fn spawn<T: Send + 'static, F: Future<Output = T> + Send + 'static>(
        &self,
        work: F,
    ) -> impl Future<Output = T> + use<T, F> {
        let tokens = self.track();
        let task = tokio::spawn(async move { (work.await, tokens).0 }.in_current_span());
        async {
            match task.await.map_err(tokio::task::JoinError::try_into_panic) {
                Ok(value) => value,
                Err(Ok(payload)) => panic::resume_unwind(payload),
                // The runtime is shutting down, and drops this future next.
                Err(Err(_)) => future::pending().await,
            }
        }
    }

    pub(crate) async fn wait(&self) {
        self.own.close();
        self.own.wait().await;
    }
}
