//! A set of changes, planned in memory while the lock is held, and then made all or not at all.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::MutexGuard;

use cap_std::fs::Metadata;
use tool_core::Context;

use super::commit::{self, Change};
use super::history::{History, Step, WayBack};
use super::lock::RootLock;
use super::{File, LastLink, Node, RootPath, Store, Version, locked, os};
use crate::fs::error::{
    Result, already_exists, cannot_write, check_cancelled, excerpt, is_folder, refuse, too_large,
};

pub(in crate::fs) struct Transaction<'a> {
    pub(super) store: &'a Store,
    pub(super) history: MutexGuard<'a, History>,
    cx: &'a Context,
    /// Every path that was looked at, changed or not.
    plan: BTreeMap<RootPath, Change>,
    /// Where the planned content of a path was moved from.
    origins: BTreeMap<RootPath, RootPath>,
    prune: bool,
    _lock: Option<RootLock>,
}

impl<'a> Transaction<'a> {
    /// One lock serves the whole root. Links, hard links, case-blind file systems and the move of a
    /// folder all give a file other names, and a lock per name would miss them.
    pub(super) fn begin(store: &'a Store, cx: &'a Context) -> Result<Self> {
        let history = locked(&store.shared.history);
        let lock = RootLock::acquire(store.root(), cx)?;
        Ok(Self {
            store,
            history,
            cx,
            plan: BTreeMap::new(),
            origins: BTreeMap::new(),
            prune: false,
            _lock: lock,
        })
    }

    /// Resolves a path that is to be changed.
    pub(in crate::fs) fn resolve(&self, asked: &str, last: LastLink) -> Result<RootPath> {
        check_cancelled(self.cx)?;
        let path = self.store.root().resolve(asked, last, &|path| self.is_replaced(path))?;
        let in_git = |path: &Path| path.iter().any(|name| name.eq_ignore_ascii_case(".git"));
        let spelt =
            Path::new(asked).strip_prefix(self.store.root_path()).unwrap_or(Path::new(asked));
        if (in_git(path.as_path()) || (spelt.is_relative() && in_git(spelt)))
            && !self.store.settings().allow_git_changes
        {
            let asked = excerpt(asked);
            refuse!(
                WRITE_ERROR,
                "`{asked}` is part of `.git`, and the host does not allow changes there. Use git itself."
            );
        }
        Ok(path)
    }

    /// Resolves the path of a file. A slash at its end would otherwise be dropped.
    pub(in crate::fs) fn resolve_file(&self, asked: &str, last: LastLink) -> Result<RootPath> {
        if asked.ends_with(std::path::is_separator) {
            refuse!(PATH_ERROR, "`{}` names a directory. Add a file name.", excerpt(asked));
        }
        self.resolve(asked, last)
    }

    /// Whether the plan has taken away or replaced the file or link that is on disk at `path`.
    fn is_replaced(&self, path: &Path) -> bool {
        self.plan.get(path).is_some_and(|change| change.before.is_some() && change.is_real())
    }

    fn change(&mut self, path: &RootPath) -> Result<&mut Change> {
        let change = if let Some(known) = self.plan.remove(path) {
            known
        } else {
            let root = self.store.root();
            let hidden = path.folders().any(|folder| self.is_replaced(folder));
            let metadata = if hidden { None } else { root.stat(path.on_disk())? };
            let load =
                |metadata| Node::load(root, path, metadata, self.store.settings().max_edit_bytes);
            let before = metadata.as_ref().map(load).transpose()?;
            Change { after: before.clone(), before, metadata }
        };
        Ok(self.plan.entry(path.clone()).or_insert(change))
    }

    /// What is at `path` after the changes planned so far.
    pub(in crate::fs) fn get(&mut self, path: &RootPath) -> Result<Option<Node>> {
        Ok(self.change(path)?.after.clone())
    }

    /// What was at `path` before any of them.
    pub(in crate::fs) fn original(&mut self, path: &RootPath) -> Result<Node> {
        self.change(path)?.before.clone().ok_or_else(|| self.store.root().not_found(path))
    }

    pub(in crate::fs) fn existing(&mut self, path: &RootPath) -> Result<Node> {
        self.get(path)?.ok_or_else(|| self.store.root().not_found(path))
    }

    /// The regular file at `path`.
    pub(in crate::fs) fn file(&mut self, path: &RootPath) -> Result<File> {
        match self.existing(path)? {
            Node::File(file) => Ok(file),
            Node::Folder(_) => Err(is_folder(path)),
            Node::Opaque(error) => Err(error),
            Node::Link(_) => {
                refuse!(PATH_ERROR, "`{path}` is a symbolic link. Name the file that it leads to.")
            }
        }
    }

    /// Plans to put `node` at `path`, or with `None` to remove what is there.
    pub(in crate::fs) fn put(&mut self, path: &RootPath, node: Option<Node>) -> Result<()> {
        let limit = self.store.settings().max_edit_bytes;
        if node.as_ref().and_then(Node::as_file).is_some_and(|file| file.bytes().len() > limit) {
            return Err(too_large(path, limit));
        }
        if path.as_bytes().is_empty() {
            refuse!(PATH_ERROR, "The root itself cannot be changed. Name something inside it.");
        }
        self.change(path)?.after = node;
        Ok(())
    }

    /// Makes a removal and a creation one step of the history, so that no undo does only half.
    pub(in crate::fs) fn mark_moved(&mut self, from: &RootPath, to: &RootPath) {
        let origin = self.origins.remove(from).unwrap_or_else(|| from.clone());
        self.origins.insert(to.clone(), origin);
    }

    /// A link to stand at `path`. One that leads out is refused, since other programs would follow it.
    pub(in crate::fs) fn link(&self, path: &RootPath, target: &str) -> Result<Node> {
        let leads_to = path.parent().0.join(target);
        self.store.root().resolve(&leads_to.to_string_lossy(), LastLink::Keep, &|_| false)?;
        Ok(Node::Link(PathBuf::from(target)))
    }

    /// Removes the folders that the removals leave empty, as git does.
    pub(in crate::fs) fn prune_folders(&mut self) {
        self.prune = true;
    }

    /// Counts on pruning to take away the folder at `path`. The commit fails if it does not.
    pub(in crate::fs) fn expect_pruned(&mut self, path: &RootPath) {
        self.plan.insert(path.clone(), Change { before: None, after: None, metadata: None });
    }

    pub(in crate::fs) fn parent_exists(&self, path: &RootPath) -> Result<bool> {
        Ok(self.store.root().stat(path.parent().on_disk())?.is_some())
    }

    /// Checks that this agent knows the content that it is about to replace.
    pub(in crate::fs) fn check_read(
        &self,
        path: &RootPath,
        current: Version,
        expected: Option<&str>,
    ) -> Result<()> {
        let mut reads = self.store.reads();
        match (expected, reads.get(path)) {
            (Some(expected), _) if expected == current.to_string() => reads.set(path, current),
            (Some(expected), _) => {
                refuse!(
                    STALE_READ,
                    "`{path}` is not at version `{}`. Read it again, then redo the change.",
                    excerpt(expected)
                )
            }
            _ if !self.store.settings().read_before_write => {}
            (None, Some(seen)) if seen == current => {}
            (None, Some(_)) => refuse!(
                STALE_READ,
                "`{path}` has changed since you read it. Read it again, then redo the change."
            ),
            (None, None) => refuse!(
                NOT_READ,
                "You have not read `{path}`. Call read_file on it first; any range will do."
            ),
        }
        Ok(())
    }

    /// Makes the planned changes, and returns what the model should know about them.
    pub(in crate::fs) fn commit(mut self) -> Result<Vec<String>> {
        let mut changes = self.apply()?;
        let mut notes = Vec::new();
        for (to, from) in std::mem::take(&mut self.origins) {
            let is_plain_move = changes.get(&from).is_some_and(|it| it.after.is_none())
                && changes.get(&to).is_some_and(|it| it.before.is_none());
            if is_plain_move
                && let (Some(old), Some(new)) = (changes.remove(&from), changes.remove(&to))
            {
                self.record(from, &to, Change { after: new.after, ..old }, &mut notes);
            }
        }
        for (path, change) in changes {
            self.record(path.clone(), &path, change, &mut notes);
        }
        Ok(notes)
    }

    /// Puts in the history that what was at `from` became what is at `path`.
    fn record(&mut self, from: RootPath, path: &RootPath, change: Change, notes: &mut Vec<String>) {
        let files =
            [&change.before, &change.after].map(|node| node.as_ref().and_then(Node::as_file));
        if files.iter().all(Option::is_some) && change.metadata.as_ref().is_some_and(os::has_twins)
        {
            notes.push(format!("`{from}` was a hard link. It is now a file of its own, and its other names keep the old content."));
        }
        let with_attributes =
            !matches!(files, [Some(old), Some(new)] if old.attributes == new.attributes);
        let left = Node::identity(change.after.as_ref());
        let way_back = WayBack::Restore { at: from, node: change.before, with_attributes };
        let kept =
            self.history.push(Step { path: path.clone(), agent: self.store.agent, left, way_back });
        if !kept && self.store.settings().max_undo_bytes > 0 {
            notes.push(format!("The earlier content of `{path}` could not be kept, so undo_change cannot bring it back."));
        }
    }

    /// Makes the planned changes without recording them in the history.
    pub(super) fn apply(&mut self) -> Result<BTreeMap<RootPath, Change>> {
        let mut changes = std::mem::take(&mut self.plan);
        changes.retain(|_, change| change.is_real());
        commit::commit(self.store.root(), &changes, self.prune, self.cx)?;

        let mut reads = self.store.reads();
        for (path, change) in &changes {
            let version =
                |node: &Option<Node>| node.as_ref().and_then(Node::as_file).map(File::version);
            // A patch needs no read, but it must not hide someone else's change from a later write.
            let missed =
                reads.get(path).zip(version(&change.before)).is_some_and(|(seen, was)| seen != was);
            match version(&change.after) {
                Some(_) if missed => {}
                Some(version) => reads.set(path, version),
                None => reads.forget(path),
            }
        }
        Ok(changes)
    }

    /// Moves a file, link or folder, and never over another.
    pub(in crate::fs) fn rename(mut self, from: &RootPath, to: &RootPath) -> Result<()> {
        let left = Node::identity(Some(&self.existing(from)?));
        self.move_on_disk(from, to)?;
        self.history.push(Step {
            path: to.clone(),
            agent: self.store.agent,
            left,
            way_back: WayBack::MoveTo(from.clone()),
        });
        Ok(())
    }

    pub(super) fn move_on_disk(&self, from: &RootPath, to: &RootPath) -> Result<()> {
        let root = self.store.root();
        match (root.stat(to.on_disk())?, from.0.file_name()) {
            (Some(taken), Some(name)) if taken.is_dir() && from != to => refuse!(
                ALREADY_EXISTS,
                "`{to}` is a directory that exists. To move into it, give the whole new path, `{}`.",
                RootPath(to.0.join(name))
            ),
            (Some(_), _) => return Err(already_exists(to)),
            (None, _) => {}
        }
        if to.0.starts_with(&from.0) {
            refuse!(PATH_ERROR, "`{from}` cannot be moved into itself. Choose a place outside it.");
        }
        let folder = to.parent();
        if !root.stat(folder.on_disk())?.as_ref().is_some_and(Metadata::is_dir) {
            refuse!(
                PATH_ERROR,
                "There is no directory `{folder}`. Create it first, as write_file does with `create_parents`."
            );
        }
        check_cancelled(self.cx)?;
        commit::rename_new(&root.dir, &from.0, &to.0).map_err(|cause| cannot_write(to, cause))?;
        commit::sync_folders(&root.dir, [from.parent().0.as_path(), &folder.0]);
        self.store.reads().moved(from, to);
        Ok(())
    }
}
