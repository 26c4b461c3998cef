//! `#[derive(ToolDescription)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

use crate::errors::Errors;
use crate::expand::{self, Site};
use crate::option_list;
use crate::options::{self, ToolOptions};
use crate::{docs, validate};

pub fn tool_description(item: TokenStream) -> TokenStream {
    let DeriveInput { attrs, ident, mut generics, .. } = match syn::parse2(item) {
        Ok(input) => input,
        Err(error) => return error.into_compile_error(),
    };
    let mut errors = Errors::default();
    let given = option_list::contents(
        attrs.iter().filter(|attribute| attribute.path().is_ident("tool")),
        &mut errors,
    );
    let options: ToolOptions = option_list::read(given, &mut errors);
    let docs = docs::collect(&attrs);
    validate::description(&options, &docs, &ident, &mut errors);
    if let Some(name) = &options.name {
        errors
            .at(name, "a tool written by hand gets its name from `impl NamedTool`; remove `name`");
    }
    if let Some(type_name) = &options.type_name {
        errors.at(type_name, "the derive makes no type; remove `type_name`");
    }

    let krate = options::crate_path(options.krate.as_ref());
    let about = expand::about(
        &options,
        &docs,
        docs::deprecation(&attrs).as_deref(),
        &|_| TokenStream::new(),
        &Site { krate: &krate, generics: &generics, self_type: None },
    );
    if !generics.params.is_empty() {
        // The bounds that a tool needs are on the type's `impl ExecutableTool`.
        generics.make_where_clause().predicates.push(syn::parse_quote!(Self: __tool::HasInput));
    }
    let allow_deprecated = docs::deprecation(&attrs).map(|_| quote!(#[allow(deprecated)]));
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    quote! {
        #errors
        #allow_deprecated
        const _: () = {
            use #krate::__private as __tool;

            const __ABOUT: __tool::About = #about;

            #[automatically_derived]
            impl #impl_generics #krate::ToolDescription for #ident #type_generics #where_clause {
                fn definition(&self) -> #krate::ToolDefinition {
                    __ABOUT.definition(<#ident #type_generics as __tool::HasInput>::input_schema())
                }

                fn schema(&self) -> __tool::Schema {
                    __tool::portable(&#krate::ToolDescription::definition(self).input_schema)
                }
            }
        };
    }
}
