//! The state of one agent's shell tools.

use std::sync::Arc;

use super::jobs::Jobs;
use super::launcher::Launcher;
use super::lifetime::Lifetime;
use super::scratch::AgentTmp;
use crate::roots::Roots;

/// Dropping it kills its jobs.
pub(super) struct Agent {
    pub(super) launcher: Arc<Launcher>,
    pub(super) jobs: Jobs,
    pub(super) lifetime: Lifetime,
    pub(super) tmp: Arc<AgentTmp>,
}

impl Agent {
    /// The roots, with the folders that this agent's commands share with its file tools.
    pub(super) fn roots(&self) -> Roots {
        self.launcher.roots.clone().with_tmp(self.tmp.path(), self.launcher.limits.has_own_tmp)
    }
}
