//! Why a reply could not be read.

use std::fmt;
use std::time::Duration;

use serde_json::Value;

use super::json::{items, text};

/// Why a name is not a [`Format`](crate::Format), or a body is not a reply in one.
#[derive(Clone, PartialEq, Eq)]
pub struct FormatError {
    kind: FormatErrorKind,
    message: String,
    status: Option<u16>,
    retry_after: Option<Duration>,
}

/// The kinds of [`FormatError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FormatErrorKind {
    /// No format has this name.
    UnknownName,
    /// The body is the provider's report of an error.
    Provider,
    /// The body is not a reply in this format.
    WrongFormat,
    /// The body is in this format, but lacks a part that every reply has.
    Incomplete,
    /// The stream ended before the reply did.
    BrokenOff,
    /// The reply exceeds the limits of a [`StreamReader`](crate::StreamReader).
    TooLarge,
}

impl FormatError {
    pub(crate) fn new(kind: FormatErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), status: None, retry_after: None }
    }

    /// The error that a body or an event reports, in the words of any provider.
    pub(crate) fn in_body(response: &Value) -> Option<Self> {
        // Gemini may wrap the body in an array.
        let body = items(response).first().unwrap_or(response);
        // Some servers leave out the outer object, and a gateway puts a late failure into the choice.
        let outer = (body["object"] == "error" || body["type"] == "error").then_some(body);
        let mut places = [&body["error"], &body["choices"][0]["error"]].into_iter().chain(outer);
        let error = places.find(|error| !is_unset(error))?;
        let message = format!("the provider answered with an error: {}", describe(error));
        Some(Self {
            status: status(error),
            retry_after: retry_delay(error),
            ..Self::new(FormatErrorKind::Provider, message)
        })
    }

    /// The HTTP status that a provider's error stands for, by its own code or type. An error in the
    /// middle of a stream arrives with the status 200, so use this to decide whether to retry.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// The wait that a provider's error asks for in its body, as Gemini's do.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }

    /// What went wrong, for a program to act on.
    pub fn kind(&self) -> FormatErrorKind {
        self.kind
    }
}

/// Leaves out a provider's own words, which may quote secret arguments.
impl fmt::Debug for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("FormatError");
        fields.field("kind", &self.kind).field("status", &self.status);
        if !matches!(self.kind, FormatErrorKind::Provider | FormatErrorKind::WrongFormat) {
            fields.field("message", &self.message);
        }
        fields.finish_non_exhaustive()
    }
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for FormatError {}

/// Some servers send the `error` field with every reply, and leave it empty for a success.
fn is_unset(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().all(is_unset),
        _ => value.is_null() || *value == "" || *value == false || *value == 0,
    }
}

fn describe(error: &Value) -> String {
    let Some(message) = error["message"].as_str().or(error.as_str()) else {
        return error.to_string();
    };
    let kind = ["code", "status", "type"].into_iter().find_map(|key| error[key].as_str());
    // A gateway's own message is often only that the provider behind it failed.
    let words = [kind, Some(message), error["metadata"]["raw"].as_str()];
    words.into_iter().flatten().collect::<Vec<_>>().join(": ")
}

fn status(error: &Value) -> Option<u16> {
    ["code", "status", "type"].into_iter().find_map(|key| match text(&error[key]) {
        "rate_limit_error" | "rate_limit_exceeded" => Some(429),
        "api_error" | "server_error" => Some(500),
        "timeout_error" => Some(504),
        "overloaded_error" => Some(529),
        other => {
            let number = error[key].as_u64().or_else(|| other.parse().ok())?;
            u16::try_from(number).ok().filter(|status| (400..600).contains(status))
        }
    })
}

/// Google's `RetryInfo` has a delay such as `"37.5s"`.
fn retry_delay(error: &Value) -> Option<Duration> {
    let delay = items(&error["details"]).iter().find_map(|detail| detail["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
}
