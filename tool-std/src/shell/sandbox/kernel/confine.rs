//! The steps by which a new process enters the sandbox.

use std::io;
use std::path::Path;
use std::sync::Arc;

use seccompiler::BpfProgram;
use tokio::process::Command;

use super::landlock::Landlock;
use super::mounts::Mounts;
use super::namespaces::Namespaces;
use super::program::Program;
use super::restrictions::Restrictions;
use super::seccomp;
use super::supervisor::Plan;
use crate::shell::platform::{CommandEnds, Supervisor};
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

    /// Starts `command` in `view`, under a supervisor. Without namespaces, it only makes `command`
    /// enter the sandbox when that is spawned, or fail to start.
    #[expect(unsafe_code, reason = "the rules must bind the child and not the host")]
    pub(crate) fn confine(
        &self,
        command: &mut Command,
        view: &View,
        ends: &CommandEnds,
    ) -> io::Result<Option<Supervisor>> {
        let (terminal, filters) = (ends.terminal.as_ref(), Arc::clone(&self.filters));
        let Some(namespaces) = &self.namespaces else {
            let rules = self.landlock.rules_in_place_of(view, terminal, self.allows_network)?;
            let restrictions = Restrictions { rules: Some(rules), filters };
            // SAFETY: `apply` neither allocates nor locks.
            unsafe { command.pre_exec(move || restrictions.apply()) };
            return Ok(None);
        };
        let command = command.as_std();
        let plan = Plan {
            shared: Arc::clone(&namespaces.handles),
            mounts: Mounts::new(view, command.get_current_dir().unwrap_or(Path::new("/")))?,
            restrictions: Restrictions { rules: self.landlock.rules_in(view, terminal)?, filters },
            shell: Program::new(command, ends)?,
        };
        plan.start().map(Some)
    }
}
