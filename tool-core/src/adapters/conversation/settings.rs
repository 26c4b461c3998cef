//! What a host can set about a conversation.

use serde_json::Value;

use super::state::{Conversation, Settings};
use crate::{Format, Skip, ToolChoice};

impl<A> Conversation<A> {
    /// Sets the model for the requests from now on.
    #[must_use]
    pub fn with_model(self, model: impl Into<String>) -> Self {
        self.edit(|settings| settings.model = model.into())
    }

    /// Sets the system prompt.
    #[must_use]
    pub fn with_system(self, system: impl Into<String>) -> Self {
        let system = Some(system.into()).filter(|text| !text.trim().is_empty());
        self.edit(|settings| settings.system = system)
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
    /// image, also in earlier results, until you set it back.
    #[must_use]
    pub fn with_images(mut self, images: bool) -> Self {
        self.sending.refused_images = 0;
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
    ///
    /// OpenAI Responses gets `"store": false` unless you set that field.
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
}
