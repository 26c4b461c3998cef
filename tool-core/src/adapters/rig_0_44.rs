//! A registry's tools as tools of a [Rig](https://docs.rs/rig/0.44) 0.44 agent.
//!
//! Rig's hooks get a failure's code, and the `ToolError` as its source. `invalid_input`, `timeout`
//! and `cancelled` map to Rig's error kinds, and `denied` to a refusal. Rig itself parses the
//! arguments, handles unknown names and orders the calls.
//!
//! ```
//! # use tool_core::{Context, Registry, rig_0_44};
//! # use rig_agent_0_44::{Agent, AgentBuilder};
//! fn with_tools(agent: AgentBuilder, tools: &Registry) -> Agent {
//!     rig_0_44::add_tools(agent, tools, &Context::new()).build()
//! }
//! ```

use std::sync::Arc;

use rig_agent_0_44::AgentBuilder;
use rig_agent_0_44::agent::{
    AgentHook, DispatchAction, DispatchEvent, HookContext, OutcomeAction, OutcomeEvent,
    WithBuilderTools,
};
use rig_agent_0_44::core::message::{ImageMediaType, MimeType, ToolName, ToolResultContent};
use rig_agent_0_44::core::tool::{
    DynamicTool, ToolContext, ToolErrorKind, ToolExecutionError, ToolOutput,
    ToolResult as RigResult,
};

use crate::{Content, Context, DynTool, Image, Registry, ToolCall, ToolError, ToolResult};

/// Gives an agent the registry's [`tools_with`] `cx`, and the rule for a turn: once a changing call
/// has not succeeded, the later ones are skipped. Add the agent's other tools afterwards.
pub fn add_tools(
    agent: AgentBuilder,
    registry: &Registry,
    cx: &Context,
) -> AgentBuilder<WithBuilderTools> {
    let rule = SkipAfterFailure { registry: registry.clone(), cx: cx.clone() };
    agent.add_hook(rule).dynamic_tools(tools_with(registry, cx))
}

/// Rig calls each tool by itself, and tells only a hook which turn a call is in.
struct SkipAfterFailure {
    registry: Registry,
    cx: Context,
}

/// The turn whose changing calls are skipped, and why.
#[derive(Clone)]
struct Skipping(usize, String);

impl SkipAfterFailure {
    /// The call, if it is one of the registry's tools and changes something.
    fn changing_call(&self, name: Option<&str>, arguments: Option<&str>) -> Option<ToolCall> {
        let call = ToolCall::new(name?, arguments?);
        self.registry.get_callable(call.name(), &self.cx)?;
        (!self.registry.hints_of(&call, &self.cx).independent()).then_some(call)
    }
}

impl AgentHook for SkipAfterFailure {
    async fn on_dispatch(&self, run: &HookContext, event: DispatchEvent<'_>) -> DispatchAction {
        match (run.scratchpad().get(), self.changing_call(event.tool_name(), event.tool_args())) {
            (Some(Skipping(turn, reason)), Some(_)) if turn == event.turn => {
                DispatchAction::skip(reason)
            }
            _ => DispatchAction::Proceed,
        }
    }

    async fn on_outcome(&self, run: &HookContext, event: OutcomeEvent<'_>) -> OutcomeAction {
        let result = event.tool_result();
        let is_skipping =
            matches!(run.scratchpad().get(), Some(Skipping(turn, _)) if turn == event.turn);
        if !is_skipping
            && !result.is_some_and(RigResult::is_success)
            && let Some(call) = self.changing_call(event.tool_name(), event.tool_args())
        {
            let code = result.and_then(|result| result.error().or(result.refusal())?.code());
            let error = ToolError::skipped_after(call.name(), code.unwrap_or(ToolError::DENIED));
            run.scratchpad().insert(Skipping(event.turn, error.to_string()));
        }
        OutcomeAction::Proceed
    }
}

/// The registry's [shown tools](Registry::shown_tools), in order. Each call goes through the registry, with its repairs, limits
/// and hooks, and the model reads a failure as `code: message`.
///
/// This is for a place that takes only tools. For an agent, [`add_tools`] also keeps the rule for a turn.
///
/// A tool or hook finds what the run was given as `cx.value::<rig::tool::ToolContext>()`.
pub fn tools(registry: &Registry) -> Vec<DynamicTool> {
    tools_with(registry, &Context::new())
}

/// As [`tools`], with the host's cancellation signal, progress listener and values for every call.
pub fn tools_with(registry: &Registry, cx: &Context) -> Vec<DynamicTool> {
    let host = Arc::new((registry.clone(), cx.clone()));
    registry.shown_tools(cx).iter().map(|tool| adapt(tool, Arc::clone(&host))).collect()
}

fn adapt(tool: &DynTool, host: Arc<(Registry, Context)>) -> DynamicTool {
    let name = tool.tool_name().clone();
    DynamicTool::new_with_context(
        ToolName::new(tool.name()).expect("a registry holds no empty name"),
        tool.description_with_examples(),
        tool.schema().as_value().clone(),
        move |run: &mut ToolContext, arguments| {
            let call = ToolCall::from_value(name.as_str(), &arguments);
            let (host, run) = (Arc::clone(&host), run.clone());
            Box::pin(async move {
                let (registry, cx) = &*host;
                outcome(&registry.execute_with(&call, &cx.clone().with_value(run)).await)
            })
        },
    )
}

fn outcome(result: &ToolResult) -> Result<ToolOutput, ToolExecutionError> {
    let output = result.outcome().map_err(|error| failure(error, result.text()))?;
    let mut content: Vec<_> = output
        .content()
        .into_iter()
        .filter_map(|content| match content {
            Content::Text(text) => Some(ToolResultContent::text(text)),
            Content::Image(picture) => Some(image(picture)),
            Content::Link(link) => Some(ToolResultContent::text(link.to_string())),
            Content::Attachment(_) => None,
        })
        .collect();
    if content.is_empty() {
        content.push(ToolResultContent::text(""));
    }
    ToolOutput::content(content)
}

/// Rig hides the text of an error that it converts itself, and shows that of one built like this.
fn failure(error: &ToolError, text: &str) -> ToolExecutionError {
    let failure = match error.code() {
        ToolError::DENIED | ToolError::DEFERRED => ToolExecutionError::refused(text),
        ToolError::INVALID_INPUT => ToolExecutionError::new(ToolErrorKind::InvalidArgs, text),
        ToolError::TIMEOUT => ToolExecutionError::new(ToolErrorKind::Timeout, text),
        ToolError::CANCELLED => ToolExecutionError::new(ToolErrorKind::Cancelled, text),
        _ => ToolExecutionError::new(ToolErrorKind::Other, text),
    };
    failure.with_code(error.code()).with_source(error.clone())
}

fn image(image: &Image) -> ToolResultContent {
    match ImageMediaType::from_mime_type(image.media_type()) {
        Some(known) => ToolResultContent::image_base64(image.to_base64(), Some(known), None),
        None => ToolResultContent::text(format!(
            "[an image is left out: Rig cannot carry {}]",
            image.media_type()
        )),
    }
}
