//! Takes a body piece by piece, within limits.

use std::fmt;

use serde_json::Value;

use super::anthropic::AnthropicStream;
use super::assembler::Assembler;
use super::gemini::GeminiStream;
use super::live::{Live, StreamEvent};
use super::openai_chat::ChatStream;
use super::openai_responses::ResponsesStream;
use super::sse::{EventSplitter, Remainder};
use crate::adapters::outline::Outline;
use crate::tool::wording::clip;
use crate::{Format, FormatError, FormatErrorKind, Turn};

const MAX_BYTES: usize = 64 << 20;
const MAX_VALUES: usize = 250_000;
/// How much of the stream may pass before the size of the reply is measured again.
const MEASURING_INTERVAL: usize = MAX_BYTES / 16;

/// Reads the body of a reply as it arrives. It does no I/O. [`Format::stream_reader`] makes it.
///
/// It also takes a reply that was not streamed, and an error body. It refuses a reply of over
/// 64 MiB, and an event of that size or of over 250,000 JSON values.
///
/// A reply that was not streamed gives no events. For a stream, the reader keeps a second copy of
/// the calls' arguments for display.
///
/// ```
/// use tool_core::{Format, StreamEvent};
///
/// let body = br#"data: {"choices":[{"delta":{"content":"Hello."},"finish_reason":"stop"}]}
///
/// data: [DONE]
/// "#;
/// let mut reader = Format::OpenAiChat.stream_reader();
/// for piece in body.chunks(7) {
///     for event in reader.push(piece) {
///         if let StreamEvent::Text(text) = event {
///             print!("{text}");
///         }
///     }
/// }
/// assert_eq!(reader.finish()?.text(), "Hello.");
/// # Ok::<(), tool_core::FormatError>(())
/// ```
pub struct StreamReader {
    splitter: EventSplitter,
    reply: Reply,
    failure: Option<FormatError>,
}

struct Reply {
    format: Format,
    assembler: Box<dyn Assembler>,
    live: Live,
    has_begun: bool,
    is_done: bool,
    unmeasured_bytes: usize,
}

impl Format {
    /// A reader for the body of one streamed reply.
    pub fn stream_reader(self) -> StreamReader {
        let reply = Reply {
            format: self,
            assembler: assembler(self),
            live: Live::default(),
            has_begun: false,
            is_done: false,
            unmeasured_bytes: 0,
        };
        StreamReader { splitter: EventSplitter::default(), reply, failure: None }
    }
}

fn assembler(format: Format) -> Box<dyn Assembler> {
    match format {
        Format::Anthropic | Format::AnthropicStrict => Box::<AnthropicStream>::default(),
        Format::OpenAiChat | Format::OpenAiChatStrict => Box::<ChatStream>::default(),
        Format::OpenAiResponses | Format::OpenAiResponsesStrict => {
            Box::<ResponsesStream>::default()
        }
        Format::Gemini => Box::<GeminiStream>::default(),
    }
}

impl StreamReader {
    /// Takes the next piece of the body, which may be cut anywhere, and returns the events to show.
    pub fn push(&mut self, bytes: impl AsRef<[u8]>) -> Vec<StreamEvent<'_>> {
        self.reply.live.clear_events();
        if self.failure.is_none() {
            self.failure = self.read(bytes.as_ref()).err();
        }
        self.reply.live.events()
    }

    /// Whether the reply has failed already, so that the rest of the body need not be read.
    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// The turn that the whole reply would have given. A stream that broke off, or that holds an
    /// error, gives an error, so none of its calls can run.
    ///
    /// If Gemini has given a token to resume from, the turn is instead what came up to that token.
    /// It is cut short with the reason `CONTINUATION`, and a conversation asks for the rest.
    pub fn finish(self) -> Result<Turn, FormatError> {
        let (format, checkpoint) = (self.reply.format, self.reply.assembler.checkpoint());
        self.whole_turn().or_else(|error| match (error.kind(), checkpoint) {
            (FormatErrorKind::BrokenOff | FormatErrorKind::Provider, Some(so_far)) => {
                format.read_turn(&so_far)
            }
            _ => Err(error),
        })
    }

    fn whole_turn(self) -> Result<Turn, FormatError> {
        let Self { splitter, mut reply, failure } = self;
        failure.map_or(Ok(()), Err)?;
        let Remainder { last_event, other_lines, ends_in_other_line } = splitter.finish();
        // A server need not end its last event, but what came of it must be whole.
        if let Err(error) = reply.add(&last_event) {
            return Err(if error.kind() == FormatErrorKind::BrokenOff {
                broke_off()
            } else {
                error
            });
        }
        check_values(&other_lines)?;
        let other = serde_json::from_slice::<Value>(&other_lines);
        if !reply.has_begun {
            return reply.format.read_turn(&other.map_err(|error| no_reply(&other_lines, &error))?);
        }
        match other {
            // Gemini writes a late error as bare lines.
            Ok(other) => FormatError::in_body(&other).map_or(Ok(()), Err)?,
            Err(_) if ends_in_other_line || other_lines.contains(&b'{') => return Err(broke_off()),
            // Such as a proxy's `keep-alive`.
            Err(_) => {}
        }
        reply.format.read_turn(&reply.assembler.finish(reply.is_done).ok_or_else(broke_off)?)
    }

    fn read(&mut self, bytes: &[u8]) -> Result<(), FormatError> {
        for piece in bytes.chunks(MEASURING_INTERVAL) {
            self.splitter.push(piece, |data| self.reply.add(data))?;
            if self.splitter.size() > MAX_BYTES {
                return Err(too_large());
            }
        }
        Ok(())
    }
}

impl Reply {
    fn add(&mut self, data: &[u8]) -> Result<(), FormatError> {
        match data.trim_ascii() {
            b"" => return Ok(()),
            b"[DONE]" => self.is_done = true,
            json => {
                check_values(json)?;
                let event = serde_json::from_slice(json).map_err(|error| {
                    let message =
                        format!("an event of the stream is not JSON ({error}); ask again");
                    FormatError::new(FormatErrorKind::BrokenOff, message)
                })?;
                FormatError::in_body(&event).map_or(Ok(()), Err)?;
                self.begin(&event)?;
                self.assembler.add(event, &mut self.live);
            }
        }
        self.unmeasured_bytes += data.len();
        if self.unmeasured_bytes > MEASURING_INTERVAL {
            self.unmeasured_bytes = 0;
            if self.assembler.size().max(self.live.size()) > MAX_BYTES {
                return Err(too_large());
            }
        }
        Ok(())
    }

    /// Tells by the first events whether the stream is in the right format.
    fn begin(&mut self, event: &Value) -> Result<(), FormatError> {
        self.has_begun = self.has_begun || self.assembler.recognizes(event);
        if self.has_begun {
            return Ok(());
        }
        match Format::ALL.iter().find(|other| assembler(**other).recognizes(event)) {
            Some(other) => Err(self.format.mistaken_for(*other)),
            None => Ok(()),
        }
    }
}

impl fmt::Debug for StreamReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StreamReader")
            .field("format", &self.reply.format)
            .field("failure", &self.failure)
            .finish_non_exhaustive()
    }
}

fn broke_off() -> FormatError {
    FormatError::new(
        FormatErrorKind::BrokenOff,
        "the reply broke off before its end, so none of its calls runs; ask again",
    )
}

/// Parsed, a small value takes dozens of times the room of its text.
fn check_values(json: &[u8]) -> Result<(), FormatError> {
    if json.len() <= MAX_VALUES || Outline::of(json).values <= MAX_VALUES {
        return Ok(());
    }
    let message = format!(
        "a piece of the reply holds over {MAX_VALUES} JSON values; ask for less, such as no log probabilities"
    );
    Err(FormatError::new(FormatErrorKind::TooLarge, message))
}

fn too_large() -> FormatError {
    let message = format!("the reply is over {} MiB; limit its tokens", MAX_BYTES >> 20);
    FormatError::new(FormatErrorKind::TooLarge, message)
}

/// The error for a body that is neither a stream nor JSON.
fn no_reply(body: &[u8], error: &serde_json::Error) -> FormatError {
    if error.is_eof()
        || b"event:".starts_with(body.trim_ascii())
        || b"data:".starts_with(body.trim_ascii())
    {
        return broke_off();
    }
    let message = format!("the reply is not JSON: {}", clip(String::from_utf8_lossy(body).trim()));
    FormatError::new(FormatErrorKind::WrongFormat, message)
}
