//! A cap on the streams that clients keep open for notifications.
//!
//! Each holds a connection for as long as its client runs. If they took all connections, no call
//! would get through, not even from the clients that hold them.

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt;
use tokio_util::task::TaskTracker;

use super::connections;

pub async fn limit(State(open): State<TaskTracker>, request: Request, next: Next) -> Response {
    if !opens_stream(&request) {
        return next.run(request).await;
    }
    let cap = connections::cap() / 2;
    if open.len() >= cap {
        let advice = format!(
            "The server has its limit of {cap} streams of notifications. Calls work without one; for more, raise the server's `ulimit -n`.\n"
        );
        return (StatusCode::SERVICE_UNAVAILABLE, advice).into_response();
    }
    let place = open.token();
    next.run(request).await.map(|body| {
        Body::new(body.map_frame(move |frame| {
            let _held_by_the_body = &place;
            frame
        }))
    })
}

fn opens_stream(request: &Request) -> bool {
    request.method() == Method::GET
        || request.headers().get("mcp-method").is_some_and(|name| name == "subscriptions/listen")
}
