//! Processes that share the host's memory, as the child of `posix_spawn` does.
//!
//! A fork would copy the host's page tables, and then each page that either side writes to. That
//! takes longer than a short command, and grows with the host.
#![expect(unsafe_code, reason = "std can only fork")]

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicI32, Ordering};
use std::{io, ptr};

use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitOptions, WaitStatus, waitpid};

use super::sys;

/// Far more than is needed, since nothing that runs on it is recursive. Unused pages cost nothing.
const STACK_BYTES: usize = 256 * 1024;

pub(super) struct LightProcess {
    /// Only its capacity is used.
    stack: Vec<u128>,
    /// The kernel sets this, so it is known even if the starting process is killed.
    id: AtomicI32,
}

impl LightProcess {
    pub(super) fn new() -> Self {
        Self { stack: Vec::with_capacity(STACK_BYTES / size_of::<u128>()), id: AtomicI32::new(0) }
    }

    /// Starts the process with the `clone` flags `flags`. It runs `work` and exits.
    ///
    /// # Safety
    ///
    /// - Signals must be blocked, and `work` may only do what is async-signal-safe.
    /// - It has its own descriptors, so it may neither close one that the host's memory owns, nor
    ///   leave one there to be dropped.
    /// - It has the calling thread's `errno`, so that thread may only wait meanwhile.
    /// - `self`, `work` and the thread must last until the process exits or executes a program.
    pub(super) unsafe fn start<F: FnMut()>(
        &mut self,
        flags: c_int,
        work: &mut F,
    ) -> io::Result<Pid> {
        extern "C" fn call<F: FnMut()>(work: *mut c_void) -> c_int {
            // SAFETY: this is the pointer below, which the caller keeps valid.
            unsafe { (*work.cast::<F>())() };
            0
        }
        let top = self.stack.spare_capacity_mut().as_mut_ptr_range().end.cast();
        let flags = flags | libc::CLONE_VM | libc::CLONE_PARENT_SETTID | libc::SIGCHLD;
        let work = ptr::from_mut(work).cast();
        // SAFETY: the stack is aligned and unused, and the caller vouches for the rest.
        let id = unsafe { libc::clone(call::<F>, top, flags, work, self.id.as_ptr()) };
        sys::check(id)?;
        Pid::from_raw(id).ok_or(io::ErrorKind::InvalidData.into())
    }

    /// Waits until this child of the caller is gone. `None` if it never started, or if the host
    /// has reaped it.
    pub(super) fn wait(&self) -> Option<WaitStatus> {
        let id = Pid::from_raw(self.id.load(Ordering::Relaxed))?;
        let (_, status) = retry_on_intr(|| waitpid(Some(id), WaitOptions::empty())).ok()??;
        Some(status)
    }
}
