//! Gives each difference between two schemas its verdict, and a breaking one its call.

use serde_json::{Value, json};

use super::change::Change;
use super::change::Verdict::{Breaking, Compatible, Unknown, Wording};
use super::compare::{Difference, compare};
use super::unseen::unseen;
use crate::adapters::contract::document::{EXAMPLES, IS_TYPED};
use crate::adapters::contract::generate::{size, valid_calls};
use crate::adapters::contract::schemas::{OTHER_KEY, lenient_rules, without};
use crate::adapters::contract::unenforced::Unenforced;
use crate::arguments::validator::{Place, RuleId, Rules, Step};
use crate::schema::{ExactSchema, Origin};

const WORDING: [&str; 5] = ["description", "title", "examples", "example", "$comment"];

/// The old and the new version of a schema, without their wording.
struct Versions {
    raw: [Value; 2],
    exact: [ExactSchema; 2],
    rules: [Rules; 2],
    checks_formats: bool,
}

impl Versions {
    fn new(raw: [Value; 2], origins: [Origin; 2]) -> Result<Self, String> {
        let exact = [0, 1].map(|side| ExactSchema::new(&raw[side], origins[side]));
        let (rules, checks_formats) = match exact.each_ref().map(Rules::of) {
            [Ok(old), Ok(new)] => ([old, new], true),
            _ => ([lenient_rules(&exact[0])?, lenient_rules(&exact[1])?], false),
        };
        Ok(Self { raw, exact, rules, checks_formats })
    }

    /// What the version on `side` may ask beyond the other, which the validator does not see.
    fn unseen(&self, side: usize) -> Vec<Unenforced<'_>> {
        unseen(&self.raw[1 - side], (&self.raw[side], &self.exact[side]), self.checks_formats)
    }
}

fn uncheckable(Unenforced { place, keyword, .. }: &Unenforced<'_>, whole: &str) -> String {
    format!("{} has a `{keyword}` whose effect cannot be checked", subject(place, whole))
}

/// Runs `judge` unless two schemas differ in their wording at most.
fn changes(
    noun: &str,
    schemas: [&Value; 2],
    origins: [Origin; 2],
    judge: impl FnOnce(&Versions) -> Vec<Change>,
) -> Vec<Change> {
    let raw = schemas.map(|schema| without(&WORDING, schema));
    if raw[0] == raw[1] {
        let message = format!("the wording of its {noun} changed");
        return Vec::from_iter((schemas[0] != schemas[1]).then(|| Change::new(Wording, message)));
    }
    let mut changes = match Versions::new(raw, origins) {
        Ok(versions) => judge(&versions),
        Err(reason) => {
            vec![Change::new(Unknown, format!("the schema of its {noun} is unusable: {reason}"))]
        }
    };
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
    changes("parameters", [before, &after], [old, new].map(origin), |it| judge_input(it, examples))
}

fn judge_input(versions: &Versions, examples: &[Value]) -> Vec<Change> {
    let [old, new] = &versions.rules;
    let (differences, broken) = (compare(old, new), broken_calls(old, new, examples));
    let mut changes = Vec::new();
    for (place, difference) in &differences {
        let message = format!("{} {}", subject(place, "the input"), describe(difference, old, new));
        // The best proof is refused in this very place, and for this reason.
        let is_exact = |call: &Value, at: &Place| {
            at.0.len() == place.0.len()
                && has_value(call, at) != (*difference == Difference::Required)
        };
        let refused = |is_near: &dyn Fn(&Value, &Place) -> bool| {
            broken.iter().find(|(call, problems)| {
                problems.iter().any(|(at, _)| overlap(at, place) && is_near(call, at))
            })
        };
        let proof = refused(&is_exact).or_else(|| refused(&|_, _| true));
        changes.push(match proof {
            _ if !difference.is_doubt() => Change::new(Compatible, message),
            Some((call, _)) => {
                Change { call: Some(call.clone()), ..Change::new(Breaking, message) }
            }
            None if *difference == Difference::Gone => Change::new(Breaking, message),
            None => Change::new(Unknown, message + "; no call was found that breaks"),
        });
    }
    // The validator has the last word, whatever the comparison made of the change.
    if let Some((call, problems)) =
        broken.first().filter(|_| changes.iter().all(|it| it.call.is_none()))
    {
        let (place, problem) = &problems[0];
        let message = format!("{} is now refused: {problem}", subject(place, "the input"));
        changes.push(Change { call: Some(call.clone()), ..Change::new(Breaking, message) });
    }
    let unseen = versions.unseen(1);
    changes.extend(unseen.iter().map(|it| Change::new(Unknown, uncheckable(it, "the input"))));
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

fn has_value(call: &Value, place: &Place) -> bool {
    let found = place.0.iter().try_fold(call, |value, step| match step {
        Step::Key(key) => value.get(key),
        Step::Item(index) => value.get(index),
    });
    found.is_some()
}

fn subject(place: &Place, whole: &str) -> String {
    if place.0.is_empty() { whole.into() } else { format!("`{place}`") }
}

fn describe(difference: &Difference, old: &Rules, new: &Rules) -> String {
    let shown = |value: &Option<Value>| value.as_ref().map_or("none".into(), Value::to_string);
    match difference {
        Difference::Gone => "is gone, with no alias".into(),
        Difference::Required => "is now required".into(),
        &(Difference::Retyped(before, after) | Difference::Narrowed(before, after)) => {
            contrast((old, before), (new, after)).unwrap_or("takes fewer values".into())
        }
        &Difference::Widened(before, after) => {
            contrast((old, before), (new, after)).unwrap_or("takes more values".into())
        }
        Difference::Unclear(what) => format!("has {what}"),
        Difference::Added => "is new, and optional".into(),
        Difference::Optional => "is no longer required".into(),
        Difference::Renamed(name) => format!("is now an alias of `{name}`"),
        Difference::Default(before, after) => {
            format!("had the default {}, and now has {}", shown(before), shown(after))
        }
    }
}

/// Both rules in words, if those show the difference.
fn contrast((old, before): (&Rules, RuleId), (new, after): (&Rules, RuleId)) -> Option<String> {
    let (before, after) = (old.in_words(before), new.in_words(after));
    (before != after).then(|| format!("was {before}, and is now {after}"))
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
fn judge_output(versions: &Versions) -> Vec<Change> {
    let [old, new] = &versions.rules;
    let judge = |(place, difference): (Place, Difference)| {
        let values = |after, before| contrast((old, before), (new, after));
        let (verdict, what) = match difference {
            Difference::Required => (Breaking, Some("is no longer promised".into())),
            Difference::Retyped(after, before) => (Breaking, values(after, before)),
            Difference::Unclear(_) => {
                (Unknown, Some("changed in a way that cannot be compared".into()))
            }
            Difference::Narrowed(after, before) | Difference::Widened(after, before) => {
                (Compatible, values(after, before))
            }
            Difference::Gone => (Compatible, Some("is new".into())),
            Difference::Added => (Compatible, Some("was optional, and is gone".into())),
            Difference::Optional => (Compatible, Some("is now always there".into())),
            Difference::Renamed(_) | Difference::Default(..) => (Compatible, None),
        };
        let what = what.unwrap_or("changed".into());
        Change::new(verdict, format!("in its result, {} {what}", subject(&place, "the whole")))
    };
    // Of what the validator does not see, only a reference can promise a field.
    let unseen = versions.unseen(0).into_iter().filter(|it| it.keyword == "$ref");
    let unseen = unseen.map(|it| {
        Change::new(Unknown, format!("in its result, {}", uncheckable(&it, "the whole")))
    });
    compare(new, old).into_iter().map(judge).chain(unseen).collect()
}
