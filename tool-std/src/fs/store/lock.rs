//! The lock that toolboxes on one root share, in this process or another.

use std::fs::{File, TryLockError};
use std::thread;
use std::time::Duration;

use tool_core::Context;

use super::root::Root;
use crate::fs::error::{Result, check_cancelled, extend};

const RETRY: Duration = Duration::from_millis(2);
const HELD: &str = "It was waiting for another program's `flock` on the root folder. Try again when that has ended.";

/// An advisory lock on the root folder itself, so it leaves no file behind.
pub(super) struct RootLock(File);

impl RootLock {
    /// `None` where the file system has no such locks; a toolbox's own mutex still holds there.
    pub(super) fn acquire(root: &Root, cx: &Context) -> Result<Option<Self>> {
        let Ok(folder) = root.dir.open(".").map(cap_std::fs::File::into_std) else {
            return Ok(None);
        };
        loop {
            // A blocking wait could not be cancelled.
            match folder.try_lock() {
                Ok(()) => return Ok(Some(Self(folder))),
                Err(TryLockError::WouldBlock) => thread::sleep(RETRY),
                Err(TryLockError::Error(_)) => return Ok(None),
            }
            check_cancelled(cx).map_err(|stopped| extend(stopped, HELD))?;
        }
    }
}

impl Drop for RootLock {
    fn drop(&mut self) {
        // Closing is not enough while a forked child holds a copy of the descriptor.
        let _released_on_close = self.0.unlock();
    }
}
