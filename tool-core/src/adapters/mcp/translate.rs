//! Tools and results in MCP's terms.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::RoleServer;
use rmcp::model::{
    CallToolResult, ContentBlock, MetaObject, ProtocolVersion, Resource, ResourceContents, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use serde_json::{Map, Value, json};

use crate::__private::mcp_result::USER_CONTENT;
use crate::schema::Node;
use crate::{Attachment, Content, DynTool, ResourceLink, ToolError, ToolOutput, ToolResult};

/// The key in `_meta` for the data of an error that cannot be structured content.
const ERROR_DATA: &str = "tool-core/errorData";
/// The key in `_meta` that says what was cut from the structured content.
const TRUNCATED: &str = "tool-core/truncated";
/// The key in a tool's `_meta` that, if `false`, keeps its data and output schema from clients.
const STRUCTURED: &str = "tool-core/structuredContent";

/// Whether the request is of 2026-07-28 or later.
pub(super) fn is_modern(request: &RequestContext<RoleServer>) -> bool {
    request.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28)
}

/// For a client before 2026-07-28, rmcp takes out an output schema that is not an object's.
pub(super) fn definition(tool: &DynTool) -> Tool {
    let input = tool.schema().as_object().cloned().unwrap_or_default();
    let mut definition = Tool::new(tool.name().to_owned(), tool.description_with_examples(), input);
    definition.title = tool.title().map(str::to_owned);
    definition.output_schema = output_schema(tool).cloned().map(Arc::new);
    definition.icons =
        tool.icons().first().and_then(|_| serde_json::from_value(json!(tool.icons())).ok());
    let mut meta = tool.meta().clone();
    meta.retain(|key, _| key != STRUCTURED);
    definition.meta = (!meta.is_empty()).then_some(MetaObject(meta));
    let hints = tool.hints();
    definition.with_annotations(
        ToolAnnotations::new()
            .read_only(hints.read_only())
            .destructive(hints.destructive())
            .idempotent(hints.idempotent())
            .open_world(hints.open_world()),
    )
}

/// Some clients show a model the structured content in place of the text, so a tool can opt out.
fn sends_data(tool: &DynTool) -> bool {
    tool.meta().get(STRUCTURED) != Some(&Value::Bool(false))
}

fn output_schema(tool: &DynTool) -> Option<&Node> {
    tool.output_schema()?.as_object().filter(|_| sends_data(tool))
}

/// Before 2026-07-28, structured content can be `objects_only`.
pub(super) fn result(tool: &DynTool, result: &ToolResult, objects_only: bool) -> CallToolResult {
    let output = match result.outcome() {
        Ok(output) => output,
        Err(error) => return failure(tool, error),
    };
    if output_schema(tool).is_some()
        && output.cut_notice().is_some()
        && output.shown_data().is_none()
    {
        // A client refuses a success that lacks the data of its schema, and shows nothing of it.
        let lead = ContentBlock::text("The call succeeded, but its data is too large to send.");
        return CallToolResult::error([vec![lead], content(output)].concat());
    }
    let mut success = CallToolResult::success(content(output));
    success.structured_content =
        data(tool, output).filter(|data| data.is_object() || !objects_only);
    let mut meta = output.meta().clone();
    if let Some(Value::Array(for_user)) = meta.remove(USER_CONTENT) {
        success.content.extend(for_user.into_iter().flat_map(serde_json::from_value));
    }
    // A list or a closed object has no place for the notice.
    let notice = output.cut_notice().filter(|_| success.structured_content.is_some());
    meta.extend(notice.map(|notice| (TRUNCATED.into(), notice.into())));
    success.meta = (!meta.is_empty()).then_some(MetaObject(meta));
    success
}

fn failure(tool: &DynTool, error: &ToolError) -> CallToolResult {
    let mut failure = CallToolResult::error(vec![ContentBlock::text(error.to_string())]);
    let Some(data) = error.data().filter(|_| sends_data(tool)) else { return failure };
    if output_schema(tool).is_some() {
        // Some clients hold even a failure's structured content to the output schema.
        failure.meta = Some(MetaObject(Map::from_iter([(ERROR_DATA.into(), data.clone())])));
    } else {
        // Some clients show the model the structured content alone, so it has to name the error.
        let mut fields = data
            .as_object()
            .cloned()
            .unwrap_or_else(|| Map::from_iter([("data".into(), data.clone())]));
        fields.entry("error").or_insert_with(|| error.to_string().into());
        failure.structured_content = Some(fields.into());
    }
    failure
}

fn data(tool: &DynTool, output: &ToolOutput) -> Option<Value> {
    if !sends_data(tool) {
        None
    } else if output_schema(tool).is_some() {
        // Clients insist on the data, and a hand-written `call` can return only its JSON.
        output.shown_data().or_else(|| serde_json::from_str(output.text()).ok())
    } else if output.cut_notice().is_some() {
        // A client may show only the data, and only an object can say that it is cut.
        output.shown_data().filter(Value::is_object)
    } else {
        output.shown_data().filter(|data| !data.is_string() && !data.is_null())
    }
}

fn content(output: &ToolOutput) -> Vec<ContentBlock> {
    let block = |content| match content {
        Content::Text(text) => ContentBlock::text(text),
        Content::Image(image) => ContentBlock::image(image.to_base64(), image.media_type()),
        Content::Attachment(file) => attachment(file),
        Content::Link(target) => link(target),
    };
    let blocks: Vec<_> = output.content().into_iter().map(block).collect();
    if blocks.is_empty() { vec![ContentBlock::text("")] } else { blocks }
}

fn link(link: &ResourceLink) -> ContentBlock {
    let mut resource = Resource::new(link.uri(), link.name());
    resource.description = link.description().map(str::to_owned);
    resource.mime_type = link.media_type().map(str::to_owned);
    ContentBlock::resource_link(resource)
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
