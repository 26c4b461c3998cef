//! Precomputed bounds that let common values skip their rule.

use std::ops::RangeInclusive;

use crate::arguments::number::Number;
use crate::arguments::rule::{Bound, JsonType, Rule, RuleId};

/// Values that a rule surely admits. It may admit others too.
#[derive(Debug)]
pub(in crate::arguments) struct FastBounds {
    pub integers: RangeInclusive<i128>,
    /// The lengths of strings, in bytes.
    pub strings: RangeInclusive<usize>,
    /// The rule for an array, if there is just one and it can be followed item by item.
    pub array: Option<RuleId>,
    /// The same for an object.
    pub object: Option<RuleId>,
    /// One bit for each required property of that object.
    pub required: u64,
}

impl FastBounds {
    #[expect(clippy::reversed_empty_ranges, reason = "nothing is sure unless a rule says so")]
    pub fn of<'a>(alternatives: &(impl Iterator<Item = (RuleId, &'a Rule)> + Clone)) -> Self {
        let only = |kind| {
            let mut fitting = alternatives.clone().filter(|(_, rule)| rule.takes(kind));
            let only = fitting.next().filter(|_| fitting.next().is_none());
            only.filter(|(_, rule)| rule.conditions.is_empty() && rule.choices.is_none())
        };
        let object = only(JsonType::Object)
            .filter(|(_, rule)| rule.properties.len() <= 64 && !rule.has_overlapping_keys());
        let properties = object.iter().flat_map(|(_, rule)| rule.properties.iter().enumerate());
        Self {
            integers: only(JsonType::Integer).and_then(|(_, rule)| integers(rule)).unwrap_or(1..=0),
            strings: only(JsonType::String).and_then(|(_, rule)| strings(rule)).unwrap_or(1..=0),
            array: only(JsonType::Array).filter(|(_, rule)| !rule.unique_items).map(|(id, _)| id),
            object: object.map(|(id, _)| id),
            required: properties
                .map(|(index, property)| u64::from(property.required) << index)
                .sum(),
        }
    }
}

fn integers(rule: &Rule) -> Option<RangeInclusive<i128>> {
    let (min, max) = match rule.width {
        Some((Number::Whole(min), Number::Whole(max))) => (min, max),
        _ => (i128::MIN, i128::MAX),
    };
    let end = |bound, open| match bound {
        None => Some(open),
        Some(Bound { limit: Number::Whole(limit), inclusive: true }) => Some(limit),
        Some(_) => None,
    };
    let range = end(rule.lower, min)?.max(min)..=end(rule.upper, max)?.min(max);
    rule.multiple_of.is_none().then_some(range)
}

/// A character has at most four bytes, and at least one.
fn strings(rule: &Rule) -> Option<RangeInclusive<usize>> {
    let shortest = rule.characters.min.saturating_mul(4).saturating_sub(3);
    let has_only_lengths = rule.pattern.is_none() && rule.lower.is_none() && rule.upper.is_none();
    has_only_lengths.then_some(shortest..=rule.characters.max.unwrap_or(usize::MAX))
}
