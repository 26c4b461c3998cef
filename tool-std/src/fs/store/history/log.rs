//! Adds steps to the log. The caller holds the lock on the root's folder in the state directory.
//!
//! A step is written under a temporary name before its changes are made or indexed, and gets its
//! number afterwards. If a kill comes in between, the tree shows whether the step was taken.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::budget::{self, Budget};
use super::commands::Commands;
use super::index::{self, Cover, Entry, Index};
use super::migrate;
use super::objects::Objects;
use super::state::{self, PENDING, StateDir, if_found, size_on_disk};
use super::step::{Record, Step};
use super::steps::{self, Steps};
use super::unlock::Unlocked;
use crate::fs::disk::{File, Node, Root, RootPath, os};

pub(crate) struct Log {
    pub(crate) steps: Steps,
    pub(crate) objects: Objects,
    pub(crate) commands: Commands,
    pub(crate) unlocked: Arc<Unlocked>,
    pub(crate) budget: Budget,
    pub(super) index: Index,
    state: Arc<StateDir>,
    /// Keeps the folder from expiring.
    _in_use: fs::File,
    /// What was added since all roots were counted, or `None` before the first count.
    uncounted_bytes: Option<u64>,
}

/// A step that has no number yet. Its file reads as a step too.
#[derive(Serialize, Deserialize)]
pub(crate) struct Pending {
    #[serde(flatten)]
    pub(super) step: Step,
    /// The length of the index without this step.
    index_bytes: u64,
}

impl Log {
    pub(crate) fn open(state: Arc<StateDir>, root: &Root, budget: Budget) -> io::Result<Self> {
        migrate::upgrade(&state, root.path())?;
        let folder = &state.folder;
        let in_use = folder.open(state::MARKER)?.into_std();
        let _unsupported = in_use.try_lock_shared();
        Ok(Self {
            steps: Steps::open(folder)?,
            objects: Objects::open(folder)?,
            commands: Commands::open(folder)?,
            unlocked: Arc::new(Unlocked::new(folder.try_clone()?)),
            index: index::open(folder)?,
            budget,
            state,
            _in_use: in_use,
            uncounted_bytes: None,
        })
    }

    /// Makes sure that `file` has a copy, if that fits in `room`. Returns whether it has one.
    pub(crate) fn keep(
        &self,
        file: &File,
        room: &mut u64,
        open: impl FnOnce() -> Option<fs::File>,
    ) -> bool {
        if self.objects.has(file) {
            return true;
        }
        let Some(left) = room.checked_sub(size_on_disk(file.size)) else { return false };
        let source = self.budget.keeps(file.size).then(open).flatten();
        let copy = source.and_then(|source| self.objects.add(&source, file.size).ok());
        *room = if copy.is_some() { left } else { *room };
        copy == Some((file.size, file.version))
    }

    /// Whether an undo of `record` needs a content that has no copy.
    pub(crate) fn lacks_content_for(&self, record: &Record) -> bool {
        record.replaced_file().is_some_and(|file| !self.objects.has(file))
    }

    /// Announces a step that is about to be taken.
    pub(crate) fn begin(&self, step: Step) -> io::Result<Pending> {
        let pending = Pending { step, index_bytes: self.index_bytes() };
        let file = state::write_json(&self.state.folder, PENDING, &pending)?;
        self.objects
            .added_bytes
            .update(|bytes| bytes + file.metadata().map_or(0, |file| size_on_disk(file.len())));
        Ok(pending)
    }

    /// Forgets the announced step, which was not taken.
    pub(crate) fn abort(&self, root: &Root) -> io::Result<()> {
        if_found(self.state.folder.remove_file(PENDING))?;
        self.unlocked.relock(root, BTreeMap::new())
    }

    /// Completes the announced step, which was taken.
    pub(crate) fn finish(&mut self, root: &Root, pending: &Pending) -> io::Result<()> {
        let Pending { step, index_bytes } = pending;
        if *index_bytes == self.index_bytes() {
            let entries = self.entries_after(root, &step.records)?;
            self.update_index(entries)?;
        }
        // An undo sets the modes of folders last, since they may forbid the rest of its work.
        let mut modes = BTreeMap::new();
        for record in step.records.iter().filter(|_| step.reverts.is_some()) {
            let folder =
                record.after.as_ref().filter(|node| node.is_folder() && record.from.is_none());
            modes.insert(record.path.clone(), folder.and_then(Node::mode));
        }
        let relocked = self.unlocked.relock(root, modes);
        self.publish().and(relocked)
    }

    /// Gives the announced step its number.
    pub(super) fn publish(&self) -> io::Result<u64> {
        let number = self.steps.next_number()?;
        self.state.folder.rename(PENDING, &self.steps.folder, steps::file_name(number))?;
        Ok(number)
    }

    /// The step that a process announced before it died.
    pub(crate) fn pending(&self) -> Option<Pending> {
        serde_json::from_slice(&self.state.folder.read(PENDING).ok()?).ok()
    }

    /// Completes or forgets that step, once the journal has left the tree all old or all new.
    pub(crate) fn recover(&mut self, root: &Root, pending: Option<Pending>) -> io::Result<()> {
        let is_at = |path: &RootPath, node: Option<&Node>| {
            let found = root.real_metadata(path).ok().flatten();
            let Some((node, metadata)) = node.zip(found.as_ref()) else {
                return node.is_none() && found.is_none();
            };
            Node::at(root, path, metadata, || self.unlocked.open_file(root, path)).is_ok_and(
                |now| {
                    node.has_content_of(&now, metadata)
                        && (node.is_folder() || node.mode() == now.mode())
                },
            )
        };
        // People may have changed some of the files since, so the majority decides.
        let vote = |record: &Record| {
            i64::from(is_at(&record.path, record.after.as_ref()))
                - i64::from(is_at(record.source(), record.before.as_ref()))
        };
        let was_taken = |pending: &Pending| {
            pending.index_bytes != self.index_bytes()
                || pending.step.records.iter().map(vote).sum::<i64>() >= 0
        };
        match pending.filter(was_taken) {
            Some(pending) => self.finish(root, &pending),
            None => self.abort(root),
        }
    }

    /// The changes to the index that follow from these records.
    fn entries_after(
        &mut self,
        root: &Root,
        records: &[Record],
    ) -> io::Result<Vec<(RootPath, Option<Entry>)>> {
        let (mut left, mut arrived) = (Vec::new(), Vec::new());
        for Record { path, from, before, after } in records {
            if let Some(from) =
                from.as_ref().filter(|_| before.as_ref().is_some_and(Node::is_folder))
            {
                self.index.load()?;
                for row in self.index.moving(from, path) {
                    if row.1.is_some() { &mut arrived } else { &mut left }.push(row);
                }
                continue;
            }
            left.extend(before.as_ref().map(|_| (from.as_ref().unwrap_or(path).clone(), None)));
            if let Some((node, metadata)) = after.clone().zip(root.metadata(&path.0).ok().flatten())
            {
                let (node, cover) = match node {
                    _ if path.0.ends_with(".git") => (node, Cover::Place(None)),
                    Node::File(ref file) if !self.objects.has(file) => (node, Cover::Attributes),
                    Node::Folder(None) => (Node::Folder(Some(os::mode(&metadata))), Cover::Whole),
                    _ => (node, Cover::Whole),
                };
                arrived.push((path.clone(), Some(Entry::new(node, cover, &metadata, 0))));
            }
        }
        left.append(&mut arrived);
        Ok(left)
    }

    pub(super) fn update_index(
        &mut self,
        entries: Vec<(RootPath, Option<Entry>)>,
    ) -> io::Result<()> {
        let written = self.index.update(entries)?;
        self.objects.added_bytes.update(|bytes| bytes + written);
        Ok(())
    }

    fn index_bytes(&self) -> u64 {
        self.state.folder.symlink_metadata(index::NAME).map_or(0, |index| index.len())
    }

    /// Counts what was added, and makes room if the state directory is full.
    pub(crate) fn enforce_budget(&mut self) -> io::Result<()> {
        let (added, folder) = (self.objects.added_bytes.take(), &self.state.folder);
        if added == 0 {
            return Ok(());
        }
        budget::set_usage(folder, budget::usage(folder) + added)?;
        // A step takes a block at least, so this also bounds the number of steps.
        let slack = self.budget.slack().min(budget::MAX_STEPS as u64 / 10 * 4096);
        self.uncounted_bytes =
            self.uncounted_bytes.map(|bytes| bytes + added).filter(|&bytes| bytes <= slack);
        if self.uncounted_bytes.is_some() {
            return Ok(());
        }
        self.uncounted_bytes = Some(0);
        self.budget.enforce(&self.state)
    }
}

impl Pending {
    pub(crate) fn paths(&self) -> HashSet<&RootPath> {
        self.step.records.iter().flat_map(Record::paths).collect()
    }
}
