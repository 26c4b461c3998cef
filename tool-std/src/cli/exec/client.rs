//! One request to the provider, with its retries.

use std::sync::Arc;
use std::time::Duration;

use reqwest::header::LOCATION;
use reqwest::{Response, StatusCode, redirect};
use serde_json::Value;
use tool_core::anyhow::{self, Context, bail};
use tool_core::{Definitions, Turn};
use url::{Host, Url};

use super::api::Api;
use super::console::{Console, shorten};
use super::retry::{self, LONGEST_WAIT, MAX_RETRIES};
use super::tls;

const MAX_REPLY_BYTES: usize = 64 << 20;

pub struct Client {
    api: Api,
    http: reqwest::Client,
    console: Arc<Console>,
}

struct Failure {
    message: String,
    worth_retrying: bool,
    wait: Option<Duration>,
}

impl Failure {
    fn lasting(message: String) -> Self {
        Self { message, worth_retrying: false, wait: None }
    }
}

impl Client {
    pub fn new(api: Api, console: Arc<Console>) -> anyhow::Result<Self> {
        let tls = tls::config(api.url.scheme() == "https").context("cannot set up TLS")?;
        let http = reqwest::Client::builder()
            .user_agent(concat!("tool-std/", env!("CARGO_PKG_VERSION")))
            .default_headers(api.headers.clone())
            .tls_backend_preconfigured(tls)
            // The key would go along.
            .redirect(redirect::Policy::none())
            .connect_timeout(Duration::from_secs(5))
            .timeout(Duration::from_mins(10));
        let http = if is_loopback(&api.url) { http.no_proxy() } else { http };
        Ok(Self { http: http.build().context("cannot set up the HTTP client")?, api, console })
    }

    pub async fn ask(&self, history: &[Value], tools: &Definitions) -> anyhow::Result<Turn> {
        let body = self.api.body(history, tools).to_string();
        let mut retries = 0;
        loop {
            let Failure { message, worth_retrying, wait } = match self.attempt(body.clone()).await {
                Ok(turn) => return Ok(turn),
                Err(failure) => failure,
            };
            let wait = wait.unwrap_or_else(|| retry::backoff(retries));
            if !worth_retrying || retries == MAX_RETRIES {
                bail!(message);
            }
            if wait > LONGEST_WAIT {
                bail!("{message}; it asks for a wait of {} s, so try again then", wait.as_secs());
            }
            self.console.note(&format!("{message}; trying again in {:.1} s", wait.as_secs_f64()));
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    async fn attempt(&self, body: String) -> Result<Turn, Failure> {
        let request = self.http.post(self.api.url.clone()).body(body);
        let mut response = request.send().await.map_err(|error| self.unreachable(error))?;
        let (status, place) = (response.status(), self.place());
        if status.is_redirection() {
            let target = response.headers().get(LOCATION).and_then(|it| it.to_str().ok());
            return Err(Failure::lasting(format!(
                "{place} redirects to `{}`, and a key never follows a redirect; if you trust that address, put it in --base-url",
                target.unwrap_or_default()
            )));
        }
        let body = self.read(&mut response).await?;
        let reply: Option<Value> = serde_json::from_str(&body).ok();
        if status.is_success()
            && let Some(Ok(turn)) = reply.as_ref().map(|reply| self.api.format.read_turn(reply))
        {
            return Ok(turn);
        }
        // A gateway reports a late failure with 200, and that says nothing against the flags.
        let failed_late = status.is_success() && reply.as_ref().is_some_and(is_error_body);
        let advice = if failed_late { String::new() } else { self.advice(status) };
        let words = self.explain(&body, status);
        Err(Failure {
            message: format!("HTTP {} from {place}: {words}{advice}", status.as_u16()),
            worth_retrying: retry::is_worthwhile(status, response.headers()),
            wait: retry::requested_wait(response.headers()),
        })
    }

    async fn read(&self, response: &mut Response) -> Result<String, Failure> {
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.unreachable(error))? {
            if bytes.len() + chunk.len() > MAX_REPLY_BYTES {
                let (place, limit) = (self.place(), MAX_REPLY_BYTES >> 20);
                let message = format!("the reply of {place} is over {limit} MiB; check --base-url");
                return Err(Failure::lasting(message));
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// What a body that is no turn says. The key is hidden first, since a cut could split it.
    fn explain(&self, body: &str, status: StatusCode) -> String {
        let body = self.api.key.hide_in(body);
        let json = serde_json::from_str::<Value>(&body).ok();
        let json = json.filter(|json| status.is_success() || is_error_body(json));
        let words = match json.map(|json| self.api.format.read_turn(&json)) {
            Some(Err(error)) => self.api.key.hide_in(&error.to_string()),
            _ if body.trim().is_empty() => "the reply is empty".into(),
            _ if status.is_success() => format!("the reply is not JSON: {body}"),
            _ => body,
        };
        // An error page has many lines, and a note has one.
        shorten(&words.split_whitespace().collect::<Vec<_>>().join(" "), 1000)
    }

    fn advice(&self, status: StatusCode) -> String {
        let variable = self.api.key_variable;
        match status.as_u16() {
            401 | 403 if self.api.key.expose().is_none() => format!("; set {variable}"),
            401 | 403 => format!("; check {variable}"),
            200 | 404 | 405 => "; check --model, --format and --base-url".into(),
            _ => String::new(),
        }
    }

    fn unreachable(&self, error: reqwest::Error) -> Failure {
        let cause = anyhow::Error::new(error.without_url());
        let message = format!("no answer from {}: {}", self.place(), cause.root_cause());
        Failure { message, worth_retrying: true, wait: None }
    }

    /// The address without its password or query.
    fn place(&self) -> String {
        format!("{}{}", self.api.url.origin().ascii_serialization(), self.api.url.path())
    }
}

fn is_error_body(reply: &Value) -> bool {
    let places = ["/error", "/0/error", "/choices/0/error"];
    places.iter().filter_map(|place| reply.pointer(place)).any(|error| !error.is_null())
}

/// A proxy from the environment could not reach a server on this machine.
fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}
