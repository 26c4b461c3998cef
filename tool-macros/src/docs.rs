//! Reads doc comments for compile errors. `tool-core` reads them again to build descriptions.

#[cfg(test)]
mod tests;

use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, Lit, LitStr, Meta, MetaNameValue, Token};

const FOR_RUST_READERS: [&str; 7] =
    ["arguments", "parameters", "errors", "panics", "safety", "examples", "example"];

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
        .filter(|line| {
            let marked = line.text.trim_start().strip_prefix(['*', '-', '+']);
            matches!(line.section, Some("arguments" | "parameters"))
                && marked.is_some_and(|rest| rest.starts_with([' ', '`']))
        })
        .collect();
    let outermost = bullets.iter().map(|line| indent(&line.text)).min();
    let names =
        bullets.iter().filter(|line| Some(indent(&line.text)) == outermost).filter_map(|line| {
            let rest =
                line.text.trim_start_matches([' ', '*', '-', '+', '`']).trim_start_matches("r#");
            let name =
                rest.split(['`', '*', ' ', ':', ',']).next().filter(|name| !name.is_empty())?;
            Some((name.to_owned(), line.literal))
        });
    names.collect()
}

struct Line<'a> {
    section: Option<&'static str>,
    text: String,
    literal: &'a LitStr,
}

/// Each line with the Rust section that it is in, leaving out the code blocks of those sections.
fn lines(docs: &[Expr]) -> Vec<Line<'_>> {
    let (mut lines, mut fence, mut section) = (Vec::new(), None, None);
    for (text, literal) in unindented_lines(docs) {
        let trimmed = text.trim_start();
        let mark = ["```", "~~~"].into_iter().find(|mark| trimmed.starts_with(mark));
        fence = if fence == mark { None } else { fence.or(mark) };
        let title = trimmed.trim_start_matches('#');
        let level = trimmed.len() - title.len();
        // Four spaces start a block of code.
        if fence.is_none() && indent(&text) < 4 && level > 0 && title.starts_with(' ') {
            let title = title.trim_matches([' ', ':']);
            let known = FOR_RUST_READERS.into_iter().find(|name| title.eq_ignore_ascii_case(name));
            section =
                known.map(|name| (name, level)).or(section.filter(|(_, outer)| level > *outer));
        }
        if fence.is_none() || section.is_none() {
            lines.push(Line { section: section.map(|(name, _)| name), text, literal });
        }
    }
    lines
}

/// The lines without their common indentation, and without the stars down the side of a `/** */`.
fn unindented_lines(docs: &[Expr]) -> Vec<(String, &LitStr)> {
    let docs: Vec<_> =
        docs.iter().filter_map(string_literal).map(|doc| (doc.value(), doc)).collect();
    let mut all = Vec::new();
    // A block comment has its own indentation, and so has each run of `///` lines.
    for run in docs.chunk_by(|(a, _), (b, _)| !a.contains('\n') && !b.contains('\n')) {
        let mut lines: Vec<(&str, &LitStr)> = run
            .iter()
            .flat_map(|(text, literal)| text.split('\n').map(|line| (line.trim_end(), *literal)))
            .collect();
        let is_starred = |line: &str| {
            line.is_empty() || (line.starts_with(' ') && line.trim_start().starts_with('*'))
        };
        if run.len() == 1 && lines[1..].iter().all(|(line, _)| is_starred(line)) {
            for (line, _) in &mut lines[1..] {
                *line = line.split_once('*').map_or("", |(_, text)| text);
            }
        }
        let indents =
            lines.iter().filter(|(line, _)| !line.is_empty()).map(|(line, _)| indent(line));
        let common = indents.min().unwrap_or(0);
        for (line, literal) in lines {
            all.push((line.get(common..).unwrap_or("").to_owned(), literal));
        }
    }
    all
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_ascii_start().len()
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
