//! `tools![..]`, which a declarative macro could not give a `#[cfg]` on each tool.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Expr, Token};

/// The input is the path of `tool_core`, a semicolon, and the tools.
pub fn tool_list(input: TokenStream) -> TokenStream {
    let expand = |input: ParseStream<'_>| {
        let krate: TokenTree = input.parse()?;
        input.parse::<Token![;]>()?;
        let tool =
            |input: ParseStream<'_>| Ok((input.call(Attribute::parse_outer)?, input.parse()?));
        let tools = input.parse_terminated(tool, Token![,])?.into_iter();
        let tools = tools.map(
            |(conditions, tool): (_, Expr)| quote!(#(#conditions)* #krate::DynTool::new(#tool)),
        );
        Ok(quote!(<#krate::__private::Vec<#krate::DynTool>>::from([#(#tools),*])))
    };
    expand.parse2(input).unwrap_or_else(syn::Error::into_compile_error)
}
