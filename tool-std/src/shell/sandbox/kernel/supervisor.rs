//! The PID namespace of one command, and the first process in it.
//!
//! The supervisor builds the view, starts the shell and reaps orphans. It kills the remaining
//! processes when its socket to the host closes, which happens however the host exits. If the
//! supervisor itself is killed, the kernel kills them.
//!
//! It is a [`LightProcess`], so nothing that it runs may allocate, lock or panic. No command can
//! reach the host's memory through it: it has capabilities that they lack, so they cannot trace it.
//! The dumpable flag and the OOM score belong to the memory, so setting them here sets the host's.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::thread;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, read};
use rustix::net::{self, SendFlags, Shutdown, send};
use rustix::process::{self, Pid, WaitOptions};
use rustix::thread::{gettid, move_into_link_name_space};
use tokio::sync::oneshot;

use super::light_process::LightProcess;
use super::mounts::Mounts;
use super::program::Program;
use super::restrictions::Restrictions;
use super::sys;
use crate::shell::platform::Supervisor;

/// The namespaces that each command has to itself.
pub(super) const OWN_NAMESPACES: i32 = libc::CLONE_NEWPID | libc::CLONE_NEWNS;

/// All that a supervisor needs, prepared by the host.
pub(super) struct Plan {
    /// The toolbox's namespaces.
    pub(super) shared: Arc<[OwnedFd]>,
    pub(super) mounts: Mounts,
    pub(super) restrictions: Restrictions,
    pub(super) shell: Program,
}

#[expect(unsafe_code, reason = "only a new process can enter the namespaces")]
impl Plan {
    /// Returns once the shell runs.
    pub(super) fn start(self) -> io::Result<Supervisor> {
        let (mut socket, host) = UnixStream::pair()?;
        let (exited, exit) = oneshot::channel();
        thread::Builder::new().name("shell-supervisor".into()).spawn(move || {
            let status = self.run(host.as_fd());
            drop((self, host));
            let _nobody_waits = status.map(|status| exited.send(status));
        })?;
        let mut error = [0; 4];
        socket.read_exact(&mut error)?;
        match i32::from_ne_bytes(error) {
            0 => Ok(Supervisor { socket: OwnedFd::from(socket).into(), exit }),
            error => Err(io::Error::from_raw_os_error(error)),
        }
    }

    /// Runs the supervisor to its end. This takes a thread of its own, which keeps the memory that
    /// the supervisor uses, whatever becomes of the call or the runtime.
    fn run(&self, host: BorrowedFd<'_>) -> Option<ExitStatus> {
        sys::block_signals();
        let [mut joiner, mut supervisor, mut shell] = [(); 3].map(|()| LightProcess::new());
        let id = gettid();
        let report_failure = |outcome: io::Result<()>| {
            let _host_is_gone = outcome.or_else(|error| report(host, sys::error_number(&error)));
        };
        let mut supervise = || report_failure(self.supervise(&mut shell, id, host));
        // A thread cannot join a user namespace, so a short-lived process does. It makes the
        // supervisor a child of this thread.
        let mut start_supervisor = || {
            self.shared.iter().try_for_each(|it| move_into_link_name_space(it.as_fd(), None))?;
            let flags = OWN_NAMESPACES | libc::CLONE_PARENT;
            // SAFETY: as for the joiner, which exits at once.
            unsafe { supervisor.start(flags, &mut supervise) }.map(drop)
        };
        let mut join = || report_failure(start_supervisor());
        // SAFETY: signals are blocked, and the work only makes system calls. This thread holds all
        // that it uses, and does nothing but wait until both processes are gone.
        report_failure(unsafe { joiner.start(0, &mut join) }.map(drop));
        joiner.wait();
        supervisor.wait().map(|status| ExitStatus::from_raw(status.as_raw()))
    }

    /// The supervisor's whole life. It fails if the shell does not start.
    fn supervise(&self, shell: &mut LightProcess, id: Pid, host: BorrowedFd<'_>) -> io::Result<()> {
        sys::reset_signals();
        let _ids_start_at_two = set_next_id(id);
        self.mounts.enter()?;
        let signals = sys::signal_queue()?;
        let mut outcome = Ok(());
        let mut execute = || {
            outcome = self.restrictions.apply().and_then(|()| self.shell.execute());
        };
        // SAFETY: the work only makes system calls, and with this flag the supervisor sleeps until
        // the process has executed the shell or exited.
        let shell = unsafe { shell.start(libc::CLONE_VFORK, &mut execute) }?;
        outcome?;
        // SAFETY: the supervisor uses no other descriptor, and drops none of the host's.
        unsafe { sys::close_all_but(&[host, signals.as_fd()]) }?;
        let _all_ends_either_way =
            report(host, 0).and_then(|()| watch(shell, host, signals.as_fd()));
        sys::signal_namespace(libc::SIGKILL);
        while process::wait(WaitOptions::empty()).is_ok() {}
        // The host need not wait for the kernel to tear the namespaces down.
        let _host_is_gone = net::shutdown(host, Shutdown::Write);
        Ok(())
    }
}

/// The host first gets the number of an error or 0, and later the shell's status.
fn report(host: BorrowedFd<'_>, number: i32) -> Result<(), Errno> {
    send(host, &number.to_ne_bytes(), SendFlags::NOSIGNAL).map(drop)
}

/// Gives the shell the id of the host's thread. Otherwise `$$` would be 2 in every command, and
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
fn watch(shell: Pid, host: BorrowedFd<'_>, signals: BorrowedFd<'_>) -> Result<(), Errno> {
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
                    report(host, status.as_raw())?;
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
