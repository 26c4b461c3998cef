//! Asks the kernel which files have changed since the last scan, to avoid a full scan.
//!
//! A scan looks at every file, which takes several times as long as listing the tree.

#[cfg(target_os = "linux")]
pub(super) use self::linux::Watcher;
#[cfg(not(target_os = "linux"))]
pub(super) use self::other::Watcher;

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::{HashMap, HashSet};
    use std::ffi::OsStr;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;
    use std::path::{Path, PathBuf};
    use std::sync::Mutex;
    use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

    use cap_std::fs::{Metadata, MetadataExt};
    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    use crate::fs::store::locked;

    /// A busy writer could otherwise produce events forever.
    const MAX_EVENTS: usize = 100_000;
    /// Local file systems, where inotify sees every change: ext4, XFS, Btrfs, F2FS, ZFS, bcachefs,
    /// tmpfs and overlayfs.
    const LOCAL_FILE_SYSTEMS: [u32; 8] = [
        0xEF53,
        0x5846_5342,
        0x9123_683E,
        0xF2F5_2010,
        0x2FC1_2FC1,
        0xCA45_1A4E,
        0x0102_1994,
        0x794C_7630,
    ];
    /// A write through a mapping shows only as the close.
    const CHANGES: WatchFlags = WatchFlags::MODIFY
        .union(WatchFlags::CLOSE_WRITE)
        .union(WatchFlags::ATTRIB)
        .union(WatchFlags::CREATE)
        .union(WatchFlags::DELETE)
        .union(WatchFlags::MOVE)
        .union(WatchFlags::MOVE_SELF);

    pub(crate) struct Watcher {
        events: OwnedFd,
        folders: Mutex<HashMap<i32, PathBuf>>,
        /// Whether a change could go unreported.
        has_gaps: AtomicBool,
        local_device: AtomicU64,
    }

    impl Watcher {
        pub(crate) fn new() -> Option<Self> {
            let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            Some(Self {
                events,
                folders: Mutex::default(),
                has_gaps: false.into(),
                local_device: u64::MAX.into(),
            })
        }

        /// The absolute paths of the files and links that were touched since this was last asked.
        /// `None` if more has happened, such as a change to a folder or a loss of events.
        pub(crate) fn touched_files(&self) -> Option<HashSet<PathBuf>> {
            let mut buffer = [MaybeUninit::uninit(); 16 << 10];
            let mut events = inotify::Reader::new(&self.events, &mut buffer);
            let (folders, mut touched) = (locked(&self.folders), Some(HashSet::new()));
            for _ in 0..MAX_EVENTS {
                let event = match events.next() {
                    Err(Errno::AGAIN) => return touched,
                    event => event.ok()?,
                };
                let name = event.file_name().filter(|_| !event.events().contains(ReadFlags::ISDIR));
                match (&mut touched, folders.get(&event.wd()).zip(name)) {
                    (Some(touched), Some((folder, name))) => {
                        touched.insert(folder.join(OsStr::from_bytes(name.to_bytes())));
                    }
                    _ => touched = None,
                }
            }
            None
        }

        /// Watches an entry of the tree. A folder must be added before it is listed.
        pub(crate) fn add(&self, root: &Path, path: &Path, metadata: &Metadata) {
            let is_covered = if metadata.is_dir() {
                let folder = root.join(path);
                let add = || {
                    inotify::add_watch(&self.events, &folder, CHANGES | WatchFlags::DONT_FOLLOW)
                        .ok()
                };
                let id = (self.is_complete() && self.is_local(&folder, metadata.dev()))
                    .then(add)
                    .flatten();
                id.map(|id| locked(&self.folders).insert(id, folder)).is_some()
            } else {
                // A write through another hard link is reported only to that link's folder.
                metadata.nlink() == 1
            };
            if !is_covered {
                self.has_gaps.store(true, Ordering::Relaxed);
            }
        }

        pub(crate) fn is_complete(&self) -> bool {
            !self.has_gaps.load(Ordering::Relaxed)
        }

        fn is_local(&self, folder: &Path, device: u64) -> bool {
            #[allow(
                clippy::cast_possible_truncation,
                clippy::cast_sign_loss,
                reason = "a magic number has 32 bits"
            )]
            let is_listed =
                |found: rustix::fs::StatFs| LOCAL_FILE_SYSTEMS.contains(&(found.f_type as u32));
            let is_local = self.local_device.load(Ordering::Relaxed) == device
                || rustix::fs::statfs(folder).is_ok_and(is_listed);
            if is_local {
                self.local_device.store(device, Ordering::Relaxed);
            }
            is_local
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod other {
    use std::collections::HashSet;
    use std::path::{Path, PathBuf};

    use cap_std::fs::Metadata;

    pub(crate) enum Watcher {}

    impl Watcher {
        pub(crate) fn new() -> Option<Self> {
            None
        }

        pub(crate) fn touched_files(&self) -> Option<HashSet<PathBuf>> {
            match *self {}
        }

        pub(crate) fn add(&self, _: &Path, _: &Path, _: &Metadata) {
            match *self {}
        }

        pub(crate) fn is_complete(&self) -> bool {
            match *self {}
        }
    }
}
