//! Why a conversation cannot go on as it is.

use std::cmp::Ordering;
use std::fmt;

use crate::tool::wording::clip;
use crate::{Format, Stop, Turn};

pub(super) const CONTEXT_IS_FULL: &str = "the model's context window is full, so shorten the prompt, offer fewer tools, or use a model with a larger window";

/// Why a [`Conversation`](crate::Conversation) stopped. The conversation stays valid, and can
/// continue once the cause is fixed.
#[derive(Clone, PartialEq, Eq)]
pub struct ConversationError {
    kind: ConversationErrorKind,
    message: String,
}

/// The kinds of [`ConversationError`].
///
/// A turn that ended early is left out of the history, and none of its calls runs. The model is
/// asked again when the conversation continues. Anthropic's `pause_turn` and Gemini's
/// `CONTINUATION` are not errors: the conversation continues such a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConversationErrorKind {
    /// The model had not answered at the limit of turns. A new message starts a new count.
    TurnLimit,
    /// The turn reached the limit of tokens for one reply. In OpenAI Responses this includes a turn
    /// that used exactly that many, which llama.cpp reports as complete.
    TokenLimit,
    /// The model's context window is full, even with all left out that can be. A new message
    /// replaces the last one, if the model has not replied to it.
    ContextFull,
    /// The provider could not read a call that the model wrote.
    MalformedCall,
    /// The turn ended early for another reason.
    CutShort,
    /// The model ended its turn without a word, and did so again when it was asked for an answer.
    NoAnswer,
    /// The provider answered with an error that the conversation cannot mend. The next step is the
    /// same request, without any continuation token.
    Provider,
    /// The model or a filter refused. A new message replaces the last one, if the model has not
    /// replied to it.
    Refused,
    /// The host cancelled the context. The calls that had not started are still pending.
    Cancelled,
    /// The host's function for saving failed. No call starts until a save has worked.
    Save,
    /// The conversation belongs to another [principal](crate::Principal).
    WrongPrincipal,
    /// The host called a method at the wrong time, or with the wrong type of answer.
    Misuse,
}

impl ConversationError {
    pub(super) fn new(kind: ConversationErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// The error for a turn that did not reach its end.
    pub(super) fn of_early_end(turn: &Turn, max_tokens: Option<u32>) -> Option<Self> {
        use ConversationErrorKind::{ContextFull, CutShort, MalformedCall, Refused, TokenLimit};

        let reason = clip(turn.stop_reason());
        let spent = turn
            .usage()
            .zip(max_tokens)
            .map(|(usage, limit)| usage.output_tokens.cmp(&limit.into()));
        let kind = match (turn.stop(), reason.to_lowercase().as_str()) {
            // Under Responses, llama.cpp calls a turn complete that the limit has cut off.
            (Stop::Complete, _)
                if spent == Some(Ordering::Equal)
                    && turn.format().has_api_of(Format::OpenAiResponses) =>
            {
                TokenLimit
            }
            (Stop::Complete, "tool_calls" | "tool_use") if turn.calls().is_empty() => MalformedCall,
            (Stop::Complete | Stop::Paused, _) => return None,
            (Stop::Refused, _) => {
                return Some(Self::new(
                    Refused,
                    format!("the model refused ({reason}); reword the prompt"),
                ));
            }
            (_, "model_context_window_exceeded" | "model_length") => ContextFull,
            // Chat Completions has one word for both limits.
            (_, "length") if spent == Some(Ordering::Less) => ContextFull,
            (_, "length" | "max_tokens" | "max_output_tokens") => TokenLimit,
            (
                _,
                "malformed_function_call"
                | "unexpected_tool_call"
                | "too_many_tool_calls"
                | "malformed_response"
                | "schema_enforcement_failed",
            ) => MalformedCall,
            _ => CutShort,
        };
        let reason = if turn.stop() == Stop::Complete {
            format!("though it says {reason}").into()
        } else {
            reason
        };
        let cause = match kind {
            TokenLimit if spent.is_none() && reason == "length" => {
                "it filled the model's context window, or reached the limit of tokens for one reply"
            }
            TokenLimit => "it reached the limit of tokens for one reply",
            ContextFull => CONTEXT_IS_FULL,
            MalformedCall => {
                "the model wrote a call that the provider could not use; ask again, or offer fewer or simpler tools"
            }
            _ => "asking again may help",
        };
        Some(Self::new(
            kind,
            format!("the model's turn was cut short ({reason}), so no call in it ran: {cause}"),
        ))
    }

    /// What went wrong, for a program to act on.
    pub fn kind(&self) -> ConversationErrorKind {
        self.kind
    }
}

/// Leaves out a provider's own words, which may quote secret arguments.
impl fmt::Debug for ConversationError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use ConversationErrorKind::{ContextFull, Provider};

        let mut fields = f.debug_struct("ConversationError");
        fields.field("kind", &self.kind);
        match self.kind {
            Provider | ContextFull => fields.finish_non_exhaustive(),
            _ => fields.field("message", &self.message).finish(),
        }
    }
}

impl fmt::Display for ConversationError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ConversationError {}
