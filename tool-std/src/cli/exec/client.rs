//! One request to the provider, with its retries.

use std::sync::Arc;
use std::time::Duration;

use reqwest::header::LOCATION;
use reqwest::{Response, StatusCode, redirect};
use serde_json::Value;
use tool_core::__tls::Tls;
use tool_core::anyhow::{self, Context};
use tool_core::{__clip_to as clip_to, Format, FormatError, FormatErrorKind, Turn};
use url::{Host, Url};

use super::api::Api;
use super::console::Console;
use super::optional_fields::OptionalFields;
use super::retry::{self, LONGEST_WAIT, MAX_RETRIES};

/// How much of a body is kept, to explain it if it is no reply.
const HEAD_BYTES: usize = 64 << 10;
/// The most tools that OpenAI takes in Chat Completions. Compatible servers may take more.
const MAX_CHAT_TOOLS: usize = 128;

pub struct Client {
    api: Api,
    http: reqwest::Client,
    console: Arc<Console>,
    optional_fields: OptionalFields,
}

#[derive(Default)]
pub struct Failure {
    pub message: String,
    /// What the user can do about it, to be put after the message.
    pub advice: String,
    worth_retrying: bool,
    wait: Option<Duration>,
    status: Option<u16>,
}

impl Client {
    pub fn new(api: Api, console: Arc<Console>) -> anyhow::Result<Self> {
        let tls = Tls::new(api.url.scheme() == "https").context("cannot set up TLS")?;
        let http = tls
            .client_builder()
            .user_agent(concat!("tool-std/", env!("CARGO_PKG_VERSION")))
            .default_headers(api.headers.clone())
            // The key would go along.
            .redirect(redirect::Policy::none())
            .connect_timeout(Duration::from_secs(5))
            .read_timeout(Duration::from_mins(10))
            .timeout(Duration::from_hours(1));
        // llama.cpp closes a connection after each stream, although it offers to keep it.
        let http =
            if is_loopback(&api.url) { http.no_proxy().pool_max_idle_per_host(0) } else { http };
        let optional_fields = OptionalFields::new(
            api.url.domain().is_some_and(|domain| domain.ends_with("api.openai.com")),
        );
        Ok(Self {
            optional_fields,
            http: http.build().context("cannot set up the HTTP client")?,
            api,
            console,
        })
    }

    pub async fn ask(&mut self, mut body: Value) -> Result<Turn, Failure> {
        let mut retries = 0;
        loop {
            self.optional_fields.adapt(&mut body);
            let failure = match self.attempt(&body).await {
                Ok(turn) => return Ok(turn),
                Err(failure) => failure,
            };
            let Failure { message, advice, worth_retrying, wait, status } = &failure;
            if matches!(status, Some(400 | 422)) && self.optional_fields.learn(&body, message) {
                continue;
            }
            let wait =
                wait.filter(|wait| !wait.is_zero()).unwrap_or_else(|| retry::backoff(retries));
            if !worth_retrying || retries == MAX_RETRIES {
                return Err(failure);
            }
            if wait > LONGEST_WAIT {
                let advice =
                    format!("; it asks for a wait of {} s, so try again then", wait.as_secs());
                return Err(Failure { advice, ..failure });
            }
            self.console
                .note(&format!("{message}{advice}; trying again in {:.1} s", wait.as_secs_f64()));
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    async fn attempt(&self, body: &Value) -> Result<Turn, Failure> {
        let request = self.http.post(self.api.url.clone()).body(body.to_string());
        let mut response = request.send().await.map_err(|error| self.unreachable(error))?;
        let (status, address) = (response.status(), self.address());
        if status.is_redirection() {
            let target = response.headers().get(LOCATION).and_then(|value| value.to_str().ok());
            let message = format!(
                "{address} redirects to `{}`, and a key never follows a redirect; if you trust that address, put it in --base-url",
                target.unwrap_or_default()
            );
            return Err(Failure { message, ..Failure::default() });
        }
        self.console.begin_reply();
        let read = self.read(&mut response).await;
        self.console.end_line();
        let (reply, head) = read?;
        let error = match reply {
            Ok(turn) if status.is_success() => return Ok(turn),
            reply => reply.err(),
        };
        let kind = error.as_ref().map(FormatError::kind);
        // An error in the middle of a reply comes under 200, and says nothing against the flags.
        let failed_late = status.is_success()
            && matches!(kind, Some(FormatErrorKind::Provider | FormatErrorKind::BrokenOff));
        let own_status = error.as_ref().and_then(FormatError::status).filter(|_| failed_late);
        let effective = own_status.unwrap_or(status.as_u16());
        let words = self.explain(error.as_ref(), &head, status);
        let is_broken = failed_late && kind == Some(FormatErrorKind::BrokenOff);
        Err(Failure {
            message: format!("HTTP {} from {address}: {words}", status.as_u16()),
            advice: self.advice(effective, failed_late, &words, body),
            worth_retrying: retry::is_worthwhile(
                (!is_broken).then_some(effective),
                response.headers(),
            ),
            wait: retry::requested_wait(response.headers())
                .or(error.as_ref().and_then(FormatError::retry_after)),
            status: Some(effective),
        })
    }

    /// The turn in the body, which is shown as it comes, and the start of that body.
    async fn read(
        &self,
        response: &mut Response,
    ) -> Result<(Result<Turn, FormatError>, String), Failure> {
        let (mut reader, mut head) = (self.api.format.stream_reader(), Vec::new());
        while !reader.has_failed() {
            let chunk = match response.chunk().await {
                Ok(Some(chunk)) => chunk,
                Ok(None) => break,
                Err(error) => {
                    // Gemini can send the rest of such a turn.
                    let resumable =
                        reader.finish().ok().filter(|turn| turn.stop_reason() == "CONTINUATION");
                    return resumable.map(|turn| (Ok(turn), String::new())).ok_or_else(|| {
                        Failure {
                            worth_retrying: retry::is_worthwhile(None, response.headers()),
                            wait: retry::requested_wait(response.headers()),
                            ..self.unreachable(error)
                        }
                    });
                }
            };
            head.extend(chunk.iter().take(HEAD_BYTES - head.len()));
            reader.push(&chunk).into_iter().for_each(|event| self.console.show_event(event));
        }
        Ok((reader.finish(), String::from_utf8_lossy(&head).into_owned()))
    }

    /// What a body that is no turn says.
    fn explain(&self, error: Option<&FormatError>, head: &str, status: StatusCode) -> String {
        let head = self.api.key.hide_in(head);
        let words = match error.map(|error| (error.kind(), error)) {
            _ if head.trim().is_empty()
                && !matches!(error.map(FormatError::kind), Some(FormatErrorKind::TooLarge)) =>
            {
                "the reply is empty".into()
            }
            // This error quotes the start of the body, and its cut could split the key.
            Some((FormatErrorKind::WrongFormat, error)) if status.is_success() => {
                let mut reader = self.api.format.stream_reader();
                reader.push(&head);
                reader
                    .finish()
                    .err()
                    .filter(|again| again.kind() == error.kind())
                    .as_ref()
                    .unwrap_or(error)
                    .to_string()
            }
            Some((kind, error)) if status.is_success() || kind == FormatErrorKind::Provider => {
                error.to_string()
            }
            _ => head,
        };
        // An error page has many lines, and a note has one.
        let words = self.console.without_secrets(&words);
        clip_to(&words.split_whitespace().collect::<Vec<_>>().join(" "), 1000, "…").into_owned()
    }

    fn advice(&self, status: u16, failed_late: bool, words: &str, request: &Value) -> String {
        let variable = self.api.key_variable;
        let tools = request["tools"][0].get("functionDeclarations").unwrap_or(&request["tools"]);
        let tools = tools.as_array().map_or(0, Vec::len);
        let is_about_tools = ["tools", "function"].iter().any(|word| words.contains(word))
            || matches!(self.api.format, Format::OpenAiChat | Format::OpenAiChatStrict);
        match status {
            401 | 403 if self.api.key.expose().is_none() => format!("; set {variable}"),
            401 | 403 => format!("; check {variable}"),
            400 | 422 if tools > MAX_CHAT_TOOLS && is_about_tools => format!(
                "; {tools} tools are offered, and some APIs take only {MAX_CHAT_TOOLS}, so pass --search-tools or choose fewer with --tools"
            ),
            400 | 404 | 415 | 422 | 500 if has_image(request) => {
                "; the history holds an image, so if this model takes none, pass --no-images".into()
            }
            200 | 404 | 405 if !failed_late => "; check --model, --format and --base-url".into(),
            _ => String::new(),
        }
    }

    fn unreachable(&self, error: reqwest::Error) -> Failure {
        let cause = anyhow::Error::new(error.without_url());
        let message = format!("no answer from {}: {}", self.address(), cause.root_cause());
        Failure { message, worth_retrying: true, ..Failure::default() }
    }

    /// The address without its password or query.
    fn address(&self) -> String {
        format!("{}{}", self.api.url.origin().ascii_serialization(), self.api.url.path())
    }
}

/// Whether a request holds an image, in any API's spelling.
fn has_image(json: &Value) -> bool {
    match json {
        Value::Array(items) => items.iter().any(has_image),
        Value::Object(fields) => {
            fields.contains_key("inlineData")
                || json["type"] == "image"
                || json["type"] == "image_url"
                || json["type"] == "input_image"
                || fields.values().any(has_image)
        }
        _ => false,
    }
}

/// A proxy from the environment could not reach a server on this machine.
fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}
