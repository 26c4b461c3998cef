//! Which version of each file an agent has seen.
//!
//! Processes share the stored record without a lock. A line that is lost to a race or a crash only
//! costs the agent another read.

use std::io;
use std::sync::{Mutex, MutexGuard};

use super::state::StateDir;
use super::table::Table;
use crate::fs::disk::{RootPath, Version};
use crate::lock::lock;

const MIN_FILES: usize = 10_000;

pub(crate) struct Reads(Mutex<Table<Version>>);

impl Reads {
    pub(crate) fn in_memory() -> Self {
        Self(Table::new(None, MIN_FILES).into())
    }

    /// A record that outlasts the process if `state` does.
    pub(crate) fn kept_in(state: &StateDir, budget: u64) -> io::Result<Self> {
        let location =
            (!state.is_temporary()).then_some((state.folder.try_clone()?, "reads.jsonl"));
        let files = usize::try_from(budget / 8192).unwrap_or(MIN_FILES).clamp(1, MIN_FILES);
        Ok(Self(Table::new(location, files).into()))
    }

    pub(crate) fn get(&self, path: &RootPath) -> Option<Version> {
        self.load().get(path).copied()
    }

    /// Sets the version of `path`, or forgets it, unless `applies` refuses the version on record.
    pub(crate) fn set_if(
        &self,
        path: &RootPath,
        version: Option<Version>,
        applies: impl FnOnce(Option<Version>) -> bool,
    ) {
        let mut table = self.load();
        let known = table.get(path).copied();
        if known.or(version).is_some() && applies(known) {
            warn_of(table.update(vec![(path.clone(), version)]));
        }
    }

    pub(crate) fn moved(&self, from: &RootPath, to: &RootPath, is_folder: bool) {
        let mut table = self.load();
        let rows = match table.get(from) {
            _ if is_folder => table.moving(from, to),
            Some(&version) => vec![(from.clone(), None), (to.clone(), Some(version))],
            None => return,
        };
        warn_of(table.update(rows));
    }

    fn load(&self) -> MutexGuard<'_, Table<Version>> {
        let mut table = lock(&self.0);
        warn_of(table.load());
        table
    }
}

fn warn_of<T>(outcome: io::Result<T>) {
    if let Err(error) = outcome {
        tracing::warn!(%error, "cannot keep the record of reads in the state directory");
    }
}
