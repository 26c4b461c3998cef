//! Checks a parsed tool. Errors that depend on types are left to the compiler.

use darling::util::Override;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Expr, Ident, Lit, LitStr, UnOp};

use crate::docs;
use crate::entries::{Entries, Entry};
use crate::errors::Errors;
use crate::model::{Argument, Role, Tool};
use crate::options::{Bounds, ToolOptions};
use crate::types;

const MAX_LENGTH: usize = 64;
const NAME_RULE: &str = "use ASCII letters, digits, `_` and `-`, with a letter or `_` first";

pub fn tool(tool: &Tool, errors: &mut Errors) {
    description(&tool.options, &tool.docs, &tool.function, errors);
    name(tool, errors);
    keys(tool, errors);
    bullets(tool, errors);
    example_keys(tool, errors);
    rmcp_extractors(tool, errors);
    for argument in tool.arguments() {
        flatten(tool, argument, errors);
        constraints(argument, errors);
    }
}

/// The checks that `#[tool]` and `#[derive(ToolDescription)]` share.
pub fn description(options: &ToolOptions, docs: &[Expr], subject: &Ident, errors: &mut Errors) {
    if options.description.is_none() && !docs::has_description(docs) {
        let advice =
            "a model needs to know what this tool does; say so in a `///` comment above it";
        errors.at(subject, advice);
    }
    if let Some(text) = options.description.clone().map(Expr::from)
        && docs::string_literal(&text).is_some_and(|literal| literal.value().trim().is_empty())
    {
        errors.at(text, "a model needs to know what this tool does; say so here");
    }
    if let (Some(read_only), Some(destructive)) = (&options.read_only, &options.destructive)
        && **read_only
        && **destructive
    {
        let advice =
            "a read-only tool cannot be destructive; remove `destructive = true` or `read_only`";
        errors.push(syn::Error::new(destructive.span(), advice));
    }
    if let Some(seconds) = options.timeout_secs.clone().map(Expr::from)
        && number(&seconds).is_some_and(|seconds| seconds <= 0.0)
    {
        errors.at(seconds, "no call could finish in this time; write at least 1");
    }
    for Entries { entries, .. } in options.example.iter().chain(&options.meta) {
        for (index, Entry { key, .. }) in entries.iter().enumerate() {
            if entries[..index].iter().any(|earlier| earlier.key.value() == key.value()) {
                errors.at(key, format!("`{}` is given twice; remove one of them", key.value()));
            }
        }
    }
    for Entry { key, .. } in options.meta.iter().flat_map(|meta| &meta.entries) {
        if !is_meta_key(&key.value()) {
            errors.at(key, "MCP refuses this key; write a name of letters, digits, `-`, `_` and `.`, after a prefix such as `com.example/` if you like");
        }
    }
}

fn is_meta_key(key: &str) -> bool {
    let is_word = |word: &str, inner: &str| {
        let is_plain = |character: char| character.is_ascii_alphanumeric();
        word.starts_with(is_plain)
            && word.ends_with(is_plain)
            && word.chars().all(|character| is_plain(character) || inner.contains(character))
    };
    match key.split_once('/') {
        Some((prefix, name)) => {
            prefix.split('.').all(|label| is_word(label, "-")) && is_word(name, "-_.")
        }
        None => is_word(key, "-_."),
    }
}

/// The keys of a flattened type are not known here. A registry checks those.
fn example_keys(tool: &Tool, errors: &mut Errors) {
    let has_invalid =
        tool.parameters.iter().any(|parameter| matches!(parameter.role, Role::Invalid));
    if has_invalid || tool.arguments().any(Argument::may_be_flattened) {
        return;
    }
    let keys: Vec<String> = tool.arguments().map(Argument::key).collect();
    for Entry { key, .. } in tool.options.example.iter().flat_map(|example| &example.entries) {
        if !keys.contains(&key.value()) {
            let advice = match keys.as_slice() {
                [] => "a model sends this tool none, so remove it".to_owned(),
                _ => format!("the keys are `{}`", keys.join("`, `")),
            };
            errors.at(key, format!("there is no argument `{}`; {advice}", key.value()));
        }
    }
}

/// Whether names that start with `prefix` can be valid.
pub fn prefix(prefix: &LitStr, errors: &mut Errors) -> bool {
    let is_valid = has_valid_characters(&(prefix.value() + "a"));
    if !is_valid {
        errors.at(prefix, format!("providers refuse names that start like this; {NAME_RULE}"));
    }
    is_valid
}

fn has_valid_characters(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}

fn name(tool: &Tool, errors: &mut Errors) {
    let name = tool.name();
    let problem = if !has_valid_characters(&name) {
        format!("providers refuse the name `{name}`; {NAME_RULE}")
    } else if name.len() > MAX_LENGTH {
        format!(
            "this name has {} characters, and providers take {MAX_LENGTH}; choose a shorter one",
            name.len()
        )
    } else {
        return;
    };
    match &tool.options.name {
        Some(literal) => errors.at(literal, problem),
        None => {
            errors.at(&tool.function, format!("{problem}, here or in `#[tool(name = \"...\")]`"));
        }
    }
}

fn keys(tool: &Tool, errors: &mut Errors) {
    let mut taken = Vec::new();
    for argument in tool.arguments().filter(|argument| !argument.is_flattened()) {
        let own = argument
            .options
            .rename
            .as_ref()
            .map_or(argument.name.to_token_stream(), ToTokens::to_token_stream);
        let aliases =
            argument.options.alias.iter().map(|alias| (alias.value(), alias.to_token_stream()));
        for (key, tokens) in std::iter::once((argument.key(), own)).chain(aliases) {
            let portable = key.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
            if !portable || !(1..=MAX_LENGTH).contains(&key.len()) {
                let rule = "1 to 64 ASCII letters, digits, `_`, `.` and `-`";
                errors.at(tokens, format!("providers refuse the key `{key}`; write `#[arg(rename = \"...\")]` with {rule}"));
            } else if taken.contains(&key) {
                errors.at(tokens, format!("the key `{key}` is already in use; choose another with `#[arg(rename = \"...\")]`"));
            }
            taken.push(key);
        }
    }
}

fn bullets(tool: &Tool, errors: &mut Errors) {
    // A parameter without a name was reported already, and may be what a bullet means.
    let unnamed = tool
        .parameters
        .iter()
        .any(|parameter| parameter.name.is_none() && matches!(parameter.role, Role::Invalid));
    let names: Vec<String> = tool
        .parameters
        .iter()
        .filter_map(|parameter| Some(parameter.name.as_ref()?.unraw().to_string()))
        .collect();
    for (bullet, line) in docs::argument_bullets(&tool.docs) {
        if !unnamed
            && bullet != "self"
            && !names.contains(&bullet)
            && !tool.arguments().any(|argument| argument.key() == bullet)
        {
            let advice = match names.as_slice() {
                [] => "remove this bullet".to_owned(),
                _ => format!("start the bullet with one of `{}`, or remove it", names.join("`, `")),
            };
            errors.at(line, format!("there is no parameter `{bullet}`; {advice}"));
        }
    }
}

fn rmcp_extractors(tool: &Tool, errors: &mut Errors) {
    if let Some(meta) = tool.arguments().find(|argument| types::is_request_meta(&argument.ty)) {
        let name = &meta.name;
        errors.at(
            name,
            format!(
                "the model would be asked for this; write `#[context] {name}: &RequestMetaObject`"
            ),
        );
    } else if tool.arguments().any(|argument| argument.is_unwrapped)
        && tool.arguments().count() > 1
        && let Some(other) = tool.arguments().min_by_key(|argument| argument.is_unwrapped)
    {
        errors.at(&other.name, "`Parameters` holds all the arguments; move this one into its struct, or write `#[context] name: &Type` if the host provides it");
    }
}

fn flatten(tool: &Tool, argument: &Argument, errors: &mut Errors) {
    let options = &argument.options;
    let others = options.default.is_some() || options.rename.is_some() || !options.alias.is_empty();
    let constrained =
        options.range.is_some() || options.length.is_some() || options.pattern.is_some();
    let advice = if !options.flatten.is_present() {
        return;
    } else if tool.arguments().count() > 1 {
        "a flattened struct is the whole argument object; move the other arguments into it, or remove `flatten`"
    } else if others || constrained {
        "a flattened struct has no key of its own; put the other options on its fields, as serde and schemars attributes"
    } else {
        return;
    };
    errors.push(syn::Error::new(options.flatten.span(), advice));
}

fn constraints(argument: &Argument, errors: &mut Errors) {
    let options = &argument.options;
    for Bounds { min, max, .. } in options.range.iter().chain(&options.length) {
        if let (Some(low), Some(high)) =
            (min.as_ref().and_then(number), max.as_ref().and_then(number))
            && low > high
        {
            errors.at(
                min,
                format!(
                    "`min` is above `max`, so nothing would pass; write `min = {high}, max = {low}`"
                ),
            );
            return;
        }
    }
    if let (Some(range), Some(Override::Explicit(default))) =
        (&options.range, options.default.as_deref())
        && let Some(value) = number(&default.clone().into())
        && (range.min.as_ref().and_then(number).is_some_and(|min| value < min)
            || range.max.as_ref().and_then(number).is_some_and(|max| value > max))
    {
        errors
            .at(default, "this default lies outside the parameter's `range`; choose one inside it");
    }
    if let Some(pattern) = &options.pattern
        && let Err(error) = regex_lite::Regex::new(&pattern.value())
    {
        let advice = "write a regular expression without look-around, backreferences or `\\p{..}`";
        errors.at(pattern, format!("this pattern does not compile: {error}; {advice}"));
    }
}

/// The value of a number literal.
fn number(expr: &Expr) -> Option<f64> {
    match expr {
        Expr::Group(group) => number(&group.expr),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => Some(-number(&unary.expr)?),
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(int) => int.base10_parse().ok(),
            Lit::Float(float) => float.base10_parse().ok(),
            _ => None,
        },
        _ => None,
    }
}
