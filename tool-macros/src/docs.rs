//! What can be known of a doc comment at compile time. Its wording for a model is `tool-core`'s job.

use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, Lit, LitStr, Meta, MetaNameValue, Token};

const FOR_RUST_READERS: [&str; 6] =
    ["arguments", "errors", "panics", "safety", "examples", "example"];

/// The docs as expressions, since one may be `include_str!(..)`.
pub fn collect(attributes: &[Attribute]) -> Vec<Expr> {
    let docs = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => Some(pair.value.clone()),
        _ => None,
    });
    docs.collect()
}

pub fn string_literal(expr: &Expr) -> Option<&LitStr> {
    match expr {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text),
        Expr::Group(group) => string_literal(&group.expr),
        _ => None,
    }
}

/// Whether anything is left for a model to read.
pub fn has_description(docs: &[Expr]) -> bool {
    docs.iter().any(|doc| string_literal(doc).is_none())
        || lines(docs).iter().any(|line| line.section.is_none() && !line.text.trim().is_empty())
}

/// The names that the bullets under `# Arguments` start with.
pub fn argument_bullets(docs: &[Expr]) -> Vec<(String, &LitStr)> {
    let lines = lines(docs);
    let bullets: Vec<_> = lines
        .iter()
        .filter(|it| {
            it.section == Some("arguments") && it.text.trim_start().starts_with(['*', '-', '+'])
        })
        .collect();
    let indent = |line: &Line<'_>| line.text.len() - line.text.trim_start().len();
    let outermost = bullets.iter().map(|line| indent(line)).min();
    let names = bullets.iter().filter(|line| Some(indent(line)) == outermost).filter_map(|line| {
        let rest = line.text.trim_start_matches([' ', '*', '-', '+', '`']).trim_start_matches("r#");
        let name = rest.split(['`', '*', ' ', ':', ',']).next().filter(|name| !name.is_empty())?;
        Some((name.to_owned(), line.literal))
    });
    names.collect()
}

struct Line<'a> {
    section: Option<&'static str>,
    text: String,
    literal: &'a LitStr,
}

fn lines(docs: &[Expr]) -> Vec<Line<'_>> {
    let (mut lines, mut fence, mut section) = (Vec::new(), None, None);
    for literal in docs.iter().filter_map(string_literal) {
        for text in literal.value().lines() {
            let trimmed = text.trim();
            let mark = ["```", "~~~"].into_iter().find(|mark| trimmed.starts_with(mark));
            fence = if fence == mark { None } else { fence.or(mark) };
            let title = trimmed.trim_start_matches('#');
            let level = trimmed.len() - title.len();
            if fence.is_none() && level > 0 && title.starts_with(' ') {
                let title = title.trim_matches([' ', ':']);
                let known =
                    FOR_RUST_READERS.into_iter().find(|known| title.eq_ignore_ascii_case(known));
                section =
                    known.map(|name| (name, level)).or(section.filter(|(_, outer)| level > *outer));
            }
            if fence.is_none() || section.is_none() {
                let section = section.map(|(name, _)| name);
                lines.push(Line { section, text: text.to_owned(), literal });
            }
        }
    }
    lines
}

/// The note of a `#[deprecated]` among `attributes`; empty if it has none.
pub fn deprecation(attributes: &[Attribute]) -> Option<String> {
    let attribute = attributes.iter().find(|attribute| attribute.path().is_ident("deprecated"))?;
    let note = match &attribute.meta {
        Meta::NameValue(pair) => Some(pair.value.clone()),
        Meta::List(list) => {
            let pairs =
                list.parse_args_with(Punctuated::<MetaNameValue, Token![,]>::parse_terminated);
            pairs
                .into_iter()
                .flatten()
                .find(|pair| pair.path.is_ident("note"))
                .map(|pair| pair.value)
        }
        Meta::Path(_) => None,
    };
    Some(note.as_ref().and_then(string_literal).map(LitStr::value).unwrap_or_default())
}
