//! The messages of one call: its request, and one more for each round of questions.

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientRequest, ErrorCode, InputResponses,
};
use rmcp::{ErrorData, ServiceError};
use serde_json::Value;

use super::connection::explain;
use super::message::UNREADABLE;
use super::routing::{ELICIT, Mailbox};
use super::status::Server;
use super::{elicit, http};
use crate::ToolError;
use crate::tool::wording::clip;

const MAX_ROUNDS: usize = 20;

/// The server's final result. A request is repeated only when the server asks for that.
pub(super) async fn call(
    server: Server,
    mut params: CallToolRequestParams,
    mailbox: Mailbox,
) -> Result<Value, ToolError> {
    for _ in 0..MAX_ROUNDS {
        let connection = server.connection().await?;
        let mut request = CallToolRequest::new(params.clone());
        request.extensions.insert(mailbox.clone());
        let answer = connection.request(ClientRequest::CallToolRequest(request)).await;
        let result = answer.map_err(|error| failure(&server, &error))?;
        match result["resultType"].as_str() {
            None | Some("complete") if result.is_object() => return Ok(result),
            Some("input_required") => {
                params.input_responses = answers(&result["inputRequests"], &mailbox).await?;
                params.request_state = result["requestState"].as_str().map(str::to_owned);
            }
            _ => {
                let reason = format!("its answer is no result: {}", clip(&result.to_string()));
                return Err(unknown_outcome(&server, &reason));
            }
        }
    }
    Err(format!("the server still asked for input after {MAX_ROUNDS} rounds; tell the user").into())
}

async fn answers(requests: &Value, mailbox: &Mailbox) -> Result<Option<InputResponses>, ToolError> {
    let mut answers = InputResponses::new();
    for (key, request) in requests.as_object().into_iter().flatten() {
        if request["method"] != ELICIT {
            let method = request["method"].to_string();
            return Err(format!(
                "the tool needs {}, which this client does not offer; go on without the tool",
                clip(&method)
            )
            .into());
        }
        let answer = mailbox.ask(request["params"].clone()).await;
        answers.extend(answer.map(|answer| (key.clone(), answer)));
    }
    Ok(Some(answers).filter(|answers| !answers.is_empty()))
}

fn failure(server: &Server, error: &ServiceError) -> ToolError {
    match error {
        ServiceError::McpError(error) if error.code != UNREADABLE => refusal(error),
        ServiceError::TransportSend(cause) if http::was_not_delivered(cause) => {
            server.unavailable(&explain(error))
        }
        _ => unknown_outcome(server, &explain(error)),
    }
}

fn refusal(error: &ErrorData) -> ToolError {
    let code = match error.code {
        ErrorCode::INVALID_PARAMS => ToolError::INVALID_INPUT,
        _ => ToolError::TOOL_ERROR,
    };
    // In 2025-11-25, an error can name pages to visit first. A model is shown only the text.
    let pages = error.data.as_ref().and_then(|data| data["elicitations"].as_array());
    let visits = pages.into_iter().flatten().filter_map(|page| {
        let (url, reason) = (elicit::web_page(page)?, page["message"].as_str().unwrap_or_default());
        Some(format!("\nAsk the user to open {url} before you call again. {reason}"))
    });
    // The conversion masks credentials, as it does for the text of a failed result.
    let message =
        ToolError::from(&*error.message).message().to_owned() + &visits.collect::<String>();
    let failure = ToolError::new(code, message);
    error.data.clone().into_iter().fold(failure, ToolError::with_data)
}

pub(super) fn unknown_outcome(server: &Server, reason: &str) -> ToolError {
    let message = format!(
        "the MCP server `{}` gave no result: {reason}. The call may have had its effect, so check that before you repeat it",
        server.name
    );
    ToolError::new(ToolError::UNKNOWN_OUTCOME, message)
}
