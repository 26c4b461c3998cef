//! The `run_shell_command` tool.

use std::path::Path;
use std::time::Duration;

use serde_json::json;
use tool_core::{Context, ToolError, ToolOutput, tool};

use super::agent::Agent;
use super::launcher::Request;

const DEFAULT_TIME_LIMIT: Duration = Duration::from_mins(2);

/// Runs a Bash command and returns its exit status, stdout and stderr. Use it to build, test and
/// run programs; prefer the file tools, if you have them, to read, search and edit.
///
/// Each call is a new shell with no input, so `cd` and variables do not carry over; files in
/// $TMPDIR do. Processes that it leaves behind are ended: for a server or a long task, set
/// `background`, and for a program that prompts, `tty` too. Of long output you get the start and
/// the end, and a file with the rest.
#[tool(timeout_secs = 630)]
#[expect(clippy::too_many_arguments, reason = "they are the tool's parameters")]
pub(super) async fn run_shell_command(
    #[state] agent: &Agent,
    #[context] cx: &Context,
    /// The command line, or a script of several lines.
    #[arg(length(min = 1), alias = "cmd", alias = "script")]
    command: &str,
    /// The folder to run in, inside the root. Default: the root.
    #[arg(alias = "workdir", alias = "working_dir", alias = "working_directory")]
    #[arg(alias = "directory", alias = "dir_path")]
    cwd: Option<&Path>,
    /// Seconds until it is ended. Default: 120, or no limit for a job.
    #[arg(range(min = 1, max = 600), alias = "timeout_seconds")]
    timeout_secs: Option<u64>,
    /// Start it as a job, and return an id for `shell_job` at once.
    #[arg(default, alias = "run_in_background", alias = "is_background")]
    background: bool,
    /// Run it on a terminal. As a job, it then takes `input` from `shell_job`.
    #[arg(default, alias = "pty")]
    tty: bool,
    /// In place of `timeout_secs`.
    #[arg(range(min = 1, max = 600_000))]
    timeout_ms: Option<u64>,
    /// Not needed. It is for whoever approves the call.
    #[arg(alias = "justification", alias = "explanation")]
    description: Option<&str>,
) -> Result<ToolOutput, ToolError> {
    let _ = description;
    let Agent { launcher, jobs, lifetime, tmp } = agent;
    let limit_secs = timeout_secs.into_iter().chain(timeout_ms.map(|ms| ms.div_ceil(1000))).min();
    let folder = agent.roots().working_folder(cwd.unwrap_or(Path::new("")))?;
    let lease = lifetime.lease().ok_or_else(|| {
        ToolError::new(ToolError::CANCELLED, "The host has shut the shell down. Nothing was run.")
    })?;
    let default_limit = (!background).then_some(DEFAULT_TIME_LIMIT);
    let run = launcher
        .start(Request {
            script: command,
            folder: &folder,
            tmp,
            on_terminal: tty,
            time_limit: limit_secs.map(Duration::from_secs).or(default_limit),
            lease,
            job_slot: background.then(|| jobs.reserve()).transpose()?,
        })
        .await?;

    if background {
        let id = jobs.add(run);
        let output = ToolOutput::new(format!(
            "Started job {id}. Call `shell_job` to wait for it, read its output or stop it."
        ));
        return Ok(output.with_data(json!({"id": id})));
    }

    tokio::select! {
        () = run.process.ended() => {}
        () = cx.cancelled() => {
            run.process.stop();
            run.process.ended().await;
        }
    }
    run.report(&launcher.limits, &launcher.barriers).of_command()
}
