//! How a conversation moves on: by a reply, and by running its calls.

use std::future::ready;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::history::Entry;
use super::state::{Conversation, State, Step};
use super::{ConversationError, ConversationErrorKind as Kind, answer};
use crate::{Batch, Context, Format, Registry, Stop, ToolCall, Turn};

/// Anthropic advises against asking again with the same request.
const AFTER_EMPTY_TURN: &str = "Your last turn gave no answer. Go on with the work, or answer now.";

impl<A: DeserializeOwned + JsonSchema + Send + Sync + 'static> Conversation<A> {
    /// Runs the calls that are pending, and says what is needed next.
    ///
    /// The tools may differ each time, at the cost of the provider's cache and of the thinking that
    /// Anthropic has bound to the earlier ones. Until a reply is received, a second call runs
    /// nothing and writes the request anew.
    pub async fn advance(
        &mut self,
        tools: &Registry,
        cx: &Context,
    ) -> Result<Step<A>, ConversationError> {
        self.advance_saving(tools, cx, |_| ready(Ok(()))).await
    }

    /// Like [`advance`](Self::advance), but calls `save` to store the conversation before calls
    /// start, after they end, and before this returns. No call starts unless saving has worked.
    ///
    /// If the process dies, the last saved conversation runs no call twice. A call that was under way
    /// gets the code `unknown_outcome`.
    pub async fn advance_saving<F>(
        &mut self,
        tools: &Registry,
        cx: &Context,
        mut save: impl FnMut(&Self) -> F,
    ) -> Result<Step<A>, ConversationError>
    where
        F: Future<Output = anyhow::Result<()>>,
    {
        self.principal.admit(cx).map_err(|reason| {
            let message = format!("cannot go on with the conversation: {reason}");
            ConversationError::new(Kind::WrongPrincipal, message)
        })?;
        let mut with_answer = tools.clone();
        if answer::is_typed::<A>() {
            with_answer
                .register_tool(answer::tool::<A>())
                .map_err(|error| ConversationError::new(Kind::Misuse, error.to_string()))?;
        }
        // After a cancellation, the calls that have not started stay pending.
        let mut checkpoint = |conversation: &Self| {
            let saving = save(conversation);
            async move {
                saving.await.map_err(|error| {
                    ConversationError::new(
                        Kind::Save,
                        format!("cannot save the conversation: {error:#}"),
                    )
                })?;
                if cx.is_cancelled() {
                    Err(ConversationError::new(Kind::Cancelled, "interrupted"))
                } else {
                    Ok(())
                }
            }
        };
        if let State::Calling(_) = self.state {
            checkpoint(self).await?;
            // The host's own registry keeps its search index, which the larger one would build anew.
            let is_known = |call: &ToolCall| tools.get_callable(call.name(), cx).is_some();
            let tools = if self.pending().iter().all(is_known) { tools } else { &with_answer };
            tools.advance(self, Self::running_batch, cx, &mut checkpoint).await?;
            self.take_results();
        }
        let step = self.next_step(&with_answer, cx);
        checkpoint(self).await?;
        step
    }

    /// Takes the reply to the request of [`Step::Ask`].
    ///
    /// A turn that was cut short or refused is an error, and is left out of the history. The next
    /// step is then to ask again. A turn that filled the context is no error while older results
    /// or turns can be left out.
    pub fn receive(&mut self, turn: Turn) -> Result<(), ConversationError> {
        let turn = match &self.state {
            State::Asking | State::Refused if turn.format().has_api_of(self.format()) => turn,
            State::Continuing { messages, .. } if turn.format() == Format::Gemini => {
                turn.continuing(messages)
            }
            _ => {
                let message = format!(
                    "the conversation does not wait for a reply in the format `{}`; call `advance` for its next step",
                    turn.format()
                );
                return Err(ConversationError::new(Kind::Misuse, message));
            }
        };
        self.usage += turn.usage().unwrap_or_default();
        let messages = turn.messages().to_vec();
        let is_new = |token: &&str| !matches!(&self.state, State::Continuing { token: last, .. } if last == token);
        if let Some(token) = turn.continuation_token().filter(is_new) {
            self.state = State::Continuing { token: token.into(), messages };
            self.turns = self.turns.saturating_add(1);
            return Ok(());
        }
        self.state = if turn.stop() == Stop::Refused { State::Refused } else { State::Asking };
        match ConversationError::of_early_end(&turn, self.settings.max_tokens) {
            Some(error) if error.kind() == Kind::ContextFull => return self.make_room(error),
            Some(error) => return Err(error),
            None => {}
        }
        let is_empty = turn.stop() == Stop::Complete
            && turn.calls().is_empty()
            && turn.text().trim().is_empty();
        if is_empty
            && matches!(self.history.last(), Some(Entry::Reminder(text)) if text == AFTER_EMPTY_TURN)
        {
            let message = "the model ended two turns without an answer; reword the prompt, or use another model";
            return Err(ConversationError::new(Kind::NoAnswer, message));
        }
        self.turns = self.turns.saturating_add(1);
        self.history.push(Entry::Model(messages));
        match turn.calls() {
            [] if turn.stop() == Stop::Paused => {}
            [] if is_empty => self.history.push(Entry::Reminder(AFTER_EMPTY_TURN.into())),
            [] if answer::is_typed::<A>() => {
                self.history.push(Entry::Reminder(answer::REMINDER.into()));
            }
            [] => self.state = State::Answered(turn.text().into()),
            calls => {
                // A turn that is received twice makes new calls each time.
                let anew = |call: &ToolCall| {
                    ToolCall::new(call.name(), call.arguments()).with_id(call.id())
                };
                let batch = Batch::new(calls.iter().map(anew).collect::<Vec<_>>());
                self.state = State::Calling(batch.with_skip(self.settings.skip).into());
            }
        }
        Ok(())
    }

    fn running_batch(&mut self) -> &mut Batch {
        match &mut self.state {
            State::Calling(batch) => batch,
            _ => unreachable!("a batch runs only in this state, and nothing leaves it meanwhile"),
        }
    }

    /// Moves the results into the history, once every call has one.
    fn take_results(&mut self) {
        let State::Calling(batch) = &mut self.state else { return };
        if !batch.pending().is_empty() {
            return;
        }
        let results = std::mem::replace(&mut **batch, Batch::new([])).into_results();
        // The results have to follow their calls, even if the user has said something since.
        let turn = self.history.iter().rposition(|entry| matches!(entry, Entry::Model(_)));
        let place = turn.map_or(0, |turn| turn + 1);
        let is_last = place == self.history.len();
        let answer = answer::find(&results).filter(|_| answer::is_typed::<A>() && is_last);
        self.state = answer.map_or(State::Asking, State::Answered);
        self.history.insert(place, Entry::Results(results));
    }

    fn next_step(&mut self, tools: &Registry, cx: &Context) -> Result<Step<A>, ConversationError> {
        let limit = self.settings.max_turns;
        match &self.state {
            State::Answered(answer) => A::deserialize(answer).map(Step::Answer).map_err(|error| {
                let message = format!("the stored answer is of another type ({error}); read the conversation with the type that it had");
                ConversationError::new(Kind::Misuse, message)
            }),
            State::Calling(batch) if let Some(call) = batch.deferred() => Ok(Step::Decide(call.clone())),
            _ if self.history.is_empty() => Err(ConversationError::new(Kind::Misuse, "the conversation is empty; `say` something first")),
            _ if self.turns >= limit => Err(ConversationError::new(Kind::TurnLimit, format!("the model had not finished at the limit of {limit} turns"))),
            _ if let Some(tool) = self.forced_but_not_loaded(tools) => {
                let message = format!("`{}` is loaded on demand, so a call of it cannot be forced; register it without `defer_loading`", tool.name());
                Err(ConversationError::new(Kind::Misuse, message))
            }
            _ => Ok(Step::Ask(self.request_body(tools, cx))),
        }
    }
}
