//! A count of bytes in use, with a limit. Unlike a semaphore, it can be overdrawn.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use tokio::sync::Notify;

pub(super) struct Pool {
    pub(super) limit: usize,
    used: AtomicUsize,
    released: Notify,
}

impl Pool {
    pub(super) fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, used: AtomicUsize::new(0), released: Notify::new() })
    }

    pub(super) fn is_full(&self) -> bool {
        self.used.load(SeqCst) > self.limit
    }

    /// Takes `bytes` even if they do not fit.
    pub(super) fn charge(self: &Arc<Self>, bytes: usize) -> Charge {
        self.used.fetch_add(bytes, SeqCst);
        Charge { pool: Arc::clone(self), bytes }
    }

    /// Takes `bytes` if they fit, or if nothing else is in use.
    pub(super) fn try_charge(self: &Arc<Self>, bytes: usize) -> Option<Charge> {
        let add =
            |used: usize| used.checked_add(bytes).filter(|&sum| sum <= self.limit || used == 0);
        self.used.fetch_update(SeqCst, SeqCst, add).ok()?;
        Some(Charge { pool: Arc::clone(self), bytes })
    }

    /// Tries `attempt` now, and again whenever bytes are given back.
    pub(super) async fn wait_for<T>(&self, attempt: impl Fn() -> Option<T>) -> T {
        loop {
            let released = self.released.notified();
            if let Some(outcome) = attempt() {
                return outcome;
            }
            released.await;
        }
    }
}

/// Bytes of a pool, which are given back when this is dropped.
pub(super) struct Charge {
    pool: Arc<Pool>,
    bytes: usize,
}

impl Charge {
    /// Gives back all but `bytes`.
    pub(super) fn shrink_to(&mut self, bytes: usize) {
        let surplus = self.bytes.saturating_sub(bytes);
        self.bytes -= surplus;
        self.pool.used.fetch_sub(surplus, SeqCst);
        self.pool.released.notify_waiters();
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}
