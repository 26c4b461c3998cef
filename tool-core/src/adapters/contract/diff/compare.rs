//! Tries to prove that one schema takes every value of another, and lists how they differ.
//!
//! It may doubt a change that is safe. It must never pass one that is not.

use std::collections::BTreeSet;

use serde_json::Value;

use super::bounds::is_within;
use super::variants::{keep_closest, label, lacking, required, takes};
use crate::adapters::contract::schemas::OTHER_KEY;
use crate::arguments::Json;
use crate::arguments::validator::{ANY, JsonType, Place, Property, Rule, RuleId, Rules, Step};
use crate::schema::Origin;

/// Unions inside unions are compared pair by pair, which can take exponential time.
const MAX_STEPS: usize = 100_000;
const MAX_DEPTH: usize = 100;

const LOST: &str = "lost the variant with";
const GAINED: &str = "has a new variant with";

/// What the schema `to` may refuse of the schema `from`, because of one difference.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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

/// Compares inputs from the old schema to the new one, and results the other way round.
pub(super) fn compare(old: &Rules, new: &Rules) -> Vec<Difference> {
    let (from, to) = if old.origin == Origin::Output { (new, old) } else { (old, new) };
    let mut comparison = Comparison { from, to, found: Vec::new(), seen: Vec::new(), steps: 0 };
    comparison.values(from.root, to.root, &Place::default(), false);
    comparison.found
}

struct Comparison<'a> {
    from: &'a Rules,
    to: &'a Rules,
    found: Vec<Difference>,
    /// The pairs of unions that have been met, without their nulls. They have nothing new to show.
    seen: Vec<[Vec<RuleId>; 2]>,
    steps: usize,
}

impl Comparison<'_> {
    fn is_result(&self) -> bool {
        self.to.origin == Origin::Output
    }

    fn doubt(&mut self, place: &Place, what: &str) {
        self.found.push((place.clone(), Unclear, format!("has {what}")));
    }

    /// Notes what `from` and `to` have in one place.
    fn contrast(&mut self, place: &Place, risk: Risk, [from, to]: [String; 2]) {
        let (old, new) = if self.is_result() { (to, from) } else { (from, to) };
        if old != new {
            self.found.push((place.clone(), risk, format!("was {old}, and is now {new}")));
        } else if risk != Harmless {
            self.found.push((place.clone(), risk, "has other values".into()));
        }
    }

    fn values(&mut self, from: RuleId, to: RuleId, place: &Place, skips_null: bool) {
        self.steps += 1;
        if (from, to) == (ANY, ANY) {
            return;
        } else if self.steps > MAX_STEPS || place.0.len() > MAX_DEPTH {
            return self.doubt(place, "a schema that is too large to compare");
        }
        let (ours, theirs, known) = (self.from, self.to, self.found.len());
        let is_null = |form: &Rule| form.kind == Some(JsonType::Null);
        let sides = [(ours, from), (theirs, to)];
        let pair: [Vec<_>; 2] = sides.map(|(rules, id)| {
            rules.alternatives(id).filter(|it| !is_null(it.1)).map(|it| it.0).collect()
        });
        let is_new = !self.seen.contains(&pair);
        // A reference is a union, and only through one can a pair be met again.
        if is_new && pair != [[from], [to]] {
            self.seen.push(pair);
        }
        let [variants, mut unpaired]: [Vec<_>; 2] = sides.map(|(rules, id)| {
            rules.alternatives(id).map(|it| it.1).filter(|it| !it.properties.is_empty()).collect()
        });
        let has_variants = variants.len() > 1 || unpaired.len() > 1;
        let forms = ours.alternatives(from);
        let forms = forms.filter(|(_, form)| if is_null(form) { !skips_null } else { is_new });
        let risks = forms.map(|form| self.form(form, to, place, has_variants, &mut unpaired));
        let mut risk = risks.fold(Harmless, Risk::max);
        if has_variants && is_new {
            self.unpaired_variants(&unpaired, known, place);
        }
        for (alias, real) in &ours.rule(from).value_aliases {
            match theirs.rule(to).value_aliases.iter().find(|(same, _)| same == alias) {
                Some((_, other)) if other != real => self.doubt(place, "an alias of another value"),
                None if !theirs.admits(to, &alias.as_str().into()) => risk = risk.max(Values),
                _ => {}
            }
        }
        // The words for an object or a list would repeat what was found inside it.
        if risk != Harmless || (is_new && self.found.len() == known) {
            self.contrast(place, risk, [ours.in_words(from), theirs.in_words(to)]);
        }
    }

    /// Compares one alternative with the closest of `to`, which it takes out of `unpaired`.
    fn form(
        &mut self,
        (id, form): (RuleId, &Rule),
        to: RuleId,
        place: &Place,
        has_variants: bool,
        unpaired: &mut Vec<&Rule>,
    ) -> Risk {
        let takes_kind = |it: &&Rule| form.kind.map_or(it.kind.is_none(), |kind| it.takes(kind));
        let all: Vec<_> = self.to.alternatives(to).map(|it| it.1).filter(takes_kind).collect();
        let mut others = all.clone();
        if all.is_empty() {
            return Shape;
        } else if let Some(choices) = &form.choices {
            let mut choices = choices.iter().map(Json::to_value);
            return match choices.find(|it| self.from.admits(id, it) && !takes(self.to, to, it)) {
                // An object or a list that does not fit may lack a field.
                Some(Value::Object(_) | Value::Array(_)) => Shape,
                Some(_) => Values,
                None => Harmless,
            };
        } else if !form.properties.is_empty() && (has_variants || all.len() > 1) {
            keep_closest(self.from, form, self.to, &mut others);
        }
        let (known, met) = (self.found.len(), self.seen.len());
        let attempts = others.iter().map(|&other| {
            self.contents(form, other, place);
            // What an attempt has met does not count, as its findings may be dropped.
            if others.len() > 1 {
                self.seen.truncate(met);
            }
            let risk = if is_within(form, other) { Harmless } else { Values };
            (other, risk, self.found.split_off(known))
        });
        let closest = attempts.min_by_key(|(_, risk, found)| {
            let risks = found.iter().map(|it| it.1).chain([*risk]);
            (risks.filter(|it| *it != Harmless).count(), found.len())
        });
        let Some((other, risk, found)) = closest else {
            self.lone_variant(form, &all, place);
            return Harmless;
        };
        unpaired.retain(|it| !std::ptr::eq(*it, other));
        self.found.extend(found);
        risk
    }

    /// Notes a variant that is none of `others`.
    fn lone_variant(&mut self, form: &Rule, others: &[&Rule], place: &Place) {
        let label = label(self.from, form);
        if !self.is_result() {
            return self.found.push((place.clone(), Values, format!("{LOST} {label}")));
        }
        self.found.push((place.clone(), Values, format!("{GAINED} {label}")));
        for key in lacking(self.from, form, self.to, others) {
            let what = format!("was always there, and is missing or of another type with {label}");
            self.found.push((place.clone().join(Step::key(key)), Shape, what));
        }
    }

    /// Notes the variants that only `to` has. The findings in their union start at `first`.
    fn unpaired_variants(&mut self, variants: &[&Rule], first: usize, place: &Place) {
        let (verb, risk) = match self.is_result() {
            // A lost variant may live on as another, without the fields that it had.
            true if self.found[first..].iter().any(|it| it.1 != Harmless) => (LOST, Unclear),
            true => (LOST, Harmless),
            false => (GAINED, Harmless),
        };
        for variant in variants {
            self.found.push((place.clone(), risk, format!("{verb} {}", label(self.to, variant))));
        }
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
        let (ours, theirs) = (from.named(name), to.named(name));
        let key = theirs.map_or(name, |it| &it.key);
        // A result has no field that its schema does not name, though it is not closed.
        let is_sent = ours.map_or(!self.is_result(), |it| it.key == name);
        // To a Rust type, `null` for an optional key means omitted, whatever its schema says.
        let skips_null = self.to.origin == Origin::RustType
            && ours.zip(theirs).is_some_and(|(ours, it)| !ours.null_is_a_value && !it.required);
        if let Some(id) = from.entry(name).filter(|_| is_sent) {
            let others = to.entries(key).filter(|other| theirs.is_some() || *other != ANY);
            others.for_each(|other| self.values(id, other, place, skips_null));
        }
        let real = |name| to.named(name).map(|it| &it.key);
        let is_free_form =
            to.entry(name).is_some() && to.properties.is_empty() && place.0.len() > 1;
        let is_given = |it: &Property| it.aliases.iter().any(|it| required(from, it).is_some());
        let risk = match (ours, theirs) {
            (Some(_), None) if !is_free_form => ExtraKey,
            (Some(ours), Some(_)) if real(&ours.key) != real(name) => Unclear,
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
