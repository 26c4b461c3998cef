//! The options of `#[tool(..)]`, `#[toolset(..)]` and `#[arg(..)]`.

use darling::FromMeta;
use darling::ast::NestedMeta;
use darling::util::{Flag, Override, PreservedStrExpr, SpannedValue};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Expr, Ident, LitStr, Meta, Path};

use crate::entries::Entries;
use crate::errors::Errors;

#[derive(Default, FromMeta)]
pub struct ToolOptions {
    pub name: Option<LitStr>,
    #[darling(multiple)]
    pub alias: Vec<LitStr>,
    pub title: Option<PreservedStrExpr>,
    pub description: Option<PreservedStrExpr>,
    pub read_only: Option<SpannedValue<bool>>,
    pub destructive: Option<SpannedValue<bool>>,
    pub idempotent: Option<bool>,
    pub open_world: Option<bool>,
    pub independent: Option<bool>,
    pub timeout_secs: Option<PreservedStrExpr>,
    #[darling(multiple)]
    pub example: Vec<Entries>,
    #[darling(multiple)]
    pub tag: Vec<PreservedStrExpr>,
    #[darling(multiple)]
    pub icon: Vec<PreservedStrExpr>,
    pub meta: Option<Entries>,
    pub defer_loading: Option<bool>,
    pub type_name: Option<Ident>,
    #[darling(rename = "crate")]
    pub krate: Option<Path>,
}

#[derive(Default, FromMeta)]
pub struct ToolsetOptions {
    pub name: Option<Ident>,
    pub prefix: Option<LitStr>,
    #[darling(multiple)]
    pub tag: Vec<PreservedStrExpr>,
    pub read_only: Option<SpannedValue<bool>>,
    pub destructive: Option<SpannedValue<bool>>,
    pub idempotent: Option<bool>,
    pub open_world: Option<bool>,
    pub independent: Option<bool>,
    pub timeout_secs: Option<PreservedStrExpr>,
    pub defer_loading: Option<bool>,
    #[darling(rename = "crate")]
    pub krate: Option<Path>,
}

impl ToolOptions {
    /// Takes the toolset's tags, and its value for each option that the tool leaves out.
    pub fn inherit(&mut self, toolset: &ToolsetOptions) {
        self.tag.splice(..0, toolset.tag.iter().cloned());
        // These two answer one question, so a tool that says how it changes things is not read-only.
        if self.destructive.is_none() && self.read_only.as_deref() != Some(&true) {
            self.destructive = toolset.destructive;
            self.read_only = self.read_only.or(toolset.read_only);
        }
        self.idempotent = self.idempotent.or(toolset.idempotent);
        self.open_world = self.open_world.or(toolset.open_world);
        self.independent = self.independent.or(toolset.independent);
        self.timeout_secs = self.timeout_secs.take().or(toolset.timeout_secs.clone());
        self.defer_loading = self.defer_loading.or(toolset.defer_loading);
    }
}

#[derive(Default, FromMeta)]
pub struct ArgOptions {
    pub default: Option<SpannedValue<Override<PreservedStrExpr>>>,
    pub rename: Option<LitStr>,
    #[darling(multiple)]
    pub alias: Vec<LitStr>,
    pub range: Option<Bounds>,
    pub length: Option<Bounds>,
    pub pattern: Option<LitStr>,
    pub with: Option<Expr>,
    pub secret: Flag,
    pub flatten: Flag,
}

/// `range(..)` or `length(..)`.
pub struct Bounds {
    pub keyword: Path,
    pub min: Option<Expr>,
    pub max: Option<Expr>,
}

impl FromMeta for Bounds {
    fn from_meta(meta: &Meta) -> darling::Result<Self> {
        #[derive(FromMeta)]
        struct Ends {
            min: Option<PreservedStrExpr>,
            max: Option<PreservedStrExpr>,
        }
        let ends = if matches!(meta, Meta::List(_)) {
            Ends::from_meta(meta)?
        } else {
            Ends { min: None, max: None }
        };
        if ends.min.is_none() && ends.max.is_none() {
            return Err(darling::Error::too_few_items(1).with_span(meta));
        }
        Ok(Self {
            keyword: meta.path().clone(),
            min: ends.min.map(Into::into),
            max: ends.max.map(Into::into),
        })
    }
}

/// Takes each `#[tool(..)]` out of `attributes`.
pub fn take_tool_attributes(attributes: &mut Vec<Attribute>) -> Vec<Attribute> {
    attributes
        .extract_if(.., |attribute| {
            attribute.path().segments.last().is_some_and(|last| last.ident == "tool")
        })
        .collect()
}

/// The path of `tool_core`.
pub fn crate_path(given: Option<&Path>) -> TokenStream {
    given.map_or_else(|| quote!(::tool_core), ToTokens::to_token_stream)
}

/// The contents of each attribute's parentheses, joined into one list.
pub fn contents<'a>(
    attributes: impl IntoIterator<Item = &'a Attribute>,
    errors: &mut Errors,
) -> TokenStream {
    let mut items = Vec::new();
    for attribute in attributes {
        match &attribute.meta {
            Meta::Path(_) => {}
            Meta::List(list) => items.extend(split(list.tokens.clone(), errors)),
            Meta::NameValue(pair) => {
                errors.at(pair, "put the options in parentheses: `(option = value)`");
            }
        }
    }
    quote!(#(#items),*)
}

fn split(tokens: TokenStream, errors: &mut Errors) -> Vec<NestedMeta> {
    NestedMeta::parse_meta_list(tokens).unwrap_or_else(|error| {
        errors.push(syn::Error::new(
            error.span(),
            format!("{error}; write options as `option = value, flag`"),
        ));
        Vec::new()
    })
}

/// Parses the valid options and reports each invalid one, so that one error does not hide the rest.
pub fn read<T: FromMeta + Default>(tokens: TokenStream, known: &str, errors: &mut Errors) -> T {
    let (mut valid, mut has_loose_bound) = (Vec::<NestedMeta>::new(), false);
    for item in split(tokens, errors) {
        let NestedMeta::Meta(meta) = &item else {
            errors.at(
                &item,
                format!("a value needs the name of its option; the options are {known}"),
            );
            continue;
        };
        let name = meta.path().to_token_stream().to_string();
        let is_same = |earlier: &NestedMeta| matches!(earlier, NestedMeta::Meta(other) if other.path() == meta.path());
        if !REPEATABLE.contains(&name.as_str()) && valid.iter().any(is_same) {
            errors.at(meta.path(), format!("`{name}` is given twice; remove one of them"));
        } else if is_bound(&name) && std::mem::replace(&mut has_loose_bound, true) {
            // One error covers both ends.
        } else if let Err(error) = T::from_list(std::slice::from_ref(&item)) {
            error.flatten().into_iter().for_each(|error| errors.push(reword(&error, meta, known)));
        } else {
            valid.push(item);
        }
    }
    T::from_list(&valid).unwrap_or_default()
}

/// Whether an unknown option is an end of a range, such as `min` or `max_length`.
fn is_bound(name: &str) -> bool {
    name.starts_with("min") || name.starts_with("max")
}

/// Rewords a darling error. Darling calls options "fields", and often does not say what to write.
fn reword(error: &darling::Error, option: &Meta, known: &str) -> syn::Error {
    let message = syn::Error::from(error.clone()).to_string();
    let name = option.path().to_token_stream().to_string();
    let message = if let Some(rest) = message.strip_prefix("Unknown field: ") {
        let (wrong, advice) = rest.split_once(". ").unwrap_or((rest, ""));
        match advice.strip_prefix("Did you mean ") {
            _ if known == ARG && matches!(name.as_str(), "description" | "doc") => {
                DESCRIBED_BY_DOCS.into()
            }
            _ if known == ARG && is_bound(&name) => {
                "write `range(min = .., max = ..)` for a number, or `length(min = .., max = ..)` for a string or a list".into()
            }
            _ if known == TOOL && name == "annotations" => {
                "each hint is an option of its own; write `read_only`, `destructive = false`, `idempotent`, `open_world = false` or `title = \"...\"`".into()
            }
            Some(suggestion) => format!("unknown option {wrong}; did you mean {suggestion}"),
            None if wrong == format!("`{name}`") => {
                format!("unknown option {wrong}; the options are {known}")
            }
            None => format!("unknown option {wrong}; write `min` or `max`"),
        }
    } else if let Some(twice) = message.strip_prefix("Duplicate field ") {
        format!("{twice} is given twice; remove one of them")
    } else {
        match name.as_str() {
            "name" if known == TOOLSET => {
                "write `name = billing_tools`: the method that will give these tools".into()
            }
            "example" => "write `example(key = value, ..)`, with each value as in `json!`".into(),
            "meta" => "write `meta(\"key\" = value, ..)`, with each value as in `json!`".into(),
            "tag" | "icon" => format!("write `{name} = \"...\"`, once for each"),
            "name" | "rename" | "alias" | "pattern" | "prefix" => {
                format!("write `{name} = \"...\"`, with a string literal")
            }
            "read_only" | "destructive" | "idempotent" | "open_world" | "independent"
            | "defer_loading" => {
                format!("write `{name} = true` or `{name} = false`")
            }
            "type_name" => "write `type_name = Name`, with an identifier".into(),
            "flatten" | "secret" => format!("write `{name}` alone"),
            "with" => "write `with = path`, with a function that makes the parameter's type".into(),
            "range" | "length" => {
                format!("write `{name}(min = .., max = ..)`, with one end or both")
            }
            _ => format!("write `{name} = ..`, with a value"),
        }
    };
    syn::Error::new(
        error.explicit_span().unwrap_or_else(|| syn::spanned::Spanned::span(option)),
        message,
    )
}

pub const TOOL: &str = "`name`, `alias`, `title`, `description`, `read_only`, `destructive`, \
    `idempotent`, `open_world`, `independent`, `timeout_secs`, `example`, `tag`, `icon`, `meta`, \
    `defer_loading`, `type_name` and `crate`";
pub const ARG: &str =
    "`default`, `rename`, `alias`, `range`, `length`, `pattern`, `with`, `secret` and `flatten`";
pub const TOOLSET: &str = "`name`, `prefix`, `tag`, `read_only`, `destructive`, `idempotent`, \
    `open_world`, `independent`, `timeout_secs`, `defer_loading` and `crate`";
pub const DESCRIBED_BY_DOCS: &str =
    "a parameter is described by a `///` comment above it; move this text there";
const REPEATABLE: [&str; 4] = ["alias", "example", "tag", "icon"];
