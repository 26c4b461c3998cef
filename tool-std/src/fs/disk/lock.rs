//! The locks that toolboxes on one root share, in this process or another.

use std::fs::{File, TryLockError};
use std::time::Duration;

use cap_std::fs::Dir;

const RETRY: Duration = Duration::from_millis(2);

/// Advisory locks on folders themselves, so that they leave no file behind.
///
/// A folder whose file system has no such locks counts as locked. A toolbox's own mutex still holds
/// there.
pub(crate) struct FolderLocks(Vec<File>);

impl FolderLocks {
    /// Takes all the locks or none, so that two toolboxes never wait for each other.
    pub(crate) fn try_exclusive(folders: &[&Dir]) -> Option<Self> {
        let mut locks = Self(Vec::new());
        for folder in folders.iter().filter_map(|folder| folder.open(".").ok()) {
            let folder = folder.into_std();
            match folder.try_lock() {
                Ok(()) => locks.0.push(folder),
                Err(TryLockError::WouldBlock) => return None,
                Err(TryLockError::Error(_)) => {}
            }
        }
        Some(locks)
    }

    /// Waits for one lock, where there is no runtime.
    pub(crate) fn exclusive_blocking(folder: &Dir) -> Self {
        let folder = folder.open(".").map(cap_std::fs::File::into_std);
        Self(folder.into_iter().filter(|folder| folder.lock().is_ok()).collect())
    }

    /// Polls, since a blocking wait would hold a thread and could not be cancelled.
    pub(crate) async fn exclusive(folders: &[&Dir]) -> Self {
        loop {
            match Self::try_exclusive(folders) {
                Some(locks) => return locks,
                None => tokio::time::sleep(RETRY).await,
            }
        }
    }
}

impl Drop for FolderLocks {
    fn drop(&mut self) {
        // Closing is not enough while a forked child holds a copy of the descriptor.
        for folder in &self.0 {
            let _released_on_close = folder.unlock();
        }
    }
}

/// Whether nobody holds a lock on `file`. It leaves none, not even in a child that is being forked.
pub(crate) fn is_unlocked(file: &File) -> bool {
    file.try_lock().is_ok() && file.unlock().is_ok()
}
