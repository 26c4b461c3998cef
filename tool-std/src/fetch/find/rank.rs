//! Rates passages against a query, in the manner of BM25: a rare word counts for more than a common
//! one, and a word in the heading for more than one in the text.

use tool_core::Context;

use super::passages::Passage;
use super::query::{Query, comparable, frequency, is_unspaced};

/// The weight of a word in a passage's own heading, and in an enclosing heading.
const TITLE_WEIGHTS: [f64; 2] = [1.5, 0.6];
/// The weight of a word in a link's target or other markup.
const IN_MARKUP: f64 = 0.1;

pub(super) struct Ranking {
    /// The index and score of each passage that matches, best first.
    pub(super) scores: Vec<(usize, f64)>,
    /// The words of the query that no passage has.
    pub(super) absent: Vec<String>,
}

pub(super) fn rank(text: &str, passages: &[Passage<'_>], query: &str, cx: &Context) -> Ranking {
    let Query { terms, words } = Query::new(query);
    let wanted = passages.iter().take_while(|_| !cx.is_cancelled());
    let weights: Vec<_> = wanted.map(|passage| weigh(text, passage, &terms)).collect();
    let count = |number: usize| f64::from(u32::try_from(number).unwrap_or(u32::MAX));
    let matching_passages: Vec<_> = (0..terms.len())
        .map(|term| weights.iter().filter(|weights| weights[term].is_own).count())
        .collect();
    let rarity = |&matching_passages: &usize| {
        (1.0 + count(passages.len()) / count(matching_passages.max(1))).ln()
    };

    let score = |weights: &[Weight]| {
        let sum: f64 = weights
            .iter()
            .zip(&matching_passages)
            .map(|(weight, matching_passages)| weight.value * rarity(matching_passages))
            .sum();
        // A passage with all the words is better than one with a few of them many times.
        let covered = weights[..words].iter().filter(|weight| weight.value > 0.0).count();
        sum * count(covered + 1) / count(words + 1)
    };
    let mut scores: Vec<_> = weights
        .iter()
        .enumerate()
        .filter(|(_, weights)| weights.iter().any(|weight| weight.is_own))
        .map(|(index, weights)| (index, score(weights)))
        .collect();
    scores.sort_by(|a, b| b.1.total_cmp(&a.1));
    // Many character pairs from a script without spaces are not words, so none is reported as
    // absent.
    let is_absent = |(word, matching_passages): &(String, usize)| {
        *matching_passages == 0 && !word.starts_with(is_unspaced)
    };
    let absent = terms.into_iter().zip(matching_passages).take(words).filter(is_absent);
    Ranking { scores, absent: absent.map(|(word, _)| word).collect() }
}

struct Weight {
    value: f64,
    /// Whether the term is in the passage itself, and not only in a heading above it.
    is_own: bool,
}

fn weigh(text: &str, passage: &Passage<'_>, terms: &[String]) -> Vec<Weight> {
    let markdown = &text[passage.range.clone()];
    let (body, with_markup) = (comparable(markdown), markdown.to_lowercase());
    let titles: Vec<_> = passage.titles.iter().map(|title| title.to_lowercase()).collect();
    let weigh_term = |term: &String| {
        let mut in_body = frequency(&body, term);
        if in_body == 0.0 && frequency(&with_markup, term) > 0.0 {
            in_body = IN_MARKUP;
        }
        let in_titles = titles
            .iter()
            .enumerate()
            .map(|(depth, title)| frequency(title, term).min(1.0) * TITLE_WEIGHTS[depth.min(1)]);
        let value = 2.0 * in_body / (in_body + 1.0) + in_titles.fold(0.0, f64::max);
        Weight { value, is_own: in_body > 0.0 }
    };
    terms.iter().map(weigh_term).collect()
}
