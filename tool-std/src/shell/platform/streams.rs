//! Where a command's standard streams lead.

use std::fs::File;

use tokio::process::Child;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Streams {
    /// No input, and a pipe each for stdout and stderr. Two pipes have no common order.
    Separate,
    /// No input, and one pipe for both.
    Merged,
    Terminal,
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
