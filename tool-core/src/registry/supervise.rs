//! Stops a running tool when its time is up or the host cancels it.

use std::pin::pin;
use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::{DynTool, Limits};
use crate::tool::{Context, Running, ToolError, ToolOutput};

/// A call that keeps restarting its timer may take this many times its limit.
const MAX_EXTENSION: u32 = 10;

/// Runs a tool to its end, or stops it by cancelling `cx`, its own context.
pub(super) async fn supervise(
    mut running: Running<'_>,
    tool: &DynTool,
    host: &Context,
    cx: &Context,
    limits: &Limits,
) -> Result<ToolOutput, ToolError> {
    let (limit, changes) = (tool.timeout().unwrap_or(limits.timeout), !tool.hints().read_only());
    let mut signal = SignalOnDrop(Some(cx));
    let (mut error, last_outcome) = {
        let mut in_time = pin!(within(limit, &mut running, cx));
        match host.unless_cancelled(&mut in_time).await {
            Some(Ok(outcome)) => {
                signal.0 = None;
                return outcome;
            }
            Some(Err(limit)) => {
                let message = format!("the call did not finish within {limit:?} and was stopped");
                (ToolError::new(ToolError::TIMEOUT, message), None)
            }
            // A change that is dropped in the middle stays half made, so only time ends it.
            None if changes => match in_time.await {
                Ok(outcome) if !cx.has_heard_signal() => return outcome,
                outcome => (ToolError::cancelled(), outcome.ok()),
            },
            None => (ToolError::cancelled(), None),
        }
    };
    drop(signal);
    let last_outcome = match last_outcome {
        None => timeout(limits.grace, running).await.ok(),
        returned => returned,
    };
    let is_timeout = error.code() == ToolError::TIMEOUT;
    let is_unknown = last_outcome.as_ref().is_none_or(|outcome| {
        outcome.as_ref().is_err_and(|failure| failure.code() == ToolError::UNKNOWN_OUTCOME)
    });
    let (mut message, mut last_text) = (error.message().to_owned(), "");
    if changes && is_unknown {
        message.push_str(", so its outcome is unknown; check before you repeat it");
        if !is_timeout {
            error = ToolError::new(ToolError::UNKNOWN_OUTCOME, "");
        }
    } else if is_timeout {
        message.push_str("; check its effects, then try a smaller job");
    }
    match &last_outcome {
        Some(Ok(output)) => (last_text, *error.data_mut()) = (output.text(), output.data()),
        Some(Err(failure)) if *failure != ToolError::cancelled() => {
            error = error.with_causes(failure.causes());
            (last_text, *error.data_mut()) = (failure.message(), failure.data().cloned());
        }
        _ => {}
    }
    if !last_text.is_empty() {
        message.extend([". As it stopped, the tool returned:\n", last_text]);
    }
    error.set_message(message);
    Err(error)
}

/// The tool's outcome, or the time that it had.
async fn within(
    limit: Duration,
    running: &mut Running<'_>,
    cx: &Context,
) -> Result<Result<ToolOutput, ToolError>, Duration> {
    let (start, mut allowed) = (Instant::now(), limit);
    loop {
        if let Ok(outcome) = timeout(allowed.saturating_sub(start.elapsed()), &mut *running).await {
            return Ok(outcome);
        }
        let gained = cx.timer_restarted().map_or(Duration::ZERO, |time| time - start);
        let extended = limit.saturating_add(gained).min(limit.saturating_mul(MAX_EXTENSION));
        if extended <= allowed {
            // The fraction of a second at which progress came would only be noise in a message.
            return Err(limit + Duration::from_secs(allowed.saturating_sub(limit).as_secs()));
        }
        allowed = extended;
    }
}

/// Tells a tool's blocking work and children to stop, also if the host drops the call.
struct SignalOnDrop<'a>(Option<&'a Context>);

impl Drop for SignalOnDrop<'_> {
    fn drop(&mut self) {
        self.0.inspect(|cx| cx.cancel());
    }
}
