//! Stops a running tool when its time is up or the host cancels it.

use std::time::Duration;

use tokio::time::timeout;

use crate::tool::Running;
use crate::{Context, ToolError, ToolOutput};

/// Runs a tool to its end, or stops it by cancelling `cx`, its own context.
pub(super) async fn supervise(
    mut running: Running<'_>,
    host: &Context,
    cx: &Context,
    limit: Duration,
    grace: Duration,
) -> Result<ToolOutput, ToolError> {
    let mut signal = SignalOnDrop(Some(cx));
    let mut error = match host.unless_cancelled(timeout(limit, &mut running)).await {
        Some(Ok(outcome)) => {
            signal.0 = None;
            return outcome;
        }
        Some(Err(_elapsed)) => ToolError::new(
            ToolError::TIMEOUT,
            format!(
                "the call did not finish within {limit:?} and was stopped; check its effects, then try a smaller job"
            ),
        ),
        None => cancellation(),
    };
    drop(signal);
    let (last_text, data) = match &timeout(grace, running).await {
        Ok(Ok(output)) => (output.text().to_owned(), output.data()),
        Ok(Err(failure)) if *failure == cancellation() => (String::new(), None),
        Ok(Err(failure)) => (failure.message().to_owned(), failure.data().cloned()),
        Err(_elapsed) => (String::new(), None),
    };
    if !last_text.is_empty() {
        error.set_message(format!(
            "{}. As it stopped, the tool returned:\n{last_text}",
            error.message()
        ));
    }
    Err(data.into_iter().fold(error, ToolError::with_data))
}

/// Tells a tool's blocking work and children to stop, also if the host drops the call.
struct SignalOnDrop<'a>(Option<&'a Context>);

impl Drop for SignalOnDrop<'_> {
    fn drop(&mut self) {
        self.0.inspect(|cx| cx.cancel());
    }
}

pub(super) fn cancellation() -> ToolError {
    ToolError::cancelled()
}
