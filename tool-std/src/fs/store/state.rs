//! The state directory, which holds what must survive a restart. `docs/stored-formats.md` describes
//! it.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, File};
use serde::{Deserialize, Serialize};

use super::{Version, os};
use crate::roots::Roots;
use crate::{BuildError, BuildErrorKind};

const MARKER: &str = "state.json";
const VERSION: u64 = 1;
const MAX_READS_BYTES: u64 = 4 << 20;

#[derive(Serialize, Deserialize)]
struct Marker {
    version: u64,
    /// Only for people who browse the directory.
    #[serde(default)]
    root: String,
}

/// The folder that one root has in the state directory.
pub(super) struct State {
    pub(super) folder: Dir,
    budget: u64,
}

impl State {
    pub(super) fn open(directory: &Path, roots: &Roots, budget: u64) -> Result<Self, BuildError> {
        let refuse = |kind, cause: &dyn std::fmt::Display| {
            let directory = directory.display();
            BuildError::new(
                kind,
                format!("cannot use `{directory}` as the state directory: {cause}."),
            )
        };
        let failed = |cause: io::Error| refuse(BuildErrorKind::InvalidPath, &cause);

        let name = Version::of(roots.main().as_os_str().as_encoded_bytes()).to_string();
        let path = without_links(directory).map_err(failed)?.join(name);
        if roots.is_writable(&path) {
            let cause = "it lies in a writable root, where a command could change it. Name a folder outside";
            return Err(refuse(BuildErrorKind::InvalidPath, &cause));
        }
        os::create_private_folder(&path).map_err(failed)?;
        let folder = Dir::open_ambient_dir(&path, cap_std::ambient_authority()).map_err(failed)?;

        let version = read_or_write_marker(&folder, roots.main()).map_err(failed)?;
        if version != VERSION {
            let cause = format!(
                "`{}` has version {version}, and this release reads version {VERSION}. It is left as it is; use a newer \
                 release, or another folder",
                path.display()
            );
            return Err(refuse(BuildErrorKind::Unsupported, &cause));
        }
        Ok(Self { folder, budget })
    }

    pub(super) fn subfolder(&self, name: &str) -> io::Result<Dir> {
        self.folder.create_dir_all(name)?;
        self.folder.open_dir(name)
    }

    pub(super) fn reads_budget(&self) -> u64 {
        MAX_READS_BYTES.min(self.budget / 16)
    }

    /// The history and the copy of the tree each get this much.
    pub(super) fn half_budget(&self) -> u64 {
        (self.budget - self.reads_budget()) / 2
    }
}

/// As `canonicalize`, for a path whose last names need not exist.
fn without_links(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.canonicalize(), path.parent().zip(path.file_name())) {
        (Err(cause), Some((parent, name))) if cause.kind() == io::ErrorKind::NotFound => {
            Ok(without_links(parent)?.join(name))
        }
        (found, _) => found,
    }
}

fn read_or_write_marker(folder: &Dir, root: &Path) -> io::Result<u64> {
    match folder.read(MARKER) {
        Ok(json) => (serde_json::from_slice(&json).map(|marker: Marker| marker.version))
            .map_err(|cause| io::Error::other(format!("its `{MARKER}` is damaged: {cause}"))),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
            let marker = Marker { version: VERSION, root: root.to_string_lossy().into_owned() };
            let mut file = TempFile::unique(folder)?;
            file.write_all(&serde_json::to_vec(&marker)?)?;
            file.sync()?;
            file.rename(MARKER).map(|()| VERSION)
        }
        Err(cause) => Err(cause),
    }
}

/// The space that a file takes on the disk, in whole blocks.
pub(super) fn size_on_disk(bytes: u64) -> u64 {
    bytes.div_ceil(4096).saturating_mul(4096)
}

/// A file of the state directory under a temporary name, which goes away unless it is renamed.
pub(super) struct TempFile {
    folder: Dir,
    name: String,
    file: File,
    len: u64,
    is_renamed: bool,
}

impl TempFile {
    /// For a writer that holds the lock. What a crash left under this name is overwritten.
    pub(super) fn new(folder: &Dir, name: &str) -> io::Result<Self> {
        let (folder, file) = (folder.try_clone()?, folder.create(name)?);
        Ok(Self { folder, name: name.to_owned(), file, len: 0, is_renamed: false })
    }

    /// For a writer that holds no lock.
    pub(super) fn unique(folder: &Dir) -> io::Result<Self> {
        Self::new(folder, &format!("{:016x}.tmp", RandomState::new().hash_one(())))
    }

    pub(super) fn len(&self) -> u64 {
        self.len
    }

    pub(super) fn sync(&self) -> io::Result<()> {
        self.file.sync_all()
    }

    pub(super) fn rename(mut self, name: &str) -> io::Result<()> {
        self.folder.rename(&self.name, &self.folder, name)?;
        self.is_renamed = true;
        Ok(())
    }
}

impl Write for TempFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        os::check_size_limit(self.len + bytes.len() as u64)?;
        self.file.write(bytes).inspect(|&count| self.len += count as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for TempFile {
    fn drop(&mut self) {
        if !self.is_renamed {
            let _overwritten_next_time = self.folder.remove_file(&self.name);
        }
    }
}
