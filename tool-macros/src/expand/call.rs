//! Generates the call of the function and the conversion of its return value.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::Index;
use syn::spanned::Spanned;

use super::site::{Site, local, respan};
use crate::model::{Passing, Receiver, Role, Tool};
use crate::types;

/// The body of `Declared::run`.
pub fn run(tool: &Tool, site: &Site<'_>) -> TokenStream {
    if !tool.callable {
        return quote!(__tool::never_runs());
    }
    let (cx, returned, this) = (local("cx"), local("returned"), local("this"));
    let (function, arguments) = (&tool.function, arguments(tool, site));
    let owner = site.self_type.map(|self_type| quote!(<#self_type>::));
    let call = quote!(#owner #function(#(#arguments),*));
    let outcome = outcome(tool);
    let (prepare, work) = if tool.is_async {
        (quote!(let #this = self;), quote!(let #returned = #call.await; #outcome))
    } else {
        let states = (0..site.self_type.map_or(tool.states().count(), |_| 1)).map(Index::from);
        let prepare = quote!(let #this = (#(__tool::Arc::clone(&self.#states),)*););
        (prepare, quote!(#cx.blocking(move |#cx| { let #returned = #call; #outcome }).await))
    };
    // The error for a future that is not `Send` points at the function's name.
    let future = respan(quote!(async move { #work }), function.span());
    let boxed = respan(quote!(__tool::boxed(#future)), function.span());
    quote!(#prepare #boxed)
}

fn arguments(tool: &Tool, site: &Site<'_>) -> Vec<TokenStream> {
    let (values, this) = (local("values"), local("this"));
    let (mut value_fields, mut state_fields) = ((0..).map(Index::from), (0..).map(Index::from));
    let receiver = site.self_type.zip(tool.receiver).map(|(self_type, receiver)| {
        let state = quote!(<#self_type as __tool::State>);
        match receiver {
            Receiver::Arc => quote!(__tool::Arc::clone(#state::lend_arc(&#this.0))),
            Receiver::ArcReference => quote!(#state::lend_arc(&#this.0)),
            Receiver::Reference | Receiver::Invalid => quote!(#state::lend(&#this.0)),
        }
    });
    let parameters = tool.parameters.iter().map(|parameter| match &parameter.role {
        Role::Argument(argument) => {
            let field = value_fields.next();
            match argument.passing {
                Passing::Owned => quote!(#values.#field),
                Passing::Borrowed => quote!(&*#values.#field),
                Passing::OptionalBorrowed => respan(
                    quote!(::core::option::Option::as_deref(&#values.#field)),
                    argument.name.span(),
                ),
            }
        }
        Role::State(state) => {
            let (state, field) = (site.detach(state), state_fields.next());
            quote!(<#state as __tool::State>::lend(&#this.#field))
        }
        Role::Context { ty, is_optional } => {
            // The type is inferred, so an error in it is reported only for the signature.
            let (cx, span) = (local("cx"), ty.span());
            let value = if *is_optional {
                quote!(__tool::FromContext::optional(#cx))
            } else {
                quote!(__tool::FromContext::required(#cx)?)
            };
            respan(value, span)
        }
        Role::Invalid => TokenStream::new(),
    });
    receiver.into_iter().chain(parameters).collect()
}

/// Converts the returned value. The error for an unsupported type points at the return type.
fn outcome(tool: &Tool) -> TokenStream {
    let span = tool.output.as_ref().map_or_else(|| tool.function.span(), Spanned::span);
    let (returned, value) = (local("returned"), respan(local("value").into_token_stream(), span));
    let convert = quote_spanned!(span=> convert);
    quote! {
        match __tool::ShapeOf::value(&#returned).split(#returned) {
            __tool::Ok(#value) => __tool::OutputOf::value(&#value).#convert(#value),
            __tool::Err(#value) => __tool::ErrorOf::value(&#value).#convert(#value),
        }
    }
}

pub fn output_schema(tool: &Tool, site: &Site<'_>) -> TokenStream {
    let generator = local("generator");
    match &tool.output {
        Some(ty) if !types::has_impl_trait(ty) && !matches!(ty, syn::Type::Never(_)) => {
            let ty = site.detach(ty);
            quote!(|#generator| __tool::ShapeOf::<#ty>::TYPE.success().schema(#generator))
        }
        _ => quote!(|_| __tool::None),
    }
}
