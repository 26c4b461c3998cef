//! The one layer between the tools and the disk.

#[cfg(feature = "shell")]
mod commands;
mod commit;
mod history;
mod listing;
mod lock;
mod node;
mod os;
mod path;
mod queue;
mod reads;
mod root;
mod state;
mod stored_name;
mod suggest;
mod transaction;
mod version;
mod walk;

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cap_std::fs::Dir;
use tokio_util::sync::CancellationToken;
use tool_core::Context;

use self::history::{History, InMemory, OnDisk, Storage};
pub(super) use self::listing::EntryKind;
use self::lock::FolderLocks;
pub(super) use self::node::{File, Node};
pub(super) use self::os::Attributes;
pub(super) use self::path::{RootPath, printable};
use self::reads::Reads;
use self::root::Root;
use self::state::State;
pub(super) use self::transaction::{Direction, Reverted, Transaction};
use self::version::Hashing;
pub(super) use self::version::Version;
pub(super) use self::walk::{Entry, MAX_GLOB_BYTES, Walk};
use super::Settings;
use super::error::{Result, cancelled, cannot_read, check_cancelled, extend};
use crate::heavy::HeavyWork;
pub(super) use crate::roots::LastLink;
use crate::roots::Roots;
use crate::tasks::Tasks;
use crate::{BuildError, BuildErrorKind};

/// The agent of the toolbox itself. Only this agent keeps its identity after a restart.
const FIRST_AGENT: u64 = 0;

const WAITED_FOR_LOCK: &str = "It was waiting for another program's `flock` on the root folder. Try again when that has ended.";

/// One agent's access to the files in the roots. A clone is the same agent.
#[derive(Clone)]
pub(super) struct Store {
    shared: Arc<Shared>,
    agent: u64,
    reads: Arc<Mutex<Reads>>,
    tasks: Tasks,
    /// Cancelled once a shutdown has ended this agent's commands.
    commands_ended: CancellationToken,
}

struct Shared {
    root: Root,
    settings: Settings,
    state: Option<State>,
    /// Held throughout every change. A lock per path would not do, since links, case-insensitive
    /// file systems and folder moves give one file several paths.
    write_lock: tokio::sync::Mutex<()>,
    heavy: HeavyWork,
    history: Mutex<History>,
    #[cfg(feature = "shell")]
    tree: Option<Mutex<commands::Tree>>,
}

impl Store {
    /// Opens the roots and the state directory, and recovers an interrupted change.
    pub(super) fn open(
        roots: &Roots,
        settings: Settings,
        warnings: &mut Vec<String>,
    ) -> Result<Self, BuildError> {
        let root = Root::open(roots)
            .map_err(|cause| BuildError::new(BuildErrorKind::InvalidPath, cause))?;
        let open_state = |directory| State::open(directory, roots, settings.max_state_bytes);
        let state = settings.state_dir.as_deref().map(open_state).transpose()?;
        let store = Self::new(root, settings, state).map_err(|cause| {
            BuildError::new(
                BuildErrorKind::InvalidPath,
                format!("cannot use the state directory: {cause}"),
            )
        })?;
        // If another process holds the lock, it is making that change or will recover it.
        if let Some(_lock) = FolderLocks::try_exclusive(&store.folders_to_lock()) {
            warnings.extend(store.recover().map(|(Ok(report) | Err(report))| report));
        }
        Ok(store)
    }

    fn new(root: Root, settings: Settings, state: Option<State>) -> io::Result<Self> {
        let max_file_bytes = settings.max_edit_bytes as u64;
        let storage: Option<Box<dyn Storage>> = match &state {
            _ if settings.max_undo_bytes == 0 => None,
            None => Some(Box::new(InMemory::new(settings.max_undo_bytes))),
            Some(state) => {
                Some(Box::new(OnDisk::new(state.subfolder("history")?, state.half_budget())))
            }
        };
        #[cfg(feature = "shell")]
        let tree = match state.as_ref().filter(|_| storage.is_some()) {
            Some(state) => Some(
                commands::Tree::new(state.subfolder("tree")?, state.half_budget(), max_file_bytes)
                    .into(),
            ),
            None => None,
        };
        let reads = match &state {
            Some(state) => Reads::kept_in(state.folder.try_clone()?, state.reads_budget()),
            None => Reads::default(),
        };
        let shared = Shared {
            root,
            settings,
            state,
            write_lock: tokio::sync::Mutex::default(),
            heavy: HeavyWork::default(),
            history: History::new(storage, max_file_bytes).into(),
            #[cfg(feature = "shell")]
            tree,
        };
        Ok(Self {
            shared: Arc::new(shared),
            agent: FIRST_AGENT,
            reads: Arc::new(reads.into()),
            tasks: Tasks::default(),
            commands_ended: CancellationToken::new(),
        })
    }

    pub(super) fn for_agent(&self) -> Self {
        // Random, since other processes write to the same history. Any JSON reader takes 53 bits.
        let agent = (RandomState::new().hash_one(()) >> 11).max(FIRST_AGENT + 1);
        Self {
            shared: Arc::clone(&self.shared),
            agent,
            reads: Arc::default(),
            tasks: self.tasks.for_agent(),
            commands_ended: self.commands_ended.child_token(),
        }
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    pub(super) fn heavy(&self) -> &HeavyWork {
        &self.shared.heavy
    }

    /// Whether an undo keeps what it discards. In memory, that would push out older changes too soon.
    pub(super) fn can_redo(&self) -> bool {
        self.shared.state.is_some() && self.settings().max_undo_bytes > 0
    }

    /// Whether what a shell command changes can be undone.
    pub(super) fn can_undo_commands(&self) -> bool {
        cfg!(feature = "shell") && self.can_redo()
    }

    /// The main root, as an absolute path.
    pub(super) fn root_path(&self) -> &Path {
        self.root().path()
    }

    /// Resolves a path from a model, following every link.
    pub(super) fn resolve(&self, path: &str) -> Result<RootPath> {
        self.root().resolve(&RootPath::default(), path, LastLink::Follow, &|_| false)
    }

    /// Where a walk starts: at the root, unless a path is given.
    pub(super) fn resolve_start(&self, path: Option<&str>) -> Result<RootPath> {
        path.filter(|path| !path.is_empty())
            .map_or_else(|| Ok(RootPath::default()), |path| self.resolve(path))
    }

    /// Where a walk for `glob` starts. Without a path, an absolute glob can name another root.
    pub(super) fn resolve_start_for(&self, path: Option<&str>, glob: &str) -> Result<RootPath> {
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
    pub(super) fn open_untracked(&self, path: &RootPath) -> Result<impl Read + use<>> {
        Ok(self.root().open_file(path)?.0)
    }

    /// Streams a file through `consume`, and records the version that this agent has now seen.
    pub(super) fn read<T>(
        &self,
        path: &RootPath,
        cx: &Context,
        consume: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<(T, Version)> {
        let known = self.with_reads(|reads| reads.get(path));
        let mut source = Hashing::new(Cancellable::new(self.open_untracked(path)?, cx));
        let value = consume(&mut source);
        let outcome = value.and_then(|value| {
            Ok((value, source.finish().map_err(|cause| cannot_read(path, cause))?))
        });
        check_cancelled(cx)?;
        let (value, version) = outcome?;

        // A change that this agent made meanwhile is newer than what was read.
        self.with_reads(|reads| {
            if reads.get(path) == known {
                reads.set(path, version);
            }
        });
        Ok((value, version))
    }

    /// Waits for the write lock without blocking a thread, and then runs `work` on the blocking
    /// pool.
    pub(super) async fn change<T: Send + 'static>(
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
            let folders = store.folders_to_lock();
            let locks = tokio::select! {
                biased;
                locks = FolderLocks::exclusive(&folders) => locks,
                () = cx.cancelled() => return Err(extend(cancelled(), WAITED_FOR_LOCK)),
            };
            let store = store.clone();
            cx.blocking(move |cx| {
                let _locks = locks;
                // Another process may have died in a change since this one started.
                let recovered = store.recover().and_then(Result::ok);
                work(Transaction::new(&store, cx, recovered.iter().cloned().collect())).map_err(
                    |error| recovered.iter().fold(error, |error, report| extend(error, report)),
                )
            })
            .await
        });
        change.await
    }

    /// Waits until this agent's changes are made or taken back, and its commands are recorded. The
    /// caller has ended the commands.
    pub(super) async fn shutdown(&self) {
        self.commands_ended.cancel();
        self.tasks.wait().await;
    }

    fn folders_to_lock(&self) -> Vec<&Dir> {
        let root = self.root();
        let roots = root.roots.writable().iter().map(|folder| root.handle(folder));
        roots.chain(self.shared.state.iter().map(|state| &state.folder)).collect()
    }

    fn recover(&self) -> Option<Result<String, String>> {
        commit::recover(self.root(), self.settings().allow_git_changes)
    }

    /// Prepares a walk of the file or folder at `start`.
    pub(super) fn walk<'a>(&'a self, start: &'a RootPath, cx: &'a Context) -> Result<Walk<'a>> {
        Walk::new(self.root(), start, cx)
    }

    fn root(&self) -> &Root {
        &self.shared.root
    }

    fn history(&self) -> MutexGuard<'_, History> {
        locked(&self.shared.history)
    }

    fn with_reads<T>(&self, work: impl FnOnce(&mut Reads) -> T) -> T {
        locked(&self.reads).with(work)
    }
}

/// A reader that fails once the call is cancelled, so that a huge file does not outlast it.
pub(super) struct Cancellable<'a, R> {
    source: R,
    cx: &'a Context,
}

impl<'a, R> Cancellable<'a, R> {
    pub(super) fn new(source: R, cx: &'a Context) -> Self {
        Self { source, cx }
    }
}

impl<R: Read> Read for Cancellable<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        check_cancelled(self.cx).map_err(io::Error::other)?;
        self.source.read(buffer)
    }
}

/// No state here is left half-changed by a panic, so one failed call need not fail the rest.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
