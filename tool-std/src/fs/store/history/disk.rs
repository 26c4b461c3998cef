//! A history in the state directory: `ID.json` for each call, and `ID.data` for its contents.
//!
//! Nothing is cached, since other processes share the folder. The caller holds its lock.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Seek, SeekFrom};

use cap_std::fs::Dir;

use super::{Call, CallId, Contents, Storage, next_id};
use crate::fs::store::state::{TempFile, size_on_disk};

/// Every change lists the folder, so this bounds its time.
const MAX_CALLS: usize = 1000;

pub(in crate::fs::store) struct OnDisk {
    folder: Dir,
    budget: u64,
}

impl OnDisk {
    pub(in crate::fs::store) fn new(folder: Dir, budget: u64) -> Self {
        Self { folder, budget }
    }

    fn write(&self, id: CallId, call: &Call) -> io::Result<()> {
        let mut file = TempFile::new(&self.folder, "next.json")?;
        io::Write::write_all(&mut file, &serde_json::to_vec(call)?)?;
        file.sync()?;
        file.rename(&format!("{id}.json"))
    }

    /// The call is removed first, so that no call is ever left without its contents.
    fn remove(&self, id: CallId) -> io::Result<()> {
        ["json", "data"].iter().try_for_each(|extension| {
            match self.folder.remove_file(format!("{id}.{extension}")) {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
                removed => removed,
            }
        })
    }

    /// Drops the oldest calls past the limits, and contents that a crash left without a call.
    fn trim(&self, calls: &[CallId]) -> io::Result<()> {
        let mut sizes = BTreeMap::<CallId, u64>::new();
        for entry in self.folder.entries()? {
            let entry = entry?;
            if let Some((id, _)) = entry.file_name().to_str().and_then(split_name) {
                *sizes.entry(id).or_default() += size_on_disk(entry.metadata()?.len());
            }
        }
        let recent: BTreeSet<_> = calls.iter().rev().take(MAX_CALLS).collect();
        let mut total = 0;
        for (id, size) in sizes.iter().rev() {
            total += if recent.contains(id) { *size } else { 0 };
            if !recent.contains(id) || (total > self.budget && Some(id) != calls.last()) {
                self.remove(*id)?;
            }
        }
        Ok(())
    }
}

impl Storage for OnDisk {
    fn ids(&self) -> io::Result<Vec<CallId>> {
        let mut ids = Vec::new();
        for entry in self.folder.entries()? {
            if let Some((id, "json")) = entry?.file_name().to_str().and_then(split_name) {
                ids.push(id);
            }
        }
        ids.sort_unstable();
        Ok(ids)
    }

    fn visit(&self, id: CallId, visitor: &mut dyn FnMut(&Call)) -> io::Result<()> {
        let call = serde_json::from_slice(&self.folder.read(format!("{id}.json"))?);
        visitor(
            &call.map_err(|cause| io::Error::other(format!("`{id}.json` is damaged: {cause}")))?,
        );
        Ok(())
    }

    fn content(&self, id: CallId, offset: u64) -> io::Result<Box<dyn Read + '_>> {
        let mut file = self.folder.open(format!("{id}.data"))?;
        file.seek(SeekFrom::Start(offset))?;
        Ok(Box::new(file))
    }

    fn room_for(&self, call: &Call) -> u64 {
        let records =
            serde_json::to_vec(call).map_or(0, |json| json.len() + 32 * call.records.len());
        self.budget.saturating_sub(size_on_disk(records as u64) + size_on_disk(1))
    }

    fn new_contents(&self, _: u64) -> io::Result<Contents> {
        TempFile::new(&self.folder, "next.data").map(Contents::Disk)
    }

    fn push(&mut self, call: Call, contents: Option<Contents>) -> io::Result<()> {
        let mut ids = self.ids()?;
        let id = next_id(ids.last().copied());
        if let Some(Contents::Disk(file)) = contents {
            file.sync()?;
            file.rename(&format!("{id}.data"))?;
        }
        self.write(id, &call)?;
        ids.push(id);
        let synced = self.folder.open(".").and_then(|folder| folder.sync_all());
        if let Err(error) = self.trim(&ids).and(synced) {
            tracing::warn!(%error, "cannot tidy the undo history");
        }
        Ok(())
    }

    fn update(&mut self, id: CallId, call: Call) -> io::Result<()> {
        if call.records.is_empty() { self.remove(id) } else { self.write(id, &call) }
    }
}

fn split_name(name: &str) -> Option<(CallId, &str)> {
    let (id, extension) = name.split_once('.')?;
    Some((id.parse().ok()?, extension))
}
