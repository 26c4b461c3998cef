//! Where a command's standard streams lead.
#![cfg_attr(not(unix), allow(dead_code, reason = "no command is started there"))]

use std::fs::File;
use std::io;
use std::process::ExitStatus;

use tokio::sync::oneshot;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Streams {
    /// No input, and a pipe each for stdout and stderr. Two pipes have no common order.
    Separate,
    /// No input, and one pipe for both.
    Merged,
    Terminal,
}

/// The command's ends of its streams. Without a terminal, it has no input.
pub(crate) struct CommandEnds {
    pub(crate) stdout: File,
    pub(crate) stderr: File,
    pub(crate) terminal: Option<File>,
}

/// The first process of a PID namespace, which has started the shell.
pub(crate) struct Supervisor {
    pub(crate) socket: File,
    pub(crate) exit: oneshot::Receiver<ExitStatus>,
}

/// The host's own child among a command's processes.
pub(crate) enum Child {
    Shell(Box<tokio::process::Child>),
    Supervisor(oneshot::Receiver<ExitStatus>),
}

impl Child {
    /// A supervisor can be waited for only once.
    pub(crate) async fn wait(&mut self) -> io::Result<ExitStatus> {
        match self {
            Self::Shell(shell) => shell.wait().await,
            Self::Supervisor(exit) => exit.await.map_err(io::Error::other),
        }
    }
}

/// A shell that was started. Each system has its own types for the two parameters.
pub(crate) struct Spawned<Processes, Channel> {
    pub(crate) child: Child,
    pub(crate) processes: Processes,
    /// A terminal takes input here too.
    pub(crate) stdout: Channel,
    pub(crate) stderr: Option<Channel>,
    /// The command's side of its terminal. Holding it keeps the terminal open while the command
    /// has redirected all its streams.
    pub(crate) terminal: Option<File>,
}
