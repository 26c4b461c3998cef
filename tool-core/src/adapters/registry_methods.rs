//! Where the adapters are put onto a registry, which does not know them.

#[cfg(feature = "providers")]
use super::provider::{Definitions, Format};
#[cfg(feature = "search")]
use super::search;
use crate::registry::Registry;
#[cfg(feature = "search")]
use crate::{registry::DynTool, tool::Context};

impl Registry {
    /// A registry without tools, with repairs on and the default [`Limits`](crate::Limits).
    pub fn new() -> Self {
        Self::with_loaders(cfg_select! {
            feature = "search" => search::default_loaders(),
            _ => &[],
        })
    }
}

impl Default for Registry {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(feature = "providers")]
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
        Definitions::new(self, format, cx)
    }
}

#[cfg(feature = "search")]
impl Registry {
    /// The tools that match `query` best, by name, description, parameters and tags, with the best first.
    ///
    /// The first search builds an index, which clones share until a tool is added or removed.
    ///
    /// Tools that the query names come first, with or without a server's prefix. The rest are
    /// ranked by BM25F, and ties keep the order of registration. Words are split at `_`, `-` and
    /// changes of case, and also match by runs of four letters. Case, accents and width are
    /// ignored. Chinese, Japanese, Korean, Thai and the like match by characters and pairs.
    ///
    /// ```
    /// use tool_core::{Registry, tool};
    ///
    /// /// Refunds an order.
    /// #[tool]
    /// async fn refund(order: u32) {}
    ///
    /// let mut tools = Registry::new();
    /// tools.register_tool(Refund)?;
    /// assert_eq!(tools.search("refunding orders", 5)[0].name(), "refund");
    /// # Ok::<(), tool_core::RegistryError>(())
    /// ```
    pub fn search(&self, query: &str, limit: usize) -> Vec<&DynTool> {
        self.search_for(query, limit, &Context::new())
    }

    /// As [`search`](Self::search), among the tools that are [visible](Self::add_visibility_hook) to a caller.
    pub fn search_for(&self, query: &str, limit: usize, cx: &Context) -> Vec<&DynTool> {
        search::search_of(self).among(self, query, limit, &|tool| tool.is_visible(cx))
    }

    /// Adds a scorer to the built-in search, such as one that compares embeddings. It gets the
    /// query and the tools that the caller may find, and returns a score for each, where higher is
    /// better.
    ///
    /// The scores of each scorer and those of the built-in search are scaled to 0..1 and added. A scorer
    /// that panics, or returns the wrong number of scores, is left out of that search. For a
    /// model's search it runs on tokio's blocking pool, so it may block.
    ///
    /// ```
    /// tool_core::Registry::new().add_scorer(|_query, tools| {
    ///     tools.iter().map(|tool| if tool.hints().read_only() { 1.0 } else { 0.0 }).collect()
    /// });
    /// ```
    pub fn add_scorer(
        &mut self,
        scorer: impl Fn(&str, &[&DynTool]) -> Vec<f32> + Send + Sync + 'static,
    ) -> &mut Self {
        search::edit_search(self, |search| search.scorers.push(std::sync::Arc::new(scorer)))
    }

    /// Sets whether Anthropic and OpenAI Responses load found tools by their own mechanisms, as
    /// they do by default. Turn it off for a model or a compatible server that lacks them. The
    /// model then gets `search_tools` and `call_tool`, as in the other formats.
    pub fn set_native_search(&mut self, is_native: bool) -> &mut Self {
        search::edit_search(self, |search| search.is_native = is_native)
    }
}
