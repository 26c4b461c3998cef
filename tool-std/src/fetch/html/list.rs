//! The numbers of ordered lists, by which the text around them refers to their items.
//!
//! The converter counts every list upwards in digits, and from 1 at least.

use htmd::Element;
use htmd::element_handler::{HandlerResult, Handlers};
use markup5ever_rcdom::{Handle, NodeData};

use super::tree::{attribute, new_attribute, tag};

/// The attribute that holds an item's number, as it is shown.
const LABEL: &str = "data-label";
#[rustfmt::skip]
const ROMAN: [(i32, &str); 13] = [
    (1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"),
    (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i"),
];

/// Gives each item of an `<ol>` the label that a browser shows.
pub(super) fn label_items(list: &Handle) {
    let number = |node, name| attribute(node, name)?.trim().parse::<i32>().ok();
    let items = items(list);
    let (first, step) = match attribute(list, "reversed") {
        Some(_) => (i32::try_from(items.len()).unwrap_or(i32::MAX), -1),
        None => (1, 1),
    };
    let (mut next, style) = (number(list, "start").unwrap_or(first), attribute(list, "type"));
    for item in &items {
        let value = number(item, "value").unwrap_or(next);
        next = value.saturating_add(step);
        let label = label(value, attribute(item, "type").as_deref().or(style.as_deref()));
        if let NodeData::Element { attrs, .. } = &item.data {
            attrs.borrow_mut().push(new_attribute(LABEL, &label));
        }
    }
}

fn items(parent: &Handle) -> Vec<Handle> {
    let of_child = |child: &Handle| match tag(child) {
        "li" => vec![child.clone()],
        "ol" | "ul" | "menu" => Vec::new(),
        _ => items(child),
    };
    parent.children.borrow().iter().flat_map(of_child).collect()
}

fn label(mut value: i32, style: Option<&str>) -> String {
    let mut label = String::new();
    match (style, value) {
        (Some("a" | "A"), 1..) => {
            while value > 0 {
                label.insert(0, char::from(b'a' + u8::try_from((value - 1) % 26).unwrap_or(0)));
                value = (value - 1) / 26;
            }
        }
        (Some("i" | "I"), 1..4000) => {
            for (worth, digits) in ROMAN {
                label.extend((0..value / worth).map(|_| digits));
                value %= worth;
            }
        }
        _ => label = value.to_string(),
    }
    if matches!(style, Some("A" | "I")) { label.to_uppercase() } else { label }
}

/// An item with its label in the place of the converter's bullet.
pub(super) fn item(handlers: &dyn Handlers, item: &Element) -> Option<HandlerResult> {
    let markdown = handlers.fallback(item)?;
    let Some(label) = item.node.attr(LABEL) else { return Some(markdown) };
    let content = markdown.content.strip_prefix("\n- ")?;
    let indent = format!("\n{}", " ".repeat(label.len() + 2));
    // Markdown has no lettered lists, so a fence behind a letter would open no code.
    let gap =
        if content.starts_with("```") && label.parse::<i32>().is_err() { &indent } else { " " };
    Some(format!("\n{}.{gap}{}", &*label, content.replace("\n  ", &indent)).into())
}
