//! Holds parsed arguments against the rules, and finds every problem.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::Rules;
use super::aliases::{Aliases, Meaning};
use super::coerce::whole_float;
use super::explain::{self, Problems};
use super::path::Path;
use super::rule::{JsonType, Rule, RuleId, Scalar, Test};

/// Conditions can refer to each other in a circle, so only this many levels of them count.
const MAX_CONDITION_DEPTH: usize = 8;

pub(super) struct Check<'a, 'b> {
    rules: &'a Rules,
    aliases: &'b Aliases,
    /// `None` while only the verdict matters.
    problems: Option<Problems>,
    /// Without this, alternatives within alternatives would take exponential time.
    verdicts: HashMap<(RuleId, *const Value), bool>,
    condition_depth: usize,
}

impl<'a, 'b> Check<'a, 'b> {
    pub fn new(rules: &'a Rules, aliases: &'b Aliases) -> Self {
        Self { rules, aliases, problems: None, verdicts: HashMap::new(), condition_depth: 0 }
    }

    pub fn problems(mut self, arguments: &Value) -> Problems {
        self.problems = Some(Problems::default());
        self.value(self.rules.root, arguments, &Path::Root);
        self.problems.unwrap_or_default()
    }

    /// The alternative that an array or object fits, or else the one that it was most likely meant for.
    pub fn intended(&mut self, id: RuleId, value: &Value) -> Option<(RuleId, &'a Rule)> {
        let candidates = self.rules.taking(id, JsonType::of(value));
        if candidates.clone().nth(1).is_none() {
            return candidates.clone().next();
        }
        let scored: Vec<_> =
            candidates.map(|candidate| (self.misfit(candidate.1, value), candidate)).collect();
        let least = scored.iter().map(|(misfit, _)| *misfit).min()?;
        let closest: Vec<_> = scored
            .into_iter()
            .filter(|(misfit, _)| *misfit == least)
            .map(|(_, form)| form)
            .collect();
        let fitting = closest.iter().find(|(id, _)| closest.len() == 1 || self.admits(*id, value));
        fitting.or(closest.first()).copied()
    }

    /// How many things are plainly wrong with an object, without looking deep. A tag counts most.
    fn misfit(&self, rule: &Rule, value: &Value) -> (usize, usize) {
        let Value::Object(object) = value else { return (0, 0) };
        let missing = rule.properties.iter().filter(|property| {
            let is_omitted = |item: &Value| item.is_null() && !self.rules.fits(property.rule, item);
            property.required && object.get(&property.key).is_none_or(is_omitted)
        });
        let (mut tags, mut others) = (0, missing.count());
        for (key, item) in object.iter().filter(|(_, item)| !item.is_null()) {
            match rule.entry(key) {
                Some(id) if self.is_wrong_tag(id, item) => tags += 1,
                Some(id) if self.rules.taking(id, JsonType::of(item)).next().is_some() => {}
                Some(_) => others += 1,
                None => others += 2,
            }
        }
        (tags, others)
    }

    /// Whether `id` admits one string only, and `value` is not that string in any letter case.
    fn is_wrong_tag(&self, id: RuleId, value: &Value) -> bool {
        self.rules.alternatives(id).all(|(_, rule)| match (rule.choices.as_deref(), value) {
            (Some([Value::String(tag)]), Value::String(text)) => !tag.eq_ignore_ascii_case(text),
            _ => false,
        })
    }

    pub fn admits(&mut self, id: RuleId, value: &Value) -> bool {
        let key = (id, std::ptr::from_ref(value));
        if let Some(&verdict) = self.verdicts.get(&key) {
            return verdict;
        }
        let problems = self.problems.take();
        let verdict = self.value(id, value, &Path::Root);
        self.problems = problems;
        if Scalar::of(value).is_none() {
            self.verdicts.insert(key, verdict);
        }
        verdict
    }

    fn refuse(&mut self, path: &Path<'_>, wording: impl FnOnce() -> String) -> bool {
        if let Some(problems) = &mut self.problems {
            problems.add(|| (path.short_place(), wording()));
        }
        false
    }

    fn value(&mut self, id: RuleId, value: &Value, path: &Path<'_>) -> bool {
        let (rules, aliases) = (self.rules, self.aliases);
        let mismatch = || explain::mismatch(rules, id, value);
        if let Some(scalar) = Scalar::of(value) {
            let is_alias = |id| {
                value.as_str().and_then(|name| aliases.meaning(id, name)) == Some(&Meaning::Variant)
            };
            let mut fitting =
                rules.alternatives(id).filter(|(id, rule)| rule.admits(scalar) || is_alias(*id));
            let Some((_, first)) = fitting.next() else { return self.refuse(path, mismatch) };
            return fitting.any(|(id, _)| self.admits(id, value))
                || self.conditions(first, value, path);
        }
        let Some((leaf, rule)) = self.intended(id, value) else {
            return self.refuse(path, mismatch);
        };
        if let Some(&verdict) = self.verdicts.get(&(leaf, std::ptr::from_ref(value)))
            && (verdict || self.problems.is_none())
        {
            return verdict;
        }
        if self.names_no_variant(id, value) {
            return self.refuse(path, mismatch);
        }
        if let Some((key, tags)) = self.unknown_tag(id, leaf, value) {
            return self
                .refuse(&Path::Key(path, key), || explain::wrong_choice(&tags, &value[key]));
        }
        let (sized, contents) = match value {
            Value::Array(items) => {
                (rule.item_count.admits(items.len()), self.array(rule, items, path))
            }
            Value::Object(object) => {
                (rule.key_count.admits(object.len()), self.object(leaf, rule, object, path))
            }
            _ => (false, true),
        };
        let whole = sized
            && rule.choices.as_ref().is_none_or(|choices| {
                choices.iter().any(|choice| canonical(choice) == canonical(value))
            });
        (whole || self.refuse(path, mismatch)) & self.conditions(rule, value, path) & contents
    }

    /// Whether an object has no key of any of its several forms, so that none is the closest.
    fn names_no_variant(&self, id: RuleId, value: &Value) -> bool {
        let Value::Object(object) = value else { return false };
        let mut variants = self.rules.taking(id, JsonType::Object);
        variants.clone().nth(1).is_some()
            && variants.all(|(_, rule)| {
                rule.properties.iter().any(|property| property.required)
                    && object.keys().all(|key| rule.entry(key).is_none())
            })
    }

    /// The key and all real tags, if even the closest variant of a tagged enum has another tag.
    fn unknown_tag<'v>(
        &self,
        id: RuleId,
        closest: RuleId,
        value: &'v Value,
    ) -> Option<(&'v str, Vec<&'a Value>)> {
        let (_, rule) = self.rules.alternatives(closest).next()?;
        let variants = self.rules.taking(id, JsonType::Object);
        variants.clone().nth(1)?;
        let (key, _) = value.as_object()?.iter().find(|(key, item)| {
            let is_alias = |id| {
                item.as_str().and_then(|name| self.aliases.meaning(id, name))
                    == Some(&Meaning::Variant)
            };
            let is_wrong = |id| self.is_wrong_tag(id, item) && !is_alias(id);
            // The closest form of an optional enum may be the one without it, which has no tag.
            let mut tags =
                variants.clone().filter_map(|(_, variant)| variant.entry(key)).peekable();
            rule.entry(key).map_or_else(|| tags.peek().is_some() && tags.all(is_wrong), is_wrong)
        })?;
        let tags = variants
            .filter_map(|(_, variant)| variant.entry(key))
            .flat_map(|id| self.rules.alternatives(id));
        Some((key, tags.flat_map(|(_, tag)| tag.choices.iter().flatten()).collect()))
    }

    fn array(&mut self, rule: &Rule, items: &[Value], path: &Path<'_>) -> bool {
        let mut valid = true;
        let mut distinct = HashSet::new();
        for (index, item) in items.iter().enumerate() {
            let path = Path::Item(path, index);
            valid &= self.value(rule.item(index), item, &path);
            if rule.unique_items && !distinct.insert(canonical(item)) {
                valid =
                    self.refuse(&path, || "repeats an earlier item; list each only once".into());
            }
        }
        valid
    }

    fn object(
        &mut self,
        id: RuleId,
        rule: &Rule,
        object: &Map<String, Value>,
        path: &Path<'_>,
    ) -> bool {
        let rules = self.rules;
        let mut valid = true;
        for property in rule
            .properties
            .iter()
            .filter(|property| property.required && !object.contains_key(&property.key))
        {
            valid = self
                .refuse(&Path::Key(path, &property.key), || explain::missing(rules, property.rule));
        }
        for (key, item) in object {
            let path = Path::Key(path, key);
            valid &= match rule.entry(key) {
                _ if item.is_null()
                    && rule.property(key).is_some_and(|property| !property.required) =>
                {
                    true
                }
                Some(_) => rule.entries(key).all(|id| self.value(id, item, &path)),
                // An alias has become its real key by now, unless that came too.
                None => match self.aliases.meaning(id, key) {
                    Some(Meaning::Field(field)) if rule.property(field).is_some() => {
                        self.refuse(&path, || format!("another name for `{field}`; give it once"))
                    }
                    _ => self.refuse(&path, || explain::unknown_key(rules, rule, object, key)),
                },
            };
        }
        valid
    }

    fn conditions(&mut self, rule: &Rule, value: &Value, path: &Path<'_>) -> bool {
        if self.condition_depth == MAX_CONDITION_DEPTH {
            return true;
        }
        self.condition_depth += 1;
        let mut valid = true;
        for condition in &rule.conditions {
            let holds = match (&condition.test, value) {
                (&Test::Either { when, then, otherwise }, _) => {
                    let consequence = if self.admits(when, value) { then } else { otherwise };
                    self.admits(consequence, value)
                }
                (Test::Contains(id, count), Value::Array(items)) => {
                    count.admits(items.iter().filter(|item| self.admits(*id, item)).count())
                }
                (Test::Keys(id), Value::Object(object)) => {
                    object.keys().all(|key| self.admits(*id, &key.as_str().into()))
                }
                (Test::Together(key, others), Value::Object(object)) => {
                    !object.contains_key(key)
                        || others.iter().all(|other| object.contains_key(other))
                }
                _ => true,
            };
            valid &= holds || self.refuse(path, || condition.wording.clone());
        }
        self.condition_depth -= 1;
        valid
    }
}

/// `value` with `1.0` written as `1`, since JSON Schema holds them equal.
fn canonical(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(canonical).collect(),
        Value::Object(object) => object.iter().map(|(key, item)| (key, canonical(item))).collect(),
        _ => whole_float(value).unwrap_or_else(|| value.clone()),
    }
}
