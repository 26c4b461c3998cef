//! Syntactic checks on types. A macro sees only how a type is written.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{GenericArgument, PathArguments, Type, TypeReference};

/// The standard types that hold one other type and are not `Option`.
const NON_OPTION_TYPES: [&str; 9] =
    ["Vec", "VecDeque", "LinkedList", "HashSet", "BTreeSet", "BinaryHeap", "Box", "Arc", "Rc"];

/// The type inside any parentheses, also the invisible ones of `macro_rules!`.
pub fn strip_parens(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => strip_parens(&group.elem),
        Type::Paren(paren) => strip_parens(&paren.elem),
        _ => ty,
    }
}

pub fn reference(ty: &Type) -> Option<&TypeReference> {
    if let Type::Reference(reference) = strip_parens(ty) { Some(reference) } else { None }
}

/// The reference in `Option<&T>`, also if `Option` is written through an alias.
pub fn optional_reference(ty: &Type) -> Option<&TypeReference> {
    let is_other = NON_OPTION_TYPES.iter().any(|name| is_named(ty, name));
    reference(only_argument(ty).filter(|_| !is_other)?)
}

/// The `T` of `Option<T>`.
pub fn inside_option(ty: &Type) -> Option<&Type> {
    only_argument(ty).filter(|_| is_named(ty, "Option"))
}

fn only_argument(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = strip_parens(ty) else { return None };
    let PathArguments::AngleBracketed(generics) = &path.path.segments.last()?.arguments else {
        return None;
    };
    match generics.args.first() {
        Some(GenericArgument::Type(inner)) if generics.args.len() == 1 => Some(inner),
        _ => None,
    }
}

/// The first lifetime in a type, other than `'static`.
pub fn short_lifetime(ty: &Type) -> Option<TokenTree> {
    find(ty, &|before, token| {
        before.is_some_and(|before| is_punct(before, '\'')) && !is_ident(token, "static")
    })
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

pub fn is_ident(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

pub fn is_punct(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

pub fn has_impl_trait(ty: &Type) -> bool {
    find(ty, &|_, token| is_ident(token, "impl")).is_some()
}

pub fn is_arc(ty: &Type) -> bool {
    is_named(ty, "Arc")
}

/// Whether the type is spelt as rmcp's wrapper of all arguments. It may still be the author's own.
pub fn is_parameters(ty: &Type) -> bool {
    is_named(ty, "Parameters")
}

/// Whether the type is spelt as rmcp's extractor of a request's `_meta`, which has serde's traits.
pub fn is_request_meta(ty: &Type) -> bool {
    is_named(ty, "RequestMetaObject")
}

pub fn is_named(ty: &Type, name: &str) -> bool {
    matches!(strip_parens(ty), Type::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == name))
}

/// Whether the type holds an `impl Stream<Item = ..>`, a `dyn` one, or the usual alias of that.
pub fn has_stream(ty: &Type) -> bool {
    let has_word = |word: &str| find(ty, &|_, token| is_ident(token, word)).is_some();
    let is_applied = |name: &str| {
        find(ty, &|before, token| {
            before.is_some_and(|before| is_ident(before, name)) && is_punct(token, '<')
        })
        .is_some()
    };
    is_applied("BoxStream") || (is_applied("Stream") && has_word("Item") && !has_word("Serialize"))
}

/// Rewrites tokens of a signature for use outside it: its lifetimes become `'static`, and `Self`
/// becomes the toolset's type.
pub fn detach(tokens: &impl ToTokens, self_type: Option<&Type>) -> TokenStream {
    detach_except(tokens.to_token_stream(), self_type, Vec::new())
}

/// `bound` lists the lifetimes that the type itself introduces, in `for<'a>` or as `'_` in
/// `Fn(..)`.
fn detach_except(
    tokens: TokenStream,
    self_type: Option<&Type>,
    mut bound: Vec<String>,
) -> TokenStream {
    let (mut detached, mut in_binder) = (TokenStream::new(), false);
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        in_binder = is_ident(&token, "for") || (in_binder && !is_punct(&token, '>'));
        if ["Fn", "FnMut", "FnOnce", "fn"].iter().any(|word| is_ident(&token, word)) {
            bound.push("_".into());
        }
        match (&token, self_type) {
            (TokenTree::Group(group), _) => {
                let stream = detach_except(group.stream(), self_type, bound.clone());
                let mut inner = Group::new(group.delimiter(), stream);
                inner.set_span(group.span());
                inner.to_tokens(&mut detached);
            }
            (_, Some(self_type)) if is_ident(&token, "Self") => {
                let starts_path = tokens.peek().is_some_and(|next| is_punct(next, ':'));
                detached.extend(if starts_path {
                    quote!(<#self_type>)
                } else {
                    quote!(#self_type)
                });
            }
            _ if is_punct(&token, '\'') => {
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
