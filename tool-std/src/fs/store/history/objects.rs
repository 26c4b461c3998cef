//! The contents of files, each stored once, under its version.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Seek};

use cap_std::fs::{Dir, OpenOptions};

use super::state::{self, size_on_disk};
use crate::fs::disk::{self, Hashing, Version, os};

const TEMPORARY: &str = "next";

pub(crate) struct Objects {
    pub(super) folder: Dir,
    /// The space taken since it was last counted.
    pub(super) added_bytes: Cell<u64>,
}

impl Objects {
    pub(super) fn open(state: &Dir) -> io::Result<Self> {
        Ok(Self { folder: state::subfolder(state, "objects")?, added_bytes: Cell::new(0) })
    }

    /// A power cut can leave a copy short, since none is synced.
    pub(crate) fn has(&self, file: &disk::File) -> bool {
        let copy = self.folder.symlink_metadata(file.version.to_string());
        copy.is_ok_and(|copy| copy.len() == file.size)
    }

    pub(crate) fn read(&self, version: Version) -> io::Result<impl Read + use<>> {
        self.folder.open(version.to_string())
    }

    /// Copies up to `size` bytes, and returns their number and version.
    pub(super) fn add(&self, source: &File, size: u64) -> io::Result<(u64, Version)> {
        os::check_size_limit(size)?;
        let mut options = OpenOptions::new();
        options.read(true).write(true).create(true).truncate(true);
        let mut copy = self.folder.open_with(TEMPORARY, &options)?.into_std();
        // Between two files, Linux makes this a reflink where the file system has them.
        let size = io::copy(&mut source.take(size), &mut copy)
            .inspect_err(|_| drop(self.folder.remove_file(TEMPORARY)))?;
        // The source may be changing, so it is the copy that is hashed.
        copy.rewind()?;
        let version = Hashing::new(&copy).finish()?;
        self.folder.rename(TEMPORARY, &self.folder, version.to_string())?;
        self.added_bytes.update(|bytes| bytes + size_on_disk(size));
        Ok((size, version))
    }
}
