//! Checks a parsed tool. Errors that depend on types are left to the compiler.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Expr, Ident, Lit, LitStr, UnOp};

use crate::docs;
use crate::entries::{Entries, Entry};
use crate::errors::Errors;
use crate::model::{Argument, Role, Tool};
use crate::options::{Bounds, DefaultOption, ToolOptions};
use crate::types;

const MAX_LENGTH: usize = 64;
const INTEGERS: [&str; 12] =
    ["i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize"];
const NAME_RULE: &str = "use ASCII letters, digits, `_` and `-`, with a letter or `_` first";

pub fn tool(tool: &Tool, errors: &mut Errors) {
    description(&tool.options, &tool.docs, &tool.function, errors);
    name(tool, errors);
    keys(tool, errors);
    bullets(tool, errors);
    example_keys(tool, errors);
    rmcp_extractors(tool, errors);
    for argument in tool.arguments() {
        combinations(argument, errors);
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
    if let Some(text) = &options.description
        && docs::string_literal(text).is_some_and(|literal| literal.value().trim().is_empty())
    {
        errors.at(text, "a model needs to know what this tool does; say so here");
    }
    hints(options, errors);
    for alias in &options.alias {
        name_problem(&alias.value()).inspect(|problem| errors.at(alias, problem));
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

/// The checks that a tool and the defaults of a toolset share.
pub fn hints(options: &ToolOptions, errors: &mut Errors) {
    if let (Some(read_only), Some(destructive)) = (&options.read_only, &options.destructive)
        && read_only.value
        && destructive.value
    {
        let advice =
            "a read-only tool cannot be destructive; remove `destructive = true` or `read_only`";
        errors.push(syn::Error::new(destructive.span(), advice));
    }
    if let Some(seconds) = &options.timeout_secs
        && number(seconds).is_some_and(|seconds| seconds <= 0.0)
    {
        errors.at(seconds, "no call could finish in this time; write at least 1");
    }
}

/// Finds each `ToolError::new` in a function's body whose code is a sentence.
pub fn error_codes(body: &TokenTree, errors: &mut Errors) {
    let TokenTree::Group(group) = body else { return };
    let tokens = Vec::from_iter(group.stream());
    for path in tokens.windows(5) {
        if let [owner, _, _, new, TokenTree::Group(arguments)] = path
            && types::is_ident(owner, "ToolError")
            && types::is_ident(new, "new")
        {
            let code = arguments.stream().into_iter().take_while(|it| !types::is_punct(it, ','));
            let code: TokenStream = code.collect();
            let is_sentence = |_: Option<&_>, token: &TokenTree| matches!(token, TokenTree::Literal(text) if text.to_string().contains(' '));
            let is_text =
                code.to_string().starts_with('"') || code.to_string().starts_with("format");
            // With one argument, it is another crate's type of that name.
            let has_message =
                arguments.stream().into_iter().count() > code.clone().into_iter().count() + 1;
            if is_text && has_message && types::find(&code, &is_sentence).is_some() {
                errors.at(code, "the code comes first, and is one word for programs to match; write `ToolError::new(\"not_found\", message)`");
            }
        }
    }
    for inner in &tokens {
        error_codes(inner, errors);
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

fn name_problem(name: &str) -> Option<String> {
    if !has_valid_characters(name) {
        return Some(format!("providers refuse the name `{name}`; {NAME_RULE}"));
    }
    let length = name.len();
    (length > MAX_LENGTH).then(|| {
        format!("this name has {length} characters, and providers take {MAX_LENGTH}; choose a shorter one")
    })
}

fn name(tool: &Tool, errors: &mut Errors) {
    if let Some(alias) = tool.options.alias.iter().find(|alias| alias.value() == tool.name()) {
        errors.at(alias, "this is the tool's name; an alias is a name that it had before");
    }
    let Some(problem) = name_problem(&tool.name()) else { return };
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

/// Options that do not go together, and types that would lose what a model means.
fn combinations(argument: &Argument, errors: &mut Errors) {
    let (options, ty) = (&argument.options, &argument.ty);
    let names_key = options.rename.is_some() || !options.alias.is_empty();
    let constrains =
        options.range.is_some() || options.length.is_some() || options.pattern.is_some();
    let makes_value = options.default.is_some() || options.with.is_some();
    let is_optional = |ty| types::is_named(ty, "Option") || types::is_named(ty, "Nullable");
    let (span, advice) = match &options.default {
        _ if let (Some(_), Some(secret)) = (options.flatten, options.secret) => (
            secret,
            "a flattened struct has no value of its own; put `#[schemars(extend(\"writeOnly\" = true))]` on its secret fields",
        ),
        _ if let Some(flatten) = options.flatten
            && (names_key || constrains || makes_value) =>
        {
            (
                flatten,
                "a flattened struct has no key of its own; put the other options on its fields, as serde and schemars attributes",
            )
        }
        Some(default) if options.secret.is_some() => (
            default.span,
            "the schema would show this default to every model; make the parameter an `Option`, and fall back in the function",
        ),
        Some(default) if options.with.is_some() && default.value.is_none() => (
            default.span,
            "beside `with`, write `default = VALUE`, with a value that the function takes",
        ),
        _ if options.with.is_none() && types::inside_option(ty).is_some_and(is_optional) => {
            return errors.at(ty, "`null` would arrive as `None`, just as a missing key does; to tell them apart, write `Nullable<T>` with no `Option` around it");
        }
        _ => return,
    };
    errors.push(syn::Error::new(span, advice));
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
    let bare = types::inside_option(&argument.ty).unwrap_or(&argument.ty);
    if let Some(Bounds { min: Some(min), max: Some(max), .. }) = &options.range
        && options.with.is_none()
        && INTEGERS.iter().any(|integer| types::is_named(bare, integer))
        && number(min).zip(number(max)).is_some_and(|(low, high)| low.ceil() > high)
    {
        return errors.at(
            min,
            "no integer lies in this range; write whole numbers, or make the parameter an `f64`",
        );
    }
    if let (Some(range), Some(DefaultOption { value: Some(default), .. })) =
        (&options.range, &options.default)
        && let Some(value) = number(default)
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
