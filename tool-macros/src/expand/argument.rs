//! Generates the table of the parameters that a model supplies, and the code that decodes them.

use darling::util::Override;
use proc_macro2::{Literal, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::Expr;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use super::{Site, local};
use crate::docs::string_literal;
use crate::model::{Argument, Passing};

pub struct Expansion<'a> {
    argument: &'a Argument,
    site: &'a Site<'a>,
    written: TokenStream,
    /// The type that holds the value until the call.
    pub held: TokenStream,
}

impl<'a> Expansion<'a> {
    pub fn new(argument: &'a Argument, site: &'a Site<'a>) -> Self {
        let written = site.detach(&argument.ty);
        let held = match argument.passing {
            Passing::Owned => written.clone(),
            Passing::Borrowed => quote!(__tool::Box<#written>),
            Passing::OptionalBorrowed => quote!(::core::option::Option<__tool::Box<#written>>),
        };
        Self { argument, site, written, held }
    }

    /// The path through which all generated code uses the type's trait bounds. An unmet bound then
    /// gives the same error at each use, which rustc prints once.
    fn trait_path(&self) -> TokenStream {
        let Self { written, held, .. } = self;
        let bounds = if self.argument.passing == Passing::Owned {
            quote!(Owned)
        } else {
            quote!(Borrowed<#held>)
        };
        quote!(<#written as __tool::#bounds>)
    }

    pub fn table_entry(&self, is_alone: bool) -> TokenStream {
        let Argument { name, docs, options, .. } = self.argument;
        let (key, name, trait_path, held) =
            (self.argument.key(), name.unraw().to_string(), self.trait_path(), &self.held);
        let (aliases, default) = (&options.alias, local("default"));
        let rest = [
            (key != name).then(|| quote!(name: __tool::Some(#name),)),
            (!aliases.is_empty()).then(|| quote!(aliases: &[#(#aliases),*],)),
            (!docs.is_empty()).then(|| quote!(docs: &[#(#docs),*],)),
            self.default().map(|value| quote!(default: __tool::Some(|| {
                let #default = #value;
                __tool::DefaultOf::<#held>::TYPE.show(&#default).or_else(|| #trait_path::variant_name(&#default))
            }),)),
            self.constraints().map(|closure| quote!(constrain: __tool::Some(#closure),)),
            self.is_flattened().filter(|_| is_alone).map(|test| quote!(is_flattened: || #test,)),
        ];
        quote!(__tool::Parameter { key: #key, describe: #trait_path::describe, #(#rest)* ..__tool::Parameter::PLAIN })
    }

    /// An expression that tells whether this is the whole argument object, if it may be.
    fn is_flattened(&self) -> Option<TokenStream> {
        let held = &self.held;
        if self.argument.is_flattened() {
            Some(quote!(true))
        } else {
            self.argument.may_be_flattened().then(|| quote!(__tool::is_rmcp_parameters::<#held>()))
        }
    }

    fn default(&self) -> Option<TokenStream> {
        let default = self.argument.options.default.as_ref()?;
        let Self { written, held, .. } = self;
        let Override::Explicit(expr) = &**default else {
            return Some(quote!(<#held as __tool::HasDefault>::value()));
        };
        let (value, span, typed) = (self.site.detach(expr), expr.span(), local("default"));
        let is_text = string_literal(&expr.clone().into()).is_some();
        Some(match self.argument.passing {
            Passing::Owned if is_text => {
                quote_spanned!(span=> __tool::text_default::<#held, _>(#value))
            }
            Passing::Owned => quote!({ let #typed: #held = #value; #typed }),
            Passing::Borrowed => {
                let from = if is_text { quote!(text) } else { quote!(value) };
                quote_spanned!(span=> __tool::Lent::<#written>::TYPE.#from(#value))
            }
            Passing::OptionalBorrowed => {
                quote!({ let #typed: ::core::option::Option<&#written> = #value; #typed.map(<__tool::Box<#written>>::from) })
            }
        })
    }

    fn constraints(&self) -> Option<TokenStream> {
        let (options, held, constraints) =
            (&self.argument.options, &self.held, local("constraints"));
        let kind = |span| quote_spanned!(span=> __tool::KindOf::<#held>::TYPE.kind());
        let mut steps = TokenStream::new();
        if let Some(range) = &options.range {
            let kind = kind(range.keyword.span());
            steps.extend(quote!(#constraints.range(#kind);));
            for (keyword, limit) in [("minimum", &range.min), ("maximum", &range.max)] {
                steps.extend(
                    limit
                        .iter()
                        .map(|limit| self.widen_literals(limit))
                        .map(|limit| quote!(#constraints.bound(#keyword, #limit);)),
                );
            }
        }
        if let Some(length) = &options.length {
            let kind = kind(length.keyword.span());
            steps.extend(quote!(#constraints.length(#kind);));
            for (side, limit) in [("min", &length.min), ("max", &length.max)] {
                steps.extend(
                    limit
                        .iter()
                        .map(|limit| self.site.detach(limit))
                        .map(|limit| quote!(#constraints.count(#side, #limit);)),
                );
            }
        }
        if let Some(pattern) = &options.pattern {
            let kind = kind(pattern.span());
            steps.extend(quote!(#constraints.pattern(#kind, #pattern);));
        }
        (!steps.is_empty()).then(|| quote!(|#constraints| { #steps }))
    }

    /// Gives a bound made only of integer literals the type `i128`. It would default to `i32`.
    fn widen_literals(&self, limit: &Expr) -> TokenStream {
        let tokens = self.site.detach(limit);
        let is_integral = tokens.clone().into_iter().all(|token| match token {
            TokenTree::Literal(literal) => {
                literal.to_string().chars().all(|c| c.is_ascii_digit() || "_-".contains(c))
            }
            other => matches!(other, TokenTree::Punct(_)),
        });
        if is_integral {
            quote!(::core::convert::identity::<::core::primitive::i128>(#tokens))
        } else {
            tokens
        }
    }
}

/// The body of `Declared::read`. The `true` keeps its last arm reachable where no slot can be empty.
pub fn read(arguments: &[Expansion<'_>], site: &Site<'_>) -> TokenStream {
    let (reader, index) = (local("reader"), local("index"));
    let marker = site.self_type.map(|_| quote!(::core::marker::PhantomData));
    let mut as_whole = None;
    if let [only] = arguments
        && let Some(is_flattened) = only.is_flattened()
    {
        let trait_path = only.trait_path();
        let whole = quote!(__tool::Some(__Values(#trait_path::whole(#reader)?, #marker)));
        if only.argument.is_flattened() {
            return whole;
        }
        as_whole = Some(quote!(if #is_flattened { return #whole; }));
    }
    let (mut slots, mut arms, mut patterns, mut values) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (position, argument) in arguments.iter().enumerate() {
        let (slot, trait_path) = (local(&format!("slot{position}")), argument.trait_path());
        let position = Literal::usize_unsuffixed(position);
        arms.push(quote!(#position => #trait_path::read(#reader, &mut #slot),));
        if let Some(default) = argument.default() {
            patterns.push(quote!(#slot));
            let (key, held) = (argument.argument.key(), &argument.held);
            let default = quote!(__tool::DefaultOf::<#held>::TYPE.used(#key, #default));
            values.push(
                quote!(match #slot { __tool::Some(#slot) => #slot, __tool::None => #default }),
            );
        } else {
            patterns.push(quote!(__tool::Some(#slot)));
            values.push(quote!(#slot));
        }
        slots.push(slot);
    }
    quote! {
        #as_whole
        #(let mut #slots = __tool::None;)*
        while let __tool::Some(#index) = #reader.next_key() {
            match #index {
                #(#arms)*
                _ => {}
            }
        }
        match (#(#slots,)* true) {
            (#(#patterns,)* true) => __tool::Some(__Values(#(#values,)* #marker)),
            _ => __tool::None,
        }
    }
}
