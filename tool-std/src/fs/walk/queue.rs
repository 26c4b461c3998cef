//! A work queue whose jobs can add further jobs. It runs on all cores.

use std::num::NonZero;
use std::sync::mpsc::{self, Sender};
use std::sync::{LazyLock, Mutex};
use std::{panic, thread};

use crate::lock::lock;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// The right to run one job. The channel closes once none is waiting or held, even after a panic.
#[derive(Clone)]
struct Turn(Sender<Turn>);

/// Runs `first` and every job that `work` adds, newest first. Returns each thread's state.
pub(super) fn run<J: Send, S: Send>(
    first: J,
    new_state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, J, &mut Vec<J>) + Sync,
) -> Vec<S> {
    let (sender, turns) = mpsc::channel();
    let (stack, turns) = (Mutex::new(Vec::new()), Mutex::new(turns));
    let run_job = |state: &mut S, job, turn: Turn| {
        let mut added = Vec::new();
        work(state, job, &mut added);
        let count = added.len();
        lock(&stack).append(&mut added);
        (0..count).for_each(|_| drop(turn.0.send(turn.clone())));
    };
    let next = || {
        let turn = lock(&turns).recv().ok()?;
        Some((lock(&stack).pop()?, turn))
    };
    let drain = |mut state| {
        while let Some((job, turn)) = next() {
            run_job(&mut state, job, turn);
        }
        state
    };

    let mut state = new_state();
    run_job(&mut state, first, Turn(sender));
    // A small folder is done before another thread could start.
    let threads = if lock(&stack).is_empty() { 1 } else { *CORES };
    thread::scope(|scope| {
        // If no thread can be started, this one does all the work.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, || drain(new_state())).ok();
        let others: Vec<_> = (1..threads).map_while(spawn).collect();
        let joined = others.into_iter().map(thread::ScopedJoinHandle::join);
        let joined = joined.map(|state| state.unwrap_or_else(|cause| panic::resume_unwind(cause)));
        [drain(state)].into_iter().chain(joined).collect()
    })
}
