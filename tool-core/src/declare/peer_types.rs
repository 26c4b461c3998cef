//! The types of rmcp and rig, in the signature of a tool that is being moved from there.
//!
//! They have serde's traits, so they would compile and mean something else: a failure would be a
//! success, and each argument would be nested under one key. They are known by name and read as
//! JSON, so that this holds with any version and with no feature.

use std::any::type_name;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::__private::mcp_result::{Reader, outcome};
use crate::{ToolError, ToolOutput};

pub(super) const RMCP_PARAMETERS: &str = "rmcp::handler::server::wrapper::parameters::Parameters<";

#[inline]
pub fn is_rmcp_parameters<T>() -> bool {
    type_name::<T>().starts_with(RMCP_PARAMETERS)
}

/// What such a tool returns in place of data.
#[derive(Clone, Copy)]
pub(super) enum PeerResult {
    Complete,
    Content,
    Error,
    InputRequired,
    RigOutput,
}

impl PeerResult {
    #[inline]
    pub fn of<T>() -> Option<Self> {
        match type_name::<T>() {
            "rmcp::model::CallToolResult" => Some(Self::Complete),
            "rmcp::model::content::ContentBlock"
            | "alloc::vec::Vec<rmcp::model::content::ContentBlock>" => Some(Self::Content),
            "rmcp::model::ErrorData" => Some(Self::Error),
            "rmcp::model::mrtr::InputRequiredResult" => Some(Self::InputRequired),
            "rig_core::tool::output::ToolOutput" => Some(Self::RigOutput),
            _ => None,
        }
    }

    pub fn read(self, returned: &impl Serialize) -> Result<ToolOutput, ToolError> {
        let returned = ToolOutput::json(returned)?.data().unwrap_or_default();
        match self {
            Self::Complete => outcome(returned, Reader::McpClient),
            Self::Content => outcome(json!({"content": returned}), Reader::McpClient),
            Self::Error => {
                let (code, message) = (&returned["code"], returned["message"].as_str());
                Err(format!("{code}: {}", message.unwrap_or_default()).into())
            }
            Self::InputRequired => Err(ToolError::from(
                "this tool returned rmcp's `InputRequiredResult`, which a registry cannot pass on; its author has to ask with `Context::ask`",
            )),
            Self::RigOutput => match returned.as_array().map_or(&[][..], Vec::as_slice) {
                [block] if block["type"] == "json" => ToolOutput::json(&block["value"]),
                blocks => {
                    let content: Value = blocks.iter().map(rig_block_for_mcp).collect();
                    outcome(json!({"content": content}), Reader::McpClient)
                }
            },
        }
    }
}

fn rig_block_for_mcp(block: &Value) -> Value {
    let (kind, source) = (block["data"]["type"].as_str(), &block["data"]["value"]);
    let image = |base64: Value| {
        let media_type = format!("image/{}", block["media_type"].as_str().unwrap_or("png"));
        json!({"type": "image", "data": base64, "mimeType": media_type.replace("svg", "svg+xml")})
    };
    match kind {
        Some("base64") => image(source.clone()),
        Some("raw") => image(STANDARD.encode(Vec::deserialize(source).unwrap_or_default()).into()),
        Some("url") => json!({"type": "resource_link", "uri": source}),
        _ if block["type"] == "json" => block["value"].to_string().into(),
        _ => block.clone(),
    }
}
