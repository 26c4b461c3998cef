//! The state directory, and the folder that one root has in it.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::fs::disk::{Version, os};
use crate::roots::{Roots, real_path};

pub(super) const MARKER: &str = "state.json";
pub(super) const PENDING: &str = "pending.json";
pub(super) const VERSION: u64 = 2;
pub(super) const TEMPORARY_PREFIX: &str = "tool-std-state-";

#[derive(Serialize, Deserialize)]
struct Marker {
    version: u64,
    /// Only for people who browse the directory.
    #[serde(default)]
    root: String,
}

pub(crate) struct StateDir {
    /// The root's own folder.
    pub(crate) path: PathBuf,
    pub(crate) folder: Dir,
    temporary: Option<TempDir>,
}

impl StateDir {
    /// Opens the root's folder in `directory`, or else a temporary one that goes with this value.
    pub(crate) fn open(directory: Option<&Path>, roots: &Roots) -> io::Result<Self> {
        let (path, temporary) = if let Some(directory) = directory {
            let name = Version::of(roots.main().as_os_str().as_encoded_bytes()).to_string();
            (real_path(directory).join(name), None)
        } else {
            let temporary = os::private_temp_dir(TEMPORARY_PREFIX)?;
            (real_path(temporary.path()), Some(temporary))
        };
        os::create_private_folder(&path)?;
        let folder = Dir::open_ambient_dir(&path, cap_std::ambient_authority())?;
        let found = version(&folder).map_err(|cause| {
            let next_step = format!("Remove `{}` to start a new history", path.display());
            io::Error::new(cause.kind(), format!("{cause}. {next_step}"))
        })?;
        if let Some(version) = found.filter(|&version| version > VERSION) {
            let cause = format!(
                "`{}` has version {version}, and this release reads up to version {VERSION}. It is left as it is; use a \
                 newer release, or another folder",
                path.display()
            );
            return Err(io::Error::new(ErrorKind::Unsupported, cause));
        }
        Ok(Self { path, folder, temporary })
    }

    /// The folder to keep the tools out of. That is all of the directory, unless it holds a root.
    pub(crate) fn private_folder(&self, roots: &Roots) -> &Path {
        let is_for_state = |all: &&Path| !roots.all().any(|root| root.starts_with(all));
        self.path
            .parent()
            .filter(|_| !self.is_temporary())
            .filter(is_for_state)
            .unwrap_or(&self.path)
    }

    pub(super) fn is_temporary(&self) -> bool {
        self.temporary.is_some()
    }

    pub(super) fn write_marker(&self, root: &Path) -> io::Result<()> {
        let marker = Marker { version: VERSION, root: root.to_string_lossy().into_owned() };
        write_json(&self.folder, "next", &marker)?.sync_all()?;
        self.folder.rename("next", &self.folder, MARKER)
    }
}

/// The format version of a root's folder, or `None` for a new one.
pub(super) fn version(folder: &Dir) -> io::Result<Option<u64>> {
    let Some(json) = if_found(folder.read(MARKER))? else { return Ok(None) };
    (serde_json::from_slice(&json).map(|marker: Marker| Some(marker.version)))
        .map_err(|cause| io::Error::other(format!("its `{MARKER}` is damaged: {cause}")))
}

pub(super) fn subfolder(folder: &Dir, name: &str) -> io::Result<Dir> {
    folder.create_dir_all(name)?;
    folder.open_dir(name)
}

pub(super) fn write_json(folder: &Dir, name: &str, value: &impl Serialize) -> io::Result<File> {
    let json = serde_json::to_vec(value)?;
    os::check_size_limit(json.len() as u64)?;
    let removed = "the state directory has been removed, and the tools need a restart";
    let mut file = if_found(folder.create(name))?.ok_or(io::Error::other(removed))?.into_std();
    file.write_all(&json).map(|()| file)
}

/// The names in a folder that are UTF-8, as all of ours are.
pub(super) fn names(folder: &Dir) -> io::Result<Vec<String>> {
    let names = folder.entries()?.map(|entry| Ok(entry?.file_name().into_string().ok()));
    names.filter_map(Result::transpose).collect()
}

pub(super) fn if_found<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// The space that a file takes on the disk, in whole blocks.
pub(super) fn size_on_disk(bytes: u64) -> u64 {
    bytes.div_ceil(4096).saturating_mul(4096)
}
