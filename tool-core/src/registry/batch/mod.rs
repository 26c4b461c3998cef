//! The calls of one turn, and how far they have come.

mod run;
mod side_by_side;
mod version;

use std::fmt;

pub(crate) use run::{BatchOwner, OnDefer};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::{Approval, ToolCall, ToolError, ToolResult};
pub(crate) use version::Version;

/// The calls of one turn, with the results of those that have run. It can pause for a verdict.
///
/// It serializes, so another process can [run](crate::Registry::run_batch) the rest. Whoever can
/// write the stored form can approve its calls, so keep it out of reach of the model and its tools.
///
/// ```
/// use tool_core::{Approval, Batch, Context, Registry, ToolCall, serde_json, tool};
///
/// /// Refunds an order.
/// #[tool]
/// async fn refund(order: u32) {}
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> anyhow::Result<()> {
/// let mut tools = Registry::new();
/// tools.register_tool(Refund)?;
/// tools.add_approval_hook(|_call| async { Approval::Defer });
///
/// let mut batch = Batch::new([ToolCall::new("refund", r#"{"order":7}"#)]);
/// tools.run_batch(&mut batch, &Context::new()).await;
/// let call = batch.deferred().cloned().expect("the hook defers every call");
/// let stored = serde_json::to_string(&batch)?;
///
/// let mut batch: Batch = serde_json::from_str(&stored)?;
/// batch.decide(&call, Approval::Allow)?;
/// tools.run_batch(&mut batch, &Context::new()).await;
/// assert_eq!(batch.results()[0].text(), "ok");
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Batch {
    version: Version<1>,
    calls: Vec<ToolCall>,
    /// One for each of the first calls.
    results: Vec<ToolResult>,
    next: NextCall,
    skip: Skip,
    /// The real call, where the deferred one only stands for it, as one of `call_tool` does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    unwrapped: Option<ToolCall>,
    /// Open while blocking work of an earlier call runs.
    #[serde(skip)]
    blocking_work: watch::Sender<()>,
}

/// The state of the first call that has no result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum NextCall {
    NotStarted,
    Deferred,
    Allowed,
    Denied(String),
    /// This many calls were started together.
    Running(usize),
}

/// When a [`Batch`] skips its remaining calls. Read-only calls are never skipped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Skip {
    /// No call is skipped, as in [`execute_all`](crate::Registry::execute_all).
    Never,
    /// Once a call was denied, or lacked a value from the context.
    #[default]
    AfterDenial,
    /// Once a call has ended in any error.
    AfterFailure,
}

impl Batch {
    /// A batch in which nothing has run. [After a denial](Skip::AfterDenial), it runs only the
    /// calls that are read-only.
    pub fn new(calls: impl Into<Vec<ToolCall>>) -> Self {
        Self {
            version: Version,
            calls: calls.into(),
            results: Vec::new(),
            next: NextCall::NotStarted,
            skip: Skip::default(),
            unwrapped: None,
            blocking_work: watch::Sender::default(),
        }
    }

    /// Sets when the remaining calls are skipped, unless they are read-only.
    #[must_use]
    pub fn with_skip(self, skip: Skip) -> Self {
        Self { skip, ..self }
    }

    /// The results so far, in the order of the calls.
    pub fn results(&self) -> &[ToolResult] {
        &self.results
    }

    /// The results so far, without a copy.
    pub fn into_results(self) -> Vec<ToolResult> {
        self.results
    }

    /// The calls that have no result yet.
    pub fn pending(&self) -> &[ToolCall] {
        self.calls.get(self.results.len()..).unwrap_or_default()
    }

    /// The call that the batch has paused before, with its arguments as the tool will get them.
    /// For a call through `call_tool`, it names the real tool.
    pub fn deferred(&self) -> Option<&ToolCall> {
        self.unwrapped
            .as_ref()
            .or(self.pending().first())
            .filter(|_| self.next == NextCall::Deferred)
    }

    /// Gives the verdict on `call`, for the next run to act on. It fails unless that is the
    /// [deferred](Self::deferred) call, so a verdict that is delivered twice cannot allow the next one.
    ///
    /// An allowed call is shown to the approval hooks again. They can still deny it, but not defer it.
    pub fn decide(&mut self, call: &ToolCall, verdict: Approval) -> Result<(), NotDeferred> {
        if self.deferred() != Some(call) {
            return Err(NotDeferred);
        }
        self.next = match verdict {
            Approval::Allow => NextCall::Allowed,
            Approval::Deny(reason) => NextCall::Denied(reason),
            Approval::Defer => NextCall::Deferred,
        };
        Ok(())
    }

    fn record(&mut self, results: impl IntoIterator<Item = ToolResult>) {
        self.results.extend(results);
        self.next = NextCall::NotStarted;
        self.unwrapped = None;
    }

    /// Pauses before the next call. The verdict is on `real`, which is exactly what will run.
    fn pause_before(&mut self, real: ToolCall) {
        let call = &mut self.calls[self.results.len()];
        call.take_arguments_of(&real);
        self.unwrapped = (real.name() != call.name()).then_some(real);
        self.next = NextCall::Deferred;
    }
}

#[cfg(feature = "scripts")]
impl Batch {
    /// Joins the blocking work of other batches, so that the changing calls of each wait for all of it.
    pub(crate) fn with_blocking_tracker(self, blocking_work: watch::Sender<()>) -> Self {
        Self { blocking_work, ..self }
    }

    /// Whether calls have started that have no result yet.
    pub(crate) fn is_running(&self) -> bool {
        matches!(self.next, NextCall::Running(_))
    }
}

impl Skip {
    /// The error for the changing calls that come after `result`, if they are to be skipped.
    fn after(self, result: &ToolResult) -> Option<ToolError> {
        let what_happened = match (self, result.error()?.code()) {
            (
                Self::AfterDenial | Self::AfterFailure,
                ToolError::DENIED | ToolError::MISSING_CONTEXT,
            ) => "was denied",
            (Self::AfterFailure, _) => "failed",
            _ => return None,
        };
        let name = crate::tool::wording::clip(result.name());
        let message = format!(
            "the call did not run, because the earlier call of `{name}` {what_happened}; make it again if it is still right"
        );
        Some(ToolError::new(ToolError::SKIPPED, message))
    }
}

/// The error of [`Batch::decide`] for a call that is not waiting for a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NotDeferred;

impl fmt::Display for NotDeferred {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("that call does not wait for a verdict, and may have had one already; give the verdict for the call that is deferred now")
    }
}

impl std::error::Error for NotDeferred {}
