//! The folders that the tools work in.

use std::fmt;
use std::path::{Path, PathBuf};

use super::real_path::real_path;
use crate::{BuildError, BuildErrorKind};

/// The roots of a toolbox, as absolute paths without links.
#[derive(Clone, Debug)]
pub(crate) struct Roots {
    /// The main root comes first.
    writable: Vec<PathBuf>,
    read_only: Vec<PathBuf>,
    /// Folders that the toolbox creates. Only results mention them to a model.
    unlisted: Vec<PathBuf>,
    hidden: Vec<PathBuf>,
    allowed: Vec<PathBuf>,
    /// The paths that the host protects, besides those that are protected by their names.
    pub(super) protected: Vec<PathBuf>,
    pub(super) tmp: Option<Tmp>,
}

/// The folder for one agent's temporary files.
#[derive(Clone, Debug)]
pub(super) struct Tmp {
    pub(super) folder: PathBuf,
    /// Whether commands see it in place of `/tmp`.
    pub(super) is_mounted: bool,
}

impl Roots {
    pub(crate) fn open(
        main: &Path,
        added: &[PathBuf],
        read_only: &[PathBuf],
    ) -> Result<Self, BuildError> {
        let mut roots = Self {
            writable: vec![existing_folder(main, "the root")?],
            read_only: Vec::new(),
            unlisted: Vec::new(),
            hidden: Vec::new(),
            allowed: Vec::new(),
            protected: Vec::new(),
            tmp: None,
        };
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

    /// Whether an absolute path without links lies in a writable root, or among the temporary files.
    pub(crate) fn is_writable(&self, path: &Path) -> bool {
        let all_tmps = self.tmp.as_ref().and_then(|tmp| tmp.folder.parent());
        let mut folders = self.writable.iter().map(PathBuf::as_path).chain(all_tmps);
        folders.any(|folder| path.starts_with(folder))
    }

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

    /// Gives an agent its folder for temporary files. Those of all agents must share a parent.
    pub(crate) fn with_tmp(mut self, folder: &Path, is_mounted: bool) -> Self {
        if self.tmp.replace(Tmp { folder: folder.to_owned(), is_mounted }).is_some() {
            return self;
        }
        self.with_unlisted(folder.parent())
    }

    /// Keeps every tool out of a folder, even if it lies in a root. It must be absolute and without
    /// links.
    pub(crate) fn with_hidden(mut self, folder: &Path) -> Self {
        self.hidden.push(folder.to_owned());
        self
    }

    pub(crate) fn hidden(&self) -> &[PathBuf] {
        &self.hidden
    }

    /// Adds the paths that the host gave to `allow_write` and to `protect`.
    pub(crate) fn with_exceptions(mut self, allowed: &[PathBuf], protected: &[PathBuf]) -> Self {
        self.allowed.extend(allowed.iter().map(|path| real_path(path)));
        self.protected.extend(protected.iter().filter_map(|path| std::path::absolute(path).ok()));
        self
    }

    /// The paths that the host gave to `allow_write`.
    pub(crate) fn allowed(&self) -> &[PathBuf] {
        &self.allowed
    }

    /// Whether a path from a model may lead here.
    pub(super) fn contains(&self, path: &Path) -> bool {
        if let Some(Tmp { folder, .. }) = &self.tmp
            && folder.parent().is_some_and(|all_tmps| path.starts_with(all_tmps))
        {
            return path.starts_with(folder);
        }
        self.all().any(|root| path.starts_with(root))
            && !self.hidden.iter().any(|folder| path.starts_with(folder))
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
