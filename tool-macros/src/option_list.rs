//! Reads a list such as `name = "add", read_only`, and says what to write for each invalid option.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, Lit, LitBool, LitStr, Meta, Token};

use crate::docs::string_literal;
use crate::errors::Errors;

const REPEATABLE: [&str; 4] = ["alias", "example", "tag", "icon"];

/// The options of one attribute.
pub trait Options: Default {
    /// Their names, between spaces.
    const NAMES: &str;

    /// Takes an option whose name is one of `NAMES`.
    fn set(&mut self, name: &str, option: &Meta) -> syn::Result<()>;

    /// What to write in place of an option that authors know from elsewhere.
    fn advice_for_unknown(_name: &str) -> Option<&'static str> {
        None
    }

    fn has(name: &str) -> bool {
        Self::NAMES.split(' ').any(|known| known == name)
    }

    /// The names, as a sentence lists them.
    fn listed() -> String {
        let (most, last) = Self::NAMES.rsplit_once(' ').unwrap_or_default();
        format!("`{}` and `{last}`", most.replace(' ', "`, `"))
    }
}

/// The contents of each attribute's parentheses, joined into one list.
pub fn contents<'a>(
    attributes: impl IntoIterator<Item = &'a Attribute>,
    errors: &mut Errors,
) -> TokenStream {
    let mut lists = Vec::new();
    for attribute in attributes {
        match &attribute.meta {
            Meta::Path(_) => {}
            Meta::List(list) => lists.push(&list.tokens),
            Meta::NameValue(pair) => {
                errors.at(pair, "put the options in parentheses: `(option = value)`");
            }
        }
    }
    quote!(#(#lists),*)
}

/// Takes the valid options and reports each invalid one, so that one error does not hide the rest.
pub fn read<T: Options>(tokens: TokenStream, errors: &mut Errors) -> T {
    let (mut options, mut names, mut reported) = (T::default(), Vec::new(), Vec::new());
    let parser = |input: ParseStream<'_>| {
        while !input.is_empty() {
            if input.parse::<Option<Token![,]>>()?.is_some() {
                continue;
            }
            if let Some(value) = input.parse::<Option<Lit>>()? {
                let known = T::listed();
                errors.at(
                    value,
                    format!("a value needs the name of its option; the options are {known}"),
                );
            } else if let Err(error) = add(&mut options, &input.parse()?, &mut names) {
                // One error covers both ends of `min = 1, max = 5`.
                if !reported.contains(&error.to_string()) {
                    reported.push(error.to_string());
                    errors.push(error);
                }
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(())
    };
    if let Err(error) = parser.parse2(tokens) {
        let advice = format!("{error}; write options as `option = value, flag`");
        errors.push(Error::new(error.span(), advice));
    }
    options
}

/// The options inside an option's parentheses, of which there must be one at least.
pub fn nested<T: Options>(option: &Meta, advice: &str) -> syn::Result<T> {
    let Meta::List(list) = option else { return Err(Error::new_spanned(option, advice)) };
    let inner = list
        .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
        .map_err(|error| Error::new(error.span(), advice))?;
    if inner.is_empty() {
        return Err(Error::new_spanned(option, advice));
    }
    let (mut options, mut names) = (T::default(), Vec::new());
    inner.iter().try_for_each(|option| add(&mut options, option, &mut names))?;
    Ok(options)
}

/// `names` has those of the options so far.
fn add<T: Options>(options: &mut T, option: &Meta, names: &mut Vec<String>) -> syn::Result<()> {
    let name = name_of(option);
    let problem = if !T::has(&name) {
        T::advice_for_unknown(&name).map_or_else(|| unknown::<T>(&name), String::from)
    } else if names.contains(&name) && !REPEATABLE.contains(&name.as_str()) {
        format!("`{name}` is given twice; remove one of them")
    } else {
        options.set(&name, option)?;
        names.push(name);
        return Ok(());
    };
    Err(Error::new_spanned(option.path(), problem))
}

fn unknown<T: Options>(name: &str) -> String {
    let scored = T::NAMES.split(' ').map(|known| (strsim::jaro_winkler(name, known), known));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((likeness, known)) if likeness > 0.8 => {
            format!("unknown option `{name}`; did you mean `{known}`?")
        }
        _ => format!("unknown option `{name}`; the options are {}", T::listed()),
    }
}

pub fn name_of(option: &Meta) -> String {
    option.path().to_token_stream().to_string()
}

/// The value of `option = value`. `advice` says what to write otherwise.
pub fn value<T: Parse>(option: &Meta, advice: &str) -> syn::Result<T> {
    let Meta::NameValue(pair) = option else { return Err(Error::new(option.span(), advice)) };
    syn::parse2(pair.value.to_token_stream()).map_err(|_| Error::new(pair.value.span(), advice))
}

/// A name or a path, which may stand in quotes, as it does in serde's attributes.
pub fn code<T: Parse>(option: &Meta, advice: &str) -> syn::Result<T> {
    match string_literal(&value(option, advice)?) {
        Some(quoted) => quoted.parse().map_err(|_| Error::new(quoted.span(), advice)),
        None => value(option, advice),
    }
}

pub fn expression(option: &Meta) -> syn::Result<Expr> {
    value(option, &format!("write `{} = ..`, with a value", name_of(option)))
}

pub fn text(option: &Meta) -> syn::Result<LitStr> {
    value(option, &format!("write `{} = \"...\"`, with a string literal", name_of(option)))
}

/// `option = true`, `option = false`, or `option` alone.
pub fn flag(option: &Meta) -> syn::Result<LitBool> {
    if let Meta::Path(path) = option {
        return Ok(LitBool::new(true, path.span()));
    }
    code(option, &format!("write `{0} = true` or `{0} = false`", name_of(option)))
}

/// An option that takes no value.
pub fn mark(option: &Meta) -> syn::Result<Span> {
    let advice = |_| Error::new_spanned(option, format!("write `{}` alone", name_of(option)));
    option.require_path_only().map(Spanned::span).map_err(advice)
}
