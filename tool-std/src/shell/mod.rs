//! The shell tools: commands that the kernel confines and that leave nothing running.

mod advice;
mod environment;
mod jobs;
mod launcher;
mod lifetime;
mod limits;
mod output;
mod platform;
mod process;
mod proxy;
mod readable;
mod report;
mod run;
mod run_shell_command;
mod scratch;
mod script;
mod settings;
mod shell_job;
mod watcher;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tool_core::{DynTool, ToolDescription};

use self::jobs::Jobs;
use self::launcher::Launcher;
use self::lifetime::Lifetime;
use self::platform::Sandbox;
use self::run_shell_command::RunShellCommand;
pub(crate) use self::settings::Settings;
pub use self::settings::ShellMode;
use self::shell_job::ShellJob;
use crate::roots::Roots;
use crate::{BuildError, BuildErrorKind};

const NO_SANDBOX: &str = "this system cannot confine commands, which takes Linux 6.7 or later with \
                          Landlock enabled. To run them without a sandbox, set the shell mode to \
                          `host` (`--shell host`).";

/// The shell of one toolbox, or none if it is off or withheld.
#[derive(Clone)]
pub(crate) struct Shell(Option<Arc<Agent>>);

/// The state of the tools. Dropping the last reference kills its jobs.
struct Agent {
    launcher: Arc<Launcher>,
    jobs: Jobs,
    lifetime: Lifetime,
}

impl Shell {
    pub(crate) fn new(
        roots: &Roots,
        settings: &Settings,
        warnings: &mut Vec<String>,
    ) -> Result<Self, BuildError> {
        let mode = match settings.mode {
            Some(ShellMode::Off) => return Ok(Self(None)),
            Some(ShellMode::Host) if cfg!(unix) => ShellMode::Host,
            Some(ShellMode::Host) => {
                return Err(BuildError::new(
                    BuildErrorKind::Unsupported,
                    "the shell needs a Unix system. Set its mode to `off`.",
                ));
            }
            mode if Sandbox::is_available() => mode.unwrap_or(ShellMode::Confined),
            Some(mode) => {
                return Err(BuildError::new(
                    BuildErrorKind::Unsupported,
                    format!("the shell cannot be `{mode}`: {NO_SANDBOX}"),
                ));
            }
            None => {
                let warning = format!("the shell tools are left out: {NO_SANDBOX}");
                tracing::warn!("{warning}");
                warnings.push(warning);
                return Ok(Self(None));
            }
        };
        Ok(Self(Some(Arc::new(Agent {
            launcher: Arc::new(Launcher::new(roots, mode, settings, warnings)?),
            jobs: Jobs::new(settings.max_jobs),
            lifetime: Lifetime::new(),
        }))))
    }

    /// The same shell with a separate list of jobs, since reading a job's output consumes it.
    pub(crate) fn for_agent(&self) -> Self {
        Self(self.0.as_ref().map(|parent| {
            Arc::new(Agent {
                launcher: Arc::clone(&parent.launcher),
                jobs: parent.jobs.for_agent(),
                lifetime: parent.lifetime.child(),
            })
        }))
    }

    /// The private folder of the files that results name as `output_file`, without links.
    pub(crate) fn output_folder(&self) -> Option<&Path> {
        Some(self.0.as_ref()?.launcher.output.as_ref()?.path())
    }

    pub(crate) fn tools(&self) -> Vec<DynTool> {
        let Some(agent) = &self.0 else { return Vec::new() };
        let run = RunShellCommand::new(Arc::clone(agent));
        let description =
            [run.description()].into_iter().chain(agent.launcher.limits.description());
        let description = description.collect::<Vec<_>>().join("\n\n");
        vec![
            DynTool::new(run).with_description(description),
            DynTool::new(ShellJob::new(Arc::clone(agent))),
        ]
    }

    /// Completes when this agent's job `id` has ended, or at once if there is none.
    #[allow(dead_code)]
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

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
