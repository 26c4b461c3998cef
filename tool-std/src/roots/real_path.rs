//! Absolute paths without links, for what may not exist yet.

use std::path::{self, Component, Path, PathBuf};

/// Resolves the links in the part of `path` that exists, and keeps the rest as it is written.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let path = path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolve = |start: &Path| Some((start.canonicalize().ok()?, path.strip_prefix(start).ok()?));
    let Some((mut real, rest)) = path.ancestors().find_map(resolve) else { return path.clone() };
    for name in rest.components() {
        match name {
            Component::ParentDir => drop(real.pop()),
            name => real.push(name),
        }
    }
    real
}
