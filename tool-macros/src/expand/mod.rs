//! Generates a tool's `impl Declared` from its parsed model. Nothing here can fail.

mod about;
mod argument;
mod call;
mod site;

pub use about::about;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
pub use site::Site;
use site::local;

use crate::model::Tool;

/// The items for `tool`, whose type is `tool_type`. They belong in a block of their own.
pub fn declared(tool: &Tool, tool_type: &Ident, site: &Site<'_>) -> TokenStream {
    let krate = site.krate;
    let (impl_generics, type_generics, where_clause) = site.generics.split_for_impl();
    let arguments: Vec<_> =
        tool.arguments().map(|argument| argument::Expansion::new(argument, site)).collect();
    let omissions = |example: &_| about::omissions(example, tool, site);
    let (name, about) = (
        tool.name(),
        about(&tool.options, &tool.docs, tool.deprecated.as_deref(), &omissions, site),
    );
    let held = arguments.iter().map(|argument| &argument.held);
    let parameters = arguments.iter().map(argument::Expansion::table_entry);
    // The values may not use all of a toolset's generic parameters, which Rust requires of a
    // struct.
    let marker = site
        .self_type
        .map(|self_type| quote!(::core::marker::PhantomData<fn() -> __tool::Box<#self_type>>));
    let read = arguments.iter().map(argument::Expansion::read);
    let read = read.chain(marker.as_ref().map(|_| quote!(::core::marker::PhantomData)));
    let (run, output) = (call::run(tool, site), call::output_schema(tool, site));
    let (reader, values, cx) = (local("reader"), local("values"), local("cx"));
    quote! {
        use #krate::__private as __tool;

        pub struct __Values #impl_generics (#(#held,)* #marker) #where_clause;

        #[automatically_derived]
        impl #impl_generics __tool::Declared for #tool_type #type_generics #where_clause {
            type Values = __Values #type_generics;

            const DECLARATION: &'static __tool::Declaration = &__tool::Declaration {
                name: #name,
                about: #about,
                parameters: &[#(#parameters),*],
                output: #output,
            };

            #[inline]
            fn read(#reader: &mut impl __tool::Reader) -> ::core::option::Option<Self::Values> {
                __tool::Some(__Values(#(#read),*))
            }

            fn run<'__call>(&'__call self, #values: Self::Values, #cx: &'__call #krate::Context) -> __tool::Running<'__call> {
                #run
            }
        }
    }
}
