//! Reads and changes in folders that a running command may be changing too.
//!
//! The host does these with its own rights, so none of them follows a link.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};

/// A larger file is no setting, so its content is not kept.
const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Clone, PartialEq)]
pub(super) enum Content {
    Folder,
    Link(PathBuf),
    File {
        bytes: Vec<u8>,
        mode: u32,
        /// No mount would keep a command from writing to it under its other name.
        has_hard_link: bool,
    },
    /// Large, unreadable or special. Its time of change stands in for its content.
    Other((i64, i64)),
}

impl Content {
    pub(super) fn file(bytes: Vec<u8>, mode: u32) -> Self {
        Self::File { bytes, mode, has_hard_link: false }
    }
}

fn open(path: &Path, flags: OFlags) -> io::Result<OwnedFd> {
    let flags = flags | OFlags::CLOEXEC;
    Ok(openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)?)
}

pub(super) fn open_file(path: &Path, access: OFlags) -> io::Result<File> {
    let file = File::from(open(path, access | OFlags::NONBLOCK | OFlags::NOCTTY)?);
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::ErrorKind::InvalidInput.into()) }
}

pub(super) fn read(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    open_file(path, OFlags::RDONLY).ok()?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).ok()?;
    (bytes.len() as u64 <= MAX_FILE_BYTES).then_some(bytes)
}

/// A folder that its owner can use fully until this is dropped. A command may have locked it.
pub(super) struct Unlocked {
    handle: OwnedFd,
    old_mode: Option<Permissions>,
}

impl Unlocked {
    pub(super) fn new(folder: &Path) -> io::Result<Self> {
        let handle = open(folder, OFlags::PATH | OFlags::DIRECTORY)?;
        let mut unlocked = Self { handle, old_mode: None };
        let mode = fs::metadata(unlocked.path())?.permissions();
        if mode.mode() & 0o700 != 0o700 {
            fs::set_permissions(unlocked.path(), Permissions::from_mode(mode.mode() | 0o700))?;
            unlocked.old_mode = Some(mode);
        }
        Ok(unlocked)
    }

    fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.handle.as_raw_fd()).into()
    }
}

impl Drop for Unlocked {
    fn drop(&mut self) {
        let _gone = self.old_mode.take().map(|mode| fs::set_permissions(self.path(), mode));
    }
}

/// A path to the same place that no command can redirect, for as long as its folder is held.
fn pinned(path: &Path) -> io::Result<(Unlocked, PathBuf)> {
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    let folder = Unlocked::new(folder)?;
    let path = folder.path().join(name);
    Ok((folder, path))
}

pub(super) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let (from, to) = (pinned(from)?, pinned(to)?);
    fs::rename(&from.1, &to.1)
}

/// Removes the file, link or empty folder at `path`, and puts `content` there.
pub(super) fn replace(path: &Path, content: Option<&Content>) -> io::Result<()> {
    let (_folder, path) = pinned(path)?;
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir(&path)?,
        Ok(_) => fs::remove_file(&path)?,
        Err(_) => {}
    }
    match content {
        Some(Content::Folder) => fs::create_dir(path),
        Some(Content::Link(target)) => symlink(target, path),
        Some(Content::File { bytes, mode, .. }) => {
            let mut file = File::create_new(path)?;
            file.set_permissions(Permissions::from_mode(*mode))?;
            file.write_all(bytes)
        }
        Some(Content::Other(_)) | None => Ok(()),
    }
}

/// Copies the file or link at `path` to the new path `copy`. The copy cannot be run.
pub(super) fn copy(path: &Path, copy: &Path) -> io::Result<()> {
    copy.parent().map(fs::create_dir_all).transpose()?;
    match fs::read_link(path) {
        Ok(target) => symlink(target, copy),
        Err(_) => {
            io::copy(&mut open_file(path, OFlags::RDONLY)?, &mut File::create_new(copy)?).map(drop)
        }
    }
}
