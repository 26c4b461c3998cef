//! What a request asks for, before it is put into one API's words.

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) struct Request<'a> {
    pub model: &'a str,
    pub system: Option<&'a str>,
    pub history: Vec<Value>,
    pub tools: Vec<Value>,
    pub tool_choice: &'a ToolChoice,
    pub max_tokens: Option<u32>,
    pub streams: bool,
    pub caches: bool,
    /// Asks Gemini for the rest of a reply.
    pub continuation_token: Option<&'a str>,
}

/// Whether the model has to call a tool.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ToolChoice {
    /// The model decides.
    #[default]
    Auto,
    /// It must not call a tool.
    None,
    /// It must call some tool. Recent Claude models refuse a request that forces a call.
    Any,
    /// It must call the tool of this name.
    Tool(String),
}

/// An object of those `fields` that have a value.
pub(super) fn object<const N: usize>(fields: [(&str, Option<Value>); N]) -> Value {
    fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

/// The `tools` array, which the APIs refuse when it is empty.
pub(super) fn tools(tools: Vec<Value>) -> Option<Value> {
    (!tools.is_empty()).then(|| tools.into())
}
