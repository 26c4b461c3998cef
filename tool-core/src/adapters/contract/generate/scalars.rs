//! Numbers and texts that are worth trying. The caller drops those that do not fit.

use fastrand::Rng;
use serde_json::Value;

use super::patterns::{MAX_LENGTH, matches};
use crate::arguments::validator::{Count, JsonType, Number, Rule};

/// Characters of two, three and four bytes.
pub(super) const NON_ASCII: &str = "é日🙂";

/// The bounds of `rule` and of its `rivals`, and their neighbours.
pub(super) fn numbers(rule: &Rule, rivals: &[&Rule]) -> Vec<Value> {
    let bounds = [rule].into_iter().chain(rivals.iter().copied()).flat_map(Rule::range);
    let mut numbers = [1, 0, -1, 2].map(Number::Whole).to_vec();
    numbers.extend(bounds.flatten().map(|bound| bound.limit));
    // A `u128` takes such a number only in digits, which a `Value` cannot hold.
    if rule.kind != Some(JsonType::Integer) || !rivals.is_empty() {
        numbers.extend([1e30, -1e30].map(Number::Float));
    }
    let step = rule.multiple_of.map_or(1.0, Number::as_float);
    let mut values = Vec::new();
    for number in numbers {
        let (float, whole) = (number.as_float(), number.as_whole());
        let exact = whole.into_iter().flat_map(|whole| [whole, whole + 1, whole - 1]);
        values.extend(exact.filter_map(serde_json::Number::from_i128).map(Value::Number));
        let steps = (float / step).round();
        let mut near = [steps, steps + 1.0, steps - 1.0].map(|steps| steps * step).to_vec();
        if rule.kind != Some(JsonType::Integer) {
            near.extend([float, float + 0.5, float - 0.5]);
            let is_open = rule.range().iter().flatten().any(|bound| !bound.inclusive);
            if is_open && rule.multiple_of.is_none() {
                near.extend([float.next_up(), float.next_down()]);
            }
        }
        values.extend(near.into_iter().filter(|it| it.is_finite()).map(as_integer_if_whole));
    }
    values
}

fn as_integer_if_whole(float: f64) -> Value {
    let whole = Number::Float(float).as_whole().and_then(serde_json::Number::from_i128);
    whole.map_or_else(|| float.into(), Value::Number)
}

/// The bounds of a count, and what lies just outside those of its rivals.
pub(super) fn counts(of: fn(&Rule) -> Count, rule: &Rule, rivals: &[&Rule]) -> Vec<usize> {
    let outside =
        |count: Count| [count.min.checked_sub(1), count.max.and_then(|it| it.checked_add(1))];
    let own = [Some(of(rule).min), of(rule).max, Some(2)];
    let all = own.into_iter().chain(rivals.iter().flat_map(|rival| outside(of(rival))));
    let mut counts: Vec<_> =
        all.flatten().filter(|&count| count <= MAX_LENGTH && of(rule).admits(count)).collect();
    counts.sort_unstable();
    counts.dedup();
    counts
}

pub(super) fn texts(rule: &Rule, rivals: &[&Rule], random: &mut Rng) -> Vec<String> {
    // The validator is lax about formats, so only the example is sure to be valid.
    if let Some(format) = rule.format {
        return vec![format.example.into()];
    }
    let lengths = counts(|rule| rule.characters, rule, rivals);
    let mut texts = ["a", "", " ", "0", "A b", "a\nb", NON_ASCII].map(String::from).to_vec();
    // Long enough for a tool that cuts text at a number of bytes.
    texts.push(NON_ASCII.repeat(40));
    for &length in &lengths {
        texts.extend(["a", NON_ASCII].map(|text| text.chars().cycle().take(length).collect()));
    }
    if rule.bounds_a_decimal() {
        texts.extend(numbers(rule, rivals).iter().map(Value::to_string));
    }
    if let Some(pattern) = &rule.pattern {
        let near = lengths.iter().flat_map(|&it| [it, it.saturating_sub(1), it / 2]);
        let extras: Vec<usize> = [0, 0, 1, 1, 3].into_iter().chain(near).collect();
        texts.extend(matches(pattern.as_str(), &extras, random));
    }
    texts
}
