//! A path under the root.

use std::borrow::{Borrow, Cow};
use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

/// A path relative to the root, without `.`, `..` or a link before its last name.
///
/// All spellings of a path resolve to the same value, so it serves as a key.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::fs) struct RootPath(pub(super) PathBuf);

impl RootPath {
    /// Empty for the root itself.
    pub(in crate::fs) fn as_path(&self) -> &Path {
        &self.0
    }

    /// The key by which results are sorted.
    pub(in crate::fs) fn as_bytes(&self) -> &[u8] {
        self.0.as_os_str().as_encoded_bytes()
    }

    /// The folders above, nearest first, without the root.
    pub(super) fn folders(&self) -> impl Iterator<Item = &Path> {
        self.0.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty())
    }

    pub(super) fn parent(&self) -> Self {
        Self(self.0.parent().map(Path::to_owned).unwrap_or_default())
    }

    /// The path as a directory handle takes it.
    pub(super) fn on_disk(&self) -> &Path {
        or_dot(&self.0)
    }
}

pub(super) fn or_dot(path: &Path) -> &Path {
    if path.as_os_str().is_empty() { Path::new(".") } else { path }
}

/// A name on one line, so that it cannot pass for several results.
pub(in crate::fs) fn printable(name: &OsStr) -> Cow<'_, str> {
    let name = name.to_string_lossy();
    if !name.contains(char::is_control) {
        return name;
    }
    name.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

impl Borrow<Path> for RootPath {
    fn borrow(&self) -> &Path {
        &self.0
    }
}

impl fmt::Display for RootPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(self.on_disk().as_os_str()))
    }
}
