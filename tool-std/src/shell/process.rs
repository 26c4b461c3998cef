//! One running command, and the task that monitors it until all its processes have exited.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, mpsc, watch};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::lifetime::Lease;
use super::output::{Capture, Excerpt, Source, pieces};
use super::platform::{Channel, Processes, Spawned};
use super::proxy::Serving;
use super::sandbox::Confinement;
use super::scratch::AgentTmp;
use super::watcher::{Ending, GRACE, Watcher};
use crate::lock::lock;

/// How long the end of the output is waited for, since a process that escaped may hold the pipes.
const DRAIN: Duration = Duration::from_millis(250);
/// The most that a pipe holds on Linux, unless the superuser enlarges it.
const LARGEST_PIPE: usize = 1 << 20;
const READ_SIZE: usize = 64 * 1024;
/// How many inputs may wait for a program that does not read.
const QUEUED_INPUTS: usize = 16;

/// What a command wrote since the last report, and how it ended, if it has.
pub(super) struct Snapshot {
    pub(super) ending: Option<Ending>,
    pub(super) output: Excerpt,
}

/// A shell that was just started, and what it holds until it ends.
pub(super) struct Launch {
    pub(super) shell: Spawned,
    pub(super) capture: Capture,
    pub(super) confinement: Option<Arc<Confinement>>,
    pub(super) tmp: Arc<AgentTmp>,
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
    on_terminal: bool,
}

/// Kills immediately, since the runtime that would stop it gracefully may never run again.
impl Drop for Process {
    fn drop(&mut self) {
        lock(&self.shared.processes).iter().for_each(|processes| processes.kill());
    }
}

impl Process {
    pub(super) fn watch(launch: Launch) -> Self {
        let Launch { shell, capture, confinement, tmp, lease, time_limit, job_slot, proxy } =
            launch;
        let Spawned { mut child, processes, stdout, stderr, terminal } = shell;
        let (processes, (input, typed)) = (Arc::new(processes), mpsc::channel(QUEUED_INPUTS));
        let shared = Arc::new(Shared {
            processes: Some(Arc::clone(&processes)).into(),
            capture: capture.into(),
            input,
            on_terminal: terminal.is_some(),
        });
        let mut watcher = Watcher::new(processes);
        let (stop, (publish, ending)) = (lease.stop.clone(), watch::channel(None));
        let streams = CloseOnDrop(Arc::clone(&shared));
        tokio::spawn(async move {
            let ending = {
                let exchange = streams.0.exchange(&stdout, stderr.as_ref(), typed);
                let wait = async {
                    let wait = watcher.wait(&mut child, time_limit, &lease.stop);
                    let Some(confinement) = &confinement else { return wait.await };
                    let ended = CancellationToken::new();
                    let wait = async {
                        let _on_return = ended.drop_guard_ref();
                        wait.await
                    };
                    tokio::join!(wait, confinement.guard(&ended)).0
                };
                tokio::pin!(exchange, wait);
                tokio::select! {
                    () = &mut exchange => wait.await,
                    ending = &mut wait => {
                        drop(terminal);
                        let _still_open = timeout(DRAIN, exchange).await;
                        ending
                    }
                }
            };
            streams.0.read_rest(Some(&stdout), Source::Stdout).await;
            streams.0.read_rest(stderr.as_ref(), Source::Stderr).await;
            drop((watcher, streams, stdout, stderr, proxy, confinement, job_slot, tmp));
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

    /// Completes when all the command's processes have exited.
    pub(super) fn ended(&self) -> impl Future<Output = ()> + Send + use<> {
        let mut ending = self.ending.clone();
        async move {
            let _runtime_gone = ending.wait_for(Option::is_some).await.is_err();
        }
    }

    pub(super) fn ending(&self) -> Option<Ending> {
        // A runtime that shuts down drops the watching task, which kills but publishes nothing.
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

    pub(super) fn snapshot(&self) -> Snapshot {
        let ending = self.ending();
        Snapshot { ending, output: self.capture().take(ending.is_none()) }
    }
}

impl Shared {
    /// Passes input and output on, until the output ends.
    async fn exchange(
        &self,
        stdout: &Channel,
        stderr: Option<&Channel>,
        mut typed: mpsc::Receiver<Vec<u8>>,
    ) {
        let write = async {
            while let Some(keys) = typed.recv().await {
                let _terminal_closed = stdout.write_all(&keys).await;
            }
        };
        let read = async {
            tokio::join!(self.read(Some(stdout), Source::Stdout), self.read(stderr, Source::Stderr),)
        };
        tokio::select! {
            _ = read => {}
            () = write => {}
        }
    }

    async fn read(&self, channel: Option<&Channel>, source: Source) {
        let Some(channel) = channel else { return };
        let mut buffer = vec![0; READ_SIZE];
        while let Ok(length @ 1..) = channel.read(&mut buffer).await {
            for piece in pieces(&buffer[..length], self.on_terminal) {
                let answers = lock(&self.capture).push(source, piece);
                if !answers.is_empty() {
                    let _not_reading = self.input.try_send(answers);
                }
                // A flood on one pipe must starve neither the other nor the timers.
                tokio::task::yield_now().await;
            }
        }
    }

    /// Reads the output still in the pipe, which a busy host may not have read within [`DRAIN`].
    async fn read_rest(&self, channel: Option<&Channel>, source: Source) {
        let Some(channel) = channel else { return };
        let (mut buffer, mut total) = (vec![0; READ_SIZE], 0);
        while let Ok(length @ 1..) = channel.try_read(&mut buffer) {
            for (index, piece) in pieces(&buffer[..length], self.on_terminal).enumerate() {
                // Each further piece follows a repeat code, which can stand for a whole buffer.
                total += if index == 0 { length } else { READ_SIZE };
                lock(&self.capture).push(source, piece);
                if total >= LARGEST_PIPE {
                    return;
                }
                tokio::task::yield_now().await;
            }
        }
    }
}

/// Closes a command's descriptors and its kept output when the watching task ends or is dropped.
struct CloseOnDrop(Arc<Shared>);

impl Drop for CloseOnDrop {
    fn drop(&mut self) {
        lock(&self.0.processes).take();
        lock(&self.0.capture).finish();
    }
}
