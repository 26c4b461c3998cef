//! The `shell_job` tool.

use tool_core::{ToolError, ToolOutput, tool};

use super::Agent;

/// Returns what a background job has written since your last look, and whether it still runs.
/// It does not wait: to give a job time, run `sleep` between looks. With `stop`, it ends the job
/// and all its processes first.
#[tool(open_world = false)]
pub(super) async fn shell_job(
    #[state] agent: &Agent,
    /// The id that `run_shell_command` gave the job.
    id: u64,
    /// End the job.
    #[arg(default)]
    stop: bool,
) -> Result<ToolOutput, ToolError> {
    let job = agent.jobs.get(id)?;
    if stop {
        job.stop();
        job.ended().await;
    }
    let look = job.look();
    let text = format!("Job {id}: {}", look.describe(agent.launcher.mode, agent.launcher.network));
    let mut data = look.data();
    data["running"] = look.ending.is_none().into();
    Ok(ToolOutput::new(text).with_data(data))
}
