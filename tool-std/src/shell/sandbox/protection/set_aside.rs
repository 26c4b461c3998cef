//! Keeps what is taken out of a protected path, and shows the user where.
//!
//! Linux does not tell an ordinary user which process made a file, so the user may have made it.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::disk::{self, Content};
use super::scan::FileId;

const EXPLANATION: &str = "\
tool-std took back a change to the protected path beside this folder. The change appeared while a
sandboxed command ran, and it cannot tell whether you or the command made it.

If it was yours, check it and copy it back when no command or job runs. If Git checked it out, Git
still has it. You can delete this folder. The changed files are in these places, the newest last:

";

/// The files that one check takes out of one protected path.
pub(super) struct SetAside<'a> {
    protected: &'a Path,
    /// Outside the roots, so that no command can change what the user will put back.
    store: &'a Path,
    copy: Option<PathBuf>,
    places: Vec<PathBuf>,
}

impl<'a> SetAside<'a> {
    pub(super) fn new(protected: &'a Path, store: &'a Path) -> Self {
        Self { protected, store, copy: None, places: Vec::new() }
    }

    /// Keeps the file at `inner` in the protected path. One that cannot be copied, as on a full disk,
    /// is moved to a name that means nothing to any program.
    pub(super) fn keep(&mut self, inner: &Path) {
        let file: PathBuf = self.protected.join(inner).components().collect();
        let place = self.copy_of(&file, inner).ok().or_else(|| {
            let place = self.beside(&format!("set-aside-{}", FileId::at(&file)?.inode));
            disk::rename(&file, &place).ok().map(|()| place)
        });
        self.places.extend(place.filter(|place| !self.places.contains(place)));
    }

    fn copy_of(&mut self, file: &Path, inner: &Path) -> io::Result<PathBuf> {
        let copy = if let Some(copy) = &self.copy {
            copy
        } else {
            fs::create_dir_all(self.store)?;
            let mut folder = tempfile::Builder::new();
            folder.prefix("").permissions(Permissions::from_mode(0o700));
            let name = self.protected.file_name().unwrap_or_default();
            self.copy.insert(folder.tempdir_in(self.store)?.keep().join(name))
        };
        disk::copy(file, &copy.join(inner).components().collect::<PathBuf>())?;
        Ok(copy.clone())
    }

    fn beside(&self, suffix: &str) -> PathBuf {
        let mut path = self.protected.as_os_str().to_owned();
        path.push(format!(".{suffix}"));
        path.into()
    }

    /// Leaves a notice where the user will look for the files, and returns where they are.
    pub(super) fn finish(self) -> Vec<PathBuf> {
        if !self.places.is_empty()
            && let Err(error) = self.leave_notice()
        {
            tracing::warn!(%error, "cannot leave a notice of what was set aside");
        }
        self.places
    }

    fn leave_notice(&self) -> io::Result<()> {
        let folder = self.beside("set-aside");
        if folder.symlink_metadata().is_err() {
            disk::replace(&folder, Some(&Content::Folder))?;
            disk::replace(&folder.join(".gitignore"), Some(&Content::file("*\n".into(), 0o644)))?;
        }
        let notice = folder.join("README.txt");
        let mut text = disk::read(&notice).unwrap_or_else(|| EXPLANATION.into());
        text.extend(self.places.iter().flat_map(|it| format!("{}\n", it.display()).into_bytes()));
        disk::replace(&notice, Some(&Content::file(text, 0o644)))
    }
}
