//! The little that the macros need to know of how a type is spelt.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{GenericArgument, PathArguments, Type, TypeReference};

/// The type inside any parentheses, also the invisible ones of `macro_rules!`.
pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

pub fn reference(ty: &Type) -> Option<&TypeReference> {
    if let Type::Reference(reference) = bare(ty) { Some(reference) } else { None }
}

/// The reference in `Option<&T>`, under whatever name `Option` goes.
pub fn optional_reference(ty: &Type) -> Option<&TypeReference> {
    let Type::Path(path) = bare(ty) else { return None };
    let last = path.path.segments.last().filter(|last| last.ident != "Vec")?;
    let PathArguments::AngleBracketed(generics) = &last.arguments else { return None };
    match generics.args.first() {
        Some(GenericArgument::Type(inner)) if generics.args.len() == 1 => reference(inner),
        _ => None,
    }
}

/// The first token that `wanted` accepts, given the token before it.
pub fn find(
    tokens: &impl ToTokens,
    wanted: &impl Fn(Option<&TokenTree>, &TokenTree) -> bool,
) -> Option<TokenTree> {
    let mut previous = None;
    for token in tokens.to_token_stream() {
        let found = match &token {
            TokenTree::Group(group) => find(&group.stream(), wanted),
            _ => wanted(previous.as_ref(), &token).then(|| token.clone()),
        };
        if found.is_some() {
            return found;
        }
        previous = Some(token);
    }
    None
}

pub fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

pub fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

pub fn has_impl_trait(ty: &Type) -> bool {
    find(ty, &|_, token| is_word(token, "impl")).is_some()
}

/// Tokens of a signature, made fit to stand outside it: with `'static` for every lifetime, and
/// with the toolset's type for `Self`.
pub fn detach(tokens: &impl ToTokens, own_type: Option<&Type>) -> TokenStream {
    let mut detached = TokenStream::new();
    let mut tokens = tokens.to_token_stream().into_iter().peekable();
    while let Some(token) = tokens.next() {
        match (&token, own_type) {
            (TokenTree::Group(group), _) => {
                let mut inner = Group::new(group.delimiter(), detach(&group.stream(), own_type));
                inner.set_span(group.span());
                inner.to_tokens(&mut detached);
            }
            (_, Some(own_type)) if is_word(&token, "Self") => {
                let starts_path = tokens.peek().is_some_and(|next| is_mark(next, ':'));
                detached.extend(if starts_path { quote!(<#own_type>) } else { quote!(#own_type) });
            }
            _ if is_mark(&token, '\'') => {
                let span = tokens.next().map_or_else(Span::call_site, |name| name.span());
                detached.extend([token, Ident::new("static", span).into()]);
            }
            _ => token.to_tokens(&mut detached),
        }
    }
    detached
}
