//! Puts what is wrong into words, in JSON's terms.

use std::fmt::{Display, Write};

use super::json::{Json, JsonType};
use super::number::Number;
use super::path::Place;
use super::rule::{Count, Rule, RuleId, Rules};
use crate::schema::StringFormat;
use crate::tool::wording::{clip, listing, name_listing, nearest};

const MAX_LISTED: usize = 20;

/// Everything that is wrong with one call's arguments.
#[derive(Default)]
pub(super) struct Problems {
    pub listed: Vec<(Place, String)>,
    unlisted: usize,
}

impl Problems {
    pub fn add(&mut self, problem: impl FnOnce() -> (Place, String)) {
        if self.listed.len() < MAX_LISTED {
            self.listed.push(problem());
        } else {
            self.unlisted += 1;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.listed.is_empty()
    }

    /// Adds a problem unless one is listed at its place, inside it or around it.
    pub fn add_unless_known(&mut self, (place, wording): (Place, String)) {
        let overlaps =
            |(other, _): &(Place, String)| other.is_within(&place) || place.is_within(other);
        if self.unlisted == 0 && !self.listed.iter().any(overlaps) {
            self.add(|| (place, wording));
        }
    }

    pub fn into_first(self) -> Option<(Place, String)> {
        self.listed.into_iter().next()
    }

    pub fn into_message(self) -> String {
        let line = |(place, wording): &(Place, String)| match place.0.len() {
            0 => format!("arguments: {wording}"),
            _ => format!("{place}: {wording}"),
        };
        if let [only] = self.listed.as_slice() {
            return line(only);
        }
        let mut message =
            format!("{} problems; fix them all and call again:", self.listed.len() + self.unlisted);
        for problem in &self.listed {
            _ = write!(message, "\n- {}", line(problem));
        }
        if self.unlisted > 0 {
            _ = write!(message, "\n- and {} more", self.unlisted);
        }
        message
    }
}

impl From<(Place, String)> for Problems {
    fn from(problem: (Place, String)) -> Self {
        Self { listed: vec![problem], unlisted: 0 }
    }
}

/// Why a type refused `value`, with no more of the value than may be quoted.
pub(super) fn refused_by_type(
    rules: &Rules,
    message: String,
    value: &Json<'_>,
    format: Option<&StringFormat>,
) -> String {
    let got = shown(rules, value);
    if let Some(format) = format {
        // This is how chrono says that a part is missing, which the example says better.
        let is_helpful = message != "premature end of input";
        let detail = if is_helpful { format!(" ({})", clip(&message)) } else { String::new() };
        return format!("expected {format}, got {got}{detail}");
    }
    let quotes = |text: &str| {
        message.contains(&format!("`{text}`")) || message.contains(&format!("{text:?}"))
    };
    match value.as_str() {
        _ if rules.has_secrets => message,
        Some(text) if clip(text) == text && quotes(text) => message,
        Some(text) if clip(text) == text => format!("{message}; got {got}"),
        Some(text) if message.contains(text) => message.replace(text, &clip(text)),
        Some(text) if quotes(text) => message.replace(&format!("{text:?}"), &got),
        None if value.is_scalar() && message.starts_with("invalid type: floating point") => {
            "write an integer this large in plain digits, with no point or exponent".into()
        }
        // The message may quote any part of the value, in any form.
        _ if message.len() > 160 => clip(&message).into_owned(),
        _ if value.is_scalar() => format!("{message}; got {got}"),
        _ => message,
    }
}

pub(super) fn missing(rules: &Rules, id: RuleId) -> String {
    format!("required, but missing; expected {}", expectation(rules, id, &Json::Null))
}

pub(super) fn mismatch(rules: &Rules, id: RuleId, value: &Json<'_>) -> String {
    let counted = rules
        .alternatives(id)
        .any(|(_, rule)| rule.characters.min > 0 || rule.characters.max.is_some());
    let length = match value {
        Json::String(text) if counted => {
            format!(" ({})", plural(text.chars().count(), "character"))
        }
        _ => String::new(),
    };
    format!("expected {}, got {}{length}", expectation(rules, id, value), shown(rules, value))
}

pub(super) fn wrong_choice(rules: &Rules, choices: &[&Json<'_>], value: &Json<'_>) -> String {
    format!(
        "expected one of {}, got {}",
        listing(choices.iter().map(ToString::to_string)),
        shown(rules, value)
    )
}

pub(super) fn unknown_key(rules: &Rules, rule: &Rule, object: &Json<'_>, key: &str) -> String {
    let keys = || rule.properties.iter().map(|property| property.key.as_str());
    match (intended_key(rules, rule, object, key), rule.patterned_keys.first()) {
        (Some(real), _) => format!("unknown key; did you mean `{real}`?"),
        (None, Some((pattern, _))) => format!("unknown key; keys must match `{pattern}`"),
        (None, None) if rule.properties.is_empty() => {
            "unknown key; there are none, so send `{}`".into()
        }
        (None, None) => format!("unknown key; the keys are {}", name_listing(keys())),
    }
}

/// The key that the unknown `key` most likely stands for. A required key that is missing comes
/// before an optional one that is spelt more alike.
fn intended_key<'a>(
    rules: &Rules,
    rule: &'a Rule,
    object: &Json<'_>,
    key: &str,
) -> Option<&'a str> {
    let missing: Vec<_> = rule
        .properties
        .iter()
        .filter(|property| property.required && object.get(&property.key).is_none())
        .collect();
    let missing_keys = || missing.iter().map(|property| property.key.as_str());
    let all_keys = rule.properties.iter().map(|property| property.key.as_str());
    let only_missing = match missing.as_slice() {
        [only] if object.get(key).is_some_and(|value| rules.fits(only.rule, value)) => {
            Some(only.key.as_str())
        }
        _ => None,
    };
    (nearest(key, missing_keys()).first().copied())
        .or_else(|| missing_keys().find(|name| abbreviates(key, name)))
        .or_else(|| nearest(key, all_keys).first().copied())
        .or(only_missing)
}

/// Whether `short` starts as `name` does and has only letters of it, in order, as `cmd` has of `command`.
fn abbreviates(short: &str, name: &str) -> bool {
    let mut letters = name.chars();
    short.chars().next() == name.chars().next()
        && short.chars().all(|wanted| letters.any(|letter| letter == wanted))
}

fn shown(rules: &Rules, value: &Json<'_>) -> String {
    match (value, value.members()) {
        // A value that is wrong may be the secret, in the wrong place.
        (Json::String(_), _) if rules.has_secrets => "a string".into(),
        _ if rules.has_secrets && value.as_number().is_some() => "a number".into(),
        (Json::String(text), _) => Json::String(clip(text)).to_string(),
        (_, [(key, _)]) if !rules.has_secrets => format!("an object with `{}`", clip(key)),
        (Json::Object(members), _) => format!("an object of {}", plural(members.len(), "key")),
        _ if value.is_scalar() => clip(&value.to_string()).into_owned(),
        _ => format!("an array of {}", plural(value.items().len(), "item")),
    }
}

pub(super) fn expectation(rules: &Rules, id: RuleId, value: &Json<'_>) -> String {
    let mut options: Vec<String> = Vec::new();
    for (_, rule) in rules.alternatives(id) {
        let option = describe(rules, rule, value);
        if !options.contains(&option) {
            options.push(option);
        }
    }
    if options.is_empty() { "no value here".into() } else { options.join(" or ") }
}

fn describe(rules: &Rules, rule: &Rule, value: &Json<'_>) -> String {
    if let Some(choices) = &rule.choices {
        let admitted = |choice: &&Json<'_>| !choice.is_scalar() || rule.admits(choice);
        let choices: Vec<String> = choices.iter().filter(admitted).map(Json::to_string).collect();
        let lead = if choices.len() == 1 { "" } else { "one of " };
        return format!("{lead}{}", listing(choices));
    }
    let kind = rule.kind.unwrap_or_else(|| value.kind());
    let mut text = match rule.format {
        Some(format) => format.to_string(),
        None => rule.kind.map_or("a value", noun).to_owned(),
    };
    match kind {
        JsonType::Integer | JsonType::Number => text += &number_bounds(rule, value),
        JsonType::String => {
            text += &count_bounds(rule.characters, "character");
            if rule.bounds_a_decimal() {
                return format!("{text} that holds a number{}", number_bounds(rule, value));
            }
            text.extend(rule.pattern.iter().map(|pattern| format!(" that matches `{pattern}`")));
        }
        JsonType::Array => {
            text += &count_bounds(rule.item_count, "item");
            let mut items = rules.alternatives(rule.items).map(|(_, item)| item.kind);
            if let (Some(Some(item)), None, []) =
                (items.next(), items.next(), rule.leading_items.as_slice())
            {
                _ = write!(text, " (each item {})", noun(item));
            }
        }
        JsonType::Object => {
            text += &count_bounds(rule.key_count, "key");
            let required = name_listing(
                rule.properties
                    .iter()
                    .filter(|property| property.required)
                    .map(|property| property.key.as_str()),
            );
            if !required.is_empty() {
                _ = write!(text, " with {required}");
            }
        }
        JsonType::Null | JsonType::Boolean => {}
    }
    text
}

fn noun(kind: JsonType) -> &'static str {
    match kind {
        JsonType::Null => "null",
        JsonType::Boolean => "a boolean",
        JsonType::Integer => "an integer",
        JsonType::Number => "a number",
        JsonType::String => "a string",
        JsonType::Array => "an array",
        JsonType::Object => "an object",
    }
}

fn number_bounds(rule: &Rule, value: &Json<'_>) -> String {
    let lower = rule.lower.map(|bound| (bound.limit, bound.inclusive));
    let upper = rule.upper.map(|bound| (bound.limit, bound.inclusive));
    // The Rust type's range is named only to a value that breaks no other bound.
    let is_beyond = |&(min, max): &(Number, Number)| {
        value.as_number().is_some_and(|number| {
            (number < min && lower.is_none()) || (number > max && upper.is_none())
        })
    };
    let width = rule.width.filter(is_beyond);
    let lower = lower.or(width.map(|(min, _)| (min, true)));
    let upper = upper.or(width.map(|(_, max)| (max, true)));
    let mut text = if let (Some((min, true)), Some((max, true))) = (lower, upper) {
        format!(" from {min} to {max}")
    } else {
        let lower = lower.map(|(min, inclusive)| {
            format!(" {} {min}", if inclusive { "of at least" } else { "above" })
        });
        let upper = upper.map(|(max, inclusive)| {
            format!(" {} {max}", if inclusive { "of at most" } else { "below" })
        });
        lower.into_iter().chain(upper).collect::<Vec<_>>().join(" and")
    };
    text.extend(rule.multiple_of.map(|step| format!(" that is a multiple of {step}")));
    text
}

pub(super) fn count_bounds(count: Count, unit: &str) -> String {
    match (count.min, count.max) {
        (0, None) => String::new(),
        (min, None) => format!(" of at least {}", plural(min, unit)),
        (min, Some(max)) if min == max => format!(" of exactly {}", plural(max, unit)),
        (0, Some(max)) => format!(" of at most {}", plural(max, unit)),
        (min, Some(max)) => format!(" of {min} to {}", plural(max, unit)),
    }
}

fn plural(count: usize, unit: impl Display) -> String {
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}
