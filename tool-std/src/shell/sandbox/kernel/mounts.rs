//! Builds a view from mounts.
//!
//! The host prepares the strings. The rest runs in a child process, so it may not allocate, lock or
//! panic. No link is followed, since a running command may put one wherever it can write.

use std::cell::OnceCell;
use std::ffi::{CStr, CString};
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{self, CWD, FileType, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;
use rustix::mount::{
    self, FsMountFlags, FsOpenFlags, FsPickFlags, MountAttrFlags, MountFlags,
    MountPropagationFlags, MoveMountFlags, OpenTreeFlags,
};
use rustix::process;

use super::sys::{self, c_path, open_without_links};
use crate::shell::sandbox::view::{Access, Mount, View};

const OVERLAY_MAGIC: fs::FsWord = 0x794c_7630;

pub(super) struct Mounts {
    /// The first is for `/`.
    steps: Vec<Step>,
    working_folder: CString,
}

struct Step {
    names: Vec<CString>,
    /// The folder that holds it, as a path from the root.
    parent: CString,
    mount: Mount,
    /// The source of a bind, or the content of a link.
    source: CString,
    /// An empty folder, which is made read-only once its mount points exist. The descriptor is
    /// the child's, so the host must not close it.
    to_seal: OnceCell<ManuallyDrop<OwnedFd>>,
}

impl Mounts {
    pub(super) fn new(view: &View, working_folder: &Path) -> io::Result<Self> {
        let steps = view.mounts().map(|(path, mount)| {
            let source = match mount {
                Mount::Bind { source, .. } | Mount::Link(source) => c_path(source)?,
                _ => CString::default(),
            };
            let names = path.iter().skip(1).map(|name| c_path(name.as_ref()));
            let names = names.collect::<io::Result<_>>()?;
            let from_root = path.parent().into_iter().flat_map(|parent| parent.iter().skip(1));
            let parent = c_path(&Path::new(".").join(from_root.collect::<PathBuf>()))?;
            Ok(Step { names, parent, mount: mount.clone(), source, to_seal: OnceCell::new() })
        });
        let steps = steps.collect::<io::Result<_>>()?;
        Ok(Self { steps, working_folder: c_path(working_folder)? })
    }

    /// Makes the view this process's root. It must have a mount namespace of its own.
    pub(super) fn enter(&self) -> io::Result<()> {
        mount::mount_change(c"/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
        let (first, rest) = self.steps.split_first().ok_or(Errno::INVAL)?;
        // The new root covers the old one, in which this process still finds the sources.
        let root = first.detached_mount()?.ok_or(Errno::NOENT)?;
        mount::move_mount(&root, c"", CWD, c"/", MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)?;
        for step in rest {
            step.attach(&root)?;
        }
        for empty in self.steps.iter().filter_map(|step| step.to_seal.get()) {
            sys::restrict_mount(empty.as_fd(), MountAttrFlags::MOUNT_ATTR_RDONLY, false)?;
        }
        process::fchdir(&root)?;
        process::chroot(c".")?;
        Ok(process::chdir(&*self.working_folder)?)
    }
}

impl Step {
    fn attach(&self, root: &OwnedFd) -> io::Result<()> {
        if let Mount::Link(_) = self.mount {
            let _is_there_already = self
                .parent_in(root)
                .and_then(|(folder, name)| fs::symlinkat(&*self.source, folder, name));
            return Ok(());
        }
        let Some(tree) = self.detached_mount()? else { return Ok(()) };
        let is_folder = FileType::from_raw_mode(fs::fstat(&tree)?.st_mode).is_dir();
        let point = self
            .parent_in(root)
            .and_then(|(folder, name)| open_or_create(&folder, name, is_folder));
        let flags =
            MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
        match point {
            // What this was to cover has gone from a read-only folder.
            Err(Errno::ROFS) => Ok(()),
            point => Ok(mount::move_mount(tree, c"", point?, c"", flags)?),
        }
    }

    fn parent_in(&self, root: &OwnedFd) -> Result<(OwnedFd, &CStr), Errno> {
        let (name, folders) = self.names.split_last().ok_or(Errno::INVAL)?;
        let (flags, no_links) = (OFlags::PATH | OFlags::CLOEXEC, ResolveFlags::NO_SYMLINKS);
        if let Ok(folder) = fs::openat2(root, &*self.parent, flags, Mode::empty(), no_links) {
            return Ok((folder, name));
        }
        let mut folder = rustix::io::fcntl_dupfd_cloexec(root, 0)?;
        for name in folders {
            folder = open_or_create(&folder, name, true)?;
        }
        Ok((folder, name))
    }

    fn detached_mount(&self) -> io::Result<Option<OwnedFd>> {
        let writable = MountAttrFlags::MOUNT_ATTR_NOSUID;
        let tree = match self.mount {
            Mount::Bind { access, inode, .. } => return bind(&self.source, access, inode),
            Mount::Link(_) => return Ok(None),
            Mount::Empty => {
                let empty = new_mount(c"tmpfs", (c"mode", c"755"), writable)?;
                let copy = ManuallyDrop::new(empty.try_clone()?);
                self.to_seal.get_or_init(|| copy);
                empty
            }
            Mount::SharedMemory => new_mount(c"tmpfs", (c"mode", c"1777"), writable)?,
            Mount::Terminals => new_mount(c"devpts", (c"ptmxmode", c"666"), writable)?,
            // The option hides the supervisor, which has the host's command line.
            Mount::Processes => {
                let read_only = MountAttrFlags::MOUNT_ATTR_RDONLY
                    | MountAttrFlags::MOUNT_ATTR_NOSUID
                    | MountAttrFlags::MOUNT_ATTR_NODEV
                    | MountAttrFlags::MOUNT_ATTR_NOEXEC;
                new_mount(c"proc", (c"hidepid", c"ptraceable"), read_only)?
            }
        };
        Ok(Some(tree))
    }
}

fn open_or_create(folder: &OwnedFd, name: &CStr, is_folder: bool) -> Result<OwnedFd, Errno> {
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let open = || fs::openat(folder, name, flags, Mode::empty());
    open().or_else(|_missing| {
        let created = if is_folder {
            fs::mkdirat(folder, name, Mode::from(0o755))
        } else {
            fs::mknodat(folder, name, FileType::RegularFile, Mode::from(0o644), 0)
        };
        // Another command may have created it first.
        open().map_err(|error| created.err().unwrap_or(error))
    })
}

fn bind(source: &CStr, access: Access, inode: Option<u64>) -> io::Result<Option<OwnedFd>> {
    let source = open_without_links(source).ok();
    let found = source.as_ref().map(fs::fstat).transpose()?;
    if inode.is_some() && found.map(|found| found.st_ino) != inode {
        return Err(Errno::STALE.into());
    }
    let Some(source) = source else { return Ok(None) };
    let flags = OpenTreeFlags::OPEN_TREE_CLONE
        | OpenTreeFlags::OPEN_TREE_CLOEXEC
        | OpenTreeFlags::AT_EMPTY_PATH
        | OpenTreeFlags::AT_RECURSIVE;
    let tree = mount::open_tree(&source, c"", flags)?;
    let read_only = MountAttrFlags::MOUNT_ATTR_RDONLY;
    match access {
        Access::Read => {
            sys::restrict_mount(tree.as_fd(), read_only | MountAttrFlags::MOUNT_ATTR_NODEV, true)?;
        }
        Access::Device => sys::restrict_mount(tree.as_fd(), read_only, true)?,
        Access::Write => drop(refresh_if_overlay(&source)),
        Access::WriteFiles => {}
    }
    Ok(Some(tree))
}

/// An overlay remembers what it found in the user's cache, and would miss a later download. It
/// forgets when it is reconfigured.
fn refresh_if_overlay(folder: &OwnedFd) -> Result<(), Errno> {
    if fs::fstatfs(folder)?.f_type == OVERLAY_MAGIC {
        let flags = FsPickFlags::FSPICK_CLOEXEC | FsPickFlags::FSPICK_EMPTY_PATH;
        mount::fsconfig_reconfigure(mount::fspick(folder, c"", flags)?)?;
    }
    Ok(())
}

fn new_mount(kind: &CStr, option: (&CStr, &CStr), flags: MountAttrFlags) -> io::Result<OwnedFd> {
    let context = mount::fsopen(kind, FsOpenFlags::FSOPEN_CLOEXEC)?;
    mount::fsconfig_set_string(&context, option.0, option.1)?;
    mount::fsconfig_create(&context)?;
    Ok(mount::fsmount(&context, FsMountFlags::FSMOUNT_CLOEXEC, flags)?)
}

/// Shows one of the user's caches inside a private folder, which takes all changes.
pub(crate) struct Overlay {
    users: CString,
    private: CString,
    options: CString,
    works_read_only: bool,
}

impl Overlay {
    pub(crate) fn new(
        [users, private, work]: [&Path; 3],
        works_read_only: bool,
    ) -> io::Result<Self> {
        // Without `volatile`, the last unmount would wait until the whole disk is written out.
        let mut options = b"userxattr,volatile".to_vec();
        for (option, path) in [(",lowerdir=", users), (",upperdir=", private), (",workdir=", work)]
        {
            options.extend(option.as_bytes());
            for &byte in path.as_os_str().as_bytes() {
                options.extend(br",:\".contains(&byte).then_some(b'\\'));
                options.push(byte);
            }
        }
        let (users, private, options) = (c_path(users)?, c_path(private)?, CString::new(options)?);
        Ok(Self { users, private, options, works_read_only })
    }

    /// Some disks, such as NFS, cannot hold an overlay. The private folder is then used alone, or
    /// the user's cache if that is of use without writing.
    pub(super) fn mount(&self) -> io::Result<()> {
        let (flags, options) = (MountFlags::empty(), &*self.options);
        if mount::mount(c"overlay", &*self.private, c"overlay", flags, options).is_err()
            && self.works_read_only
            && let Some(tree) = bind(&self.users, Access::Read, None)?
        {
            let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH;
            mount::move_mount(tree, c"", CWD, &*self.private, flags)?;
        }
        Ok(())
    }
}
