//! The `run_shell_command` tool.

use std::path::Path;
use std::time::Duration;

use serde_json::json;
use tool_core::{Context, ToolError, ToolOutput, tool};

use super::Agent;
use super::process::Ending;

const DEFAULT_TIME_LIMIT: Duration = Duration::from_mins(2);

/// Runs a Bash command and returns its exit status, stdout and stderr. Use it to build, test and
/// run programs; prefer the file tools, if you have them, to read, search and edit.
///
/// Each call is a new shell with no input and its own $TMPDIR, so `cd`, variables and temporary
/// files do not carry over. Processes that it leaves behind are ended: for a server or a long
/// task, set `background`. Of long output you get the start and the end, 30 KiB in all.
#[tool(timeout_secs = 630)]
pub(super) async fn run_shell_command(
    #[state] agent: &Agent,
    #[context] cx: &Context,
    /// The command line, or a script of several lines.
    #[arg(length(min = 1))]
    command: &str,
    /// The folder to run in, inside the root. Default: the root.
    cwd: Option<&Path>,
    /// Seconds until it is ended. Default: 120, or no limit for a job.
    #[arg(range(min = 1, max = 600))]
    timeout_secs: Option<u64>,
    /// Start it as a job, and return an id for `shell_job` at once.
    #[arg(default)]
    background: bool,
) -> Result<ToolOutput, ToolError> {
    let Agent { launcher, jobs, lifetime } = agent;
    let folder = launcher.roots.working_folder(cwd.unwrap_or(Path::new("")))?;
    let time_limit = timeout_secs.map(Duration::from_secs);
    let lease = lifetime.lease().ok_or_else(|| {
        ToolError::new(ToolError::CANCELLED, "The host has shut the shell down. Nothing was run.")
    })?;

    if background {
        let slot = Some(jobs.reserve()?);
        let id = jobs.add(launcher.start(command, &folder, lease, time_limit, slot)?);
        let text = format!("Started job {id}. Call `shell_job` to read its output or to stop it.");
        return Ok(ToolOutput::new(text).with_data(json!({"id": id})));
    }

    let time_limit = time_limit.or(Some(DEFAULT_TIME_LIMIT));
    let process = launcher.start(command, &folder, lease, time_limit, None)?;
    tokio::select! {
        () = process.ended() => {}
        () = cx.cancelled() => {
            process.stop();
            process.ended().await;
        }
    }
    let look = process.look();
    let text = look.describe(launcher.mode, launcher.network);
    let code = match look.ending {
        Some(Ending::Exited { status, .. }) if status.success() => {
            return Ok(ToolOutput::new(text).with_data(look.data()));
        }
        Some(Ending::Exited { .. }) => "command_failed",
        Some(Ending::TimedOut(_)) => ToolError::TIMEOUT,
        Some(Ending::Stopped) | None => ToolError::CANCELLED,
    };
    Err(ToolError::new(code, text))
}
