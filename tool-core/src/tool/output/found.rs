//! The output of a search for tools.
//!
//! Its mark is private, so that no other tool's output, however alike, can make a provider load tools.

use super::ToolOutput;

impl ToolOutput {
    /// Marks the definitions under `tools` in the data as ones for a provider to load.
    pub(crate) fn loading_tools(mut self) -> Self {
        self.extras_mut().loads_tools = true;
        self
    }

    /// The definitions that a provider is to load.
    #[cfg(feature = "providers")]
    pub(crate) fn tools_to_load(&self) -> Vec<serde_json::Value> {
        let data =
            self.extras.as_ref().filter(|extras| extras.loads_tools).and_then(|_| self.data());
        data.and_then(|data| data["tools"].as_array().cloned()).unwrap_or_default()
    }
}
