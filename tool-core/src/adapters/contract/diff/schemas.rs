//! Gives each difference between two schemas its verdict, and a breaking one its call.

use serde_json::{Value, json};

use super::change::Change;
use super::change::Verdict::{Breaking, Compatible, Unknown, Wording};
use super::compare::Difference::{
    self, Added, Default, Gone, Narrowed, NoVariant, Optional, Renamed, Required, Retyped,
    Revealed, Unclear, Widened,
};
use super::compare::compare;
use super::version::Version;
use crate::adapters::contract::document::{EXAMPLES, IS_TYPED};
use crate::adapters::contract::generate::{size, valid_calls};
use crate::adapters::contract::schemas::{OTHER_KEY, without};
use crate::arguments::validator::{Place, RuleId, Rules, Step};
use crate::schema::Origin;

const WORDING: [&str; 5] = ["description", "title", "examples", "example", "$comment"];

/// Runs `judge` unless two schemas differ in their wording at most.
fn changes(
    noun: &str,
    schemas: [&Value; 2],
    origins: [Origin; 2],
    judge: impl FnOnce(&Version, &Version) -> Vec<Change>,
) -> Vec<Change> {
    let [old, new] = schemas.map(|it| without(it.clone(), |keyword, _| WORDING.contains(&keyword)));
    if old == new {
        let message = format!("the wording of its {noun} changed");
        return Vec::from_iter((schemas[0] != schemas[1]).then(|| Change::new(Wording, message)));
    }
    let unusable = |it| Change::new(Unknown, format!("the schema of its {noun} is unusable: {it}"));
    let (old, new) = match (Version::new(old, origins[0]), Version::new(new, origins[1])) {
        (Ok(old), Ok(new)) => (old, new),
        (_, Err(reason)) | (Err(reason), _) => return vec![unusable(reason)],
    };
    let mut changes = judge(&old, &new);
    for (place, keyword) in new.malformed(&old).iter().chain(&old.malformed(&new)).take(1) {
        changes.push(unusable(format!("{} has a malformed `{keyword}`", subject(place, "it"))));
    }
    if changes.is_empty() {
        let message = format!("the schema of its {noun} changed, in no way that breaks a caller");
        changes.push(Change::new(Compatible, message));
    }
    changes
}

pub(super) fn input_changes(old: &Value, new: &Value) -> Vec<Change> {
    let (before, mut after) = (&old["inputSchema"], new["inputSchema"].clone());
    // Servers write "no parameters" both with and without an empty `properties`.
    if ["properties", "additionalProperties"].iter().all(|key| before.get(key).is_none())
        && after["properties"] == json!({})
        && let Some(root) = after.as_object_mut()
    {
        root.entry("additionalProperties").or_insert(true.into());
    }
    let origin = |tool: &Value| match tool["_meta"][IS_TYPED] {
        Value::Bool(true) => Origin::RustType,
        _ => Origin::RunTime,
    };
    let examples = old["_meta"][EXAMPLES].as_array().map_or(&[][..], Vec::as_slice);
    let judge = |old: &Version, new: &Version| {
        let mut changes = judge_input(&old.rules, &new.rules, examples);
        for (place, keyword) in new.unenforced(old) {
            let subject = subject(&place, "the input");
            let message = format!("{subject} has a `{keyword}` whose effect cannot be checked");
            changes.push(Change::new(Unknown, message));
        }
        changes
    };
    changes("parameters", [before, &after], [old, new].map(origin), judge)
}

fn judge_input(old: &Rules, new: &Rules, examples: &[Value]) -> Vec<Change> {
    let broken = broken_calls(old, new, examples);
    let breaking = |message, call: &Value| Change {
        call: Some(call.clone()),
        ..Change::new(Breaking, message)
    };
    let mut changes = Vec::new();
    for (place, difference) in compare(old, new) {
        let message =
            format!("{} {}", subject(&place, "the input"), describe(&difference, old, new));
        let proof = broken.iter().find(|(_, it)| it.iter().any(|(at, _)| overlap(at, &place)));
        changes.push(match proof {
            _ if !difference.is_doubt() => Change::new(Compatible, message),
            Some((call, _)) => breaking(message, call),
            None if difference == Gone => Change::new(Breaking, message),
            None => Change::new(Unknown, message + "; no call was found that breaks"),
        });
    }
    // The validator has the last word, whatever the comparison made of the change.
    if let Some((call, problems)) = broken.first()
        && changes.iter().all(|it| it.call.is_none())
    {
        let (place, problem) = &problems[0];
        let message = format!("{} is now refused: {problem}", subject(place, "the input"));
        changes.push(breaking(message, call));
    }
    changes
}

/// Calls that `old` accepts, each with what `new` has against it, the smallest first.
fn broken_calls(
    old: &Rules,
    new: &Rules,
    examples: &[Value],
) -> Vec<(Value, Vec<(Place, String)>)> {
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

/// Whether a place in a call is at, inside or around a place in a schema.
fn overlap(in_call: &Place, in_schema: &Place) -> bool {
    in_call.0.iter().zip(&in_schema.0).all(|steps| match steps {
        (Step::Item(_), Step::Item(_)) => true,
        (Step::Key(key), Step::Key(named)) => key == named || named == OTHER_KEY,
        _ => false,
    })
}

fn subject(place: &Place, whole: &str) -> String {
    if place.0.is_empty() { whole.into() } else { format!("`{place}`") }
}

fn describe(difference: &Difference, old: &Rules, new: &Rules) -> String {
    let shown = |value: &Option<Value>| value.as_ref().map_or("none".into(), Value::to_string);
    match difference {
        Gone => "is gone, with no alias".into(),
        Required => "is now required".into(),
        &(Retyped(before, after) | Narrowed(before, after)) => {
            contrast((old, before), (new, after), "takes fewer values")
        }
        &Widened(before, after) => contrast((old, before), (new, after), "takes more values"),
        NoVariant(tag) => format!("can no longer be {tag}"),
        Revealed => "is no longer secret".into(),
        Unclear(what) => format!("has {what}"),
        Added => "is new, and optional".into(),
        Optional => "is no longer required".into(),
        Renamed(name) => format!("is now an alias of `{name}`"),
        Default(before, after) => {
            format!("had the default {}, and now has {}", shown(before), shown(after))
        }
    }
}

/// Both rules in words, if those show the difference.
fn contrast(old: (&Rules, RuleId), new: (&Rules, RuleId), otherwise: &str) -> String {
    let [before, after] = [old, new].map(|(rules, id)| rules.in_words(id));
    if before == after { otherwise.into() } else { format!("was {before}, and is now {after}") }
}

pub(super) fn output_changes(old: &Value, new: &Value) -> Vec<Change> {
    match (old.is_object(), new.is_object()) {
        (true, true) => changes("result", [old, new], [Origin::Output; 2], judge_output),
        (true, false) => vec![Change::new(Breaking, "its result no longer has a schema")],
        (false, true) => vec![Change::new(Compatible, "its result now has a schema")],
        (false, false) => Vec::new(),
    }
}

/// Here it is the old schema that has to take the values of the new one.
fn judge_output(old: &Version, new: &Version) -> Vec<Change> {
    let (old, new) = (&old.rules, &new.rules);
    let judge = |(place, difference): (Place, Difference)| {
        let values = |after, before| contrast((old, before), (new, after), "changed");
        let (verdict, what) = match difference {
            Required => (Breaking, "is no longer promised".into()),
            Retyped(after, before) => (Breaking, values(after, before)),
            Unclear(_) => (Unknown, "changed in a way that cannot be compared".into()),
            Narrowed(after, before) | Widened(after, before) => (Compatible, values(after, before)),
            NoVariant(tag) => (Compatible, format!("can now be {tag}")),
            Gone => (Compatible, "is new".into()),
            Added => (Compatible, "was optional, and is gone".into()),
            Optional => (Compatible, "is now always there".into()),
            Renamed(_) | Default(..) | Revealed => (Compatible, "changed".into()),
        };
        Change::new(verdict, format!("in its result, {} {what}", subject(&place, "the whole")))
    };
    compare(new, old).into_iter().map(judge).collect()
}
