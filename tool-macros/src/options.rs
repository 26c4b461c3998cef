//! The options of `#[tool(..)]`, `#[toolset(..)]` and `#[arg(..)]`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Attribute, Expr, Ident, LitBool, LitStr, Meta, Path};

use crate::entries::Entries;
use crate::option_list::{Options, code, expression, flag, mark, name_of, nested, text, value};

#[derive(Default)]
pub struct ToolOptions {
    pub name: Option<LitStr>,
    pub alias: Vec<LitStr>,
    pub title: Option<Expr>,
    pub description: Option<Expr>,
    pub read_only: Option<LitBool>,
    pub destructive: Option<LitBool>,
    pub idempotent: Option<LitBool>,
    pub open_world: Option<LitBool>,
    pub independent: Option<LitBool>,
    pub timeout_secs: Option<Expr>,
    pub example: Vec<Entries>,
    pub tag: Vec<Expr>,
    pub icon: Vec<Expr>,
    pub meta: Option<Entries>,
    pub defer_loading: Option<LitBool>,
    pub type_name: Option<Ident>,
    pub krate: Option<Path>,
}

impl Options for ToolOptions {
    const NAMES: &str = "name alias title description read_only destructive idempotent open_world \
        independent timeout_secs example tag icon meta defer_loading type_name crate";

    fn set(&mut self, name: &str, option: &Meta) -> syn::Result<()> {
        let one_of_many = || value(option, &format!("write `{name} = \"...\"`, once for each"));
        let entries = |form| {
            Entries::read(option).map_err(|error| {
                let advice = format!("write `{form}`, with each value as in `json!`");
                syn::Error::new(error.span(), advice)
            })
        };
        match name {
            "name" => self.name = Some(text(option)?),
            "alias" => self.alias.push(text(option)?),
            "title" => self.title = Some(expression(option)?),
            "description" => self.description = Some(expression(option)?),
            "read_only" => self.read_only = Some(flag(option)?),
            "destructive" => self.destructive = Some(flag(option)?),
            "idempotent" => self.idempotent = Some(flag(option)?),
            "open_world" => self.open_world = Some(flag(option)?),
            "independent" => self.independent = Some(flag(option)?),
            "timeout_secs" => self.timeout_secs = Some(expression(option)?),
            "example" => self.example.push(entries("example(key = value, ..)")?),
            "tag" => self.tag.push(one_of_many()?),
            "icon" => self.icon.push(one_of_many()?),
            "meta" => self.meta = Some(entries("meta(\"key\" = value, ..)")?),
            "defer_loading" => self.defer_loading = Some(flag(option)?),
            "type_name" => {
                self.type_name =
                    Some(code(option, "write `type_name = Name`, with an identifier")?);
            }
            _ => self.krate = Some(code(option, "write `crate = path`")?),
        }
        Ok(())
    }

    fn advice_for_unknown(name: &str) -> Option<&'static str> {
        (name == "annotations").then_some(
            "each hint is an option of its own; write `read_only`, `destructive = false`, `idempotent`, `open_world = false` or `title = \"...\"`",
        )
    }
}

impl ToolOptions {
    /// Takes the toolset's tags, and its value for each option that the tool leaves out.
    pub fn inherit(&mut self, toolset: &Self) {
        fn or<T: Clone>(own: &mut Option<T>, default: Option<&T>) {
            *own = own.take().or(default.cloned());
        }
        self.tag.splice(..0, toolset.tag.iter().cloned());
        // These two answer one question, so a tool that says how it changes things is not read-only.
        if self.destructive.is_none() && !self.read_only.as_ref().is_some_and(LitBool::value) {
            or(&mut self.destructive, toolset.destructive.as_ref());
            or(&mut self.read_only, toolset.read_only.as_ref());
        }
        or(&mut self.idempotent, toolset.idempotent.as_ref());
        or(&mut self.open_world, toolset.open_world.as_ref());
        or(&mut self.independent, toolset.independent.as_ref());
        or(&mut self.timeout_secs, toolset.timeout_secs.as_ref());
        or(&mut self.defer_loading, toolset.defer_loading.as_ref());
    }
}

#[derive(Default)]
pub struct ToolsetOptions {
    pub name: Option<Ident>,
    pub prefix: Option<LitStr>,
    /// The options that a tool has too.
    pub shared: ToolOptions,
}

impl Options for ToolsetOptions {
    const NAMES: &str = "name prefix tag read_only destructive idempotent open_world independent \
        timeout_secs defer_loading crate";

    fn set(&mut self, name: &str, option: &Meta) -> syn::Result<()> {
        match name {
            "name" => {
                let advice = "write `name = billing_tools`: the method that will give these tools";
                self.name = Some(code(option, advice)?);
            }
            "prefix" => self.prefix = Some(text(option)?),
            _ => self.shared.set(name, option)?,
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct ArgOptions {
    pub default: Option<DefaultOption>,
    pub rename: Option<LitStr>,
    pub alias: Vec<LitStr>,
    pub range: Option<Bounds>,
    pub length: Option<Bounds>,
    pub pattern: Option<LitStr>,
    pub with: Option<Expr>,
    pub secret: Option<Span>,
    pub flatten: Option<Span>,
}

/// `default = value`, or `default` alone.
pub struct DefaultOption {
    pub span: Span,
    pub value: Option<Expr>,
}

impl Options for ArgOptions {
    const NAMES: &str = "default rename alias range length pattern with secret flatten";

    fn set(&mut self, name: &str, option: &Meta) -> syn::Result<()> {
        match name {
            "default" => {
                let is_alone = matches!(option, Meta::Path(_));
                let value = (!is_alone).then(|| expression(option)).transpose()?;
                let span = value.as_ref().map_or_else(|| option.span(), Spanned::span);
                self.default = Some(DefaultOption { span, value });
            }
            "rename" => self.rename = Some(text(option)?),
            "alias" => self.alias.push(text(option)?),
            "range" => self.range = Some(Bounds::read(option)?),
            "length" => self.length = Some(Bounds::read(option)?),
            "pattern" => self.pattern = Some(text(option)?),
            "with" => {
                let advice = "write `with = path`, with a function that makes the parameter's type";
                self.with = Some(code(option, advice)?);
            }
            "secret" => self.secret = Some(mark(option)?),
            _ => self.flatten = Some(mark(option)?),
        }
        Ok(())
    }

    fn advice_for_unknown(name: &str) -> Option<&'static str> {
        if matches!(name, "description" | "doc") {
            return Some(DESCRIBED_BY_DOCS);
        }
        (name.starts_with("min") || name.starts_with("max")).then_some(
            "write `range(min = .., max = ..)` for a number, or `length(min = .., max = ..)` for a string or a list",
        )
    }
}

/// `range(..)` or `length(..)`.
pub struct Bounds {
    pub keyword: Path,
    pub min: Option<Expr>,
    pub max: Option<Expr>,
}

#[derive(Default)]
struct Ends {
    min: Option<Expr>,
    max: Option<Expr>,
}

impl Options for Ends {
    const NAMES: &str = "min max";

    fn set(&mut self, name: &str, option: &Meta) -> syn::Result<()> {
        *(if name == "min" { &mut self.min } else { &mut self.max }) = Some(expression(option)?);
        Ok(())
    }
}

impl Bounds {
    fn read(option: &Meta) -> syn::Result<Self> {
        let advice =
            format!("write `{}(min = .., max = ..)`, with one end or both", name_of(option));
        let Ends { min, max } = nested(option, &advice)?;
        Ok(Self { keyword: option.path().clone(), min, max })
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

pub const DESCRIBED_BY_DOCS: &str =
    "a parameter is described by a `///` comment above it; move this text there";
