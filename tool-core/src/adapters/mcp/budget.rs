//! How much a server holds at once, and what waits when it holds that much.

use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::task::Poll;
use std::time::Duration;

use rmcp::ErrorData;
use serde::Serialize;
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};

use super::pool::{Charge, Pool};
use crate::Context;

/// A shorter request counts as this long, which bounds their number too.
pub(super) const MIN_REQUEST_BYTES: usize = 32 << 10;

/// While more calls than this are running, further ones start one at a time.
const BURST: usize = 64;

/// How much a [`Server`](super::Server) holds at once, over all its clients. Further work waits or
/// is refused.
///
/// ```
/// use tool_core::{Registry, mcp};
///
/// let mut budget = mcp::Budget::default();
/// budget.max_sessions = 10_000;
/// let server = mcp::Server::new(Registry::new()).with_budget(budget);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Budget {
    /// The total size of unanswered requests. One request counts as at least 32 KiB, and as at most
    /// half of this limit. 64 MiB.
    pub max_request_bytes: usize,
    /// The total size of responses that clients have not read yet. Beyond it, no call starts and
    /// read-only calls pause. 96 MiB.
    pub max_response_bytes: usize,
    /// How many calls run side by side. Zero counts as one. 1,024.
    pub max_running_calls: usize,
    /// How many sessions an HTTP service keeps. 2,048.
    pub max_sessions: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            max_request_bytes: 64 << 20,
            max_response_bytes: 96 << 20,
            max_running_calls: 1024,
            max_sessions: 2048,
        }
    }
}

/// How much of a [`Budget`] is in use.
pub(super) struct Usage {
    requests: Arc<Pool>,
    answers: Arc<Pool>,
    running: Arc<Semaphore>,
    max_running: usize,
    starting: Mutex<()>,
    #[cfg(feature = "mcp")]
    pub(super) max_sessions: usize,
}

impl Usage {
    pub(super) fn new(budget: &Budget) -> Arc<Self> {
        let max_running = budget.max_running_calls.clamp(1, Semaphore::MAX_PERMITS);
        Arc::new(Self {
            requests: Pool::new(budget.max_request_bytes),
            answers: Pool::new(budget.max_response_bytes),
            running: Semaphore::new(max_running).into(),
            max_running,
            starting: Mutex::new(()),
            #[cfg(feature = "mcp")]
            max_sessions: budget.max_sessions,
        })
    }

    /// Waits until a call may start.
    ///
    /// A start can keep the thread busy for milliseconds, as spawning a process does. A thousand in
    /// a row would hold up pings, cancellations and timers, so the runtime gets a turn between them.
    async fn place(&self) -> Option<OwnedSemaphorePermit> {
        let place = Arc::clone(&self.running).acquire_owned().await.ok();
        if self.max_running - self.running.available_permits() > BURST {
            let _turn = self.starting.lock().await;
            tokio::task::yield_now().await;
        }
        place
    }

    /// Room for a request of this size, if there is some now.
    pub(super) fn try_reserve(&self, bytes: usize) -> Option<Charge> {
        self.requests.try_charge(bytes.min(self.requests.limit / 2).max(MIN_REQUEST_BYTES))
    }

    /// Waits for room. A large request that waits does not hold back small ones that fit.
    #[cfg(feature = "mcp")]
    pub(super) async fn reserve(&self, bytes: usize) -> Charge {
        self.requests.wait_for(|| self.try_reserve(bytes)).await
    }

    /// `answer_kept` is how long the transport keeps an answer even once it is sent.
    pub(super) fn ticket(self: &Arc<Self>, request: Charge, answer_kept: Duration) -> Arc<Ticket> {
        Arc::new(Ticket {
            usage: Arc::clone(self),
            _request: request,
            place: OnceLock::new(),
            answer: OnceLock::new(),
            answer_kept,
        })
    }

    /// The refusal of a request for which no room came in time.
    pub(super) fn busy(&self) -> ErrorData {
        let limit = self.requests.limit;
        let cause = format!(
            "the server is busy: unanswered requests fill its budget of {limit} bytes. Nothing was done; send this again once earlier calls are answered"
        );
        ErrorData::internal_error(cause, None)
    }
}

/// What one request holds of the budget. The handler has it while the call runs, and the transport
/// until the answer is written.
pub(super) struct Ticket {
    usage: Arc<Usage>,
    _request: Charge,
    place: OnceLock<OwnedSemaphorePermit>,
    answer: OnceLock<Arc<Charge>>,
    answer_kept: Duration,
}

impl Ticket {
    /// Runs `call` when the budget lets it, or at once when `cx` is cancelled, so that it winds up.
    ///
    /// An answer's size is known only when it is made, so a call that `may_pause` is not polled
    /// while unsent answers fill the budget. Other calls run to their end once they have begun.
    pub(super) async fn run<F: Future>(&self, call: F, cx: &Context, may_pause: bool) -> F::Output {
        let (answers, mut call) = (&self.usage.answers, pin!(call));
        if let Some(Some(place)) = cx.unless_cancelled(self.usage.place()).await {
            self.place.get_or_init(|| place);
        }
        loop {
            cx.unless_cancelled(answers.wait_for(|| (!answers.is_full()).then_some(()))).await;
            let until_paused = poll_fn(|task| {
                if may_pause && answers.is_full() && !cx.is_cancelled() {
                    return Poll::Ready(None);
                }
                call.as_mut().poll(task).map(Some)
            });
            if let Some(output) = until_paused.await {
                return output;
            }
        }
    }

    /// Counts the answer against the budget, whether or not it fits.
    pub(super) fn charge_answer(&self, answer: &impl Serialize) {
        let mut length = Length(0);
        let _counted_so_far = serde_json::to_writer(&mut length, answer);
        let charge = self.answer.get_or_init(|| self.usage.answers.charge(length.0).into());
        if !self.answer_kept.is_zero() {
            let (charge, kept) = (Arc::clone(charge), tokio::time::sleep(self.answer_kept));
            tokio::spawn(async move {
                kept.await;
                drop(charge);
            });
        }
    }
}

/// Counts what is written to it.
struct Length(usize);

impl io::Write for Length {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
