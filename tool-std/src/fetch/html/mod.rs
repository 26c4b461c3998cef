//! HTML as Markdown, in bounded stack, memory and time whatever the page.
//!
//! Scripts, styles, SVG, frames, permalink marks and `data:` links are left out, and `<noscript>`
//! content is shown. A `<meta>` refresh is reported, and not followed. Markup that carries meaning
//! is spelled out, as in `10^3`, `H_(2)O`, `~~$9~~` and `$\frac{1}{2}$`.

mod arrange;
mod code;
mod filter;
mod inline;
mod list;
mod math;
mod notation;
mod parse;
mod places;
mod table;
mod tree;
mod verbatim;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use htmd::element_handler::Handlers;
use htmd::options::{BulletListMarker, HrStyle, Options};
use htmd::{Element, HtmlToMarkdown};
use markup5ever_rcdom::{Handle, NodeData};
use tool_core::{Context, ToolError};
use url::Url;

pub(super) use self::parse::charset_in_meta;
use self::places::Places;
use self::tree::HIDDEN_TAGS;
use super::document::Document;
use super::error::TOO_LARGE;
use crate::result_limit::ResultLimit;

/// Elements whose Markdown can be longer than their HTML, so that nesting them multiplies it.
const EXPANDING_TAGS: [&str; 6] = ["a", "blockquote", "code", "li", "pre", "table"];
/// Elements so common that a conversion soon meets one, and can stop there.
const COMMON_TAGS: [&str; 9] = ["a", "b", "code", "div", "em", "i", "li", "p", "strong"];
/// The most bytes that those may produce, counted at every level.
const MAX_GROWTH: usize = 64 << 20;

pub(super) fn to_markdown(
    html: &str,
    url: &Url,
    is_xml: bool,
    cx: &Context,
) -> Result<Document, ToolError> {
    let page = parse::parse(html, url, is_xml, cx).ok_or_else(too_complex)?;
    notation::spell_out(&page.root, &mut notation::Next::Other, cx);
    let places = Places::mark(&page.root);

    let produced = Arc::new(AtomicUsize::new(0));
    let meter = Arc::clone(&produced);
    let metered = move |handlers: &dyn Handlers, element: &Element| {
        if meter.load(Relaxed) > MAX_GROWTH {
            return None;
        }
        let markdown = handlers.fallback(element)?;
        let length = markdown.content.len();
        (meter.fetch_add(length, Relaxed) + length <= MAX_GROWTH).then_some(markdown)
    };
    let cx = cx.clone();
    let unless_cancelled = move |handlers: &dyn Handlers, element: &Element| {
        if cx.is_cancelled() { None } else { handlers.fallback(element) }
    };
    let converter = HtmlToMarkdown::builder()
        .options(Options {
            bullet_list_marker: BulletListMarker::Dash,
            hr_style: HrStyle::Dashes,
            ul_bullet_spacing: 1,
            ..Options::default()
        })
        .skip_tags(HIDDEN_TAGS.into())
        .add_handler(vec!["a"], inline::link)
        .add_handler(inline::STRUCK_TAGS.into(), inline::struck)
        .add_handler(vec!["li"], list::item)
        .add_handler(vec!["pre"], code::to_markdown)
        .add_handler(vec!["table"], table::to_markdown)
        .add_handler(EXPANDING_TAGS.into(), metered)
        .add_handler(COMMON_TAGS.into(), unless_cancelled)
        .build();
    let markdown = converter.convert(&page.root)?;
    if produced.load(Relaxed) > MAX_GROWTH {
        return Err(too_complex());
    }

    let lines = if ResultLimit::default().is_exceeded_by(&verbatim::reveal(&markdown).0) {
        arrange::main_content_first(&markdown, places.main, page.has_title)
    } else {
        markdown.split('\n').collect()
    };
    let mut document = places.into_document(&lines);

    let notes = &mut document.notes;
    if page.flattened {
        notes.push("The page is nested too deeply; its deepest parts show as plain text.".into());
    }
    if let Some(target) = page.forwards_to {
        notes.push(format!("The page forwards a browser to {target}"));
    } else if !has_text(&page.root) {
        notes.push("The page has no text, and may need JavaScript. `raw` shows its HTML.".into());
    }
    Ok(document)
}

/// A title does not count, since the empty shell of an application has one.
fn has_text(node: &Handle) -> bool {
    match &node.data {
        NodeData::Text { contents } => !contents.borrow().trim().is_empty(),
        NodeData::Element { name, .. }
            if &*name.local == "title" || HIDDEN_TAGS.contains(&&*name.local) =>
        {
            false
        }
        _ => node.children.borrow().iter().any(has_text),
    }
}

fn too_complex() -> ToolError {
    let message = "The page has too much markup to turn into Markdown. Fetch it with `raw: true`.";
    ToolError::new(TOO_LARGE, message)
}
