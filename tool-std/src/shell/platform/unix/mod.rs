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
use tokio::process::Command;

pub(crate) use self::channel::Channel;
pub(crate) use self::remove::remove_tree;
use self::session::Session;
use super::streams::{Child, CommandEnds, Spawned, Streams, Supervisor};

/// Starts `command`, unless `confine` does that under a supervisor.
pub(crate) fn spawn(
    mut command: Command,
    streams: Streams,
    confine: impl FnOnce(&mut Command, &CommandEnds) -> io::Result<Option<Supervisor>>,
) -> io::Result<Spawned<Processes, Channel>> {
    let (stdout, stderr, ends) = open(streams)?;
    let terminal = || ends.terminal.as_ref().map(File::try_clone).transpose();
    let (child, processes) = if let Some(supervisor) = confine(&mut command, &ends)? {
        let socket = Channel::new(supervisor.socket.into())?;
        (Child::Supervisor(supervisor.exit), Processes::Namespace(socket))
    } else {
        detach(&mut command, terminal()?);
        command.stdin(terminal()?.map_or_else(Stdio::null, Stdio::from));
        let shell = command.stdout(ends.stdout).stderr(ends.stderr).spawn()?;
        let session = Session::led_by(&shell)?;
        (Child::Shell(shell.into()), Processes::Session(session))
    };
    Ok(Spawned { child, processes, stdout, stderr, terminal: ends.terminal })
}

/// The host's ends of stdout and stderr, and the command's ends.
fn open(streams: Streams) -> io::Result<(Channel, Option<Channel>, CommandEnds)> {
    let on_terminal = streams == Streams::Terminal;
    let (host_stdout, stdout) = if on_terminal { Channel::terminal() } else { Channel::pipe() }?;
    let (host_stderr, stderr) = if streams == Streams::Separate {
        Channel::pipe().map(|(host_end, end)| (Some(host_end), end))?
    } else {
        (None, stdout.try_clone()?)
    };
    let terminal = on_terminal.then(|| stdout.try_clone()).transpose()?.map(File::from);
    let ends = CommandEnds { stdout: stdout.into(), stderr: stderr.into(), terminal };
    Ok((host_stdout, host_stderr, ends))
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
