//! The root's handle, and how a model's path is resolved under it.
//!
//! Resolving gives a file its one name and a clear error. It is not what keeps a call inside the
//! root: the handle does that when the name is opened, whatever has changed in between.

use std::io;
use std::path::{Component, Path, PathBuf};

use cap_std::fs::{Dir, File, Metadata};
use tool_core::ToolError;

use super::path::RootPath;
use super::{os, suggest};
use crate::fs::error::{Result, cannot_read, error, excerpt, is_folder, is_special, refuse};

/// Linux's own limits.
const MAX_LINKS: usize = 40;
const MAX_PATH_BYTES: usize = 4096;

/// What a path that ends in a link stands for.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::fs) enum LastLink {
    Follow,
    Keep,
}

pub(super) struct Root {
    pub(super) dir: Dir,
    path: PathBuf,
}

impl Root {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        Ok(Self {
            dir: Dir::open_ambient_dir(path, cap_std::ambient_authority())?,
            path: path.to_owned(),
        })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Resolves `asked`, which need not exist. A link that `is_replaced` is not followed.
    pub(super) fn resolve(
        &self,
        asked: &str,
        last: LastLink,
        is_replaced: &dyn Fn(&Path) -> bool,
    ) -> Result<RootPath> {
        if asked.is_empty() || asked.contains('\0') || asked.len() > MAX_PATH_BYTES {
            refuse!(
                INVALID_INPUT,
                "A path has 1 to {MAX_PATH_BYTES} bytes and no NUL. Give one such as `src/main.rs`."
            );
        }
        let (mut done, mut rest, mut links) = (PathBuf::new(), PathBuf::from(asked), 0);
        let mut exists = true;
        while links <= MAX_LINKS {
            let mut components = rest.components();
            let Some(next) = components.next() else { return Ok(RootPath(done)) };
            let mut after = components.as_path().to_owned();
            match next {
                Component::CurDir => {}
                Component::ParentDir if done.pop() => exists = true,
                Component::ParentDir | Component::RootDir | Component::Prefix(_) => {
                    after =
                        self.enter(&self.path.join(&rest)).ok_or_else(|| self.outside(asked))?;
                    done.clear();
                    exists = true;
                }
                Component::Normal(name) => {
                    done.push(name);
                    let keep = last == LastLink::Keep && after.as_os_str().is_empty();
                    exists = exists && !is_replaced(&done);
                    let found = if exists { self.stat(&done)? } else { None };
                    exists = found.is_some();
                    if !keep && found.is_some_and(|it| it.is_symlink()) {
                        let target = self.dir.read_link_contents(&done);
                        after =
                            target.map_err(|cause| cannot_read(excerpt(asked), cause))?.join(after);
                        done.pop();
                        links += 1;
                    }
                }
            }
            rest = after;
        }
        refuse!(
            PATH_ERROR,
            "`{}` leads through a loop of links. Name the file itself.",
            excerpt(asked)
        )
    }

    /// What is left of an absolute path once it has come to the root, under any of its names.
    fn enter(&self, absolute: &Path) -> Option<PathBuf> {
        let inside = absolute.strip_prefix(&self.path).ok();
        if let Some(inside) = inside.filter(|inside| !inside.starts_with("..")) {
            return Some(inside.to_owned());
        }
        let mut components = absolute.components();
        let mut outside = PathBuf::new();
        while let Some(next) = components.next() {
            outside = outside.join(next).canonicalize().ok()?;
            if outside == self.path && !components.as_path().starts_with("..") {
                return Some(components.as_path().to_owned());
            }
        }
        None
    }

    fn outside(&self, asked: &str) -> ToolError {
        let (asked, root) = (excerpt(asked), self.path.display());
        error!(
            OUTSIDE_ROOT,
            "`{asked}` leads outside the root, `{root}`. Only what is inside it can be used."
        )
    }

    /// What is at `path`, if anything. A last link is not followed.
    pub(super) fn stat(&self, path: &Path) -> Result<Option<Metadata>> {
        use io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
        match self.dir.symlink_metadata(path) {
            Ok(metadata) => Ok(Some(metadata)),
            Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => Ok(None),
            Err(cause) if cause.kind() == InvalidFilename => {
                refuse!(
                    PATH_ERROR,
                    "`{}`: {cause}. Use a shorter name.",
                    excerpt(&path.to_string_lossy())
                )
            }
            Err(cause) => Err(cannot_read(path.display(), cause)),
        }
    }

    /// What is at `path`, or `not_found`.
    pub(super) fn existing(&self, path: &RootPath) -> Result<Metadata> {
        self.stat(path.on_disk())?.ok_or_else(|| self.not_found(path))
    }

    pub(super) fn not_found(&self, path: &RootPath) -> ToolError {
        let advice = suggest::instead_of(&self.dir, path.as_path());
        let advice = advice.as_deref().unwrap_or("find_files or list_directory shows what does.");
        error!(NOT_FOUND, "`{path}` does not exist. {advice}")
    }

    /// Opens a regular file to read.
    pub(super) fn open_file(&self, path: &RootPath) -> Result<(File, Metadata)> {
        let regular = |metadata: Metadata| match metadata.file_type() {
            kind if kind.is_file() => Ok(metadata),
            kind if kind.is_dir() => Err(is_folder(path)),
            _ => Err(is_special(path)),
        };
        // Merely opening a pipe or a device has effects, so look first, and again at what was opened.
        regular(self.existing(path)?)?;
        let file = self
            .dir
            .open_with(path.on_disk(), &os::read_options())
            .map_err(|cause| cannot_read(path, cause))?;
        let metadata = regular(file.metadata().map_err(|cause| cannot_read(path, cause))?)?;
        Ok((file, metadata))
    }
}
