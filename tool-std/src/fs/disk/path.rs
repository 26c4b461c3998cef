//! A path in a root.

use std::borrow::{Borrow, Cow};
use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// A path without `.`, `..` or a link before its last name. It is relative in the main root, and
/// absolute in any other.
///
/// All spellings of a path resolve to the same value, so it serves as a key.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct RootPath(#[serde(with = "super::stored_name")] pub(crate) PathBuf);

impl RootPath {
    /// Empty for the root itself.
    pub(crate) fn as_path(&self) -> &Path {
        &self.0
    }

    /// The key by which results are sorted.
    pub(crate) fn as_bytes(&self) -> &[u8] {
        self.0.as_os_str().as_encoded_bytes()
    }

    pub(crate) fn parent(&self) -> Self {
        Self(self.0.parent().map(Path::to_owned).unwrap_or_default())
    }

    /// Whether this is `other`, or lies in it.
    pub(crate) fn is_within(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0) && self.0.is_relative() == other.0.is_relative()
    }
}

pub(crate) fn or_dot(path: &Path) -> &Path {
    if path.as_os_str().is_empty() { Path::new(".") } else { path }
}

/// Escapes control characters, so that one name cannot look like several results.
pub(crate) fn printable(name: &OsStr) -> Cow<'_, str> {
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
        f.write_str(&printable(or_dot(&self.0).as_os_str()))
    }
}
