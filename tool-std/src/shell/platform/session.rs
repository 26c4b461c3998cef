//! The processes of one command, as a Unix session.
//!
//! A session is a process group of its own that also has no terminal, so a password prompt fails
//! at once. It still holds the children that start another group, as `timeout` and `set -m` do.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::process::{self, Pid, Signal};
use tokio::process::{Child, Command};

pub(crate) struct Session {
    leader: Pid,
}

impl Session {
    #[expect(unsafe_code, reason = "std has no stable way to start a session")]
    pub(crate) fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let detach = || {
            // A host under `nohup` or `&` ignores some of these, and a child would inherit that.
            for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
                // SAFETY: the default action is valid for each of these signals.
                unsafe { libc::signal(signal, libc::SIG_DFL) };
            }
            process::setsid()?;
            Ok(())
        };
        // SAFETY: `signal` and `setsid` are async-signal-safe, and nothing else is called.
        let child = unsafe { command.pre_exec(detach) }.spawn()?;
        let leader = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        let leader = leader.ok_or_else(|| io::Error::other("the shell has no process id"))?;
        Ok((child, Self { leader }))
    }

    /// Whether every process has exited.
    pub(crate) fn is_empty(&self) -> bool {
        self.live_groups().is_empty()
    }

    /// Asks every process to stop.
    pub(crate) fn terminate(&self) {
        self.signal(Signal::TERM);
    }

    pub(crate) fn kill(&self) {
        self.signal(Signal::KILL);
    }

    fn signal(&self, signal: Signal) {
        let mut groups = self.live_groups();
        groups.retain(|&group| group != self.leader);
        for group in groups.into_iter().chain([self.leader]) {
            let _already_gone = process::kill_process_group(group, signal);
        }
    }

    /// The groups that have a process which still runs. The dead are reaped along the way, where
    /// that falls to the host, as it does to the first process of a container.
    #[cfg(target_os = "linux")]
    fn live_groups(&self) -> Vec<Pid> {
        use std::fs;

        let live_group = |entry: fs::DirEntry| {
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            let stat = fs::read(entry.path().join("stat")).ok()?;
            // The fields follow the program's name, which is in brackets and may hold anything.
            let fields = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
            let mut fields = fields.split_ascii_whitespace();
            let (state, group, session) = (fields.next()?, fields.nth(1)?, fields.next()?);
            if session.parse() != Ok(self.leader.as_raw_pid()) {
                return None;
            }
            if state == "Z" && pid != self.leader {
                let _not_our_child = process::waitpid(Some(pid), process::WaitOptions::NOHANG);
            }
            Pid::from_raw(group.parse().ok()?).filter(|_| !matches!(state, "Z" | "X"))
        };
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let mut groups: Vec<Pid> = entries.filter_map(live_group).collect();
        groups.dedup();
        groups
    }

    #[cfg(not(target_os = "linux"))]
    fn live_groups(&self) -> Vec<Pid> {
        process::test_kill_process_group(self.leader).map_or(Vec::new(), |()| vec![self.leader])
    }
}

/// A look through `/proc` can miss a process that is just forking, and a group's signal cannot.
impl Drop for Session {
    fn drop(&mut self) {
        let _already_gone = process::kill_process_group(self.leader, Signal::KILL);
    }
}

/// The signal that ended a process, such as `SIGHUP`.
pub(crate) fn signal_name(status: ExitStatus) -> Option<String> {
    let name = match status.signal()? {
        libc::SIGABRT => "SIGABRT",
        libc::SIGALRM => "SIGALRM",
        libc::SIGBUS => "SIGBUS",
        libc::SIGFPE => "SIGFPE",
        libc::SIGHUP => "SIGHUP",
        libc::SIGILL => "SIGILL",
        libc::SIGINT => "SIGINT",
        libc::SIGKILL => "SIGKILL",
        libc::SIGPIPE => "SIGPIPE",
        libc::SIGQUIT => "SIGQUIT",
        libc::SIGSEGV => "SIGSEGV",
        libc::SIGSYS => "SIGSYS",
        libc::SIGTERM => "SIGTERM",
        libc::SIGTRAP => "SIGTRAP",
        libc::SIGUSR1 => "SIGUSR1",
        libc::SIGUSR2 => "SIGUSR2",
        libc::SIGXCPU => "SIGXCPU",
        libc::SIGXFSZ => "SIGXFSZ",
        number => return Some(number.to_string()),
    };
    Some(name.to_owned())
}
