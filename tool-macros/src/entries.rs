//! The `key = value` lists of `example(..)` and `meta(..)`.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Expr, Ident, LitStr, Meta, Path, Token};

pub struct Entries {
    /// The name of the option.
    pub keyword: Path,
    pub entries: Vec<Entry>,
}

pub struct Entry {
    pub key: LitStr,
    /// Anything that `json!` takes.
    pub value: TokenStream,
}

impl Entries {
    pub fn read(meta: &Meta) -> syn::Result<Self> {
        let entries = meta
            .require_list()?
            .parse_args_with(Punctuated::<Entry, Token![,]>::parse_terminated)?;
        Ok(Self { keyword: meta.path().clone(), entries: entries.into_iter().collect() })
    }
}

impl Parse for Entry {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let key = if input.peek(LitStr) {
            input.parse()?
        } else {
            let name = Ident::parse_any(input)?;
            LitStr::new(&name.unraw().to_string(), name.span())
        };
        input.parse::<Token![=]>()?;
        // A JSON object, or an array that holds one, is no Rust expression but is a single token.
        let value = if input.fork().parse::<Expr>().is_ok() {
            input.parse::<Expr>()?.into_token_stream()
        } else {
            match input.parse()? {
                TokenTree::Group(group) => group.into_token_stream(),
                other => return Err(syn::Error::new(other.span(), "expected a value")),
            }
        };
        Ok(Self { key, value })
    }
}
