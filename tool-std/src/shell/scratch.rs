//! Private temporary folders.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::platform::remove_tree;

/// Removed when dropped.
pub(super) struct Scratch(PathBuf);

impl Scratch {
    pub(super) fn new(parent: &Path, prefix: &str) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        Ok(Self(builder.prefix(prefix).tempdir_in(parent)?.keep()))
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    /// Removes it, on the blocking pool if anything is in it.
    pub(super) async fn remove(self) {
        if fs::remove_dir(&self.0).is_err() {
            let _runtime_gone = tokio::task::spawn_blocking(|| drop(self)).await;
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let removed = remove_tree(&self.0);
        if let Some(error) = removed.err().filter(|error| error.kind() != io::ErrorKind::NotFound) {
            tracing::warn!(%error, folder = %self.0.display(), "cannot remove a temporary folder");
        }
    }
}
