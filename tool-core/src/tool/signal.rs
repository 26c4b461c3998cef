//! A cancellation signal that also fires when its parent does.

use std::future::poll_fn;
use std::iter;
use std::sync::{Arc, OnceLock};
use std::task::Poll;

use tokio::sync::SetOnce;

/// Clones share the signal. A parent knows nothing of its children, so making one takes no lock.
#[derive(Default)]
pub(crate) struct Signal {
    parent: Option<Arc<Node>>,
    /// Made on first use, since most calls end before anyone waits or fires.
    own: OnceLock<Arc<Node>>,
}

struct Node {
    fired: SetOnce<()>,
    parent: Option<Arc<Node>>,
}

impl Signal {
    /// A signal that fires with this one, and can also be fired alone.
    #[inline]
    pub fn child(&self) -> Self {
        Self { parent: Some(Arc::clone(self.node())), own: OnceLock::new() }
    }

    pub fn fire(&self) {
        let _already_fired = self.node().fired.set(());
    }

    #[inline]
    pub fn has_fired(&self) -> bool {
        with_ancestors(self.own.get().or(self.parent.as_ref())).any(SetOnce::initialized)
    }

    pub async fn fired(&self) {
        let mut waits: Vec<_> =
            with_ancestors(Some(self.node())).map(|flag| Box::pin(flag.wait())).collect();
        poll_fn(|task| {
            let has_fired = waits.iter_mut().any(|wait| wait.as_mut().poll(task).is_ready());
            if has_fired { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }

    #[inline]
    fn node(&self) -> &Arc<Node> {
        self.own
            .get_or_init(|| Arc::new(Node { fired: SetOnce::new(), parent: self.parent.clone() }))
    }
}

impl Clone for Signal {
    fn clone(&self) -> Self {
        Self { parent: None, own: Arc::clone(self.node()).into() }
    }
}

fn with_ancestors(node: Option<&Arc<Node>>) -> impl Iterator<Item = &SetOnce<()>> {
    iter::successors(node, |node| node.parent.as_ref()).map(|node| &node.fired)
}
