//! A registry's tools, as a provider wants them in a request.

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::Format;
use crate::schema::dialect::{self, AnthropicBudget};
use crate::{Context, Registry};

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

impl Registry {
    /// The tools in a provider's format, in the order of registration and the same on every run.
    ///
    /// In a strict format, a tool that cannot be strict without changing its meaning is sent
    /// non-strict. Anthropic's budget for a request goes to the tools that were registered first.
    /// A tool that is [loaded on demand](crate::DynTool::with_defer_loading) is never strict.
    pub fn definitions(&self, format: Format) -> Definitions {
        self.definitions_for(format, &Context::new())
    }

    /// As [`definitions`](Self::definitions), with the tools that are
    /// [visible](Self::add_visibility_hook) to a caller.
    pub fn definitions_for(&self, format: Format, cx: &Context) -> Definitions {
        let pair = self.pair_for(cx);
        let native = pair.as_ref().filter(|_| self.search.is_native).and_then(|pair| {
            let mut findable = self.found_definitions(self.findable_tools(cx), cx);
            format.wire().native_search(&pair.search, &mut findable)
        });
        let pair = pair.filter(|_| native.is_none()).into_iter().flatten();
        let mut budget = AnthropicBudget::default();
        let (mut tools, mut non_strict) = (Vec::new(), Vec::new());
        for tool in self.loaded_tools(cx).chain(pair) {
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
        Definitions { tools: format.wire().tools(tools), non_strict }
    }
}
