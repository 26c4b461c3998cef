//! Starting a shell on Unix, and the control of all its processes.

mod channel;
mod process_scan;
mod remove;
mod session;

use std::fs::File;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};

use rustix::net::{self, Shutdown};
use rustix::process::{self, Resource, Signal};
use tokio::process::{Child, Command};

pub(crate) use self::channel::Channel;
pub(crate) use self::remove::remove_tree;
use self::session::Session;
use super::streams::{Spawned, Streams};

/// Starts `command`. `confine` is given its terminal, and returns the socket of its supervisor if it
/// gets one.
pub(crate) fn spawn(
    mut command: Command,
    streams: Streams,
    confine: impl FnOnce(&mut Command, Option<&File>) -> io::Result<Option<File>>,
) -> io::Result<Spawned<Processes, Channel>> {
    let (stdout, stderr, terminal) = if streams == Streams::Terminal {
        let (host_end, device) = Channel::terminal()?;
        command.stdin(device.try_clone()?).stdout(device.try_clone()?).stderr(device.try_clone()?);
        (host_end, None, Some(File::from(device)))
    } else {
        let (stdout, child_stdout) = Channel::pipe()?;
        let (stderr, child_stderr) = if streams == Streams::Merged {
            (None, child_stdout.try_clone()?)
        } else {
            Channel::pipe().map(|(stderr, child_stderr)| (Some(stderr), child_stderr))?
        };
        command.stdin(Stdio::null()).stdout(child_stdout).stderr(child_stderr);
        (stdout, stderr, None)
    };
    let supervisor = confine(&mut command, terminal.as_ref())?;
    let supervisor = supervisor.map(|socket| Channel::new(socket.into())).transpose()?;
    detach(&mut command, terminal.as_ref().map(File::try_clone).transpose()?);
    let child = command.spawn()?;
    let processes = match supervisor {
        Some(supervisor) => Processes::Namespace(supervisor),
        None => Processes::Session(Session::led_by(&child)?),
    };
    Ok(Spawned { child, processes, stdout, stderr, terminal })
}

/// Gives the shell a session of its own. Without `terminal` it has none, so that a password prompt
/// fails at once.
#[expect(unsafe_code, reason = "std has no stable way to start a session")]
fn detach(command: &mut Command, terminal: Option<File>) {
    let detach = move || {
        // A host under `nohup` or `&` ignores some of these, and a child would inherit that.
        for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
            // SAFETY: the default action is valid for each of these signals.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        process::setsid()?;
        Ok(terminal.iter().try_for_each(process::ioctl_tiocsctty)?)
    };
    // SAFETY: `detach` only makes system calls. It neither allocates nor locks.
    unsafe { command.pre_exec(detach) };
}

/// All the processes of one command.
pub(crate) enum Processes {
    /// Those of a PID namespace, through the socket of its supervisor. That sends the shell's
    /// status, and ends its output when no process is left. It takes any byte as a request for
    /// `SIGTERM`, and the end of its input as one for `SIGKILL`.
    Namespace(Channel),
    /// Those that have not left the shell's session.
    Session(Session),
}

impl Processes {
    pub(crate) async fn shell_status(&self, child: &mut Child) -> io::Result<ExitStatus> {
        let Self::Namespace(supervisor) = self else { return child.wait().await };
        let mut status = [0; 4];
        if supervisor.read(&mut status).await? < status.len() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(ExitStatus::from_raw(i32::from_ne_bytes(status)))
    }

    pub(crate) async fn all_exited(&self, child: &mut Child) {
        match self {
            Self::Namespace(supervisor) => {
                while let Ok(1..) = supervisor.read(&mut [0; 4]).await {}
            }
            Self::Session(session) => {
                let _reaped_by_the_host = child.wait().await;
                session.all_exited().await;
            }
        }
    }

    /// Asks every process to stop.
    pub(crate) fn terminate(&self) {
        match self {
            Self::Namespace(supervisor) => supervisor.send_byte(),
            Self::Session(session) => session.signal(Signal::TERM),
        }
    }

    pub(crate) fn kill(&self) {
        match self {
            Self::Namespace(supervisor) => {
                let _already_gone = net::shutdown(supervisor, Shutdown::Write);
            }
            Self::Session(session) => session.signal(Signal::KILL),
        }
    }

    /// Blocks until the signals asked for so far are sent, for a host that may be about to exit.
    pub(crate) fn flush_signals(&self) {
        if matches!(self, Self::Session(session) if !session.has_ended()) {
            process_scan::answer_requests();
        }
    }
}

/// The size past which a write would end the host with `SIGXFSZ`.
pub(crate) fn file_size_limit() -> Option<u64> {
    process::getrlimit(Resource::Fsize).current
}

/// The signal that ended a process, such as `SIGHUP`.
pub(crate) fn signal_name(status: ExitStatus) -> Option<String> {
    status.signal().map(|number| name_of(number).map_or_else(|| number.to_string(), str::to_owned))
}

/// The signal for which Bash gives the exit code `code`, which is 128 plus its number.
pub(crate) fn signal_in_exit_code(code: i32) -> Option<&'static str> {
    // 129 is far more often Git's answer to a wrong option.
    name_of(code - 128).filter(|&name| name != "SIGHUP")
}

fn name_of(signal: i32) -> Option<&'static str> {
    Some(match signal {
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
        _ => return None,
    })
}
