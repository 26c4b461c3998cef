//! A copy of the writable roots in the state directory, from before a command can change them.
//!
//! `index.json` lists the tree, and each content is a file named by its version. All of it can be
//! rebuilt from the roots, so none of it is synced.

use std::collections::HashSet;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::SystemTime;

use cap_std::fs::{Dir, Metadata};
use tool_core::Context;

use super::index::{Entry, Index, Stamp};
use super::scan::Differences;
use super::watch::Watcher;
use crate::fs::store::os::Attributes;
use crate::fs::store::root::Root;
use crate::fs::store::state::{TempFile, size_on_disk};
use crate::fs::store::version::Hashing;
use crate::fs::store::{File, Node, RootPath, Version};

const INDEX: &str = "index.json";
/// About what an entry takes in the index.
const ENTRY_BYTES: u64 = 320;

pub(in crate::fs::store) struct Tree {
    folder: Dir,
    budget: u64,
    max_file_bytes: u64,
    index: Arc<Index>,
    /// The stamp of the file that `index` was read from or written to. Another process may replace
    /// it.
    index_stamp: Option<Stamp>,
    /// `Some` while it reports every change since `index` was made.
    watch: Option<Watcher>,
    /// The size of the copies that `index` no longer names; the maximum where that is not known.
    unused_bytes: u64,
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
            unused_bytes: 0,
        }
    }

    pub(super) fn folder(&self) -> &Dir {
        &self.folder
    }

    /// Brings the copy up to date. The same index comes back if nothing has changed.
    pub(super) fn update(&mut self, root: &Root, cx: &Context) -> io::Result<Arc<Index>> {
        let (mut watch, started) = (self.watch.take(), SystemTime::now());
        let is_reloaded = self.reload();
        let reported =
            watch.as_ref().and_then(|watch| Differences::from_events(&self.index, root, watch, cx));
        if let Some(differences) = reported.filter(|_| !is_reloaded) {
            // The stored index may lag: a scan finds its old entries by their stamps.
            self.update_entries(differences, root, started, cx)?;
        } else {
            watch = watch.or_else(Watcher::new);
            let differences = Differences::from_full_scan(&self.index, root, watch.as_ref(), cx)?;
            if !differences.is_empty() {
                self.unused_bytes = u64::MAX;
                self.update_entries(differences, root, started, cx)?;
                self.save()?;
            }
        }
        // A watcher that could miss changes is dropped, which frees its inotify watches for other
        // programs.
        self.watch = watch.filter(Watcher::is_complete);
        Ok(Arc::clone(&self.index))
    }

    fn update_entries(
        &mut self,
        differences: Differences,
        root: &Root,
        started: SystemTime,
        cx: &Context,
    ) -> io::Result<()> {
        if differences.is_empty() {
            return Ok(());
        }
        let Differences { gone, mut changed } = differences;
        let index = Arc::make_mut(&mut self.index);
        let outdated = gone.iter().chain(changed.iter().map(|(path, _)| path));
        let freed =
            outdated.filter_map(|path| index.remove(path)).map(|entry| entry.copied_bytes()).sum();
        self.unused_bytes = self.unused_bytes.saturating_add(freed);
        let used = index.values().map(Entry::copied_bytes).sum::<u64>()
            + (index.len() + changed.len()) as u64 * ENTRY_BYTES;
        let mut space = self.budget.saturating_sub(used + self.max_unused_bytes());

        // If not everything fits, many small source files matter more than a few large ones.
        changed.sort_unstable_by_key(|(_, metadata)| metadata.as_ref().map(Metadata::len));
        for (path, metadata) in changed {
            if cx.is_cancelled() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            let look = |metadata| self.new_entry(root, &path, &metadata, space, started);
            let entry = metadata.map(look).transpose()?.unwrap_or_default();
            space = space.saturating_sub(entry.copied_bytes());
            Arc::make_mut(&mut self.index).insert(path, entry);
        }
        Ok(())
    }

    fn new_entry(
        &self,
        root: &Root,
        path: &RootPath,
        metadata: &Metadata,
        space: u64,
        started: SystemTime,
    ) -> io::Result<Entry> {
        if !metadata.is_file() {
            return Ok(Entry::new(
                Node::at(root, path, metadata, 0).ok(),
                false,
                metadata,
                started,
            ));
        }
        let fits = metadata.len() <= self.max_file_bytes && size_on_disk(metadata.len()) <= space;
        let copy = if fits { self.copy(root, path, metadata.len())? } else { None };
        let is_copied = copy.is_some();
        let file = copy.unwrap_or_else(|| File::unread(metadata));
        Ok(Entry::new(Some(Node::File(file)), is_copied, metadata, started))
    }

    /// `None` for a file that cannot be read.
    fn copy(&self, root: &Root, path: &RootPath, size: u64) -> io::Result<Option<File>> {
        let Ok(source) = root.open_file(path).map(|(file, _)| file.into_std()) else {
            return Ok(None);
        };
        let Ok(attributes) = Attributes::of(&source) else { return Ok(None) };
        let mut copy = TempFile::new(&self.folder, "next")?;
        let version = Hashing::new((&source).take(size)).copy_to(&mut copy)?;
        let size = copy.len();
        copy.rename(&version.to_string())?;
        Ok(Some(File { size, version, attributes }))
    }

    pub(super) fn content(&self, version: Version) -> Option<impl Read + use<>> {
        self.folder.open(version.to_string()).ok()
    }

    /// Loads the index if another process has replaced it, and returns whether it did.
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

    fn save(&mut self) -> io::Result<()> {
        let mut file = TempFile::new(&self.folder, "next")?;
        file.write_all(&serde_json::to_vec(&self.index.iter().collect::<Vec<_>>())?)?;
        file.rename(INDEX)?;
        self.index_stamp = self.stored_stamp();
        Ok(())
    }

    fn stored_stamp(&self) -> Option<Stamp> {
        self.folder.metadata(INDEX).ok().as_ref().map(Stamp::of)
    }

    /// Cleaning up lists every copy, so it waits until this many bytes are unused.
    fn max_unused_bytes(&self) -> u64 {
        self.budget / 64
    }

    /// Removes the copies of what is no longer in the tree. No command may be running.
    pub(super) fn remove_unused_copies(&mut self) -> io::Result<()> {
        if self.unused_bytes <= self.max_unused_bytes() {
            return Ok(());
        }
        self.unused_bytes = 0;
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
