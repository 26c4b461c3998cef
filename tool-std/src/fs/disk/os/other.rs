//! Platforms without Unix modes and owners. What they cannot do is refused.

#![expect(clippy::unnecessary_wraps, reason = "the signatures are those of the Unix module")]

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::Path;

use cap_std::fs::{Dir, Metadata, OpenOptions};
use serde::{Deserialize, Serialize};

pub(crate) use crate::fs::disk::time::modified as change_time;

pub(crate) const READ: u32 = 0;
pub(crate) const LIST: u32 = 0;
pub(crate) const CHANGE: u32 = 0;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Attributes {
    #[serde(skip)]
    executable: bool,
}

impl Attributes {
    pub(crate) fn of(_: &File) -> io::Result<Self> {
        Ok(Self::default())
    }

    pub(crate) fn of_metadata(_: &Metadata) -> Self {
        Self::default()
    }

    pub(crate) fn mode(&self) -> u32 {
        u32::from(self.executable)
    }

    pub(crate) fn with_mode(&self, mode: u32) -> Self {
        if mode == self.mode() { self.clone() } else { Self { executable: mode != 0 } }
    }

    pub(crate) fn set_executable(&mut self, executable: bool) {
        self.executable = executable;
    }

    #[expect(clippy::unused_self, reason = "the signature is that of the Unix module")]
    pub(crate) fn create_options(&self) -> OpenOptions {
        OpenOptions::new().write(true).create_new(true).clone()
    }

    pub(crate) fn apply_to(&self, _: &File) -> io::Result<()> {
        if self.executable { Err(unsupported("mark a file as executable")) } else { Ok(()) }
    }
}

pub(crate) fn read_options() -> OpenOptions {
    OpenOptions::new().read(true).clone()
}

pub(crate) fn locks_owner_out(_: &Metadata, _: u32) -> bool {
    false
}

pub(crate) fn is_mount_point(_: &Dir, _: &OsStr) -> bool {
    false
}

pub(crate) fn may_write(_: &Dir, _: &OsStr) -> bool {
    true
}

pub(crate) fn has_hard_links(_: &Metadata) -> bool {
    false
}

pub(crate) fn file_id(_: &Metadata) -> Option<(u64, u64)> {
    None
}

pub(crate) fn mode(_: &Metadata) -> u32 {
    0
}

pub(crate) fn set_mode(_: &Dir, _: &Path, _: u32) -> io::Result<()> {
    Ok(())
}

pub(crate) fn set_mode_by_path(_: &Path, _: u32) -> io::Result<()> {
    Ok(())
}

pub(crate) fn create_folder(dir: &Dir, path: &Path, _: u32) -> io::Result<()> {
    dir.create_dir(path)
}

pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    std::fs::create_dir_all(path)
}

pub(crate) fn private_temp_dir(prefix: &str) -> io::Result<tempfile::TempDir> {
    tempfile::TempDir::with_prefix(prefix)
}

pub(crate) fn check_size_limit(_: u64) -> io::Result<()> {
    Ok(())
}

pub(crate) fn symlink(_: &Dir, _: &Path, _: &Path) -> io::Result<()> {
    Err(unsupported("create a symbolic link"))
}

pub(crate) fn rename_new(_: &Dir, _: &OsStr, _: &Dir, _: &OsStr) -> io::Result<()> {
    Err(unsupported("rename without replacing"))
}

fn unsupported(action: &str) -> io::Error {
    io::Error::new(
        io::ErrorKind::Unsupported,
        format!("these tools cannot {action} on this platform"),
    )
}
