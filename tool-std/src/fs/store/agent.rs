//! One agent's access to the files, and the locks that all agents share.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use cap_std::fs::Dir;
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio_util::sync::CancellationToken;
use tool_core::Context;

use super::commit;
use super::history::{Budget, Log, Reads, StateDir};
use super::transaction::{Agent, Transaction};
use crate::fs::disk::{FolderLocks, Hashing, Root, RootPath, Version};
use crate::fs::error::{Result, cancelled, cannot_read, check_cancelled, extend};
use crate::fs::settings::Settings;
use crate::fs::walk::Walk;
use crate::heavy::HeavyWork;
use crate::roots::{LastLink, Roots};
use crate::tasks::Tasks;
use crate::{BuildError, BuildErrorKind};

/// The agent of the toolbox itself. Only this agent keeps its identity after a restart.
const FIRST_AGENT: u64 = 0;

const WAITED_FOR_LOCK: &str = "It was waiting for another program's `flock` on the root folder. Try again when that has ended.";

/// A clone is the same agent.
#[derive(Clone)]
pub(crate) struct Store {
    shared: Arc<Shared>,
    pub(super) agent: Arc<Agent>,
    pub(super) tasks: Tasks,
    /// Cancelled once a shutdown has ended this agent's commands.
    pub(super) commands_ended: CancellationToken,
}

struct Shared {
    settings: Settings,
    /// Held throughout every change. A lock per path would not do, since links, case-insensitive
    /// file systems and folder moves give one file several paths.
    write_lock: Mutex<()>,
    /// `None` without a state directory. A change takes this lock last, and a scan takes no other.
    state: Option<(Arc<StateDir>, Arc<Mutex<Log>>)>,
    heavy: HeavyWork,
}

/// The log, locked against this process and all others.
struct LockedLog {
    _folder: FolderLocks,
    log: OwnedMutexGuard<Log>,
}

impl Drop for LockedLog {
    fn drop(&mut self) {
        if let Err(error) = self.log.enforce_budget() {
            tracing::warn!(%error, "cannot keep the state directory within its bound");
        }
    }
}

impl Store {
    /// Opens the roots and the history, and recovers an interrupted change.
    pub(crate) fn open(
        roots: &Roots,
        state: Option<StateDir>,
        settings: Settings,
        warnings: &mut Vec<String>,
    ) -> Result<Self, BuildError> {
        let invalid = |message| BuildError::new(BuildErrorKind::InvalidPath, message);
        let unusable =
            |cause: io::Error| invalid(format!("cannot use the state directory: {cause}"));
        let root = Root::open(roots).map_err(invalid)?;
        let (mut reads, mut opened, mut first_step) = (Reads::in_memory(), None, 0);
        if let Some(state) = state.map(Arc::new) {
            let budget = Budget {
                total: settings.max_state_bytes,
                max_file_bytes: settings.max_undo_bytes as u64,
            };
            let log = Log::open(Arc::clone(&state), &root, budget).map_err(unusable)?;
            reads = Reads::kept_in(&state, budget.total).map_err(unusable)?;
            first_step = log.steps.next_number().map_err(unusable)?;
            opened = Some((state, Arc::new(log.into())));
        }
        let store = Self {
            shared: Arc::new(Shared {
                settings,
                write_lock: Mutex::default(),
                state: opened,
                heavy: HeavyWork::default(),
            }),
            agent: Arc::new(Agent::new(FIRST_AGENT, root, reads, first_step)),
            tasks: Tasks::default(),
            commands_ended: CancellationToken::new(),
        };
        // If another process holds a lock, it is making that change or will recover it.
        let history = store.history();
        let folders =
            [store.writable_roots(), history.iter().map(|(state, _)| &state.folder).collect()]
                .concat();
        if let Some(_locks) = FolderLocks::try_exclusive(&folders) {
            let mut log = history.and_then(|(_, log)| log.try_lock().ok());
            warnings
                .extend(store.recover(log.as_deref_mut()).map(|(Ok(report) | Err(report))| report));
        }
        Ok(store)
    }

    pub(crate) fn for_agent(&self, roots: &Roots) -> Self {
        let (root, first_step) = (self.root().with_roots(roots), self.agent.first_step);
        Self {
            shared: Arc::clone(&self.shared),
            agent: Arc::new(Agent::new(random_id(), root, Reads::in_memory(), first_step)),
            tasks: self.tasks.for_agent(),
            commands_ended: self.commands_ended.child_token(),
        }
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    pub(crate) fn heavy(&self) -> &HeavyWork {
        &self.shared.heavy
    }

    /// The main root, as an absolute path.
    pub(crate) fn root_path(&self) -> &Path {
        self.root().path()
    }

    /// Resolves a path from a model, following every link.
    pub(crate) fn resolve(&self, path: &str) -> Result<RootPath> {
        self.root().resolve(&RootPath::default(), path, LastLink::Follow, &|_| false)
    }

    /// Where a walk starts: at the root, unless a path is given.
    pub(crate) fn resolve_start(&self, path: Option<&str>) -> Result<RootPath> {
        path.filter(|path| !path.is_empty())
            .map_or_else(|| Ok(RootPath::default()), |path| self.resolve(path))
    }

    /// Where a walk for `glob` starts. Without a path, an absolute glob can name another root.
    pub(crate) fn resolve_start_for(&self, path: Option<&str>, glob: &str) -> Result<RootPath> {
        if path.is_some_and(|path| !path.is_empty())
            || Path::new(glob).starts_with(self.root_path())
        {
            return self.resolve_start(path);
        }
        // A root of `/` would match every anchored glob, such as `/src/*.rs`.
        let named = (self.root().roots.all())
            .filter(|root| root.parent().is_some() && Path::new(glob).starts_with(root))
            .max_by_key(|root| root.as_os_str().len());
        Ok(named.map(|root| self.root().key(root)).unwrap_or_default())
    }

    /// Opens a regular file, without counting that as a read of it.
    pub(crate) fn open_untracked(&self, path: &RootPath) -> Result<impl Read + use<>> {
        Ok(self.root().open_file(path)?.0)
    }

    /// Streams a file through `consume`, and records the version that this agent has now seen.
    pub(crate) fn read<T>(
        &self,
        path: &RootPath,
        cx: &Context,
        consume: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<(T, Version)> {
        let known = self.agent.reads.get(path);
        let mut source = Hashing::new(Cancellable::new(self.open_untracked(path)?, cx));
        let value = consume(&mut source);
        let outcome = value.and_then(|value| {
            Ok((value, source.finish().map_err(|cause| cannot_read(path, cause))?))
        });
        check_cancelled(cx)?;
        let (value, version) = outcome?;

        // A change that this agent made meanwhile is newer than what was read.
        self.agent.reads.set_if(path, Some(version), |now| now == known);
        Ok((value, version))
    }

    /// Waits for the write lock without blocking a thread, and then runs `work` on the blocking
    /// pool.
    pub(crate) async fn change<T: Send + 'static>(
        &self,
        cx: &Context,
        work: impl FnOnce(Transaction<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (store, cx) = (self.clone(), cx.clone());
        let change = self.tasks.spawn(async move {
            let _write_lock = tokio::select! {
                biased;
                write_lock = store.shared.write_lock.lock() => write_lock,
                () = cx.cancelled() => return Err(cancelled()),
            };
            let roots = store.writable_roots();
            let locks = tokio::select! {
                biased;
                locks = async { (FolderLocks::exclusive(&roots).await, store.lock_log().await) } => locks,
                () = cx.cancelled() => return Err(extend(cancelled(), WAITED_FOR_LOCK)),
            };
            let store = store.clone();
            cx.blocking(move |cx| {
                let (_roots, mut locked) = locks;
                let mut log = locked.as_mut().map(|locked| &mut *locked.log);
                // Another process may have died in a change since this one started.
                let recovered = store.recover(log.as_deref_mut()).and_then(Result::ok);
                let notes = recovered.iter().cloned().collect();
                let state = store.state().map(|state| &state.folder);
                work(Transaction::new(&store.agent, store.settings(), state, log, cx, notes)).map_err(
                    |error| recovered.iter().fold(error, |error, report| extend(error, report)),
                )
            })
            .await
        });
        change.await
    }

    /// Waits until this agent's changes are made or taken back, and its commands are recorded. The
    /// caller has ended the commands.
    pub(crate) async fn shutdown(&self) {
        self.commands_ended.cancel();
        self.tasks.wait().await;
    }

    /// Runs `work` on the blocking pool with the log locked. `None` if no history is kept, or the
    /// call is cancelled first.
    #[cfg(feature = "shell")]
    pub(super) async fn with_log<T: Send + 'static>(
        &self,
        cx: &Context,
        work: impl FnOnce(&mut Log, &Root, &Context) -> T + Send + 'static,
    ) -> Option<T> {
        let locked = tokio::select! {
            biased;
            locked = self.lock_log() => locked?,
            () = cx.cancelled() => return None,
        };
        let store = self.clone();
        let work = move |cx: &Context| {
            let mut locked = locked;
            // A scan must not see half of a change whose process has died.
            let roots = FolderLocks::try_exclusive(&store.writable_roots());
            if roots.is_some() || locked.log.pending().is_some() {
                store.recover(Some(&mut locked.log));
            }
            drop(roots);
            work(&mut locked.log, store.root(), cx)
        };
        Some(cx.blocking(work).await)
    }

    fn state(&self) -> Option<&StateDir> {
        self.shared.state.as_ref().map(|(state, _)| &**state)
    }

    /// `None` where no history is kept.
    fn history(&self) -> Option<&(Arc<StateDir>, Arc<Mutex<Log>>)> {
        self.shared.state.as_ref().filter(|_| self.settings().max_undo_bytes > 0)
    }

    async fn lock_log(&self) -> Option<LockedLog> {
        let (state, log) = self.history()?;
        let log = Arc::clone(log).lock_owned().await;
        Some(LockedLog { _folder: FolderLocks::exclusive(&[&state.folder]).await, log })
    }

    fn writable_roots(&self) -> Vec<&Dir> {
        self.root().roots.writable().iter().map(|folder| self.root().handle(folder)).collect()
    }

    /// Leaves the tree all old or all new after a kill, and the log in step with it.
    fn recover(&self, log: Option<&mut Log>) -> Option<Result<String, String>> {
        let pending = log.as_ref().and_then(|log| log.pending());
        let announced = pending.as_ref().map(|pending| pending.paths()).unwrap_or_default();
        let (root, allow_git) = (self.root(), self.settings().allow_git_changes);
        let recover = |folder| commit::recover(root, folder, allow_git, &announced);
        let report = recover((&root.dir, root.path()))
            .or_else(|| self.state().and_then(|state| recover((&state.folder, &state.path))));
        if let Some(Err(error)) = log.map(|log| log.recover(root, pending)) {
            tracing::warn!(%error, "cannot recover an interrupted step of the history");
        }
        report
    }

    /// Prepares a walk of the file or folder at `start`.
    pub(crate) fn walk<'a>(&'a self, start: &'a RootPath, cx: &'a Context) -> Result<Walk<'a>> {
        Walk::new(self.root(), start, cx)
    }

    fn root(&self) -> &Root {
        &self.agent.root
    }
}

/// Random, since other processes write to the same history. Any JSON reader takes 53 bits.
pub(super) fn random_id() -> u64 {
    (RandomState::new().hash_one(()) >> 11).max(FIRST_AGENT + 1)
}

/// A reader that fails once the call is cancelled, so that a huge file does not outlast it.
pub(crate) struct Cancellable<'a, R> {
    source: R,
    cx: &'a Context,
}

impl<'a, R> Cancellable<'a, R> {
    pub(crate) fn new(source: R, cx: &'a Context) -> Self {
        Self { source, cx }
    }
}

impl<R: Read> Read for Cancellable<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        check_cancelled(self.cx).map_err(io::Error::other)?;
        self.source.read(buffer)
    }
}
