//! The journal: a file that records a change while it is in progress.
//!
//! It lies in the main root, where every toolbox finds it, whatever its state directory. Only if the
//! root cannot be written does it lie in the root's folder in the state directory.
//!
//! It is JSON Lines, and only ever appended to. `docs/stored-formats.md` describes it.

use std::ffi::OsStr;
use std::fs::{File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};

use cap_std::fs::{Dir, Metadata, OpenOptions};
use serde::{Deserialize, Serialize};

use super::operation::Operation;
use crate::fs::disk::{RootPath, created, os, sync_folder};

pub(super) const NAME: &str = ".tool-journal";
/// Version 2 adds two kinds of operation, so one reader serves both.
const VERSION: u64 = 2;
const MAX_BYTES: u64 = 256 << 20;

/// Whether `path` would be the journal of a toolbox rooted in its folder.
pub(crate) fn is_journal(path: &RootPath) -> bool {
    path.0.file_name().is_some_and(|name| name.eq_ignore_ascii_case(NAME))
}

/// Whether `path` is a journal or a temporary file of any change.
pub(crate) fn is_temporary(path: &RootPath) -> bool {
    // A scan asks this of every path, and the end alone rules out nearly all.
    let is_ours = |name: &OsStr| name.as_encoded_bytes().starts_with(b".tool-");
    [".tmp", NAME].iter().any(|end| path.as_bytes().ends_with(end.as_bytes()))
        && path.0.file_name().is_some_and(is_ours)
}

#[derive(Serialize, Deserialize)]
struct Header {
    version: u64,
    #[serde(default)]
    id: String,
    /// The inode and birth time of the journal itself, which no copy of it has.
    #[serde(default)]
    file: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Line<S = Operation> {
    /// A folder that may hold temporary files of this change.
    #[serde(rename = "litter")]
    TempFolder(RootPath),
    Step(S),
    /// A folder to remove after the change, if that leaves it empty. Only version 1 has these.
    Prune(RootPath),
    /// The operations are all taken or all reversed, and only tidying up is left.
    End(Outcome),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Outcome {
    Old,
    New,
}

/// The random id in the names of one change's temporary files.
pub(super) struct Id(String);

impl Id {
    pub(super) fn random() -> Self {
        Self(format!("{:016x}", RandomState::new().hash_one(())))
    }

    pub(super) fn temporary(&self, folder: &RootPath, number: usize) -> RootPath {
        RootPath(folder.0.join(format!(".tool-{}-{number}.tmp", self.0)))
    }

    pub(super) fn owns(&self, path: &RootPath) -> bool {
        let number = || {
            let rest = path.0.file_name()?.to_str()?.strip_prefix(".tool-")?;
            rest.strip_prefix(&self.0)?.strip_prefix('-')?.strip_suffix(".tmp")?.parse::<u64>().ok()
        };
        number().is_some()
    }
}

pub(super) struct Journal<'a> {
    folder: &'a Dir,
    file: File,
    /// The length of its whole lines.
    length: u64,
    /// Whether its directory entry has been synced.
    is_durable: bool,
}

/// A journal that a change left behind.
pub(super) struct Abandoned<'a> {
    pub(super) journal: Journal<'a>,
    pub(super) id: Id,
    /// It was written here, and did not come with a copy or a clone.
    pub(super) is_original: bool,
    pub(super) lines: Vec<Line>,
}

impl<'a> Journal<'a> {
    pub(super) fn create(root: &'a Dir, state: Option<&'a Dir>, id: &Id) -> io::Result<Self> {
        Self::create_in(root, id).or_else(|cause| match (cause.kind(), state) {
            (ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem, Some(state)) => {
                Self::create_in(state, id)
            }
            _ => Err(cause),
        })
    }

    fn create_in(folder: &'a Dir, id: &Id) -> io::Result<Self> {
        let file = folder.open_with(NAME, OpenOptions::new().write(true).create_new(true))?;
        let mut journal = Self { folder, file: file.into_std(), length: 0, is_durable: false };
        // Where folders cannot be locked, only this lock tells another toolbox that the change is
        // running.
        let _unsupported = journal.file.try_lock();
        let header = Header { version: VERSION, id: id.0.clone(), file: identity(&journal.file) };
        journal.write([header]).inspect_err(|_| drop(folder.remove_file(NAME)))?;
        Ok(journal)
    }

    /// The journal in `folder`, unless there is none or its change is still running.
    pub(super) fn find(folder: &'a Dir) -> io::Result<Option<Abandoned<'a>>> {
        let found = match folder.symlink_metadata(NAME) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            found => found?,
        };
        if !found.is_file() || os::has_hard_links(&found) || found.len() > MAX_BYTES {
            return Err(invalid("it is not a journal"));
        }
        let file = folder.open_with(NAME, os::read_options().write(true))?.into_std();
        if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            return Ok(None);
        }
        let mut journal = Self { folder, file, length: 0, is_durable: true };

        let (mut header, mut lines, mut length) = (None::<Header>, Vec::new(), 0);
        let (mut reader, mut line) = (BufReader::new((&journal.file).take(MAX_BYTES)), Vec::new());
        // An incomplete last line was never relied on, so it is ignored.
        while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            let damaged = |_| invalid(format!("it is damaged at byte {length}"));
            if header.is_some() {
                lines.push(serde_json::from_slice(&line).map_err(damaged)?);
            } else {
                let version =
                    header.insert(serde_json::from_slice(&line).map_err(damaged)?).version;
                if version > VERSION {
                    return Err(invalid(format!(
                        "it has version {version}, and this release reads up to version {VERSION}; a newer release can recover it"
                    )));
                }
            }
            length += line.len() as u64;
            line.clear();
        }
        // A power cut can leave zeros where a line was to be.
        if header.is_none() && !line.iter().all(|&byte| byte == 0) {
            return Err(invalid("it is not a journal"));
        }
        let (id, stated) =
            header.map_or_else(|| (Id::random(), None), |header| (Id(header.id), header.file));
        let is_original = stated.is_some() && stated == identity(&journal.file);
        journal.length = length;
        Ok(Some(Abandoned { journal, id, is_original, lines }))
    }

    pub(super) fn append<'b>(
        &mut self,
        lines: impl IntoIterator<Item = Line<&'b Operation>>,
    ) -> io::Result<()> {
        self.write(lines)
    }

    fn write(&mut self, lines: impl IntoIterator<Item = impl Serialize>) -> io::Result<()> {
        let mut text = Vec::new();
        for line in lines {
            serde_json::to_writer(&mut text, &line)?;
            text.push(b'\n');
        }
        let length = self.length + text.len() as u64;
        if length > MAX_BYTES {
            return Err(ErrorKind::FileTooLarge.into());
        }
        os::check_size_limit(length)?;
        // Drop any partial line that a failed write left.
        if self.file.seek(SeekFrom::End(0))? != self.length {
            self.file.set_len(self.length)?;
            self.file.seek(SeekFrom::Start(self.length))?;
        }
        self.file.write_all(&text)?;
        self.length = length;
        Ok(())
    }

    pub(super) fn sync(&mut self) -> io::Result<()> {
        self.file.sync_all()?;
        if !std::mem::replace(&mut self.is_durable, true) {
            sync_folder(self.folder, "".as_ref());
        }
        Ok(())
    }

    /// Records the outcome. Once this has returned, a recovery reverses nothing.
    pub(super) fn end(&mut self, outcome: Outcome) -> io::Result<()> {
        self.append([Line::End(outcome)])?;
        // The line may have reached the disk anyway, so it is too late to roll back.
        if let Err(error) = self.sync() {
            tracing::warn!(%error, "cannot sync the journal");
        }
        Ok(())
    }

    pub(super) fn remove(self) -> io::Result<()> {
        self.folder.remove_file(NAME)
    }
}

impl Drop for Journal<'_> {
    fn drop(&mut self) {
        // Closing is not enough while a forked child holds a copy of the descriptor.
        let _released_on_close = self.file.unlock();
    }
}

fn identity(file: &File) -> Option<String> {
    let metadata = Metadata::from_file(file).ok()?;
    let (_, inode) = os::file_id(&metadata)?;
    Some(format!("{inode}:{}", created(&metadata)))
}

fn invalid(cause: impl Into<String>) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, cause.into())
}
