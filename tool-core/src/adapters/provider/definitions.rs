//! A registry's tools, as a provider wants them in a request.

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::Format;
use super::dialect::{self, AnthropicBudget};
use crate::adapters::search::{findable, found_definitions, search_of};
use crate::{Context, DynTool, Registry};

/// The tools of a request. It serializes as the `tools` array.
///
/// To send a provider's own tools too, iterate over it:
///
/// ```
/// use tool_core::serde_json::{Value, json};
/// use tool_core::{Format, Registry};
///
/// let ours = Registry::new().definitions(Format::OpenAiResponses);
/// let all: Vec<Value> = ours.into_iter().chain([json!({"type": "web_search"})]).collect();
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definitions {
    tools: Vec<Value>,
    non_strict: Vec<(String, String)>,
}

impl Definitions {
    /// The name of each tool that a strict format sends non-strict, and why.
    pub fn non_strict(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.non_strict.iter().map(|(name, reason)| (name.as_str(), reason.as_str()))
    }
}

impl IntoIterator for Definitions {
    type Item = Value;
    type IntoIter = std::vec::IntoIter<Value>;

    fn into_iter(self) -> Self::IntoIter {
        self.tools.into_iter()
    }
}

impl Serialize for Definitions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.tools.serialize(serializer)
    }
}

impl Definitions {
    pub(crate) fn new(registry: &Registry, format: Format, cx: &Context) -> Self {
        let mut shown = registry.shown_tools(cx);
        let loaders = registry.loaders_for(cx);
        let is_loader = |tool: &DynTool| loaders.iter().any(|loader| loader.name() == tool.name());
        let search = shown.iter().find(|tool| is_loader(tool));
        let native = search.filter(|_| search_of(registry).is_native).and_then(|search| {
            let mut findable = found_definitions(registry, findable(registry, cx), cx);
            format.wire().native_search(search, &mut findable)
        });
        shown.retain(|tool| native.is_none() || !is_loader(tool));
        let mut budget = AnthropicBudget::default();
        let (mut tools, mut non_strict) = (Vec::new(), Vec::new());
        for tool in shown {
            let (input, portable) = (tool.input_schema(), || tool.schema().as_value().clone());
            let lowered = match format {
                Format::AnthropicStrict => {
                    Some(dialect::anthropic(&input.exact, &input.portable, &mut budget))
                }
                Format::OpenAiChatStrict | Format::OpenAiResponsesStrict => {
                    Some(dialect::openai(&input.exact))
                }
                _ => None,
            };
            let (schema, strict) = match lowered {
                Some(Ok(schema)) => (schema.into(), true),
                Some(Err(reason)) => {
                    non_strict.push((tool.name().to_owned(), reason));
                    (portable(), false)
                }
                None if format == Format::Gemini => (dialect::gemini(portable()), false),
                None => (portable(), false),
            };
            tools.push(format.wire().definition(&tool, schema, strict));
        }
        tools.extend(native.into_iter().flatten());
        Self { tools: format.wire().tools(tools), non_strict }
    }
}
