//! Spells out the markup that carries meaning, which the converter would drop: 10³ is not 103.

use html5ever::Attribute;
use html5ever::tokenizer::Tag;
use markup5ever_rcdom::{Handle, NodeData};
use tool_core::Context;

use super::inline::STRUCK_TAGS;
use super::tree::{self, HIDDEN_TAGS, alt_text, attribute, new_attribute, tag, text, value_in};
use super::{list, math};

/// The attribute that holds what an element's style or class means.
const MEANING: &str = "data-meaning";
/// The classes that common renderers put around a formula.
const FORMULA_CLASSES: [&str; 9] = [
    "katex",
    "MathJax",
    "MathJax_CHTML",
    "MathJax_Display",
    "MathJax_MathML",
    "MathJax_Preview",
    "MathJax_SVG",
    "MathJax_SVG_Display",
    "mwe-math-element",
];
/// The values of `list-style-type` that the attribute `type` can express.
const LIST_STYLES: [(&str, &str); 6] = [
    ("lower-alpha", "a"),
    ("lower-latin", "a"),
    ("upper-alpha", "A"),
    ("upper-latin", "A"),
    ("lower-roman", "i"),
    ("upper-roman", "I"),
];

/// Reduces the style and class of a start tag to what they mean for its text.
///
/// This is done once for each tag, since the parser can copy a tag into many elements.
pub(super) fn interpret_style(tag: &mut Tag) -> Option<Attribute> {
    let value = |name| value_in(&tag.attrs, name);
    let style = value("style").unwrap_or_default().to_ascii_lowercase();
    let declares = |property, word| {
        let mut declarations = style.split(';').filter_map(|pair| pair.split_once(':'));
        declarations.any(|(name, value)| {
            name.trim().starts_with(property) && value.split([' ', '!']).any(|it| it == word)
        })
    };
    let has_class =
        |name| value("class").is_some_and(|all| all.split_whitespace().any(|it| it == name));
    let is_span = &*tag.name == "span";
    let meaning = if ((is_span || &*tag.name == "div")
        && FORMULA_CLASSES.into_iter().any(has_class))
        || (&*tag.name == "script"
            && value("type").is_some_and(|kind| kind.starts_with("math/tex")))
    {
        "math"
    } else if declares("text-decoration", "line-through") || has_class("line-through") {
        "struck"
    } else if is_span && declares("vertical-align", "super") {
        "sup"
    } else if is_span && declares("vertical-align", "sub") {
        "sub"
    } else if is_span && (declares("display", "none") || value("hidden").is_some()) {
        "hidden"
    } else if is_span && (declares("display", "block") || declares("display", "flex")) {
        "block"
    } else {
        ""
    };
    if let Some((_, kind)) = LIST_STYLES.iter().find(|(name, _)| declares("list-style", name)) {
        tag.attrs.insert(0, new_attribute("type", kind));
    }
    (!meaning.is_empty()).then(|| new_attribute(MEANING, meaning))
}

/// What comes directly after a place in the text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Next {
    Word,
    /// The edge of an element that stands apart on the screen with no space in the HTML.
    Gap,
    /// The numerator of a fraction, which must not join the whole number before it.
    Fraction,
    Other,
}

/// Rewrites the tree below `parent`, or a part of it if the call is cancelled.
///
/// It goes backwards, to know what comes `next`.
pub(super) fn spell_out(parent: &Handle, next: &mut Next, cx: &Context) {
    let mut children = parent.children.take();
    children.dedup_by(|later, earlier| join_scripts(earlier, later));
    let mut before_source = false;
    let meanings: Vec<_> = (0..children.len()).map(|at| meaning_among(&children, at)).collect();
    for (node, meaning) in
        children.iter_mut().zip(meanings).rev().take_while(|_| !cx.is_cancelled())
    {
        if let NodeData::Text { contents } = &node.data {
            let mut text = contents.borrow_mut();
            if (*next == Next::Gap && !text.ends_with(char::is_whitespace))
                || (*next == Next::Fraction && text.ends_with(char::is_alphanumeric))
            {
                text.push_char(' ');
            }
            *next = if text.starts_with(char::is_alphanumeric) { Next::Word } else { Next::Other };
            before_source &= text.trim().is_empty();
            continue;
        }
        if matches!(&*meaning, "math" | "mjx-container") {
            // MathJax 2 puts a preview and a rendering before the script with the source.
            let is_copy = before_source && !matches!(tag(node), "math" | "script");
            let formula = if is_copy { String::new() } else { math::to_text(node) };
            (before_source, *next) = (is_copy || tag(node) == "script", Next::Other);
            *node = renamed(node, "span");
            tree::set_text(node, &formula);
        } else if meaning == "hidden" && text(node).trim().chars().all(|c| c.is_ascii_graphic()) {
            // One hidden word, such as a table's sort key, would read as part of the value.
            tree::set_text(node, "");
        } else if !HIDDEN_TAGS.contains(&tag(node)) {
            let (is_before_word, is_apart) =
                (*next == Next::Word, matches!(&*meaning, "block" | "button" | "hidden" | "label"));
            let is_in_run = matches!(tag(node), "span" | "font" | "small" | "u" | "sup" | "sub");
            let across_edge = |next| match next {
                Next::Word | Next::Gap if is_apart => Next::Gap,
                Next::Fraction => next,
                _ if is_in_run => next,
                // The converter writes a mark or a line break there.
                _ => Next::Other,
            };
            *next = across_edge(*next);
            spell_out(node, next, cx);
            (before_source, *next) = (false, across_edge(*next));
            spell_out_element(node, &meaning, is_before_word);
            if meaning == "numerator" {
                *next = Next::Fraction;
            }
        }
    }
    tree::append(parent, children);
}

fn meaning(node: &Handle) -> String {
    attribute(node, MEANING).unwrap_or_else(|| tag(node).into())
}

/// The meaning of a child, which may be a part of a fraction with its neighbours.
fn meaning_among(children: &[Handle], at: usize) -> String {
    let node = |offset| children.get(at.checked_add_signed(offset)?);
    let is = |offset, wanted| node(offset).is_some_and(|node| meaning(node) == wanted);
    let text_at = |offset| node(offset).map(text).unwrap_or_default();
    // An ordinary slash makes a fraction only between a superscript and a subscript.
    let is_slash = |offset: isize| {
        is(offset - 1, "sup")
            && is(offset + 1, "sub")
            && matches!(text_at(offset).trim(), "/" | "∕")
    };
    match &*meaning(&children[at]) {
        "sup" | "small" | "span" if is_slash(1) || text_at(1).trim_start().starts_with('⁄') => {
            "numerator"
        }
        "sub" if is_slash(-1) || text_at(-1).trim_end().ends_with('⁄') => "denominator",
        other => other,
    }
    .to_owned()
}

fn spell_out_element(node: &mut Handle, meaning: &str, is_before_word: bool) {
    let has = |name| attribute(node, name).is_some();
    match meaning {
        "sup" => script(node, "^", is_before_word),
        "sub" => script(node, "_", is_before_word),
        "numerator" | "denominator" if matches!(tag(node), "sup" | "sub") => {
            script(node, "", is_before_word);
        }
        "q" => tree::surround(node, "“", "”"),
        "rt" => tree::surround(node, "(", ")"),
        "rp" => tree::set_text(node, ""),
        "struck" if !STRUCK_TAGS.contains(&tag(node)) => {
            tree::append(node, [tree::new_element("del", vec![], node)]);
        }
        "input"
            if attribute(node, "type")
                .is_some_and(|kind| kind == "checkbox" || kind == "radio") =>
        {
            // An empty box that can be clicked mostly opens a menu.
            let empty = if has("disabled") { "[ ] " } else { "" };
            tree::set_text(node, if has("checked") { "[x] " } else { empty });
        }
        "img" if !has("src") => *node = tree::new_text(&alt_text(node).unwrap_or_default()),
        _ => {}
    }
    if tag(node) == "ol" {
        list::label_items(node);
        *node = renamed(node, "ul");
    }
}

/// Marks a superscript or subscript, in parentheses where its end would otherwise be unclear.
fn script(node: &Handle, mark: &str, is_before_word: bool) {
    let content = text(node);
    let word = content.strip_prefix(['-', '−', '+']).unwrap_or(&content);
    let is_one_word = word.chars().all(char::is_alphanumeric) || content.chars().count() == 1;
    let is_enclosed = content.starts_with('[') && content.ends_with(']');
    if content.trim().is_empty() {
        return;
    }
    if is_enclosed || (is_one_word && !is_before_word) {
        tree::surround(node, mark, "");
    } else {
        tree::surround(node, &format!("{mark}("), ")");
    }
}

/// Word processors split one exponent into several elements. Returns whether `next` was merged.
fn join_scripts(earlier: &Handle, next: &Handle) -> bool {
    let is_continued = matches!(&*meaning(next), "sup" | "sub")
        && meaning(next) == meaning(earlier)
        && attribute(next, "id").is_none();
    if is_continued {
        tree::append(earlier, next.children.take());
    }
    is_continued
}

/// Another element with the id and the content of `node`.
fn renamed(node: &Handle, tag: &str) -> Handle {
    let id = attribute(node, "id").map(|id| new_attribute("id", &id));
    tree::new_element(tag, Vec::from_iter(id), node)
}
