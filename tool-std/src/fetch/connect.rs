//! HTTP clients that can reach only addresses that were checked.
//!
//! HTTPS is verified against the system's certificates, and the process-wide provider of rustls is
//! not changed.

use std::future;
use std::net::SocketAddr;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{ACCEPT, ACCEPT_ENCODING, LOCATION};
use reqwest::{Proxy, Response, redirect};
use tokio::sync::OnceCell;
use tool_core::__tls::Tls;
use tool_core::{Context, ToolError};
use url::{Host, Url};

use super::error::{BLOCKED_ADDRESS, HTTP_ERROR, display_url, failure};
use super::settings::Settings;
use crate::address::{AllowedHost, is_public};
use crate::{BuildError, BuildErrorKind};

pub(super) const MAX_REDIRECTS: usize = 10;
const USER_AGENT: &str = concat!("tool-std/", env!("CARGO_PKG_VERSION"));
const PREFERRED_TYPES: &str = "text/markdown, text/html;q=0.9, */*;q=0.8";

pub(super) struct Connector {
    allowed: Vec<AllowedHost>,
    proxy: Option<Url>,
    /// Made for the first HTTPS request, since it reads the system's certificates.
    tls: OnceCell<Tls>,
}

/// A server's answer to one request.
pub(super) enum Answer {
    Redirect(Url),
    Final(Response),
}

impl Connector {
    pub(super) fn new(settings: &Settings) -> Result<Self, BuildError> {
        let parse_proxy = |url: &str| {
            // The URL may hold a password, so it is not quoted.
            let advice = "cannot use the fetch proxy. Write it as `http://HOST:PORT`.";
            Url::parse(url)
                .ok()
                .filter(is_http)
                .ok_or_else(|| BuildError::new(BuildErrorKind::InvalidSetting, advice))
        };
        Ok(Self {
            allowed: settings
                .allowed_hosts
                .iter()
                .map(|host| host.parse())
                .collect::<Result<_, _>>()?,
            proxy: settings.proxy.as_ref().map(|url| parse_proxy(&url.0)).transpose()?,
            tls: OnceCell::new(),
        })
    }

    /// Sends one request, and follows no redirect.
    pub(super) async fn get(&self, url: &Url, cx: &Context) -> Result<Answer, ToolError> {
        let addresses = self.permitted_addresses(url).await?;
        let tls = self.tls_for(url, cx).await?;
        let client = tls
            .client_builder()
            .user_agent(USER_AGENT)
            .redirect(redirect::Policy::none())
            // reqwest's decoder stops after the first gzip member, and does not know `x-gzip`.
            .no_gzip()
            .no_proxy();
        let client = match &self.proxy {
            Some(proxy) => Proxy::all(proxy.clone()).and_then(|proxy| client.proxy(proxy).build()),
            None => client.dns_resolver(Pinned(addresses)).build(),
        };
        let send = async {
            let request = client?.get(url.clone()).header(ACCEPT, PREFERRED_TYPES);
            request.header(ACCEPT_ENCODING, "gzip").send().await
        };
        let response = send.await.map_err(|error| failure(url, &error.without_url()))?;

        let redirects = matches!(response.status().as_u16(), 301..=303 | 307 | 308);
        let Some(location) = response.headers().get(LOCATION).filter(|_| redirects) else {
            return Ok(Answer::Final(response));
        };
        let location = String::from_utf8_lossy(location.as_bytes());
        url.join(&location).ok().filter(is_http).map(Answer::Redirect).ok_or_else(|| {
            let url = display_url(url);
            let message =
                format!("{url} redirects to `{location:.200}`, which is not an HTTP URL.");
            ToolError::new(HTTP_ERROR, message)
        })
    }

    async fn permitted_addresses(&self, url: &Url) -> Result<Vec<SocketAddr>, ToolError> {
        let port = url.port_or_known_default().unwrap_or_default();
        let mut addresses: Vec<SocketAddr> = match url.host() {
            Some(Host::Ipv4(address)) => vec![(address, port).into()],
            Some(Host::Ipv6(address)) => vec![(address, port).into()],
            _ => match tokio::net::lookup_host((url.domain().unwrap_or_default(), port)).await {
                Ok(found) => found.collect(),
                // Behind a proxy, outside names are often known to the proxy alone.
                Err(_) if self.proxy.is_some() => return Ok(Vec::new()),
                Err(error) => return Err(failure(url, &error)),
            },
        };
        addresses.retain(|&address| {
            is_public(address.ip())
                || self.allowed.iter().any(|host| host.covers(url.domain(), address))
        });
        if addresses.is_empty() {
            let host = format!("{:.255}:{port}", url.host_str().unwrap_or_default());
            let message = format!(
                "{host} is not a public address, so it was not contacted. The host can allow it \
                 with `--allow-host {host}` (`allow_host`)."
            );
            return Err(ToolError::new(BLOCKED_ADDRESS, message));
        }
        Ok(addresses)
    }

    async fn tls_for(&self, url: &Url, cx: &Context) -> Result<Tls, ToolError> {
        let config = if self.proxy.iter().chain([url]).any(|url| url.scheme() == "https") {
            self.tls.get_or_try_init(|| cx.blocking(|_| Tls::new(true))).await.cloned()
        } else {
            Tls::new(false)
        };
        config.map_err(|error| failure(url, &error))
    }
}

/// Answers with the addresses that were checked, since a second look-up could give others.
struct Pinned(Vec<SocketAddr>);

impl Resolve for Pinned {
    fn resolve(&self, _: Name) -> Resolving {
        let addresses: Addrs = Box::new(self.0.clone().into_iter());
        Box::pin(future::ready(Ok(addresses)))
    }
}

pub(super) fn is_http(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}
