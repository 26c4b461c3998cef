//! Files that hold the whole output of commands whose results were cut.

use std::env;
use std::path::{Path, PathBuf};

use super::scratch::Scratch;

/// The private folder of one toolbox. It is removed when dropped.
pub(super) struct OutputFolder {
    folder: Scratch,
}

impl OutputFolder {
    /// Makes the folder where commands cannot write, since the file tools trust what is in it.
    pub(super) fn new(writable: &[PathBuf]) -> Option<Self> {
        let writable: Vec<_> =
            writable.iter().filter_map(|path| path.canonicalize().ok()).collect();
        let folder = [env::temp_dir(), "/var/tmp".into(), "/dev/shm".into()]
            .into_iter()
            .filter_map(|parent| parent.canonicalize().ok())
            .filter(|parent| !writable.iter().any(|folder| parent.starts_with(folder)))
            .find_map(|parent| Scratch::new(&parent, "tool-std-output-").ok())?;
        Some(Self { folder })
    }

    pub(super) fn path(&self) -> &Path {
        self.folder.path()
    }
}
