//! `serve --http`.

use std::time::Duration;

use clap::Args;
use http::Uri;
use http::uri::Authority;
use tokio::net::TcpListener;
use tokio_util::task::TaskTracker;

use super::connections;
use super::endpoint::{Endpoint, PATH};
use super::token::Token;
use crate::adapters::cli::output::{note, wrong_usage};
use crate::mcp::{Budget, HttpService, Server};

#[derive(Args, Debug)]
#[expect(clippy::doc_markdown, reason = "this is help text")]
#[expect(clippy::struct_field_names, reason = "they name the flags")]
pub(super) struct Http {
    /// Serve Streamable HTTP at /mcp on this address, such as 127.0.0.1:8080. Clients must send
    /// the bearer token in NAME_TOKEN, where NAME is the program's: TOOL_STD_TOKEN for tool-std
    #[arg(long, value_name = "ADDR")]
    http: Option<String>,

    /// Answer requests for this host too, besides loopback names and ADDR (repeatable)
    #[arg(long, value_name = "HOST[:PORT]", requires = "http", value_parser = host)]
    http_host: Vec<String>,

    /// Answer requests with this Origin too, besides loopback ones (repeatable)
    #[arg(long, value_name = "ORIGIN", requires = "http", value_parser = origin)]
    http_origin: Vec<String>,

    /// Close a connection that is idle, or takes none of its answer, for this long
    #[arg(long, value_name = "SECONDS", requires = "http", default_value_t = 15)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    http_timeout: u32,

    /// Keep at most this many sessions
    #[arg(long, value_name = "COUNT", requires = "http", default_value_t = Budget::default().max_sessions)]
    http_max_sessions: usize,
}

/// What could match no request is refused now, rather than each request later.
fn host(text: &str) -> Result<String, &'static str> {
    let is_host =
        |authority: Authority| authority == authority.host() || authority.port().is_some();
    (text.parse().is_ok_and(is_host) && !text.contains('*'))
        .then(|| text.to_owned())
        .ok_or("give one name, with no scheme or path, such as tools.example.com")
}

fn origin(text: &str) -> Result<String, &'static str> {
    let is_origin = |uri: Uri| {
        uri.scheme().is_some()
            && uri.path() == "/"
            && uri.host().is_some_and(|host| !host.contains('*'))
    };
    text.parse()
        .is_ok_and(is_origin)
        .then(|| text.to_owned())
        .ok_or("give a scheme and one name, with no path, such as https://app.example.com")
}

impl Http {
    /// Where to listen, if HTTP was asked for.
    pub fn address(&self) -> Option<&str> {
        self.http.as_deref()
    }

    pub async fn serve(&self, server: &Server, address: &str) -> anyhow::Result<()> {
        let token = Token::from_environment(&server.name)?;
        let listener = TcpListener::bind(address).await.map_err(|error| {
            wrong_usage(format!(
                "cannot listen on `{address}`: {error}. Give --http a free HOST:PORT of this machine, such as 127.0.0.1:8080"
            ))
        })?;
        let bound = listener.local_addr()?;
        let hosts =
            [address.to_owned(), bound.to_string()].into_iter().chain(self.http_host.clone());
        let budget = Budget { max_sessions: self.http_max_sessions, ..Budget::default() };
        let service = server.clone().with_budget(budget).http_service();
        let service = hosts.fold(service, HttpService::with_allowed_host);
        let service = self.http_origin.iter().fold(service, HttpService::with_allowed_origin);
        let endpoint = Endpoint { service, token, streams: TaskTracker::new() };

        note(format_args!("Serving MCP at http://{bound}{PATH}"));
        if bound.ip().is_unspecified() && self.http_host.is_empty() {
            note(
                "warning: clients on other machines are refused until --http-host gives the name that they use",
            );
        }
        let timeout = Duration::from_secs(self.http_timeout.into());
        match connections::serve(listener, endpoint.into(), timeout).await {}
    }
}
