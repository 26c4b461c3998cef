//! Watches over a running tool: its time, its cancellation and its panics.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use tokio::time::timeout;
use tracing::Span;

use crate::tool::Running;
use crate::{Context, ToolError, ToolOutput};

/// Runs a tool to its end, or stops it.
pub(super) async fn supervise(
    mut running: Running<'_>,
    cx: &Context,
    limit: Duration,
    grace: Duration,
) -> Result<ToolOutput, ToolError> {
    let mut signal = SignalOnDrop(Some(cx));
    let mut error = match unless_cancelled(cx, timeout(limit, &mut running)).await {
        Ok(Ok(outcome)) => {
            signal.0 = None;
            return outcome;
        }
        Ok(Err(_elapsed)) => ToolError::new(
            ToolError::TIMEOUT,
            format!(
                "the call did not finish within {limit:?} and was stopped; check its effects, then try a smaller job"
            ),
        ),
        Err(cancelled) => cancelled,
    };
    drop(signal);
    let last_words = match &timeout(grace, running).await {
        Ok(Ok(output)) => output.text().to_owned(),
        Ok(Err(failure)) => failure.message().to_owned(),
        Err(_elapsed) => String::new(),
    };
    if !last_words.is_empty() {
        error.set_message(format!(
            "{}. As it stopped, the tool returned:\n{last_words}",
            error.message()
        ));
    }
    Err(error)
}

/// Tells a tool's blocking work and children to stop, also if the host drops the call.
struct SignalOnDrop<'a>(Option<&'a Context>);

impl Drop for SignalOnDrop<'_> {
    fn drop(&mut self) {
        self.0.inspect(|cx| cx.cancel());
    }
}

pub(super) async fn unless_cancelled<F: Future>(
    cx: &Context,
    work: F,
) -> Result<F::Output, ToolError> {
    cx.unless_host_cancels(work).await.ok_or_else(cancellation)
}

pub(super) fn cancellation() -> ToolError {
    ToolError::new(ToolError::CANCELLED, "the call was cancelled")
}

/// Takes one step of a call, inside its span.
#[inline]
pub(super) fn catch_panic<T>(span: &Span, step: impl FnOnce() -> T) -> Result<T, ToolError> {
    let _entered = span.enter();
    catch_unwind(AssertUnwindSafe(step)).map_err(|payload| panicked(&*payload))
}

#[cold]
fn panicked(payload: &(dyn Any + Send)) -> ToolError {
    let text = payload
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(payload.downcast_ref::<&str>().copied());
    let cause = text.unwrap_or("no message");
    ToolError::new(
        ToolError::PANIC,
        format!(
            "the call panicked ({cause}). This is a bug in the tool or its host; try another way"
        ),
    )
}
