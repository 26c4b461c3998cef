//! The transport over Streamable HTTP, as a tower service.

mod body;
mod intake;
mod sessions;

use std::convert::Infallible;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_TYPE, HeaderValue, RETRY_AFTER};
use http::{Method, Request, Response, StatusCode, Uri};
use http_body::Body;
use http_body_util::Full;
use rmcp::ErrorData;
use rmcp::model::{RequestId, ServerJsonRpcMessage};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

pub use self::body::HttpBody;
use self::intake::Message;
use self::sessions::{RESUME_WINDOW, Sessions};
use super::Server;
use super::budget::Usage;
use super::handler::Handler;
use super::lines::oversized;

pub(super) const SESSION_HEADER: &str = "mcp-session-id";

const LOOPBACK_HOSTS: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

/// A session keeps what its client said in `initialize`.
const MAX_HANDSHAKE_BYTES: usize = 256 << 10;

/// A tower service that speaks MCP's Streamable HTTP. [`Server::http_service`] makes one.
///
/// Against DNS rebinding, it refuses a request whose `Host` or `Origin` is neither a loopback name
/// nor allowed. It authenticates nobody: put a layer in front for that. The layer can say who is
/// asking by putting a [`Context`](crate::Context) into the request's extensions, whose values the
/// call then gets beside the server's. Of two values of one type, the request's wins.
#[derive(Clone)]
pub struct HttpService {
    inner: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Arc<Sessions>,
    usage: Arc<Usage>,
}

impl HttpService {
    pub(super) fn new(server: &Server) -> Self {
        let config = StreamableHttpServerConfig::default()
            .with_allowed_hosts(LOOPBACK_HOSTS)
            .with_allowed_origins(LOOPBACK_HOSTS.map(|host| format!("http://{host}:*")))
            .with_json_response(true)
            .with_max_request_body_bytes(server.max_message_bytes())
            .with_cancellation_token(server.close_connections.child_token());
        let (handler, sessions) = (Handler::new(server), Sessions::new(server.usage.max_sessions));
        let new_handler = move || Ok(handler.for_another_client());
        let inner = StreamableHttpService::new(new_handler, Arc::clone(&sessions.manager), config);
        Self { inner, sessions: sessions.into(), usage: Arc::clone(&server.usage) }
    }

    /// Also answers requests for this `HOST` on any port, or for this `HOST:PORT`.
    #[must_use]
    pub fn with_allowed_host(mut self, host: impl Into<String>) -> Self {
        self.inner.config.allowed_hosts.push(host.into());
        self
    }

    /// Also answers pages from this origin, such as `https://app.example.com`. A browser needs CORS
    /// headers too, which a layer can add.
    #[must_use]
    pub fn with_allowed_origin(mut self, origin: impl Into<String>) -> Self {
        let origin = origin.into();
        self.inner.config.allowed_origins.push(with_default_port(&origin).unwrap_or(origin));
        self
    }

    /// Keeps no session for clients before 2026-07-28, so that any replica can answer any request.
    /// Such a client then cancels a call only by closing its connection, and gets neither requests
    /// nor log messages from a tool.
    #[must_use]
    pub fn without_sessions(mut self) -> Self {
        self.inner.config.legacy_session_mode = false;
        self
    }

    async fn answer(self, request: Request<impl Body>) -> Result<Response<HttpBody>, Refusal> {
        let (config, (mut head, body)) = (&self.inner.config, request.into_parts());
        if !config.legacy_session_mode {
            // The handler takes this header as proof of a session.
            head.headers.remove(SESSION_HEADER);
        }
        let visit = self.sessions.visit(&head.headers);
        let mut message = Message::read(body, config.max_request_body_bytes, &self.usage).await?;
        let answer_kept = if visit.is_some() { RESUME_WINDOW } else { Duration::ZERO };
        let is_call = message.is_call();
        let charge = message.charge.take_if(|_| is_call);
        let ticket = charge.map(|charge| self.usage.ticket(charge, answer_kept));
        if let Some(ticket) = &ticket {
            head.extensions.insert(Arc::clone(ticket));
        }
        if let Some(arguments) = message.odd_arguments.take() {
            head.extensions.insert(arguments);
        }

        let opens_session = config.legacy_session_mode && message.method == "initialize";
        let ends_session = head.method == Method::DELETE;
        let (id, length) = (opens_session.then(|| message.id()).flatten(), message.json.len());
        let handling =
            self.inner.handle(Request::from_parts(head, Full::new(Bytes::from(message.json))));
        let mut response = if !opens_session {
            handling.await
        } else if length > MAX_HANDSHAKE_BYTES {
            return Err(Refusal::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                oversized(MAX_HANDSHAKE_BYTES),
                id,
            ));
        } else {
            let full = |error| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, error, id);
            Box::pin(self.sessions.open(handling)).await.map_err(full)?
        };
        // The official Python client reports rmcp's 202 as a failure.
        if ends_session && response.status() == StatusCode::ACCEPTED {
            *response.status_mut() = StatusCode::NO_CONTENT;
        }
        Ok(response.map(|body| HttpBody::new(body, ticket, visit)))
    }
}

/// rmcp takes an origin without a port to mean every port.
fn with_default_port(origin: &str) -> Option<String> {
    let uri: Uri = origin.parse().ok()?;
    let (scheme, host) = (uri.scheme_str()?, uri.host()?);
    let port = match scheme {
        "http" => 80,
        "https" => 443,
        _ => return None,
    };
    (uri.authority()? == host).then(|| format!("{scheme}://{host}:{port}"))
}

impl<B> tower_service::Service<Request<B>> for HttpService
where
    B: Body<Data: Send, Error: fmt::Display> + Send + 'static,
{
    type Response = Response<HttpBody>;
    type Error = Infallible;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, Infallible>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let answer = self.clone().answer(request);
        Box::pin(async { Ok(answer.await.unwrap_or_else(Refusal::into_response)) })
    }
}

/// The answer to a request that does not get as far as rmcp.
struct Refusal {
    status: StatusCode,
    json: String,
}

impl Refusal {
    fn new(status: StatusCode, error: ErrorData, id: Option<RequestId>) -> Self {
        Self { status, json: serde_json::json!(ServerJsonRpcMessage::error(error, id)).to_string() }
    }

    fn into_response(self) -> Response<HttpBody> {
        let mut response = Response::new(HttpBody::new(Full::from(self.json), None, None));
        *response.status_mut() = self.status;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if self.status == StatusCode::SERVICE_UNAVAILABLE {
            response.headers_mut().insert(RETRY_AFTER, HeaderValue::from_static("30"));
        }
        response
    }
}

impl fmt::Debug for HttpService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpService")
            .field("allowed_hosts", &self.inner.config.allowed_hosts)
            .field("allowed_origins", &self.inner.config.allowed_origins)
            .finish_non_exhaustive()
    }
}
