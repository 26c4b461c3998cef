//! Files that hold the full output of commands whose results are truncated.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::Write;
use std::mem;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Weak};

use super::stream::Source;
use crate::lock::lock;
use crate::result_limit::ResultLimit;
use crate::shell::platform::file_size_limit;
use crate::shell::scratch::Scratch;

/// The files of finished commands may take this many times the limit of one.
const FULL_FILES: u64 = 4;
/// A longer line is written without waiting for its end.
const LONGEST_LINE: usize = 64 * 1024;

/// The private folder of one toolbox. It is removed when dropped.
pub(crate) struct OutputFolder {
    folder: Scratch,
    file_limit: u64,
    usage: Mutex<FolderUsage>,
}

#[derive(Default)]
struct FolderUsage {
    created: u64,
    /// The files of finished commands with their sizes, oldest first.
    finished: VecDeque<(PathBuf, u64)>,
    finished_bytes: u64,
}

impl OutputFolder {
    pub(crate) fn new(parent: &Path, file_limit: u64) -> Option<Self> {
        let folder = (file_limit > 0).then(|| Scratch::new(parent, "output-"))?.ok()?;
        Some(Self { folder, file_limit, usage: Mutex::default() })
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    fn create(&self) -> Option<Log> {
        let mut usage = lock(&self.usage);
        usage.created += 1;
        let path = self.path().join(format!("{}.log", usage.created));
        let file = Some(File::create_new(&path).ok()?);
        let limit = self.file_limit.min(file_size_limit().unwrap_or(u64::MAX));
        Some(Log { path, file, size: 0, limit })
    }

    /// Counts a finished file, and removes the oldest ones that no longer fit.
    fn add_finished(&self, log: &Log) {
        let mut usage = lock(&self.usage);
        usage.finished.push_back((log.path.clone(), log.size));
        usage.finished_bytes += log.size;
        while usage.finished_bytes > self.file_limit.saturating_mul(FULL_FILES)
            && let Some((oldest, size)) = usage.finished.pop_front()
        {
            usage.finished_bytes -= size;
            let _already_gone = fs::remove_file(oldest);
        }
    }
}

/// A file with the start of a command's output, or all of it.
pub(crate) struct KeptFile {
    pub(crate) path: PathBuf,
    pub(crate) size: u64,
    pub(crate) is_whole: bool,
}

/// All output of one command. It stays in memory for as long as one result could show it.
pub(super) struct KeptOutput {
    folder: Weak<OutputFolder>,
    /// The last line of each stream. It is buffered until it is complete, so that the other stream
    /// cannot split it.
    open_lines: [Vec<u8>; 2],
    room: ResultLimit,
    total: u64,
    /// Counted only while the output is small.
    line_ends: usize,
    buffered: Vec<u8>,
    log: Option<Log>,
}

struct Log {
    path: PathBuf,
    /// Closed when the command ends or a write fails, so that the file has no gap.
    file: Option<File>,
    size: u64,
    limit: u64,
}

impl KeptOutput {
    pub(super) fn new(folder: Weak<OutputFolder>, room: ResultLimit) -> Self {
        Self {
            folder,
            room,
            line_ends: 0,
            open_lines: Default::default(),
            total: 0,
            buffered: Vec::new(),
            log: None,
        }
    }

    pub(super) fn write(&mut self, source: Source, bytes: &[u8]) {
        let mut line = mem::take(&mut self.open_lines[source as usize]);
        let end = match bytes.iter().rposition(|&byte| byte == b'\n') {
            Some(newline) => newline + 1,
            None if line.len() > LONGEST_LINE => bytes.len(),
            None => 0,
        };
        if end > 0 {
            self.append(&line);
            self.append(&bytes[..end]);
            line.clear();
        }
        line.extend(&bytes[end..]);
        self.open_lines[source as usize] = line;
    }

    /// Writes the incomplete last lines.
    pub(super) fn flush(&mut self) {
        for line in mem::take(&mut self.open_lines) {
            self.append(&line);
        }
    }

    /// Each stream may have a last line without an end.
    fn is_small(&self) -> bool {
        self.total <= self.room.bytes as u64 && self.line_ends + 2 <= self.room.lines
    }

    fn append(&mut self, bytes: &[u8]) {
        let was_small = self.is_small();
        self.total += bytes.len() as u64;
        if was_small {
            self.line_ends += bytes.split(|&byte| byte == b'\n').count() - 1;
        }
        if self.is_small() {
            return self.buffered.extend(bytes);
        }
        if was_small {
            self.log = self.folder.upgrade().and_then(|folder| folder.create());
        }
        let buffered = mem::take(&mut self.buffered);
        if let Some(log) = &mut self.log {
            log.append(&buffered);
            log.append(bytes);
        }
    }

    pub(super) fn close(&mut self) {
        self.flush();
        self.buffered = Vec::new();
        if let (Some(log), Some(folder)) = (&mut self.log, self.folder.upgrade()) {
            log.file = None;
            folder.add_finished(log);
        }
    }

    pub(super) fn file(&self) -> Option<KeptFile> {
        let Log { path, size, .. } = self.log.as_ref().filter(|log| log.path.exists())?;
        Some(KeptFile { path: path.clone(), size: *size, is_whole: *size == self.total })
    }

    /// Where the last `length` bytes of the output are, as far as they were kept.
    pub(super) fn last(&self, length: u64) -> Option<(PathBuf, Range<u64>)> {
        self.log.as_ref().map(|log| (log.path.clone(), self.total - length..log.size))
    }
}

impl Log {
    fn append(&mut self, bytes: &[u8]) {
        let room = usize::try_from(self.limit - self.size).unwrap_or(usize::MAX);
        let bytes = &bytes[..bytes.len().min(room)];
        match self.file.as_mut().map(|file| file.write_all(bytes)) {
            Some(Ok(())) => self.size += bytes.len() as u64,
            _ => self.file = None,
        }
    }
}
