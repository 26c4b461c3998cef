//! The one step from a history as it happened to messages that its provider takes.
//!
//! It changes only what is sent. Each message depends only on those before it, unless images have
//! to make room, so a request starts as the last one did and finds it in the provider's cache.

use std::vec;

use serde_json::Value;

use super::calls::{CallIds, name_in_history};
use super::images::left_out;
use super::parts::{Part, ShownResult};
use super::wire::Wire;
use crate::{Content, Image, ToolOutput, ToolResult};

/// How much of a trimmed result stays, which mostly tells what its call did.
pub(crate) const TRIMMED_BYTES: usize = 300;

/// What a host, or a provider's refusal, has decided about what is sent.
#[derive(Clone, Copy)]
pub(crate) struct Presentation {
    pub images: bool,
    pub envelopes: bool,
    /// Whether the provider may have stored the earlier replies.
    pub is_stored: bool,
    /// How many of the oldest results and user's messages are trimmed. The latter lose only images.
    pub trimmed: usize,
    /// How many of the oldest images were in a request that was refused for an image.
    pub refused_images: usize,
}

impl Presentation {
    pub const PLAIN: Self =
        Self { images: true, envelopes: false, is_stored: true, trimmed: 0, refused_images: 0 };
}

/// Writes the messages of one request, from the oldest on.
pub(crate) struct Outgoing<'a> {
    wire: &'static dyn Wire,
    presentation: Presentation,
    /// What stands for each image that is yet to be written.
    images: vec::IntoIter<Part<'a>>,
    ids: CallIds,
}

impl<'a> Outgoing<'a> {
    /// `images` are those of all the messages that will be written, in order.
    pub(super) fn new(
        wire: &'static dyn Wire,
        presentation: Presentation,
        mut images: impl Iterator<Item = &'a Image>,
    ) -> Self {
        let (count, reason) = if presentation.images {
            (presentation.refused_images, "the provider refused it or one beside it")
        } else {
            (usize::MAX, "this model takes no images")
        };
        let mut parts: Vec<_> =
            images.by_ref().take(count).map(|image| left_out(image, reason)).collect();
        parts.extend(wire.image_limits().fit(images));
        Self { wire, presentation, images: parts.into_iter(), ids: CallIds::default() }
    }

    pub fn user(&mut self, text: &str, images: &[Image]) -> Value {
        let mut parts = vec![Part::Text(text.into())];
        parts.extend(self.images.by_ref().take(images.len()));
        if self.take_trimmed() {
            for part in &mut parts {
                part.leave_out_image("the context is full");
            }
        }
        self.wire.user_message(&without_blanks(parts, "[empty message]"))
    }

    pub fn model(&mut self, turn: &[Value]) -> Vec<Value> {
        let mut turn = self.wire.sendable(turn.to_vec(), self.presentation.is_stored);
        self.wire.calls().mend(&mut turn, &mut self.ids);
        turn
    }

    /// What has to stand for a turn of which nothing can be sent, if a user's message follows it.
    pub fn stand_in(&self) -> Option<Value> {
        self.wire.stand_in()
    }

    /// `can_refer` says whether the request defines the tools that the results have found.
    pub fn results(&mut self, results: &[&'a ToolResult], can_refer: bool) -> Vec<Value> {
        let show = |&result: &&'a ToolResult| ShownResult {
            parts: self.parts(result),
            id: self.ids.as_sent(result.id()).into(),
            name: name_in_history(result.name()),
            is_error: result.is_error(),
            found: result.outcome().map(ToolOutput::tools_to_load).unwrap_or_default(),
            can_refer,
        };
        let shown: Vec<_> = results.iter().map(show).collect();
        if shown.is_empty() { Vec::new() } else { self.wire.results(&shown) }
    }

    fn parts(&mut self, result: &'a ToolResult) -> Vec<Part<'a>> {
        let envelopes = self.presentation.envelopes;
        let mut parts =
            Vec::from_iter(envelopes.then(|| Part::Text(result.envelope().to_string())));
        let failure = |_| vec![Content::Text(result.text())];
        for content in result.outcome().map_or_else(failure, ToolOutput::content) {
            parts.extend(match content {
                Content::Text(text) => (!envelopes).then(|| Part::Text(text.into())),
                Content::Image(_) => self.images.next(),
                Content::Link(link) => Some(Part::Text(link.to_string())),
                Content::Attachment(_) => None,
            });
        }
        let parts = without_blanks(parts, "[no output]");
        if self.take_trimmed() { trim(parts) } else { parts }
    }

    /// Whether the next result or user's message is trimmed.
    fn take_trimmed(&mut self) -> bool {
        let left = self.presentation.trimmed;
        self.presentation.trimmed = left.saturating_sub(1);
        left > 0
    }
}

/// Joins neighbouring texts and drops the blank ones, which providers refuse.
fn without_blanks<'a>(parts: Vec<Part<'a>>, if_empty: &str) -> Vec<Part<'a>> {
    let mut joined = Vec::new();
    for part in parts {
        match (joined.last_mut(), part) {
            (_, Part::Text(text)) if text.trim().is_empty() => {}
            (Some(Part::Text(earlier)), Part::Text(text)) => earlier.extend(["\n", &text]),
            (_, part) => joined.push(part),
        }
    }
    if joined.is_empty() { vec![Part::Text(if_empty.into())] } else { joined }
}

fn trim(parts: Vec<Part<'_>>) -> Vec<Part<'_>> {
    const NOTE: &str = "[the rest of this result was left out, since the context is full; if you need it, ask for a smaller part]";
    let start = match parts.as_slice() {
        [Part::Text(text)] if text.len() <= TRIMMED_BYTES => return parts,
        [Part::Text(text), ..] => &text[..text.floor_char_boundary(TRIMMED_BYTES)],
        _ => "",
    };
    vec![Part::Text(format!("{start}\n{NOTE}").trim_start().into())]
}
