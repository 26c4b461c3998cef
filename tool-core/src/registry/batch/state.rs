//! The calls of one turn, and how far they have come.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use super::NotDeferred;
use super::stored::{Owner, Version, keyed_call, keyed_calls};
use crate::registry::Approval;
use crate::tool::{CallKey, Principal, ToolCall, ToolName, ToolResult};

/// The calls of one turn, with the results of those that have run. It can pause for a decision.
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
/// tools.run_batch(&mut batch, &Context::new()).await?;
/// let call = batch.deferred().cloned().expect("the hook defers every call");
/// let stored = serde_json::to_string(&batch)?;
///
/// let mut batch: Batch = serde_json::from_str(&stored)?;
/// batch.decide(&call, Approval::Allow)?;
/// tools.run_batch(&mut batch, &Context::new()).await?;
/// assert_eq!(batch.results()[0].text(), "ok");
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Batch {
    version: Version<2>,
    #[serde(default)]
    pub(super) principal: Owner,
    #[serde(deserialize_with = "keyed_calls")]
    pub(super) calls: Vec<ToolCall>,
    /// One for each of the first calls.
    pub(super) results: Vec<ToolResult>,
    pub(super) next: NextCall,
    pub(super) skip: Skip,
    /// The next call exactly as it will run, once it has been deferred. Its key is the decision's.
    #[serde(default, alias = "unwrapped", deserialize_with = "keyed_call")]
    held: Option<ToolCall>,
    /// The position of the hook that deferred it last. Version 1 did not say.
    deferred_by: Option<usize>,
    /// The positions of the hooks that deferred it before, and have had their decisions.
    #[serde(default)]
    allowed_by: Vec<usize>,
    /// Open while blocking work of an earlier call runs.
    #[serde(skip)]
    pub(crate) blocking_work: watch::Sender<()>,
}

/// The state of the first call that has no result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum NextCall {
    NotStarted,
    Deferred,
    Allowed,
    Denied(String),
    /// This many calls were started together.
    Running(usize),
}

/// When a [`Batch`] skips its remaining changing calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Skip {
    /// Once a changing call has not succeeded.
    #[default]
    #[serde(alias = "after_denial")]
    AfterFailure,
    /// Never, for calls that you know not to depend on one another.
    Never,
}

impl Batch {
    /// A batch in which nothing has run.
    pub fn new(calls: impl Into<Vec<ToolCall>>) -> Self {
        // A call that is in the batch twice runs twice.
        let mut keys = HashSet::new();
        let with_own_key = |(index, call): (usize, ToolCall)| {
            if keys.insert(call.key().to_owned()) {
                return call;
            }
            let key = format!("{}-{index}", call.key());
            call.with_key(key)
        };
        Self {
            version: Version,
            principal: Owner::default(),
            calls: calls.into().into_iter().enumerate().map(with_own_key).collect(),
            results: Vec::new(),
            next: NextCall::NotStarted,
            skip: Skip::default(),
            held: None,
            deferred_by: None,
            allowed_by: Vec::new(),
            blocking_work: watch::Sender::default(),
        }
    }

    /// Sets when the remaining changing calls are skipped.
    #[must_use]
    pub fn with_skip(self, skip: Skip) -> Self {
        Self { skip, ..self }
    }

    /// Whom the batch belongs to: the principal of its first run.
    pub fn principal(&self) -> Option<&Principal> {
        self.principal.0.as_ref()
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
    ///
    /// Each hook that defers a call needs a decision of its own, so the call comes here once for
    /// each, and has another [key](ToolCall::key) each time.
    pub fn deferred(&self) -> Option<&ToolCall> {
        self.held.as_ref().or(self.pending().first()).filter(|_| self.next == NextCall::Deferred)
    }

    /// Which approval hook waits for the decision, counted from 0 in the order in which they run.
    ///
    /// The caller is asked to confirm the call only after all such decisions.
    pub fn deferred_by(&self) -> Option<usize> {
        self.deferred().and(self.deferred_by)
    }

    /// Gives the decision on a call, for the next run to act on. `call` is the
    /// [deferred](Self::deferred) call or its key. Any other is refused, so a decision that is
    /// delivered twice allows nothing more.
    ///
    /// An allowed call is shown to the approval hooks again, and they can still deny it.
    pub fn decide(
        &mut self,
        call: &(impl CallKey + ?Sized),
        decision: Approval,
    ) -> Result<(), NotDeferred> {
        if self.deferred().map(ToolCall::key) != Some(call.call_key()) {
            return Err(NotDeferred);
        }
        self.next = match decision {
            Approval::Allow => NextCall::Allowed,
            Approval::Deny(reason) => NextCall::Denied(reason),
            Approval::Confirm | Approval::Defer => NextCall::Deferred,
        };
        Ok(())
    }

    /// Whether calls have started that have no result yet.
    #[cfg(feature = "scripts")]
    pub(crate) fn is_running(&self) -> bool {
        matches!(self.next, NextCall::Running(_))
    }

    /// The pending calls as they are to run. What was shown for a decision runs unchanged.
    pub(super) fn to_run(&self) -> impl Iterator<Item = ToolCall> {
        let mut held = self.held.as_ref();
        self.pending().iter().map(move |call| {
            held.take()
                .map_or_else(|| call.clone(), |held| call.redirected(held.name(), held.arguments()))
        })
    }

    /// Whether a decision has allowed the next call, for the hook at this position.
    pub(super) fn is_allowed(&mut self, hook: usize) -> bool {
        self.allowed_by.contains(&hook)
            || (self.next == NextCall::Allowed && *self.deferred_by.get_or_insert(hook) == hook)
    }

    /// Takes the result of the next call.
    pub(super) fn record(&mut self, mut result: ToolResult) {
        // A provider wants back the name that the model called.
        result.name = ToolName::new(self.calls[self.results.len()].name());
        self.results.push(result);
        self.next = match self.next {
            NextCall::Running(count @ 2..) => NextCall::Running(count - 1),
            _ => NextCall::NotStarted,
        };
        (self.held, self.deferred_by, self.allowed_by) = (None, None, Vec::new());
    }

    /// Pauses before the next call, which will run as `real`, until `hook` has its decision.
    pub(super) fn pause_before(&mut self, real: ToolCall, hook: usize) {
        if self.next == NextCall::Allowed {
            self.allowed_by.extend(self.deferred_by);
        }
        let is_same_question = self.next == NextCall::Deferred
            && self.deferred_by.is_none_or(|earlier| earlier == hook)
            && self.deferred() == Some(&real);
        let key = match self.deferred() {
            Some(asked) if is_same_question => asked.key().to_owned(),
            _ if self.next == NextCall::NotStarted => real.key().to_owned(),
            // The decision on an earlier question must not answer this one. A URL keeps `_` as it is.
            _ => format!("{}_", self.held.as_ref().unwrap_or(&real).key()),
        };
        (self.held, self.deferred_by) = (Some(real.with_key(key)), Some(hook));
        self.next = NextCall::Deferred;
    }
}
