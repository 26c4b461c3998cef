//! Which version of each file an agent has seen.

use std::collections::HashMap;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::mem;

use cap_std::fs::{Dir, File, OpenOptions};
use serde::{Deserialize, Serialize};

use super::state::TempFile;
use super::{RootPath, Version, os};

/// At least this many files are remembered, and at most twice as many.
const GENERATION: usize = 10_000;
const LOG: &str = "reads.jsonl";

#[derive(Default)]
pub(super) struct Reads {
    recent: HashMap<RootPath, Version>,
    older: HashMap<RootPath, Version>,
    log: Option<Log>,
}

/// The record in the state directory, which processes append to without a lock. A line that is lost
/// to a race or a crash only costs the agent another read.
struct Log {
    folder: Dir,
    budget: u64,
    /// The file, and how many of its bytes have been loaded.
    open: Option<(File, u64)>,
    unwritten: Vec<u8>,
}

/// This is part of the state directory's format.
#[derive(Serialize, Deserialize)]
struct Line<P> {
    path: P,
    /// `None` for a file that is gone.
    version: Option<Version>,
}

impl Reads {
    pub(super) fn kept_in(folder: Dir, budget: u64) -> Self {
        Self {
            log: Some(Log { folder, budget, open: None, unwritten: Vec::new() }),
            ..Self::default()
        }
    }

    /// Loads what other processes have added, runs `work`, and stores what it changes.
    pub(super) fn with<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let loaded = self.load();
        let value = work(self);
        if let Err(error) = self.store().and(loaded) {
            tracing::warn!(%error, "cannot keep the record of reads in the state directory");
        }
        value
    }

    pub(super) fn get(&self, path: &RootPath) -> Option<Version> {
        self.recent.get(path).or_else(|| self.older.get(path)).copied()
    }

    pub(super) fn set(&mut self, path: &RootPath, version: Version) {
        self.change(path, Some(version));
    }

    pub(super) fn forget(&mut self, path: &RootPath) {
        self.change(path, None);
    }

    pub(super) fn moved(&mut self, from: &RootPath, to: &RootPath) {
        if let Some(version) = self.get(from) {
            self.set(to, version);
            self.forget(from);
        }
    }

    pub(super) fn moved_folder(&mut self, from: &RootPath, to: &RootPath) {
        let known = self.older.keys().chain(self.recent.keys());
        let below = known.filter_map(|path| Some(path.0.strip_prefix(&from.0).ok()?.to_owned()));
        for path in below.collect::<Vec<_>>() {
            self.moved(&RootPath(from.0.join(&path)), &RootPath(to.0.join(&path)));
        }
    }

    fn change(&mut self, path: &RootPath, version: Option<Version>) {
        if let Some(log) = &mut self.log {
            push_line(&mut log.unwritten, path, version);
        }
        self.apply(path, version);
    }

    fn apply(&mut self, path: &RootPath, version: Option<Version>) {
        self.older.remove(path);
        self.recent.remove(path);
        if self.recent.len() >= GENERATION {
            self.older = mem::take(&mut self.recent);
        }
        self.recent.extend(version.map(|version| (path.clone(), version)));
    }

    fn load(&mut self) -> io::Result<()> {
        let Some(log) = &mut self.log else { return Ok(()) };
        let named = log.folder.metadata(LOG).ok().map(|named| os::file_id(&named));
        let is_current =
            |(file, _): &(File, u64)| file.metadata().ok().map(|open| os::file_id(&open)) == named;
        let open =
            || log.folder.open_with(LOG, OpenOptions::new().read(true).append(true).create(true));
        let (file, done) = match log.open.take().filter(is_current) {
            Some(known) => log.open.insert(known),
            None => log.open.insert((open()?, 0)),
        };
        let mut added = Vec::new();
        file.seek(SeekFrom::Start(*done))?;
        file.read_to_end(&mut added)?;
        added.truncate(memchr::memrchr(b'\n', &added).map_or(0, |end| end + 1));
        *done += added.len() as u64;
        for line in added.split_inclusive(|&byte| byte == b'\n') {
            if let Ok(Line { path, version }) = serde_json::from_slice(line) {
                self.apply(&path, version);
            }
        }
        Ok(())
    }

    fn store(&mut self) -> io::Result<()> {
        let Some(log) = &mut self.log else { return Ok(()) };
        let lines = mem::take(&mut log.unwritten);
        let Some((file, done)) = log.open.as_mut().filter(|_| !lines.is_empty()) else {
            return Ok(());
        };
        let length = *done + lines.len() as u64;
        if length <= log.budget {
            os::check_size_limit(length)?;
            return file.write_all(&lines);
        }

        // Rewrite the log at half the budget, so that this is rare. The oldest lines are dropped
        // first.
        let mut all = Vec::new();
        for (path, version) in self.older.iter().chain(&self.recent) {
            push_line(&mut all, path, Some(*version));
        }
        all.extend(lines);
        let excess = all.len().saturating_sub((log.budget / 2).try_into().unwrap_or(usize::MAX));
        let start = memchr::memchr(b'\n', &all[excess..]).filter(|_| excess > 0);
        let mut file = TempFile::unique(&log.folder)?;
        file.write_all(&all[start.map_or(excess, |end| excess + end + 1)..])?;
        file.rename(LOG)
    }
}

fn push_line(lines: &mut Vec<u8>, path: &RootPath, version: Option<Version>) {
    lines.extend(serde_json::to_vec(&Line { path, version }).unwrap_or_default());
    lines.push(b'\n');
}
