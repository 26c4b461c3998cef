//! The copy of a repository's configuration that commands work on.
//!
//! Git writes its configuration for everyday work, such as tracking a branch, so that cannot just
//! be read-only. Commands see a link in its place, which leads to this copy.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;

use super::disk::{self, Content};
use super::git_config::harmless_part;
use crate::roots::git::{Line, lines};

pub(super) struct Draft {
    pub(super) real: PathBuf,
    /// Beside the real file, so that the link also works in a copy of the repository.
    pub(super) copy: PathBuf,
    /// What both held when they were last the same.
    agreed: Vec<u8>,
}

impl Draft {
    pub(super) fn new(real: &Path, name: &Path) -> Option<Self> {
        let (copy, agreed) = (real.with_file_name(name), disk::read(real)?);
        let draft = Self { real: real.to_owned(), copy, agreed };
        draft.write_copy().ok().map(|()| draft)
    }

    fn write_copy(&self) -> io::Result<()> {
        disk::replace(&self.copy, Some(&Content::file(self.agreed.clone(), 0o600)))
    }

    /// Passes the harmless part of a change on to the real file. Returns whether any was dropped.
    pub(super) fn reconcile(&mut self) -> bool {
        let Some(real) = disk::read(&self.real) else { return false };
        let copy = disk::read(&self.copy);
        let changed = copy.as_ref().filter(|copy| **copy != self.agreed);
        let may_pass = real == self.agreed;
        self.agreed = real;
        if let Some(new) = changed.filter(|_| may_pass)
            && let harmless = harmless_part(&self.agreed, new, &self.real)
            // A refused value must not take the old one with it.
            && (harmless == *new || only_adds_settings(&self.agreed, &harmless))
            // A new file would not be covered by the mounts of running commands.
            && let Ok(mut file) = disk::open_file(&self.real, OFlags::WRONLY)
            && file.write_all(&harmless).and_then(|()| file.set_len(harmless.len() as u64)).is_ok()
        {
            self.agreed = harmless;
        }
        if copy.as_ref() != Some(&self.agreed) {
            let _git_will_complain = self.write_copy();
        }
        changed.is_some_and(|new| *new != self.agreed)
    }
}

fn only_adds_settings(old: &[u8], new: &[u8]) -> bool {
    let settings = |bytes: &[u8]| {
        let text = String::from_utf8_lossy(bytes);
        lines(&text).map(|(_, line)| line).filter(|line| *line != Line::Inert).collect::<Vec<_>>()
    };
    let (old, new) = (settings(old), settings(new));
    new.len() > old.len() && old.iter().all(|line| new.contains(line))
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _already_gone = disk::replace(&self.copy, None);
    }
}
