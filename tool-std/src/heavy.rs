//! Work that can take hundreds of megabytes: decoding an image, or converting a large page.

use std::sync::Arc;

use tokio::sync::Semaphore;
use tool_core::{Context, ToolError};

const AT_ONCE: usize = 2;

/// A queue for such work. Clones share it.
#[derive(Clone)]
pub(crate) struct HeavyWork(Arc<Semaphore>);

impl Default for HeavyWork {
    fn default() -> Self {
        Self(Semaphore::new(AT_ONCE).into())
    }
}

impl HeavyWork {
    /// Waits for a turn without holding a thread, and then runs `work` on one.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        cx: &Context,
        work: impl FnOnce(&Context) -> Result<T, ToolError> + Send + 'static,
    ) -> Result<T, ToolError> {
        let turn = tokio::select! {
            biased;
            () = cx.cancelled() => return Err(ToolError::new(ToolError::CANCELLED, "the call was cancelled")),
            turn = Arc::clone(&self.0).acquire_owned() => turn,
        };
        // The turn lasts until the result is taken, so results do not pile up while a caller pauses.
        cx.blocking(move |cx| (work(cx), turn)).await.0
    }
}
