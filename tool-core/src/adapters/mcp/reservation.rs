//! What one request holds of the budget.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::Poll;
use std::time::Duration;

use serde::Serialize;

use super::budget::{BudgetInUse, Charge};
use crate::Context;
use crate::adapters::lock::lock;

/// The handler has it while the call runs, and the transport until the response is written.
pub(super) struct Reservation {
    budget: Arc<BudgetInUse>,
    request: Charge,
    /// Empty while the call waits for its turn or for its client.
    slot: Mutex<Option<Charge>>,
    response: OnceLock<Arc<Charge>>,
    /// How long the transport keeps the response even once it is sent.
    response_kept: Duration,
}

impl Reservation {
    pub fn new(budget: &Arc<BudgetInUse>, request: Charge, response_kept: Duration) -> Arc<Self> {
        let (budget, slot, response) = (Arc::clone(budget), Mutex::default(), OnceLock::new());
        Arc::new(Self { budget, request, slot, response, response_kept })
    }

    /// Runs `call` when the budget lets it, or at once when `cx` is cancelled, so that it winds up.
    ///
    /// A response's size is known only when it is made, so a call that `may_pause` is not polled
    /// while its caller has too many unread. Other calls run to their end once they have begun.
    pub async fn run<F: Future>(&self, call: F, cx: &Context, may_pause: bool) -> F::Output {
        let mut call = pin!(call);
        loop {
            cx.unless_cancelled(self.take_slot()).await;
            let until_paused = poll_fn(|task| {
                if may_pause
                    && self.budget.awaits_reading(self.request.caller)
                    && !cx.is_cancelled()
                {
                    return Poll::Ready(None);
                }
                call.as_mut().poll(task).map(Some)
            });
            let output = until_paused.await;
            self.release_slot();
            if let Some(output) = output {
                return output;
            }
        }
    }

    /// Lets another call run during `waiting`.
    pub async fn without_slot<F: Future>(&self, waiting: F) -> F::Output {
        self.release_slot();
        let output = waiting.await;
        self.take_slot().await;
        output
    }

    /// Counts the response against the budget, whether or not it fits.
    pub fn charge_response(&self, response: &impl Serialize) {
        let bytes = serde_json::to_vec(response).map_or(0, |json| json.len());
        let charge = Arc::new(self.budget.responses.charge(&self.request.caller, bytes));
        self.response.get_or_init(|| Arc::clone(&charge));
        if !self.response_kept.is_zero() {
            let kept = tokio::time::sleep(self.response_kept);
            tokio::spawn(async move {
                kept.await;
                drop(charge);
            });
        }
    }

    async fn take_slot(&self) {
        let slot = self.budget.slot(self.request.caller).await;
        *lock(&self.slot) = Some(slot);
    }

    fn release_slot(&self) {
        *lock(&self.slot) = None;
    }
}
