//! Where generated code goes: its surroundings, and the spans of its tokens.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Generics, Type};

use crate::types;

/// Where a tool is declared: as a free function, or in the toolset of `self_type`.
pub struct Site<'a> {
    pub krate: &'a TokenStream,
    pub generics: &'a Generics,
    pub self_type: Option<&'a Type>,
}

impl Site<'_> {
    pub(super) fn detach(&self, tokens: &impl ToTokens) -> TokenStream {
        types::detach(tokens, self.self_type)
    }
}

/// A variable that the author's code cannot see or shadow.
pub(super) fn local(name: &str) -> Ident {
    Ident::new(&format!("__{name}"), Span::mixed_site())
}

/// Points the outermost tokens at `place` in error messages, without changing name resolution.
pub(super) fn respan(tokens: TokenStream, place: Span) -> TokenStream {
    let moved = tokens.into_iter().map(|mut token: TokenTree| {
        token.set_span(token.span().located_at(place));
        token
    });
    moved.collect()
}
