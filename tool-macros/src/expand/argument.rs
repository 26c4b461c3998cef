//! Generates the table of the parameters that a model supplies, and the code that decodes them.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::Expr;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use super::site::{Site, local};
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

    pub fn table_entry(&self) -> TokenStream {
        let Argument { name, docs, options, .. } = self.argument;
        let (key, name, trait_path) =
            (self.argument.key(), name.unraw().to_string(), self.trait_path());
        let aliases = &options.alias;
        let rest = [
            (key != name).then(|| quote!(name: __tool::Some(#name),)),
            (!aliases.is_empty()).then(|| quote!(aliases: &[#(#aliases),*],)),
            (!docs.is_empty()).then(|| quote!(docs: &[#(#docs),*],)),
            self.default_as_json().map(|json| quote!(default: __tool::Some(|| #json),)),
            self.constraints().map(|closure| quote!(constrain: __tool::Some(#closure),)),
            options.secret.map(|_| quote!(is_secret: true,)),
            self.is_flattened().map(|test| quote!(fields: || #test.then(#trait_path::fields),)),
        ];
        let describe = self.conversion("describe", &TokenStream::new());
        let describe = describe.map_or(quote!(#trait_path::describe), |call| quote!(|| #call));
        quote!(__tool::Parameter { key: #key, describe: #describe, #(#rest)* ..__tool::Parameter::PLAIN })
    }

    /// An expression that reads the value, for the body of `Declared::read`.
    pub fn read(&self) -> TokenStream {
        let (reader, given, trait_path) = (local("reader"), local("given"), self.trait_path());
        if let Some(converted) = self.conversion("read", &quote!(#reader)) {
            return quote!(#converted?);
        }
        let (key, held) = (self.argument.key(), &self.held);
        let plain = match self.default() {
            None => quote!(#trait_path::required(#reader)?),
            Some(default) => quote!(match #trait_path::optional(#reader)? {
                __tool::Some(#given) => #given,
                __tool::None => __tool::DefaultOf::<#held>::TYPE.used(#key, #default),
            }),
        };
        match self.is_flattened() {
            None => plain,
            Some(_) if self.argument.is_flattened() => quote!(#trait_path::group(#reader)?),
            Some(test) => quote!(if #test { #trait_path::group(#reader)? } else { #plain }),
        }
    }

    /// A call of `method` on the conversion that `with` names. Its errors point at that function.
    fn conversion(&self, method: &str, argument: &TokenStream) -> Option<TokenStream> {
        let function = self.argument.options.with.as_ref()?;
        let (span, function, held) = (function.span(), self.site.detach(function), &self.held);
        let (method, sent, made) = (Ident::new(method, span), local("sent"), local("made"));
        let conversion = quote_spanned!(span=> __tool::conversion::<#held, _, _, _>(|#sent| {
            let #made = __tool::takes(#function).convert(#sent);
            __tool::ShapeOf::value(&#made).split(#made)
        }));
        Some(quote_spanned!(span=> __tool::Converts::#method(&#conversion, #argument)))
    }

    /// An expression that tells whether the fields of this type are arguments, if they may be.
    fn is_flattened(&self) -> Option<TokenStream> {
        let held = &self.held;
        if self.argument.is_flattened() {
            Some(quote!(true))
        } else {
            self.argument.may_be_flattened().then(|| quote!(__tool::is_rmcp_parameters::<#held>()))
        }
    }

    fn default_as_json(&self) -> Option<TokenStream> {
        let (options, default) = (&self.argument.options, local("default"));
        if options.with.is_some() {
            let sent = self.site.detach(options.default.as_ref()?.value.as_ref()?);
            return Some(quote!(__tool::Some(::std::string::ToString::to_string(
                &__tool::json!(#sent)
            ))));
        }
        let (value, held, trait_path) = (self.default()?, &self.held, self.trait_path());
        Some(quote!({
            let #default = #value;
            __tool::DefaultOf::<#held>::TYPE.show(&#default).or_else(|| #trait_path::variant_name(&#default))
        }))
    }

    fn default(&self) -> Option<TokenStream> {
        let default = self.argument.options.default.as_ref()?;
        let Self { written, held, .. } = self;
        let Some(expr) = &default.value else {
            return Some(quote!(<#held as __tool::HasDefault>::value()));
        };
        let (value, span, typed) = (self.site.detach(expr), expr.span(), local("default"));
        let is_text = string_literal(expr).is_some();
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
        // Nothing here can name the type that a `with` function takes, and `()` is of no known kind.
        let held = if options.with.is_some() { &quote!(()) } else { held };
        let kind = |span| quote_spanned!(span=> __tool::KindOf::<#held>::TYPE.kind());
        let mut steps: TokenStream =
            options.with.iter().map(|_| quote!(#constraints.with();)).collect();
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
