//! Holds parsed arguments against the rules, and finds every problem.

use std::collections::HashSet;

use rustc_hash::FxHashMap;

use super::explain::{self, Problems};
use super::json::{Json, JsonType};
use super::path::{Path, Place};
use super::rule::{ANY, Rule, RuleId, Rules, Test};

/// Conditions can refer to each other in a circle, so only this many levels of them count.
const MAX_CONDITION_DEPTH: usize = 8;

pub(super) struct Check<'a> {
    rules: &'a Rules,
    /// `None` while only the verdict matters.
    problems: Option<Problems>,
    /// By rule and address. Without this, nested alternatives would take exponential time.
    verdicts: FxHashMap<(RuleId, usize), bool>,
    condition_depth: usize,
    /// Whether a repair is still to drop each `null` that means omitted.
    overlooks_nulls: bool,
}

impl<'a> Check<'a> {
    #[inline]
    pub fn new(rules: &'a Rules) -> Self {
        let verdicts = FxHashMap::default();
        Self { rules, problems: None, verdicts, condition_depth: 0, overlooks_nulls: false }
    }

    pub fn before_repair(rules: &'a Rules) -> Self {
        Self { overlooks_nulls: true, ..Self::new(rules) }
    }

    #[inline]
    pub fn admits(mut self, id: RuleId, value: &Json<'_>) -> bool {
        self.value(id, value, &Path::Root)
    }

    pub fn problems(mut self, arguments: &Json<'_>) -> Problems {
        self.problems = Some(Problems::default());
        self.value(self.rules.root, arguments, &Path::Root);
        self.problems.unwrap_or_default()
    }

    pub fn first_problem(
        mut self,
        id: RuleId,
        value: &Json<'_>,
        path: &Path<'_>,
    ) -> Option<(Place, String)> {
        self.problems = Some(Problems::default());
        self.value(id, value, path);
        self.problems?.into_first()
    }

    /// The alternative that an array or object fits, or else the one that it was most likely meant for.
    pub fn intended(&mut self, id: RuleId, value: &Json<'_>) -> Option<(RuleId, &'a Rule)> {
        let candidates = self.rules.taking(id, value.kind());
        if candidates.clone().nth(1).is_none() {
            return candidates.clone().next();
        }
        let scored: Vec<_> = candidates.map(|form| (self.misfit(form.1, value), form)).collect();
        let least = scored.iter().map(|(misfit, _)| *misfit).min()?;
        let closest: Vec<_> = scored
            .into_iter()
            .filter(|(misfit, _)| *misfit == least)
            .map(|(_, form)| form)
            .collect();
        let fitting = closest.iter().find(|(id, _)| closest.len() == 1 || self.holds(*id, value));
        fitting.or(closest.first()).copied()
    }

    /// How many things are plainly wrong with an object, without looking deep. A tag counts most.
    fn misfit(&self, rule: &Rule, value: &Json<'_>) -> (usize, usize) {
        let missing = rule.properties.iter().filter(|property| {
            let is_omitted =
                |item: &Json<'_>| item.is_null() && !self.rules.fits(property.rule, item);
            property.required && value.get(&property.key).is_none_or(is_omitted)
        });
        let (mut tags, mut others) = (0, missing.count());
        for (key, item) in value.members().iter().filter(|(_, item)| !item.is_null()) {
            match rule.entry(key) {
                Some(id) if self.is_wrong_tag(id, item) => tags += 1,
                Some(id) if self.rules.taking(id, item.kind()).next().is_some() => {}
                Some(_) => others += 1,
                None => others += 2,
            }
        }
        (tags, others)
    }

    /// Whether `id` admits one string only, and `value` is not that string in any letter case.
    fn is_wrong_tag(&self, id: RuleId, value: &Json<'_>) -> bool {
        self.rules.alternatives(id).all(|(_, rule)| match (rule.choices.as_deref(), value) {
            (Some([Json::String(tag)]), Json::String(text)) => !tag.eq_ignore_ascii_case(text),
            _ => false,
        })
    }

    /// The verdict alone, for a value that need not fit.
    fn holds(&mut self, id: RuleId, value: &Json<'_>) -> bool {
        let key = (id, std::ptr::from_ref(value).addr());
        if let Some(&verdict) = self.verdicts.get(&key) {
            return verdict;
        }
        let problems = self.problems.take();
        let verdict = self.value(id, value, &Path::Root);
        self.problems = problems;
        if !value.is_scalar() {
            self.verdicts.insert(key, verdict);
        }
        verdict
    }

    #[cold]
    fn refuse(&mut self, path: &Path<'_>, wording: impl FnOnce() -> String) -> bool {
        if let Some(problems) = &mut self.problems {
            problems.add(|| (path.place(), wording()));
        }
        false
    }

    fn mismatch(&mut self, id: RuleId, value: &Json<'_>, path: &Path<'_>) -> bool {
        let rules = self.rules;
        self.refuse(path, || explain::mismatch(rules, id, value))
    }

    #[inline]
    fn value(&mut self, id: RuleId, value: &Json<'_>, path: &Path<'_>) -> bool {
        if value.is_scalar() {
            self.scalar(id, value, path)
        } else {
            self.container(id, value, path)
        }
    }

    #[inline]
    fn scalar(&mut self, id: RuleId, value: &Json<'_>, path: &Path<'_>) -> bool {
        for (_, rule) in self.rules.alternatives(id) {
            if rule.conditions.is_empty() && rule.admits(value) {
                return true;
            }
        }
        self.conditional_scalar(id, value, path)
    }

    #[cold]
    fn conditional_scalar(&mut self, id: RuleId, value: &Json<'_>, path: &Path<'_>) -> bool {
        let mut fitting = self.rules.alternatives(id).filter(|(_, rule)| rule.admits(value));
        let Some((_, first)) = fitting.next() else { return self.mismatch(id, value, path) };
        fitting.any(|(id, _)| self.holds(id, value)) || self.conditions(first, value, path)
    }

    fn container(&mut self, id: RuleId, value: &Json<'_>, path: &Path<'_>) -> bool {
        let mut forms = self.rules.taking(id, value.kind());
        match (forms.next(), forms.next()) {
            (None, _) => self.mismatch(id, value, path),
            (Some((ANY, _)), None) => true,
            (Some((_, rule)), None) => self.contents(id, rule, value, path),
            (Some(_), Some(_)) => self.union(id, value, path),
        }
    }

    /// Judges an array or object that has several forms by the one that it was meant for.
    #[inline(never)]
    fn union(&mut self, id: RuleId, value: &Json<'_>, path: &Path<'_>) -> bool {
        let Some((form, rule)) = self.intended(id, value) else { return false };
        if let Some(&verdict) = self.verdicts.get(&(form, std::ptr::from_ref(value).addr()))
            && (verdict || self.problems.is_none())
        {
            return verdict;
        }
        if self.names_no_variant(id, value) {
            return self.mismatch(id, value, path);
        }
        if let Some((key, given, tags)) = self.unknown_tag(id, rule, value) {
            let rules = self.rules;
            return self
                .refuse(&Path::Key(path, key), || explain::wrong_choice(rules, &tags, given));
        }
        self.contents(id, rule, value, path)
    }

    /// Whether an object has no key of any of its several forms, so that none is the closest.
    fn names_no_variant(&self, id: RuleId, value: &Json<'_>) -> bool {
        value.kind() == JsonType::Object
            && self.rules.taking(id, JsonType::Object).all(|(_, rule)| {
                rule.properties.iter().any(|property| property.required)
                    && value.keys().all(|key| rule.entry(key).is_none())
            })
    }

    /// The key, its value and all real tags, if even the closest variant has another tag.
    fn unknown_tag<'v>(
        &self,
        id: RuleId,
        closest: &Rule,
        value: &'v Json<'v>,
    ) -> Option<(&'v str, &'v Json<'v>, Vec<&'a Json<'a>>)> {
        let variants = self.rules.taking(id, JsonType::Object);
        let tags = |key| variants.clone().filter_map(move |(_, variant)| variant.entry(key));
        let (key, given) = value.members().iter().find(|(key, item)| {
            let is_wrong = |id| self.is_wrong_tag(id, item);
            // The closest form of an optional enum may be the one without it, which has no tag.
            let all_are_wrong = || tags(key).next().is_some() && tags(key).all(is_wrong);
            closest.entry(key).map_or_else(all_are_wrong, is_wrong)
        })?;
        let tags = tags(key).flat_map(|id| self.rules.alternatives(id));
        Some((key, given, tags.flat_map(|(_, tag)| tag.choices.iter().flatten()).collect()))
    }

    #[inline]
    fn contents(&mut self, id: RuleId, rule: &Rule, value: &Json<'_>, path: &Path<'_>) -> bool {
        let (is_sized, are_valid) = match value {
            Json::Object(members) => {
                (rule.key_count.admits(members.len()), self.object(rule, value, path))
            }
            _ => {
                (rule.item_count.admits(value.items().len()), self.array(rule, value.items(), path))
            }
        };
        let is_listed =
            rule.choices.as_ref().is_none_or(|all| all.iter().any(|it| it.equals(value)));
        ((is_sized && is_listed) || self.mismatch(id, value, path))
            & (rule.conditions.is_empty() || self.conditions(rule, value, path))
            & are_valid
    }

    #[inline(never)]
    fn array(&mut self, rule: &Rule, items: &[Json<'_>], path: &Path<'_>) -> bool {
        let mut valid = true;
        let mut distinct = rule.unique_items.then(HashSet::new);
        for (index, item) in items.iter().enumerate() {
            let path = Path::Item(path, index);
            valid &= self.value(rule.item(index), item, &path);
            if distinct.as_mut().is_some_and(|seen| !seen.insert(item.canonical())) {
                valid =
                    self.refuse(&path, || "repeats an earlier item; list each only once".into());
            }
        }
        valid
    }

    fn object(&mut self, rule: &Rule, object: &Json<'_>, path: &Path<'_>) -> bool {
        let (rules, members, mut valid) = (self.rules, object.members(), true);
        // Models mostly write the keys in the order of the schema, which saves looking them up.
        let pairs = rule.properties.iter().zip(members);
        let in_order = pairs.take_while(|(property, (key, _))| property.key == *key).count();
        for property in &rule.properties[in_order..] {
            if property.required && object.get(&property.key).is_none() {
                let path = Path::Key(path, &property.key);
                valid = self.refuse(&path, || explain::missing(rules, property.rule));
            }
        }
        for (index, (key, item)) in members.iter().enumerate() {
            let path = Path::Key(path, key);
            let property =
                if index < in_order { rule.properties.get(index) } else { rule.property(key) };
            valid &= match property {
                Some(property) if self.overlooks_nulls && !property.required && item.is_null() => {
                    true
                }
                Some(property) if rule.patterned_keys.is_empty() => {
                    self.value(property.rule, item, &path)
                }
                _ => self.other_member(rule, object, (key, item), &path),
            };
        }
        valid
    }

    #[inline(never)]
    fn other_member(
        &mut self,
        rule: &Rule,
        object: &Json<'_>,
        (key, item): (&str, &Json<'_>),
        path: &Path<'_>,
    ) -> bool {
        let rules = self.rules;
        // A repair gives an alias its real name, unless that came too.
        if let Some(real) = rule.aliased(key) {
            self.refuse(path, || format!("another name for `{}`; give it once", real.key))
        } else if rule.entry(key).is_some() {
            rule.entries(key).all(|id| self.value(id, item, path))
        } else {
            self.refuse(path, || explain::unknown_key(rules, rule, object, key))
        }
    }

    fn conditions(&mut self, rule: &Rule, value: &Json<'_>, path: &Path<'_>) -> bool {
        if self.condition_depth == MAX_CONDITION_DEPTH {
            return true;
        }
        self.condition_depth += 1;
        let mut valid = true;
        for condition in &rule.conditions {
            let holds = match &condition.test {
                &Test::Either { when, then, otherwise } => {
                    let consequence = if self.holds(when, value) { then } else { otherwise };
                    self.holds(consequence, value)
                }
                Test::Contains(id, count) => {
                    value.kind() != JsonType::Array
                        || count.admits(
                            value.items().iter().filter(|item| self.holds(*id, item)).count(),
                        )
                }
                Test::Keys(id) => {
                    value.keys().all(|key| self.holds(*id, &Json::String(key.into())))
                }
                Test::Together(key, others) => {
                    value.get(key).is_none()
                        || others.iter().all(|other| value.get(other).is_some())
                }
            };
            valid &= holds || self.refuse(path, || condition.wording.clone());
        }
        self.condition_depth -= 1;
        valid
    }
}
