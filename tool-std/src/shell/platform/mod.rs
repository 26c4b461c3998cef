//! What differs between operating systems: the sandbox, and the control of processes.

// `seccompiler` is empty on a big-endian processor.
#[cfg(all(target_os = "linux", target_endian = "little"))]
mod sandbox;
#[cfg(not(all(target_os = "linux", target_endian = "little")))]
#[path = "no_sandbox.rs"]
mod sandbox;

#[cfg(unix)]
mod session;
#[cfg(not(unix))]
#[path = "no_session.rs"]
mod session;

pub(super) use sandbox::Sandbox;
pub(super) use session::{Session, signal_name};
