//! The steps by which a new process enters the sandbox.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Arc;

use rustix::thread::{CapabilitySet, capabilities, set_capabilities, set_no_new_privs};
use seccompiler::BpfProgram;
use tokio::process::Command;

use super::landlock::Landlock;
use super::mounts::Mounts;
use super::namespaces::Namespaces;
use super::{seccomp, supervisor, sys};
use crate::shell::sandbox::view::View;

/// The means by which this system confines the commands of one toolbox.
pub(crate) struct Kernel {
    pub(crate) namespaces: Option<Namespaces>,
    landlock: Landlock,
    filters: Arc<[BpfProgram]>,
    allows_network: bool,
}

impl Kernel {
    pub(crate) fn new(
        namespaces: Option<Namespaces>,
        landlock: Landlock,
        allows_network: bool,
    ) -> io::Result<Self> {
        let filters = seccomp::filters(namespaces.is_some(), landlock, allows_network);
        let filters = filters.map_err(io::Error::other)?.into();
        Ok(Self { namespaces, landlock, filters, allows_network })
    }

    /// Makes `command` enter `view` before it runs, or fail to start. Returns the socket of its
    /// supervisor, if it gets one.
    #[expect(unsafe_code, reason = "the rules must bind the child and not the host")]
    pub(crate) fn confine(
        &self,
        command: &mut Command,
        view: &View,
        terminal: Option<&File>,
    ) -> io::Result<Option<File>> {
        let mut supervisor = None;
        let mut rules = if let Some(namespaces) = &self.namespaces {
            let folder = command.as_std().get_current_dir().unwrap_or(Path::new("/"));
            let mut mounts = Mounts::new(view, folder, terminal.is_none())?;
            let (shared, (host_end, child_end)) =
                (Arc::clone(&namespaces.handles), UnixStream::pair()?);
            // SAFETY: `start` is written for this place. It neither allocates nor locks.
            unsafe {
                command.pre_exec(move || supervisor::start(&shared, &mut mounts, child_end.as_fd()))
            };
            supervisor = Some(OwnedFd::from(host_end).into());
            self.landlock.rules_in(view, terminal)?
        } else {
            Some(self.landlock.rules_in_place_of(view, terminal, self.allows_network)?)
        };

        let filters = Arc::clone(&self.filters);
        let enter = move || {
            sys::close_others_on_exec()?;
            drop_capabilities()?;
            if let Some(rules) = &mut rules {
                rules.enforce()?;
            }
            let refused = |_| io::Error::from_raw_os_error(libc::EPERM);
            filters.iter().try_for_each(|filter| seccompiler::apply_filter(filter).map_err(refused))
        };
        // SAFETY: between fork and exec, `enter` only makes system calls (open, fstat, capget,
        // capset, prctl, seccomp, Landlock's, close and close_range). It neither allocates nor locks.
        unsafe { command.pre_exec(enter) };
        Ok(supervisor)
    }
}

/// Keeps only root's capabilities over files and users. With the others, a command could undo its
/// mounts, read the host's environment in `/proc`, or load a kernel module.
fn drop_capabilities() -> io::Result<()> {
    let kept = CapabilitySet::CHOWN
        | CapabilitySet::DAC_OVERRIDE
        | CapabilitySet::FOWNER
        | CapabilitySet::FSETID
        | CapabilitySet::KILL
        | CapabilitySet::SETGID
        | CapabilitySet::SETUID
        | CapabilitySet::NET_BIND_SERVICE;
    let mut sets = capabilities(None)?;
    for set in [&mut sets.effective, &mut sets.permitted, &mut sets.inheritable] {
        *set &= kept;
    }
    set_capabilities(None, sets)?;
    // Otherwise exec would give them back.
    Ok(set_no_new_privs(true)?)
}
