//! The Streamable HTTP transport, and its failures in plain words.

use std::error::Error;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{HeaderName, HeaderValue};
use reqwest::{StatusCode, Url, redirect};
use rmcp::transport::common::client_side_sse::ExponentialBackoff;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};

use super::config::Endpoint;
use super::http_client::{HttpClient, HttpError};
use crate::adapters::tls::Tls;
use crate::tool::wording::clip;

pub(super) fn transport(
    endpoint: &Endpoint,
) -> Result<StreamableHttpClientTransport<HttpClient>, String> {
    // No message here repeats a URL or the value of a header, since either may hold a secret.
    let url = Url::parse(&endpoint.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("its URL is not valid; give one like https://example.com/mcp")?;
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    for (name, value) in &endpoint.headers {
        let name = HeaderName::try_from(name)
            .map_err(|_| "the name of a header is not valid; use letters, digits and `-`")?;
        let mut value = HeaderValue::try_from(value)
            .map_err(|_| format!("the header `{name}` has a line break or a control character"))?;
        value.set_sensitive(true);
        config.custom_headers.insert(name, value);
    }
    // By default a call whose stream breaks would try to resume it until the call times out.
    let mut resuming = ExponentialBackoff::default();
    resuming.max_times = Some(4);
    config.retry_config = Arc::new(resuming);
    let client = client(&url).map_err(|error| format!("cannot set up HTTP: {error}"))?;
    Ok(StreamableHttpClientTransport::with_client(HttpClient(client), config))
}

fn client(url: &Url) -> Result<reqwest::Client, Box<dyn Error>> {
    let builder = Tls::new(url.scheme() == "https")?
        .client_builder()
        .user_agent(concat!("tool-core/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::custom(follow_within_origin))
        .connect_timeout(Duration::from_secs(10))
        // Node and uvicorn close an idle connection after 5 s, and a call sent just then is lost.
        .pool_idle_timeout(Duration::from_secs(4));
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    Ok(if is_local { builder.no_proxy() } else { builder }.build()?)
}

/// Many servers redirect `/mcp` to `/mcp/`. To another origin, the headers would go along.
fn follow_within_origin(attempt: redirect::Attempt<'_>) -> redirect::Action {
    let keeps_body =
        matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
    let stays = attempt.previous().iter().all(|url| url.origin() == attempt.url().origin());
    if keeps_body && stays && attempt.previous().len() < 5 {
        attempt.follow()
    } else {
        attempt.stop()
    }
}

/// Whether the server certainly did not act on the request.
pub(super) fn was_not_delivered(error: &DynamicTransportError) -> bool {
    match error.error.downcast_ref::<HttpError>() {
        Some(HttpError::Client(error)) => error.is_connect(),
        Some(HttpError::HttpStatus(error)) => error.status == StatusCode::TOO_MANY_REQUESTS,
        Some(HttpError::SessionExpired | HttpError::ReinitializationFailed(_)) => true,
        Some(error) => is_unauthorized(error),
        None => false,
    }
}

/// Whether only this request failed, so that a new connection would gain nothing.
pub(super) fn spares_connection(error: &DynamicTransportError) -> bool {
    matches!(
        error.error.downcast_ref::<HttpError>(),
        Some(HttpError::HttpStatus(_) | HttpError::ResponseBodyTooLarge { .. })
    )
}

fn is_unauthorized(error: &HttpError) -> bool {
    match error {
        HttpError::AuthRequired(_) | HttpError::InsufficientScope(_) => true,
        // rmcp tells the status only in words when the server sent no challenge.
        HttpError::UnexpectedServerResponse(text) => {
            text.starts_with("HTTP 401") || text.starts_with("HTTP 403")
        }
        _ => false,
    }
}

pub(super) fn explain(error: &DynamicTransportError) -> String {
    match error.error.downcast_ref::<HttpError>() {
        None => "it closed the connection".into(),
        Some(error) if is_unauthorized(error) => {
            "it refused access; give it a valid token in a header, since OAuth is not offered yet"
                .into()
        }
        // Its own message quotes the URL.
        Some(HttpError::Client(error)) => {
            let causes = std::iter::successors(error.source(), |&cause| cause.source());
            let cause = causes.last().map_or("the request failed".into(), ToString::to_string);
            format!("cannot reach it: {cause}")
        }
        Some(HttpError::UnexpectedServerResponse(text)) if text.starts_with("HTTP ") => {
            let before_markup = text.split(['<', '\n']).next().unwrap_or_default();
            format!(
                "it answered {}; check that the URL is that of its Streamable HTTP endpoint, since the older SSE transport is not offered",
                clip(before_markup).trim_end_matches([':', ' '])
            )
        }
        Some(HttpError::UnexpectedServerResponse(text)) => text.chars().take(200).collect(),
        Some(HttpError::HttpStatus(error)) => format!("it answered {error}"),
        Some(error) => clip(&error.to_string()).into_owned(),
    }
}
