//! Which commands end when a toolbox shuts down.

use tokio_util::sync::CancellationToken;
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::tasks::Tasks;

/// The shutdown state of one toolbox. Shutting a toolbox down also shuts down its agents.
pub(super) struct Lifetime {
    shutdown: CancellationToken,
    commands: Tasks,
}

/// Held by a command until all its processes have exited.
pub(super) struct Lease {
    pub(super) stop: CancellationToken,
    _tracked: Vec<TaskTrackerToken>,
}

impl Lifetime {
    pub(super) fn new() -> Self {
        Self { shutdown: CancellationToken::new(), commands: Tasks::default() }
    }

    pub(super) fn child(&self) -> Self {
        Self { shutdown: self.shutdown.child_token(), commands: self.commands.for_agent() }
    }

    /// Lets a command start, unless the toolbox is shut down.
    pub(super) fn lease(&self) -> Option<Lease> {
        // Tracked before the check, so that `end` either waits for this command or prevents it.
        let tracked = self.commands.track();
        let stop = self.shutdown.child_token();
        (!stop.is_cancelled()).then_some(Lease { stop, _tracked: tracked })
    }

    /// Stops every command, and waits until they are gone.
    pub(super) async fn end(&self) {
        self.shutdown.cancel();
        self.commands.wait().await;
    }
}
