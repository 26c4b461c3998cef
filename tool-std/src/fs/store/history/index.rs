//! What is known of each path in the tree, and how to tell that it has changed.

use std::collections::BTreeMap;
use std::io;

use cap_std::fs::{Dir, Metadata};
use serde::{Deserialize, Serialize, Serializer};

use super::state::size_on_disk;
use super::table::Table;
use crate::fs::disk::{File, Node, created, os};

pub(super) const NAME: &str = "index.jsonl";
/// About what an entry takes in that file.
pub(super) const ENTRY_BYTES: u64 = 320;
const SECOND: u64 = 1_000_000_000;

pub(super) type Index = Table<Entry>;

pub(super) fn open(state: &Dir) -> io::Result<Index> {
    Ok(Table::new(Some((state.try_clone()?, NAME)), usize::MAX))
}

#[derive(Clone, Deserialize)]
pub(super) struct Entry {
    pub(super) node: Node,
    pub(super) id: Option<Identity>,
    /// The time of the last change, which no program can set. `None` if that was so recent that
    /// another change could leave the same time.
    changed: Option<u64>,
    pub(super) cover: Cover,
}

/// Each new process parses the whole index, so the fields go by position and not by name.
impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Self { node, id, changed, cover } = self;
        let Node::File(File { size, version, attributes }) = node else {
            return (node, id, changed, cover).serialize(to);
        };
        (BTreeMap::from([("file", (size, version, attributes))]), id, changed, cover).serialize(to)
    }
}

/// How much of a path an undo can bring back.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Cover {
    Whole,
    /// A file that has no copy.
    Attributes,
    /// `.git` or an ignored folder, which can only be moved back. The names in it show a removal.
    Place(Option<Vec<String>>),
}

/// What a file keeps when it is renamed. The time of creation tells a reused inode.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Identity(u64, u64, u64);

impl Identity {
    pub(super) fn of(metadata: &Metadata) -> Option<Self> {
        os::file_id(metadata).map(|(device, inode)| Self(device, inode, created(metadata)))
    }
}

impl Entry {
    /// False where the file system does not know, or keeps only whole seconds.
    pub(super) fn was_created_before(&self, time: u64) -> bool {
        self.id
            .is_some_and(|Identity(.., created)| !created.is_multiple_of(SECOND) && created < time)
    }

    /// `metadata` was read after `started`, and before `node` was.
    pub(super) fn new(node: Node, cover: Cover, metadata: &Metadata, started: u64) -> Self {
        // A timestamp lags by up to one tick, or by two seconds on a disk that stores whole ones.
        let lag = |time: u64| if time.is_multiple_of(SECOND) { 2 * SECOND } else { SECOND / 50 };
        let changed = Some(os::change_time(metadata))
            .filter(|&time| time.saturating_add(lag(time)) < started);
        Self { node, id: Identity::of(metadata), changed, cover }
    }

    pub(super) fn is_covered(&self) -> bool {
        !matches!(self.cover, Cover::Place(_))
    }

    pub(super) fn is_current(&self, now: &Metadata) -> bool {
        self.id == Identity::of(now)
            && match &self.node {
                // A folder's time changes with what is in it, which has entries of its own.
                Node::Folder(mode) if self.is_covered() => {
                    now.is_dir() && *mode == Some(os::mode(now))
                }
                Node::File(file) if file.size != now.len() => false,
                _ => self.changed == Some(os::change_time(now)),
            }
    }

    /// Whether a file without a copy has only a new time, which may or may not mean new content.
    pub(super) fn may_be_only_touched(&self, now: &Self) -> bool {
        let files = self.node.as_file().zip(now.node.as_file());
        self.cover == Cover::Attributes
            && files.is_some_and(|(was, now)| was.size == now.size && was.version != now.version)
    }

    /// The space that the entry and its copy take.
    pub(super) fn bytes(&self) -> u64 {
        let copy = self.node.as_file().filter(|_| self.cover == Cover::Whole);
        ENTRY_BYTES + copy.map_or(0, |file| size_on_disk(file.size))
    }
}
