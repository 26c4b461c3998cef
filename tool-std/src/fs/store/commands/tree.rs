//! A copy of the writable roots in the state directory, from before a command can change them.
//!
//! `index.json` lists the tree, and each content is a file named by its version. All of it can be
//! made anew from the roots, so none of it is synced.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use cap_std::fs::{Dir, Metadata};
use serde::{Deserialize, Serialize};
use tool_core::Context;

use super::watch::Watch;
use crate::fs::store::os::{self, Attributes};
use crate::fs::store::root::Root;
use crate::fs::store::state::{Replacement, size_on_disk};
use crate::fs::store::version::Hashing;
use crate::fs::store::{File, Kind, Node, RootPath, Version, Walk};

const INDEX: &str = "index.json";
const MAX_ENTRIES: usize = 500_000;
/// About what an entry takes in the index.
const ENTRY_BYTES: u64 = 256;

pub(super) type Index = HashMap<RootPath, Entry>;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    /// `None` for what is not covered: an ignored path, `.git`, a pipe, a socket or a device.
    pub(super) node: Option<Node>,
    /// `None` if the entry changed so lately that another change could leave the same stamp.
    stamp: Option<Stamp>,
    pub(super) inode: Option<(u64, u64)>,
    is_copied: bool,
}

/// The size, and the time of the last change, which no program can set.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Stamp(u64, u64, u32);

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        let age = os::change_time(metadata).duration_since(UNIX_EPOCH).unwrap_or_default();
        Self(metadata.len(), age.as_secs(), age.subsec_nanos())
    }
}

/// How far a file's time can lag behind the clock: a tick, or two seconds on a disk without fractions.
pub(super) fn clock_lag(time: SystemTime) -> Duration {
    let has_fraction = time.duration_since(UNIX_EPOCH).is_ok_and(|age| age.subsec_nanos() != 0);
    Duration::from_millis(if has_fraction { 20 } else { 2000 })
}

pub(in crate::fs::store) struct Tree {
    folder: Dir,
    budget: u64,
    max_file_bytes: u64,
    index: Arc<Index>,
    /// Of the file that `index` was read from or written to. Another process may replace it.
    index_stamp: Option<Stamp>,
    /// `Some` while it reports every change since `index` was made.
    watch: Option<Watch>,
    has_unused_copies: bool,
}

impl Tree {
    pub(in crate::fs::store) fn new(folder: Dir, budget: u64, max_file_bytes: u64) -> Self {
        let index = Arc::default();
        Self {
            folder,
            budget,
            max_file_bytes,
            index,
            index_stamp: None,
            watch: None,
            has_unused_copies: false,
        }
    }

    pub(super) fn folder(&self) -> &Dir {
        &self.folder
    }

    /// Brings the copy up to date. The same index comes back if nothing has changed.
    pub(super) fn update(&mut self, root: &Root, cx: &Context) -> io::Result<Arc<Index>> {
        let watch = self.watch.take();
        let is_reloaded = self.reload();
        if watch.as_ref().is_some_and(|watch| !watch.saw_change()) && !is_reloaded {
            self.watch = watch;
            return Ok(Arc::clone(&self.index));
        }

        let (watch, started) = (watch.or_else(Watch::new), SystemTime::now());
        let found = scan(root, watch.as_ref(), cx)?;
        let is_same = |(path, metadata): &(RootPath, Option<Metadata>)| {
            self.index.get(path).is_some_and(|known| is_unchanged(known, metadata.as_ref()))
        };
        if found.len() != self.index.len() || !found.iter().all(is_same) {
            self.has_unused_copies = true;
            let index = self.copy_changes(root, found, started, cx)?;
            self.save(index)?;
        }
        // One with gaps is dropped, which gives its watches back to the user's other programs.
        self.watch = watch.filter(Watch::is_complete);
        Ok(Arc::clone(&self.index))
    }

    fn copy_changes(
        &self,
        root: &Root,
        found: Vec<(RootPath, Option<Metadata>)>,
        started: SystemTime,
        cx: &Context,
    ) -> io::Result<Index> {
        let mut space = self.budget.saturating_sub(found.len() as u64 * ENTRY_BYTES);
        let (mut index, mut changed) = (Index::with_capacity(found.len()), Vec::new());
        for (path, metadata) in found {
            let known =
                self.index.get(&path).filter(|known| is_unchanged(known, metadata.as_ref()));
            match (known, metadata) {
                (_, None) => {
                    index.insert(
                        path,
                        Entry { node: None, stamp: None, inode: None, is_copied: false },
                    );
                }
                (Some(known), Some(metadata)) => {
                    space = space.saturating_sub(if known.is_copied {
                        size_on_disk(metadata.len())
                    } else {
                        0
                    });
                    index.insert(path, known.clone());
                }
                (None, Some(metadata)) => changed.push((path, metadata)),
            }
        }

        // Where not all fits, source files matter more than the few large ones.
        changed.sort_unstable_by_key(|(_, metadata)| metadata.len());
        for (path, metadata) in changed {
            if cx.is_cancelled() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            let size = size_on_disk(metadata.len());
            let fits = metadata.is_file() && metadata.len() <= self.max_file_bytes && size <= space;
            let copy = if fits { self.copy(root, &path, metadata.len())? } else { None };
            space -= if copy.is_some() { size } else { 0 };
            let changed_at = os::change_time(&metadata);
            let is_settled = changed_at + clock_lag(changed_at) < started;
            let entry = Entry {
                is_copied: copy.is_some(),
                node: match copy {
                    None if metadata.is_file() => Some(Node::File(File::unread(&metadata))),
                    None => Node::at(root, &path, &metadata, 0).ok(),
                    Some(file) => Some(Node::File(file)),
                },
                stamp: is_settled.then(|| Stamp::of(&metadata)),
                inode: os::file_id(&metadata),
            };
            index.insert(path, entry);
        }
        Ok(index)
    }

    /// `None` for a file that cannot be read.
    fn copy(&self, root: &Root, path: &RootPath, size: u64) -> io::Result<Option<File>> {
        let Ok(source) = root.open_file(path).map(|(file, _)| file.into_std()) else {
            return Ok(None);
        };
        let Ok(attributes) = Attributes::of(&source) else { return Ok(None) };
        let mut copy = Replacement::new(&self.folder, "next")?;
        let version = Hashing::new((&source).take(size)).copy_to(&mut copy)?;
        let size = copy.len();
        copy.rename(&version.to_string())?;
        Ok(Some(File { size, version, attributes }))
    }

    pub(super) fn content(&self, version: Version) -> Option<impl Read + use<>> {
        self.folder.open(version.to_string()).ok()
    }

    /// Takes over the index of another process, and says whether there was one.
    fn reload(&mut self) -> bool {
        let stamp = self.stored_stamp();
        if stamp == self.index_stamp {
            return false;
        }
        let json = self.folder.read(INDEX).unwrap_or_default();
        let entries: Vec<(RootPath, Entry)> = serde_json::from_slice(&json).unwrap_or_default();
        (self.index, self.index_stamp) = (Arc::new(entries.into_iter().collect()), stamp);
        true
    }

    fn save(&mut self, index: Index) -> io::Result<()> {
        let mut file = Replacement::new(&self.folder, "next")?;
        file.write_all(&serde_json::to_vec(&index.iter().collect::<Vec<_>>())?)?;
        file.rename(INDEX)?;
        (self.index, self.index_stamp) = (Arc::new(index), self.stored_stamp());
        Ok(())
    }

    fn stored_stamp(&self) -> Option<Stamp> {
        self.folder.metadata(INDEX).ok().as_ref().map(Stamp::of)
    }

    /// Removes the copies of what is no longer in the tree. No command may be running.
    pub(super) fn remove_unused_copies(&mut self) -> io::Result<()> {
        if !std::mem::take(&mut self.has_unused_copies) {
            return Ok(());
        }
        let used: HashSet<_> =
            self.index.values().filter_map(|entry| entry.node.as_ref()?.version()).collect();
        for entry in self.folder.entries()? {
            let name = entry?.file_name().into_string().unwrap_or_default();
            if Version::try_from(name.clone()).is_ok_and(|version| !used.contains(&version)) {
                self.folder.remove_file(name)?;
            }
        }
        Ok(())
    }
}

fn is_unchanged(known: &Entry, metadata: Option<&Metadata>) -> bool {
    match (&known.node, metadata) {
        (None, None) => true,
        // A folder's time changes with what is in it, which has entries of its own.
        (Some(Node::Folder(mode)), Some(now)) => now.is_dir() && *mode == Some(os::mode(now)),
        (Some(_), Some(now)) => {
            known.stamp == Some(Stamp::of(now)) && known.inode == os::file_id(now)
        }
        _ => false,
    }
}

/// Every path in the writable roots, with its metadata if it is covered.
fn scan(
    root: &Root,
    watch: Option<&Watch>,
    cx: &Context,
) -> io::Result<Vec<(RootPath, Option<Metadata>)>> {
    let roots = root.roots.writable();
    let is_outermost =
        |inner: &&PathBuf| !roots.iter().any(|outer| outer != *inner && inner.starts_with(outer));
    let mut found = Vec::new();
    for start in roots.iter().filter(is_outermost).map(|folder| root.key(folder)) {
        let failed = |error: tool_core::ToolError| io::Error::other(error.message().to_owned());
        let top = root.existing(&start).map_err(failed)?;
        watch.inspect(|watch| watch.add(root.path(), &start.0, &top));
        let parts = Walk::new(root, &start, cx).map_err(failed)?.run(Vec::new, |found, entry| {
            let is_covered = !entry.ignored && entry.kind != Kind::Special;
            let metadata = is_covered.then(|| entry.metadata()).flatten();
            if let Some((watch, metadata)) = watch.zip(metadata.as_ref()) {
                watch.add(root.path(), &entry.path.0, metadata);
            }
            // An added root can hold the main one, whose files go by relative paths.
            let path = if start.0.is_relative() { entry.path } else { root.key(&entry.path.0) };
            if found.len() <= MAX_ENTRIES && !path.as_bytes().is_empty() {
                found.push((path, metadata));
            }
        });
        found.extend(parts.map_err(failed)?.into_iter().flatten());
    }
    if found.len() > MAX_ENTRIES {
        return Err(io::Error::other(format!(
            "the roots hold more than {MAX_ENTRIES} files that are not ignored"
        )));
    }
    Ok(found)
}
