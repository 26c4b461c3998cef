//! Compares what two rules ask of a value itself, apart from its members.

use std::cmp::Ordering;

use crate::arguments::validator::{Bound, Count, JsonType, Number, Rule};

/// Whether each value that meets the bounds of `inner` is sure to meet those of `outer`.
pub(super) fn is_within(inner: &Rule, outer: &Rule) -> bool {
    let bound = |inner: Option<Bound>, outer: Option<Bound>, inward| match (inner, outer) {
        (Some(inner), Some(outer)) if inner.limit == outer.limit => {
            outer.inclusive || !inner.inclusive
        }
        (Some(inner), Some(outer)) => inner.limit.partial_cmp(&outer.limit) == Some(inward),
        (_, outer) => outer.is_none(),
    };
    let count = |inner: Count, outer: Count| {
        inner.min >= outer.min && inner.max.unwrap_or(usize::MAX) <= outer.max.unwrap_or(usize::MAX)
    };
    let ([least, most], [lower, upper]) = (inner.range(), outer.range());
    let whole = (inner.kind == Some(JsonType::Integer)).then_some(Number::Whole(1));
    let mut steps = inner.multiple_of.into_iter().chain(whole);
    let is_in_range = bound(least, lower, Ordering::Greater)
        && bound(most, upper, Ordering::Less)
        && outer.multiple_of.is_none_or(|step| steps.any(|it| it.is_multiple_of(step)));
    let pattern = |rule: &Rule| rule.pattern.as_ref().map(|it| it.as_str().to_owned());
    let format = |rule: &Rule| rule.format.map(std::ptr::from_ref);
    let is_like_text = count(inner.characters, outer.characters)
        && (outer.pattern.is_none() || pattern(inner) == pattern(outer))
        && (outer.format.is_none() || format(inner) == format(outer));
    let is_like_array =
        count(inner.item_count, outer.item_count) && (inner.unique_items || !outer.unique_items);
    outer.choices.is_none()
        && (is_in_range || !(inner.takes(JsonType::Integer) || outer.bounds_a_decimal()))
        && (is_like_text || !inner.takes(JsonType::String))
        && (is_like_array || !inner.takes(JsonType::Array))
        && (count(inner.key_count, outer.key_count) || !inner.takes(JsonType::Object))
}
