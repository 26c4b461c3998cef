//! What the sandbox knows of the things that it has denied.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

use std::path::PathBuf;

/// The kernel's counts of connections in a sandbox's own network.
#[derive(Clone, Copy, Default)]
pub(super) struct ConnectionCounts {
    /// Attempts to reach an address beyond the loopback.
    pub(super) outside: u64,
    /// Attempts to reach a port of the loopback where nothing listens.
    pub(super) refused: u64,
    pub(super) accepted: u64,
}

/// Why a command cannot use a path, with the path that the host would have to allow.
pub(super) enum Denied {
    Protected(PathBuf),
    Hidden(PathBuf),
}
