//! Pieces of the messages that models read.

use std::borrow::Cow;

/// The most characters of a model's own text that an error repeats.
const MAX_QUOTE: usize = 80;

/// The start of `text`, short enough to quote.
pub(crate) fn clip(text: &str) -> Cow<'_, str> {
    clip_to(text, MAX_QUOTE, "…")
}

/// The first `max_chars` characters of `text`, and `mark` if it has more.
pub fn clip_to<'a>(text: &'a str, max_chars: usize, mark: &str) -> Cow<'a, str> {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => [&text[..end], mark].concat().into(),
        None => text.into(),
    }
}

/// As much of `text` as [`clip`] looks at.
pub(crate) fn head(text: &str) -> &str {
    text.char_indices().nth(MAX_QUOTE + 1).map_or(text, |(end, _)| &text[..end])
}

/// The names that `wrong` could be a slip for, nearest first.
pub(crate) fn nearest<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let plain = |name: &str| clip(name).to_lowercase().replace(['_', '-', ' '], "");
    let wrong = plain(wrong);
    let mut scored = Vec::new();
    for name in names {
        let candidate = plain(name);
        let likeness = strsim::normalized_damerau_levenshtein(&wrong, &candidate);
        let overlaps = wrong.len().min(candidate.len()) >= 3
            && (wrong.contains(&candidate) || candidate.contains(&wrong));
        if likeness >= 0.6 || overlaps {
            scored.push((likeness, name));
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, name)| name).collect()
}

/// The items with commas between, and only the first few of a long list.
pub(crate) fn listing(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(30).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// A listing of names, each in backticks.
pub(crate) fn name_listing<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    listing(names.into_iter().map(|name| format!("`{name}`")))
}
