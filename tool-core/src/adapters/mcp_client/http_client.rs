//! rmcp's HTTP client, with the answers that it would lose taken to their requests.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;

use futures_util::stream::{BoxStream, StreamExt, TryStreamExt};
use reqwest::header::{HeaderName, HeaderValue};
use reqwest::{StatusCode, retry};
use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ErrorCode, JsonRpcMessage, RequestId};
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse as Response,
};
use sse_stream::Sse;

use super::message::{self, explain_refusal};
use super::redirect::following;

pub(super) type HttpError = StreamableHttpError<reqwest::Error>;
type Events = BoxStream<'static, Result<Sse, SseError>>;
type Headers = HashMap<HeaderName, HeaderValue>;

tokio::task_local! {
    static STATUS: Cell<Option<StatusCode>>;
}

/// Retries nothing. It is where a status can be seen, which rmcp drops if the body is JSON-RPC.
pub(super) fn noting_status(host: String) -> retry::Builder {
    retry::for_host(host).classify_fn(|exchange| {
        let _is_no_post = STATUS.try_with(|status| status.set(exchange.status()));
        exchange.success()
    })
}

#[derive(Clone)]
pub(super) struct HttpClient(pub reqwest::Client);

impl StreamableHttpClient for HttpClient {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<Response, HttpError> {
        let (request, has_session) = (request_after_handshake(&message), session.is_some());
        let post = |uri| {
            self.0.post_message(
                uri,
                message.clone(),
                session.clone(),
                token.clone(),
                headers.clone(),
            )
        };
        let posting = async { (following(uri, post).await, STATUS.with(Cell::get)) };
        let (response, status) = STATUS.scope(Cell::new(None), posting).await;
        match response? {
            _ if status == Some(StatusCode::PAYLOAD_TOO_LARGE) => {
                Err(HttpError::UnexpectedServerResponse("HTTP 413".into()))
            }
            Response::Sse(events, session) => Ok(Response::Sse(readable(events), session)),
            Response::Json(JsonRpcMessage::Error(refusal), _)
                if has_session && is_about_the_session(&refusal.error) =>
            {
                Err(HttpError::SessionExpired)
            }
            // An error without the request's id would reach no call.
            Response::Json(JsonRpcMessage::Error(refusal), _)
                if request.is_some() && refusal.id != request =>
            {
                let error = refusal.error;
                if error.code == ErrorCode::HEADER_MISMATCH {
                    return Ok(Response::Json(JsonRpcMessage::error(error, request), None));
                }
                Err(HttpError::UnexpectedServerResponse(explain_refusal(&error).into()))
            }
            response => Ok(response),
        }
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<Events, HttpError> {
        let get = |uri| {
            self.0.get_stream(
                uri,
                session.clone(),
                last_event.clone(),
                token.clone(),
                headers.clone(),
            )
        };
        following(uri, get).await.map(readable)
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<(), HttpError> {
        let delete =
            |uri| self.0.delete_session(uri, session.clone(), token.clone(), headers.clone());
        following(uri, delete).await
    }
}

/// rmcp reads the errors of a handshake itself, to choose the revision.
fn request_after_handshake(message: &ClientJsonRpcMessage) -> Option<RequestId> {
    let JsonRpcMessage::Request(sent) = message else { return None };
    match sent.request {
        ClientRequest::DiscoverRequest(_) | ClientRequest::InitializeRequest(_) => None,
        _ => Some(sent.id.clone()),
    }
}

/// After a restart, servers on the TypeScript SDK refuse an old session in these words, with the
/// status 400 where the protocol has 404. The request has not reached a tool.
fn is_about_the_session(error: &ErrorData) -> bool {
    let wordings = ["Bad Request: No valid session ID", "Bad Request: Server not initialized"];
    error.code.0 == -32000 && wordings.iter().any(|wording| error.message.starts_with(wording))
}

fn readable(events: Events) -> Events {
    let repair = |mut event: Sse| {
        event.data = event.data.and_then(|data| message::readable(&data).map(Into::into));
        event
    };
    events.map_ok(repair).boxed()
}
