//! One running command, and the task that watches over it until nothing of it is left.

use std::future;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tokio::process::Child;
use tokio::sync::{OwnedSemaphorePermit, mpsc, watch};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::lifetime::Lease;
use super::lock;
use super::output::{Capture, Excerpt, Source};
use super::platform::{Channel, Processes, Spawned};
use super::proxy::Serving;
use super::scratch::Scratch;

/// How long children may outlive the shell, since it does not wait for the reader in `>(..)`.
const LINGER: Duration = Duration::from_millis(250);
/// How long processes get to obey a signal. Two of these fit in the registry's grace.
const GRACE: Duration = Duration::from_millis(500);
/// How long the pipes are read after that, in case a process outside the session holds them.
const DRAIN: Duration = Duration::from_millis(250);
/// How many inputs may wait for a program that does not read.
const QUEUED_INPUTS: usize = 16;

/// How a command ended.
#[derive(Clone, Copy, Debug)]
pub(super) enum Ending {
    Exited { status: ExitStatus, left_processes: bool },
    TimedOut(Duration),
    Stopped,
}

/// What a command wrote since the last look, and how it ended, if it has.
pub(super) struct Look {
    pub(super) ending: Option<Ending>,
    pub(super) output: Excerpt,
}

/// A shell that was just started, and what it holds until it ends.
pub(super) struct Launch {
    pub(super) shell: Spawned,
    pub(super) capture: Capture,
    pub(super) scratch: Scratch,
    pub(super) lease: Lease,
    pub(super) time_limit: Option<Duration>,
    pub(super) job_slot: Option<OwnedSemaphorePermit>,
    pub(super) proxy: Option<Serving>,
}

/// A command that was started. Dropping it kills the command.
pub(super) struct Process {
    shared: Arc<Shared>,
    stop: CancellationToken,
    ending: watch::Receiver<Option<Ending>>,
}

struct Shared {
    /// Taken when the command is over, which closes its descriptors.
    processes: Mutex<Option<Arc<Processes>>>,
    capture: Mutex<Capture>,
    input: mpsc::Sender<Vec<u8>>,
}

/// Kills at once, since a runtime that would do it gently may never run again.
impl Drop for Process {
    fn drop(&mut self) {
        lock(&self.shared.processes).iter().for_each(|processes| processes.kill());
    }
}

impl Process {
    pub(super) fn watch(launch: Launch) -> Self {
        let Launch { shell, capture, scratch, lease, time_limit, job_slot, proxy } = launch;
        let Spawned { mut child, processes, stdout, stderr } = shell;
        let (processes, (input, typed)) = (Arc::new(processes), mpsc::channel(QUEUED_INPUTS));
        let shared = Arc::new(Shared {
            processes: Some(Arc::clone(&processes)).into(),
            capture: capture.into(),
            input,
        });
        let mut watcher = Watcher { shared: Arc::clone(&shared), processes, is_over: false };
        let (stop, (publish, ending)) = (lease.stop.clone(), watch::channel(None));
        let streams = Arc::clone(&shared);
        tokio::spawn(async move {
            let ending = {
                let exchange = streams.exchange(stdout, stderr, typed);
                let wait = watcher.wait(&mut child, time_limit, &lease.stop);
                tokio::pin!(exchange, wait);
                tokio::select! {
                    () = &mut exchange => wait.await,
                    ending = &mut wait => {
                        let _still_open = timeout(DRAIN, exchange).await;
                        ending
                    }
                }
            };
            drop((watcher, proxy));
            scratch.remove().await;
            drop(job_slot);
            publish.send_replace(Some(ending));
            let _reaped = timeout(GRACE, child.wait()).await;
            drop(lease);
        });
        Self { shared, stop, ending }
    }

    /// Asks the command to stop, and kills it if it does not.
    pub(super) fn stop(&self) {
        self.stop.cancel();
    }

    /// Kills the command, and blocks until the signals are sent.
    pub(super) fn kill_now(&self) {
        if let Some(processes) = lock(&self.shared.processes).clone() {
            processes.kill();
            processes.flush_signals();
        }
    }

    /// Completes when nothing of the command is left.
    pub(super) async fn ended(&self) {
        let _runtime_gone = self.ending.clone().wait_for(Option::is_some).await.is_err();
    }

    pub(super) fn ending(&self) -> Option<Ending> {
        // The watching task goes without a word when its runtime does, and kills as it goes.
        let unwatched = self.ending.has_changed().is_err();
        self.ending.borrow().or(unwatched.then_some(Ending::Stopped))
    }

    /// Queues `keys` for the command's terminal.
    pub(super) fn type_in(&self, keys: Vec<u8>) -> Result<(), mpsc::error::TrySendError<Vec<u8>>> {
        self.shared.input.try_send(keys)
    }

    pub(super) fn capture(&self) -> MutexGuard<'_, Capture> {
        lock(&self.shared.capture)
    }

    pub(super) fn look(&self) -> Look {
        let ending = self.ending();
        Look { ending, output: self.capture().take(ending.is_none()) }
    }
}

impl Shared {
    /// Passes input and output on, until the output ends.
    async fn exchange(
        &self,
        stdout: Channel,
        stderr: Option<Channel>,
        mut typed: mpsc::Receiver<Vec<u8>>,
    ) {
        let write = async {
            while let Some(keys) = typed.recv().await {
                let _terminal_closed = stdout.write_all(&keys).await;
            }
        };
        let read = async {
            tokio::join!(
                self.read(Some(&stdout), Source::Stdout),
                self.read(stderr.as_ref(), Source::Stderr),
            )
        };
        tokio::select! {
            _ = read => {}
            () = write => {}
        }
    }

    async fn read(&self, channel: Option<&Channel>, source: Source) {
        let Some(channel) = channel else { return };
        let mut buffer = vec![0; 64 * 1024];
        while let Ok(length @ 1..) = channel.read(&mut buffer).await {
            let answers = lock(&self.capture).push(source, &buffer[..length]);
            if !answers.is_empty() {
                let _not_reading = self.input.try_send(answers);
            }
            // A flood on one pipe must starve neither the other nor the timers.
            tokio::task::yield_now().await;
        }
    }
}

/// The watching task's hold on a command. It has the last word on its processes.
struct Watcher {
    shared: Arc<Shared>,
    processes: Arc<Processes>,
    is_over: bool,
}

impl Drop for Watcher {
    fn drop(&mut self) {
        if !self.is_over {
            self.processes.kill();
            self.processes.flush_signals();
        }
        lock(&self.shared.processes).take();
        lock(&self.shared.capture).finish();
    }
}

impl Watcher {
    /// Waits for the shell to exit or for a reason to end it, and then ends whatever still runs.
    async fn wait(
        &mut self,
        child: &mut Child,
        limit: Option<Duration>,
        stop: &CancellationToken,
    ) -> Ending {
        let time_up = async {
            let Some(limit) = limit else { return future::pending().await };
            sleep(limit).await;
            limit
        };
        let exit = tokio::select! {
            biased;
            status = self.processes.shell_status(child) => status.or(Err(Ending::Stopped)),
            () = stop.cancelled() => Err(Ending::Stopped),
            limit = time_up => Err(Ending::TimedOut(limit)),
        };
        let ending = match exit {
            Ok(status) => {
                Ending::Exited { status, left_processes: !self.empties(child, LINGER).await }
            }
            Err(ending) => ending,
        };
        if !matches!(ending, Ending::Exited { left_processes: false, .. }) {
            self.processes.terminate();
            if !self.empties(child, GRACE).await {
                self.processes.kill();
                self.empties(child, GRACE).await;
            }
        }
        self.is_over = true;
        ending
    }

    /// Whether every process exits within `patience`.
    async fn empties(&self, child: &mut Child, patience: Duration) -> bool {
        timeout(patience, self.processes.all_exited(child)).await.is_ok()
    }
}
