//! The tokens that replies took.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The token counts of one reply or of several. They mean the same for every provider.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// The whole prompt, including tokens that were read from a cache or written to one.
    pub input_tokens: u64,
    /// The part of the prompt that came from a cache.
    pub cached_input_tokens: u64,
    /// All that the model wrote, its reasoning included.
    pub output_tokens: u64,
    /// The part of the output that was reasoning, if the provider reports it.
    pub reasoning_tokens: u64,
}

/// Where a provider's usage object has each count, as JSON pointers whose numbers add up.
pub(super) struct UsageFields {
    pub input: &'static [&'static str],
    pub cached_input: &'static [&'static str],
    pub output: &'static [&'static str],
    pub reasoning: &'static [&'static str],
}

impl UsageFields {
    pub fn read(&self, usage: &Value) -> Option<Usage> {
        let sum = |pointers: &[&str]| {
            pointers
                .iter()
                .filter_map(|pointer| usage.pointer(pointer)?.as_u64())
                .reduce(u64::saturating_add)
        };
        sum(self.input).or(sum(self.output))?;
        Some(Usage {
            input_tokens: sum(self.input).unwrap_or(0),
            cached_input_tokens: sum(self.cached_input).unwrap_or(0),
            output_tokens: sum(self.output).unwrap_or(0),
            reasoning_tokens: sum(self.reasoning).unwrap_or(0),
        })
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.cached_input_tokens =
            self.cached_input_tokens.saturating_add(more.cached_input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.reasoning_tokens = self.reasoning_tokens.saturating_add(more.reasoning_tokens);
    }
}
