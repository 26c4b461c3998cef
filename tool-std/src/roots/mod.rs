//! The folders that the tools work in.

#[cfg(any(feature = "fs", feature = "shell"))]
mod resolve;

use std::fmt;
use std::path::{Path, PathBuf};

#[cfg(feature = "fs")]
pub(crate) use self::resolve::LastLink;
use crate::{BuildError, BuildErrorKind};

/// The roots of a toolbox, as absolute paths without links.
#[derive(Clone, Debug)]
pub(crate) struct Roots {
    /// The main root comes first.
    writable: Vec<PathBuf>,
    read_only: Vec<PathBuf>,
    /// Read-only folders that the toolbox creates. Only results mention them to a model.
    #[cfg_attr(not(any(feature = "fs", feature = "shell")), expect(dead_code))]
    unlisted: Vec<PathBuf>,
}

impl Roots {
    pub(crate) fn open(
        main: &Path,
        added: &[PathBuf],
        read_only: &[PathBuf],
    ) -> Result<Self, BuildError> {
        let writable = vec![existing_folder(main, "the root")?];
        let mut roots = Self { writable, read_only: Vec::new(), unlisted: Vec::new() };
        for folder in added {
            let folder = existing_folder(folder, "a root")?;
            if !roots.is_writable(&folder) {
                roots.writable.push(folder);
            }
        }
        for folder in read_only {
            let folder = existing_folder(folder, "a read-only root")?;
            // The sandbox can make a folder writable, but cannot exclude a part of it.
            if roots.is_writable(&folder) {
                let message = format!(
                    "cannot keep `{}` read-only, since it lies in a writable root. Leave it out, or narrow that root.",
                    folder.display()
                );
                return Err(BuildError::new(BuildErrorKind::InvalidPath, message));
            }
            if !roots.read_only.contains(&folder) {
                roots.read_only.push(folder);
            }
        }
        Ok(roots)
    }

    /// The root that relative paths start from.
    pub(crate) fn main(&self) -> &Path {
        &self.writable[0]
    }

    /// Whether an absolute path without links lies in a writable root.
    pub(crate) fn is_writable(&self, path: &Path) -> bool {
        self.writable.iter().any(|root| path.starts_with(root))
    }
}

#[cfg(any(feature = "fs", feature = "shell"))]
#[allow(dead_code, reason = "the file tools and the shell each use a part")]
impl Roots {
    /// The roots whose files may be changed. The main root is the first.
    pub(crate) fn writable(&self) -> &[PathBuf] {
        &self.writable
    }

    /// The read-only roots that the host named. One may hold a writable root.
    pub(crate) fn read_only(&self) -> &[PathBuf] {
        &self.read_only
    }

    /// Every root, the writable ones first.
    pub(crate) fn all(&self) -> impl Iterator<Item = &PathBuf> {
        self.writable.iter().chain(&self.read_only).chain(&self.unlisted)
    }

    /// Adds a read-only root that no description names. It must be absolute and without links.
    pub(crate) fn with_unlisted(mut self, folder: Option<&Path>) -> Self {
        self.unlisted.extend(folder.map(Path::to_owned));
        self
    }

    /// Sentences that name the roots to a model, where there is more than one.
    pub(crate) fn description(&self) -> Option<String> {
        let others = [("Also writable", &self.writable[1..]), ("Read-only", &self.read_only[..])];
        let sentences: Vec<_> = others
            .into_iter()
            .filter(|(_, folders)| !folders.is_empty())
            .map(|(access, folders)| {
                let names: Vec<_> =
                    folders.iter().map(|folder| format!("`{}`", folder.display())).collect();
                format!("{access}, by absolute path: {}.", names.join(", "))
            })
            .collect();
        (!sentences.is_empty())
            .then(|| format!("The root is `{}`. {}", self.main().display(), sentences.join(" ")))
    }
}

fn existing_folder(path: &Path, role: &str) -> Result<PathBuf, BuildError> {
    let refuse = |cause: &dyn fmt::Display| {
        let path = path.display();
        let message = format!("cannot use `{path}` as {role}: {cause}. Name a folder that exists.");
        BuildError::new(BuildErrorKind::InvalidPath, message)
    };
    let folder = path.canonicalize().map_err(|error| refuse(&error))?;
    if folder.is_dir() { Ok(folder) } else { Err(refuse(&"it is not a folder")) }
}
