//! Private temporary folders.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fs, io, process};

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
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let removed = remove_tree(&self.0);
        if let Some(error) = removed.err().filter(|error| error.kind() != io::ErrorKind::NotFound) {
            tracing::warn!(%error, folder = %self.0.display(), "cannot remove a temporary folder");
        }
    }
}

/// The folder for one agent's temporary files.
pub(super) struct AgentTmp {
    path: PathBuf,
    _removal: Option<Scratch>,
    /// The toolbox's folder, which must stay until this one has gone.
    outer: Arc<Scratch>,
}

impl AgentTmp {
    /// `parent` must lie in a private folder.
    pub(super) fn new(parent: &Path, lasts: bool, outer: Arc<Scratch>) -> Self {
        static AGENTS: AtomicU64 = AtomicU64::new(0);
        let own = || format!("{}-{}", process::id(), AGENTS.fetch_add(1, Ordering::Relaxed));
        let path = parent.join(if lasts { "kept".to_owned() } else { own() });
        let tmp = Self { _removal: (!lasts).then(|| Scratch(path.clone())), path, outer };
        let _a_command_will_report_it = tmp.create();
        tmp
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Creates it again if a command has removed it.
    pub(super) fn create(&self) -> io::Result<()> {
        fs::create_dir_all(&self.path)
    }
}

impl Drop for AgentTmp {
    /// Where this is a command's `/tmp`, it has a mount point for the toolbox's folder. That has a
    /// new name each time, so they would pile up in a folder that lasts.
    fn drop(&mut self) {
        if let Some(name) = self.outer.path().file_name() {
            let _none_was_made = fs::remove_dir(self.path.join(name));
        }
    }
}
