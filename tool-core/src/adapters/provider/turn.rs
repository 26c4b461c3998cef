//! One reply of a model.

use std::fmt;

use serde_json::Value;

use super::error::{FormatError, FormatErrorKind};
use super::format::Format;
use super::gemini;
use super::usage::Usage;
use super::wire::{Reading, Stop};
use crate::tool::wording::clip;
use crate::{ToolCall, ToolError, ToolResult};

/// What a model said and asked for in one reply. [`Format::read_turn`] and a
/// [`StreamReader`](crate::StreamReader) make it.
#[derive(Clone)]
pub struct Turn {
    format: Format,
    messages: Vec<Value>,
    text: String,
    commentary: String,
    calls: Vec<ToolCall>,
    /// The answers to calls that must not run, since providers refuse a call without one.
    withheld: Vec<ToolResult>,
    stop: Stop,
    reason: String,
    usage: Option<Usage>,
    continuation_token: Option<String>,
}

/// Leaves out what the model wrote, which may hold secret arguments.
impl fmt::Debug for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Turn")
            .field("calls", &self.calls)
            .field("stop", &self.stop)
            .field("reason", &self.reason)
            .field("usage", &self.usage)
            .finish_non_exhaustive()
    }
}

impl Format {
    /// Reads the body of a provider's reply. An error body, or a reply in another format, is an
    /// error that says so.
    pub fn read_turn(self, response: &Value) -> Result<Turn, FormatError> {
        FormatError::in_body(response).map_or(Ok(()), Err)?;
        if !self.wire().recognizes(response) {
            return Err(match Self::ALL.iter().find(|other| other.wire().recognizes(response)) {
                Some(other) => self.mistaken_for(*other),
                None => FormatError::new(
                    FormatErrorKind::WrongFormat,
                    format!(
                        "this is not a reply in the format `{self}`; pass the whole body of a response that was not streamed, or use `stream_reader`, instead of {}",
                        clip(&response.to_string())
                    ),
                ),
            });
        }
        let reading = self.wire().read(response);
        let reading = reading.map_err(|lack| {
            FormatError::new(FormatErrorKind::Incomplete, format!("this `{self}` reply {lack}"))
        })?;
        Ok(Turn::new(self, reading))
    }
}

impl Turn {
    fn new(format: Format, reading: Reading) -> Self {
        let Reading {
            messages,
            text,
            commentary,
            mut calls,
            stop,
            mut reason,
            usage,
            continuation_token,
        } = reading;
        if reason.is_empty() {
            reason = "no reason given".into();
        }
        let mut withheld = Vec::new();
        if stop != Stop::Complete {
            let message = format!("this call did not run, since your turn ended early ({reason})");
            let error = ToolError::new(ToolError::CANCELLED, message);
            withheld.extend(calls.drain(..).map(|call| ToolResult::new(&call, Err(error.clone()))));
        }
        Self {
            format,
            messages,
            text,
            commentary,
            calls,
            withheld,
            stop,
            reason,
            usage,
            continuation_token,
        }
    }

    /// The calls to run, in order. Only a [complete](Stop::Complete) turn has any, since
    /// arguments that were cut off can still look whole.
    pub fn calls(&self) -> &[ToolCall] {
        &self.calls
    }

    /// What the model said, without its reasoning.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What the model remarked on its way to an answer, which is then no part of
    /// [`text`](Self::text). Only OpenAI Responses marks this. A turn with calls has no answer, so
    /// all that it says is its text.
    pub fn commentary(&self) -> &str {
        &self.commentary
    }

    /// How the turn ended.
    pub fn stop(&self) -> Stop {
        self.stop
    }

    /// The provider's own word for how it ended, such as `max_tokens`.
    pub fn stop_reason(&self) -> &str {
        &self.reason
    }

    /// The tokens that the reply took, if the server said.
    pub fn usage(&self) -> Option<Usage> {
        self.usage
    }

    /// The messages to add to the history: the model's turn, then the results.
    ///
    /// Give a result for each of [`calls`](Self::calls), in order. Where a turn ended early, the
    /// calls in it are answered with an error that says that they did not run.
    ///
    /// To store a complete turn before its calls run, add `reply(&[])` now and
    /// [`Format::results`] later.
    pub fn reply(&self, results: &[ToolResult]) -> Vec<Value> {
        let results: Vec<&ToolResult> = results.iter().chain(&self.withheld).collect();
        self.format.reply(&self.messages, &results)
    }

    pub(crate) fn format(&self) -> Format {
        self.format
    }

    /// The model's turn as it came, without any results.
    pub(crate) fn messages(&self) -> &[Value] {
        &self.messages
    }

    /// What Gemini wants back, to send the rest of a turn that ended in `CONTINUATION`.
    pub(crate) fn continuation_token(&self) -> Option<&str> {
        self.continuation_token.as_deref()
    }

    /// One turn of this one and the `earlier` messages that it continues.
    pub(crate) fn continuing(self, earlier: &[Value]) -> Self {
        let joined = gemini::join(earlier.iter().chain(&self.messages), &self.reason);
        let Self { format, usage, continuation_token, .. } = self;
        Self::new(format, Reading { usage, continuation_token, ..joined })
    }
}
