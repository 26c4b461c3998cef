//! What can be said of a value at a glance, worked out ahead for the watch.

use std::ops::RangeInclusive;

use super::rule::{Bound, Id, Kind, Number, Rule};

/// Values that a rule surely admits. It may admit others too.
#[derive(Debug)]
pub(super) struct Glance {
    pub integers: RangeInclusive<i128>,
    /// The lengths of strings, in bytes.
    pub strings: RangeInclusive<usize>,
    /// The rule for an array, if there is just one and it can be followed item by item.
    pub array: Option<Id>,
    /// The same for an object.
    pub object: Option<Id>,
    /// One bit for each required property of that object.
    pub required: u64,
}

impl Glance {
    #[expect(clippy::reversed_empty_ranges, reason = "nothing is sure unless a rule says so")]
    pub fn of<'a>(alternatives: &(impl Iterator<Item = (Id, &'a Rule)> + Clone)) -> Self {
        let only = |kind| {
            let mut fitting = alternatives.clone().filter(|(_, rule)| rule.takes(kind));
            let only = fitting.next().filter(|_| fitting.next().is_none());
            only.filter(|(_, rule)| rule.conditions.is_empty() && rule.choices.is_none())
        };
        let object = only(Kind::Object).filter(|(_, rule)| rule.properties.len() <= 64);
        let properties = object.iter().flat_map(|(_, rule)| rule.properties.iter().enumerate());
        Self {
            integers: only(Kind::Integer).and_then(|(_, rule)| integers(rule)).unwrap_or(1..=0),
            strings: only(Kind::String).and_then(|(_, rule)| strings(rule)).unwrap_or(1..=0),
            array: only(Kind::Array).filter(|(_, rule)| !rule.unique_items).map(|(id, _)| id),
            object: object.map(|(id, _)| id),
            required: properties.map(|(index, it)| u64::from(it.required) << index).sum(),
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
    rule.pattern.is_none().then_some(shortest..=rule.characters.max.unwrap_or(usize::MAX))
}
