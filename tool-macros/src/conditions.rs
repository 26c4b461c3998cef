//! `cfg_attr` around our markers, which the compiler leaves unevaluated inside an item.
//!
//! A macro cannot evaluate a condition either. So it emits the item twice, under `cfg`s that exclude
//! each other and with the condition settled each way, and runs again on the one that is left.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{format_ident, quote};

use crate::errors::Errors;
use crate::option_list;
use crate::options::{self, ToolOptions};
use crate::types::{is_ident, is_punct};

const MARKERS: [&str; 4] = ["tool", "arg", "state", "context"];

/// Both forms of `item`, each under the macro `name`, if it has a condition around a marker.
pub fn branch(name: &str, given: &TokenStream, item: &TokenStream) -> Option<TokenStream> {
    let condition = find(item.clone())?;
    // Every mistake in the options is reported when the macro runs again.
    let ToolOptions { krate, .. } = option_list::read(given.clone(), &mut Errors::default());
    let (krate, name) = (options::crate_path(krate.as_ref()), format_ident!("{name}"));
    let attribute = quote!(#[#krate::#name(#given)]);
    let [on, off] = [true, false].map(|holds| settle(item.clone(), &condition.to_string(), holds));
    Some(quote!(#[cfg(#condition)] #attribute #on #[cfg(not(#condition))] #attribute #off))
}

/// The condition and the attributes of `[cfg_attr(..)]`, if one of them is ours.
fn conditional(token: &TokenTree) -> Option<(TokenStream, Vec<TokenStream>)> {
    let TokenTree::Group(brackets) = token else { return None };
    let tokens =
        (brackets.delimiter() == Delimiter::Bracket).then(|| Vec::from_iter(brackets.stream()))?;
    let [name, TokenTree::Group(list)] = tokens.as_slice() else { return None };
    let list = is_ident(name, "cfg_attr").then(|| Vec::from_iter(list.stream()))?;
    let mut parts = list.split(|token| is_punct(token, ',')).filter(|part| !part.is_empty());
    let condition = parts.next()?.iter().cloned().collect();
    let attributes = parts.clone().map(|part| part.iter().cloned().collect()).collect();
    parts.any(is_ours).then_some((condition, attributes))
}

fn is_ours(attribute: &[TokenTree]) -> bool {
    let name = attribute.iter().rfind(|token| matches!(token, TokenTree::Ident(_)));
    matches!(attribute, [doc, equals, ..] if is_ident(doc, "doc") && is_punct(equals, '='))
        || name.is_some_and(|name| MARKERS.iter().any(|marker| is_ident(name, marker)))
}

fn find(tokens: TokenStream) -> Option<TokenStream> {
    tokens.into_iter().find_map(|token| match (conditional(&token), token) {
        (Some((condition, _)), _) => Some(condition),
        (None, TokenTree::Group(group)) => find(group.stream()),
        _ => None,
    })
}

fn settle(tokens: TokenStream, condition: &str, holds: bool) -> TokenStream {
    let mut settled = Vec::new();
    for token in tokens {
        match (conditional(&token), token) {
            (Some((own, attributes)), brackets) if own.to_string() == condition => {
                let pound = settled.pop();
                for attribute in attributes.into_iter().filter(|_| holds) {
                    let mut group = Group::new(Delimiter::Bracket, attribute);
                    group.set_span(brackets.span());
                    settled.extend(pound.clone().into_iter().chain([group.into()]));
                }
            }
            (_, TokenTree::Group(outer)) if find(outer.stream()).is_some() => {
                let mut group =
                    Group::new(outer.delimiter(), settle(outer.stream(), condition, holds));
                group.set_span(outer.span());
                settled.push(group.into());
            }
            (_, other) => settled.push(other),
        }
    }
    settled.into_iter().collect()
}
