//! How much a server holds at once, and what waits when it holds that much.

use std::sync::Arc;

use rmcp::ErrorData;
use tokio::sync::Mutex;

use super::caller::Caller;
use crate::adapters::pool;

type Pool = pool::Pool<Caller>;
pub(super) type Charge = pool::Charge<Caller>;

/// A shorter request counts as this long, which bounds their number too.
pub(super) const MIN_REQUEST_BYTES: usize = 32 << 10;

/// While more calls than this are running, further ones start one at a time.
const BURST: usize = 64;

/// How much a [`Server`](super::Server) holds at once, over all its clients. Further work waits or
/// is refused. [Principals](super::Principal) share it fairly, so that one cannot stop the rest.
///
/// Of the requests and running calls, a caller gets up to three quarters of what the others leave.
/// Responses and sessions are shared equally. While no caller is identified, as on stdio, the whole
/// budget is theirs. A full server still handles pings, cancellations and answers.
///
/// A request that finds no room in time gets error -32603 and status 503, and can be sent again. On
/// stdio it delays later messages by up to a second. A new session gets 503 unless it can replace
/// one of a caller who has more, or one that has been idle for 5 minutes.
///
/// What tools allocate is not counted. A response counts once its call has ended, so running calls
/// can exceed the limit. A session keeps it for 5 s in case the client reconnects, which by default
/// allows about 19 MiB a second. A call's timeout goes on while the call is paused.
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
    /// The total size of responses that clients have not read yet. Beyond it, a caller with more
    /// than an equal share starts no call, and their read-only calls pause. 96 MiB.
    pub max_response_bytes: usize,
    /// How many calls run side by side. One that waits for its client does not count. Zero counts
    /// as one. 1,024.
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
pub(super) struct BudgetInUse {
    requests: Arc<Pool>,
    pub responses: Arc<Pool>,
    running: Arc<Pool>,
    starting: Mutex<()>,
    #[cfg(feature = "mcp")]
    pub max_sessions: usize,
}

impl BudgetInUse {
    pub fn new(budget: &Budget) -> Arc<Self> {
        Arc::new(Self {
            requests: Pool::new(budget.max_request_bytes),
            responses: Pool::new(budget.max_response_bytes),
            running: Pool::new(budget.max_running_calls),
            starting: Mutex::new(()),
            #[cfg(feature = "mcp")]
            max_sessions: budget.max_sessions,
        })
    }

    /// Room for a request of this size, if there is some now.
    pub fn try_reserve(&self, caller: Caller, bytes: usize) -> Option<Charge> {
        self.requests.try_charge(&caller, bytes.min(self.requests.limit / 2).max(MIN_REQUEST_BYTES))
    }

    /// Waits for room. A large request that waits does not hold back small ones that fit.
    #[cfg(feature = "mcp")]
    pub async fn reserve(&self, caller: Caller, bytes: usize) -> Charge {
        self.requests.wait_for(|| self.try_reserve(caller, bytes)).await
    }

    /// Waits until a call of this caller may run.
    pub async fn slot(&self, caller: Caller) -> Charge {
        loop {
            self.responses.wait_for(|| (!self.awaits_reading(caller)).then_some(())).await;
            let slot = self.running.wait_for(|| self.running.try_charge(&caller, 1)).await;
            // A start can keep the thread busy for milliseconds, as spawning a process does. A
            // thousand in a row would hold up pings, cancellations and timers.
            if self.running.in_use() > BURST {
                let _turn = self.starting.lock().await;
                tokio::task::yield_now().await;
            }
            if !self.awaits_reading(caller) {
                return slot;
            }
        }
    }

    /// Whether the caller has to read responses before any more are made.
    pub fn awaits_reading(&self, caller: Caller) -> bool {
        self.responses.is_overdrawn_by(&caller)
    }

    /// The refusal of a request for which no room came in time.
    pub fn busy(&self) -> ErrorData {
        let limit = self.requests.limit;
        let cause = format!(
            "the server is busy: unanswered requests fill your share of its budget of {limit} bytes. Nothing was done; send this again once earlier calls are answered"
        );
        ErrorData::internal_error(cause, None)
    }
}
