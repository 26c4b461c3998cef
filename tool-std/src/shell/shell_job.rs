//! The `shell_job` tool.

use std::future;
use std::time::Duration;

use tokio::sync::mpsc::error::TrySendError;
use tokio::time::sleep;
use tool_core::{Context, ToolError, ToolOutput, tool};

use super::agent::Agent;
use super::output::{self, Match};
use super::platform::Streams;
use super::run::Run;

const WAIT_FOR_PATTERN_SECS: u64 = 30;
const WAIT_AFTER_INPUT_SECS: u64 = 1;

/// Returns what a background job has written since your last look, and whether it still runs.
/// First it can type `input` and wait: until the pattern `until` shows, the job ends or `wait_secs`
/// pass. With `stop`, it then ends the job and all its processes.
#[tool(open_world = false, timeout_secs = 630)]
pub(super) async fn shell_job(
    #[state] agent: &Agent,
    #[context] cx: &Context,
    /// The id that `run_shell_command` gave the job.
    #[arg(alias = "job_id", alias = "session_id", alias = "shell_id", alias = "bash_id")]
    id: u64,
    /// Keys to type, for a job with `tty`. End a line with "\n". "\u0003" is Ctrl-C, and "\u0004"
    /// ends the input.
    #[arg(length(max = 65536), alias = "chars", alias = "stdin")]
    input: Option<&str>,
    /// A regular expression to wait for in the new output; with `input`, in what follows it.
    #[arg(length(max = 1000))]
    until: Option<&str>,
    /// The longest wait. Default: 30 with `until`, 1 with `input` alone, or else 0.
    #[arg(range(max = 600), alias = "wait_seconds")]
    wait_secs: Option<u64>,
    /// End the job.
    #[arg(default, alias = "kill")]
    stop: bool,
) -> Result<ToolOutput, ToolError> {
    let job = agent.jobs.get(id)?;
    let input = input.filter(|keys| !keys.is_empty());
    let pattern = until.filter(|pattern| !pattern.is_empty()).map(output::compile).transpose()?;
    let search = pattern.map(|pattern| match input {
        // The prompt that is being answered must not count as the next one.
        Some(_) => job.process.capture().search_ahead(pattern),
        None => job.process.capture().search_unread(pattern),
    });
    let is_lost = input.map(|keys| type_in(&job, keys)).transpose()? == Some(false);
    let wait_secs = wait_secs.unwrap_or(match (&search, input) {
        (Some(_), _) => WAIT_FOR_PATTERN_SECS,
        (None, Some(_)) => WAIT_AFTER_INPUT_SECS,
        (None, None) => 0,
    });

    let has_pattern = search.is_some();
    let matched = tokio::select! {
        biased;
        matched = wait(&job, search, Duration::from_secs(wait_secs)) => matched,
        () = cx.cancelled() => {
            let message = "The wait was cancelled. The job goes on, and its output is still unread.";
            return Err(ToolError::new(ToolError::CANCELLED, message));
        }
    };
    if stop {
        job.process.stop();
        job.process.ended().await;
    }
    let mut report = job.report(&agent.launcher.limits, &agent.launcher.barriers);
    report.notes.extend(is_lost.then(|| "The input was not sent: the job had ended.".to_owned()));
    Ok(report.of_job(id, has_pattern.then_some(matched)))
}

/// Returns whether the job was still there to take the keys.
fn type_in(job: &Run, keys: &str) -> Result<bool, ToolError> {
    if job.streams != Streams::Terminal {
        let message = "This job takes no input. Start it again with `tty: true`.";
        return Err(ToolError::new(ToolError::INVALID_INPUT, message));
    }
    // The Enter key sends a carriage return, and some programs take nothing else for it.
    match job.process.type_in(keys.replace("\r\n", "\r").replace('\n', "\r").into_bytes()) {
        Ok(()) => Ok(true),
        Err(TrySendError::Closed(_)) => Ok(false),
        Err(TrySendError::Full(_)) => Err(ToolError::new(
            "queue_full",
            "The job has not read your earlier input, so this was not sent. Wait, or stop the job.",
        )),
    }
}

/// Returns whether the pattern showed.
async fn wait(job: &Run, mut search: Option<Match>, limit: Duration) -> bool {
    if let Some(search) = &mut search
        && search.is_in_backlog().await
    {
        return true;
    }
    let shown = async {
        match search {
            Some(search) => search.shown().await,
            None => future::pending().await,
        }
    };
    tokio::select! {
        biased;
        () = shown => true,
        () = job.process.ended() => false,
        () = sleep(limit) => false,
    }
}
