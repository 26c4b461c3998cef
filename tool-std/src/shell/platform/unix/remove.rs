//! Removes a folder that a command has filled, however deep it goes.

use std::ffi::{CStr, CString};
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::{fs, io};

use rustix::fs::{AtFlags, CWD, Dir, Mode, OFlags, chmodat, openat, renameat, unlinkat};
use rustix::io::Errno;
use rustix::path::Arg;

/// Unlike `fs::remove_dir_all`, this needs no stack frame or descriptor per level: a folder's
/// subfolders are moved to the top before it is removed. No link is followed.
pub(crate) fn remove_tree(path: &Path) -> io::Result<()> {
    let top = open_folder(CWD, path)?;
    let mut folders = remove_files(&top)?;
    let mut moved = 0_u64;
    while let Some(name) = folders.pop() {
        let folder = open_folder(&top, name.as_c_str())?;
        for subfolder in remove_files(&folder)? {
            // Moving a folder requires write permission on it.
            open_folder(&folder, subfolder.as_c_str())?;
            let free_name = loop {
                moved += 1;
                let name = CString::new(moved.to_string())?;
                if rustix::fs::statat(&top, &name, AtFlags::SYMLINK_NOFOLLOW).is_err() {
                    break name;
                }
            };
            renameat(&folder, &subfolder, &top, &free_name)?;
            folders.push(free_name);
        }
        unlinkat(&top, &name, AtFlags::REMOVEDIR)?;
    }
    fs::remove_dir(path)
}

/// Opens a folder and makes it writable. Some programs, such as Go, leave folders that even their
/// owner cannot write in.
fn open_folder(parent: impl AsFd, name: impl Arg + Copy) -> io::Result<OwnedFd> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let open = || openat(&parent, name, flags, Mode::empty());
    let folder = match open() {
        Err(Errno::ACCESS) => {
            chmodat(&parent, name, Mode::RWXU, AtFlags::empty()).and_then(|()| open())
        }
        opened => opened,
    }?;
    rustix::fs::fchmod(&folder, Mode::RWXU)?;
    Ok(folder)
}

/// Removes all that is not a folder, and returns the names of the rest.
fn remove_files(folder: &OwnedFd) -> io::Result<Vec<CString>> {
    let mut subfolders = Vec::new();
    for entry in Dir::read_from(folder)? {
        let entry = entry?;
        let name: &CStr = entry.file_name();
        if name != c"." && name != c".." {
            match unlinkat(folder, name, AtFlags::empty()) {
                // Systems differ in how they refuse to unlink a folder.
                Err(Errno::ISDIR | Errno::PERM) => subfolders.push(name.to_owned()),
                removed => removed?,
            }
        }
    }
    Ok(subfolders)
}
