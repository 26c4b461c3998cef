//! `#[toolset]` on an `impl` block.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Attribute, ImplItem, ItemImpl, ItemTrait, LitStr, TraitItem, parse_quote};

use crate::errors::Errors;
use crate::expand::{self, Site};
use crate::lints::{allow_unused_async, lint_levels};
use crate::model::{Function, Tool};
use crate::option_list;
use crate::options::{self, ToolsetOptions};
use crate::{conditions, parse, types, validate};

struct Method {
    tool: Tool,
    conditions: Vec<Attribute>,
    lints: TokenStream,
}

pub fn toolset(options: TokenStream, item: &TokenStream) -> TokenStream {
    if let Some(branches) = conditions::branch("toolset", &options, item) {
        return branches;
    }
    let mut errors = Errors::default();
    let mut options: ToolsetOptions = option_list::read(options, &mut errors);
    options.prefix = options.prefix.filter(|prefix| validate::prefix(prefix, &mut errors));
    validate::hints(&options.shared, &mut errors);
    let mut block = match syn::parse2::<ItemImpl>(item.clone()) {
        Ok(block) => block,
        Err(_) if let Ok(definition) = syn::parse2(item.clone()) => return on_a_trait(definition),
        Err(error) => {
            let is_other_item = syn::parse2::<syn::Item>(item.clone()).is_ok();
            let advice =
                "`#[toolset]` goes on an `impl` block; for a single function, write `#[tool]`";
            errors.push(if is_other_item {
                syn::Error::new(Span::call_site(), advice)
            } else {
                error
            });
            return quote!(#errors #item);
        }
    };
    let methods: Vec<Method> =
        block.items.iter_mut().filter_map(|item| method(item, &options, &mut errors)).collect();
    check(&block, &methods, &mut errors);
    let is_method = |name: &Ident| {
        block
            .items
            .iter()
            .any(|item| matches!(item, ImplItem::Fn(method) if method.sig.ident == *name))
    };
    if let Some(name) = options.name.as_ref().filter(|name| is_method(name)) {
        errors.at(name, format!("the toolset adds a method of this name, and this block has a `{name}` already; choose another"));
        options.name = Some(Ident::new("__tools", Span::call_site()));
    }
    let krate = options
        .shared
        .krate
        .as_ref()
        .or_else(|| methods.iter().find_map(|method| method.tool.options.krate.as_ref()));
    let tools = tools(
        &block,
        if block.trait_.is_some() || types::short_lifetime(&block.self_ty).is_some() {
            &[]
        } else {
            &methods
        },
        options.name.as_ref(),
        &options::crate_path(krate),
    );
    quote!(#errors #block #tools)
}

fn on_a_trait(mut definition: ItemTrait) -> TokenStream {
    let (mut errors, name) = (Errors::default(), &definition.ident);
    errors.at(name, format!("a toolset is an `impl` block; write `#[toolset] impl dyn {name}`, with tools that call the trait's methods"));
    for item in &mut definition.items {
        if let TraitItem::Fn(method) = item {
            options::take_tool_attributes(&mut method.attrs);
            parse::take_markers(&mut method.sig);
        }
    }
    quote!(#errors #definition)
}

/// Takes `#[tool]` and its markers off a method that has them.
fn method(item: &mut ImplItem, toolset: &ToolsetOptions, errors: &mut Errors) -> Option<Method> {
    let ImplItem::Fn(written) = item else { return None };
    let markers = options::take_tool_attributes(&mut written.attrs);
    if markers.is_empty() {
        let marker = parse::take_markers(&mut written.sig)?;
        errors.at(marker, "this is for a parameter of a tool; put `#[tool]` on the method");
        return None;
    }
    let mut function: Function =
        syn::parse2(written.to_token_stream()).map_err(|error| errors.push(error)).ok()?;
    let mut tool =
        parse::tool(option_list::contents(&markers, errors), &mut function, true, errors);
    tool.prefix = toolset.prefix.as_ref().map(LitStr::value).unwrap_or_default();
    for alias in &mut tool.options.alias {
        *alias = LitStr::new(&(tool.prefix.clone() + &alias.value()), alias.span());
    }
    validate::tool(&tool, errors);
    validate::error_codes(&function.body, errors);
    tool.options.inherit(&toolset.shared);
    if let Some(type_name) = &tool.options.type_name {
        errors
            .at(type_name, "the tools of a toolset have no types of their own; remove `type_name`");
    }
    let conditions = function
        .attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("cfg"))
        .cloned()
        .collect();
    written.attrs.extend(allow_unused_async(&tool));
    written.sig = function.signature;
    Some(Method { tool, conditions, lints: lint_levels(&function.attributes) })
}

fn check(block: &ItemImpl, methods: &[Method], errors: &mut Errors) {
    if let Some((name, _)) = &block.trait_ {
        errors.at(name, "a toolset is a plain `impl Type` block; move the tools into one, and call the trait from there");
    } else if let Some(lifetime) = types::short_lifetime(&block.self_ty) {
        errors.at(lifetime, "a registry keeps its tools, so a toolset cannot borrow; write `'static`, or own the data");
    } else if methods.is_empty() && errors.is_empty() {
        errors.at(
            &block.self_ty,
            "this toolset has no tools; put `#[tool]` on the methods that a model may call",
        );
    }
    for (index, method) in methods.iter().enumerate() {
        let name = method.tool.name();
        // Methods with different `cfg`s may never be compiled together. The registry checks those.
        let cfg = |Method { conditions, .. }: &Method| quote!(#(#conditions)*).to_string();
        let has_same_cfg = |other| cfg(other) == cfg(method);
        if methods[..index].iter().any(|other| other.tool.name() == name && has_same_cfg(other)) {
            let tokens = method
                .tool
                .options
                .name
                .as_ref()
                .map_or(method.tool.function.to_token_stream(), ToTokens::to_token_stream);
            errors.at(tokens, format!("this toolset already has a tool named `{name}`; choose another with `#[tool(name = \"...\")]`"));
        }
    }
}

fn tools(
    block: &ItemImpl,
    methods: &[Method],
    name: Option<&Ident>,
    krate: &TokenStream,
) -> TokenStream {
    let self_type = &*block.self_ty;
    let mut generics = block.generics.clone();
    if !generics.params.is_empty() {
        let shareable =
            parse_quote!(#self_type: ::core::marker::Send + ::core::marker::Sync + 'static);
        generics.make_where_clause().predicates.push(shareable);
        // The arguments cross threads too. Stated here, that is asked of whoever chooses the types.
        let names: Vec<_> = block.generics.type_params().map(|it| it.ident.to_string()).collect();
        let is_generic = |token: &_| names.iter().any(|name| types::is_ident(token, name));
        let unconditional = methods.iter().filter(|method| method.conditions.is_empty());
        for argument in unconditional.flat_map(|method| method.tool.arguments()) {
            let ty = types::detach(&argument.ty, Some(self_type));
            if types::find(&ty, &|_, token| is_generic(token)).is_some() {
                let sendable =
                    parse_quote!(#ty: ::core::marker::Send + ::core::marker::Sync + 'static);
                generics.make_where_clause().predicates.push(sendable);
            }
        }
    }
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let site = Site { krate, generics: &generics, self_type: Some(self_type) };
    let (tool_type, tools) =
        (Ident::new("__Tool", Span::call_site()), Ident::new("__tools", Span::mixed_site()));
    let additions = methods.iter().map(|Method { tool, conditions, lints }| {
        let declared = expand::declared(tool, &tool_type, &site);
        quote! {
            #(#conditions)*
            #lints
            {
                struct #tool_type #impl_generics (#krate::__private::Shared<#self_type>) #where_clause;
                #declared
                let __instance: #tool_type #type_generics = #tool_type(<#self_type as __tool::State>::share(__tool::Arc::clone(self)));
                #tools.extend([#krate::DynTool::new(__instance)]);
            }
        }
    });
    let lints = lint_levels(&block.attrs);
    let (vec, arc) = (quote!(#krate::__private::Vec), quote!(#krate::__private::Arc));
    let signature = quote!((self: &#arc<Self>) -> #vec<#krate::DynTool>);
    let body = quote! {
        // The markers are gone by now, which would leave the author's import of `tool` unused.
        {
            fn tool() {}
            use tool as _;
        }
        let mut #tools = #vec::new();
        #(#additions)*
        #tools
    };
    let head = quote!(#lints impl #impl_generics);
    if let Some(name) = name {
        return quote! {
            #head #self_type #where_clause {
                /// The tools of this toolset. They share the value with the caller.
                pub fn #name #signature { #body }
            }
        };
    }
    let advice =
        quote!(dyn #krate::__private::WriteOnEachToolset<name = #krate::__private::its_own_name>);
    let unnamed = quote!(#krate::__private::UnnamedToolset<#advice>);
    quote! {
        #head #unnamed for #self_type #where_clause {
            fn tools #signature { #body }
        }

        #head #self_type #where_clause {
            /// The tools of this toolset. They share the value.
            // With a plain `Self: Sized`, this would not compile for a `dyn Trait`.
            pub fn into_tools(self) -> #vec<#krate::DynTool> where for<'__any> Self: ::core::marker::Sized {
                <Self as #unnamed>::tools(&#arc::new(self))
            }

            /// The tools of this toolset. They share the value with the caller.
            pub fn shared_tools #signature {
                <Self as #unnamed>::tools(self)
            }
        }
    }
}
