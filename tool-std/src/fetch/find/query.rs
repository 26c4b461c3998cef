//! Splits a query into search terms, and counts their occurrences in a text.

use crate::fetch::markdown::plain;

const MAX_WORDS: usize = 24;
/// The weight of a match with a different English ending, such as `retry` for `retries`.
const INFLECTED: f64 = 0.7;
/// The weight of a match inside a longer word, such as `read` in `readFile`.
const PARTIAL: f64 = 0.4;
/// A shorter word occurs inside too many others by chance, so it matches only as a prefix.
const MIN_INNER_BYTES: usize = 4;
const MIN_STEM_BYTES: usize = 3;
/// English suffixes. A longer one comes before any shorter one that it ends with.
const ENDINGS: [&str; 11] = ["ying", "ing", "ies", "ied", "ely", "es", "ed", "ly", "s", "e", "y"];
const QUESTION_WORDS: [&str; 10] =
    ["how", "what", "when", "where", "which", "who", "why", "can", "does", "is"];
/// Stop words for questions. Some are rare in a manual, and would otherwise score highly.
const FILLER_WORDS: [&str; 20] = [
    "a", "an", "are", "did", "do", "for", "he", "i", "in", "it", "my", "of", "s", "she", "should",
    "the", "to", "was", "we", "you",
];

pub(super) struct Query {
    /// The words, followed by longer terms that add to the score: names such as `fs.readFile`, and
    /// the whole query.
    pub(super) terms: Vec<String>,
    /// How many of the terms are words.
    pub(super) words: usize,
}

impl Query {
    pub(super) fn new(query: &str) -> Self {
        let query = query.to_lowercase();
        let words = words(&query);
        let is_filler = |word: &str| QUESTION_WORDS.contains(&word) || FILLER_WORDS.contains(&word);
        let is_question = words.first().is_some_and(|word| QUESTION_WORDS.contains(&&**word))
            && words.len() > 2
            && !words.iter().all(|word| is_filler(word));

        let mut terms = Vec::<String>::new();
        let mut add = |term: &str| {
            let is_skipped = term.is_empty() || (is_question && is_filler(term));
            if !is_skipped && !terms.iter().any(|known| known == term) {
                terms.push(term.to_owned());
            }
            terms.len()
        };
        let words = words.iter().take(MAX_WORDS).map(|word| add(word)).last().unwrap_or(0);
        for name in query.split_whitespace().take(MAX_WORDS) {
            // A name such as `$?` or `()` is all punctuation, so none of it is trimmed.
            let is_punctuation = !name.contains(char::is_alphanumeric);
            let around: &[char] =
                if is_punctuation { &['`'] } else { &['`', '"', '\'', ',', '?', '(', ')'] };
            add(name.trim_matches(around));
        }
        if words > 0 {
            add(comparable(&query).trim_matches('"'));
        }
        if terms.is_empty() {
            terms.push(query.trim().to_owned());
        }
        Self { terms, words }
    }
}

/// In a script without spaces, each pair of neighbouring characters serves as a word.
fn words(text: &str) -> Vec<String> {
    let chars: Vec<_> = text.chars().collect();
    let mut words = Vec::new();
    for run in chars.chunk_by(|&a, &b| (is_word(a), is_unspaced(a)) == (is_word(b), is_unspaced(b)))
    {
        if is_unspaced(run[0]) {
            words.extend(run.windows(run.len().min(2)).map(String::from_iter));
        } else if is_word(run[0]) {
            words.push(String::from_iter(run));
        }
    }
    words
}

/// How often `term` occurs in `text`. Inexact matches together count for less than one.
pub(super) fn frequency(text: &str, term: &str) -> f64 {
    let stem = stem(term);
    let (mut exact, mut inexact) = (0.0, 0.0_f64);
    for (start, _) in text.match_indices(stem) {
        let (before, rest) = text.split_at(start);
        let starts_word = !(term.starts_with(is_word) && before.ends_with(is_word));
        if let Some(after) = rest.strip_prefix(term) {
            let starts_part = starts_word || before.ends_with('_');
            if starts_word && !(term.ends_with(is_word) && after.starts_with(is_word)) {
                exact += 1.0;
            } else if term.len() >= MIN_INNER_BYTES || (starts_part && term.len() > 1) {
                inexact = inexact.max(PARTIAL);
            }
        }
        let ends_with = |ending: &str| {
            rest[stem.len()..].strip_prefix(ending).is_some_and(|after| !after.starts_with(is_word))
        };
        if starts_word
            && stem.len() >= MIN_STEM_BYTES
            && ENDINGS.into_iter().chain([""]).any(ends_with)
        {
            inexact = INFLECTED;
        }
    }
    f64::max(exact, inexact)
}

fn stem(term: &str) -> &str {
    let mut stems = ENDINGS.iter().filter_map(|ending| term.strip_suffix(ending));
    let is_plain_word = term.bytes().all(|byte| byte.is_ascii_alphabetic());
    stems.find(|stem| is_plain_word && stem.len() >= MIN_STEM_BYTES).unwrap_or(term)
}

/// A text in lower case, without markup and with single spaces.
pub(super) fn comparable(markdown: &str) -> String {
    plain(markdown).to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}

fn is_word(c: char) -> bool {
    (c.is_alphanumeric() || c == '_') && !is_unspaced(c)
}

/// Thai, Lao, Burmese, Khmer, kana and Han have no spaces between words, and Hangul none before
/// its particles.
pub(super) fn is_unspaced(c: char) -> bool {
    matches!(
        u32::from(c),
        0xE00..=0xEFF
            | 0x1000..=0x109F
            | 0x1780..=0x17FF
            | 0x3040..=0x30FF
            | 0x3400..=0x9FFF
            | 0xAC00..=0xD7AF
            | 0x20000..=0x3FFFF
    )
}
