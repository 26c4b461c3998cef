//! The little that the macros need to know of how a type is spelt.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{GenericArgument, PathArguments, Type, TypeReference};

/// The standard types that hold one other type and are not `Option`.
const NO_OPTIONS: [&str; 9] =
    ["Vec", "VecDeque", "LinkedList", "HashSet", "BTreeSet", "BinaryHeap", "Box", "Arc", "Rc"];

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
    let last = path
        .path
        .segments
        .last()
        .filter(|last| !NO_OPTIONS.iter().any(|name| last.ident == name))?;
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

pub fn is_arc(ty: &Type) -> bool {
    is_named(ty, "Arc")
}

/// Whether the type is spelt as rmcp's wrapper of all arguments. It may still be the author's own.
pub fn is_parameters(ty: &Type) -> bool {
    is_named(ty, "Parameters")
}

fn is_named(ty: &Type, name: &str) -> bool {
    matches!(bare(ty), Type::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == name))
}

/// Whether the type holds an `impl Stream<Item = ..>`, a `dyn` one, or the usual alias of that.
pub fn has_stream(ty: &Type) -> bool {
    let has_word = |word: &str| find(ty, &|_, token| is_word(token, word)).is_some();
    let is_applied = |name: &str| {
        find(ty, &|before, token| {
            before.is_some_and(|before| is_word(before, name)) && is_mark(token, '<')
        })
        .is_some()
    };
    is_applied("BoxStream") || (is_applied("Stream") && has_word("Item") && !has_word("Serialize"))
}

/// Tokens of a signature, made fit to stand outside it: with `'static` for the lifetimes that it
/// brings, and with the toolset's type for `Self`.
pub fn detach(tokens: &impl ToTokens, own_type: Option<&Type>) -> TokenStream {
    detach_but(tokens.to_token_stream(), own_type, Vec::new())
}

/// `bound` are the lifetimes that the type brings itself, in `for<'a>` or as `'_` in `Fn(..)`.
fn detach_but(tokens: TokenStream, own_type: Option<&Type>, mut bound: Vec<String>) -> TokenStream {
    let (mut detached, mut in_binder) = (TokenStream::new(), false);
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        in_binder = is_word(&token, "for") || (in_binder && !is_mark(&token, '>'));
        if ["Fn", "FnMut", "FnOnce", "fn"].iter().any(|word| is_word(&token, word)) {
            bound.push("_".into());
        }
        match (&token, own_type) {
            (TokenTree::Group(group), _) => {
                let stream = detach_but(group.stream(), own_type, bound.clone());
                let mut inner = Group::new(group.delimiter(), stream);
                inner.set_span(group.span());
                inner.to_tokens(&mut detached);
            }
            (_, Some(own_type)) if is_word(&token, "Self") => {
                let starts_path = tokens.peek().is_some_and(|next| is_mark(next, ':'));
                detached.extend(if starts_path { quote!(<#own_type>) } else { quote!(#own_type) });
            }
            _ if is_mark(&token, '\'') => {
                bound.extend(tokens.peek().filter(|_| in_binder).map(ToString::to_string));
                let free = tokens.next_if(|name| !bound.contains(&name.to_string()));
                detached.extend([token]);
                detached
                    .extend(free.map(|name| TokenTree::from(Ident::new("static", name.span()))));
            }
            _ => token.to_tokens(&mut detached),
        }
    }
    detached
}
