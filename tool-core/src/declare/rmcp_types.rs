//! rmcp's types in the signature of a tool that is being moved from rmcp.
//!
//! They have serde's traits, so they would compile and mean something else: a failure would be a
//! success, and each argument would be nested under one key. They are known by name and read as
//! JSON, so that this holds with any version of rmcp and with no feature.

use std::any::type_name;

use serde::Serialize;
use serde_json::json;

use crate::__private::mcp_result::{Reader, outcome};
use crate::{ToolError, ToolOutput};

pub(super) const RMCP_PARAMETERS: &str = "rmcp::handler::server::wrapper::parameters::Parameters<";

#[inline]
pub fn is_rmcp_parameters<T>() -> bool {
    type_name::<T>().starts_with(RMCP_PARAMETERS)
}

/// What an rmcp tool returns in place of data.
#[derive(Clone, Copy)]
pub(super) enum RmcpResult {
    Complete,
    Content,
    Error,
    InputRequired,
}

impl RmcpResult {
    #[inline]
    pub fn of<T>() -> Option<Self> {
        match type_name::<T>() {
            "rmcp::model::CallToolResult" => Some(Self::Complete),
            "rmcp::model::content::ContentBlock"
            | "alloc::vec::Vec<rmcp::model::content::ContentBlock>" => Some(Self::Content),
            "rmcp::model::ErrorData" => Some(Self::Error),
            "rmcp::model::mrtr::InputRequiredResult" => Some(Self::InputRequired),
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
        }
    }
}
