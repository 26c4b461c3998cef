//! Which commands end when a toolbox shuts down.

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

/// The life of one toolbox. An agent's lies within that of the toolbox that it came from.
pub(super) struct Lifetime {
    over: CancellationToken,
    /// One for each ancestor, then its own. A running command holds a receiver of each.
    rolls: Vec<watch::Sender<()>>,
}

/// Held by a command until nothing of it is left.
pub(super) struct Lease {
    pub(super) stop: CancellationToken,
    _entries: Vec<watch::Receiver<()>>,
}

impl Lifetime {
    pub(super) fn new() -> Self {
        Self { over: CancellationToken::new(), rolls: vec![watch::Sender::new(())] }
    }

    pub(super) fn child(&self) -> Self {
        let rolls = self.rolls.iter().cloned().chain([watch::Sender::new(())]).collect();
        Self { over: self.over.child_token(), rolls }
    }

    /// Lets a command start, unless the toolbox is shut down.
    pub(super) fn lease(&self) -> Option<Lease> {
        // Entered before the check, so that `end` either waits for this command or prevents it.
        let entries = self.rolls.iter().map(watch::Sender::subscribe).collect();
        let stop = self.over.child_token();
        (!stop.is_cancelled()).then_some(Lease { stop, _entries: entries })
    }

    /// Stops every command, and waits until they are gone.
    pub(super) async fn end(&self) {
        self.over.cancel();
        if let Some(own) = self.rolls.last() {
            own.closed().await;
        }
    }
}
