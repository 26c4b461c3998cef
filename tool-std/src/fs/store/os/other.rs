//! Platforms without Unix modes and owners. What they cannot do is refused.

#![expect(clippy::unnecessary_wraps, reason = "the signatures are those of the Unix module")]

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::Path;

use cap_std::fs::{Dir, Metadata, OpenOptions};

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Attributes {
    executable: bool,
}

impl Attributes {
    pub(crate) fn of(_: &File) -> io::Result<Self> {
        Ok(Self::default())
    }

    pub(crate) fn set_executable(&mut self, executable: bool) {
        self.executable = executable;
    }

    #[expect(clippy::unused_self, reason = "the signature is that of the Unix module")]
    pub(crate) fn create_options(&self) -> OpenOptions {
        OpenOptions::new().write(true).create_new(true).clone()
    }

    pub(crate) fn give_to(&self, _: &File) -> io::Result<()> {
        if self.executable { Err(unsupported("mark a file as executable")) } else { Ok(()) }
    }
}

pub(crate) fn read_options() -> OpenOptions {
    OpenOptions::new().read(true).clone()
}

pub(crate) fn may_write(_: &Dir, _: &OsStr) -> bool {
    true
}

pub(crate) fn has_twins(_: &Metadata) -> bool {
    false
}

pub(crate) fn is_untouched(then: &Metadata, now: &Metadata) -> bool {
    then.len() == now.len() && then.modified().ok() == now.modified().ok()
}

pub(crate) fn check_size_limit(_: usize) -> io::Result<()> {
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
