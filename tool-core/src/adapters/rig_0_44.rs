//! A registry's tools as tools of a [Rig](https://docs.rs/rig/0.44) 0.44 agent.
//!
//! ```
//! # use tool_core::{Registry, rig_0_44};
//! # let registry = Registry::new();
//! let tools = rig_0_44::tools(&registry); // for `AgentBuilder::dynamic_tools`
//! ```

use std::sync::Arc;

use rig_core_0_44::message::{ImageMediaType, MimeType, ToolName, ToolResultContent};
use rig_core_0_44::tool::{
    DynamicTool, ToolContext, ToolErrorKind, ToolExecutionError, ToolOutput,
};

use crate::{Content, Context, DynTool, Image, Registry, ToolCall, ToolError, ToolResult};

/// The registry's [shown tools](Registry::shown_tools), in order. Each call goes through the registry, with its repairs, limits
/// and hooks, and the model reads a failure as `code: message`.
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
