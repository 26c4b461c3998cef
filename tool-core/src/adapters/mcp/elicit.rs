//! A tool's questions as MCP's elicitation.

use serde_json::json;
use uuid::Uuid;

use super::client::Client;
use crate::{Answer, Question, ToolError};

pub(super) async fn ask(client: Client, question: Question) -> Result<Answer, ToolError> {
    let mut params = json!({"message": question.message()});
    if let Some(schema) = question.schema() {
        params["requestedSchema"] = schema.clone();
    } else {
        params["mode"] = "url".into();
        params["url"] = question.link().into();
        // Only earlier revisions have it, and it would make each round's question a new one.
        if client.round().is_none() {
            params["elicitationId"] = Uuid::new_v4().to_string().into();
        }
    }
    let mut result = match client.ask_under(None, "elicitation/create", params).await {
        Err(error) if error.code() == Client::UNSUPPORTED => {
            return Err(ToolError::new(ToolError::CANNOT_ASK, error.message()));
        }
        outcome => outcome?,
    };
    match result["action"].as_str() {
        Some("accept") => Ok(Answer::Accept(result["content"].take())),
        Some("decline") => Ok(Answer::Decline),
        Some("cancel") => Ok(Answer::Cancel),
        _ => Err(ToolError::new(
            Client::FAILED,
            "the client's answer to a question has no `action` of accept, decline or cancel",
        )),
    }
}
