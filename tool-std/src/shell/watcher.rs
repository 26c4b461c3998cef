//! Waiting for a command to end, and ending all its processes.

use std::future;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::platform::{Child, Processes};

/// How long children may outlive the shell, since it does not wait for the reader in `>(..)`.
const LINGER: Duration = Duration::from_millis(250);
/// How long processes get to obey a signal. Twice this fits in the registry's grace period.
pub(super) const GRACE: Duration = Duration::from_millis(500);

/// How a command ended.
#[derive(Clone, Copy, Debug)]
pub(super) enum Ending {
    Exited { status: ExitStatus, left_processes: bool },
    TimedOut(Duration),
    Stopped,
}

/// Kills the command if it is dropped early, as happens when the runtime shuts down.
pub(super) struct Watcher {
    processes: Arc<Processes>,
    has_ended: bool,
}

impl Drop for Watcher {
    fn drop(&mut self) {
        if !self.has_ended {
            self.processes.kill();
            self.processes.flush_signals();
        }
    }
}

impl Watcher {
    pub(super) fn new(processes: Arc<Processes>) -> Self {
        Self { processes, has_ended: false }
    }

    /// Waits for the shell to exit or for a reason to end it, and then ends whatever still runs.
    pub(super) async fn wait(
        &mut self,
        child: &mut Child,
        limit: Option<Duration>,
        stop: &CancellationToken,
    ) -> Ending {
        let time_up = async {
            let Some(limit) = limit else { return future::pending().await };
            sleep(limit).await;
            limit
        };
        let exit = tokio::select! {
            biased;
            status = self.processes.shell_status(child) => status.or(Err(Ending::Stopped)),
            () = stop.cancelled() => Err(Ending::Stopped),
            limit = time_up => Err(Ending::TimedOut(limit)),
        };
        let ending = match exit {
            Ok(status) => Ending::Exited {
                status,
                left_processes: !self.all_exit_within(child, LINGER).await,
            },
            Err(ending) => ending,
        };
        if !matches!(ending, Ending::Exited { left_processes: false, .. }) {
            self.processes.terminate();
            if !self.all_exit_within(child, GRACE).await {
                self.processes.kill();
                self.all_exit_within(child, GRACE).await;
            }
        }
        self.has_ended = true;
        ending
    }

    /// Whether every process exits within `limit`.
    async fn all_exit_within(&self, child: &mut Child, limit: Duration) -> bool {
        timeout(limit, self.processes.all_exited(child)).await.is_ok()
    }
}
