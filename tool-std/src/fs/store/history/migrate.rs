//! Brings a root's folder from version 1 to version 2.
//!
//! A call of version 1 reads as a step, so only the contents have to move. Nothing is removed
//! before the marker is written, so an interrupted migration starts again.

use std::io::{self, Seek, SeekFrom};
use std::path::Path;

use serde::Deserialize;

use super::objects::Objects;
use super::state::{self, StateDir, if_found};
use crate::fs::disk::{FolderLocks, Node};

#[derive(Default, Deserialize)]
struct Call {
    records: Vec<Record>,
}

#[derive(Deserialize)]
struct Record {
    before: Option<Node>,
    /// Where the content of `before` starts in the call's `.data` file.
    kept_at: Option<u64>,
}

/// Also sets up a new folder.
pub(super) fn upgrade(state: &StateDir, root: &Path) -> io::Result<()> {
    let is_current = || Ok::<_, io::Error>(state::version(&state.folder)? == Some(state::VERSION));
    if is_current()? {
        return Ok(());
    }
    let _lock = FolderLocks::exclusive_blocking(&state.folder);
    if is_current()? {
        return Ok(());
    }
    if let Some(history) = if_found(state.folder.open_dir("history"))? {
        let objects = Objects::open(&state.folder)?;
        let steps = state::subfolder(&state.folder, "steps")?;
        let id = |name: &String| name.strip_suffix(".json")?.parse::<u64>().ok();
        let mut ids: Vec<_> = state::names(&history)?.iter().filter_map(id).collect();
        ids.sort_unstable();
        for (id, number) in ids.into_iter().zip(1..) {
            let json = history.read(format!("{id}.json"))?;
            let call: Call = serde_json::from_slice(&json).unwrap_or_default();
            for Record { before, kept_at } in call.records {
                if let (Some(Node::File(file)), Some(offset)) = (before, kept_at)
                    && let Some(mut data) = if_found(history.open(format!("{id}.data")))?
                {
                    data.seek(SeekFrom::Start(offset))?;
                    objects.add(&data.into_std(), file.size)?;
                }
            }
            steps.write(format!("{number}.json"), json)?;
        }
    }
    state.write_marker(root)?;
    ["history", "tree"]
        .iter()
        .try_for_each(|old| if_found(state.folder.remove_dir_all(old)).map(drop))
}
