//! Arguments such as `a=2`, typed by a tool's schema.

use serde_json::Value;

use super::output::wrong_usage;
use crate::DynTool;
use crate::adapters::contract::input_rules;
use crate::arguments::validator::{ANY, JsonType, RuleId, Rules};

/// The key and the value, unless `word` is JSON or no pair.
pub(super) fn split(word: &str) -> Option<(&str, &str)> {
    word.split_once('=').filter(|(key, _)| !key.is_empty() && !key.contains(['{', '[', '"']))
}

/// The JSON object that `words` stand for. A value that does not fit is left for the registry to explain.
pub(super) fn to_json(words: &[String], tool: Option<&DynTool>) -> anyhow::Result<String> {
    let mut given: Vec<(&str, Vec<&str>)> = Vec::new();
    for (position, word) in (1..).zip(words) {
        // The word may hold a secret, so it is not quoted.
        let (key, text) = split(word).ok_or_else(|| {
            wrong_usage(format!(
                "argument {position} is no pair; write KEY=VALUE, or give one JSON object"
            ))
        })?;
        match given.iter_mut().find(|(known, _)| *known == key) {
            Some((_, texts)) => texts.push(text),
            None => given.push((key, vec![text])),
        }
    }
    // The registry refuses an unknown tool, whatever its arguments.
    let Some(tool) = tool.filter(|_| !words.is_empty()) else { return Ok("{}".into()) };
    let rules = input_rules(tool).map_err(|reason| {
        wrong_usage(format!("the schema cannot type pairs ({reason}); give one JSON object"))
    })?;
    let members = given.iter().map(|(key, texts)| {
        let forms = rules.alternatives(rules.root).map(|(_, form)| form);
        let ids = forms.filter_map(|form| form.aliased(key).map(|it| it.rule).or(form.entry(key)));
        let value = member(&rules, &ids.collect::<Vec<_>>(), texts)
            .ok_or_else(|| wrong_usage(format!("`{key}` is no list, so give it only once")))?;
        Ok(format!("{}:{value}", Value::from(*key)))
    });
    Ok(format!("{{{}}}", members.collect::<anyhow::Result<Vec<_>>>()?.join(",")))
}

/// The JSON for a key that has one of the rules `ids`. Each text is an item, if the key takes a list.
fn member(rules: &Rules, ids: &[RuleId], texts: &[&str]) -> Option<String> {
    let mut lists = ids.iter().flat_map(|&id| rules.taking(id, JsonType::Array));
    match (texts, lists.next()) {
        ([text], list) => Some(match (ids.iter().find_map(|&id| fitting(rules, id, text)), list) {
            (Some(value), _) => value,
            (None, Some((_, list))) if !text.starts_with('[') => {
                format!("[{}]", typed(rules, list.item(0), text))
            }
            _ => typed(rules, ids.first().copied().unwrap_or(ANY), text),
        }),
        (_, list) => {
            let (_, list) = list?;
            let items =
                texts.iter().enumerate().map(|(at, text)| typed(rules, list.item(at), text));
            Some(format!("[{}]", items.collect::<Vec<_>>().join(",")))
        }
    }
}

fn typed(rules: &Rules, id: RuleId, text: &str) -> String {
    fitting(rules, id, text).unwrap_or_else(|| {
        let is_text = rules.taking(id, JsonType::String).next().is_some();
        let is_json = !is_text && serde_json::from_str::<Value>(text).is_ok();
        if is_json { text.into() } else { Value::from(text).to_string() }
    })
}

/// `text` as JSON if the rule admits that, or else as a string. JSON stays as it was written, so
/// that a number keeps all of its digits.
fn fitting(rules: &Rules, id: RuleId, text: &str) -> Option<String> {
    let string = Some(Value::from(text)).filter(|string| rules.admits(id, string));
    let json = serde_json::from_str::<Value>(text).ok().filter(|json| rules.admits(id, json));
    match json {
        // An optional text takes `null`, but someone who types that word means the word.
        Some(Value::Null | Value::String(_)) if string.is_some() => string.map(|it| it.to_string()),
        Some(_) => Some(text.into()),
        None => string.map(|it| it.to_string()),
    }
}
