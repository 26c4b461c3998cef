//! The Streamable HTTP transport, and its failures in plain words.

use std::error::Error;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use reqwest::Url;
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::transport::common::client_side_sse::ExponentialBackoff;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};

use super::config::Endpoint;
use super::http_client::{HttpClient, HttpError, noting_status};
use super::redirect::{self, Redirect};
use crate::adapters::tls::Tls;
use crate::tool::wording::clip;

pub(super) fn transport(
    endpoint: &Endpoint,
) -> Result<StreamableHttpClientTransport<HttpClient>, String> {
    // No message here repeats a URL or the value of a header, since either may hold a secret.
    let url = Url::parse(&endpoint.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("its URL is not valid; give one like https://example.com/mcp")?;
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    // People copy `Accept` from an example for curl. rmcp sets it, and would refuse every request.
    for (name, value) in
        endpoint.headers.iter().filter(|(name, _)| !name.eq_ignore_ascii_case("accept"))
    {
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
    // A call that is answered in plain JSON holds a place until it ends. Hosts limit their calls.
    config.max_concurrent_requests = usize::MAX;
    let client = client(&url).map_err(|error| format!("cannot set up HTTP: {error}"))?;
    Ok(StreamableHttpClientTransport::with_client(HttpClient(client), config))
}

fn client(url: &Url) -> Result<reqwest::Client, Box<dyn Error>> {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let builder = Tls::new(url.scheme() == "https")?
        .client_builder()
        .user_agent(concat!("tool-core/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::policy())
        .retry(noting_status(host.to_owned()))
        .connect_timeout(Duration::from_secs(10))
        // Node and uvicorn close an idle connection after 5 s, and a call sent just then is lost.
        .pool_idle_timeout(Duration::from_secs(4));
    let is_local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    Ok(if is_local { builder.no_proxy() } else { builder }.build()?)
}

/// Whether the server certainly did not act on the request.
pub(super) fn was_not_delivered(error: &DynamicTransportError) -> bool {
    match error.error.downcast_ref::<HttpError>() {
        Some(error @ HttpError::Client(cause)) => {
            cause.is_connect() || Redirect::of(error).is_some()
        }
        Some(HttpError::SessionExpired | HttpError::ReinitializationFailed(_)) => true,
        error => matches!(error.and_then(status), Some(400..500)),
    }
}

pub(super) fn is_too_large(error: &DynamicTransportError) -> bool {
    error.error.downcast_ref().and_then(status) == Some(413)
}

/// Whether only this request failed, so that a new connection would gain nothing.
pub(super) fn spares_connection(error: &DynamicTransportError) -> bool {
    is_too_large(error)
        || matches!(
            error.error.downcast_ref::<HttpError>(),
            Some(HttpError::HttpStatus(_) | HttpError::ResponseBodyTooLarge { .. })
        )
}

fn status(error: &HttpError) -> Option<u16> {
    match error {
        HttpError::AuthRequired(_) => Some(401),
        HttpError::InsufficientScope(_) => Some(403),
        HttpError::HttpStatus(error) => Some(error.status),
        // rmcp tells most statuses only in words.
        HttpError::UnexpectedServerResponse(text) => {
            text.strip_prefix("HTTP ")?.get(..3)?.parse().ok()
        }
        _ => None,
    }
}

pub(super) fn explain(error: &DynamicTransportError) -> String {
    match error.error.downcast_ref::<HttpError>() {
        None => "it closed the connection".into(),
        Some(error) if matches!(status(error), Some(401 | 403)) => {
            "it refused access; give it a valid token in a header, since OAuth is not offered yet"
                .into()
        }
        Some(error) if let Some(redirect) = Redirect::of(error) => redirect.to_string(),
        // Its own message quotes the URL.
        Some(HttpError::Client(error)) => {
            let causes = std::iter::successors(error.source(), |&cause| cause.source());
            let cause = causes.last().map_or("the request failed".into(), ToString::to_string);
            format!("cannot reach it: {cause}")
        }
        Some(error @ HttpError::UnexpectedServerResponse(text))
            if let Some(status) = status(error) =>
        {
            let before_markup = text.split(['<', '\n']).next().unwrap_or_default();
            let advice = match status {
                400 | 404 | 405 => {
                    "; check that the URL is that of its Streamable HTTP endpoint, since the older SSE transport is not offered"
                }
                _ => "",
            };
            format!("it answered {}{advice}", clip(before_markup).trim_end_matches([':', ' ']))
        }
        Some(HttpError::UnexpectedServerResponse(text)) => text.chars().take(200).collect(),
        Some(HttpError::HttpStatus(error)) => format!("it answered {error}"),
        Some(error) => clip(&error.to_string()).into_owned(),
    }
}
