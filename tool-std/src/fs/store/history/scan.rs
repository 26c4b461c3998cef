//! Finds where the tree differs from its index, and copies the files that are new to it.

use std::collections::{HashMap, HashSet};
use std::io::{self, ErrorKind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use cap_std::fs::Metadata;
use tool_core::Context;

use super::budget::Budget;
use super::index::{Cover, ENTRY_BYTES, Entry, Identity, Index};
use super::objects::Objects;
use super::state::size_on_disk;
use super::unlock::Unlocked;
use crate::fs::disk::{Attributes, File, Node, Root, RootPath, Version, modified, nanoseconds, os};
use crate::fs::store::commit::is_temporary;
use crate::fs::walk::{self, EntryKind, Walk};

const MAX_PATHS: usize = 500_000;
const MAX_NAMES_OF_IGNORED_FOLDER: usize = 10_000;
/// Cargo, pytest and others put this file in a folder whose content they can make again.
const CACHE_TAG: &str = "CACHEDIR.TAG";
/// Marks a Python environment. Some are tagged as caches, but packages are installed on purpose.
const ENVIRONMENT_TAG: &str = "pyvenv.cfg";

pub(super) struct Scan<'a> {
    root: &'a Root,
    index: &'a Index,
    unlocked: &'a Unlocked,
    cx: &'a Context,
    /// Whether a command may have made the changes. Then what was covered stays covered and the
    /// rest stays out, so a change to `.gitignore` does not look like files that come or go.
    is_for_command: bool,
    /// The folders, and what is not covered, wherever they are now.
    by_identity: HashMap<Identity, &'a Entry>,
    started: u64,
    paths_found: AtomicUsize,
}

/// A path that is new or may have changed.
pub(crate) struct Found {
    pub(super) path: RootPath,
    metadata: Metadata,
    is_covered: bool,
}

impl Found {
    pub(super) fn is_covered_file(&self) -> bool {
        self.is_covered && self.metadata.is_file()
    }
}

/// What one thread has seen.
#[derive(Default)]
struct Seen<'a> {
    found: Vec<Found>,
    current: Vec<&'a Entry>,
    unreadable: Vec<RootPath>,
}

impl<'a> Scan<'a> {
    pub(super) fn new(
        root: &'a Root,
        index: &'a Index,
        unlocked: &'a Unlocked,
        is_for_command: bool,
        cx: &'a Context,
    ) -> Self {
        let by_identity = (index.iter().map(|(_, entry)| entry))
            .filter(|entry| entry.node.is_folder() || entry.cover != Cover::Whole)
            .filter_map(|entry| Some((entry.id?, entry)))
            .collect();
        let (started, paths_found) = (nanoseconds(SystemTime::now()), AtomicUsize::new(0));
        Self { root, index, unlocked, cx, is_for_command, by_identity, started, paths_found }
    }

    /// Compares metadata only. Returns what was found, the smallest first, and what is gone.
    pub(super) fn compare(&self) -> io::Result<(Vec<Found>, Vec<RootPath>)> {
        let (starts, mut all) = (self.root.outermost(), Seen::default());
        for start in &starts {
            let failed = |error: tool_core::ToolError| io::Error::other(error.message().to_owned());
            let top = self.root.existing(start).map_err(failed)?;
            self.visit(&mut all, start.clone(), top, false);
            let mut walk = Walk::new(self.root, start, self.cx).map_err(failed)?;
            walk.ignores_only_folders = true;
            let parts =
                walk.run_entering(Seen::default, |seen, entry| self.visit_entry(seen, entry));
            for part in parts.map_err(failed)? {
                all.found.extend(part.found);
                all.current.extend(part.current);
                all.unreadable.extend(part.unreadable);
            }
            all.unreadable
                .extend(walk.unreadable_folders().iter().map(|path| self.key(path.clone())));
        }
        let Seen { mut found, mut current, unreadable } = all;
        if found.len() + current.len() > MAX_PATHS {
            let cause =
                format!("the roots hold more than {MAX_PATHS} paths outside ignored folders");
            return Err(io::Error::other(cause));
        }
        // If not everything fits, many small source files matter more than a few large ones.
        found.sort_unstable_by_key(|found| found.metadata.len());

        let known = found.iter().filter_map(|found| self.index.get(&found.path));
        current.extend(known);
        let mut gone = Vec::new();
        if current.len() < self.index.iter().len() {
            let present: HashSet<_> = current.into_iter().map(std::ptr::from_ref).collect();
            let unreadable = HashSet::<_>::from_iter(unreadable);
            // Another toolbox may have further roots, and an unreadable folder may be unchanged.
            let was_looked_for = |path: &RootPath| {
                starts.iter().any(|start| self.root.holds(start, path))
                    && !path.0.ancestors().any(|folder| unreadable.contains(folder))
            };
            let missing = self
                .index
                .iter()
                .filter(|(_, entry)| !present.contains(&std::ptr::from_ref(*entry)));
            gone.extend(missing.map(|(path, _)| path.clone()).filter(was_looked_for));
        }
        Ok((found, gone))
    }

    /// An added root can contain the main one, whose files have relative paths.
    fn key(&self, path: RootPath) -> RootPath {
        if path.0.is_relative() { path } else { self.root.key(&path.0) }
    }

    fn visit_entry(&self, seen: &mut Seen<'a>, entry: walk::Entry<'_>) -> bool {
        if entry.kind == EntryKind::Special
            || is_temporary(&entry.path)
            || self.paths_found.load(Ordering::Relaxed) > MAX_PATHS
        {
            return false;
        }
        let metadata = entry.metadata();
        let is_ignored =
            entry.ignored || metadata.as_ref().is_ok_and(|it| self.is_generated(&entry, it));
        let path = self.key(entry.path);
        match metadata {
            Ok(metadata) => return self.visit(seen, path, metadata, is_ignored),
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            Err(_) => seen.unreadable.push(path),
        }
        false
    }

    /// Whether this is a folder such as `.venv`, which a program has made with its own ignore rule.
    fn is_generated(&self, entry: &walk::Entry<'_>, metadata: &Metadata) -> bool {
        metadata.is_dir()
            && !self.known(metadata).is_some_and(Entry::is_covered)
            && entry.ignores_itself()
            && [CACHE_TAG, ENVIRONMENT_TAG].iter().any(|tag| has_tag(self.root, &entry.path, tag))
    }

    /// Returns whether the path is covered.
    fn visit(
        &self,
        seen: &mut Seen<'a>,
        path: RootPath,
        metadata: Metadata,
        is_ignored: bool,
    ) -> bool {
        let is_folder = metadata.is_dir();
        let known = (is_folder || is_ignored).then(|| self.known(&metadata)).flatten();
        let is_covered = match known {
            _ if is_ignored && path.0.ends_with(".git") => false,
            Some(known) if self.is_for_command => known.is_covered(),
            // A folder that a person has locked is none of the tools' business.
            _ if is_folder && !self.is_for_command && os::locks_owner_out(&metadata, os::LIST) => {
                known.is_some_and(|known| known.is_covered() && known.is_current(&metadata))
                    && !is_ignored
            }
            _ => !is_ignored,
        };
        if is_folder && is_covered {
            self.unlocked.open_folder(self.root, &path, &metadata, os::LIST);
        }
        match self.index.get(&path) {
            Some(entry) if entry.is_covered() == is_covered && entry.is_current(&metadata) => {
                seen.current.push(entry);
            }
            _ => {
                self.paths_found.fetch_add(1, Ordering::Relaxed);
                seen.found.push(Found { path, metadata, is_covered });
            }
        }
        is_covered
    }

    fn known(&self, metadata: &Metadata) -> Option<&'a Entry> {
        self.by_identity.get(&Identity::of(metadata)?).copied()
    }

    /// The changes to the index. Files are copied while the tree stays within its share of the budget.
    pub(super) fn look_at(
        &self,
        found: Vec<Found>,
        gone: Vec<RootPath>,
        objects: &Objects,
        budget: Budget,
    ) -> io::Result<Vec<(RootPath, Option<Entry>)>> {
        let mut entries: Vec<_> = gone.into_iter().map(|path| (path, None)).collect();
        if found.is_empty() {
            return Ok(entries);
        }
        let outdated =
            found.iter().map(|found| &found.path).chain(entries.iter().map(|(gone, _)| gone));
        let freed: u64 = outdated.filter_map(|path| self.index.get(path)).map(Entry::bytes).sum();
        let used = self.index.iter().map(|(_, entry)| entry.bytes()).sum::<u64>() - freed;
        let mut room = budget.share().saturating_sub(used + found.len() as u64 * ENTRY_BYTES);
        for found in found {
            if self.cx.is_cancelled() {
                return Err(ErrorKind::Interrupted.into());
            }
            let Found { path, metadata, is_covered } = &found;
            let fits = budget.keeps(metadata.len()) && size_on_disk(metadata.len()) <= room;
            let copy = (found.is_covered_file() && fits).then(|| self.copy(&found, objects));
            let (node, cover) = match (copy.flatten(), Node::at(self.root, path, metadata, || None))
            {
                (Some(file), _) => (Node::File(file), Cover::Whole),
                // The link has gone in the meantime.
                (None, Err(_)) => continue,
                (None, Ok(node)) if !is_covered => (node, Cover::Place(self.names_in(path))),
                (None, Ok(node @ Node::File(_))) => (node, Cover::Attributes),
                (None, Ok(node)) => (node, Cover::Whole),
            };
            let entry = Entry::new(node, cover, metadata, self.started);
            room = room.saturating_sub(entry.bytes() - ENTRY_BYTES);
            entries.push((found.path, Some(entry)));
        }
        Ok(entries)
    }

    fn copy(&self, Found { path, metadata, .. }: &Found, objects: &Objects) -> Option<File> {
        // A file that had no copy must keep its version for as long as it keeps its content.
        let stamp = Some(Version::of_metadata(metadata));
        if self.known(metadata).is_some_and(|known| known.node.version() == stamp) {
            return None;
        }
        let known_mode = self.index.get(path).and_then(|known| known.node.mode());
        let source = if self.is_for_command || known_mode == Some(os::mode(metadata)) {
            self.unlocked.open_file(self.root, path)?
        } else {
            self.root.open_file(path).ok()?.0.into_std()
        };
        let attributes =
            Attributes::of(&source).unwrap_or_else(|_| Attributes::of_metadata(metadata));
        let (size, version) = objects.add(&source, metadata.len()).ok()?;
        Some(File { size, version, attributes })
    }

    fn names_in(&self, folder: &RootPath) -> Option<Vec<String>> {
        let mut children = self.root.children(folder).ok()?;
        if folder.0.ends_with(".git") {
            // Git's other files come and go all the time.
            children.retain(|child| child.0.ends_with("objects") || child.0.ends_with("refs"));
        }
        let children = Some(children).filter(|all| all.len() <= MAX_NAMES_OF_IGNORED_FOLDER);
        let name = |child: &RootPath| Some(child.0.file_name()?.to_str()?.to_owned());
        Some(children?.iter().filter_map(name).collect())
    }
}

fn has_tag(root: &Root, folder: &RootPath, tag: &str) -> bool {
    matches!(root.metadata(&folder.0.join(tag)), Ok(Some(_)))
}

/// Whether `folder` holds only what a build or a test makes again.
pub(super) fn is_cache(root: &Root, folder: &RootPath) -> bool {
    folder.0.ends_with("__pycache__")
        || (has_tag(root, folder, CACHE_TAG) && !has_tag(root, folder, ENVIRONMENT_TAG))
}

/// Whether anything in `folder` has changed at or after `time`. A removal shows in its folder's time.
pub(super) fn has_changed_since(root: &Root, folder: &RootPath, time: u64, cx: &Context) -> bool {
    let is_git = folder.0.ends_with(".git");
    // Even `git status` renews the first, and editors that fetch on a timer renew the second.
    let routine = ["index", "FETCH_HEAD"].map(|name| folder.0.join(name));
    // A move of `folder` leaves its time of modification.
    if !is_git && matches!(root.metadata(&folder.0), Ok(Some(now)) if modified(&now) >= time) {
        return true;
    }
    let changed = OnceLock::new();
    let look = |(): &mut (), entry: walk::Entry<'_>| {
        let is_newer = || entry.metadata().is_ok_and(|now| os::change_time(&now) >= time);
        if changed.get().is_none() && !(is_git && routine.contains(&entry.path.0)) && is_newer() {
            changed.get_or_init(|| ());
        }
        changed.get().is_none()
    };
    Walk::new(root, folder, cx).is_ok_and(|walk| walk.run_entering(|| (), look).is_ok())
        && changed.get().is_some()
}
