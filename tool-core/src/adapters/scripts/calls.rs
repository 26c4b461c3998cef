//! Runs a script's calls on the registry's one path.

use std::future::ready;

use tokio::sync::watch;

use super::Limits;
use super::budget::Budget;
use super::changes::Changes;
use super::failure::Failure;
use super::media::Media;
use super::protocol::Request;
use crate::arguments::Secrets;
use crate::{Batch, Context, DynTool, Registry, ToolCall, ToolError, ToolResult};

/// Whether a script made the call that has this context.
///
/// A script ends at a deferred call. So an approval hook that defers other calls should wait for
/// the decision on this one, if it can.
pub fn is_in_script(cx: &Context) -> bool {
    cx.value::<InScript>().is_some()
}

struct InScript;

pub(super) fn callable_tools<'a>(
    tools: &'a Registry,
    cx: &'a Context,
) -> impl Iterator<Item = &'a DynTool> {
    tools.tools_for(cx).filter(|tool| tool.meta_tool().is_none())
}

/// The calls of one script.
pub(super) struct Calls {
    tools: Registry,
    cx: Context,
    blocking_tracker: watch::Sender<()>,
    budget: Budget,
    pub count: usize,
    pub changes: Changes,
    pub secrets: Secrets,
    pub media: Media,
}

impl Calls {
    pub fn new(tools: &Registry, cx: &Context, limits: &Limits) -> Self {
        let mut tools = tools.clone();
        // The cut spares the model's context, which these results do not enter.
        tools.limits_mut().max_result_bytes = usize::MAX;
        // A cancelled script needs the rest of its own grace to report what it has changed.
        tools.limits_mut().grace /= 2;
        let budget = Budget::new(*limits, &mut tools);
        Self {
            tools,
            cx: without_restarts(cx.clone().with_value(InScript)),
            blocking_tracker: cx.blocking_tracker(),
            budget,
            count: 0,
            changes: Changes::default(),
            secrets: Secrets::default(),
            media: Media::new(limits.max_memory_bytes),
        }
    }

    /// Runs calls as a batch, and gives the envelopes of their results.
    pub async fn run(&mut self, requests: Vec<Request>) -> Result<Vec<String>, Failure> {
        let (calls, lines): (Vec<_>, Vec<_>) = requests
            .into_iter()
            .map(|Request { name, arguments, line }| {
                self.count += 1;
                let id = format!("{}#{}", self.cx.call_id(), self.count);
                let key = format!("{}.{}", self.cx.idempotency_key(), self.count);
                (ToolCall::new(name, arguments).with_id(id).with_key(key), line)
            })
            .unzip();
        for call in &calls {
            let tool = self.tools.get(call.name());
            self.secrets
                .0
                .extend(tool.into_iter().flat_map(|it| it.secrets_in(call.arguments()).0));
        }
        let mut batch = Batch::new(calls.clone());
        // The changing calls of each batch wait for the blocking work of all.
        batch.blocking_work = self.blocking_tracker.clone();
        let outcome = self.finish(&mut batch).await;
        let results = batch.into_results();
        for (call, result) in calls.iter().zip(&results) {
            if !self.tools.hints_of(call, &self.cx).read_only() {
                self.changes.note(&self.tools.redacted_arguments(call), result);
            }
        }
        let last = lines.get(results.len()).or(lines.last());
        outcome.map_err(|failure| failure.at(last.copied().flatten()))?;
        Ok(results.into_iter().map(|result| self.envelope(&result)).collect())
    }

    async fn finish(&mut self, batch: &mut Batch) -> Result<(), Failure> {
        let Self { tools, cx, budget, .. } = self;
        budget.begin_batch();
        // These come after the approvals, just before and just after the tools run.
        let checkpoint = |batch: &Batch| {
            ready(if cx.is_cancelled() {
                Err(Failure::cancelled())
            } else if batch.is_running() {
                budget.start_tools()
            } else {
                budget.end_tools()
            })
        };
        tools.advance(batch, |batch| batch, cx, checkpoint).await?;
        batch.deferred().map_or(Ok(()), |call| Err(deferral(tools, call, cx)))
    }

    fn envelope(&mut self, result: &ToolResult) -> String {
        let mut envelope = result.envelope();
        if let Ok(output) = result.outcome() {
            self.media.keep(output, &mut envelope["data"]);
        }
        envelope.to_string()
    }
}

/// Refuses the questions that a client would answer by running the whole script again.
fn without_restarts(cx: Context) -> Context {
    if !cx.restarts_on_question() {
        return cx;
    }
    #[cfg(feature = "mcp-stdio")]
    let cx = match cx.value().map(crate::adapters::mcp::Client::without_restarts) {
        Some(client) => cx.with_value(client),
        None => cx,
    };
    let refusal = "the tool has a question for the user, who cannot be asked from a script; make the call outside one";
    cx.with_asker(move |_| async move { Err(ToolError::new(ToolError::CANNOT_ASK, refusal)) })
}

/// A script cannot be stored, so it ends at a call that waits for a later decision.
fn deferral(tools: &Registry, call: &ToolCall, cx: &Context) -> Failure {
    let cause = format!(
        "`{}` did not run, because it needs an approval that a script cannot wait for here; make that call outside a script",
        call.name()
    );
    let _traced = tools.refuse(call, cx, ToolError::new(ToolError::DEFERRED, &cause));
    Failure::with_code(ToolError::DEFERRED, cause)
}
