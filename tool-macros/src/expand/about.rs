//! Generates a tool's metadata: its description, hints, examples and so on.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Expr;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use super::site::{Site, respan};
use crate::entries::{Entries, Entry};
use crate::model::{Passing, Tool};
use crate::options::ToolOptions;

/// The `About` of a tool. It needs `__tool` in scope. `checks` gives statements for each example.
pub fn about(
    options: &ToolOptions,
    docs: &[Expr],
    deprecated: Option<&str>,
    checks: &dyn Fn(&Entries) -> TokenStream,
    site: &Site<'_>,
) -> TokenStream {
    let krate = site.krate;
    let some = |field: TokenStream, value: Option<TokenStream>| {
        value.map(|value| quote!(#field: __tool::Some(#value),))
    };
    let list = |field: TokenStream, items: Vec<TokenStream>| {
        (!items.is_empty()).then(|| quote!(#field: &[#(#items),*],))
    };
    let description = options.description.as_ref().map(|text| site.detach(text));
    let description =
        description.map(|text| quote!(|| ::core::convert::Into::<__tool::String>::into(#text)));
    let hints = [
        options.read_only.as_ref().map(|flag| quote!(.with_read_only(#flag))),
        options.destructive.as_ref().map(|flag| quote!(.with_destructive(#flag))),
        options.idempotent.as_ref().map(|flag| quote!(.with_idempotent(#flag))),
        options.open_world.as_ref().map(|flag| quote!(.with_open_world(#flag))),
        options.independent.as_ref().map(|flag| quote!(.with_independent(#flag))),
    ];
    let examples = options.example.iter().map(|example| object(example, &checks(example), site));
    let icons = options.icon.iter().map(|icon| {
        let icon = site.detach(icon);
        quote!(|| __tool::icon(#icon))
    });
    let fields = [
        list(quote!(aliases), options.alias.iter().map(ToTokens::to_token_stream).collect()),
        some(quote!(description), description),
        some(quote!(deprecated), deprecated.map(|note| quote!(#note))),
        some(quote!(title), options.title.as_ref().map(|title| site.detach(title))),
        hints.iter().any(Option::is_some).then(|| quote!(hints: #krate::Hints::new() #(#hints)*,)),
        some(
            quote!(timeout_secs),
            options.timeout_secs.as_ref().map(|seconds| site.detach(seconds)),
        ),
        list(quote!(examples), examples.collect()),
        list(quote!(tags), options.tag.iter().map(|tag| site.detach(tag)).collect()),
        list(quote!(icons), icons.collect()),
        some(
            quote!(meta),
            options.meta.as_ref().map(|meta| object(meta, &TokenStream::new(), site)),
        ),
        options.defer_loading.as_ref().map(|flag| quote!(defers_loading: #flag,)),
    ];
    quote!(__tool::About { docs: &[#(#docs),*], #(#fields)* ..__tool::About::PLAIN })
}

/// A closure that makes a JSON object of `entries`.
fn object(entries: &Entries, checks: &TokenStream, site: &Site<'_>) -> TokenStream {
    let entries = entries.entries.iter().map(|Entry { key, value }| {
        let value = site.detach(value);
        quote!(#key: #value)
    });
    quote!(|| { #checks __tool::json!({ #(#entries),* }) })
}

/// Statements that compile only if each parameter that `example` leaves out is optional. An alias
/// of `Option` makes one optional too, so only the compiler knows.
pub fn omissions(example: &Entries, tool: &Tool, site: &Site<'_>) -> TokenStream {
    let is_given = |key: &str| example.entries.iter().any(|entry| entry.key.value() == key);
    let has_unknown_key = example
        .entries
        .iter()
        .any(|entry| tool.arguments().all(|argument| argument.key() != entry.key.value()));
    let span = example.keyword.span();
    let omitted = tool.arguments().filter(|argument| {
        let options = &argument.options;
        let is_optional = options.default.is_some()
            || options.with.is_some()
            || argument.passing == Passing::OptionalBorrowed;
        // An unknown key is reported already, and is probably a misspelling of the missing one.
        !(has_unknown_key
            || is_optional
            || argument.may_be_flattened()
            || is_given(&argument.key()))
    });
    let checks = omitted.map(|argument| {
        let ty = respan(site.detach(&argument.ty), span);
        let key =
            syn::parse_str::<Ident>(&argument.key()).unwrap_or_else(|_| argument.name.clone());
        let key = Ident::new_raw(&key.unraw().to_string(), span);
        quote_spanned!(span=> {
            #[allow(non_camel_case_types)]
            struct #key {}
            __tool::omitted::<#ty, #key>();
        })
    });
    checks.collect()
}
