//! What stands before the MCP service: the token, the path, and a cap on streams.

use std::convert::Infallible;

use bytes::Bytes;
use http::header::{AUTHORIZATION, CONNECTION, CONTENT_TYPE, WWW_AUTHENTICATE};
use http::{HeaderValue, Method, Request, Response, StatusCode};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use tokio_util::task::TaskTracker;
use tower_service::Service;

use super::token::Token;
use crate::mcp::HttpService;

pub(super) const PATH: &str = "/mcp";
const MAX_CONNECTIONS: usize = 4096;

type Answer = Response<UnsyncBoxBody<Bytes, Infallible>>;

pub(super) struct Endpoint {
    pub service: HttpService,
    pub token: Token,
    /// The streams that clients keep open for notifications. If they took all connections, no call
    /// would get through, not even from the clients that hold them.
    pub streams: TaskTracker,
}

impl Endpoint {
    pub async fn answer(&self, mut request: Request<Incoming>) -> Answer {
        if !self.token.is_in(request.headers()) {
            let variable = &self.token.variable;
            let advice =
                format!("Send `Authorization: Bearer TOKEN`, with the server's {variable}.");
            let mut refusal = refusal(StatusCode::UNAUTHORIZED, &advice);
            let headers = [(WWW_AUTHENTICATE, "Bearer"), (CONNECTION, "close")];
            refusal
                .headers_mut()
                .extend(headers.map(|(name, it)| (name, HeaderValue::from_static(it))));
            return refusal;
        }
        if request.uri().path() != PATH {
            return refusal(StatusCode::NOT_FOUND, &format!("The server is at {PATH}."));
        }
        // All clients are one user, who would otherwise get only a share of the server's budget.
        request.headers_mut().remove(AUTHORIZATION);
        let cap = opens_stream(&request).then(|| max_connections() / 2);
        if let Some(cap) = cap.filter(|cap| self.streams.len() >= *cap) {
            let advice = format!(
                "The server has its limit of {cap} streams of notifications. Calls work without one; for more, raise the server's `ulimit -n`."
            );
            return refusal(StatusCode::SERVICE_UNAVAILABLE, &advice);
        }
        let place = cap.map(|_| self.streams.token());
        let Ok(response) = self.service.clone().call(request).await;
        response.map(|body| {
            // Unlike `map_frame`, this keeps the body's length known.
            let holding = body.map_err(move |error| {
                let _held_by_the_body = &place;
                error
            });
            holding.boxed_unsync()
        })
    }
}

/// Half of the process's descriptors are left to the tools.
pub(super) fn max_connections() -> usize {
    #[cfg(unix)]
    if let Some(descriptors) = rustix::process::getrlimit(rustix::process::Resource::Nofile).current
    {
        return usize::try_from(descriptors / 2).unwrap_or(usize::MAX).clamp(1, MAX_CONNECTIONS);
    }
    MAX_CONNECTIONS
}

fn opens_stream(request: &Request<Incoming>) -> bool {
    request.method() == Method::GET
        || request.headers().get("mcp-method").is_some_and(|name| name == "subscriptions/listen")
}

fn refusal(status: StatusCode, advice: &str) -> Answer {
    let mut response = Response::new(Full::from(format!("{advice}\n")).boxed_unsync());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain"));
    response
}
