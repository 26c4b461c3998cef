//! Lets a scan or an undo into the files and folders whose modes a command turned against their
//! owner. Each mode is noted in the state directory first, so it comes back even after a kill.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::sync::Mutex;

use cap_std::fs::{Dir, Metadata, OpenOptions};

use super::state::if_found;
use crate::fs::disk::{Root, RootPath, os};
use crate::lock::lock;

const NOTES: &str = "unlocked.jsonl";

pub(crate) struct Unlocked {
    state: Dir,
    modes: Mutex<BTreeMap<RootPath, u32>>,
}

impl Unlocked {
    pub(super) fn new(state: Dir) -> Self {
        Self { state, modes: Mutex::default() }
    }

    /// Gives the owner `access` to a folder until `relock`, if its mode denies that.
    pub(crate) fn open_folder(
        &self,
        root: &Root,
        path: &RootPath,
        metadata: &Metadata,
        access: u32,
    ) {
        let mode = os::mode(metadata);
        if metadata.is_dir()
            && os::locks_owner_out(metadata, access)
            && self.note(path, mode).is_ok()
        {
            let _shows_when_it_is_used = root.set_mode(path, mode | os::CHANGE);
        }
    }

    pub(crate) fn open_file(&self, root: &Root, path: &RootPath) -> Option<File> {
        root.open_unlocking(path, |mode| self.note(path, mode))
    }

    /// The mode that `path` had, if it was unlocked.
    pub(crate) fn mode(&self, path: &RootPath) -> Option<u32> {
        lock(&self.modes).get(path).copied()
    }

    fn note(&self, path: &RootPath, mode: u32) -> io::Result<()> {
        let mut notes =
            self.state.open_with(NOTES, OpenOptions::new().append(true).create(true))?;
        notes.write_all(format!("{}\n", serde_json::to_string(&(path, mode))?).as_bytes())?;
        lock(&self.modes).insert(path.clone(), mode);
        Ok(())
    }

    /// Gives all that was unlocked, here or by a process that died, its mode back. The paths in
    /// `changed` get the mode that is stated there instead, if any.
    pub(super) fn relock(
        &self,
        root: &Root,
        changed: BTreeMap<RootPath, Option<u32>>,
    ) -> io::Result<()> {
        let notes = if_found(self.state.read(NOTES))?;
        let lines = notes.iter().flat_map(|notes| notes.split(|&byte| byte == b'\n'));
        let mut modes = changed;
        for (path, mode) in lines.flat_map(serde_json::from_slice::<(RootPath, u32)>) {
            // Someone may have set another mode since.
            let now = root.metadata(&path.0).ok().flatten().map(|now| os::mode(&now));
            if [mode | os::CHANGE, mode | os::READ].map(Some).contains(&now) {
                modes.entry(path).or_insert(Some(mode));
            }
        }
        lock(&self.modes).clear();
        let mut outcome = Ok(());
        // What is in a folder comes first, while the folder is still open.
        for (path, mode) in modes.iter().rev().filter_map(|(path, mode)| Some((path, (*mode)?))) {
            let differs = |now: Metadata| !now.is_symlink() && os::mode(&now) != mode;
            if root.real_metadata(path)?.is_some_and(differs) {
                outcome = outcome.and(root.set_mode(path, mode));
            }
        }
        notes.map_or(Ok(()), |_| self.state.remove_file(NOTES)).and(outcome)
    }
}
