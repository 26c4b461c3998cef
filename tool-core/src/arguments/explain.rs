//! Puts what is wrong into words, in JSON's terms.

use std::fmt::{Display, Write};

use serde_json::Value;

use super::Rules;
use super::path::{Place, Step};
use super::rule::{Count, Id, Kind, Number, Rule, Scalar};
use crate::wording::{clip, head, listing, name_listing, nearest};

const MAX_LISTED: usize = 20;

/// Everything that is wrong with one call's arguments.
#[derive(Default)]
pub(super) struct Problems {
    listed: Vec<(Place, String)>,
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

    /// Adds what the type itself refused, such as a date that does not exist, unless it is old news.
    pub fn add_from_serde(&mut self, mut place: Place, message: &str, arguments: &Value) {
        let mut value = arguments;
        for step in &mut place.0 {
            match step {
                Step::Key(key) => {
                    value = &value[&*key];
                    key.truncate(head(key).len());
                }
                Step::Item(index) | Step::Position(index) => value = &value[*index],
            }
        }
        let overlaps = |(other, _): &(Place, String)| {
            other.0.starts_with(&place.0) || place.0.starts_with(&other.0)
        };
        if self.unlisted == 0 && !self.listed.iter().any(overlaps) {
            self.add(|| (place, refusal_of_type(message, value)));
        }
    }

    pub fn into_message(self) -> String {
        let line = |(place, wording): &(Place, String)| match place.0.len() {
            0 => format!("arguments: {wording}"),
            _ => format!("{place}: {wording}"),
        };
        if let [only] = self.listed.as_slice() {
            return line(only);
        }
        let mut message = format!(
            "{} problems; mend them all and call again:",
            self.listed.len() + self.unlisted
        );
        for problem in &self.listed {
            _ = write!(message, "\n- {}", line(problem));
        }
        if self.unlisted > 0 {
            _ = write!(message, "\n- and {} more", self.unlisted);
        }
        message
    }
}

/// Serde's message about `value`, with no more of the value in it than may be quoted.
fn refusal_of_type(message: &str, value: &Value) -> String {
    let quotes = |text: &str| {
        message.contains(&format!("`{text}`")) || message.contains(&format!("{text:?}"))
    };
    match value {
        Value::String(text) if clip(text) == *text && quotes(text) => message.to_owned(),
        Value::String(text) if clip(text) == *text => format!("{message}; got {}", shown(value)),
        Value::String(text) if message.contains(text) => message.replace(text, &clip(text)),
        Value::String(text) if quotes(text) => message.replace(&format!("{text:?}"), &shown(value)),
        Value::Number(_) if message.starts_with("invalid type: floating point") => {
            "write an integer this large in plain digits, with no point or exponent".into()
        }
        // The message may quote any part of the value, in any form.
        _ if message.len() > 160 => clip(message).into_owned(),
        Value::Array(_) | Value::Object(_) => message.to_owned(),
        _ => format!("{message}; got {}", shown(value)),
    }
}

pub(super) fn missing(rules: &Rules, id: Id) -> String {
    format!("required, but missing; expected {}", expectation(rules, id, &Value::Null))
}

pub(super) fn mismatch(rules: &Rules, id: Id, value: &Value) -> String {
    let counted = rules
        .alternatives(id)
        .any(|(_, rule)| rule.characters.min > 0 || rule.characters.max.is_some());
    let length = match value {
        Value::String(text) if counted => {
            format!(" ({})", plural(text.chars().count(), "character"))
        }
        _ => String::new(),
    };
    format!("expected {}, got {}{length}", expectation(rules, id, value), shown(value))
}

pub(super) fn wrong_choice(choices: &[&Value], value: &Value) -> String {
    format!(
        "expected one of {}, got {}",
        listing(choices.iter().map(ToString::to_string)),
        shown(value)
    )
}

pub(super) fn unknown_key(rule: &Rule, key: &str) -> String {
    let keys = || rule.properties.iter().map(|property| property.key.as_str());
    match (nearest(key, keys()).first(), rule.patterned_keys.first()) {
        (Some(real), _) => format!("unknown key; did you mean `{real}`?"),
        (None, Some((pattern, _))) => format!("unknown key; keys must match `{pattern}`"),
        (None, None) if rule.properties.is_empty() => {
            "unknown key; there are none, so send `{}`".into()
        }
        (None, None) => format!("unknown key; the keys are {}", name_listing(keys())),
    }
}

fn shown(value: &Value) -> String {
    match value {
        Value::String(text) => Value::from(clip(text)).to_string(),
        Value::Array(items) => format!("an array of {}", plural(items.len(), "item")),
        Value::Object(object) if object.len() == 1 => {
            format!("an object with `{}`", object.keys().map(|key| clip(key)).collect::<String>())
        }
        Value::Object(object) => format!("an object of {}", plural(object.len(), "key")),
        _ => clip(&value.to_string()).into_owned(),
    }
}

fn expectation(rules: &Rules, id: Id, value: &Value) -> String {
    let mut options: Vec<String> = Vec::new();
    for (_, rule) in rules.alternatives(id) {
        let option = describe(rules, rule, value);
        if !options.contains(&option) {
            options.push(option);
        }
    }
    if options.is_empty() { "no value here".into() } else { options.join(" or ") }
}

fn describe(rules: &Rules, rule: &Rule, value: &Value) -> String {
    if let Some(choices) = &rule.choices {
        let admitted = |choice: &&Value| Scalar::of(choice).is_none_or(|it| rule.admits(it));
        let choices: Vec<String> = choices.iter().filter(admitted).map(Value::to_string).collect();
        let lead = if choices.len() == 1 { "" } else { "one of " };
        return format!("{lead}{}", listing(choices));
    }
    let kind = rule.kind.unwrap_or_else(|| Kind::of(value));
    let mut text = rule.kind.map_or("a value", noun).to_owned();
    match kind {
        Kind::Integer | Kind::Number => text += &number_bounds(rule, value),
        Kind::String => {
            text += &count_bounds(rule.characters, "character");
            text.extend(rule.pattern.iter().map(|pattern| format!(" that matches `{pattern}`")));
        }
        Kind::Array => {
            text += &count_bounds(rule.item_count, "item");
            let mut items = rules.alternatives(rule.items).map(|(_, item)| item.kind);
            if let (Some(Some(item)), None, []) =
                (items.next(), items.next(), rule.leading_items.as_slice())
            {
                _ = write!(text, " (each item {})", noun(item));
            }
        }
        Kind::Object => {
            text += &count_bounds(rule.key_count, "key");
            let required = name_listing(
                rule.properties.iter().filter(|it| it.required).map(|it| it.key.as_str()),
            );
            if !required.is_empty() {
                _ = write!(text, " with {required}");
            }
        }
        Kind::Null | Kind::Boolean => {}
    }
    text
}

fn noun(kind: Kind) -> &'static str {
    match kind {
        Kind::Null => "null",
        Kind::Boolean => "a boolean",
        Kind::Integer => "an integer",
        Kind::Number => "a number",
        Kind::String => "a string",
        Kind::Array => "an array",
        Kind::Object => "an object",
    }
}

fn number_bounds(rule: &Rule, value: &Value) -> String {
    let overflow =
        rule.width.filter(|_| Number::of(value).is_some_and(|it| !rule.has_room_for(it)));
    let lower = rule.lower.map(|it| (it.limit, it.inclusive)).or(overflow.map(|it| (it.0, true)));
    let upper = rule.upper.map(|it| (it.limit, it.inclusive)).or(overflow.map(|it| (it.1, true)));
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

fn count_bounds(count: Count, unit: &str) -> String {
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
