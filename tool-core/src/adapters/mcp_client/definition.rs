//! A server's definition of a tool as one of ours. An odd part is ignored, and the rest is used.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::call::RemoteTool;
use super::config::ServerConfig;
use crate::{DynTool, Hints, Icon};

/// The size of one definition. A model is sent it with every request.
const MAX_BYTES: usize = 1 << 20;

pub(super) fn tool(
    name: String,
    definition: &Value,
    remote: RemoteTool,
    config: &ServerConfig,
) -> Result<DynTool, String> {
    if definition.to_string().len() > MAX_BYTES {
        return Err("its definition is over the limit of 1 MiB".into());
    }
    let title = text(&definition["title"]).or(text(&definition["annotations"]["title"]));
    // Some providers refuse a tool without a description.
    let description = text(&definition["description"]).or(title).or(text(&definition["name"]));
    let (schema, remote) = (definition["inputSchema"].clone(), Arc::new(remote));
    let call = move |arguments, cx| Arc::clone(&remote).call(arguments, cx);

    let mut tool = DynTool::forwarding(name, description.unwrap_or_default(), schema, call);
    tool = tool.with_tag(&config.name).with_tag("mcp");
    tool = title.into_iter().fold(tool, DynTool::with_title);
    tool = config.call_timeout.into_iter().fold(tool, DynTool::with_timeout);
    if config.is_trusted {
        tool = tool.with_hints(hints(&definition["annotations"]));
    }
    if definition["outputSchema"].is_object() {
        tool = tool.with_output_schema(definition["outputSchema"].clone());
    }
    let icons = definition["icons"].as_array().into_iter().flatten();
    tool = icons.filter_map(|icon| Icon::deserialize(icon).ok()).fold(tool, DynTool::with_icon);
    let meta = definition["_meta"].as_object().into_iter().flatten();
    Ok(meta.fold(tool, |tool, (key, value)| tool.with_meta(key, value.clone())))
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.trim().is_empty())
}

fn hints(annotations: &Value) -> Hints {
    let (cautious, hint) = (Hints::new(), |name: &str| annotations[name].as_bool());
    cautious
        .with_read_only(hint("readOnlyHint").unwrap_or(cautious.read_only()))
        .with_destructive(hint("destructiveHint").unwrap_or(cautious.destructive()))
        .with_idempotent(hint("idempotentHint").unwrap_or(cautious.idempotent()))
        .with_open_world(hint("openWorldHint").unwrap_or(cautious.open_world()))
}
