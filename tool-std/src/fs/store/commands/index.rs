//! What is known of each path in the tree, and how to tell that it has changed.

use std::collections::HashMap;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use cap_std::fs::Metadata;
use serde::{Deserialize, Serialize};

use crate::fs::store::state::size_on_disk;
use crate::fs::store::{Node, RootPath, os};

pub(super) type Index = HashMap<RootPath, Entry>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Entry {
    /// `None` for what undo does not track: an ignored path, `.git`, a pipe, a socket or a device.
    pub(super) node: Option<Node>,
    /// `None` if the entry changed so recently that another change could leave the same stamp.
    stamp: Option<Stamp>,
    pub(super) inode: Option<(u64, u64)>,
    is_copied: bool,
}

impl Entry {
    /// `metadata` was taken after `started`, and before `node` was.
    pub(super) fn new(
        node: Option<Node>,
        is_copied: bool,
        metadata: &Metadata,
        started: SystemTime,
    ) -> Self {
        let changed = os::change_time(metadata);
        let stamp = (changed + clock_lag(changed) < started).then(|| Stamp::of(metadata));
        Self { node, stamp, inode: os::file_id(metadata), is_copied }
    }

    /// `now` is `None` for a path that is not covered.
    pub(super) fn is_current(&self, now: Option<&Metadata>) -> bool {
        match (&self.node, now) {
            (None, None) => true,
            (Some(_), Some(now)) if self.inode != os::file_id(now) => false,
            // A folder's time changes with what is in it, which has entries of its own.
            (Some(Node::Folder(mode)), Some(now)) => now.is_dir() && *mode == Some(os::mode(now)),
            (Some(_), Some(now)) => self.stamp == Some(Stamp::of(now)),
            _ => false,
        }
    }

    pub(super) fn copied_bytes(&self) -> u64 {
        let file = self.node.as_ref().and_then(Node::as_file).filter(|_| self.is_copied);
        file.map_or(0, |file| size_on_disk(file.size))
    }
}

/// The size, and the time of the last change, which no program can set.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Stamp(u64, u64, u32);

impl Stamp {
    pub(super) fn of(metadata: &Metadata) -> Self {
        let age = os::change_time(metadata).duration_since(UNIX_EPOCH).unwrap_or_default();
        Self(metadata.len(), age.as_secs(), age.subsec_nanos())
    }
}

/// How far a file's timestamp can lag behind the clock: one tick, or two seconds on a disk that
/// stores whole seconds.
pub(super) fn clock_lag(time: SystemTime) -> Duration {
    let has_fraction = time.duration_since(UNIX_EPOCH).is_ok_and(|age| age.subsec_nanos() != 0);
    Duration::from_millis(if has_fraction { 20 } else { 2000 })
}
