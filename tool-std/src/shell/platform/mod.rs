//! What differs between operating systems: the sandbox, and the control of processes.

// `seccompiler` is empty on a big-endian processor.
#[cfg(all(target_os = "linux", target_endian = "little"))]
mod sandbox;
#[cfg(not(all(target_os = "linux", target_endian = "little")))]
#[path = "no_sandbox.rs"]
mod sandbox;

#[cfg(unix)]
mod unix;
#[cfg(not(unix))]
#[path = "no_unix.rs"]
mod unix;

use std::fs::File;
use std::num::NonZeroU16;
use std::path::PathBuf;

pub(super) use sandbox::Sandbox;
use tokio::process::Child;
pub(super) use unix::{
    Channel, Processes, file_size_limit, remove_tree, signal_in_exit_code, signal_name, spawn,
};

pub(super) const TERMINAL_ROWS: NonZeroU16 = NonZeroU16::new(50).unwrap();
pub(super) const TERMINAL_COLUMNS: NonZeroU16 = NonZeroU16::new(160).unwrap();

/// What a sandbox lets commands do.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(super) struct Grants {
    pub(super) writable: Vec<PathBuf>,
    /// What can be read besides that. `None` leaves all reads open.
    pub(super) readable: Option<Vec<PathBuf>>,
    pub(super) network: bool,
    /// Whether to listen for a proxy on the sandbox's loopback.
    pub(super) proxy: bool,
    pub(super) namespaces: bool,
}

/// The kernel's counts of connections in a sandbox's own network.
#[derive(Clone, Copy, Default)]
pub(super) struct ConnectionCounts {
    /// Attempts to reach an address beyond the loopback.
    pub(super) outside: u64,
    /// Attempts to reach a port of the loopback where nothing listens.
    pub(super) refused: u64,
    pub(super) accepted: u64,
}

/// What a command's standard streams are connected to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StdioKind {
    /// No input, and a pipe each for stdout and stderr.
    TwoPipes,
    Terminal,
}

/// A shell that was started.
pub(super) struct Spawned {
    pub(super) child: Child,
    pub(super) processes: Processes,
    /// A terminal takes input here too.
    pub(super) stdout: Channel,
    pub(super) stderr: Option<Channel>,
    /// The command's side of its terminal. Holding it keeps the terminal open while the command
    /// has redirected all its streams.
    pub(super) terminal: Option<File>,
}
