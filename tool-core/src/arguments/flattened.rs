//! Finds the two ways in which `#[serde(flatten)]` runs something other than what was checked.
//!
//! Serde makes a flattened `Option` `None` on any error, and reads a key beside a flattened map
//! into a field if it is that field's alias. A schema shows neither, so the arguments are decoded
//! again with keys repeated, which a field refuses and a map does not. One test covers all objects
//! of a kind, so the number of tests depends on the schema and not on the arguments.

use std::collections::{BTreeSet, HashMap};

use super::explain;
use super::json::{Json, Member};
use super::path::{Place, Step};
use super::record::{Cause, record};
use super::rule::{Property, Rule, RuleId, Rules};
use super::secrets::discreet;
use super::type_error::TypeError;
use super::walk::walk;
use crate::tool::wording::clip;

/// Decodes a tree as the tool's input.
type Decode<'a> = &'a dyn Fn(&Json<'_>) -> Result<(), TypeError>;

/// Changes the members of an object.
type Edit<'a> = &'a dyn Fn(&mut Vec<Member<'_>>);

pub(super) struct Probe<'a> {
    pub rules: &'a Rules,
    pub arguments: &'a Json<'a>,
    /// The errors that the type swallowed while it decoded `arguments`.
    pub swallowed: Vec<Cause>,
    pub decode: Decode<'a>,
}

/// The first `count` objects that have the rule `id`.
#[derive(Clone, Copy)]
struct Objects {
    id: RuleId,
    count: usize,
}

/// What decoding edited arguments gave.
struct Trial {
    has_failed: bool,
    raised: Vec<Cause>,
    /// How many objects the edit made longer.
    edited: usize,
    /// The place of the last object that it was given.
    place: Place,
}

impl Probe<'_> {
    #[cold]
    pub fn run(&self) -> Result<(), (Place, String)> {
        let (mut counts, mut given) = (HashMap::new(), BTreeSet::new());
        walk(self.rules, &mut self.arguments.clone(), &mut |id, value, _| {
            let (Json::Object(_), rule) = (&value, self.rules.rule(id)) else { return };
            *counts.entry(id).or_default() += 1;
            for (key, item) in value.members() {
                let property = rule.properties.iter().position(|named| named.key == *key);
                given.extend((property.is_none() || !item.is_null()).then_some((id, property)));
            }
        });
        // A tag goes last, since a key beside it says better what is wrong.
        let mut given = Vec::from_iter(given);
        given.sort_by_key(|&(id, index)| {
            index.is_some_and(|index| self.is_tag(&self.rules.rule(id).properties[index]))
        });
        for (id, property) in given {
            let (rule, all) = (self.rules.rule(id), Objects { id, count: counts[&id] });
            match property.map(|index| &rule.properties[index]) {
                None if rule.has_flattened_map() => first(all, |some| self.hidden_field(some))?,
                Some(property)
                    if !self.swallowed.is_empty() && !self.is_struct_tag(id, property) =>
                {
                    first(all, |some| self.lost_key(some, &property.key))?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether this is the tag of a struct, which serde never reads.
    fn is_struct_tag(&self, id: RuleId, property: &Property) -> bool {
        let is_variant =
            |union: &Rule| union.alternatives.len() > 1 && union.alternatives.contains(&id);
        self.is_tag(property) && !self.rules.by_id.iter().any(is_variant)
    }

    fn is_tag(&self, property: &Property) -> bool {
        self.rules.rule(property.rule).choices.as_ref().is_some_and(|choices| choices.len() == 1)
    }

    /// Refuses a key that was checked as one of a map, and that serde reads into a field.
    fn hidden_field(&self, objects: Objects) -> Result<(), (Place, String)> {
        let rule = self.rules.rule(objects.id);
        let trial = self
            .trial(objects, &|members| repeat(members, |(key, _)| rule.property(key).is_none()));
        let Some(field) = trial.raised.iter().find_map(repeated_field) else { return Ok(()) };
        let wording = match rule.property(field) {
            Some(_) => format!("a key is another name for `{field}`; write `{field}` instead"),
            None => format!("`{field}` cannot be set, under any name; leave it out"),
        };
        Err((trial.place, wording))
    }

    /// Refuses `key` if it is part of an `Option` that an error made `None`.
    ///
    /// Outside such an `Option`, the repeated key fails the decode. Inside one, the new error is
    /// swallowed too. If an earlier error is then gone, that error is what made it `None`.
    fn lost_key(&self, objects: Objects, key: &str) -> Result<(), (Place, String)> {
        let mut trial = self.trial(objects, &|members| {
            repeat(members, |(other, item)| other == key && !item.is_null());
        });
        let (given, mut is_unread) = (trial.edited, false);
        if !trial.has_failed && trial.raised.iter().filter_map(repeated_field).count() < given {
            // Serde stopped at an error before it came to the second key, or even to the first.
            trial = self.trial(objects, &|members| spoil(members, key));
            is_unread = trial.raised.len() < self.swallowed.len() + given;
        }
        if trial.has_failed {
            return Ok(());
        }
        let mut counts = HashMap::<&Cause, isize>::new();
        for (causes, step) in [(&self.swallowed, 1), (&trial.raised, -1)] {
            for cause in causes {
                *counts.entry(cause).or_default() += step;
            }
        }
        let rule = self.rules.rule(objects.id);
        let mut suspects = self.swallowed.iter().filter(|cause| !is_expected(rule, cause));
        // In an untagged enum, the test adds an error and a later variant may take the object. An
        // earlier variant then fails on the repeated key, and no longer on one that only it has.
        let has_added_error = trial.raised.len() > suspects.clone().count();
        let is_of_other_variant = |cause: &Cause| {
            has_added_error
                && matches!(cause, Cause::MissingField(field) if rule.property(field).is_none())
        };
        let is_own_key = |cause: &&Cause| matches!(cause, Cause::MissingField(field) if rule.property(field).is_some());
        let missing = suspects.clone().rfind(is_own_key).filter(|_| is_unread);
        match suspects.rfind(|cause| counts[cause] > 0 && !is_of_other_variant(cause)).or(missing) {
            None => Ok(()),
            Some(Cause::MissingField(field)) => {
                let expected =
                    rule.entry(field).map(|id| explain::expectation(self.rules, id, &Json::Null));
                let expected =
                    expected.map(|words| format!("; expected {words}")).unwrap_or_default();
                let wording = format!("required together with `{key}`, but missing{expected}");
                Err((trial.place.join(Step::key(field)), wording))
            }
            Some(cause) => {
                let cause = discreet(self.rules, cause, self.arguments);
                Err((
                    trial.place,
                    format!("`{key}` or a key that goes with it is wrong: {}", clip(&cause)),
                ))
            }
        }
    }

    fn trial(&self, objects: Objects, edit: Edit<'_>) -> Trial {
        let (mut arguments, mut seen, mut edited) = (self.arguments.clone(), 0, 0);
        let mut place = Place::default();
        walk(self.rules, &mut arguments, &mut |id, value, path| {
            if let Json::Object(members) = value
                && id == objects.id
                && seen < objects.count
            {
                let before = members.len();
                edit(members);
                (seen, edited) = (seen + 1, edited + usize::from(members.len() > before));
                if seen == objects.count {
                    place = path.place();
                }
            }
        });
        let (outcome, record) = record(|| (self.decode)(&arguments));
        Trial { has_failed: outcome.is_err(), raised: record.errors, edited, place }
    }
}

/// Tests all of the objects. If that fails, it bisects them to name the first at fault.
fn first<E>(all: Objects, test: impl Fn(Objects) -> Result<(), E>) -> Result<(), E> {
    let Err(mut problem) = test(all) else { return Ok(()) };
    let (mut passing, mut failing) = (0, all.count);
    while failing - passing > 1 {
        let count = passing.midpoint(failing);
        match test(Objects { count, ..all }) {
            Ok(()) => passing = count,
            Err(earlier) => (failing, problem) = (count, earlier),
        }
    }
    Err(problem)
}

/// Adds the chosen members once more, at the end, so that serde decodes all the rest as before.
fn repeat(members: &mut Vec<Member<'_>>, is_chosen: impl Fn(&Member<'_>) -> bool) {
    let chosen = members.iter().filter(|member| is_chosen(member));
    members.extend(chosen.cloned().collect::<Vec<_>>());
}

/// Puts `key` first, with a value that next to no type takes.
fn spoil(members: &mut [Member<'_>], key: &str) {
    if let Some(index) = members.iter().position(|(other, item)| other == key && !item.is_null()) {
        members[index].1 = Json::Array(vec![Json::Array(vec![Json::Null])]);
        members.swap(0, index);
    }
}

fn repeated_field(cause: &Cause) -> Option<&'static str> {
    if let Cause::DuplicateField(field) = cause { Some(field) } else { None }
}

/// Whether this is the error by which a `Nullable` learns that it was left out.
fn is_expected(rule: &Rule, cause: &Cause) -> bool {
    matches!(cause, Cause::MissingField(field) if rule.property(field).is_some_and(|named| named.null_is_a_value))
}
