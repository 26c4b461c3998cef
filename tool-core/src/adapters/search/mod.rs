//! Finds tools by a query, for a host and for a model.

mod index;
mod overview;
mod pair;
mod terms;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

pub(crate) use index::Index;
pub(crate) use pair::{CALL_TOOL, NATIVE_SEARCH, Pair, SEARCH_LEAD, SEARCH_TOOLS};

use crate::{Context, DynTool, Registry};

type Scorer = Arc<dyn Fn(&str, &[&DynTool]) -> Vec<f32> + Send + Sync>;

/// What a host has set about search.
#[derive(Clone)]
pub(crate) struct SearchSettings {
    scorers: Vec<Scorer>,
    pub is_native: bool,
}

impl Default for SearchSettings {
    fn default() -> Self {
        Self { scorers: Vec::new(), is_native: true }
    }
}

impl Registry {
    /// The tools that match `query` best, by name, description, parameters and tags, with the best first.
    ///
    /// The first search builds an index, which clones share until a tool is added or removed.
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
        self.search_among(query, limit, &|tool| self.is_visible(tool, cx))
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
        self.search.scorers.push(Arc::new(scorer));
        self
    }

    /// Sets whether Anthropic and OpenAI Responses load found tools by their own mechanisms, as
    /// they do by default. Turn it off for a model or a compatible server that lacks them. The
    /// model then gets `search_tools` and `call_tool`, as in the other formats.
    pub fn set_native_search(&mut self, is_native: bool) -> &mut Self {
        self.search.is_native = is_native;
        self
    }

    fn search_among(
        &self,
        query: &str,
        limit: usize,
        admits: &dyn Fn(&DynTool) -> bool,
    ) -> Vec<&DynTool> {
        let (tools, host_scorers) = (self.tools(), &self.search.scorers);
        let mut scores = self.index().scores(query);
        let named = self.get(query.trim()).map(DynTool::name);
        let is_named = |position: usize| named.is_some_and(|name| name == tools[position].name());
        // Only a scorer can find a tool that has no term of the query.
        let may_match =
            |position| scores[position] > 0.0 || !host_scorers.is_empty() || is_named(position);
        let mut found: Vec<usize> = (0..tools.len())
            .filter(|&position| may_match(position) && admits(&tools[position]))
            .collect();
        if !host_scorers.is_empty() && !found.is_empty() {
            let candidates: Vec<&DynTool> =
                found.iter().map(|&position| &tools[position]).collect();
            let built_in = found.iter().map(|&position| scores[position]).collect();
            let of_hosts = host_scorers
                .iter()
                .filter_map(|scorer| {
                    catch_unwind(AssertUnwindSafe(|| scorer(query, &candidates))).ok()
                })
                .filter(|rated| rated.len() == candidates.len());
            scores.fill(0.0);
            for rated in of_hosts.chain([built_in]) {
                for (&position, score) in found.iter().zip(scaled(rated)) {
                    scores[position] += score;
                }
            }
        }
        if let Some(&position) = found.iter().find(|&&position| is_named(position)) {
            scores[position] = f32::INFINITY;
        }
        found.retain(|&position| scores[position] > 0.0);
        let best_first = |a: &usize, b: &usize| scores[*b].total_cmp(&scores[*a]).then(a.cmp(b));
        if found.len() > limit {
            found.select_nth_unstable_by(limit, best_first);
            found.truncate(limit);
        }
        found.sort_unstable_by(best_first);
        found.into_iter().map(|position| &tools[position]).collect()
    }
}

/// The scores, spread over 0..1. Zero stays the floor for scores above it, so that the worst of a few
/// good matches is still a match.
fn scaled(scores: Vec<f32>) -> impl Iterator<Item = f32> {
    let finite = scores.iter().filter(|score| score.is_finite());
    let (min, max) =
        finite.fold((0.0, f32::MIN), |(min, max), score| (score.min(min), score.max(max)));
    scores
        .into_iter()
        .map(move |score| (score - min) / (max - min))
        .map(|score| if score.is_finite() { score } else { 0.0 })
}
