//! The calls that `undo_change` can take back, with their earlier contents, within a budget.

mod disk;
mod memory;

use std::io::{self, Read, Write};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

pub(super) use self::disk::OnDisk;
pub(super) use self::memory::InMemory;
use super::node::file_version;
use super::version::Hashing;
use super::{File, Node, RootPath, Version};
use crate::fs::error::list;

/// Microseconds since 1970, and always later than the call before.
pub(super) type CallId = u64;

pub(super) fn now() -> CallId {
    let age = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    age.as_micros().try_into().unwrap_or_default()
}

/// This is part of the state directory's format.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Call {
    pub(super) agent: u64,
    pub(super) tool: String,
    /// Whether this took back a call of `tool`. Only a redo reverses it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_undo: bool,
    /// Sorted by path, so a folder comes before its content.
    pub(super) records: Vec<Record>,
}

impl Call {
    pub(super) fn new(agent: u64, tool: &str, records: Vec<Record>) -> Self {
        Self { agent, tool: tool.to_owned(), is_undo: false, records }
    }
}

/// One path's change. `before` was at `from` if that is set, or else at `path`. `after` is at
/// `path`.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) path: RootPath,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) from: Option<RootPath>,
    pub(super) before: Option<Node>,
    pub(super) after: Option<Node>,
    /// Where the content of `before` starts among the call's contents.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) kept_at: Option<u64>,
}

impl Record {
    pub(super) fn new(path: RootPath, before: Option<Node>, after: Option<Node>) -> Self {
        Self { path, from: None, before, after, kept_at: None }
    }

    pub(super) fn source(&self) -> &RootPath {
        self.from.as_ref().unwrap_or(&self.path)
    }

    pub(super) fn touches(&self, path: &RootPath) -> bool {
        self.path.as_bytes() == path.as_bytes() || self.source().as_bytes() == path.as_bytes()
    }

    pub(super) fn only_made_a_folder(&self) -> bool {
        self.before.is_none() && self.after.as_ref().is_some_and(Node::is_folder)
    }

    /// Whether an undo needs content that is not kept.
    pub(super) fn is_lost(&self) -> bool {
        self.kept_at.is_none() && self.replaced_file().is_some()
    }

    fn replaced_file(&self) -> Option<&File> {
        let file = self.before.as_ref()?.as_file()?;
        (Some(file.version) != file_version(self.after.as_ref())).then_some(file)
    }
}

/// Where the calls are kept. It drops the oldest past its budget, but never the newest.
pub(super) trait Storage: Send {
    /// Oldest first.
    fn ids(&self) -> io::Result<Vec<CallId>>;
    fn visit(&self, id: CallId, visitor: &mut dyn FnMut(&Call)) -> io::Result<()>;
    /// The contents of a call, from `offset` on.
    fn content(&self, id: CallId, offset: u64) -> io::Result<Box<dyn Read + '_>>;
    /// How many bytes of content `call` may have.
    fn room_for(&self, call: &Call) -> u64;
    /// Starts the contents of the next call.
    fn new_contents(&self, size: u64) -> io::Result<Contents>;
    fn push(&mut self, call: Call, contents: Option<Contents>) -> io::Result<()>;
    /// Replaces the records of a call. One without any is removed.
    fn update(&mut self, id: CallId, call: Call) -> io::Result<()>;
}

/// The earlier contents of one call, one after another.
pub(super) enum Contents {
    Memory(Vec<u8>),
    Disk(super::state::TempFile),
}

impl Contents {
    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Memory(bytes) => bytes,
            Self::Disk(file) => file,
        }
    }

    fn len(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::Disk(file) => file.len(),
        }
    }
}

/// A call with its saved contents, not yet added to the history.
pub(super) struct Draft {
    call: Call,
    contents: Option<Contents>,
}

pub(super) struct History {
    /// `None` where the host wants no history.
    storage: Option<Box<dyn Storage>>,
    /// Larger files were never hashed, so their copies could not be checked.
    max_file_bytes: u64,
}

impl History {
    pub(super) fn new(storage: Option<Box<dyn Storage>>, max_file_bytes: u64) -> Self {
        Self { storage, max_file_bytes }
    }

    pub(super) fn is_kept(&self) -> bool {
        self.storage.is_some()
    }

    /// Copies the earlier contents that fit, smallest first, from where `open` finds them.
    pub(super) fn draft<R: Read>(
        &self,
        mut call: Call,
        open: impl Fn(&RootPath, Version) -> Option<R>,
    ) -> Draft {
        let Some(storage) = &self.storage else { return Draft { call, contents: None } };
        let (room, mut total) = (storage.room_for(&call), 0);
        let mut wanted: Vec<_> = (call.records.iter_mut())
            .filter_map(|record| {
                Some((record.replaced_file().map(|file| (file.size, file.version))?, record))
            })
            .collect();
        wanted.sort_by_key(|&((size, _), _)| size);
        wanted.retain(|&((size, _), _)| {
            let fits = size <= self.max_file_bytes && total + size <= room;
            total += if fits { size } else { 0 };
            fits
        });

        let mut contents = (!wanted.is_empty()).then(|| storage.new_contents(total).ok()).flatten();
        if let Some(contents) = &mut contents {
            for ((size, version), record) in wanted {
                let Some(source) = open(record.source(), version) else { continue };
                let offset = contents.len();
                let copied = Hashing::new(source.take(size)).copy_to(contents.writer());
                record.kept_at = (copied.ok() == Some(version)).then_some(offset);
            }
        }
        Draft { call, contents }
    }

    /// Records a call that has happened. Returns a note if a part of it cannot be undone.
    pub(super) fn push(&mut self, Draft { call, contents }: Draft) -> Option<String> {
        let storage = self.storage.as_mut().filter(|_| !call.records.is_empty())?;
        let lost = call.records.iter().filter(|record| record.is_lost());
        let lost = list(lost.map(|record| format!("`{}`", record.source())), ", ");
        match storage.push(call, contents) {
            Err(cause) => Some(format!(
                "This change could not be recorded ({cause}), so undo_change cannot take it back."
            )),
            Ok(()) => (!lost.is_empty()).then(|| {
                format!("The earlier content of {lost} could not be kept, so undo_change cannot bring it back.")
            }),
        }
    }

    /// The newest call for which `find` returns something. `is_undo` selects undos or ordinary
    /// calls.
    pub(super) fn last<T>(
        &self,
        is_undo: bool,
        find: impl Fn(&Call) -> Option<T>,
    ) -> io::Result<Option<(CallId, Call, T)>> {
        let storage = self.storage()?;
        let find = |call: &Call| if call.is_undo == is_undo { find(call) } else { None };
        let mut found = None;
        for id in storage.ids()?.into_iter().rev() {
            storage
                .visit(id, &mut |call| found = find(call).map(|part| (id, call.clone(), part)))?;
            if found.is_some() {
                break;
            }
        }
        Ok(found)
    }

    /// The records of the calls from `start` on, oldest first.
    #[cfg(feature = "shell")]
    pub(super) fn records_since(&self, start: CallId) -> io::Result<Vec<Record>> {
        let (storage, mut records) = (self.storage()?, Vec::new());
        for id in storage.ids()?.into_iter().filter(|&id| id >= start) {
            storage.visit(id, &mut |call| records.extend_from_slice(&call.records))?;
        }
        Ok(records)
    }

    pub(super) fn content(&self, id: CallId, offset: u64) -> io::Result<Box<dyn Read + '_>> {
        self.storage()?.content(id, offset)
    }

    pub(super) fn update(&mut self, id: CallId, call: Call) -> io::Result<()> {
        self.storage.as_mut().map_or(Ok(()), |storage| storage.update(id, call))
    }

    fn storage(&self) -> io::Result<&dyn Storage> {
        self.storage.as_deref().ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

fn next_id(last: Option<CallId>) -> CallId {
    now().max(last.map_or(0, |last| last.saturating_add(1)))
}
