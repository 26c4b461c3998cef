//! A set of changes, planned while the lock is held, and then made all or not at all.
//!
//! New contents go to temporary files at once, so a plan holds no content in memory.

mod finish;
mod order;
mod paths;
mod undo;
mod unlock;

use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::path::{Path, PathBuf};

use cap_std::fs::Metadata;
use tool_core::Context;

pub(in crate::fs) use self::undo::{Direction, Reverted};
use self::unlock::UnlockedFolders;
use super::commit::Commit;
use super::os::Attributes;
use super::root::Root;
use super::{File, LastLink, Node, RootPath, Store, Version};
use crate::fs::error::{
    Result, already_exists, cannot_read, cannot_write, changed_meanwhile, check_cancelled, excerpt,
    is_folder, refuse, too_large, unchanged,
};

pub(in crate::fs) struct Transaction<'a> {
    store: &'a Store,
    root: &'a Root,
    cx: &'a Context,
    commit: Commit<'a>,
    /// Dropped after `commit`, which has temporary files to remove from them.
    unlocked: UnlockedFolders<'a>,
    /// Every path that was looked at, changed or not.
    plan: BTreeMap<RootPath, Change>,
    /// The folder that relative paths start from.
    start: RootPath,
    /// The first name under which each file was seen.
    names: HashMap<((u64, u64), Version), RootPath>,
    prunes_folders: bool,
    /// What the model should know about the change.
    notes: Vec<String>,
}

#[derive(Default)]
struct Change {
    before: Option<Node>,
    /// The metadata, read just before `before` was.
    metadata: Option<Metadata>,
    after: Option<Node>,
    /// The temporary file that holds `after`.
    staged: Option<RootPath>,
    /// The path that `after` was moved here from.
    origin: Option<RootPath>,
    /// The agent moves it without having read it, so the move does not count as a read.
    is_unseen: bool,
    /// It takes back a change that left the file read-only.
    overrides_read_only: bool,
}

impl Change {
    fn has_effect(&self) -> bool {
        self.before != self.after
    }

    /// Where the content of `after` is now.
    fn location<'a>(&'a self, path: &'a RootPath) -> &'a RootPath {
        self.staged.as_ref().or(self.origin.as_ref()).unwrap_or(path)
    }
}

impl<'a> Transaction<'a> {
    /// The caller holds the lock.
    pub(super) fn new(store: &'a Store, cx: &'a Context, notes: Vec<String>) -> Self {
        Self {
            store,
            root: store.root(),
            cx,
            commit: Commit::new(store.root()),
            unlocked: UnlockedFolders::new(store.root()),
            plan: BTreeMap::new(),
            start: RootPath::default(),
            names: HashMap::new(),
            prunes_folders: false,
            notes,
        }
    }

    pub(in crate::fs) fn settings(&self) -> &'a crate::fs::Settings {
        self.store.settings()
    }

    pub(in crate::fs) fn context(&self) -> &'a Context {
        self.cx
    }

    fn size_limit(&self) -> u64 {
        self.settings().max_edit_bytes as u64
    }

    /// Whether the plan has taken away or replaced the file or link that is on disk at `path`.
    fn is_replaced(&self, path: &Path) -> bool {
        self.plan.get(path).is_some_and(|change| {
            change.before.as_ref().is_some_and(|before| !before.is_folder()) && change.has_effect()
        })
    }

    fn change(&mut self, path: &RootPath) -> Result<&mut Change> {
        let mut change = Change::default();
        if !self.plan.contains_key(path) {
            check_cancelled(self.cx)?;
            if !path.0.ancestors().any(|folder| self.is_replaced(folder)) {
                change.metadata = self.root.stat(&path.0)?;
            }
            let look = |metadata| Node::at(self.root, path, metadata, self.size_limit());
            change.before = change.metadata.as_ref().map(look).transpose()?;
            change.after.clone_from(&change.before);
        }
        Ok(self.plan.entry(path.clone()).or_insert(change))
    }

    /// What is at `path` after the changes planned so far.
    pub(in crate::fs) fn get(&mut self, path: &RootPath) -> Result<Option<Node>> {
        Ok(self.change(path)?.after.clone())
    }

    /// What was at `path` before any of them.
    pub(in crate::fs) fn original(&mut self, path: &RootPath) -> Result<Node> {
        self.change(path)?.before.clone().ok_or_else(|| self.root.not_found(path))
    }

    pub(in crate::fs) fn existing(&mut self, path: &RootPath) -> Result<Node> {
        self.get(path)?.ok_or_else(|| self.root.not_found(path))
    }

    pub(in crate::fs) fn parent_exists(&self, path: &RootPath) -> Result<bool> {
        Ok(self.root.stat(&path.parent().0)?.is_some())
    }

    /// The regular file at `path` after the changes planned so far, and its content.
    pub(in crate::fs) fn read(&mut self, path: &RootPath) -> Result<(File, Vec<u8>)> {
        let node = self.existing(path)?;
        self.load(path, node, self.plan[path].location(path))
    }

    /// The regular file that was at `path` before any of them, and its content.
    pub(in crate::fs) fn read_original(&mut self, path: &RootPath) -> Result<(File, Vec<u8>)> {
        let node = self.original(path)?;
        self.load(path, node, path)
    }

    fn load(&self, path: &RootPath, node: Node, location: &RootPath) -> Result<(File, Vec<u8>)> {
        let file = match node {
            Node::File(file) => file,
            Node::Folder(_) => return Err(is_folder(path)),
            Node::Link(_) => {
                refuse!(PATH_ERROR, "`{path}` is a symbolic link. Name the file that it leads to.")
            }
        };
        let limit = self.settings().max_edit_bytes;
        let size = usize::try_from(file.size).ok().filter(|&size| size <= limit);
        let mut bytes = Vec::with_capacity(size.ok_or_else(|| too_large(path, limit))?);
        let (source, _) = self.root.open_file(location)?;
        source.take(file.size).read_to_end(&mut bytes).map_err(|cause| cannot_read(path, cause))?;
        if Version::of(&bytes) != file.version {
            return Err(changed_meanwhile(path));
        }
        Ok((file, bytes))
    }

    /// Plans a file with this content at `path`.
    pub(in crate::fs) fn write(
        &mut self,
        path: &RootPath,
        bytes: &[u8],
        attributes: &Attributes,
    ) -> Result<Version> {
        let size = bytes.len() as u64;
        if size > self.size_limit() {
            return Err(too_large(path, self.settings().max_edit_bytes));
        }
        match self.get(path)? {
            Some(Node::File(file))
                if (file.size, &file.attributes) == (size, attributes)
                    && file.version == Version::of(bytes) =>
            {
                Ok(file.version)
            }
            _ => self.stage_file(path, bytes, size, attributes),
        }
    }

    fn stage_file(
        &mut self,
        path: &RootPath,
        content: impl Read,
        size: u64,
        attributes: &Attributes,
    ) -> Result<Version> {
        check_cancelled(self.cx)?;
        let (temporary, file) = (self.commit.stage_file(path, content, size, attributes))
            .map_err(|cause| unchanged(cannot_write(path, cause)))?;
        let (version, change) = (file.version, self.change(path)?);
        (change.after, change.staged) = (Some(Node::File(file)), Some(temporary));
        Ok(version)
    }

    /// Plans a link at `path`. One that leads out is refused, since other programs would follow it.
    pub(in crate::fs) fn link(&mut self, path: &RootPath, target: &str) -> Result<()> {
        let leads_to = Path::new(".").join(target);
        self.root
            .resolve(&path.parent(), &leads_to.to_string_lossy(), LastLink::Keep, &|_| false)?;
        self.copy_link(path, PathBuf::from(target))
    }

    /// Plans a link at `path` that is like one that exists, or existed.
    pub(in crate::fs) fn copy_link(&mut self, path: &RootPath, target: PathBuf) -> Result<()> {
        if self.get(path)? == Some(Node::Link(target.clone())) && self.plan[path].origin.is_none() {
            return Ok(());
        }
        let temporary = (self.commit.stage_link(path, &target))
            .map_err(|cause| unchanged(cannot_write(path, cause)))?;
        let change = self.change(path)?;
        (change.after, change.staged) = (Some(Node::Link(target)), Some(temporary));
        Ok(())
    }

    pub(in crate::fs) fn remove(&mut self, path: &RootPath) -> Result<()> {
        self.check_not_root(path)?;
        let change = self.change(path)?;
        (change.after, change.staged, change.origin) = (None, None, None);
        Ok(())
    }

    /// Plans to move what is at `from` to `to`, which the caller has found to be free.
    pub(in crate::fs) fn rename(&mut self, from: &RootPath, to: &RootPath) -> Result<()> {
        self.check_not_root(from)?;
        let source = self.change(from)?;
        let origin = source.origin.take().or_else(|| source.before.is_some().then(|| from.clone()));
        let (after, staged) = (source.after.take(), source.staged.take());
        let target = self.change(to)?;
        (target.after, target.staged) = (after, staged);
        target.origin = origin.filter(|origin| origin != to);
        Ok(())
    }

    /// Plans to move a file, link or folder that the agent need not have read, never over another.
    pub(in crate::fs) fn rename_unseen(&mut self, from: &RootPath, to: &RootPath) -> Result<()> {
        match (self.root.stat(&to.0)?, from.0.file_name()) {
            (Some(taken), Some(name)) if taken.is_dir() && from != to => refuse!(
                ALREADY_EXISTS,
                "`{to}` is a directory that exists. To move into it, give the whole new path, `{}`.",
                RootPath(to.0.join(name))
            ),
            (Some(_), _) => return Err(already_exists(to)),
            (None, _) => {}
        }
        self.check_not_root(from)?;
        if to.0.starts_with(&from.0) {
            refuse!(PATH_ERROR, "`{from}` cannot be moved into itself. Choose a place outside it.");
        }
        self.rename(from, to)?;
        self.change(to)?.is_unseen = true;
        Ok(())
    }

    fn check_not_root(&self, path: &RootPath) -> Result<()> {
        if self.root.holds_root(path) {
            refuse!(PATH_ERROR, "The root itself cannot be changed. Name something inside it.");
        }
        Ok(())
    }

    /// Removes the folders that the removals leave empty, as git does.
    pub(in crate::fs) fn prune_folders(&mut self) {
        self.prunes_folders = true;
    }

    /// Checks that this agent knows the content that it is about to replace.
    pub(in crate::fs) fn check_read(
        &self,
        path: &RootPath,
        current: Version,
        expected: Option<&str>,
    ) -> Result<()> {
        self.store.with_reads(|reads| {
            match (expected, reads.get(path)) {
                (Some(expected), _) if expected == current.to_string() => reads.set(path, current),
                (Some(expected), _) => {
                    refuse!(STALE_READ, "`{path}` is not at version `{}`.", excerpt(expected))
                }
                _ if !self.settings().read_before_write => {}
                (None, Some(seen)) if seen == current => {}
                (None, Some(_)) => refuse!(STALE_READ, "`{path}` has changed since you read it."),
                (None, None) => refuse!(NOT_READ, "You have not read `{path}`."),
            }
            Ok(())
        })
    }
}
