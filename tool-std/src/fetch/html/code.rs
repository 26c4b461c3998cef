//! Preformatted text as a fenced block.
//!
//! The converter fences only `<pre><code>`, and writes Markdown for a highlighter's tags inside it.

use htmd::Element;
use htmd::element_handler::{HandlerResult, Handlers};
use htmd::node::Node;

use super::inline::STRUCK_TAGS;
use super::tree::HIDDEN_TAGS;

pub(super) fn to_markdown(handlers: &dyn Handlers, pre: &Element) -> Option<HandlerResult> {
    let find = |tag| pre.node.find(|node| node.tag_name() == Some(tag));
    let code = find("code");
    // Directory listings and mail archives are preformatted too, and their links matter.
    if code.is_none() && pre.node.find(|node| node.attr("href").is_some()).is_some() {
        return handlers.fallback(pre);
    }
    let mut text = String::new();
    collect(pre.node, &mut text);
    let text = Some(text.trim_matches('\n')).filter(|text| !text.is_empty())?;
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run.max(2) + 1);
    let language = code.iter().chain([pre.node]).find_map(language).unwrap_or_default();
    Some(format!("\n\n{fence}{language}\n{text}\n{fence}\n\n").into())
}

fn collect(parent: &Node, text: &mut String) {
    let children = parent.children();
    let mut children = children.iter().peekable();
    while let Some(node) = children.next() {
        match node.tag_name() {
            None => text.push_str(node.text().as_deref().unwrap_or_default()),
            Some("br") => text.push('\n'),
            Some(tag) if tag == "button" || HIDDEN_TAGS.contains(&tag) => {}
            Some(tag) if STRUCK_TAGS.contains(&tag) => {
                text.push_str("~~");
                collect(&node, text);
                text.push_str("~~");
            }
            Some(tag) => {
                collect(&node, text);
                // Some highlighters give each line an element, and no line ending.
                let is_line = matches!(tag, "div" | "li" | "p" | "tr");
                let starts_line =
                    |next: &Node| next.text().is_some_and(|text| text.starts_with('\n'));
                if is_line && !text.ends_with('\n') && !children.peek().is_some_and(starts_line) {
                    text.push('\n');
                }
            }
        }
    }
}

fn language(node: &Node) -> Option<String> {
    let classes = node.attr("class")?;
    let language = classes.split_whitespace().find_map(|class| class.strip_prefix("language-"))?;
    Some(language.replace('`', ""))
}
