//! Inline elements: links and struck-out text.

use htmd::Element;
use htmd::element_handler::{HandlerResult, Handlers};

pub(super) const STRUCK_TAGS: [&str; 3] = ["del", "s", "strike"];
/// What sites put beside a heading as a link to it. The last two are the icon of Sphinx's usual
/// theme and a zero-width space.
const PERMALINK_MARKS: [char; 6] = ['¶', '§', '#', '🔗', '\u{F0C1}', '\u{200B}'];

/// Whether `label` has nothing but such marks, or nothing at all.
pub(super) fn is_permalink_label(label: &str) -> bool {
    label.trim_matches(PERMALINK_MARKS).is_empty()
}

/// A link on one line, or nothing if it has no words. The converter's own writes `&#10;` around
/// each block in a link, and keeps the long addresses of icons.
pub(super) fn link(handlers: &dyn Handlers, link: &Element) -> Option<HandlerResult> {
    let markdown = handlers.fallback(link)?;
    let Some(href) = link.node.attr("href") else { return Some(markdown) };
    let Some((label, target)) = markdown.content.strip_prefix('[')?.rsplit_once("](") else {
        return Some(markdown);
    };
    let words = label.replace("&#10;", " ").split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    let is_permalink = href.contains('#') && is_permalink_label(words.trim_start_matches('\\'));
    let space = |present: bool| if present { " " } else { "" };
    let (before, after) = (space(label.starts_with(' ')), space(label.ends_with(' ')));
    if words.is_empty() || is_permalink {
        return (!before.is_empty()).then(|| before.into());
    }
    Some(format!("{before}[{words}]({target}{after}").into())
}

/// The converter drops these tags, which shows a withdrawn price as valid.
pub(super) fn struck(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let text = handlers.walk_children_content(element.node, element.context);
    let marked = match text.trim() {
        "" => return (!text.is_empty()).then(|| text.into()),
        // Tildes cannot span blocks.
        blocks if blocks.contains('\n') => format!("\n\n<del>\n\n{blocks}\n\n</del>\n\n"),
        words => text.replacen(words, &format!("~~{words}~~"), 1),
    };
    Some(marked.into())
}
