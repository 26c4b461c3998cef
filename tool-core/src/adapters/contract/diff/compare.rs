//! Tries to prove that one schema takes every value of another, and lists how they differ.
//!
//! It may doubt a change that is safe. It must never pass one that is not.

use std::cmp::Ordering;

use serde_json::Value;

use crate::adapters::contract::schemas::OTHER_KEY;
use crate::arguments::Json;
use crate::arguments::validator::{
    ANY, Bound, Count, JsonType, Number, Place, Property, Rule, RuleId, Rules, Step,
};
use crate::schema::Origin;

/// Unions inside unions are compared pair by pair, which can take exponential time.
const MAX_STEPS: usize = 100_000;
const MAX_DEPTH: usize = 100;

/// How the schema `to` differs from the schema `from` in one place.
#[derive(Clone, PartialEq)]
pub(super) enum Difference {
    /// It has no such key.
    Gone,
    /// It requires a key that was optional or absent.
    Required,
    /// It may refuse a whole type of value. The ids are the rules of `from` and `to`.
    Retyped(RuleId, RuleId),
    /// It may refuse some values.
    Narrowed(RuleId, RuleId),
    /// It has no variant with this tag.
    NoVariant(Value),
    /// It differs in what cannot be compared, which is named.
    Unclear(&'static str),
    Widened(RuleId, RuleId),
    /// It has a further, optional key.
    Added,
    Optional,
    /// It takes the key as an alias of this one.
    Renamed(String),
    Default(Option<Value>, Option<Value>),
    /// It does not keep the value secret.
    Revealed,
}

use Difference::{
    Added, Default, Gone, Narrowed, NoVariant, Optional, Renamed, Required, Retyped, Revealed,
    Unclear, Widened,
};

impl Difference {
    /// Whether `to` may refuse a value of `from` because of this.
    pub fn is_doubt(&self) -> bool {
        matches!(self, Gone | Required | Retyped(..) | Narrowed(..) | NoVariant(_) | Unclear(_))
    }
}

type Differences = Vec<(Place, Difference)>;

pub(super) fn compare(from: &Rules, to: &Rules) -> Differences {
    let mut comparison = Comparison { from, to, around: Vec::new(), steps: 0 };
    let mut distinct = Vec::new();
    for difference in comparison.values(from.root, to.root, &Place::default()) {
        if !distinct.contains(&difference) {
            distinct.push(difference);
        }
    }
    distinct
}

struct Comparison<'a> {
    from: &'a Rules,
    to: &'a Rules,
    /// The pairs that are being compared. Inside itself, a pair has nothing new to show.
    around: Vec<(RuleId, RuleId)>,
    steps: usize,
}

impl Comparison<'_> {
    fn values(&mut self, from: RuleId, to: RuleId, place: &Place) -> Differences {
        let (ours, theirs) = (self.from, self.to);
        let here = |difference| (place.clone(), difference);
        if (from, to) == (ANY, ANY) || self.around.contains(&(from, to)) {
            return Vec::new();
        }
        self.steps += 1;
        if self.steps > MAX_STEPS || self.around.len() > MAX_DEPTH {
            return vec![here(Unclear("a schema that is too large to compare"))];
        }
        // This is the exact form of a schema that contradicts itself.
        if ours.rule(from).conditions.iter().any(|it| it.wording == "must not fit {}") {
            return vec![here(Unclear("a schema that no value fits"))];
        }
        self.around.push((from, to));
        let mut found = Vec::new();
        for (id, form) in ours.alternatives(from) {
            let takes_kind =
                |other: &Rule| form.kind.map_or(other.kind.is_none(), |it| other.takes(it));
            let others: Vec<&Rule> =
                theirs.alternatives(to).map(|(_, it)| it).filter(|it| takes_kind(it)).collect();
            if others.is_empty() {
                found.push(here(Retyped(from, to)));
            } else if form.choices.is_some() {
                let lost = choices(ours, id).find(|choice| !takes(theirs, to, choice));
                // An object or a list that does not fit may lack a field.
                found.extend(lost.map(|choice| match choice {
                    Value::Object(_) | Value::Array(_) => here(Retyped(from, to)),
                    _ => here(Narrowed(from, to)),
                }));
            } else if let Some(differences) = self.unmatched_variant(form, &others, place) {
                found.extend(differences);
            } else {
                let attempts =
                    others.into_iter().map(|other| self.forms(form, other, (from, to), place));
                found.extend(attempts.min_by_key(distance).unwrap_or_default());
            }
        }
        self.around.pop();
        let mut aliases = ours.rule(from).value_aliases.iter();
        if aliases.any(|(alias, _)| !takes(theirs, to, &alias.as_str().into())) {
            found.push(here(Narrowed(from, to)));
        }
        let (old, new) = (ours.rule(from), theirs.rule(to));
        let is_redirected = |(alias, real): &(String, String)| {
            new.value_aliases.iter().any(|(same, other)| same == alias && other != real)
        };
        if old.value_aliases.iter().any(is_redirected) {
            found.push(here(Unclear("an alias that now stands for another value")));
        }
        found.extend((old.is_secret && !new.is_secret).then(|| here(Revealed)));
        let is_wider = theirs.alternatives(to).any(|(id, form)| {
            form.kind.is_some_and(|kind| ours.taking(from, kind).next().is_none())
                || choices(theirs, id).any(|choice| !ours.admits(from, &choice))
        });
        found.extend(is_wider.then(|| here(Widened(from, to))));
        if found.iter().any(|(at, it)| at == place && it.is_doubt()) {
            found.retain(|it| *it != here(Widened(from, to)));
        }
        found
    }

    /// Compares a variant whose tag none of `others` has with the fields that they all require.
    fn unmatched_variant(
        &mut self,
        form: &Rule,
        others: &[&Rule],
        parent: &Place,
    ) -> Option<Differences> {
        let (key, tag) = self.unmatched_tag(form, others)?;
        let is_common = |it: &&Property| {
            others.iter().all(|other| named(other, &it.key).is_some_and(|it| it.required))
        };
        let mut found = Vec::new();
        for common in others[0].properties.iter().filter(is_common) {
            let place = parent.clone().join(Step::key(&common.key));
            match form.property(&common.key).filter(|it| it.required) {
                _ if common.key == *key => found.push((place, NoVariant(tag.clone()))),
                Some(own) => found.extend(self.values(own.rule, common.rule, &place)),
                None => found.push((place, Required)),
            }
        }
        Some(found)
    }

    /// The key and the tag of a variant, if each of several `others` requires another tag there.
    fn unmatched_tag<'r>(&self, form: &'r Rule, others: &[&Rule]) -> Option<(&'r String, Value)> {
        form.properties.iter().filter(|it| it.required && others.len() > 1).find_map(|ours| {
            let [tag] = choices(self.from, ours.rule).collect::<Vec<_>>().try_into().ok()?;
            let has_another = |other: &&Rule| {
                other
                    .property(&ours.key)
                    .is_some_and(|it| it.required && !takes(self.to, it.rule, &tag))
            };
            others.iter().all(has_another).then_some((&ours.key, tag))
        })
    }

    /// Compares one alternative of each of the rules `ids`.
    fn forms(
        &mut self,
        from: &Rule,
        to: &Rule,
        ids: (RuleId, RuleId),
        place: &Place,
    ) -> Differences {
        let mut found = Vec::new();
        if !is_within(from, to) {
            found.push((place.clone(), Narrowed(ids.0, ids.1)));
        } else if !is_within(to, from) {
            found.push((place.clone(), Widened(ids.0, ids.1)));
        }
        // What a reference leads to may have changed, and the wording would not show it.
        let is_known = |text: &String| {
            !text.contains("\"$ref\"") && from.conditions.iter().any(|it| it.wording == *text)
        };
        if !to.conditions.iter().all(|condition| is_known(&condition.wording)) {
            found.push((place.clone(), Unclear("a new or changed condition")));
        }
        if from.takes(JsonType::Array) {
            let places = from.leading_items.len().max(to.leading_items.len()) + 1;
            for index in 0..places.min(from.item_count.max.unwrap_or(usize::MAX)) {
                let place = place.clone().join(Step::Item(index));
                found.extend(self.values(from.item(index), to.item(index), &place));
            }
            let of_tuple = from.item_count.min..to.item_count.min.min(to.leading_items.len());
            found.extend(of_tuple.map(|index| (place.clone().join(Step::Item(index)), Required)));
        }
        if from.takes(JsonType::Object) {
            for property in &from.properties {
                found.extend(self.property(property, (from, to), ids.1, place));
            }
            found.extend(self.other_keys(from, to, place));
        }
        found
    }

    /// What `to`, one of the alternatives of `union`, makes of a property of `from`.
    fn property(
        &mut self,
        ours: &Property,
        (from, to): (&Rule, &Rule),
        union: RuleId,
        parent: &Place,
    ) -> Differences {
        let at = |key: &str| parent.clone().join(Step::key(key));
        let (place, theirs) = (at(&ours.key), named(to, &ours.key));
        let mut found = Vec::new();
        let real = |name| named(to, name).map(|it| &it.key);
        let lost = ours.aliases.iter().filter(|alias| real(alias) != real(&ours.key));
        found.extend(lost.map(|alias| (at(alias), Gone)));
        let key = theirs.map_or(&ours.key, |it| &it.key);
        for id in to.entries(key) {
            found.extend(self.values(ours.rule, id, &place));
        }
        let Some(theirs) = theirs else {
            let is_free_form =
                to.entry(key).is_some() && to.properties.is_empty() && !parent.0.is_empty();
            if self.to.alternatives(union).any(|(_, form)| named(form, key).is_some()) {
                found.push((place, Unclear("moved to another variant")));
            } else if !is_free_form {
                found = vec![(place, Gone)];
            }
            return found;
        };
        let default = |property: &Property| property.default.as_ref().map(Json::to_value);
        let is_renamed = theirs.key != ours.key;
        let changes = [
            (theirs.required && !ours.required, Required),
            (ours.required && !theirs.required, Optional),
            (is_renamed, Renamed(theirs.key.clone())),
            (is_renamed && from.entry(key).is_some(), Unclear("become an alias of another key")),
            (default(ours) != default(theirs), Default(default(ours), default(theirs))),
        ];
        // To a Rust type, `null` for an optional key means omitted, whatever its schema says.
        let is_omitted = self.to.origin == Origin::RustType && !theirs.required;
        let is_kept = |it| it == JsonType::Null || self.to.taking(theirs.rule, it).next().is_some();
        let mut kinds = self.from.alternatives(ours.rule).map(|(_, form)| form.kind);
        if is_omitted && !ours.null_is_a_value && kinds.all(|kind| kind.is_some_and(is_kept)) {
            found.retain(|it| *it != (place.clone(), Retyped(ours.rule, theirs.rule)));
        }
        let changes = changes.into_iter().filter(|(holds, _)| *holds);
        found.extend(changes.map(|(_, change)| (place.clone(), change)));
        found
    }

    /// Compares the keys that `from` does not name.
    fn other_keys(&mut self, from: &Rule, to: &Rule, parent: &Place) -> Differences {
        let at = |key: &str| parent.clone().join(Step::key(key));
        let mut found = Vec::new();
        for theirs in &to.properties {
            let names = || theirs.aliases.iter().chain([&theirs.key]);
            if names().all(|name| from.property(name).is_none()) {
                found.push((at(&theirs.key), if theirs.required { Required } else { Added }));
            }
            // A result has no field that its schema does not name, though it is not closed.
            for name in names().filter(|_| self.from.origin != Origin::Output) {
                if let Some(id) = from.entry(name).filter(|_| from.property(name).is_none()) {
                    found.extend(self.values(id, theirs.rule, &at(name)));
                }
            }
        }
        let patterns = |rule: &Rule| -> Vec<String> {
            rule.patterned_keys.iter().map(|(pattern, _)| pattern.as_str().into()).collect()
        };
        let takes_others = from.other_keys.is_some() || !from.patterned_keys.is_empty();
        if takes_others && patterns(from) != patterns(to) {
            found.push((parent.clone(), Unclear("other patterns for its keys")));
        }
        for ((_, ours), (_, theirs)) in from.patterned_keys.iter().zip(&to.patterned_keys) {
            found.extend(self.values(*ours, *theirs, &at(OTHER_KEY)));
        }
        match (from.other_keys, to.other_keys) {
            (Some(ours), Some(theirs)) => found.extend(self.values(ours, theirs, &at(OTHER_KEY))),
            (Some(_), None) => {
                found.push((parent.clone(), Unclear("stopped taking unlisted keys")));
            }
            (None, _) => {}
        }
        found
    }
}

/// How badly two forms match, by which the counterpart of a variant is chosen.
fn distance(differences: &Differences) -> (usize, usize) {
    (differences.iter().filter(|(_, it)| it.is_doubt()).count(), differences.len())
}

fn named<'a>(rule: &'a Rule, key: &str) -> Option<&'a Property> {
    rule.property(key).or_else(|| rule.aliased(key))
}

fn choices(rules: &Rules, id: RuleId) -> impl Iterator<Item = Value> {
    let listed = rules.rule(id).choices.iter().flatten().map(Json::to_value);
    listed.filter(move |choice| rules.admits(id, choice))
}

fn takes(rules: &Rules, id: RuleId, value: &Value) -> bool {
    rules.admits(id, value) || rules.rule(id).value_aliases.iter().any(|(alias, _)| value == alias)
}

/// Whether each value that meets the bounds of `inner` is sure to meet those of `outer`.
fn is_within(inner: &Rule, outer: &Rule) -> bool {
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
