//! The system calls for namespaces, most of which rustix has no safe form of.
//!
//! Each is async-signal-safe, so it can be used in the child of a multi-threaded host.
#![expect(unsafe_code, reason = "these calls exist only in `libc`")]

use std::ffi::{CStr, CString};
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{io, mem, ptr};

use libc::{c_char, c_int, c_long, c_uint, c_ulong};
use rustix::fs::{CWD, Mode, OFlags, ResolveFlags};
use rustix::mount::MountAttrFlags;
use rustix::process::Pid;

/// A list of strings as `execve` takes it.
pub(super) struct CStrings {
    pointers: Vec<*const c_char>,
    _strings: Vec<CString>,
}

// SAFETY: the pointers lead to strings that the list owns and never changes.
unsafe impl Send for CStrings {}

impl CStrings {
    /// This allocates, so it is for the host.
    pub(super) fn new(strings: impl Iterator<Item = Vec<u8>>) -> io::Result<Self> {
        let strings: Vec<_> = strings.map(CString::new).collect::<Result<_, _>>()?;
        let pointers = strings.iter().map(|string| string.as_ptr()).chain([ptr::null()]).collect();
        Ok(Self { pointers, _strings: strings })
    }
}

/// This allocates, so it is for the host.
pub(super) fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

/// A handle to what is at `path`, which may be a link but may not lie behind one.
pub(super) fn open_without_links(path: &CStr) -> rustix::io::Result<OwnedFd> {
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    rustix::fs::openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)
}

pub(super) fn check(result: impl Into<c_long>) -> io::Result<()> {
    if result.into() < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// The form in which a child tells the host of an error. It is never 0.
pub(super) fn error_number(error: &io::Error) -> i32 {
    error.raw_os_error().unwrap_or(-1)
}

/// Returns only if the program cannot be executed.
pub(super) fn execute(program: &CStr, arguments: &CStrings, variables: &CStrings) -> io::Error {
    let (arguments, variables) = (arguments.pointers.as_ptr(), variables.pointers.as_ptr());
    // SAFETY: both lists hold valid strings, and end with a null pointer.
    unsafe { libc::execve(program.as_ptr(), arguments, variables) };
    io::Error::last_os_error()
}

/// Forks into the new namespaces of `flags`. Returns the child's id, or `None` in the child.
///
/// # Safety
///
/// The child may only do what is async-signal-safe, and must end by [`exit`] or by an exec.
pub(super) unsafe fn fork_into(flags: c_int) -> io::Result<Option<Pid>> {
    let flags = c_ulong::from((flags | libc::SIGCHLD).cast_unsigned());
    // SAFETY: without a stack or `CLONE_VM`, this is `fork`, less the handlers of the C library.
    let id = unsafe { libc::syscall(libc::SYS_clone, flags, 0_usize, 0_usize, 0_usize, 0_usize) };
    check(id)?;
    Ok(id.try_into().ok().and_then(Pid::from_raw))
}

/// Exits a forked process without running the host's exit handlers.
pub(super) fn exit() -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(0) }
}

/// Closes every descriptor except `kept`.
///
/// # Safety
///
/// Nothing may use or drop the others afterwards.
pub(super) unsafe fn close_all_but(kept: &[BorrowedFd<'_>]) -> io::Result<()> {
    let mut first: c_uint = 0;
    loop {
        let numbers = kept.iter().map(|fd| fd.as_raw_fd().cast_unsigned());
        let next_kept = numbers.filter(|&number| number >= first).min();
        if next_kept != Some(first) {
            let last = next_kept.map_or(c_uint::MAX, |number| number - 1);
            // SAFETY: the caller has given these descriptors up.
            check(unsafe { libc::syscall(libc::SYS_close_range, first, last, 0) })?;
        }
        let Some(number) = next_kept else { return Ok(()) };
        first = number + 1;
    }
}

/// Lets a program inherit only its standard streams, whatever the host has left open.
pub(super) fn close_others_on_exec() -> io::Result<()> {
    // SAFETY: with this flag, every descriptor stays open until the exec.
    check(unsafe {
        libc::syscall(libc::SYS_close_range, 3, c_uint::MAX, libc::CLOSE_RANGE_CLOEXEC)
    })
}

fn all_signals() -> libc::sigset_t {
    // SAFETY: a set of signals is plain data, which `sigfillset` then fills.
    unsafe {
        let mut signals = mem::zeroed();
        libc::sigfillset(&raw mut signals);
        signals
    }
}

/// Keeps the host's signal handlers from running in this thread, and in the processes that it starts.
pub(super) fn block_signals() {
    // SAFETY: the set is valid.
    unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, &all_signals(), ptr::null_mut()) };
}

/// Makes a child forget which signals the host handles or ignores, as it may under `nohup`.
pub(super) fn reset_signals() {
    for signal in 1..=libc::SIGRTMAX() {
        // SAFETY: the default action is valid for each signal that can have another.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}

pub(super) fn unblock_signals() {
    // SAFETY: the set is valid.
    unsafe { libc::pthread_sigmask(libc::SIG_UNBLOCK, &all_signals(), ptr::null_mut()) };
}

/// A descriptor from which the blocked signals can be read.
pub(super) fn signal_queue() -> io::Result<OwnedFd> {
    // SAFETY: the set is valid.
    let queue = unsafe { libc::signalfd(-1, &all_signals(), libc::SFD_CLOEXEC) };
    check(queue)?;
    // SAFETY: the descriptor is new, and has no other owner.
    Ok(unsafe { OwnedFd::from_raw_fd(queue) })
}

/// Signals every other process of the namespace whose first process calls this.
pub(super) fn signal_namespace(signal: c_int) {
    // SAFETY: `kill` touches no memory.
    unsafe { libc::kill(-1, signal) };
}

/// Sets `flags` on a mount, and on those below it if `recursive`.
pub(super) fn restrict_mount(
    mount: BorrowedFd<'_>,
    flags: MountAttrFlags,
    recursive: bool,
) -> io::Result<()> {
    // The fields of `struct mount_attr`, of which the first holds the flags to set.
    let change: [u64; 4] = [flags.bits().into(), 0, 0, 0];
    let at = libc::AT_EMPTY_PATH | if recursive { libc::AT_RECURSIVE } else { 0 };
    let (mount, size) = (mount.as_raw_fd(), size_of_val(&change));
    // SAFETY: the call reads the string, and `size` bytes of `change`.
    check(unsafe {
        libc::syscall(libc::SYS_mount_setattr, mount, c"".as_ptr(), at, change.as_ptr(), size)
    })
}

/// Moves this process into a copy of its mount namespace.
pub(super) fn copy_mounts() -> io::Result<()> {
    // SAFETY: this flag affects no memory and no descriptor.
    check(unsafe { libc::unshare(libc::CLONE_NEWNS) })
}

/// Makes `sources` the standard input, output and error of a child that is about to execute.
pub(super) fn set_standard_streams(sources: [RawFd; 3]) -> io::Result<()> {
    // A source may itself be one of the three, if the host has closed its own.
    // SAFETY: this only makes a new descriptor.
    let copies = sources.map(|source| unsafe { libc::fcntl(source, libc::F_DUPFD_CLOEXEC, 3) });
    copies.into_iter().try_for_each(check)?;
    // SAFETY: the child has no further use for what these numbers stood for.
    (0..).zip(copies).try_for_each(|(stream, copy)| check(unsafe { libc::dup2(copy, stream) }))
}

/// Brings up the loopback of the network that `socket` belongs to.
pub(super) fn start_loopback(socket: BorrowedFd<'_>) -> io::Result<()> {
    // SAFETY: a request is plain data, for which zeros are valid.
    let mut request: libc::ifreq = unsafe { mem::zeroed() };
    request.ifr_name[..2].copy_from_slice(&b"lo".map(|byte| c_char::from_ne_bytes([byte])));
    #[expect(clippy::cast_possible_truncation, reason = "the flag is 1")]
    let up = libc::IFF_UP as libc::c_short;
    request.ifr_ifru.ifru_flags = up;
    // SAFETY: this request reads one `ifreq`.
    check(unsafe {
        libc::syscall(libc::SYS_ioctl, socket.as_raw_fd(), libc::SIOCSIFFLAGS, &raw const request)
    })
}
