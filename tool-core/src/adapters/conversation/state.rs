//! What a conversation holds, which is also its stored form.

use std::fmt;
use std::marker::PhantomData;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::history::{Entry, Sending, UserMessage, is_default};
use crate::adapters::provider::{Format, ToolChoice, Usage};
use crate::registry::{Approval, Batch, NotDeferred, Owner, Skip, Version};
use crate::tool::{CallKey, Principal, ToolCall};

/// A conversation with a model that has tools. It writes each request, takes the reply, runs the
/// calls, and says what is next. The host does the HTTP.
///
/// `A` is the type of the [answer](Self::with_answer).
///
/// It serializes, so another process can continue it. Whoever can write the stored form can approve
/// its calls, so keep it out of reach of the model and its tools.
///
/// ```
/// use tool_core::serde_json::Value;
/// use tool_core::{Approval, Context, Conversation, Format, Registry, Step, anyhow};
///
/// /// `post` sends a request and returns the body of the reply.
/// async fn ask(tools: &Registry, post: impl AsyncFn(Value) -> Vec<u8>) -> anyhow::Result<String> {
///     let mut conversation = Conversation::new(Format::Anthropic, "claude-sonnet-5-6");
///     conversation.say("What is on my list?");
///     loop {
///         match conversation.advance(tools, &Context::new()).await? {
///             Step::Ask(body) => {
///                 let mut reader = conversation.format().stream_reader();
///                 reader.push(post(body).await);
///                 match reader.finish() {
///                     Ok(turn) => conversation.receive(turn)?,
///                     Err(error) => conversation.recover(error)?,
///                 }
///             }
///             Step::Decide(call) => conversation.decide(&call, Approval::Deny("nobody is here".into()))?,
///             Step::Answer(answer) => return Ok(answer),
///         }
///     }
/// }
/// ```
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Conversation<A = String> {
    version: Version<2>,
    #[serde(default)]
    pub(super) principal: Owner,
    pub(super) settings: Settings,
    pub(super) history: Vec<Entry>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) sending: Sending,
    pub(super) state: State,
    /// The replies since the user's last message.
    pub(super) turns: u32,
    pub(super) usage: Usage,
    metadata: Map<String, Value>,
    #[serde(skip)]
    answer: PhantomData<fn() -> A>,
}

#[derive(Clone, Serialize, Deserialize)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent switches")]
pub(super) struct Settings {
    pub format: Format,
    pub model: String,
    pub system: Option<String>,
    pub max_tokens: Option<u32>,
    pub max_turns: u32,
    pub tool_choice: ToolChoice,
    pub skip: Skip,
    pub streaming: bool,
    pub caching: bool,
    pub images: bool,
    pub envelopes: bool,
    pub fields: Map<String, Value>,
}

impl Settings {
    pub fn new(format: Format, model: String) -> Self {
        Self {
            format,
            model,
            system: None,
            max_tokens: None,
            max_turns: 30,
            tool_choice: ToolChoice::Auto,
            skip: Skip::default(),
            streaming: true,
            caching: true,
            images: true,
            envelopes: false,
            fields: Map::new(),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum State {
    /// The model is to be asked.
    Asking,
    /// The same, after the user's last message was refused, or was too long.
    Refused,
    /// Gemini is to be asked for the rest of the turn that `messages` begin.
    Continuing {
        token: String,
        messages: Vec<Value>,
    },
    Calling(Box<Batch>),
    Answered(Value),
}

/// What a [`Conversation`] needs next. A host must handle every step, so this enum is exhaustive.
#[derive(Clone, PartialEq, Eq)]
pub enum Step<A = String> {
    /// Post this request body to the model, and give the reply to
    /// [`receive`](Conversation::receive).
    Ask(Value),
    /// An approval hook has deferred this call. Give the decision to [`decide`](Conversation::decide).
    Decide(ToolCall),
    /// The model has answered. [`say`](Conversation::say) continues the conversation.
    Answer(A),
}

/// Leaves out the request, whose calls may have secret arguments.
impl<A: fmt::Debug> fmt::Debug for Step<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ask(_) => f.debug_tuple("Ask").finish_non_exhaustive(),
            Self::Decide(call) => f.debug_tuple("Decide").field(call).finish(),
            Self::Answer(answer) => f.debug_tuple("Answer").field(answer).finish(),
        }
    }
}

impl Conversation {
    /// An empty conversation with `model`. Add the first message with [`say`](Self::say).
    pub fn new(format: Format, model: impl Into<String>) -> Self {
        Self {
            version: Version,
            principal: Owner::default(),
            settings: Settings::new(format, model.into()),
            history: Vec::new(),
            sending: Sending::default(),
            state: State::Asking,
            turns: 0,
            usage: Usage::default(),
            metadata: Map::new(),
            answer: PhantomData,
        }
    }
}

impl<A> Conversation<A> {
    /// Adds a message from the user. If calls are pending, the model reads it after their results.
    /// It replaces a message that has just been refused.
    pub fn say(&mut self, message: impl Into<UserMessage>) {
        if matches!(self.state, State::Refused) {
            self.history.pop_if(|entry| matches!(entry, Entry::User(_)));
        }
        self.history.push(Entry::User(message.into()));
        self.turns = 0;
        if !matches!(self.state, State::Calling(_)) {
            self.state = State::Asking;
        }
    }

    /// Gives the decision on the call of [`Step::Decide`], as [`Batch::decide`] does.
    pub fn decide(
        &mut self,
        call: &(impl CallKey + ?Sized),
        decision: Approval,
    ) -> Result<(), NotDeferred> {
        let State::Calling(batch) = &mut self.state else { return Err(NotDeferred) };
        batch.decide(call, decision)
    }

    /// Which approval hook waits for the decision, as [`Batch::deferred_by`] says.
    pub fn deferred_by(&self) -> Option<usize> {
        if let State::Calling(batch) = &self.state { batch.deferred_by() } else { None }
    }

    /// The calls of the last turn that have no result yet.
    pub fn pending(&self) -> &[ToolCall] {
        if let State::Calling(batch) = &self.state { batch.pending() } else { &[] }
    }

    /// The user's last message, unless the model has answered it.
    pub fn unanswered_message(&self) -> Option<&str> {
        let mut messages = self.history.iter().filter_map(|entry| match entry {
            Entry::User(message) => Some(message.text.as_str()),
            _ => None,
        });
        messages.next_back().filter(|_| !matches!(self.state, State::Answered(_)))
    }

    /// Whom the conversation belongs to: the principal of its first `advance`.
    pub fn principal(&self) -> Option<&Principal> {
        self.principal.0.as_ref()
    }

    /// The tokens of all replies so far.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// The host's own values, which are stored with the conversation and never sent.
    pub fn metadata(&self) -> &Map<String, Value> {
        &self.metadata
    }

    /// Mutable access to the [metadata](Self::metadata).
    pub fn metadata_mut(&mut self) -> &mut Map<String, Value> {
        &mut self.metadata
    }

    /// The same conversation with another type of answer.
    pub(super) fn retyped<B>(self) -> Conversation<B> {
        Conversation {
            version: self.version,
            principal: self.principal,
            settings: self.settings,
            history: self.history,
            sending: self.sending,
            state: self.state,
            turns: self.turns,
            usage: self.usage,
            metadata: self.metadata,
            answer: PhantomData,
        }
    }
}

/// Leaves out the history, whose calls may have secret arguments.
impl<A> fmt::Debug for Conversation<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Conversation")
            .field("format", &self.format())
            .field("model", &self.model())
            .field("pending", &self.pending())
            .field("usage", &self.usage)
            .finish_non_exhaustive()
    }
}

/// A derive would ask for `A: Clone`.
impl<A> Clone for Conversation<A> {
    fn clone(&self) -> Self {
        let (settings, history, state) =
            (self.settings.clone(), self.history.clone(), self.state.clone());
        let (principal, metadata) = (self.principal.clone(), self.metadata.clone());
        Self {
            principal,
            settings,
            history,
            sending: self.sending.clone(),
            state,
            metadata,
            ..*self
        }
    }
}
