//! Modes, owners, extended attributes and renames on Unix.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt as _, PermissionsExt, fchown};
use std::path::Path;

use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};
use rustix::fs::{Access, AtFlags, OFlags};
use rustix::io::Errno;
use rustix::process::{Resource, Uid, geteuid, getrlimit};
use serde::{Deserialize, Serialize};
use xattr::FileExt;

/// The owner's permissions to read a file, to list a folder, and to change a folder.
pub(crate) const READ: u32 = 0o400;
pub(crate) const LIST: u32 = 0o500;
pub(crate) const CHANGE: u32 = 0o700;
const SET_USER: u32 = 0o4000;
const SET_GROUP: u32 = 0o2000;
const ACCESS_LIST: &str = "system.posix_acl_access";
/// These attributes apply only to the old content. The kernel also drops or renews them on a write.
const BOUND_TO_CONTENT: [&str; 3] = ["security.capability", "security.evm", "security.ima"];

/// What a file keeps when its content is replaced.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Attributes {
    mode: u32,
    /// User and group. A new file has none yet, and its mode is subject to the umask.
    owner: Option<(u32, u32)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    extended: Vec<Extended>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Extended {
    #[serde(with = "crate::fs::disk::stored_name")]
    name: OsString,
    value: Vec<u8>,
}

impl Default for Attributes {
    fn default() -> Self {
        Self { mode: 0o666, owner: None, extended: Vec::new() }
    }
}

impl Attributes {
    pub(crate) fn of(file: &File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        let mut extended = Vec::new();
        // A file system that cannot list them has none.
        for name in file.list_xattr().into_iter().flatten() {
            if !BOUND_TO_CONTENT.iter().any(|bound| name == *bound) {
                let value = file.get_xattr(&name).or_else(|cause| skip_or_fail(&name, cause))?;
                extended.extend(value.map(|value| Extended { name, value }));
            }
        }
        Ok(Self {
            mode: metadata.mode() & 0o7777,
            owner: Some((metadata.uid(), metadata.gid())),
            extended,
        })
    }

    /// The attributes of a file that is not opened, without the extended ones.
    pub(crate) fn of_metadata(metadata: &Metadata) -> Self {
        let owner = Some((metadata.uid(), metadata.gid()));
        Self { mode: mode(metadata), owner, extended: Vec::new() }
    }

    pub(crate) fn mode(&self) -> u32 {
        self.mode
    }

    pub(crate) fn with_mode(&self, mode: u32) -> Self {
        Self { mode, ..self.clone() }
    }

    pub(crate) fn set_executable(&mut self, executable: bool) {
        self.mode =
            if executable { self.mode | ((self.mode & 0o444) >> 2) } else { self.mode & !0o111 };
    }

    /// A replacement stays private until it has the original's owner and mode.
    pub(crate) fn create_options(&self) -> OpenOptions {
        let mut options = OpenOptions::new();
        options.write(true).create_new(true).mode(if self.owner.is_some() {
            0o600
        } else {
            self.mode
        });
        options
    }

    pub(crate) fn apply_to(&self, file: &File) -> io::Result<()> {
        let Some((user, group)) = self.owner else { return Ok(()) };
        let mut mode = self.mode;
        if fchown(file, None, Some(group)).is_err() {
            mode &= !SET_GROUP;
        }
        if fchown(file, Some(user), None).is_err() {
            mode &= !SET_USER;
        }
        // The folder may have given the new file an access list that the original lacks.
        let _had_none = file.remove_xattr(ACCESS_LIST);
        for Extended { name, value } in &self.extended {
            file.set_xattr(name, value).or_else(|cause| skip_or_fail(name, cause))?;
        }
        // Some file systems have one mode for all files, and refuse even a change to the same.
        if file.metadata()?.mode() & 0o7777 == mode {
            return Ok(());
        }
        file.set_permissions(Permissions::from_mode(mode))
    }
}

/// Decides whether a change goes ahead without an extended attribute that cannot be copied.
///
/// It does if the system controls the attribute: a security label on Linux, or one that macOS
/// refuses, such as `com.apple.macl`. Any other failure, such as a full disk, fails the change.
fn skip_or_fail<T: Default>(name: &OsStr, cause: io::Error) -> io::Result<T> {
    let is_refused =
        matches!(Errno::from_io_error(&cause), Some(Errno::PERM | Errno::ACCESS | Errno::NOTSUP));
    let is_label = name.as_encoded_bytes().starts_with(b"security.");
    if is_label || (cfg!(target_vendor = "apple") && is_refused) {
        tracing::debug!(?name, %cause, "an extended attribute is not copied");
        return Ok(T::default());
    }
    Err(cause)
}

/// Options that do not block if a pipe has replaced the file.
pub(crate) fn read_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).custom_flags((OFlags::NONBLOCK | OFlags::NOCTTY).bits().cast_signed());
    options
}

/// Whether this user owns the file, and its mode denies them some of `access`.
pub(crate) fn locks_owner_out(metadata: &Metadata, access: u32) -> bool {
    let is_bound_owner = |user: Uid| !user.is_root() && user.as_raw() == metadata.uid();
    metadata.mode() & access != access && is_bound_owner(geteuid())
}

#[cfg(target_os = "linux")]
pub(crate) fn is_mount_point(folder: &Dir, name: &OsStr) -> bool {
    use rustix::fs::{StatxAttributes, StatxFlags, statx};
    statx(folder, name, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::empty())
        .is_ok_and(|file| file.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn is_mount_point(_: &Dir, _: &OsStr) -> bool {
    false
}

pub(crate) fn may_write(folder: &Dir, name: &OsStr) -> bool {
    rustix::fs::accessat(folder, name, Access::WRITE_OK, AtFlags::EACCESS) != Err(Errno::ACCESS)
}

pub(crate) fn has_hard_links(metadata: &Metadata) -> bool {
    metadata.nlink() > 1
}

/// The device and the inode.
#[expect(clippy::unnecessary_wraps, reason = "other platforms have none")]
pub(crate) fn file_id(metadata: &Metadata) -> Option<(u64, u64)> {
    Some((metadata.dev(), metadata.ino()))
}

/// When the content or the attributes last changed, in nanoseconds. No program can set this time.
pub(crate) fn change_time(metadata: &Metadata) -> u64 {
    let whole = metadata.ctime().saturating_mul(1_000_000_000);
    whole.saturating_add(metadata.ctime_nsec()).try_into().unwrap_or(0)
}

pub(crate) fn mode(metadata: &Metadata) -> u32 {
    metadata.mode() & 0o7777
}

pub(crate) fn set_mode(dir: &Dir, path: &Path, mode: u32) -> io::Result<()> {
    dir.set_permissions(path, cap_std::fs::Permissions::from_std(Permissions::from_mode(mode)))
}

pub(crate) fn set_mode_by_path(path: &Path, mode: u32) -> io::Result<()> {
    std::fs::set_permissions(path, Permissions::from_mode(mode))
}

pub(crate) fn create_folder(dir: &Dir, path: &Path, mode: u32) -> io::Result<()> {
    use cap_std::fs::{DirBuilder, DirBuilderExt};
    dir.create_dir_with(path, DirBuilder::new().mode(mode))
}

/// Creates a folder that only this user can enter, and those above it.
pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::DirBuilderExt;
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub(crate) fn private_temp_dir(prefix: &str) -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix(prefix).permissions(Permissions::from_mode(0o700)).tempdir()
}

/// A write past the process's file-size limit would end the host with `SIGXFSZ`.
pub(crate) fn check_size_limit(bytes: u64) -> io::Result<()> {
    match getrlimit(Resource::Fsize).current {
        Some(limit) if bytes > limit => Err(Errno::FBIG.into()),
        _ => Ok(()),
    }
}

pub(crate) fn symlink(dir: &Dir, target: &Path, link: &Path) -> io::Result<()> {
    dir.symlink_contents(target, link)
}

#[cfg(any(target_os = "linux", target_vendor = "apple"))]
pub(crate) fn rename_new(
    from_folder: &Dir,
    from: &OsStr,
    to_folder: &Dir,
    to: &OsStr,
) -> io::Result<()> {
    use rustix::fs::{RenameFlags, renameat_with};
    match renameat_with(from_folder, from, to_folder, to, RenameFlags::NOREPLACE) {
        // On macOS this differs from `EOPNOTSUPP`, which is the code that `std` calls unsupported.
        Err(Errno::NOTSUP) => Err(io::ErrorKind::Unsupported.into()),
        outcome => Ok(outcome?),
    }
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
pub(crate) fn rename_new(_: &Dir, _: &OsStr, _: &Dir, _: &OsStr) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
