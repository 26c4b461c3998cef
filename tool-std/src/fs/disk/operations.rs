//! The file system operations that change a root.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use cap_std::fs::{Dir, Metadata};

use super::os;
use super::path::{RootPath, or_dot};
use super::root::Root;

impl Root {
    /// Renames, and replaces what is at `to`.
    pub(crate) fn rename(&self, from: &RootPath, to: &RootPath) -> io::Result<()> {
        let ((from_dir, from), (to_dir, to)) = (self.locate(&from.0), self.locate(&to.0));
        from_dir.rename(from, to_dir, to)
    }

    /// Renames, and fails with `AlreadyExists` rather than replace anything.
    pub(crate) fn rename_new(&self, from: &RootPath, to: &RootPath) -> io::Result<()> {
        let ((from_dir, from), (to_dir, to)) = (self.open_parent(from)?, self.open_parent(to)?);
        match os::rename_new(&from_dir, from, &to_dir, to) {
            // NFS and Windows, for example, have no such rename.
            Err(cause)
                if matches!(cause.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) =>
            {
                rename_new_in_two_steps(&from_dir, from, &to_dir, to)
            }
            outcome => outcome,
        }
    }

    pub(crate) fn hard_link(&self, from: &RootPath, to: &RootPath) -> io::Result<()> {
        let ((from_dir, from), (to_dir, to)) = (self.locate(&from.0), self.locate(&to.0));
        from_dir.hard_link(from, to_dir, to)
    }

    pub(crate) fn remove_file(&self, path: &RootPath) -> io::Result<()> {
        let (dir, inside) = self.locate(&path.0);
        dir.remove_file(inside)
    }

    pub(crate) fn create_folder(&self, path: &RootPath, mode: u32) -> io::Result<()> {
        let (dir, inside) = self.locate(&path.0);
        os::create_folder(dir, inside, mode)
    }

    pub(crate) fn remove_folder(&self, path: &RootPath) -> io::Result<()> {
        let (dir, inside) = self.locate(&path.0);
        dir.remove_dir(inside)
    }

    pub(crate) fn set_mode(&self, path: &RootPath, mode: u32) -> io::Result<()> {
        let (dir, inside) = self.locate(&path.0);
        if inside == "." {
            // The root may have lost the permission that a look-up of `.` in it needs.
            return os::set_mode_by_path(&self.absolute(path), mode);
        }
        os::set_mode(dir, inside, mode)
    }

    /// Opens a regular file to read. If only its mode keeps its owner out, that is lifted for the
    /// moment of opening, after a call of `before_unlocking`.
    pub(crate) fn open_unlocking(
        &self,
        path: &RootPath,
        before_unlocking: impl FnOnce(u32) -> io::Result<()>,
    ) -> Option<File> {
        let open = || Some(self.open_file(path).ok()?.0.into_std());
        open().or_else(|| {
            let metadata = self.metadata(&path.0).ok()??;
            let is_locked = metadata.is_file() && os::locks_owner_out(&metadata, os::READ);
            let mode = is_locked.then(|| os::mode(&metadata))?;
            before_unlocking(mode).and_then(|()| self.set_mode(path, mode | os::READ)).ok()?;
            let file = open();
            self.set_mode(path, mode).ok().and(file)
        })
    }

    /// Replaces a file's content in place. Space that the old content had is not given up first.
    pub(crate) fn overwrite(&self, path: &RootPath, content: &[u8]) -> io::Result<()> {
        let (dir, inside) = self.locate(&path.0);
        let mut file = dir.open_with(inside, os::read_options().write(true))?;
        file.write_all(content)?;
        file.set_len(content.len() as u64)?;
        file.sync_all()
    }

    pub(crate) fn read(&self, path: &RootPath) -> io::Result<Vec<u8>> {
        let (mut file, _) = self.open_file(path).map_err(io::Error::other)?;
        let mut content = Vec::new();
        io::Read::read_to_end(&mut file, &mut content).map(|_| content)
    }

    /// Whether something is mounted at `path`, so that nothing can be renamed over it.
    pub(crate) fn is_mount_point(&self, path: &RootPath) -> bool {
        self.open_parent(path).is_ok_and(|(dir, name)| os::is_mount_point(&dir, name))
    }

    /// The names in a folder.
    pub(crate) fn children(&self, folder: &RootPath) -> io::Result<Vec<RootPath>> {
        let (dir, inside) = self.locate(&folder.0);
        dir.read_dir(inside)?.map(|entry| Ok(RootPath(folder.0.join(entry?.file_name())))).collect()
    }

    /// A rename checks only the folder's permissions, so the file's are checked here.
    pub(crate) fn is_read_only(&self, path: &RootPath, metadata: &Metadata) -> bool {
        let is_refused = |(dir, name)| !os::may_write(&dir, name);
        metadata.is_file()
            && (metadata.permissions().readonly() || self.open_parent(path).is_ok_and(is_refused))
    }

    /// The nearest folder above `path` that exists and that no link leads to.
    pub(crate) fn existing_parent(&self, path: &RootPath) -> RootPath {
        let is_folder = |folder: &RootPath| {
            self.metadata(&folder.0).is_ok_and(|found| found.as_ref().is_some_and(Metadata::is_dir))
        };
        let folders: Vec<_> = self.folders(path).collect();
        folders.iter().rev().find(|folder| !is_folder(folder)).unwrap_or(path).parent()
    }

    /// Whether everything above `path` is a folder, and not a link to one.
    pub(crate) fn has_real_parent(&self, path: &RootPath) -> io::Result<bool> {
        for folder in self.folders(path).collect::<Vec<_>>().iter().rev() {
            if !self.metadata(&folder.0)?.as_ref().is_some_and(Metadata::is_dir) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// What is at `path`. A path below a link counts as missing, since that could lead anywhere.
    pub(crate) fn real_metadata(&self, path: &RootPath) -> io::Result<Option<Metadata>> {
        if self.has_real_parent(path)? { self.metadata(&path.0) } else { Ok(None) }
    }

    pub(crate) fn may_remove_folder(&self, folder: &RootPath) -> bool {
        let is_writable = |(dir, _): (Dir, _)| os::may_write(&dir, ".".as_ref());
        !self.holds_root(folder)
            && !self.is_mount_point(folder)
            && self.open_parent(folder).is_ok_and(is_writable)
    }

    /// Removes `folder` and those above it, as far as they are empty.
    pub(crate) fn prune(&self, folder: &RootPath) {
        for folder in [folder.clone()].into_iter().chain(self.folders(folder)) {
            if !self.holds_root(&folder) && self.has_real_parent(&folder).unwrap_or(false) {
                let _gone_or_in_use = self.remove_folder(&folder);
            }
        }
    }

    /// Whether a rename between these folders would cross a mount point.
    pub(crate) fn are_on_different_mounts(&self, a: &RootPath, b: &RootPath) -> bool {
        let device = |folder: &RootPath| Some(os::file_id(&self.metadata(&folder.0).ok()??)?.0);
        // Two mounts can share a device. Linux reports `EXDEV` before it checks that the name
        // exists.
        let probe = |folder: &RootPath| RootPath(folder.0.join(".tool-mount-probe"));
        a != b
            && (device(a) != device(b)
                || (self.rename_new(&probe(a), &probe(b)))
                    .is_err_and(|cause| cause.kind() == ErrorKind::CrossesDevices))
    }

    pub(crate) fn sync_folders(&self, folders: impl IntoIterator<Item = RootPath>) {
        for folder in folders.into_iter().collect::<BTreeSet<_>>() {
            let (dir, inside) = self.locate(&folder.0);
            sync_folder(dir, inside);
        }
    }

    fn open_parent<'a>(&self, path: &'a RootPath) -> io::Result<(Dir, &'a OsStr)> {
        let (dir, inside) = self.locate(&path.0);
        let (parent, name) =
            inside.parent().zip(inside.file_name()).ok_or(ErrorKind::InvalidFilename)?;
        Ok((dir.open_dir(or_dot(parent))?, name))
    }
}

/// Makes the names in a folder durable. Some file systems cannot, which is no reason to refuse a
/// change.
pub(crate) fn sync_folder(dir: &Dir, folder: &Path) {
    // If the folder was removed, sync the nearest one above it, which records the removal.
    let opened = (folder.ancestors())
        .find_map(|folder| dir.open_with(or_dot(folder), &os::read_options()).ok());
    if let Some(Err(error)) = opened.map(|folder| folder.sync_all()) {
        tracing::warn!(folder = %folder.display(), %error, "cannot sync a folder after a change");
    }
}

fn rename_new_in_two_steps(
    from_dir: &Dir,
    from: &OsStr,
    to_dir: &Dir,
    to: &OsStr,
) -> io::Result<()> {
    if !from_dir.symlink_metadata(from).is_ok_and(|source| source.is_dir()) {
        from_dir.hard_link(from, to_dir, to)?;
        return from_dir.remove_file(from).inspect_err(|_| drop(to_dir.remove_file(to)));
    }
    // A folder cannot be hard-linked. If the name is taken after this check, the rename on Unix
    // fails unless what took it is an empty folder.
    match to_dir.symlink_metadata(to) {
        Ok(_) => Err(ErrorKind::AlreadyExists.into()),
        Err(cause) if cause.kind() == ErrorKind::NotFound => from_dir.rename(from, to_dir, to),
        Err(cause) => Err(cause),
    }
}
