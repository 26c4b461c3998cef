//! A work queue whose jobs can add further jobs. It runs on all cores.

use std::num::NonZero;
use std::sync::{Condvar, LazyLock, Mutex, PoisonError};
use std::{panic, thread};

use crate::fs::disk::locked;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// Runs `first` and every job that `work` adds, newest first. Returns each thread's state.
pub(super) fn run<J: Send, S: Send>(
    first: J,
    new_state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, J, &mut Vec<J>) + Sync,
) -> Vec<S> {
    let (mut state, mut jobs) = (new_state(), Vec::new());
    // A small folder is done before another thread could start.
    work(&mut state, first, &mut jobs);
    if jobs.is_empty() {
        return vec![state];
    }

    let queue = Queue { state: Mutex::new(State { jobs, running: 0 }), changed: Condvar::new() };
    let drain = |mut state| {
        while let Some((job, mut running)) = queue.next() {
            work(&mut state, job, &mut running.added);
        }
        state
    };
    thread::scope(|scope| {
        // If no thread can be started, this one does all the work.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, || drain(new_state())).ok();
        let others: Vec<_> = (1..*CORES).map_while(spawn).collect();
        let mut states = vec![drain(state)];
        states.extend(
            others
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause))),
        );
        states
    })
}

struct Queue<J> {
    state: Mutex<State<J>>,
    changed: Condvar,
}

struct State<J> {
    jobs: Vec<J>,
    running: usize,
}

/// A running job. It ends on drop, so that a panic leaves no thread waiting.
struct RunningJob<'a, J> {
    queue: &'a Queue<J>,
    added: Vec<J>,
}

impl<J> Queue<J> {
    fn next(&self) -> Option<(J, RunningJob<'_, J>)> {
        let waited = self
            .changed
            .wait_while(locked(&self.state), |state| state.jobs.is_empty() && state.running > 0);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        let job = state.jobs.pop()?;
        state.running += 1;
        Some((job, RunningJob { queue: self, added: Vec::new() }))
    }
}

impl<J> Drop for RunningJob<'_, J> {
    fn drop(&mut self) {
        let mut state = locked(&self.queue.state);
        let others_may_wait = state.jobs.is_empty();
        state.jobs.append(&mut self.added);
        state.running -= 1;
        drop(state);
        if others_may_wait {
            self.queue.changed.notify_all();
        }
    }
}
