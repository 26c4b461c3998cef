//! Gives each difference between two schemas its verdict, and a breaking one its call.

use serde_json::{Value, json};

use super::change::Change;
use super::change::Verdict::{Breaking, Compatible, Unknown, Wording};
use super::compare::{Risk, compare};
use super::unchecked::doubts;
use crate::adapters::contract::document::{EXAMPLES, IS_TYPED};
use crate::adapters::contract::generate::{size, valid_calls};
use crate::adapters::contract::schemas::{OTHER_KEY, without};
use crate::adapters::contract::unenforced::is_unusable_pattern;
use crate::arguments::validator::{Place, Rules, Step};
use crate::schema::{ExactSchema, Origin};

const WORDING: [&str; 5] = ["description", "title", "examples", "example", "$comment"];

/// A call, and what the new schema has against it.
type BrokenCall = (Value, Vec<(Place, String)>);

pub(super) fn input_changes(old: &Value, new: &Value) -> Vec<Change> {
    let (before, mut after) = (&old["inputSchema"], new["inputSchema"].clone());
    // Servers write "no parameters" both with and without an empty `properties`.
    if ["properties", "additionalProperties"].iter().all(|key| before.get(key).is_none())
        && after["properties"] == json!({})
        && let Some(root) = after.as_object_mut()
    {
        root.entry("additionalProperties").or_insert(true.into());
    }
    let origins = [old, new].map(|tool| match tool["_meta"][IS_TYPED] {
        Value::Bool(true) => Origin::RustType,
        _ => Origin::RunTime,
    });
    let examples = old["_meta"][EXAMPLES].as_array().map_or(&[][..], Vec::as_slice);
    changes("input", [before, &after], origins, examples)
}

pub(super) fn output_changes(old: &Value, new: &Value) -> Vec<Change> {
    match (old.is_object(), new.is_object()) {
        (true, true) => changes("result", [old, new], [Origin::Output; 2], &[]),
        (true, false) => vec![Change::new(Breaking, "its result no longer has a schema")],
        (false, true) => vec![Change::new(Compatible, "its result now has a schema")],
        (false, false) => Vec::new(),
    }
}

fn changes(noun: &str, raw: [&Value; 2], origins: [Origin; 2], examples: &[Value]) -> Vec<Change> {
    let whole = |verdict, what: &str| Change::new(verdict, format!("its {noun} {what}"));
    let bare = raw.map(|it| without(it.clone(), |keyword, _| WORDING.contains(&keyword)));
    if bare[0] == bare[1] {
        return Vec::from_iter((raw[0] != raw[1]).then(|| whole(Wording, "has other wording")));
    }
    // Servers write look-aheads, which must not hide what else has changed.
    let exact = [0, 1]
        .map(|it| ExactSchema::new(&without(bare[it].clone(), is_unusable_pattern), origins[it]));
    let (old, new) = match exact.each_ref().map(Rules::of) {
        [Ok(old), Ok(new)] => (old, new),
        [_, Err(reason)] | [Err(reason), _] => {
            return vec![whole(Unknown, &format!("has an unusable schema: {reason}"))];
        }
    };
    let mut found = judge(&old, &new, examples);
    let doubts = doubts(bare.each_ref(), &old, &exact[1]);
    found.extend(doubts.into_iter().map(|(place, what)| (place, Change::new(Unknown, what))));
    if found.is_empty() {
        return vec![whole(Compatible, "changed, in no way that breaks a caller")];
    }
    let subject = |place: Place| match old.origin {
        _ if place.0.is_empty() => format!("its {noun}"),
        Origin::Output => format!("in its result, `{place}`"),
        _ => format!("`{place}`"),
    };
    let named =
        |(place, it): (_, Change)| Change { message: subject(place) + " " + &it.message, ..it };
    found.into_iter().map(named).collect()
}

/// The changes in each place. Their messages still lack a subject.
fn judge(old: &Rules, new: &Rules, examples: &[Value]) -> Vec<(Place, Change)> {
    let is_result = old.origin == Origin::Output;
    let broken = if is_result { Vec::new() } else { broken_calls(old, new, examples) };
    let mut found = Vec::new();
    for (place, risk, what) in compare(old, new) {
        let call = if risk == Risk::Harmless { None } else { proof(&broken, &place).cloned() };
        let (verdict, note) = match (risk, is_result) {
            (Risk::Harmless, _) | (Risk::Values | Risk::ExtraKey, true) => (Compatible, ""),
            (Risk::ExtraKey, false) => (Breaking, ", with no alias"),
            _ if call.is_some() => (Breaking, ""),
            (Risk::Shape, true) => (Breaking, ""),
            _ => (Unknown, "; no break was found, but none is ruled out"),
        };
        found.push((place, Change { call, ..Change::new(verdict, what + note) }));
    }
    // The validator has the last word, whatever the comparison made of the change.
    if let Some((call, problems)) = broken.first()
        && found.iter().all(|(_, change)| change.call.is_none())
    {
        let (place, problem) = &problems[0];
        let change = Change::new(Breaking, format!("is now refused: {problem}"));
        found.push((place.clone(), Change { call: Some(call.clone()), ..change }));
    }
    found
}

/// Calls that `old` accepts and `new` refuses, the smallest first.
fn broken_calls(old: &Rules, new: &Rules, examples: &[Value]) -> Vec<BrokenCall> {
    let mut calls = valid_calls(old, Some(new));
    let mut respelt = Vec::new();
    for (alias, real) in old.aliases() {
        let [alias, real] = [alias, real].map(|name| json!(name).to_string());
        let texts = calls.iter().map(Value::to_string).filter(|text| text.contains(&real));
        let texts = texts.take(20).map(|text| text.replace(&real, &alias));
        respelt.extend(texts.filter_map(|text| serde_json::from_str::<Value>(&text).ok()));
    }
    calls.extend(respelt.into_iter().chain(examples.iter().cloned()));
    calls.sort_by_cached_key(size);
    let judged = calls.into_iter().map(|call| (new.problems(&call), call));
    let broken =
        judged.filter(|(problems, call)| !problems.is_empty() && old.problems(call).is_empty());
    broken.map(|(problems, call)| (call, problems)).collect()
}

/// The smallest call with a problem at or inside `place`, or else as closely around it as can be.
fn proof<'a>(broken: &'a [BrokenCall], place: &Place) -> Option<&'a Value> {
    let is_same = |steps| match steps {
        (&Step::Item(_), &Step::Item(_)) => true,
        (Step::Key(key), Step::Key(named)) => key == named || named == OTHER_KEY,
        _ => false,
    };
    let problems = broken.iter().flat_map(|(call, it)| it.iter().map(move |(at, _)| (call, at)));
    let near = problems.filter(|(_, at)| at.0.iter().zip(&place.0).all(is_same));
    near.min_by_key(|(_, at)| place.0.len().saturating_sub(at.0.len())).map(|(call, _)| call)
}
