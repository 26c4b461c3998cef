//! The request that follows from a conversation's settings and history.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::history::Entry;
use super::state::{Conversation, Settings, State};
use crate::adapters::provider::{Presentation, Request};
use crate::adapters::search::search_of;
use crate::{Context, DynTool, Format, Registry, ToolChoice, ToolOutput, ToolResult};

/// How much of the first message, which mostly sets the task, is quoted once it is left out.
const OPENING_BYTES: usize = 2000;

impl<A> Conversation<A> {
    /// The tool that the model is to be forced to call, if a request cannot name it.
    pub(super) fn forced_but_not_loaded<'a>(&self, tools: &'a Registry) -> Option<&'a DynTool> {
        let ToolChoice::Tool(name) = &self.settings.tool_choice else { return None };
        tools.get(name).filter(|tool| tool.defers_loading())
    }

    pub(super) fn request_body(&mut self, tools: &Registry, cx: &Context) -> Value {
        let definitions = Vec::from_iter(tools.definitions_for(self.format(), cx));
        let mut history = self.messages(tools, cx);
        if self.format().has_api_of(Format::Anthropic) {
            self.notice_stale_thinking(&definitions, &history);
        }
        for turn in history.iter_mut().take(self.sending.stale_thinking) {
            self.format().drop_bound_reasoning(turn);
        }
        let Settings { format, tool_choice, .. } = &self.settings;
        let is_first_reply = matches!(self.history.last(), Some(Entry::User(_)));
        let keeps_choice =
            !definitions.is_empty() && (is_first_reply || *tool_choice == ToolChoice::None);
        let mut body = format.request(Request {
            model: &self.settings.model,
            system: self.settings.system.as_deref(),
            history: history.into_iter().flatten().collect(),
            tools: definitions,
            tool_choice: if keeps_choice { tool_choice } else { &ToolChoice::Auto },
            max_tokens: self.settings.max_tokens,
            streams: self.settings.streaming,
            caches: self.settings.caching,
            continuation_token: match &self.state {
                State::Continuing { token, .. } => Some(token),
                _ => None,
            },
        });
        for (key, extra) in self.settings.fields.clone() {
            if let (Value::Object(fields), Value::Null) = (&mut body, &extra) {
                fields.retain(|name, _| *name != key);
                continue;
            }
            match (&mut body[key], extra) {
                (Value::Object(ours), Value::Object(extra)) => ours.extend(extra),
                (Value::Array(ours), Value::Array(extra)) => ours.extend(extra),
                (ours, extra) => *ours = extra,
            }
        }
        body
    }

    /// The messages for each entry of the history.
    fn messages(&self, tools: &Registry, cx: &Context) -> Vec<Vec<Value>> {
        let presentation = Presentation {
            images: self.settings.images,
            envelopes: self.settings.envelopes,
            is_stored: self.settings.fields.get("store").is_some_and(|store| store != false),
            trimmed: self.sending.trimmed,
            refused_images: self.sending.refused_images,
        };
        let images = self.history.iter().flat_map(Entry::images);
        let mut outgoing = self.format().outgoing(presentation, images);
        let mut omitted = self.history.iter().take(self.sending.omitted);
        let kept = omitted.rposition(|entry| matches!(entry, Entry::User(_)));
        let messages = self.history.iter().enumerate().map(|(index, entry)| match entry {
            Entry::User(message) if Some(index) == kept => {
                let text = format!("{}\n\n{}", self.note_on_omitted(index), message.text);
                vec![outgoing.user(&text, &message.images)]
            }
            Entry::User(message) => vec![outgoing.user(&message.text, &message.images)],
            Entry::Reminder(text) => vec![outgoing.user(text, &[])],
            Entry::Model(turn) => match outgoing.model(turn) {
                nothing if nothing.is_empty() => Vec::from_iter(outgoing.stand_in()),
                messages => messages,
            },
            Entry::Results(results) => {
                outgoing.results(&Vec::from_iter(results), defines_found(tools, results, cx))
            }
        });
        let is_sent = |index| index >= self.sending.omitted || Some(index) == kept;
        messages
            .enumerate()
            .map(|(index, it)| if is_sent(index) { it } else { Vec::new() })
            .collect()
    }

    /// What stands for the omitted entries, in the user's message at `kept`.
    fn note_on_omitted(&self, kept: usize) -> String {
        const NOTE: &str = "Older turns of this conversation were left out, since the context is full. Their calls have run, so check what is done before you repeat one.";
        match &self.history[..kept] {
            [Entry::User(first), ..] => {
                let opening = &first.text[..first.text.floor_char_boundary(OPENING_BYTES)];
                format!("[{NOTE} It began: {opening}]")
            }
            _ => format!("[{NOTE}]"),
        }
    }

    /// Anthropic binds a thinking block to the system prompt, the tools and the messages before it,
    /// and refuses it once they change. The oldest blocks may be left out, but may not come back.
    fn notice_stale_thinking(&mut self, tools: &[Value], messages: &[Vec<Value>]) {
        let Settings { system, fields, .. } = &self.settings;
        // Another release of Rust may hash in another way, which costs only the thinking so far.
        let mut hasher = DefaultHasher::new();
        (system, fields.get("system"), tools, fields.get("tools")).hash(&mut hasher);
        let mut prefixes = Vec::new();
        for entry in messages {
            entry.hash(&mut hasher);
            prefixes.push((prefixes.len() + 1, format!("{:016x}", hasher.finish())));
        }
        if self.sending.last_request.as_ref().is_some_and(|last| !prefixes.contains(last)) {
            self.sending.stale_thinking = self.history.len();
        }
        self.sending.last_request = prefixes.pop();
    }
}

/// Whether a request defines every tool that `results` have found. One may be gone by now, and
/// Anthropic refuses a reference to it.
fn defines_found(tools: &Registry, results: &[ToolResult], cx: &Context) -> bool {
    let mut found =
        results.iter().flat_map(ToolResult::outcome).flat_map(ToolOutput::tools_to_load);
    let get = |found: &Value| tools.get_callable(found["name"].as_str()?, cx);
    search_of(tools).is_native
        && found.all(|found| get(&found).is_some_and(DynTool::defers_loading))
}
