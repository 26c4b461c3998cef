//! Work that can take hundreds of megabytes: decoding an image, or converting a large page.
//!
//! It runs one job at a time, always on the same thread. Allocators keep freed memory for the
//! thread that used it, so on tokio's blocking pool every thread would come to hold that much.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, mpsc};
use std::thread;

use tokio::sync::{Mutex, oneshot};
use tool_core::{Context, ToolError};

/// Sends jobs to the thread, which ends when the last sender is dropped.
type Worker = mpsc::Sender<Box<dyn FnOnce() + Send>>;

/// A queue for such work. Clones share it, and the first job starts its thread.
#[derive(Clone, Default)]
pub(crate) struct HeavyWork(Arc<Mutex<Option<Worker>>>);

impl HeavyWork {
    /// Waits for a turn, and then runs `work`. A panic in it continues in the caller.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        cx: &Context,
        work: impl FnOnce(&Context) -> Result<T, ToolError> + Send + 'static,
    ) -> Result<T, ToolError> {
        let mut turn = tokio::select! {
            biased;
            () = cx.cancelled() => return Err(ToolError::new(ToolError::CANCELLED, "the call was cancelled")),
            turn = Arc::clone(&self.0).lock_owned() => turn,
        };
        let worker = match &*turn {
            Some(worker) => worker.clone(),
            None => turn.insert(start_worker()?).clone(),
        };
        let (finished, outcome) = oneshot::channel();
        let (cx, span) = (cx.clone(), tracing::Span::current());
        let job = move || {
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| span.in_scope(|| work(&cx))));
            // The turn lasts until the result is taken, so results do not pile up while a caller pauses.
            let _caller_left = finished.send((outcome, turn));
        };
        worker.send(Box::new(job)).expect("the thread outlives its senders");
        let (outcome, _turn) = outcome.await.expect("every job sends its outcome");
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }
}

fn start_worker() -> Result<Worker, ToolError> {
    let (worker, jobs): (Worker, _) = mpsc::channel();
    let run_jobs = move || jobs.into_iter().for_each(|job| job());
    match thread::Builder::new().name("heavy-work".into()).spawn(run_jobs) {
        Ok(_) => Ok(worker),
        Err(cause) => Err(ToolError::new(
            ToolError::TOOL_ERROR,
            format!("The host cannot start a thread ({cause}). Try again later."),
        )),
    }
}
