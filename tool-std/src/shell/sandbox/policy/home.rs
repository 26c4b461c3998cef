//! The folder that commands have in place of the user's home folder.
//!
//! Many programs keep their state in a hidden folder there, and no list of them would be complete.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, io};

use crate::lock::lock;
use crate::shell::sandbox::view::{Access, Mount, View};

pub(crate) struct PrivateHome {
    place: PathBuf,
    folder: PathBuf,
    noted: Mutex<HashSet<OsString>>,
}

impl PrivateHome {
    /// Creates `folder`, and shows it at `place`.
    pub(super) fn new(view: &mut View, place: &Path, folder: PathBuf) -> io::Result<Self> {
        fs::create_dir(&folder)?;
        view.mount(place, Mount::bind(&folder, Access::WriteFiles));
        Ok(Self { place: place.to_owned(), folder, noted: Mutex::default() })
    }

    /// Makes a folder such as `~/projects` read-only, since what is written there is for the user.
    pub(super) fn seal_users_folders(&self, view: &mut View) {
        for folder in view.folders_on_the_way(&self.place) {
            if !folder.file_name().is_some_and(is_hidden) {
                view.mount(folder, Mount::Empty);
            }
        }
    }

    /// Warns once of each file or folder that looks as if it was meant for the user.
    pub(crate) fn note_on_new_files(&self, view: &View) -> Option<String> {
        let names = fs::read_dir(&self.folder).ok()?.flatten().map(|entry| entry.file_name());
        let new = names.filter(|name| {
            !is_hidden(name)
                && !view.has_mount_at(&self.place.join(name))
                && lock(&self.noted).insert(name.clone())
        });
        Some(format!(
            "`{}` is in the sandbox's own home folder, which the user does not see and which is not \
             kept. Use the root for what should last, or the host adds a path with `--allow-write \
             PATH` (`allow_write`).",
            self.place.join(new.min()?).display()
        ))
    }
}

fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}
