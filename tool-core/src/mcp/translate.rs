//! Tools and results in MCP's terms.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::RoleServer;
use rmcp::model::{
    CallToolResult, ContentBlock, ProtocolVersion, ResourceContents, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use serde_json::Value;

use crate::schema::{Node, is_only_text};
use crate::{Attachment, DynTool, ToolOutput, ToolResult};

/// Whether the request is of 2026-07-28 or later.
pub(super) fn is_modern(request: &RequestContext<RoleServer>) -> bool {
    request.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28)
}

/// For a client before 2026-07-28, rmcp takes out an output schema that is not an object's.
pub(super) fn definition(tool: &DynTool) -> Tool {
    let input = tool.schema().as_object().cloned().unwrap_or_default();
    let mut definition = Tool::new(tool.name().to_owned(), tool.description().to_owned(), input);
    definition.title = tool.title().map(str::to_owned);
    definition.output_schema = output_schema(tool).cloned().map(Arc::new);
    let hints = tool.hints();
    definition.with_annotations(
        ToolAnnotations::new()
            .read_only(hints.read_only())
            .destructive(hints.destructive())
            .idempotent(hints.idempotent())
            .open_world(hints.open_world()),
    )
}

fn output_schema(tool: &DynTool) -> Option<&Node> {
    tool.output_schema()?.as_object().filter(|schema| !is_only_text(schema))
}

/// Before 2026-07-28, structured content can be `objects_only`.
pub(super) fn result(tool: &DynTool, result: &ToolResult, objects_only: bool) -> CallToolResult {
    let Ok(output) = result.outcome() else {
        return CallToolResult::error(vec![ContentBlock::text(result.text())]);
    };
    let mut success = CallToolResult::success(content(output));
    success.structured_content =
        data(tool, output).filter(|data| data.is_object() || !objects_only);
    success
}

fn data(tool: &DynTool, output: &ToolOutput) -> Option<Value> {
    if output_schema(tool).is_some() {
        // Clients insist on the data, and a hand-written `call` can return only its JSON.
        output.data().or_else(|| serde_json::from_str(output.text()).ok())
    } else {
        output.data().filter(|data| !data.is_string() && !data.is_null())
    }
}

fn content(output: &ToolOutput) -> Vec<ContentBlock> {
    let images = output.images().iter();
    let mut blocks: Vec<_> = images
        .map(|image| ContentBlock::image(image.to_base64(), image.media_type()))
        .chain(output.attachments().iter().map(attachment))
        .collect();
    if !output.text().is_empty() || blocks.is_empty() {
        blocks.insert(0, ContentBlock::text(output.text()));
    }
    blocks
}

fn attachment(file: &Attachment) -> ContentBlock {
    let base64 = || BASE64_STANDARD.encode(file.bytes());
    if file.media_type().starts_with("audio/") {
        return ContentBlock::audio(base64(), file.media_type());
    }
    let contents = match str::from_utf8(file.bytes()) {
        Ok(text) => ResourceContents::text(text, file.uri()),
        Err(_) => ResourceContents::blob(base64(), file.uri()),
    };
    ContentBlock::resource(contents.with_mime_type(file.media_type()))
}
