//! What a process gives up before it becomes the shell.

use std::io;
use std::sync::Arc;

use rustix::thread::{CapabilitySet, capabilities, set_capabilities, set_no_new_privs};
use seccompiler::BpfProgram;

use super::landlock::Rules;
use super::sys;

pub(super) struct Restrictions {
    pub(super) rules: Option<Rules>,
    pub(super) filters: Arc<[BpfProgram]>,
}

impl Restrictions {
    /// This only makes system calls. It neither allocates nor locks.
    pub(super) fn apply(&self) -> io::Result<()> {
        sys::close_others_on_exec()?;
        drop_capabilities()?;
        self.rules.iter().try_for_each(Rules::enforce)?;
        let refused = |_| io::Error::from_raw_os_error(libc::EPERM);
        self.filters.iter().try_for_each(|it| seccompiler::apply_filter(it).map_err(refused))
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
