//! `#[tool]` on a free function.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Generics, Type, Visibility};

use crate::errors::Errors;
use crate::expand::{self, Site};
use crate::lints::{allow_unused_async, lint_levels};
use crate::model::{Function, Tool};
use crate::option_list;
use crate::{conditions, options, parse, types, validate};

/// The names that code around a tool takes for granted.
const TYPES: [&str; 6] = ["Box", "Context", "Option", "Result", "String", "Vec"];
const VARIANTS: [&str; 4] = ["Err", "None", "Ok", "Some"];

pub fn tool(options: &TokenStream, item: &TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let Ok(mut function) = syn::parse2::<Function>(item.clone()) else {
        not_a_function(item, &mut errors);
        return quote!(#errors #item);
    };
    if let Some(branches) = conditions::branch("tool", options, item) {
        return branches;
    }
    let mut markers = options::take_tool_attributes(&mut function.attributes);
    markers.insert(0, syn::parse_quote!(#[tool(#options)]));
    let options = option_list::contents(&markers, &mut errors);
    let tool = parse::tool(options, &mut function, false, &mut errors);
    validate::tool(&tool, &mut errors);
    validate::error_codes(&function.body, &mut errors);
    let own_type = types::find(&function.signature, &|_, token| types::is_ident(token, "Self"));
    if let Some(own_type) = own_type.as_ref().filter(|_| tool.receiver.is_none()) {
        errors.at(own_type, "a function of a type can only be a tool inside a toolset; put `#[toolset]` on its `impl` block");
    }
    if tool.receiver.is_some() || own_type.is_some() {
        // This is inside an `impl` block, where a type cannot be declared.
        return quote!(#errors #function);
    }
    let (name, visibility) = (tool.type_name(), &function.visibility);
    let items = items(&tool, &name, visibility, &lint_levels(&function.attributes));
    function.attributes.extend(allow_unused_async(&tool));
    let hides = tool.options.type_name.is_none()
        && TYPES.iter().chain(&VARIANTS).any(|known| name == known);
    let (mention, harm) = match clash(&function, &name) {
        _ if hides => (tool.function.to_token_stream(), "a type that hides the usual"),
        Some(mention) => (mention, "a second type named"),
        None => return quote!(#errors #function #items),
    };
    errors.at(
        tool.options.type_name.as_ref().map_or(mention, ToTokens::to_token_stream),
        format!("`#[tool]` would make {harm} `{name}`; write `#[tool(type_name = {name}Tool)]`"),
    );
    // A stub for a variant would hide it in turn.
    let stub = VARIANTS.iter().all(|variant| name != variant).then(|| stub(&tool, &name));
    quote!(#errors #function #stub)
}

fn not_a_function(item: &TokenStream, errors: &mut Errors) {
    let advice = "`#[tool]` goes on a function";
    match syn::parse2::<syn::Item>(item.clone()) {
        Ok(syn::Item::Impl(block)) => errors.at(
            block.impl_token,
            format!("{advice}; for the methods of an `impl`, write `#[toolset]` here"),
        ),
        Ok(syn::Item::Struct(item)) => errors.at(
            item.ident,
            format!(
                "{advice}; for a tool written by hand, put `#[derive(ToolDescription)]` above it"
            ),
        ),
        _ => errors.push(syn::Error::new(
            Span::call_site(),
            format!("{advice}; write it above an `async fn`"),
        )),
    }
}

/// Finds a type in the signature that has the same name as the type generated for the tool.
fn clash(function: &Function, name: &Ident) -> Option<TokenStream> {
    let name = name.to_string();
    let is_mention = |before: Option<&_>, token: &_| {
        types::is_ident(token, &name) && !before.is_some_and(|before| types::is_punct(before, ':'))
    };
    let parameters = function.signature.inputs.iter().filter_map(|input| match input {
        syn::FnArg::Typed(typed) => types::find(&typed.ty, &is_mention),
        syn::FnArg::Receiver(_) => None,
    });
    parameters.chain(types::find(&function.signature.output, &is_mention)).next().map(Into::into)
}

/// A stub that keeps `register_tool(Name)` from adding a second error after a name clash. It is
/// glob-imported, so the author's own names take precedence.
fn stub(tool: &Tool, name: &Ident) -> TokenStream {
    let module = format_ident!("__{}_stand_in", tool.function.unraw());
    let krate = options::crate_path(tool.options.krate.as_ref());
    let name = Ident::new(&name.to_string(), Span::call_site());
    let states = tool.states().map(|_| quote!(_: impl ::core::marker::Sized));
    let no_tool = quote!(#krate::__private::NoTool);
    quote! {
        mod #module {
            pub const #name: #no_tool = #no_tool;

            pub trait __New {
                fn new(#(#states),*) -> #no_tool {
                    #no_tool
                }
            }

            impl<T> __New for T {}
        }
        use #module::*;
    }
}

fn items(tool: &Tool, name: &Ident, visibility: &Visibility, lints: &TokenStream) -> TokenStream {
    let krate = options::crate_path(tool.options.krate.as_ref());
    let site = Site { krate: &krate, generics: &Generics::default(), self_type: None };
    let declared = expand::declared(tool, name, &site);
    let doc =
        format!("The tool `{}`, made from the function `{}`.", tool.name(), tool.function.unraw());
    let (mut fields, mut parameters, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (given_name, state)) in tool.states().enumerate() {
        let parameter = given_name.filter(|name| !name.to_string().starts_with('_')).cloned();
        let parameter = parameter.unwrap_or_else(|| format_ident!("state{index}"));
        let Some(state) = state else {
            parameters.push(quote!(_: impl ::core::marker::Sized));
            continue;
        };
        let written = types::detach(state, None);
        let shared = quote!(#krate::__private::Arc<#written>);
        // `Into` would keep an `Arc<Mock>` from coercing to `Arc<dyn Trait>`.
        let taken = if matches!(state, Type::TraitObject(_)) {
            shared.clone()
        } else {
            quote!(impl #krate::__private::IntoState<#written>)
        };
        parameters.push(quote!(#parameter: #taken));
        let check = types::is_named(state, "Context")
            .then(|| quote_spanned!(state.span()=> __tool::StateOf::<#written>::TYPE.check();));
        values.push(quote!({ #check <#written as __tool::State>::share(__tool::IntoState::into_state(#parameter)) }));
        fields.push(quote!(#krate::__private::Shared<#written>));
    }
    // A fresh `pub` token keeps lints such as `missing_debug_implementations` from pointing at the
    // author's code.
    let visibility = match visibility {
        Visibility::Public(_) => quote!(pub),
        other => other.to_token_stream(),
    };
    let (fields, constructor) = (!parameters.is_empty())
        .then(|| {
            let constructor = quote! {
                impl #name {
                    /// Gives the tool the state that its calls share.
                    #visibility fn new(#(#parameters),*) -> Self {
                        Self(#(#values),*)
                    }
                }
            };
            (quote!((#(#fields),*)), constructor)
        })
        .unzip();
    quote! {
        #[#krate::__private::with_items(#lints const _: () = { #declared #constructor };)]
        #[doc = #doc]
        #lints
        #visibility struct #name #fields;
    }
}
