//! The plan of a transaction: what each path holds now, and what it is to hold.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::{Arc, Mutex};

use cap_std::fs::{Dir, Metadata};
use tool_core::Context;

use crate::fs::disk::{Attributes, File, Node, Root, RootPath, Version};
use crate::fs::error::{
    Result, already_exists, cannot_read, cannot_write, changed_meanwhile, check_cancelled, excerpt,
    is_folder, refuse, too_large, unchanged,
};
use crate::fs::settings::Settings;
use crate::fs::store::commit::Commit;
use crate::fs::store::history::{Log, Reads, Unlocked};
use crate::roots::LastLink;
use crate::roots::protected::References;

/// Who makes a change.
pub(crate) struct Agent {
    pub(crate) id: u64,
    pub(crate) root: Root,
    pub(crate) reads: Reads,
    /// The steps below this number were taken before its toolbox was built.
    pub(crate) first_step: u64,
    /// Its jobs whose changes no result has listed yet, each with the id of its command.
    pub(crate) unreported_jobs: Mutex<HashMap<u64, (u64, Summary)>>,
}

/// What a command changed, once that is recorded.
type Summary = Pin<Box<dyn Future<Output = Option<String>> + Send>>;

impl Agent {
    pub(crate) fn new(id: u64, root: Root, reads: Reads, first_step: u64) -> Self {
        Self { id, root, reads, first_step, unreported_jobs: Mutex::default() }
    }
}

pub(crate) struct Transaction<'a> {
    pub(super) agent: &'a Agent,
    pub(super) root: &'a Root,
    settings: &'a Settings,
    pub(super) cx: &'a Context,
    /// `None` where no history is kept.
    pub(super) log: Option<&'a mut Log>,
    /// Set for an undo, which gets past the modes that lock an owner out.
    pub(super) unlocked: Option<Arc<Unlocked>>,
    pub(super) commit: Commit<'a>,
    /// Every path that was looked at, changed or not.
    pub(super) plan: BTreeMap<RootPath, Change>,
    /// The folder that relative paths start from.
    pub(super) start: RootPath,
    /// The first name under which each file was seen.
    pub(super) names: HashMap<((u64, u64), Version), RootPath>,
    pub(super) references: References,
    pub(super) prunes_folders: bool,
    /// What the model should know about the change.
    pub(super) notes: Vec<String>,
}

#[derive(Default)]
pub(super) struct Change {
    pub(super) before: Option<Node>,
    /// The metadata, read just before `before` was.
    pub(super) metadata: Option<Metadata>,
    pub(super) after: Option<Node>,
    /// The temporary file that holds `after`.
    pub(super) staged: Option<RootPath>,
    /// The path that `after` was moved here from.
    pub(super) origin: Option<RootPath>,
    /// `before` goes elsewhere, even if `after` looks the same.
    pub(super) is_moved_away: bool,
    /// The agent moves it without having read it, so the move does not count as a read.
    pub(super) is_unseen: bool,
    /// It takes back a change that left the file read-only.
    pub(super) overrides_read_only: bool,
}

impl Change {
    pub(super) fn has_effect(&self) -> bool {
        self.before != self.after
            || self.origin.is_some()
            || self.staged.is_some()
            || self.is_moved_away
    }

    /// Where the content of `after` is now.
    pub(super) fn location<'a>(&'a self, path: &'a RootPath) -> &'a RootPath {
        self.staged.as_ref().or(self.origin.as_ref()).unwrap_or(path)
    }
}

impl<'a> Transaction<'a> {
    /// The caller holds the locks.
    pub(crate) fn new(
        agent: &'a Agent,
        settings: &'a Settings,
        state: Option<&'a Dir>,
        log: Option<&'a mut Log>,
        cx: &'a Context,
        notes: Vec<String>,
    ) -> Self {
        Self {
            agent,
            root: &agent.root,
            settings,
            cx,
            log,
            unlocked: None,
            commit: Commit::new(&agent.root, state),
            plan: BTreeMap::new(),
            start: RootPath::default(),
            names: HashMap::new(),
            references: References::default(),
            prunes_folders: false,
            notes,
        }
    }

    pub(crate) fn settings(&self) -> &'a Settings {
        self.settings
    }

    pub(crate) fn context(&self) -> &'a Context {
        self.cx
    }

    /// Whether the plan takes away the file, link or whole folder that is on disk at `path`.
    pub(super) fn is_replaced(&self, path: &Path) -> bool {
        self.plan.get(path).is_some_and(|change| {
            let is_leaf = change.before.as_ref().is_some_and(|before| !before.is_folder());
            change.is_moved_away || (is_leaf && change.has_effect())
        })
    }

    /// The outermost folder above `path` that the plan takes away, or else `path`. A temporary file
    /// beside that is safe until the end.
    pub(super) fn outermost_leaving(&self, path: &RootPath) -> RootPath {
        self.root
            .folders(path)
            .filter(|folder| self.loses_folder(folder))
            .last()
            .unwrap_or_else(|| path.clone())
    }

    pub(super) fn loses_folder(&self, path: &RootPath) -> bool {
        let is_folder = |node: &Option<Node>| node.as_ref().is_some_and(Node::is_folder);
        self.plan.get(path).is_some_and(|change| {
            is_folder(&change.before)
                && (!is_folder(&change.after) || change.is_moved_away || change.origin.is_some())
        })
    }

    /// Opens a file that is small enough to be edited or kept.
    pub(super) fn open(&self, path: &RootPath, size: u64) -> Option<std::fs::File> {
        if size > self.settings.max_edit_bytes.max(self.settings.max_undo_bytes) as u64 {
            return None;
        }
        match &self.unlocked {
            Some(unlocked) => unlocked.open_file(self.root, path),
            None => Some(self.root.open_file(path).ok()?.0.into_std()),
        }
    }

    pub(super) fn change(&mut self, path: &RootPath) -> Result<&mut Change> {
        let mut change = Change::default();
        if !self.plan.contains_key(path) {
            check_cancelled(self.cx)?;
            if !path.0.ancestors().any(|folder| self.is_replaced(folder)) {
                change.metadata = self.root.stat(&path.0)?;
            }
            let look = |found: &Metadata| {
                Node::at(self.root, path, found, || self.open(path, found.len()))
            };
            change.before = change.metadata.as_ref().map(look).transpose()?;
            if let Some(Node::Folder(mode)) = &mut change.before {
                *mode = self.unlocked.as_ref().and_then(|unlocked| unlocked.mode(path)).or(*mode);
            }
            change.after.clone_from(&change.before);
        }
        Ok(self.plan.entry(path.clone()).or_insert(change))
    }

    /// What is at `path` after the changes planned so far.
    pub(crate) fn get(&mut self, path: &RootPath) -> Result<Option<Node>> {
        Ok(self.change(path)?.after.clone())
    }

    /// What was at `path` before any of them.
    pub(crate) fn original(&mut self, path: &RootPath) -> Result<Node> {
        self.change(path)?.before.clone().ok_or_else(|| self.root.not_found(path))
    }

    pub(crate) fn existing(&mut self, path: &RootPath) -> Result<Node> {
        self.get(path)?.ok_or_else(|| self.root.not_found(path))
    }

    pub(crate) fn parent_exists(&self, path: &RootPath) -> Result<bool> {
        Ok(self.root.stat(&path.parent().0)?.is_some())
    }

    /// The regular file at `path` after the changes planned so far, and its content.
    pub(crate) fn read(&mut self, path: &RootPath) -> Result<(File, Vec<u8>)> {
        let node = self.existing(path)?;
        self.load(path, node, self.plan[path].location(path))
    }

    /// The regular file that was at `path` before any of them, and its content.
    pub(crate) fn read_original(&mut self, path: &RootPath) -> Result<(File, Vec<u8>)> {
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
    pub(crate) fn write(
        &mut self,
        path: &RootPath,
        bytes: &[u8],
        attributes: &Attributes,
    ) -> Result<Version> {
        let size = bytes.len() as u64;
        if size > self.settings.max_edit_bytes as u64 {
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

    pub(super) fn stage_file(
        &mut self,
        path: &RootPath,
        content: impl Read,
        size: u64,
        attributes: &Attributes,
    ) -> Result<Version> {
        check_cancelled(self.cx)?;
        let (temporary, file) =
            (self.commit.stage_file(&self.outermost_leaving(path), content, size, attributes))
                .map_err(|cause| unchanged(cannot_write(path, cause)))?;
        let (version, change) = (file.version, self.change(path)?);
        (change.after, change.staged) = (Some(Node::File(file)), Some(temporary));
        Ok(version)
    }

    /// Plans a link at `path`. One that leads out is refused, since other programs would follow it.
    pub(crate) fn link(&mut self, path: &RootPath, target: &str) -> Result<()> {
        let leads_to = Path::new(".").join(target);
        self.root
            .resolve(&path.parent(), &leads_to.to_string_lossy(), LastLink::Keep, &|_| false)?;
        self.copy_link(path, PathBuf::from(target))
    }

    /// Plans a link at `path` that is like one that exists, or existed.
    pub(crate) fn copy_link(&mut self, path: &RootPath, target: PathBuf) -> Result<()> {
        if self.get(path)? == Some(Node::Link(target.clone())) && self.plan[path].origin.is_none() {
            return Ok(());
        }
        let temporary = (self.commit.stage_link(&self.outermost_leaving(path), &target))
            .map_err(|cause| unchanged(cannot_write(path, cause)))?;
        let change = self.change(path)?;
        (change.after, change.staged) = (Some(Node::Link(target)), Some(temporary));
        Ok(())
    }

    pub(crate) fn remove(&mut self, path: &RootPath) -> Result<()> {
        self.check_not_root(path)?;
        let change = self.change(path)?;
        (change.after, change.staged, change.origin) = (None, None, None);
        Ok(())
    }

    /// Plans to move what is at `from` to `to`, which the caller has found to be free.
    pub(crate) fn rename(&mut self, from: &RootPath, to: &RootPath) -> Result<()> {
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
    pub(crate) fn rename_unseen(&mut self, from: &RootPath, to: &RootPath) -> Result<()> {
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
            refuse!(
                PATH_ERROR,
                "`{path}` is or holds a root or the undo history. Name something inside it."
            );
        }
        Ok(())
    }

    /// Removes the folders that the removals leave empty, as git does.
    pub(crate) fn prune_folders(&mut self) {
        self.prunes_folders = true;
    }

    /// Checks that this agent knows the content that it is about to replace.
    pub(crate) fn check_read(
        &self,
        path: &RootPath,
        current: Version,
        expected: Option<&str>,
    ) -> Result<()> {
        match (expected, self.agent.reads.get(path)) {
            (Some(expected), _) if expected == current.to_string() => {
                self.agent.reads.set_if(path, Some(current), |_| true);
            }
            (Some(expected), _) => {
                refuse!(STALE_READ, "`{path}` is not at version `{}`.", excerpt(expected))
            }
            _ if !self.settings.read_before_write => {}
            (None, Some(seen)) if seen == current => {}
            (None, Some(_)) => refuse!(STALE_READ, "`{path}` has changed since you read it."),
            (None, None) => refuse!(NOT_READ, "You have not read `{path}`."),
        }
        Ok(())
    }
}
