//! The one layer between the tools and the disk.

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
mod suggest;
mod transaction;
mod undo;
mod version;
mod walk;

use std::io::{self, Read};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tool_core::Context;

use self::history::History;
pub(super) use self::listing::Kind;
pub(super) use self::node::{File, Node};
pub(super) use self::path::{RootPath, printable};
use self::reads::Reads;
pub(super) use self::root::LastLink;
use self::root::Root;
pub(super) use self::transaction::Transaction;
use self::version::Hashing;
pub(super) use self::version::Version;
pub(super) use self::walk::{Entry, MAX_GLOB_BYTES, Walk};
use super::Settings;
use super::error::{Result, cannot_read, check_cancelled};

/// One agent's way to the files under the root.
pub(super) struct Store {
    shared: Arc<Shared>,
    agent: u64,
    reads: Mutex<Reads>,
}

struct Shared {
    root: Root,
    settings: Settings,
    /// Whoever changes a file holds this throughout.
    history: Mutex<History>,
    agents: AtomicU64,
}

impl Store {
    pub(super) fn open(root: &Path, settings: Settings) -> io::Result<Self> {
        let history = Mutex::new(History::new(settings.max_undo_bytes));
        Ok(Self::join(Arc::new(Shared {
            root: Root::open(root)?,
            settings,
            history,
            agents: AtomicU64::new(0),
        })))
    }

    pub(super) fn for_agent(&self) -> Self {
        Self::join(Arc::clone(&self.shared))
    }

    fn join(shared: Arc<Shared>) -> Self {
        Self {
            agent: shared.agents.fetch_add(1, Ordering::Relaxed),
            shared,
            reads: Mutex::default(),
        }
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    /// The root, as an absolute path.
    pub(super) fn root_path(&self) -> &Path {
        self.root().path()
    }

    /// Where a path that a model wrote leads, with every link followed.
    pub(super) fn resolve(&self, path: &str) -> Result<RootPath> {
        self.root().resolve(path, LastLink::Follow, &|_| false)
    }

    /// Where a walk starts: at the root, unless a path is given.
    pub(super) fn resolve_start(&self, path: Option<&str>) -> Result<RootPath> {
        path.filter(|path| !path.is_empty())
            .map_or_else(|| Ok(RootPath::default()), |path| self.resolve(path))
    }

    /// Opens a regular file, without counting that as a read of it.
    pub(super) fn peek(&self, path: &RootPath) -> Result<impl Read + use<>> {
        Ok(self.root().open_file(path)?.0)
    }

    /// Streams a file through `consume`, and records the version that this agent has now seen.
    pub(super) fn read<T>(
        &self,
        path: &RootPath,
        cx: &Context,
        consume: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<(T, Version)> {
        let known = self.reads().get(path);
        let mut source = Hashing::new(Cancellable::new(self.peek(path)?, cx));
        let value = consume(&mut source);
        let outcome = value.and_then(|value| {
            Ok((value, source.finish().map_err(|cause| cannot_read(path, cause))?))
        });
        check_cancelled(cx)?;
        let (value, version) = outcome?;

        // A change that this agent made meanwhile is newer than what was read.
        let mut reads = self.reads();
        if reads.get(path) == known {
            reads.set(path, version);
        }
        Ok((value, version))
    }

    /// Waits for the turn to change files.
    pub(super) fn begin<'a>(&'a self, cx: &'a Context) -> Result<Transaction<'a>> {
        Transaction::begin(self, cx)
    }

    /// Prepares a walk of the file or folder at `start`.
    pub(super) fn walk<'a>(&'a self, start: &'a RootPath, cx: &'a Context) -> Result<Walk<'a>> {
        Walk::new(self.root(), start, cx)
    }

    fn root(&self) -> &Root {
        &self.shared.root
    }

    fn reads(&self) -> MutexGuard<'_, Reads> {
        locked(&self.reads)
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
