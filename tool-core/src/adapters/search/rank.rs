//! Ranks a registry's tools by the index and the host's scorers.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::index::Index;
use crate::registry::{DynTool, Registry};

type Scorer = Arc<dyn Fn(&str, &[&DynTool]) -> Vec<f32> + Send + Sync>;

/// What a host has set about search.
#[derive(Clone)]
pub(crate) struct Search {
    pub scorers: Vec<Scorer>,
    /// Whether a provider is to load found tools by its own mechanism, if it has one.
    pub is_native: bool,
}

impl Search {
    pub fn among<'a>(
        &self,
        registry: &'a Registry,
        query: &str,
        limit: usize,
        admits: &dyn Fn(&DynTool) -> bool,
    ) -> Vec<&'a DynTool> {
        let (tools, host_scorers) = (registry.tools(), &self.scorers);
        let mut scores = registry.derived(Index::new).scores(query);
        let names = names_in(query, registry);
        let is_named = |position: usize| {
            let name = tools[position].name();
            // The overview lists a mounted tool without its server's prefix.
            let is_it = |word: &&str| {
                name.strip_suffix(word)
                    .is_some_and(|start| start.is_empty() || start.ends_with("__"))
            };
            names.iter().any(is_it)
        };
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
        for &position in found.iter().filter(|&&position| is_named(position)) {
            // A whole name comes before the same name of another server.
            let is_whole = names.contains(&tools[position].name());
            scores[position] = if is_whole { f32::INFINITY } else { f32::MAX };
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

/// The words of `query` that may be meant as names. In a sentence, a plain word is not.
fn names_in<'a>(query: &'a str, registry: &Registry) -> Vec<&'a str> {
    let words = query.split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let is_identifier = |word: &&str| {
        word.chars().skip(1).any(|letter| "_-".contains(letter) || letter.is_uppercase())
    };
    if words.iter().all(|word| is_identifier(word) || registry.get(word).is_some()) {
        return words;
    }
    words.into_iter().filter(is_identifier).collect()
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
