//! From the model of a tool to its `impl Declared`. Nothing here can fail.

mod argument;
mod call;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, Generics, Type};

use crate::model::Tool;
use crate::options::ToolOptions;
use crate::types;

/// Where a tool stands: by itself, or in the toolset of `own_type`.
pub struct Site<'a> {
    pub krate: &'a TokenStream,
    pub generics: &'a Generics,
    pub own_type: Option<&'a Type>,
}

impl Site<'_> {
    fn detach(&self, tokens: &impl ToTokens) -> TokenStream {
        types::detach(tokens, self.own_type)
    }
}

/// A variable that the author's code cannot see or shadow.
fn local(name: &str) -> Ident {
    Ident::new(&format!("__{name}"), Span::mixed_site())
}

/// The items for `tool`, whose type is `tool_type`. They belong in a block of their own.
pub fn declared(tool: &Tool, tool_type: &Ident, site: &Site<'_>) -> TokenStream {
    let krate = site.krate;
    let (impl_generics, type_generics, where_clause) = site.generics.split_for_impl();
    let arguments: Vec<_> = tool.arguments().map(|it| argument::Expansion::new(it, site)).collect();
    let (name, about) = (tool.name(), about(&tool.options, &tool.docs, site));
    let held = arguments.iter().map(|it| &it.held);
    let parameters = arguments.iter().map(argument::Expansion::table_entry);
    // Ties the values to the generic parameters of a toolset, which they may not all use.
    let marker =
        site.own_type.map(|own_type| quote!(::core::marker::PhantomData<fn() -> #own_type>));
    let (read, run, output) =
        (argument::read(&arguments, site), call::run(tool, site), call::output_schema(tool, site));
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
                #read
            }

            fn run<'__call>(&'__call self, #values: Self::Values, #cx: &'__call #krate::Context) -> __tool::Running<'__call> {
                #run
            }
        }
    }
}

/// The `About` of a tool. It needs `__tool` in scope.
pub fn about(options: &ToolOptions, docs: &[Expr], site: &Site<'_>) -> TokenStream {
    let krate = site.krate;
    let description = options.description.as_ref().map(|it| site.detach(it)).map(|text| {
        quote!(description: __tool::Some(|| ::core::convert::Into::<__tool::String>::into(#text)),)
    });
    let title = options
        .title
        .as_ref()
        .map(|it| site.detach(it))
        .map(|it| quote!(title: __tool::Some(#it),));
    let timeout = options
        .timeout_secs
        .as_ref()
        .map(|it| site.detach(it))
        .map(|it| quote!(timeout_secs: __tool::Some(#it),));
    let hints = [
        options.read_only.as_deref().map(|it| quote!(.with_read_only(#it))),
        options.destructive.as_deref().map(|it| quote!(.with_destructive(#it))),
        options.idempotent.map(|it| quote!(.with_idempotent(#it))),
        options.open_world.map(|it| quote!(.with_open_world(#it))),
    ];
    let hints =
        hints.iter().any(Option::is_some).then(|| quote!(hints: #krate::Hints::new() #(#hints)*,));
    quote!(__tool::About { docs: &[#(#docs),*], #description #title #hints #timeout ..__tool::About::PLAIN })
}
