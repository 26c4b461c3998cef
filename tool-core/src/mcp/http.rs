//! The transport over Streamable HTTP, as a tower service.

use std::convert::Infallible;
use std::fmt;
use std::pin::{Pin, pin};
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::{BufMut, Bytes};
use http::{Method, Request, Response, StatusCode, Uri};
use http_body::{Body, Frame, SizeHint};
use http_body_util::{BodyExt, Full};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::Server;
use super::handler::Handler;
use super::odd_arguments::OddArguments;

pub(super) const SESSION_HEADER: &str = "mcp-session-id";

const LOOPBACK_HOSTS: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

/// A person may leave a conversation for a while, and few clients recover from a lost session.
const SESSION_IDLE_LIMIT: Duration = Duration::from_hours(1);

/// A session holds each answer this long, for a client that reconnects after the advised 3 s. rmcp
/// walks all that it holds on every message, so its default of a minute slows a busy session.
const RESUME_WINDOW: Duration = Duration::from_secs(5);

/// A tower service that speaks MCP's Streamable HTTP. [`Server::http_service`] makes one.
///
/// Against DNS rebinding, it refuses a request whose `Host` or `Origin` is neither a loopback name
/// nor allowed. It authenticates nobody: put a layer in front for that. The layer can say who is
/// asking by putting a [`Context`](crate::Context) into the request's extensions, whose values the
/// call then gets beside the server's. Of two values of one type, the request's wins.
#[derive(Clone)]
pub struct HttpService(StreamableHttpService<Handler, LocalSessionManager>);

impl HttpService {
    pub(super) fn new(server: &Server) -> Self {
        let config = StreamableHttpServerConfig::default()
            .with_allowed_hosts(LOOPBACK_HOSTS)
            .with_allowed_origins(LOOPBACK_HOSTS.map(|host| format!("http://{host}:*")))
            .with_json_response(true)
            .with_max_request_body_bytes(server.max_message_bytes())
            .with_cancellation_token(server.close_connections.child_token());
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(SESSION_IDLE_LIMIT);
        sessions.session_config.completed_cache_ttl = RESUME_WINDOW;
        let handler = Handler::new(server);
        Self(StreamableHttpService::new(
            move || Ok(handler.for_another_client()),
            sessions.into(),
            config,
        ))
    }

    /// Also answers requests for this `HOST` on any port, or for this `HOST:PORT`.
    #[must_use]
    pub fn with_allowed_host(mut self, host: impl Into<String>) -> Self {
        self.0.config.allowed_hosts.push(host.into());
        self
    }

    /// Also answers pages from this origin, such as `https://app.example.com`. A browser needs CORS
    /// headers too, which a layer can add.
    #[must_use]
    pub fn with_allowed_origin(mut self, origin: impl Into<String>) -> Self {
        let origin = origin.into();
        self.0.config.allowed_origins.push(with_default_port(&origin).unwrap_or(origin));
        self
    }

    /// Keeps no session for clients before 2026-07-28, so that any replica can answer any request.
    /// Such a client then cancels a call only by closing its connection, and gets neither requests
    /// nor log messages from a tool.
    #[must_use]
    pub fn without_sessions(mut self) -> Self {
        self.0.config.legacy_session_mode = false;
        self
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

    fn call(&mut self, mut request: Request<B>) -> Self::Future {
        let ends_session = request.method() == Method::DELETE;
        if !self.0.config.legacy_session_mode {
            // The handler takes this header as proof of a session.
            request.headers_mut().remove(SESSION_HEADER);
        }
        let service = self.0.clone();
        Box::pin(async move {
            let request = buffered(request, service.config.max_request_body_bytes).await;
            let mut response = service.handle(request).await;
            // The official Python client reports rmcp's 202 as a failure.
            if ends_session && response.status() == StatusCode::ACCEPTED {
                *response.status_mut() = StatusCode::NO_CONTENT;
            }
            Ok(response.map(|body| HttpBody(Box::pin(body))))
        })
    }
}

/// Reads the body, to take odd arguments out of it. rmcp refuses one that is too long or broke off.
async fn buffered<B: Body>(request: Request<B>, limit: usize) -> Request<Full<Bytes>> {
    let (mut head, body) = request.into_parts();
    let (mut body, mut json) = (pin!(body), Vec::new());
    while json.len() <= limit {
        match body.frame().await {
            Some(Ok(frame)) => frame.into_data().into_iter().for_each(|data| json.put(data)),
            Some(Err(_)) => return Request::from_parts(head, Full::default()),
            None => {
                if let Some((arguments, rest)) = OddArguments::split_off(&json) {
                    head.extensions.insert(arguments);
                    json = rest.to_string().into();
                }
                break;
            }
        }
    }
    Request::from_parts(head, json.into())
}

impl fmt::Debug for HttpService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpService")
            .field("allowed_hosts", &self.0.config.allowed_hosts)
            .field("allowed_origins", &self.0.config.allowed_origins)
            .finish_non_exhaustive()
    }
}

/// The body of an [`HttpService`]'s response: one message, or a stream of events.
pub struct HttpBody(Pin<Box<dyn Body<Data = Bytes, Error = Infallible> + Send>>);

impl Body for HttpBody {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        task: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        self.0.as_mut().poll_frame(task)
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}

impl fmt::Debug for HttpBody {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpBody").finish_non_exhaustive()
    }
}
