//! What a host can show of a reply while it arrives.

use std::fmt;
use std::ops::Range;

/// A piece of a reply, to show to a person. [`StreamReader::push`](super::StreamReader::push) gives them.
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum StreamEvent<'a> {
    /// More of what the model says.
    Text(&'a str),
    /// More of what OpenAI Responses marks as a remark on the way, and so as no part of an answer.
    Commentary(&'a str),
    /// More of the model's reasoning, or of a summary of it.
    Reasoning(&'a str),
    /// The model has begun a call.
    #[non_exhaustive]
    CallStarted {
        /// The number of the call in this reply, from 0.
        index: usize,
        /// The name of the tool.
        name: &'a str,
    },
    /// More of a call's arguments. They are unfinished JSON, and are only for display. They include
    /// any secret ones, so `Debug` leaves them out.
    #[non_exhaustive]
    Arguments {
        /// The number of the call in this reply.
        index: usize,
        /// What is new.
        delta: &'a str,
        /// All the arguments so far, `delta` included.
        so_far: &'a str,
    },
}

impl fmt::Debug for StreamEvent<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "Text({text:?})"),
            Self::Commentary(text) => write!(f, "Commentary({text:?})"),
            Self::Reasoning(text) => write!(f, "Reasoning({text:?})"),
            Self::CallStarted { index, name } => {
                write!(f, "CallStarted {{ index: {index}, name: {name:?} }}")
            }
            Self::Arguments { index, .. } => write!(f, "Arguments {{ index: {index}, .. }}"),
        }
    }
}

/// Keeps the text that the events of one `push` borrow.
#[derive(Default)]
pub(super) struct Live {
    /// The arguments of each call so far.
    arguments: Vec<String>,
    events: Vec<Stored>,
}

enum Stored {
    Text(String),
    Commentary(String),
    Reasoning(String),
    CallStarted(usize, String),
    Arguments(usize, Range<usize>),
}

impl Live {
    pub(super) fn text(&mut self, text: &str) {
        self.events.extend((!text.is_empty()).then(|| Stored::Text(text.into())));
    }

    pub(super) fn commentary(&mut self, text: &str) {
        self.events.extend((!text.is_empty()).then(|| Stored::Commentary(text.into())));
    }

    pub(super) fn reasoning(&mut self, text: &str) {
        self.events.extend((!text.is_empty()).then(|| Stored::Reasoning(text.into())));
    }

    /// Returns the index of the call.
    pub(super) fn start_call(&mut self, name: &str) -> usize {
        let index = self.arguments.len();
        self.arguments.push(String::new());
        self.events.push(Stored::CallStarted(index, name.into()));
        index
    }

    pub(super) fn arguments(&mut self, index: usize, delta: &str) {
        if let Some(so_far) = self.arguments.get_mut(index).filter(|_| !delta.is_empty()) {
            self.events.push(Stored::Arguments(index, so_far.len()..so_far.len() + delta.len()));
            so_far.push_str(delta);
        }
    }

    pub(super) fn size(&self) -> usize {
        self.arguments.iter().map(|so_far| size_of::<String>() + so_far.len()).sum()
    }

    pub(super) fn clear_events(&mut self) {
        self.events.clear();
    }

    pub(super) fn events(&self) -> Vec<StreamEvent<'_>> {
        let events = self.events.iter().map(|event| match event {
            Stored::Text(text) => StreamEvent::Text(text),
            Stored::Commentary(text) => StreamEvent::Commentary(text),
            Stored::Reasoning(text) => StreamEvent::Reasoning(text),
            Stored::CallStarted(index, name) => StreamEvent::CallStarted { index: *index, name },
            Stored::Arguments(index, range) => {
                let so_far = &self.arguments[*index][..range.end];
                StreamEvent::Arguments { index: *index, delta: &so_far[range.start..], so_far }
            }
        });
        events.collect()
    }
}
