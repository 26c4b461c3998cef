//! The PID namespace of one command, and the first process in it.
//!
//! The host's child joins the toolbox's namespaces, starts the supervisor and waits for it. The
//! supervisor builds the view, starts the shell and reaps orphans. It kills the remaining processes when its socket
//! to the host closes, which happens however the host exits. If the supervisor itself is killed,
//! the kernel kills them.
//!
//! Everything here runs between fork and exec, so nothing may allocate, lock or panic.

use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, read};
use rustix::net::{self, SendFlags, Shutdown, send};
use rustix::process::{self, Pid, WaitOptions};

use super::mounts::Mounts;
use super::sys;

/// The namespaces that each command has to itself.
pub(super) const OWN_NAMESPACES: i32 = libc::CLONE_NEWPID | libc::CLONE_NEWNS;

/// Forks twice, and returns in the process that is to become the shell.
///
/// # Safety
///
/// It may only be called between fork and exec.
#[expect(unsafe_code, reason = "only a child can enter a new PID namespace")]
pub(super) unsafe fn start(
    shared: &[OwnedFd],
    mounts: &mut Mounts,
    host: BorrowedFd<'_>,
) -> io::Result<()> {
    sys::block_signals();
    for namespace in shared {
        rustix::thread::move_into_link_name_space(namespace.as_fd(), None)?;
    }
    let outer_id = process::getpid();
    // SAFETY: the caller is bound to what is async-signal-safe, and goes on to exec or exit.
    if let Some(supervisor) = unsafe { sys::fork_into(OWN_NAMESPACES) }? {
        // SAFETY: this branch uses no descriptor, and never returns.
        unsafe { sys::close_all_but(&[]) }?;
        while matches!(process::waitpid(Some(supervisor), WaitOptions::empty()), Err(Errno::INTR)) {
        }
        sys::exit();
    }

    let _ids_start_at_two = set_next_id(outer_id);
    mounts.enter()?;
    let signals = sys::signal_queue()?;
    // SAFETY: as for the first fork.
    if let Some(shell) = unsafe { sys::fork_into(0) }? {
        // SAFETY: this branch uses no other descriptor, and never returns.
        unsafe { sys::close_all_but(&[host, signals.as_fd()]) }?;
        let _all_ends_either_way = supervise(shell, host, signals.as_fd());
        sys::signal_namespace(libc::SIGKILL);
        while process::wait(WaitOptions::empty()).is_ok() {}
        // The host need not wait for the kernel to tear the namespaces down.
        let _host_is_gone = net::shutdown(host, Shutdown::Write);
        sys::exit();
    }
    sys::unblock_signals();
    Ok(())
}

/// Gives the shell the id of the host's child. Otherwise `$$` would be 2 in every command, and
/// commands' temporary files and locks would collide.
fn set_next_id(id: Pid) -> io::Result<()> {
    let mut digits = io::Cursor::new([0; 16]);
    write!(digits, "{}", id.as_raw_pid() - 1)?;
    let flags = OFlags::WRONLY | OFlags::CLOEXEC;
    let last_id = rustix::fs::open(c"/proc/sys/kernel/ns_last_pid", flags, Mode::empty())?;
    rustix::io::write(last_id, digits.get_ref().split(|&byte| byte == 0).next().unwrap_or(&[]))?;
    Ok(())
}

/// Returns when no process is left, or the host's end of the socket closes.
fn supervise(shell: Pid, host: BorrowedFd<'_>, signals: BorrowedFd<'_>) -> Result<(), Errno> {
    let mut buffer = [0; size_of::<libc::signalfd_siginfo>()];
    loop {
        let mut sources = [host, signals].map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
        rustix::io::retry_on_intr(|| poll(&mut sources, None))?;
        let [from_host, has_signal] = sources.map(|source| !source.revents().is_empty());
        if has_signal {
            read(signals, &mut buffer)?;
            // This fails once there is no child at all.
            while let Some((child, status)) = process::wait(WaitOptions::NOHANG)? {
                if child == shell {
                    send(host, &status.as_raw().to_ne_bytes(), SendFlags::NOSIGNAL)?;
                }
            }
        }
        if from_host {
            if read(host, &mut buffer)? == 0 {
                return Ok(());
            }
            sys::signal_namespace(libc::SIGTERM);
        }
    }
}
