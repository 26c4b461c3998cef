//! The names and kinds in one folder.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use cap_std::fs::{Dir, FileType};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EntryKind {
    File,
    Folder,
    Link,
    Special,
}

impl From<FileType> for EntryKind {
    fn from(kind: FileType) -> Self {
        match kind {
            _ if kind.is_file() => Self::File,
            _ if kind.is_dir() => Self::Folder,
            _ if kind.is_symlink() => Self::Link,
            _ => Self::Special,
        }
    }
}

pub(super) type Names = Vec<(OsString, EntryKind)>;

/// Opens the folder at `path` under `root`, and lists it.
pub(super) fn list(root: &Dir, path: &Path) -> io::Result<(Dir, Names)> {
    let (folder, mut names) = read(root, path)?;
    // Some file systems do not give the kind with the name.
    for (name, kind) in names.iter_mut().filter(|(_, kind)| *kind == EntryKind::Special) {
        *kind = folder
            .symlink_metadata(name)
            .map_or(EntryKind::Special, |metadata| metadata.file_type().into());
    }
    Ok((folder, names))
}

/// cap-std's own listing opens the folder a second time, which slows a walk noticeably.
#[cfg(target_os = "linux")]
fn read(root: &Dir, path: &Path) -> io::Result<(Dir, Names)> {
    use std::mem::MaybeUninit;
    use std::os::unix::ffi::OsStringExt;

    use cap_std::fs::{OpenOptions, OpenOptionsExt};
    use rustix::fs::{FileType, OFlags, RawDir};

    let mut options = OpenOptions::new();
    options.read(true).custom_flags(OFlags::DIRECTORY.bits().cast_signed());
    let folder = root.open_with(path, &options)?.into_std();
    let (mut buffer, mut names) = ([MaybeUninit::uninit(); 16 << 10], Vec::new());
    let mut entries = RawDir::new(&folder, &mut buffer);
    while let Some(entry) = entries.next().transpose()? {
        let kind = match entry.file_type() {
            FileType::RegularFile => EntryKind::File,
            FileType::Directory => EntryKind::Folder,
            FileType::Symlink => EntryKind::Link,
            _ => EntryKind::Special,
        };
        match entry.file_name().to_bytes() {
            b"." | b".." => {}
            name => names.push((OsString::from_vec(name.into()), kind)),
        }
    }
    Ok((Dir::from_std_file(folder), names))
}

#[cfg(not(target_os = "linux"))]
fn read(root: &Dir, path: &Path) -> io::Result<(Dir, Names)> {
    let folder = root.open_dir(path)?;
    let names = folder.entries()?.map(|entry| {
        entry.map(|entry| {
            (entry.file_name(), entry.file_type().map_or(EntryKind::Special, EntryKind::from))
        })
    });
    Ok((folder, names.collect::<io::Result<_>>()?))
}
