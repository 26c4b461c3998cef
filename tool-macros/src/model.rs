//! The parsed model of a tool.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Expr, Ident, Signature, Type, Visibility};

use crate::options::{ArgOptions, ToolOptions};
use crate::types;

/// A function whose body stays as tokens, so that half-typed code still expands.
pub struct Function {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub signature: Signature,
    pub body: proc_macro2::TokenTree,
}

impl Parse for Function {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        Ok(Self {
            attributes: input.call(Attribute::parse_outer)?,
            visibility: input.parse()?,
            signature: input.parse()?,
            body: input.parse()?,
        })
    }
}

impl ToTokens for Function {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.attributes.iter().for_each(|attribute| attribute.to_tokens(tokens));
        self.visibility.to_tokens(tokens);
        self.signature.to_tokens(tokens);
        self.body.to_tokens(tokens);
    }
}

pub struct Tool {
    pub options: ToolOptions,
    /// The prefix that its toolset adds to the name.
    pub prefix: String,
    pub docs: Vec<Expr>,
    /// The note of `#[deprecated]`, which may be empty.
    pub deprecated: Option<String>,
    pub function: Ident,
    pub is_async: bool,
    pub receiver: Option<Receiver>,
    pub parameters: Vec<Parameter>,
    pub output: Option<Type>,
    /// False if a mistake that was already reported keeps the function from being called.
    pub callable: bool,
}

impl Tool {
    pub fn name(&self) -> String {
        let own = self.options.name.as_ref();
        self.prefix.clone()
            + &own.map_or_else(|| self.function.unraw().to_string(), syn::LitStr::value)
    }

    /// The name of the generated type: the function's in PascalCase, unless another is given.
    pub fn type_name(&self) -> Ident {
        self.options.type_name.clone().unwrap_or_else(|| {
            let capitalize = |word: &str| {
                let mut letters = word.chars();
                letters
                    .next()
                    .into_iter()
                    .flat_map(char::to_uppercase)
                    .chain(letters)
                    .collect::<String>()
            };
            let name: String =
                self.function.unraw().to_string().split('_').map(capitalize).collect();
            let usable = name.starts_with(char::is_alphabetic) && name != "Self";
            Ident::new(&if usable { name } else { format!("Tool{name}") }, self.function.span())
        })
    }

    pub fn arguments(&self) -> impl Iterator<Item = &Argument> {
        self.parameters.iter().filter_map(|parameter| match &parameter.role {
            Role::Argument(argument) => Some(&**argument),
            _ => None,
        })
    }

    pub fn states(&self) -> impl Iterator<Item = (Option<&Ident>, Option<&Type>)> {
        self.parameters.iter().filter_map(|parameter| match &parameter.role {
            Role::State(state) => Some((parameter.name.as_ref(), state.as_deref())),
            _ => None,
        })
    }
}

/// How a method of a toolset takes `self`.
#[derive(Clone, Copy)]
pub enum Receiver {
    Reference,
    Arc,
    ArcReference,
    Invalid,
}

pub struct Parameter {
    pub name: Option<Ident>,
    pub role: Role,
}

pub enum Role {
    Argument(Box<Argument>),
    /// The type behind the reference, or `None` if the parameter is invalid.
    State(Option<Box<Type>>),
    /// The context or a value in it, by the type behind the reference.
    Context {
        ty: Box<Type>,
        is_optional: bool,
    },
    Invalid,
}

/// A parameter that the model gives.
pub struct Argument {
    pub name: Ident,
    pub docs: Vec<Expr>,
    pub options: ArgOptions,
    pub passing: Passing,
    /// The type, or what it refers to if it is borrowed.
    pub ty: Type,
    /// Whether it is written as in rmcp, `Parameters(args): Parameters<Args>`.
    pub is_unwrapped: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Owned,
    Borrowed,
    OptionalBorrowed,
}

impl Argument {
    pub fn is_flattened(&self) -> bool {
        self.is_unwrapped || self.options.flatten.is_some()
    }

    /// Whether its fields may be the keys. For a type named `Parameters`, only `tool-core` can tell.
    pub fn may_be_flattened(&self) -> bool {
        self.is_flattened() || types::is_parameters(&self.ty)
    }

    pub fn key(&self) -> String {
        self.options
            .rename
            .as_ref()
            .map_or_else(|| self.name.unraw().to_string(), syn::LitStr::value)
    }
}
