//! Arguments such as `a=2`, typed by a tool's schema.

use serde_json::Value;

use super::output::wrong_usage;
use crate::DynTool;
use crate::adapters::contract::input_rules;
use crate::arguments::validator::{JsonType, RuleId, Rules};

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
    let list = ids.iter().find_map(|&id| rules.taking(id, JsonType::Array).next());
    let is_bracketed = |text: &str| text.starts_with('[') && text.ends_with(']');
    if let [text] = texts
        && (list.is_none() || is_bracketed(text) || fitting(rules, ids, text).is_some())
    {
        return Some(typed(rules, ids, text));
    }
    let (_, list) = list?;
    let items = texts.iter().enumerate().map(|(at, text)| typed(rules, &[list.item(at)], text));
    Some(format!("[{}]", items.collect::<Vec<_>>().join(",")))
}

/// `text` as JSON or as a string. JSON stays as it was written, so that a number keeps its digits.
fn typed(rules: &Rules, ids: &[RuleId], text: &str) -> String {
    let takes_text = ids.iter().any(|&id| rules.taking(id, JsonType::String).next().is_some());
    let is_json = match fitting(rules, ids, text) {
        Some(value) => value != text,
        None => !takes_text && serde_json::from_str::<Value>(text).is_ok(),
    };
    if is_json { text.into() } else { Value::from(text).to_string() }
}

/// The first reading of `text` that one of the rules admits.
fn fitting(rules: &Rules, ids: &[RuleId], text: &str) -> Option<Value> {
    let readings = match serde_json::from_str(text) {
        // An optional text takes `null`, but someone who types that word means the word.
        Ok(json @ (Value::Null | Value::String(_))) => vec![text.into(), json],
        Ok(json) => vec![json, text.into()],
        Err(_) => vec![text.into()],
    };
    readings.into_iter().find(|value| ids.iter().any(|&id| rules.admits(id, value)))
}
