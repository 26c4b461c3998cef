//! The directory handles of the roots, and the reads that go through them.
//!
//! Everything is opened through a handle, so no `..` and no link leads out of its root.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::{Dir, File, Metadata};
use tool_core::ToolError;

use super::path::{RootPath, or_dot};
use super::{os, suggest};
use crate::fs::error::{Result, cannot_read, error, excerpt, is_folder, is_special, refuse};
use crate::roots::{LastLink, Roots};

#[derive(Clone)]
pub(crate) struct Root {
    pub(crate) roots: Roots,
    /// The main root.
    pub(crate) dir: Arc<Dir>,
    others: Arc<[(PathBuf, Dir)]>,
}

impl Root {
    pub(crate) fn open(roots: &Roots) -> Result<Self, String> {
        let open = |path: &Path| {
            Dir::open_ambient_dir(path, cap_std::ambient_authority())
                .map_err(|error| format!("cannot open the root `{}`: {error}", path.display()))
        };
        let others = roots.all().skip(1).map(|path| Ok((path.clone(), open(path)?)));
        let others = others.collect::<Result<_, String>>()?;
        Ok(Self { dir: open(roots.main())?.into(), others, roots: roots.clone() })
    }

    /// The same handles for an agent that resolves paths by its own `roots`.
    pub(crate) fn with_roots(&self, roots: &Roots) -> Self {
        Self { roots: roots.clone(), ..self.clone() }
    }

    /// The main root, as an absolute path.
    pub(crate) fn path(&self) -> &Path {
        self.roots.main()
    }

    /// The handle of the root that holds `path`, and the path from there.
    pub(crate) fn locate<'a>(&self, path: &'a Path) -> (&Dir, &'a Path) {
        let (dir, inside) = (self.others.iter())
            .find_map(|(root, dir)| Some((dir, path.strip_prefix(root).ok()?)))
            .unwrap_or((&self.dir, path));
        (dir, or_dot(inside))
    }

    /// The handle of the root at this absolute path.
    pub(crate) fn handle(&self, root: &Path) -> &Dir {
        self.others.iter().find(|(other, _)| other == root).map_or(&self.dir, |(_, dir)| dir)
    }

    /// The canonical `RootPath` of an absolute path without links.
    pub(crate) fn key(&self, absolute: &Path) -> RootPath {
        RootPath(absolute.strip_prefix(self.path()).unwrap_or(absolute).to_owned())
    }

    pub(crate) fn absolute(&self, path: &RootPath) -> PathBuf {
        self.path().join(&path.0).components().collect()
    }

    /// Whether `path` is in a folder that no tool may enter, such as the state directory.
    pub(crate) fn is_hidden(&self, path: &Path) -> bool {
        let as_key = |hidden: &'_ PathBuf| match hidden.strip_prefix(self.path()) {
            Ok(inside) if path.is_relative() => path.starts_with(inside),
            _ => path.starts_with(hidden),
        };
        self.roots.hidden().iter().any(as_key)
    }

    /// The number of components from its root to `path`.
    pub(crate) fn depth(&self, path: &Path) -> usize {
        self.locate(path).1.iter().filter(|&name| name != ".").count()
    }

    /// The folders above `path`, nearest first, up to its root and without it.
    pub(crate) fn folders<'a>(
        &self,
        path: &'a RootPath,
    ) -> impl Iterator<Item = RootPath> + use<'a> {
        path.0
            .ancestors()
            .take(self.depth(&path.0))
            .skip(1)
            .map(|folder| RootPath(folder.to_owned()))
    }

    pub(crate) fn is_writable(&self, path: &RootPath) -> bool {
        path.0.is_relative() || self.roots.is_writable(&path.0)
    }

    /// Whether `path` is a writable root or the state directory, or a folder above one.
    pub(crate) fn holds_root(&self, path: &RootPath) -> bool {
        let absolute = self.path().join(&path.0);
        self.roots.writable().iter().chain(self.roots.hidden()).any(|f| f.starts_with(&absolute))
    }

    /// The writable roots that lie in no other.
    pub(crate) fn outermost(&self) -> Vec<RootPath> {
        let roots = self.roots.writable();
        let is_outermost = |inner: &&PathBuf| {
            !roots.iter().any(|outer| outer != *inner && inner.starts_with(outer))
        };
        roots.iter().filter(is_outermost).map(|root| self.key(root)).collect()
    }

    /// Whether `path` lies in `folder`, which may hold the main root.
    pub(crate) fn holds(&self, folder: &RootPath, path: &RootPath) -> bool {
        path.is_within(folder) || self.path().join(&path.0).starts_with(self.path().join(&folder.0))
    }

    /// The root that holds `path`.
    pub(crate) fn top_of(&self, path: &RootPath) -> RootPath {
        RootPath(path.0.ancestors().nth(self.depth(&path.0)).unwrap_or(&path.0).to_owned())
    }

    /// Resolves `asked`, which need not exist. A link that `is_replaced` is not followed.
    pub(crate) fn resolve(
        &self,
        start: &RootPath,
        asked: &str,
        last: LastLink,
        is_replaced: &dyn Fn(&Path) -> bool,
    ) -> Result<RootPath> {
        let link_target = |absolute: &Path| {
            let path = self.key(absolute);
            if path.0.ancestors().any(is_replaced)
                || !self.stat(&path.0)?.is_some_and(|found| found.is_symlink())
            {
                return Ok(None);
            }
            self.read_link(&path).map(Some).map_err(|cause| cannot_read(excerpt(asked), cause))
        };
        let start = self.path().join(&start.0);
        Ok(self.key(&self.roots.resolve(&start, Path::new(asked), last, &link_target)?))
    }

    pub(crate) fn read_link(&self, path: &RootPath) -> io::Result<PathBuf> {
        let (dir, inside) = self.locate(&path.0);
        dir.read_link_contents(inside)
    }

    /// What is at `path`, if anything. A last link is not followed.
    pub(crate) fn metadata(&self, path: &Path) -> io::Result<Option<Metadata>> {
        use io::ErrorKind::{NotADirectory, NotFound};
        let (dir, inside) = self.locate(path);
        // A root's own handle works whatever its mode.
        match if inside == "." { dir.dir_metadata() } else { dir.symlink_metadata(inside) } {
            Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => Ok(None),
            found => found.map(Some),
        }
    }

    /// As `metadata`, with an error for a model.
    pub(crate) fn stat(&self, path: &Path) -> Result<Option<Metadata>> {
        self.metadata(path).or_else(|cause| {
            if cause.kind() == io::ErrorKind::InvalidFilename {
                let path = excerpt(&path.to_string_lossy());
                refuse!(PATH_ERROR, "`{path}`: {cause}. Use a shorter name.");
            }
            Err(cannot_read(path.display(), cause))
        })
    }

    /// What is at `path`, or `not_found`.
    pub(crate) fn existing(&self, path: &RootPath) -> Result<Metadata> {
        self.stat(&path.0)?.ok_or_else(|| self.not_found(path))
    }

    pub(crate) fn not_found(&self, path: &RootPath) -> ToolError {
        let (dir, inside) = self.locate(&path.0);
        let advice = suggest::instead_of(dir, inside, &path.0);
        let advice = advice.as_deref().unwrap_or("find_files or list_directory shows what does.");
        error!(NOT_FOUND, "`{path}` does not exist. {advice}")
    }

    /// Opens a regular file to read.
    pub(crate) fn open_file(&self, path: &RootPath) -> Result<(File, Metadata)> {
        let regular = |metadata: Metadata| match metadata.file_type() {
            kind if kind.is_file() => Ok(metadata),
            kind if kind.is_dir() => Err(is_folder(path)),
            _ => Err(is_special(path)),
        };
        // Opening a pipe or a device has side effects, so check the type before and after opening.
        regular(self.existing(path)?)?;
        let (dir, inside) = self.locate(&path.0);
        let file =
            dir.open_with(inside, &os::read_options()).map_err(|cause| cannot_read(path, cause))?;
        let metadata = regular(file.metadata().map_err(|cause| cannot_read(path, cause))?)?;
        Ok((file, metadata))
    }
}
