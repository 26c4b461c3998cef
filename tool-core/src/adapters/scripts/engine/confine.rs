//! Takes from the engine's process what a script does not need. Each step is done where the system
//! allows it: a script is safe without them unless the engine has a bug.
#![cfg_attr(unix, expect(unsafe_code, reason = "these calls exist only in `libc`"))]

use std::time::Duration;

#[cfg(unix)]
pub(super) fn confine(max_compute_time: Duration) {
    close_inherited_files();
    let _stays_in_the_hosts_folder = std::env::set_current_dir("/");
    // The kernel ends the script if the host cannot, because it is suspended or blocked.
    if let Ok(seconds) = u32::try_from(max_compute_time.as_secs().saturating_add(2)) {
        let limit = libc::rlimit { rlim_cur: seconds.into(), rlim_max: seconds.into() };
        // SAFETY: the pointer is to a valid limit.
        unsafe { libc::setrlimit(libc::RLIMIT_CPU, &raw const limit) };
    }
    // This reads the time zone while files can still be opened.
    // SAFETY: the pointers are valid for the call.
    unsafe { libc::localtime_r(&0, std::mem::MaybeUninit::uninit().as_mut_ptr()) };
    #[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _kernel_has_no_seccomp = refuse_other_system_calls();
}

#[cfg(not(unix))]
pub(super) fn confine(_max_compute_time: Duration) {}

/// Whether the process acts as another user or group than the one that started it.
pub(super) fn is_set_id() -> bool {
    #[cfg(unix)]
    // SAFETY: these calls only read the ids.
    unsafe {
        libc::getuid() != libc::geteuid() || libc::getgid() != libc::getegid()
    }
    #[cfg(not(unix))]
    false
}

/// Skips the host's destructors, whose constructors have not run.
pub(super) fn exit(code: i32) -> ! {
    #[cfg(unix)]
    // SAFETY: it only ends the process.
    unsafe {
        libc::_exit(code)
    }
    #[cfg(not(unix))]
    std::process::exit(code)
}

/// Rust closes its own files on `exec`, but C code and the host's parent may not.
#[cfg(unix)]
fn close_inherited_files() {
    let folder = if cfg!(target_os = "linux") { "/proc/self/fd" } else { "/dev/fd" };
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let files: Vec<i32> =
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for file in files.into_iter().filter(|file| *file > libc::STDERR_FILENO) {
        // SAFETY: `main` never runs in this process, and the engine uses only its standard streams.
        unsafe { libc::close(file) };
    }
}

/// Leaves the process its pipes, its memory and the clock.
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
fn refuse_other_system_calls() -> anyhow::Result<()> {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

    let allowed = [
        libc::SYS_read,
        libc::SYS_write,
        libc::SYS_writev,
        libc::SYS_brk,
        libc::SYS_madvise,
        libc::SYS_mmap,
        libc::SYS_mprotect,
        libc::SYS_mremap,
        libc::SYS_munmap,
        libc::SYS_clock_gettime,
        libc::SYS_clock_nanosleep,
        libc::SYS_gettimeofday,
        libc::SYS_nanosleep,
        libc::SYS_futex,
        libc::SYS_getrandom,
        libc::SYS_restart_syscall,
        libc::SYS_rt_sigprocmask,
        libc::SYS_rt_sigreturn,
        libc::SYS_sched_yield,
        libc::SYS_exit,
        libc::SYS_exit_group,
    ];
    let rules = allowed.into_iter().map(|call| (call, Vec::new())).collect();
    // An error and not death, since the host's allocator may try calls that it can do without.
    let refusal = SeccompAction::Errno(libc::ENOSYS.cast_unsigned());
    let processor = std::env::consts::ARCH.try_into()?;
    let filter = SeccompFilter::new(rules, refusal, SeccompAction::Allow, processor)?;
    Ok(seccompiler::apply_filter_all_threads(&BpfProgram::try_from(filter)?)?)
}
