//! Everything that runs in the background, and the signal that ends it.

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

#[derive(Clone, Default)]
pub(super) struct Tasks {
    pub stop: CancellationToken,
    pub running: TaskTracker,
}
