//! Changes that make arguments fit the rules and cannot lose or invent meaning.

use serde_json::{Map, Value};

use super::aliases::{Aliases, Meaning, Question};
use super::check::Check;
use super::coerce::{Fix, whole_float};
use super::custom_decoding::CustomDecoding;
use super::path::Path;
use super::probe::Probe;
use super::rule::{JsonType, Property, Rule, RuleId, Scalar};
use super::{Rules, Settings};
use crate::Repair;

const MAX_LISTED: usize = 1000;
pub(super) const WRAPPED: &str = "put a single value into an array";

/// Walks over the arguments and repairs them. It also does what is no repair, and so is done with
/// repairs off: it spells aliases out, drops a `null` that means omitted, and writes `5.0` as `5`.
pub(super) struct Repairer<'a> {
    pub rules: &'a Rules,
    pub settings: Settings<'a>,
    /// Whether serde refused the arguments as they came. If not, `5.0` can stay.
    pub refused: bool,
    pub aliases: Aliases,
    pub custom_decoding: CustomDecoding,
    pub repairs: Vec<Repair>,
    pub changed: bool,
}

impl Repairer<'_> {
    /// The repaired arguments, or the reason why `json` cannot be read.
    pub fn repair(&mut self, json: &str, probe: &Probe<'_>) -> Result<Value, String> {
        (self.repairs, self.changed) = (Vec::new(), false);
        let mut arguments = self.unwrap(json, probe)?;
        loop {
            self.value(self.rules.root, &mut arguments, &Path::Root, self.settings.max_depth);
            if !self.aliases.settle(&arguments, probe) {
                return Ok(arguments);
            }
        }
    }

    pub fn note(&mut self, path: &Path<'_>, change: &'static str) {
        self.changed = true;
        if self.settings.repairs && self.repairs.len() < MAX_LISTED {
            self.repairs
                .push(Repair { path: path.short_place().to_string(), change: change.into() });
        }
    }

    /// Notes a repair that is about to be made, or says that the type decodes `value` as it is.
    fn may_repair(
        &mut self,
        id: RuleId,
        value: &Value,
        path: &Path<'_>,
        change: &'static str,
    ) -> bool {
        let is_needed = !self.custom_decoding.keeps(self.rules, id, value, path, change);
        if is_needed {
            self.note(path, change);
        }
        is_needed
    }

    fn value(&mut self, id: RuleId, value: &mut Value, path: &Path<'_>, levels_left: usize) {
        if !self.rules.fits(id, value)
            && self.is_no_variant(id, value, path)
            && self.settings.repairs
        {
            match self.rules.fix(id, value, levels_left) {
                Some(Fix::Replace(fixed, change)) if self.may_repair(id, value, path, change) => {
                    *value = fixed;
                }
                // `[1, 2]` for a matrix could be a row as well as a column.
                Some(Fix::Wrap)
                    if !matches!(path, Path::Item(..))
                        && self.may_repair(id, value, path, WRAPPED) =>
                {
                    *value = Value::Array(vec![value.take()]);
                }
                _ => {}
            }
        }
        if self.refused
            && let Some(whole) = whole_float(value)
            && self.rules.taking(id, JsonType::Number).next().is_none()
            && self.rules.taking(id, JsonType::Integer).next().is_some()
        {
            *value = whole;
            self.note(path, "read a whole number as an integer");
        }
        if Scalar::of(value).is_some() || levels_left == 0 {
            return;
        }
        match (Check::new(self.rules, &self.aliases).intended(id, value), value) {
            (Some((_, rule)), Value::Array(items)) => {
                let step = if rule.leading_items.is_empty() { Path::Item } else { Path::Position };
                for (index, item) in items.iter_mut().enumerate() {
                    self.value(rule.item(index), item, &step(path, index), levels_left - 1);
                }
            }
            (Some((form, rule)), Value::Object(object)) => {
                self.drop_nulls_of_other_forms(id, rule, object);
                self.spell_out_aliases(form, rule, object, path);
                object.retain(|key, item| {
                    let path = Path::Key(path, key);
                    if rule
                        .property(key)
                        .is_some_and(|property| self.means_omitted(property, item, &path))
                    {
                        return false;
                    }
                    rule.entry(key).inspect(|&id| self.value(id, item, &path, levels_left - 1));
                    true
                });
            }
            _ => {}
        }
    }

    /// A model sees the keys of all variants of a flattened enum, and may send `null` for the unused.
    fn drop_nulls_of_other_forms(
        &mut self,
        id: RuleId,
        rule: &Rule,
        object: &mut Map<String, Value>,
    ) {
        let (forms, before) = (self.rules.alternatives(id), object.len());
        let is_of_another_form = |key: &str| {
            rule.entry(key).is_none() && forms.clone().any(|(_, form)| form.property(key).is_some())
        };
        object.retain(|key, item| !(item.is_null() && is_of_another_form(key)));
        self.changed |= object.len() < before;
    }

    fn spell_out_aliases(
        &mut self,
        id: RuleId,
        rule: &Rule,
        object: &mut Map<String, Value>,
        path: &Path<'_>,
    ) {
        let unknown: Vec<String> =
            object.keys().filter(|key| rule.entry(key).is_none()).cloned().collect();
        for key in unknown {
            match self.aliases.meaning(id, &key) {
                Some(Meaning::Field(field))
                    if rule.property(field).is_some() && !object.contains_key(field) =>
                {
                    let item = object.remove(&key).unwrap_or_default();
                    object.insert(field.clone(), item);
                    self.changed = true;
                }
                Some(_) => {}
                None => {
                    let mut aliases = std::mem::take(&mut self.aliases);
                    aliases
                        .ask(id, &key, || self.key_question(id, rule, &key, &object[&key], path));
                    self.aliases = aliases;
                }
            }
        }
    }

    /// Whether `value` is a way of leaving an optional property out.
    fn means_omitted(&mut self, property: &Property, value: &Value, path: &Path<'_>) -> bool {
        let (rules, id) = (self.rules, property.rule);
        let change = match value.as_str() {
            _ if property.required => return false,
            None if value.is_null() => {
                let is_meant = rules.fits(id, value)
                    && (property.null_is_a_value || !self.settings.is_example);
                self.changed |= !is_meant;
                return !is_meant;
            }
            Some("null") if !rules.fits(id, value) && !property.null_is_a_value => {
                "read \"null\" as omitted"
            }
            Some("") if rules.is_never_empty(id, self.refused) => "read an empty string as omitted",
            _ => return false,
        };
        self.settings.repairs && self.may_repair(id, value, path, change)
    }

    /// Serde names the field only if the value suits it, so the value's repairs are offered too.
    pub fn key_question(
        &self,
        id: RuleId,
        rule: &Rule,
        key: &str,
        item: &Value,
        path: &Path<'_>,
    ) -> Question {
        let mut values = vec![item.clone()];
        for property in
            rule.properties.iter().filter(|property| !self.rules.fits(property.rule, item))
        {
            let fixed = match self.rules.fix(property.rule, item, self.settings.max_depth) {
                Some(Fix::Replace(fixed, _)) => fixed,
                Some(Fix::Wrap) => Value::Array(Vec::new()),
                None => continue,
            };
            if !values.contains(&fixed) {
                values.push(fixed);
            }
        }
        Question { rule: id, name: key.to_owned(), place: path.place(), values }
    }

    /// Whether it is settled that the value is not an alias of an enum's variant.
    fn is_no_variant(&mut self, id: RuleId, value: &Value, path: &Path<'_>) -> bool {
        let listed =
            self.rules.taking(id, JsonType::String).find(|(_, rule)| rule.choices.is_some());
        let (Some((id, rule)), Some(name)) = (listed, value.as_str()) else { return true };
        // Serde does not say which variant an alias is, and it may be one that a constraint rules out.
        if !rule.choices.iter().flatten().all(|choice| self.rules.fits(id, choice)) {
            return true;
        }
        let meaning = self.aliases.meaning(id, name).cloned();
        if meaning.is_none() {
            let question = || Question {
                rule: id,
                name: name.to_owned(),
                place: path.place(),
                values: Vec::new(),
            };
            self.aliases.ask(id, name, question);
        }
        meaning == Some(Meaning::Unknown)
    }
}
