//! One running command, and the task that watches over it until nothing of it is left.

use std::process::ExitStatus;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{future, io};

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};
use tokio::sync::{OwnedSemaphorePermit, watch};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::capture::{Capture, Stream};
use super::lifetime::Lease;
use super::platform::Session;
use super::scratch::Scratch;

/// How long children may outlive the shell, since it does not wait for the reader in `>(..)`.
const LINGER: Duration = Duration::from_millis(250);
/// How long processes get to obey a signal. Two of these fit in the registry's grace.
const GRACE: Duration = Duration::from_millis(500);
/// How long the pipes are read after that, in case a process outside the session holds them.
const DRAIN: Duration = Duration::from_millis(250);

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
    pub(super) stdout: String,
    pub(super) stderr: String,
}

/// All that a command needs to start.
pub(super) struct Launch {
    pub(super) command: Command,
    pub(super) scratch: Scratch,
    pub(super) lease: Lease,
    pub(super) time_limit: Option<Duration>,
    pub(super) job_slot: Option<OwnedSemaphorePermit>,
}

/// A command that was started. Dropping it kills the command.
pub(super) struct Process {
    shared: KillOnDrop,
    stop: CancellationToken,
    ending: watch::Receiver<Option<Ending>>,
}

struct Shared {
    /// Taken when the command is over, since its id may then go to another process.
    session: Mutex<Option<Session>>,
    capture: Mutex<Capture>,
}

/// Kills at once, since a runtime that would do it gently may never run again.
struct KillOnDrop(Arc<Shared>);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        self.0.signal(Session::kill);
    }
}

impl Process {
    pub(super) fn start(launch: Launch) -> io::Result<Self> {
        let Launch { mut command, scratch, lease, time_limit, job_slot } = launch;
        let (child, session) = Session::spawn(&mut command)?;
        let shared = Arc::new(Shared { session: Some(session).into(), capture: Mutex::default() });
        let (publish, ending) = watch::channel(None);
        let (stop, watched) = (lease.stop.clone(), Watched(Arc::clone(&shared)));
        tokio::spawn(async move {
            let ending = watched.run(child, time_limit, &lease.stop).await;
            let _removed = tokio::task::spawn_blocking(|| drop(scratch)).await;
            drop(job_slot);
            publish.send_replace(Some(ending));
            drop(lease);
        });
        Ok(Self { shared: KillOnDrop(shared), stop, ending })
    }

    /// Asks the command to stop, and kills it if it does not.
    pub(super) fn stop(&self) {
        self.stop.cancel();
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

    pub(super) fn look(&self) -> Look {
        let ending = self.ending();
        let (stdout, stderr) = lock(&self.shared.0.capture).take(ending.is_none());
        Look { ending, stdout, stderr }
    }
}

/// The watching task's hold on a command. It has the last word on the session.
struct Watched(Arc<Shared>);

impl Drop for Watched {
    fn drop(&mut self) {
        self.0.signal(Session::kill);
        lock(&self.0.session).take();
    }
}

impl Watched {
    async fn run(
        self,
        mut child: Child,
        limit: Option<Duration>,
        stop: &CancellationToken,
    ) -> Ending {
        let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
        let read = async {
            tokio::join!(
                self.0.read(stdout, |capture| &mut capture.stdout),
                self.0.read(stderr, |capture| &mut capture.stderr),
            )
        };
        let wait = self.0.wait(&mut child, limit, stop);
        tokio::pin!(read, wait);
        tokio::select! {
            _ = &mut read => wait.await,
            ending = &mut wait => {
                let _still_open = timeout(DRAIN, read).await;
                ending
            }
        }
    }
}

impl Shared {
    async fn read(
        &self,
        pipe: Option<impl AsyncRead + Unpin>,
        to: fn(&mut Capture) -> &mut Stream,
    ) {
        let Some(mut pipe) = pipe else { return };
        let mut buffer = vec![0; 64 * 1024];
        while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
            to(&mut lock(&self.capture)).push(&buffer[..length]);
            // A flood on one pipe must starve neither the other nor the timers.
            tokio::task::yield_now().await;
        }
    }

    /// Waits for the shell to exit or for a reason to end it, and then ends whatever still runs.
    async fn wait(
        &self,
        shell: &mut Child,
        limit: Option<Duration>,
        stop: &CancellationToken,
    ) -> Ending {
        let time_up = async {
            let Some(limit) = limit else { return future::pending().await };
            sleep(limit).await;
            limit
        };
        let ending = tokio::select! {
            biased;
            status = shell.wait() => match status {
                Ok(status) => Ending::Exited { status, left_processes: !self.empties(LINGER).await },
                Err(_reaped_by_the_host) => Ending::Stopped,
            },
            () = stop.cancelled() => Ending::Stopped,
            limit = time_up => Ending::TimedOut(limit),
        };
        if !matches!(ending, Ending::Exited { left_processes: false, .. }) {
            self.signal(Session::terminate);
            let _reaped = tokio::join!(timeout(2 * GRACE, shell.wait()), async {
                if !self.empties(GRACE).await {
                    self.signal(Session::kill);
                    self.empties(GRACE).await;
                }
            });
        }
        ending
    }

    /// Whether every process exits within `patience`.
    async fn empties(&self, patience: Duration) -> bool {
        let (deadline, mut pause) = (Instant::now() + patience, Duration::from_millis(2));
        while !lock(&self.session).as_ref().is_none_or(Session::is_empty) {
            let left = deadline.saturating_duration_since(Instant::now());
            if left.is_zero() {
                return false;
            }
            sleep(pause.min(left)).await;
            pause *= 2;
        }
        lock(&self.session).take();
        true
    }

    fn signal(&self, send: fn(&Session)) {
        lock(&self.session).iter().for_each(send);
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
