//! The choice of a wire format.

use std::fmt;
use std::str::FromStr;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::anthropic::Anthropic;
use super::error::{FormatError, FormatErrorKind};
use super::gemini::Gemini;
use super::openai_chat::OpenAiChat;
use super::openai_responses::OpenAiResponses;
use super::outgoing::{Outgoing, Presentation};
use super::request::Request;
use super::wire::Wire;
use crate::tool::wording::{clip, name_listing};
use crate::{Image, ToolResult};

/// A provider's API, and whether to ask it for strict arguments.
///
/// ```
/// use tool_core::serde_json::json;
/// use tool_core::{Format, Registry, tool};
///
/// /// Adds two integers.
/// #[tool(read_only)]
/// async fn add(a: i64, b: i64) -> i64 {
///     a + b
/// }
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> anyhow::Result<()> {
/// let mut tools = Registry::new();
/// tools.register_tool(Add)?;
/// let format: Format = "anthropic".parse()?;
/// let mut history = vec![format.user_message("What is 1 + 2?")];
/// let request = json!({"tools": tools.definitions(format), "messages": history});
///
/// // What the provider answers:
/// let response = json!({
///     "content": [{"type": "tool_use", "id": "toolu_1", "name": "add", "input": {"a": 1, "b": 2}}],
///     "stop_reason": "tool_use",
/// });
/// let turn = format.read_turn(&response)?;
/// let results = tools.execute_all(turn.calls()).await;
/// history.extend(turn.reply(&results));
/// assert_eq!(history[2]["content"][0]["content"], "3");
/// # Ok(())
/// # }
/// ```
///
/// # What is sent back
///
/// A turn and its results are sent back unchanged, except where the request would fail:
///
/// - A call gets a new id if it has none, or has that of an earlier call. Gemini needs no ids.
/// - Arguments that are not a JSON object become `{}`, and an invalid name becomes
///   `invalid_tool_name`. The registry gets the original call, so the model reads the right error.
/// - A message without a role gets the model's. Blank text, empty lists and messages, and reasoning
///   at the end of a turn are left out. A blank result becomes `[no output]`.
/// - An image's type is read from its bytes. A note replaces one that is cut short, fails its
///   checksum, or is beyond the API's limits. When old images have to make room, a quarter of it is
///   freed, which spares the cache.
///
/// A failure is sent with `is_error` to Anthropic, as `code: message` to OpenAI, and under `error`
/// to Gemini. Chat Completions and Gemini take images apart from the text, so markers such as
/// `[image 1]` show their places.
///
/// Gemini refuses a recursive schema in which every step of the cycle is required. There the
/// recursive property is marked optional, and its description says to always give it.
///
/// # Compatible servers
///
/// These differences from a provider's own API are accepted:
///
/// - Arguments may be an object or `null`, and content may be a string or a list of parts.
/// - In `openai-chat`, the finish reasons `eos`, `eos_token` and `tool_call` also mean that a turn
///   is complete. A turn without a reason is complete only if it has no calls. OpenRouter's
///   `native_finish_reason` is used when it names a limit. If the first choice has no calls, those
///   of later choices are used.
/// - In an `openai-chat` stream, the fragments of a call may lack or reuse their `index`, and may
///   either change their `id` or repeat the name. The finish reason may come twice, and `[DONE]`
///   may be missing. So a stream that breaks off right after its finish reason counts as complete.
/// - A fragment may repeat a call's arguments so far, also in Anthropic's format.
/// - A Gemini stream counts as complete if no content follows its last finish reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// `anthropic`: Anthropic Messages.
    Anthropic,
    /// `anthropic-strict`: the same, with strict tools as far as a request's budget goes.
    AnthropicStrict,
    /// `openai-chat`: OpenAI Chat Completions, which most local servers speak too.
    OpenAiChat,
    /// `openai-chat-strict`: the same, with strict tools.
    OpenAiChatStrict,
    /// `openai-responses`: OpenAI Responses.
    OpenAiResponses,
    /// `openai-responses-strict`: the same, with strict tools.
    OpenAiResponsesStrict,
    /// `gemini`: Gemini `generateContent`.
    Gemini,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] = &[
        Self::Anthropic,
        Self::AnthropicStrict,
        Self::OpenAiChat,
        Self::OpenAiChatStrict,
        Self::OpenAiResponses,
        Self::OpenAiResponsesStrict,
        Self::Gemini,
    ];

    /// The messages that carry `results`, for a host that uses an SDK and so keeps the
    /// model's turn itself. Give the results of all the turn's calls, in call order.
    pub fn results(self, results: &[ToolResult]) -> Vec<Value> {
        self.reply(&[], &Vec::from_iter(results))
    }

    /// A message of plain text from the user, to begin or continue a history.
    pub fn user_message(self, text: &str) -> Value {
        self.outgoing(Presentation::PLAIN, [].into_iter()).user(text, &[])
    }

    /// The messages for one turn and its results, where the host keeps the history.
    pub(super) fn reply(self, turn: &[Value], results: &[&ToolResult]) -> Vec<Value> {
        let images = results.iter().flat_map(|result| result.images());
        let mut outgoing = self.outgoing(Presentation::PLAIN, images);
        let mut messages = outgoing.model(turn);
        messages.extend(outgoing.results(results, true));
        messages
    }

    pub(crate) fn outgoing<'a>(
        self,
        presentation: Presentation,
        images: impl Iterator<Item = &'a Image>,
    ) -> Outgoing<'a> {
        Outgoing::new(self.wire(), presentation, images)
    }

    pub(crate) fn drop_bound_reasoning(self, turn: &mut Vec<Value>) {
        self.wire().drop_bound_reasoning(turn);
    }

    pub(crate) fn request(self, request: Request<'_>) -> Value {
        self.wire().request(request)
    }

    /// Whether the two are formats of one API, whose histories are alike.
    pub(crate) fn has_api_of(self, other: Self) -> bool {
        self.name().trim_end_matches("-strict") == other.name().trim_end_matches("-strict")
    }

    pub(crate) fn mistaken_for(self, other: Self) -> FormatError {
        let message = format!(
            "this reply is in the format `{other}`, not `{self}`; read it with that format"
        );
        FormatError::new(FormatErrorKind::WrongFormat, message)
    }

    pub(super) fn wire(self) -> &'static dyn Wire {
        match self {
            Self::Anthropic | Self::AnthropicStrict => &Anthropic,
            Self::OpenAiChat | Self::OpenAiChatStrict => &OpenAiChat,
            Self::OpenAiResponses | Self::OpenAiResponsesStrict => &OpenAiResponses,
            Self::Gemini => &Gemini,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::AnthropicStrict => "anthropic-strict",
            Self::OpenAiChat => "openai-chat",
            Self::OpenAiChatStrict => "openai-chat-strict",
            Self::OpenAiResponses => "openai-responses",
            Self::OpenAiResponsesStrict => "openai-responses-strict",
            Self::Gemini => "gemini",
        }
    }
}

impl FromStr for Format {
    type Err = FormatError;

    fn from_str(name: &str) -> Result<Self, FormatError> {
        Self::ALL.iter().copied().find(|format| format.name() == name).ok_or_else(|| {
            let names = name_listing(Self::ALL.iter().map(|format| format.name()));
            FormatError::new(
                FormatErrorKind::UnknownName,
                format!("there is no format `{}`; the formats are {names}", clip(name)),
            )
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Format {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.name().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Format {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}
