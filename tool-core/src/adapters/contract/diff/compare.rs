//! Tries to prove that one schema takes every value of another, and lists how they differ.
//!
//! It may doubt a change that is safe. It must never pass one that is not.

use std::collections::BTreeSet;

use serde_json::Value;

use super::bounds::is_within;
use crate::adapters::contract::schemas::OTHER_KEY;
use crate::arguments::Json;
use crate::arguments::validator::{ANY, JsonType, Place, Property, Rule, RuleId, Rules, Step};
use crate::schema::Origin;

/// Unions inside unions are compared pair by pair, which can take exponential time.
const MAX_STEPS: usize = 100_000;
const MAX_DEPTH: usize = 100;

/// What the schema `to` may refuse of the schema `from`, because of one difference.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Risk {
    Harmless,
    /// Some values of a type, or one variant.
    Values,
    /// A key that it does not have.
    ExtraKey,
    /// A whole type, or the lack of a key.
    Shape,
    /// We cannot tell.
    Unclear,
}

use Risk::{ExtraKey, Harmless, Shape, Unclear, Values};

pub(super) type Difference = (Place, Risk, String);
type Tag = (String, Value);

/// Compares inputs from the old schema to the new one, and results the other way round.
pub(super) fn compare(old: &Rules, new: &Rules) -> Vec<Difference> {
    let (from, to) = if old.origin == Origin::Output { (new, old) } else { (old, new) };
    let mut comparison = Comparison { from, to, found: Vec::new(), around: Vec::new(), steps: 0 };
    comparison.values(from.root, to.root, &Place::default(), false);
    comparison.found
}

struct Comparison<'a> {
    from: &'a Rules,
    to: &'a Rules,
    found: Vec<Difference>,
    /// The pairs that are being compared. Inside itself, a pair has nothing new to show.
    around: Vec<(RuleId, RuleId)>,
    steps: usize,
}

impl Comparison<'_> {
    fn doubt(&mut self, place: &Place, what: &str) {
        self.found.push((place.clone(), Unclear, format!("has {what}")));
    }

    /// Notes what `from` and `to` have in one place.
    fn contrast(&mut self, place: &Place, risk: Risk, [from, to]: [String; 2]) {
        let (old, new) = if self.to.origin == Origin::Output { (to, from) } else { (from, to) };
        if old != new {
            self.found.push((place.clone(), risk, format!("was {old}, and is now {new}")));
        } else if risk != Harmless {
            self.found.push((place.clone(), risk, "has other values".into()));
        }
    }

    fn values(&mut self, from: RuleId, to: RuleId, place: &Place, skips_null: bool) {
        if (from, to) == (ANY, ANY) || self.around.contains(&(from, to)) {
            return;
        }
        self.steps += 1;
        if self.steps > MAX_STEPS || self.around.len() > MAX_DEPTH {
            return self.doubt(place, "a schema that is too large to compare");
        }
        let (ours, theirs, known) = (self.from, self.to, self.found.len());
        self.around.push((from, to));
        let forms = ours.alternatives(from);
        let forms = forms.filter(|(_, form)| !skips_null || form.kind != Some(JsonType::Null));
        let mut risk = forms.map(|form| self.form(form, to, place)).fold(Harmless, Risk::max);
        self.around.pop();
        for (alias, real) in &ours.rule(from).value_aliases {
            match theirs.rule(to).value_aliases.iter().find(|(same, _)| same == alias) {
                Some((_, other)) if other != real => self.doubt(place, "an alias of another value"),
                None if !theirs.admits(to, &alias.as_str().into()) => risk = risk.max(Values),
                _ => {}
            }
        }
        // The words for an object or a list would repeat what was found inside it.
        if risk != Harmless || self.found.len() == known {
            self.contrast(place, risk, [ours.in_words(from), theirs.in_words(to)]);
        }
    }

    /// Compares one alternative with the closest of `to`.
    fn form(&mut self, (id, form): (RuleId, &Rule), to: RuleId, place: &Place) -> Risk {
        let takes_kind = |it: &&Rule| form.kind.map_or(it.kind.is_none(), |kind| it.takes(kind));
        let mut others: Vec<_> =
            self.to.alternatives(to).map(|it| it.1).filter(takes_kind).collect();
        // A free-form object takes all that a variant has lost, but does not mean the same by it.
        if !form.properties.is_empty() && others.iter().any(|it| !it.properties.is_empty()) {
            others.retain(|it| !it.properties.is_empty());
        }
        if others.is_empty() {
            return Shape;
        } else if form.choices.is_some() {
            return match choices(self.from, id).find(|choice| !takes(self.to, to, choice)) {
                // An object or a list that does not fit may lack a field.
                Some(Value::Object(_) | Value::Array(_)) => Shape,
                Some(_) => Values,
                None => Harmless,
            };
        } else if others.len() > 1 {
            match others.iter().map(|it| self.refused_tag(form, it)).collect::<Option<Vec<_>>>() {
                Some(tags) => return self.lone_variant(form, &tags[0], &others, place),
                None => others.retain(|it| self.refused_tag(form, it).is_none()),
            }
        }
        let known = self.found.len();
        let attempts = others.iter().map(|other| {
            self.contents(form, other, place);
            (if is_within(form, other) { Harmless } else { Values }, self.found.split_off(known))
        });
        let distance = |(risk, found): &(Risk, Vec<Difference>)| {
            let risks = found.iter().map(|it| it.1).chain([*risk]);
            (risks.filter(|it| *it != Harmless).count(), found.len())
        };
        let (risk, found) = attempts.min_by_key(distance).unwrap_or((Shape, Vec::new()));
        let has_moved = |at: &Place| match &at.0[place.0.len()..] {
            [Step::Key(key)] => others.iter().any(|other| named(other, key).is_some()),
            _ => false,
        };
        for (at, risk, what) in found {
            let risk = if risk == ExtraKey && has_moved(&at) { Values } else { risk };
            self.found.push((at, risk, what));
        }
        risk
    }

    /// A key with one value in `form`, which `other` requires to have another.
    fn refused_tag(&self, form: &Rule, other: &Rule) -> Option<Tag> {
        form.properties.iter().filter(|it| it.required).find_map(|ours| {
            let [tag] = choices(self.from, ours.rule).collect::<Vec<_>>().try_into().ok()?;
            let theirs = required(other, &ours.key)?;
            (!takes(self.to, theirs.rule, &tag)).then(|| (ours.key.clone(), tag))
        })
    }

    /// Compares a variant that is none of `others` with what they all require.
    fn lone_variant(
        &mut self,
        form: &Rule,
        (key, tag): &Tag,
        others: &[&Rule],
        at: &Place,
    ) -> Risk {
        let place = |key| at.clone().join(Step::key(key));
        self.contrast(&place(key), Values, [format!("sometimes {tag}"), format!("never {tag}")]);
        let is_common = |it: &&Property| {
            it.key != *key && others.iter().all(|form| required(form, &it.key).is_some())
        };
        for common in others[0].properties.iter().filter(is_common) {
            let roles = [format!("optional with {tag}"), "required".into()];
            match required(form, &common.key) {
                Some(own) => self.values(own.rule, common.rule, &place(&common.key), false),
                None => self.contrast(&place(&common.key), Shape, roles),
            }
        }
        Harmless
    }

    fn contents(&mut self, from: &Rule, to: &Rule, place: &Place) {
        // What a reference leads to may have changed, and the wording would not show it.
        let is_known = |text: &String| {
            !text.contains("\"$ref\"") && from.conditions.iter().any(|it| it.wording == *text)
        };
        if !to.conditions.iter().all(|condition| is_known(&condition.wording)) {
            self.doubt(place, "a new or changed condition");
        }
        if from.takes(JsonType::Array) {
            let item = |index| place.clone().join(Step::Item(index));
            let places = from.leading_items.len().max(to.leading_items.len()) + 1;
            for index in 0..places.min(from.item_count.max.unwrap_or(usize::MAX)) {
                self.values(from.item(index), to.item(index), &item(index), false);
            }
            for index in from.item_count.min..to.item_count.min.min(to.leading_items.len()) {
                self.contrast(&item(index), Shape, ["optional".into(), "required".into()]);
            }
        }
        if from.takes(JsonType::Object) {
            let properties = from.properties.iter().chain(&to.properties);
            let names = properties.flat_map(|it| it.aliases.iter().chain([&it.key]));
            for name in names.collect::<BTreeSet<_>>() {
                self.named_key(name, from, to, &place.clone().join(Step::key(name)));
            }
            self.other_keys(from, to, place);
        }
    }

    fn named_key(&mut self, name: &str, from: &Rule, to: &Rule, place: &Place) {
        let (ours, theirs) = (named(from, name), named(to, name));
        let key = theirs.map_or(name, |it| &it.key);
        // A result has no field that its schema does not name, though it is not closed.
        let is_sent = ours.map_or(self.from.origin != Origin::Output, |it| it.key == name);
        // To a Rust type, `null` for an optional key means omitted, whatever its schema says.
        let skips_null = self.to.origin == Origin::RustType
            && ours.zip(theirs).is_some_and(|(ours, it)| !ours.null_is_a_value && !it.required);
        if let Some(id) = from.entry(name).filter(|_| is_sent) {
            to.entries(key).for_each(|other| self.values(id, other, place, skips_null));
        }
        let real = |rule, name| named(rule, name).map(|it| &it.key);
        let is_free_form =
            to.entry(name).is_some() && to.properties.is_empty() && place.0.len() > 1;
        let is_given = |it: &Property| it.aliases.iter().any(|it| required(from, it).is_some());
        let risk = match (ours, theirs) {
            (Some(_), None) if !is_free_form => ExtraKey,
            (Some(ours), Some(_)) if real(to, &ours.key) != real(to, name) => Unclear,
            (Some(ours), Some(_)) if from.entry(key).is_some() && ours.key != key => Unclear,
            (_, Some(it)) if it.required && it.key == name && !is_given(it) => {
                if ours.is_some_and(|it| it.required) { Harmless } else { Shape }
            }
            _ => Harmless,
        };
        self.contrast(place, risk, [role(self.from, ours, name), role(self.to, theirs, name)]);
    }

    fn other_keys(&mut self, from: &Rule, to: &Rule, parent: &Place) {
        let place = parent.clone().join(Step::key(OTHER_KEY));
        let [ours, theirs] = [from, to].map(|it| it.patterned_keys.iter().map(|it| it.0.as_str()));
        if (from.other_keys.is_some() || ours.len() > 0) && ours.ne(theirs) {
            self.doubt(parent, "other patterns for its keys");
        }
        for ((_, ours), (_, theirs)) in from.patterned_keys.iter().zip(&to.patterned_keys) {
            self.values(*ours, *theirs, &place, false);
        }
        match (from.other_keys, to.other_keys) {
            (Some(ours), Some(theirs)) => self.values(ours, theirs, &place, false),
            (Some(_), None) => self.doubt(parent, "another rule for unlisted keys"),
            (None, _) => {}
        }
    }
}

/// What an object makes of the key `name`, in words.
fn role(rules: &Rules, property: Option<&Property>, name: &str) -> String {
    let Some(property) = property else { return "absent".into() };
    let secret = if rules.rule(property.rule).is_secret { " and secret" } else { "" };
    match &property.default {
        _ if property.key != name => format!("an alias of `{}`", property.key),
        _ if property.required => format!("required{secret}"),
        Some(default) => format!("optional{secret} with the default {default}"),
        None => format!("optional{secret}"),
    }
}

fn named<'a>(rule: &'a Rule, key: &str) -> Option<&'a Property> {
    rule.property(key).or_else(|| rule.aliased(key))
}

fn required<'a>(rule: &'a Rule, key: &str) -> Option<&'a Property> {
    rule.property(key).filter(|property| property.required)
}

fn choices(rules: &Rules, id: RuleId) -> impl Iterator<Item = Value> {
    let listed = rules.rule(id).choices.iter().flatten().map(Json::to_value);
    listed.filter(move |choice| rules.admits(id, choice))
}

fn takes(rules: &Rules, id: RuleId, value: &Value) -> bool {
    rules.admits(id, value) || rules.rule(id).value_aliases.iter().any(|(alias, _)| value == alias)
}
