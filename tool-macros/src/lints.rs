//! Lint levels for the function and for the code made from it.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Meta, parse_quote};

use crate::model::Tool;

/// The function's `allow`s, for the code made from it. An `expect` becomes an `allow`, since the
/// generated code need not trigger the lint.
pub fn lint_levels(attributes: &[Attribute]) -> TokenStream {
    let levels = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::List(list) if list.path.is_ident("allow") || list.path.is_ident("expect") => {
            let lints = &list.tokens;
            Some(quote!(#[allow(#lints)]))
        }
        other => other.path().is_ident("deprecated").then(|| quote!(#[allow(deprecated)])),
    });
    levels.collect()
}

/// A tool without `.await` is still `async` for a reason: it stays off the blocking pool.
pub fn allow_unused_async(tool: &Tool) -> Option<Attribute> {
    tool.is_async.then(|| parse_quote!(#[allow(clippy::unused_async)]))
}
