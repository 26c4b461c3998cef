//! The shell of one toolbox, and its two tools.

use std::sync::Arc;

use tool_core::{DynTool, ToolDescription};

use super::agent::Agent;
use super::jobs::Jobs;
use super::launcher::Launcher;
use super::lifetime::Lifetime;
use super::run_shell_command::RunShellCommand;
use super::settings::{Settings, ShellMode};
use super::shell_job::ShellJob;
use crate::roots::Roots;
use crate::{BuildError, BuildErrorKind};

const NO_SANDBOX: &str = "this system cannot confine commands, which takes Linux 5.15 or later with \
                          user namespaces or Landlock. To run them without a sandbox, set the shell \
                          mode to `host` (`--shell host`).";

/// The shell of one toolbox, or none if it is off or withheld.
#[derive(Clone)]
pub(crate) struct Shell(Option<Arc<Agent>>);

impl Shell {
    pub(crate) fn new(
        roots: &Roots,
        settings: &Settings,
        warnings: &mut Vec<String>,
    ) -> Result<Self, BuildError> {
        let unsupported = |message| Err(BuildError::new(BuildErrorKind::Unsupported, message));
        let mode = settings.mode.unwrap_or(ShellMode::Confined);
        let launcher = match mode {
            ShellMode::Off => return Ok(Self(None)),
            ShellMode::Host if cfg!(not(unix)) => {
                return unsupported("the shell needs a Unix system. Set its mode to `off`.".into());
            }
            _ => Launcher::new(roots, mode, settings, warnings)?,
        };
        let Some(launcher) = launcher else {
            if settings.mode.is_some() {
                return unsupported(format!("the shell cannot be `{mode}`: {NO_SANDBOX}"));
            }
            let warning = format!("the shell tools are left out: {NO_SANDBOX}");
            tracing::warn!("{warning}");
            warnings.push(warning);
            return Ok(Self(None));
        };
        Ok(Self(Some(Arc::new(Agent {
            tmp: launcher.new_tmp(settings.keeps_tmp),
            launcher: Arc::new(launcher),
            jobs: Jobs::new(settings.max_jobs),
            lifetime: Lifetime::new(),
        }))))
    }

    /// The same shell with its own temporary files and jobs. Reading a job's output consumes it.
    pub(crate) fn for_agent(&self) -> Self {
        Self(self.0.as_ref().map(|parent| {
            Arc::new(Agent {
                launcher: Arc::clone(&parent.launcher),
                jobs: parent.jobs.for_agent(),
                lifetime: parent.lifetime.child(),
                tmp: parent.launcher.new_tmp(false),
            })
        }))
    }

    /// The roots, with the folders that this agent's commands share with its file tools.
    pub(crate) fn roots(&self) -> Option<Roots> {
        self.0.as_deref().map(Agent::roots)
    }

    /// The tool that starts commands and jobs, and the one that reports on jobs.
    pub(crate) fn tools(&self) -> Option<[DynTool; 2]> {
        let agent = self.0.as_ref()?;
        let run = RunShellCommand::new(Arc::clone(agent));
        let description =
            [run.description()].into_iter().chain(agent.launcher.limits.description());
        let description = description.collect::<Vec<_>>().join("\n\n");
        Some([
            DynTool::new(run).with_description(description),
            DynTool::new(ShellJob::new(Arc::clone(agent))),
        ])
    }

    /// Whether a command listens on this TCP port of the sandbox's own network.
    #[cfg_attr(not(feature = "fetch"), allow(dead_code))]
    pub(crate) fn listens_on(&self, port: u16) -> bool {
        let sandbox = self.0.as_ref().and_then(|agent| agent.launcher.barriers.sandbox.as_ref());
        sandbox.is_some_and(|sandbox| sandbox.listens_on(port))
    }

    /// Completes when this agent's job `id` has ended, or at once if there is none.
    #[cfg_attr(not(feature = "fs"), allow(dead_code))]
    pub(crate) fn job_ended(&self, id: u64) -> impl Future<Output = ()> + Send + use<> {
        let job = self.0.as_ref().and_then(|agent| agent.jobs.get(id).ok());
        let ended = job.map(|job| job.process.ended());
        async move {
            if let Some(ended) = ended {
                ended.await;
            }
        }
    }

    pub(crate) async fn shutdown(&self) {
        if let Some(agent) = &self.0 {
            agent.lifetime.end().await;
        }
    }
}
