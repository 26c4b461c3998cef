//! Takes HTTP requests to rmcp, within the budget and for the right caller.

use std::convert::Infallible;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use http::header::{AUTHORIZATION, HeaderValue};
use http::{Method, Request, Response, StatusCode, Uri};
use http_body::Body;
use http_body_util::{BodyExt, Full};
use rmcp::ErrorData;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::body::HttpBody;
use super::heartbeat;
use super::intake::Message;
use super::refusal::Refusal;
use super::sessions::{RESUME_WINDOW, Sessions};
use crate::adapters::mcp::attached::SESSION_HEADER;
use crate::adapters::mcp::caller::Caller;
use crate::adapters::mcp::handler::Handler;
use crate::adapters::mcp::lines::oversized;
use crate::adapters::mcp::reservation::Reservation;
use crate::adapters::mcp::server::Server;

const LOOPBACK_HOSTS: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

/// A session keeps what its client said in `initialize`.
const MAX_HANDSHAKE_BYTES: usize = 256 << 10;

/// A tower service that speaks MCP's Streamable HTTP. [`Server::http_service`] makes one.
///
/// Against DNS rebinding, it refuses a request whose `Host` or `Origin` is neither a loopback name
/// nor allowed. It authenticates nobody: put a layer in front for that. The layer can say who is
/// asking by putting a [`Context`](crate::Context) into the request's extensions, whose values the
/// call then gets beside the server's. Of two values of one type, the request's wins.
///
/// A session belongs to the [`Principal`](crate::mcp::Principal) who opened it, or without one to
/// the holder of the `Authorization` header. For anyone else it does not exist.
#[derive(Clone)]
pub struct HttpService {
    server: Arc<Server>,
    config: StreamableHttpServerConfig,
    sessions: Arc<Sessions>,
}

impl Server {
    /// A tower service that speaks Streamable HTTP, at whichever path it is mounted on.
    pub fn http_service(&self) -> HttpService {
        let config = StreamableHttpServerConfig::default()
            .with_allowed_hosts(LOOPBACK_HOSTS)
            .with_allowed_origins(LOOPBACK_HOSTS.map(|host| format!("http://{host}:*")))
            .with_json_response(true)
            .with_max_request_body_bytes(self.max_message_bytes())
            .with_cancellation_token(self.close_connections.child_token());
        let sessions = Sessions::new(self.budget.max_sessions).into();
        HttpService { server: self.clone().into(), config, sessions }
    }
}

impl HttpService {
    /// Also answers requests for this `HOST` on any port, or for this `HOST:PORT`.
    #[must_use]
    pub fn with_allowed_host(mut self, host: impl Into<String>) -> Self {
        self.config.allowed_hosts.push(host.into());
        self
    }

    /// Also answers pages from this origin, such as `https://app.example.com`. A browser needs CORS
    /// headers too, which a layer can add.
    #[must_use]
    pub fn with_allowed_origin(mut self, origin: impl Into<String>) -> Self {
        let origin = origin.into();
        self.config.allowed_origins.push(with_default_port(&origin).unwrap_or(origin));
        self
    }

    /// Keeps no session for clients before 2026-07-28, so that any replica can answer any request.
    /// Such a client then cancels a call only by closing its connection, and gets neither requests
    /// nor log messages from a tool.
    #[must_use]
    pub fn without_sessions(mut self) -> Self {
        self.config.legacy_session_mode = false;
        self
    }

    async fn answer(self, request: Request<impl Body>) -> Result<Response<HttpBody>, Refusal> {
        let (Self { server, config, sessions }, (mut head, body)) = (self, request.into_parts());
        let from_layer = head.extensions.get::<crate::Context>().cloned();
        let authorization = head.headers.get(AUTHORIZATION).map(HeaderValue::as_bytes);
        let caller = Caller::new(from_layer.as_ref(), authorization);
        if !config.legacy_session_mode {
            // The handler takes this header as proof of a session.
            head.headers.remove(SESSION_HEADER);
        }
        let session = sessions.enter(&mut head.headers, caller);

        let budget = &server.budget;
        let mut message =
            Message::read(body, config.max_request_body_bytes, budget, caller).await?;
        let response_kept = if session.is_some() { RESUME_WINDOW } else { Duration::ZERO };
        let is_call = message.is_call();
        let charge = message.charge.take_if(|_| is_call);
        let reservation = charge.map(|charge| Reservation::new(budget, charge, response_kept));
        if let Some(reservation) = &reservation {
            head.extensions.insert(Arc::clone(reservation));
        }
        if let Some(arguments) = message.raw_arguments.take() {
            head.extensions.insert(arguments);
        }

        let opens_session = config.legacy_session_mode
            && message.method == "initialize"
            && !head.headers.contains_key(SESSION_HEADER);
        let ends_session = head.method == Method::DELETE;
        let id = opens_session.then(|| message.id()).flatten();
        if opens_session && message.json.len() > MAX_HANDSHAKE_BYTES {
            let error = oversized(MAX_HANDSHAKE_BYTES);
            return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, error, id));
        }
        let new_handler = move || Ok(Handler::new(Arc::clone(&server), from_layer.clone()));
        let rmcp = StreamableHttpService::new(new_handler, Arc::clone(&sessions.manager), config);
        let request = Request::from_parts(head, Full::new(Bytes::from(message.json)));
        let handling = async move { rmcp.handle(request).await.map(BodyExt::boxed_unsync) };
        let mut response = if opens_session {
            // In a task, so that a disconnect leaves no session without an owner.
            let opening =
                tokio::spawn(async move { sessions.open(caller, Box::pin(handling)).await });
            let opened = opening
                .await
                .map_err(|_| ErrorData::internal_error("the server is stopping; try again", None));
            let refusal = |error| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, error, id);
            opened.flatten().map_err(refusal)?
        } else if is_call {
            heartbeat::until(handling).await
        } else {
            handling.await
        };
        // The official Python client reports rmcp's 202 as a failure.
        if ends_session && response.status() == StatusCode::ACCEPTED {
            *response.status_mut() = StatusCode::NO_CONTENT;
        }
        Ok(response.map(|body| HttpBody::new(body, reservation, session)))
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

impl fmt::Debug for HttpService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpService")
            .field("allowed_hosts", &self.config.allowed_hosts)
            .field("allowed_origins", &self.config.allowed_origins)
            .finish_non_exhaustive()
    }
}
