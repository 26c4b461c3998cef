//! What a host can set about a conversation, and the request that follows from it.

use serde_json::Value;

use super::state::{Conversation, Entry, Settings, State};
use crate::adapters::provider::{Presentation, Request};
use crate::adapters::search::search_of;
use crate::{Context, DynTool, Format, Registry, Skip, ToolChoice, ToolOutput, ToolResult};

impl<A> Conversation<A> {
    /// Sets the model for the requests from now on.
    #[must_use]
    pub fn with_model(self, model: impl Into<String>) -> Self {
        self.edit(|settings| settings.model = model.into())
    }

    /// Sets the system prompt.
    #[must_use]
    pub fn with_system(self, system: impl Into<String>) -> Self {
        self.edit(|settings| settings.system = Some(system.into()).filter(|text| !text.is_empty()))
    }

    /// Limits the tokens of one reply. Anthropic requires a limit, and gets 16,384 by default.
    #[must_use]
    pub fn with_max_tokens(self, limit: u32) -> Self {
        self.edit(|settings| settings.max_tokens = Some(limit))
    }

    /// Limits how many replies the model may give to one user message; 30 by default. The calls of
    /// the last reply still run.
    #[must_use]
    pub fn with_max_turns(self, limit: u32) -> Self {
        self.edit(|settings| settings.max_turns = limit)
    }

    /// Sets whether the model has to call a tool. A forced call holds only for the first reply to
    /// each message, or the model could never answer.
    #[must_use]
    pub fn with_tool_choice(self, choice: ToolChoice) -> Self {
        self.edit(|settings| settings.tool_choice = choice)
    }

    /// Sets when a turn's remaining changing calls are skipped;
    /// [after a failure](Skip::AfterFailure) by default.
    #[must_use]
    pub fn with_skip(self, skip: Skip) -> Self {
        self.edit(|settings| settings.skip = skip)
    }

    /// Sets whether requests ask for a stream, as they do by default. For Gemini, the URL decides.
    #[must_use]
    pub fn with_streaming(self, streaming: bool) -> Self {
        self.edit(|settings| settings.streaming = streaming)
    }

    /// Sets whether requests to Anthropic carry its cache marker, as they do by default.
    #[must_use]
    pub fn with_caching(self, caching: bool) -> Self {
        self.edit(|settings| settings.caching = caching)
    }

    /// Sets whether images are sent, as they are by default. With `false`, a note replaces each
    /// image, also in earlier results.
    #[must_use]
    pub fn with_images(self, images: bool) -> Self {
        self.edit(|settings| settings.images = images)
    }

    /// Sets whether the model reads each result's [envelope](crate::ToolResult::envelope) instead
    /// of its text. It is off by default.
    #[must_use]
    pub fn with_envelopes(self, envelopes: bool) -> Self {
        self.edit(|settings| settings.envelopes = envelopes)
    }

    /// Adds a field of the provider's own, such as `temperature`, to every request. It replaces a field
    /// of that name, or is merged with it if both are objects or both are arrays. `null` removes
    /// the field.
    #[must_use]
    pub fn with_field(self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.edit(|settings| _ = settings.fields.insert(key.into(), value.into()))
    }

    /// The format of the requests and replies.
    pub fn format(&self) -> Format {
        self.settings.format
    }

    /// The model that is asked.
    pub fn model(&self) -> &str {
        &self.settings.model
    }

    fn edit(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }

    /// The tool that the model is to be forced to call, if a request cannot name it.
    pub(super) fn forced_but_not_loaded<'a>(&self, tools: &'a Registry) -> Option<&'a DynTool> {
        let ToolChoice::Tool(name) = &self.settings.tool_choice else { return None };
        tools.get(name).filter(|tool| tool.defers_loading())
    }

    pub(super) fn request_body(&self, tools: &Registry, cx: &Context) -> Value {
        let Settings { format, tool_choice, images, envelopes, .. } = &self.settings;
        let history = self.history.iter().flat_map(|entry| match entry {
            Entry::User(text) | Entry::Reminder(text) => vec![format.user_message(text)],
            Entry::Model(messages) => messages.clone(),
            Entry::Results(results) => {
                let references = defines_found(tools, results, cx);
                let presentation =
                    Presentation { images: *images, envelopes: *envelopes, references };
                format.messages_for(&Vec::from_iter(results), presentation)
            }
        });
        let definitions = Vec::from_iter(tools.definitions_for(*format, cx));
        let is_first_reply = matches!(self.history.last(), Some(Entry::User(_)));
        let keeps_choice =
            !definitions.is_empty() && (is_first_reply || *tool_choice == ToolChoice::None);
        let mut body = format.request(Request {
            model: &self.settings.model,
            system: self.settings.system.as_deref(),
            history: history.collect(),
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
