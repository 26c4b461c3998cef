//! Holds the engine to a script's limits, from the callbacks that it makes while the script runs.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rquickjs::promise::PromiseHookType;
use rquickjs::{ArrayBuffer, Ctx, Persistent, Runtime, Value};

use super::Limits;
use super::failure::Failure;
use crate::Context;

/// How much of its thread's stack a script may use.
pub(super) const MAX_STACK_BYTES: usize = 4 << 20;

/// How many interruptions a script may survive before its thread is put to sleep.
const MAX_INTERRUPTIONS: usize = 1000;

thread_local! {
    /// The rejected promises of this thread's script that nothing has handled yet. They are not in
    /// the guard, which must be `Send` if any crate turns on the feature `parallel` of rquickjs.
    static UNHANDLED: RefCell<Vec<Persistent<Value<'static>>>> = RefCell::default();
}

/// Clones share the state.
#[derive(Clone)]
pub(super) struct Guard {
    limits: Limits,
    stop: Context,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    queued: Vec<Request>,
    queued_bytes: usize,
    calls: usize,
    /// A limit that the script has passed. Catching the exception does not help it.
    passed_limit: Option<Failure>,
}

impl Guard {
    /// The script is interrupted once `stop` is cancelled.
    pub fn install(runtime: &Runtime, limits: Limits, stop: Context) -> Self {
        let guard = Self { limits, stop, state: Arc::default() };
        // To QuickJS, a limit of zero is no limit.
        runtime.set_memory_limit(limits.max_memory_bytes.max(1));
        runtime.set_max_stack_size(MAX_STACK_BYTES);

        let (this, mut interruptions) = (guard.clone(), 0);
        runtime.set_interrupt_handler(Some(Box::new(move || {
            let must_stop = this.must_stop();
            interruptions += usize::from(must_stop);
            if interruptions > MAX_INTERRUPTIONS {
                sleep_forever();
            }
            must_stop
        })));
        let this = guard.clone();
        runtime.set_promise_hook(Some(Box::new(move |js, event, _, _| {
            if matches!(event, PromiseHookType::Init) {
                this.check_heap(&js);
            }
        })));
        runtime.set_host_promise_rejection_tracker(Some(Box::new(|js, promise, _, is_handled| {
            note_rejection(Persistent::save(&js, promise), is_handled);
        })));
        guard
    }

    pub fn must_stop(&self) -> bool {
        self.stop.is_cancelled() || self.state().passed_limit.is_some()
    }

    /// Queues a call unless it passes a limit. Its text is outside the engine's heap, and so is
    /// counted here.
    pub fn queue(&self, request: Request) -> bool {
        let mut state = self.state();
        state.calls += 1;
        state.queued_bytes += request.name.len() + request.arguments.len();
        let failure = if state.calls > self.limits.max_calls {
            let most = self.limits.max_calls;
            Failure::new(format!("it passed its limit of {most} calls; split the job"))
        } else if state.queued_bytes > self.limits.max_memory_bytes {
            Failure::out_of_memory(&self.limits)
        } else {
            state.queued.push(request);
            return true;
        };
        state.passed_limit.get_or_insert(failure.at(request.line));
        false
    }

    /// The calls to run next, if there are any and the script may go on.
    pub fn take_requests(&self) -> Option<Vec<Request>> {
        let mut state = self.state();
        state.queued_bytes = 0;
        let may_run = !state.queued.is_empty() && state.passed_limit.is_none();
        may_run.then(|| std::mem::take(&mut state.queued))
    }

    /// Lets go of the runtime's values, which must not outlive it, and gives the limit that was passed.
    pub fn finish(&self) -> Option<Failure> {
        UNHANDLED.take();
        self.state().passed_limit.take()
    }

    /// On a full heap, QuickJS drops the rest of an async function without an error.
    fn check_heap(&self, js: &Ctx<'_>) {
        if ArrayBuffer::new_copy(js.clone(), [0_u8; 4096]).is_err() {
            js.catch();
            let failure = Failure::out_of_memory(&self.limits);
            self.state().passed_limit.get_or_insert(failure);
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn first_unhandled() -> Option<Persistent<Value<'static>>> {
    UNHANDLED.with_borrow(|unhandled| unhandled.first().cloned())
}

fn note_rejection(promise: Persistent<Value<'static>>, is_handled: bool) {
    UNHANDLED.with_borrow_mut(|unhandled| {
        if !is_handled {
            unhandled.push(promise);
        } else if let Some(index) = unhandled.iter().rposition(|other| *other == promise) {
            unhandled.remove(index);
        }
    });
}

/// Some built-ins turn an interruption into a rejected promise, so a loop around one never ends.
/// A thread cannot be killed, but this way it takes no more processor time.
fn sleep_forever() -> ! {
    loop {
        std::thread::park();
    }
}

/// A call that a script has made.
pub(super) struct Request {
    pub name: String,
    pub arguments: String,
    pub line: Option<usize>,
}
