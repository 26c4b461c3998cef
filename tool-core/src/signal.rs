//! A cancellation signal that also fires when its parent does.

use std::future::poll_fn;
use std::iter;
use std::sync::Arc;
use std::task::Poll;

use tokio::sync::SetOnce;

/// Clones share the signal. A parent knows nothing of its children, so making one takes no lock.
#[derive(Clone, Default)]
pub(crate) struct Signal(Arc<Node>);

#[derive(Default)]
struct Node {
    fired: SetOnce<()>,
    parent: Option<Signal>,
}

impl Signal {
    /// A signal that fires with this one, and can also be fired alone.
    pub fn child(&self) -> Self {
        Self(Arc::new(Node { fired: SetOnce::new(), parent: Some(self.clone()) }))
    }

    pub fn fire(&self) {
        let _already_fired = self.0.fired.set(());
    }

    pub fn has_fired(&self) -> bool {
        self.with_ancestors().any(SetOnce::initialized)
    }

    pub async fn fired(&self) {
        let mut waits: Vec<_> = self.with_ancestors().map(|flag| Box::pin(flag.wait())).collect();
        poll_fn(|task| {
            let has_fired = waits.iter_mut().any(|wait| wait.as_mut().poll(task).is_ready());
            if has_fired { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }

    fn with_ancestors(&self) -> impl Iterator<Item = &SetOnce<()>> {
        iter::successors(Some(self), |signal| signal.0.parent.as_ref())
            .map(|signal| &signal.0.fired)
    }
}
