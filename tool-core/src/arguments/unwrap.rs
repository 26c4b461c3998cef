//! Repairs of the arguments as a whole: takes off what a model put around the object.

use std::mem::take;

use super::coerce::JSON_IN_STRING;
use super::json::{Json, JsonType};
use super::parse::{Parser, escape_line_breaks};
use super::path::Path;
use super::repair::Repairer;
use super::rule::{Rule, Rules};

const WRAPPER_KEYS: [&str; 4] = ["input", "arguments", "parameters", "properties"];
const MAX_LAYERS: usize = 4;

/// Parses text that may be empty, be in a Markdown fence, or have raw line breaks in its strings.
pub(super) fn parse_loosely(
    repairer: &mut Repairer<'_>,
    text: &str,
) -> Result<Json<'static>, String> {
    let fenced = unfence(text).inspect(|_| repairer.note(&Path::Root, "removed a Markdown fence"));
    let text = fenced.unwrap_or(text);
    if text.trim().is_empty() {
        return Ok(Json::Null);
    }
    let escaped = escape_line_breaks(text)
        .inspect(|_| repairer.note(&Path::Root, "escaped a line break or tab inside a string"));
    repairer.parser = Parser::new(&repairer.settings);
    Ok(repairer.parser.parse(escaped.as_deref().unwrap_or(text), 0)?.into_owned())
}

pub(super) fn unwrap(repairer: &mut Repairer<'_>, arguments: &mut Json<'_>) -> Result<(), String> {
    let layers = if repairer.settings.repairs { MAX_LAYERS } else { 0 };
    for _ in 0..layers {
        drop_ignored_keys(repairer, arguments);
        if let Json::Object(members) = arguments
            && let [(key, inner)] = members.as_mut_slice()
            && is_wrapper_key(repairer.rules, key)
            && (inner.kind() == JsonType::Object || inner.as_str().is_some_and(holds_object))
        {
            *arguments = take(inner);
            repairer.note(&Path::Root, "took the object out of a wrapper key");
        }
        match arguments {
            Json::Null => {
                *arguments = Json::Object(Vec::new());
                repairer.note(&Path::Root, "read nothing as an empty object");
            }
            Json::String(inner) if holds_object(inner) || matches!(inner.trim(), "" | "null") => {
                *arguments = parse_loosely(repairer, inner)?;
                repairer.note(&Path::Root, JSON_IN_STRING);
            }
            _ => {}
        }
    }
    drop_ignored_keys(repairer, arguments);
    Ok(())
}

fn drop_ignored_keys(repairer: &mut Repairer<'_>, arguments: &mut Json<'_>) {
    let Json::Object(members) = arguments else { return };
    let (forms, before) = (repairer.rules.alternatives(repairer.rules.root), members.len());
    members.retain(|(key, _)| {
        repairer.settings.ignored_keys.iter().all(|ignored| ignored != key)
            || forms.clone().any(|(_, form)| is_parameter(form, key))
    });
    repairer.changed |= members.len() < before;
}

fn is_parameter(form: &Rule, key: &str) -> bool {
    form.named(key).is_some()
}

/// Whether an object of this one key cannot be the arguments themselves.
fn is_wrapper_key(rules: &Rules, key: &str) -> bool {
    WRAPPER_KEYS.contains(&key)
        && rules.taking(rules.root, JsonType::Object).all(|(_, form)| {
            // An open object takes any key, but not without the keys that it requires.
            let requires_keys = form.properties.iter().any(|property| property.required);
            !is_parameter(form, key) && (form.entry(key).is_none() || requires_keys)
        })
}

fn holds_object(text: &str) -> bool {
    unfence(text).unwrap_or(text).trim_start().starts_with(['{', '"'])
}

/// What stands inside a Markdown code fence, if the text is one and nothing else.
fn unfence(text: &str) -> Option<&str> {
    let inside = text.trim().strip_prefix("```")?.strip_suffix("```")?;
    // A word with nothing after it is what the fence holds, and not the name of a language.
    let code = inside.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    Some(if code.is_empty() { inside } else { code })
}
