//! Rustdoc's links to items, which lead nowhere for a model.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

/// Code comes first in this pattern, so that brackets inside it stay.
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    let code = r"```[\s\S]*?```|`[^`\n]*`|\w(?:\[[^\]]*\])+";
    let definition = r"(?m:^\[[^\]]+\]: +(?<defined>\S+)$)";
    let link = r"\[(?<text>[^\[\]]+)\](?:\((?<target>[^()\s]+(?:\(\))?)\)|\[(?<label>[^\[\]]*)\])?";
    Regex::new(&format!("{code}|{definition}|{link}")).expect("a valid pattern")
});

/// `docs` with each link to an item replaced by its text.
pub(crate) fn plain_links(docs: &str) -> String {
    if !docs.contains('[') {
        return docs.to_owned();
    }
    let plain = LINK.replace_all(docs, |found: &Captures<'_>| {
        let part = |name| found.name(name).map(|part| part.as_str()).filter(|it| !it.is_empty());
        match (part("text"), part("target"), part("defined")) {
            (Some(text), Some(target), _) if is_path(target) => text,
            (Some(text), None, _) if names_item(part("label").unwrap_or(text)) => text,
            (_, _, Some(target)) if is_path(target) => "",
            _ => &found[0],
        }
        .to_owned()
    });
    plain.trim_end().to_owned()
}

fn is_path(target: &str) -> bool {
    let path = target.trim_matches('`').rsplit('@').next().unwrap_or_default();
    let path = path.split(['<', '(', '!']).next().unwrap_or_default();
    path.split("::").all(|name| {
        name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_alphanumeric() || c == '_')
    })
}

/// Prose has brackets too, as in `[optional]`, `[TODO]` or `[Mm]akefile`.
fn names_item(label: &str) -> bool {
    let is_type = label.len() > 2
        && label.starts_with(char::is_uppercase)
        && label.contains(char::is_lowercase);
    is_path(label) && (label.starts_with('`') || label.contains("::") || is_type)
}
