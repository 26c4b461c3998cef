//! How a conversation goes on after its provider has refused a request.

use std::fmt::Display;

use serde_json::Value;

use super::error::CONTEXT_IS_FULL;
use super::history::Entry;
use super::state::{Conversation, State};
use super::{ConversationError, ConversationErrorKind as Kind};
use crate::ToolResult;
use crate::adapters::provider::TRIMMED_BYTES;

/// An image takes about as many tokens as this much text, whatever the size of its file.
const IMAGE_BYTES: usize = 16_000;

// Few servers have a code for these refusals, so they are known by their words.
const TOO_LONG: &[&str] = &[
    "context length",
    "context_length",
    "context limit",
    "context size",
    "context window",
    "input is too long",
    "input token count",
    "maximum prompt length",
    "prompt is too long",
    "entity too large",
    "http 413",
    "payload too large",
    "request payload size",
    "request too large",
    "request_too_large",
    "model token limit",
];
const BAD_IMAGE: &[&str] = &[
    "a valid image",
    "could not process image",
    "image dimensions exceed",
    "image exceeds",
    "image is not valid",
    "invalid image",
    "unable to process input image",
    "unsupported image",
];
const BAD_THINKING: &[&str] = &[
    "invalid `signature` in `thinking`",
    "bound to a different conversation",
    "blocks in the latest assistant message cannot be modified",
    "invalid_encrypted_content",
    "item with id 'rs_",
];
const MISSING_THINKING: &[&str] = &["expected `thinking`", "must be passed back"];
const NO_REASONING: &[&str] = &["encrypted content is not supported"];

impl<A> Conversation<A> {
    /// Takes the error with which the provider answered the request of [`Step::Ask`](crate::Step::Ask).
    /// After `Ok`, the next request leaves out what was refused: the older half of the results or
    /// of the turns if it was too long, or else the images or the thinking so far. The history keeps
    /// it all.
    ///
    /// Any other error comes back with the kind [`Provider`](Kind::Provider).
    ///
    /// Results are trimmed as by [`trim`](Self::trim). Turns are left out only if they take more
    /// room than the results, and a note that quotes the start of the first message replaces them.
    /// The last message and the latest turn after it stay. Refused images stay out until
    /// [`with_images`](Self::with_images) is set again.
    pub fn recover(&mut self, error: impl Display) -> Result<(), ConversationError> {
        let message = error.to_string();
        let words = message.to_lowercase();
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
        let set = |count: &mut usize, new| std::mem::replace(count, new) != new;
        // A token continues only the request that it was given for, and may have expired.
        if matches!(self.state, State::Continuing { .. }) {
            self.state = State::Asking;
        }
        let has_changed = if mentions(TOO_LONG) {
            let error =
                ConversationError::new(Kind::ContextFull, format!("{message}; {CONTEXT_IS_FULL}"));
            return self.make_room(error);
        } else if mentions(BAD_IMAGE) {
            let images = self.history.iter().flat_map(Entry::images).count();
            set(&mut self.sending.refused_images, images)
        } else if mentions(BAD_THINKING) {
            set(&mut self.sending.stale_thinking, self.history.len())
        } else if mentions(MISSING_THINKING) {
            // A model that binds no thinking may insist on it. This counts as a turn, or a server
            // that asks for both would be asked for ever.
            self.turns = self.turns.saturating_add(1);
            set(&mut self.sending.stale_thinking, 0)
        } else {
            mentions(NO_REASONING)
                && self.settings.fields.insert("include".into(), Value::Null) != Some(Value::Null)
        };
        if has_changed { Ok(()) } else { Err(ConversationError::new(Kind::Provider, message)) }
    }

    /// Trims the oldest results and images in the requests from now on, until the others take about
    /// `max_bytes`, and says whether any had to go. The history keeps them.
    ///
    /// A trimmed result is sent as its first 300 bytes and a note. An image counts as 16,000 bytes.
    pub fn trim(&mut self, max_bytes: usize) -> bool {
        let (savings, before) = (self.savings(), self.sending.trimmed);
        let mut left: usize = savings.iter().sum();
        for saving in savings {
            if left > max_bytes {
                left -= saving;
                self.sending.trimmed += 1;
            }
        }
        self.sending.trimmed > before
    }

    /// Trims half of the results or omits half of the turns, whichever take more room. Gives `error`
    /// if nothing is left.
    pub(super) fn make_room(&mut self, error: ConversationError) -> Result<(), ConversationError> {
        let (savings, cuts) = (self.savings().iter().sum::<usize>(), self.cuts());
        let older = self.history.iter().take(cuts.last().map_or(0, |&cut| cut));
        let turn_bytes = older.skip(self.sending.omitted).map(|entry| match entry {
            Entry::Model(turn) => turn.iter().map(|message| message.to_string().len()).sum(),
            _ => 0,
        });
        if savings >= turn_bytes.sum() && self.trim(savings / 2) {
            return Ok(());
        }
        if let Some(&cut) = cuts.get(cuts.len().saturating_sub(1) / 2) {
            self.sending.omitted = cut;
            return Ok(());
        }
        // Nothing has helped. A larger model can get everything, or a shorter message can replace
        // the last one.
        (self.sending.trimmed, self.sending.omitted) = (0, 0);
        if matches!(self.state, State::Asking) {
            self.state = State::Refused;
        }
        Err(error)
    }

    /// The later places from which a request could go on: where the model's turn begins or is due.
    /// The latest turn stays unless the user has spoken since, or the model would repeat its calls.
    fn cuts(&self) -> Vec<usize> {
        let is_cut = |&cut: &usize| match (&self.history[cut - 1], self.history.get(cut)) {
            (before, Some(Entry::Model(_))) => !matches!(before, Entry::Model(_)),
            (before, None) => matches!(before, Entry::User(_)),
            _ => false,
        };
        (1..=self.history.len()).skip(self.sending.omitted.max(1)).filter(is_cut).collect()
    }

    /// What trimming would save of each result and message that is still whole, from the oldest on.
    fn savings(&self) -> Vec<usize> {
        let image_bytes = if self.settings.images { IMAGE_BYTES } else { 0 };
        let of_result = |result: &ToolResult| {
            let text = if self.settings.envelopes {
                result.envelope().to_string().len()
            } else {
                result.text().len()
            };
            text.saturating_sub(TRIMMED_BYTES) + result.images().len() * image_bytes
        };
        let savings = self.history.iter().enumerate().flat_map(|(index, entry)| match entry {
            Entry::User(_) | Entry::Reminder(_) => vec![entry.images().len() * image_bytes],
            Entry::Results(results) if index < self.sending.omitted => vec![0; results.len()],
            Entry::Results(results) => results.iter().map(of_result).collect(),
            Entry::Model(_) => Vec::new(),
        });
        savings.skip(self.sending.trimmed).collect()
    }
}
