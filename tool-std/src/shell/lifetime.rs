//! Which commands end when a toolbox shuts down.

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

/// The shutdown state of one toolbox. Shutting a toolbox down also shuts down its agents.
pub(super) struct Lifetime {
    over: CancellationToken,
    /// One for each ancestor, then its own. A running command holds a receiver of each.
    trackers: Vec<watch::Sender<()>>,
}

/// Held by a command until nothing of it is left.
pub(super) struct Lease {
    pub(super) stop: CancellationToken,
    _tracked: Vec<watch::Receiver<()>>,
}

impl Lifetime {
    pub(super) fn new() -> Self {
        Self { over: CancellationToken::new(), trackers: vec![watch::Sender::new(())] }
    }

    pub(super) fn child(&self) -> Self {
        let trackers = self.trackers.iter().cloned().chain([watch::Sender::new(())]).collect();
        Self { over: self.over.child_token(), trackers }
    }

    /// Lets a command start, unless the toolbox is shut down.
    pub(super) fn lease(&self) -> Option<Lease> {
        // Entered before the check, so that `end` either waits for this command or prevents it.
        let tracked = self.trackers.iter().map(watch::Sender::subscribe).collect();
        let stop = self.over.child_token();
        (!stop.is_cancelled()).then_some(Lease { stop, _tracked: tracked })
    }

    /// Stops every command, and waits until they are gone.
    pub(super) async fn end(&self) {
        self.over.cancel();
        if let Some(own) = self.trackers.last() {
            own.closed().await;
        }
    }
}
