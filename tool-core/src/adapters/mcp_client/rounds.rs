//! The messages of one call: its request, and one more for each round of questions.

use std::time::Duration;

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientRequest, ErrorCode, InputResponses,
};
use rmcp::{ErrorData, ServiceError};
use serde_json::{Map, Value};
use tokio::time::sleep;

use super::connection::{Connection, explain};
use super::handler::ELICIT;
use super::message::UNREADABLE;
use super::routing::Mailbox;
use super::status::Server;
use super::{elicit, http, listing};
use crate::ToolError;
use crate::tool::wording::clip;

const MAX_ROUNDS: usize = 20;

/// A round without a question means that the server is not ready. The wait before the next one
/// doubles between these bounds.
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// The server's final result. A request is repeated only when the server asks for that.
pub(super) async fn call(
    server: Server,
    mut params: CallToolRequestParams,
    meta: Map<String, Value>,
    mailbox: Mailbox,
) -> Result<Value, ToolError> {
    let mut pause = FIRST_PAUSE;
    for _ in 0..MAX_ROUNDS {
        let connection = server.connection().await?;
        let answer = round(&connection, &params, &meta, &mailbox).await;
        let result = answer.map_err(|error| match (&error, connection.signals.fault.get()) {
            (ServiceError::TransportClosed, Some(fault)) => unknown_outcome(&server, fault),
            _ => failure(&server, &error),
        })?;
        match result["resultType"].as_str() {
            None | Some("complete") if result.is_object() => return Ok(result),
            Some("input_required") => {
                params.input_responses = answers(&result["inputRequests"], &mailbox).await?;
                params.request_state = result["requestState"].as_str().map(str::to_owned);
                if params.input_responses.is_none() {
                    sleep(pause).await;
                    pause = (pause * 2).min(LONGEST_PAUSE);
                }
            }
            _ => {
                let reason = format!("its answer is no result: {}", clip(&result.to_string()));
                return Err(unknown_outcome(&server, &reason));
            }
        }
    }
    Err(format!("the server still asked for input after {MAX_ROUNDS} rounds; tell the user").into())
}

async fn round(
    connection: &Connection,
    params: &CallToolRequestParams,
    meta: &Map<String, Value>,
    mailbox: &Mailbox,
) -> Result<Value, ServiceError> {
    let send = || {
        let mut request = CallToolRequest::new(params.clone());
        request.extensions.insert(mailbox.clone());
        connection.request(ClientRequest::CallToolRequest(request), meta.clone())
    };
    match send().await {
        // The tool's schema has changed. rmcp makes the headers from the last list that it saw.
        Err(ServiceError::McpError(error))
            if error.code == ErrorCode::HEADER_MISMATCH && connection.is_modern() =>
        {
            listing::list(connection).await.map_err(|_| ServiceError::McpError(error))?;
            connection.signals.list_changed.notify_one();
            send().await
        }
        answer => answer,
    }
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
        ServiceError::TransportSend(cause) if http::is_too_large(cause) => {
            let message = format!(
                "the call did not run, because it is too large for the MCP server `{}` (HTTP 413); send less",
                server.name
            );
            ToolError::new(ToolError::INVALID_INPUT, message)
        }
        ServiceError::TransportSend(cause) if http::was_not_delivered(cause) => {
            server.unavailable(&explain(error))
        }
        _ => unknown_outcome(server, &explain(error)),
    }
}

fn refusal(error: &ErrorData) -> ToolError {
    let data = error.data.as_ref().unwrap_or(&Value::Null);
    if data["requiredCapabilities"].get("elicitation").is_some() {
        let message =
            "the tool has a question for the user, who cannot be asked from here; try another way";
        return ToolError::new(ToolError::CANNOT_ASK, message);
    }
    let code = match error.code {
        ErrorCode::INVALID_PARAMS => ToolError::INVALID_INPUT,
        _ => ToolError::TOOL_ERROR,
    };
    // In 2025-11-25, an error can name pages to visit first. A model is shown only the text.
    let pages = data["elicitations"].as_array();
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
