//! Changes that make arguments fit the rules and cannot lose or invent meaning.

use std::mem::take;

use super::check::Check;
use super::coerce::{Fix, Misfit};
use super::json::{Json, JsonType};
use super::parse::{Parser, escape_line_breaks, too_deep};
use super::path::Path;
use super::rule::{Property, Rule, RuleId, Rules};
use super::settings::Settings;
use crate::Repair;
use crate::schema::Origin;

const MAX_LISTED: usize = 1000;

/// Walks over the arguments and repairs them. It also does what is no repair, and so is done with
/// repairs off: it spells aliases out, drops a `null` that means omitted, and writes `5.0` as `5`.
pub(super) struct Repairer<'a> {
    pub rules: &'a Rules,
    pub settings: Settings<'a>,
    pub parser: Parser,
    pub repairs: Vec<Repair>,
    pub changed: bool,
}

/// Where a value is.
#[derive(Clone, Copy)]
struct At<'a> {
    path: &'a Path<'a>,
    /// How many arrays and objects are around it.
    depth: usize,
    /// Whether the nearest of them is an array of items that are all alike.
    is_in_list: bool,
}

impl<'a> Repairer<'a> {
    pub fn new(rules: &'a Rules, settings: Settings<'a>, parser: Parser) -> Self {
        Self { rules, settings, parser, repairs: Vec::new(), changed: false }
    }

    /// Fails only if the repairs take the arguments past the limit of nesting.
    pub fn repair(&mut self, arguments: &mut Json<'_>) -> Result<(), String> {
        self.value(
            self.rules.root,
            arguments,
            At { path: &Path::Root, depth: 0, is_in_list: false },
        )
    }

    pub fn note(&mut self, path: &Path<'_>, change: &'static str) {
        self.changed = true;
        if self.settings.repairs && self.repairs.len() < MAX_LISTED {
            self.repairs.push(Repair { path: path.place().to_string(), change: change.into() });
        }
    }

    fn value(&mut self, id: RuleId, value: &mut Json<'_>, at: At<'_>) -> Result<(), String> {
        let rules = self.rules;
        let mut aliases = rules.rule(id).value_aliases.iter();
        if let Some((_, real)) = aliases.find(|(alias, _)| value.as_str() == Some(alias)) {
            (*value, self.changed) = (Json::String(real.clone().into()), true);
        }
        if self.settings.repairs && !rules.fits(id, value) {
            self.coerce(id, value, at);
        }
        if let Some(whole) = rules.as_integer(id, value)
            && rules.origin == Origin::RustType
        {
            *value = Json::Integer(whole);
            self.note(at.path, "read a whole number as an integer");
        }
        if value.is_scalar() {
            return Ok(());
        }
        let depth = at.depth + 1;
        if depth > self.settings.max_depth {
            return Err(too_deep(self.settings.max_depth));
        }
        let Some((_, rule)) = Check::before_repair(rules).intended(id, value) else {
            return Ok(());
        };
        let is_in_list = rule.leading_items.is_empty();
        for (index, item) in value.items_mut().iter_mut().enumerate() {
            let path = &Path::Item(at.path, index);
            self.value(rule.item(index), item, At { path, depth, is_in_list })?;
        }
        self.members(id, rule, value, At { depth, ..at })
    }

    fn coerce(&mut self, id: RuleId, value: &mut Json<'_>, at: At<'_>) {
        let escaped = value.as_str().and_then(escape_line_breaks);
        let text = escaped.as_deref().or(value.as_str());
        let parsed = text.and_then(|text| self.parser.parse(text, at.depth).ok());
        let fix = Misfit { rules: self.rules, value, parsed }.fix(id);
        match fix {
            Some(Fix::Replace(fixed, change)) => {
                *value = fixed;
                self.note(at.path, change);
            }
            // `[1, 2]` for a matrix could be a row as well as a column.
            Some(Fix::Wrap) if !at.is_in_list => {
                let is_separator = |c: char| c.is_whitespace() || ",;|".contains(c);
                let may_be_split = self.rules.origin == Origin::RustType
                    && value.as_str().is_some_and(|text| text.contains(is_separator));
                let item = [take(value)];
                *value = if may_be_split {
                    Json::Wrapped(item.into())
                } else {
                    Json::Array(item.into())
                };
                self.note(at.path, "put a single value into an array");
            }
            _ => {}
        }
    }

    /// Repairs an object that has the form `rule`, which is one of the alternatives of `id`.
    fn members(
        &mut self,
        id: RuleId,
        rule: &Rule,
        object: &mut Json<'_>,
        at: At<'_>,
    ) -> Result<(), String> {
        for property in &rule.properties {
            for alias in &property.aliases {
                self.changed |= object.rename(alias, &property.key);
            }
        }
        let Json::Object(members) = object else { return Ok(()) };
        let (forms, before) = (self.rules.alternatives(id), members.len());
        members.retain(|(key, item)| match rule.property(key) {
            Some(property) => !self.means_omitted(property, item, &Path::Key(at.path, key)),
            // A model sees the keys of all variants of a flattened enum, and may send `null` for the unused.
            None if item.is_null() && rule.entry(key).is_none() => {
                forms.clone().all(|(_, form)| form.property(key).is_none())
            }
            None => true,
        });
        self.changed |= members.len() < before;
        for (key, item) in members {
            if let Some(id) = rule.entry(key) {
                self.value(
                    id,
                    item,
                    At { path: &Path::Key(at.path, key), is_in_list: false, ..at },
                )?;
            }
        }
        Ok(())
    }

    /// Whether `value` is a way of leaving an optional property out.
    fn means_omitted(&mut self, property: &Property, value: &Json<'_>, path: &Path<'_>) -> bool {
        let fits = || self.rules.fits(property.rule, value);
        let change = match value.as_str() {
            _ if property.required => return false,
            None if value.is_null() => {
                return !fits() || (self.settings.is_example && !property.null_is_a_value);
            }
            _ if !self.settings.repairs || fits() => return false,
            Some("null") if !property.null_is_a_value => "read \"null\" as omitted",
            Some("") if !self.takes_free_text(property.rule) => "read an empty string as omitted",
            _ => return false,
        };
        self.note(path, change);
        true
    }

    /// Whether the rule is for text of any kind, where `""` may mean something.
    fn takes_free_text(&self, id: RuleId) -> bool {
        let takes_numbers =
            self.rules.taking(id, JsonType::Integer).any(|(_, rule)| rule.kind.is_some());
        let mut strings = self.rules.taking(id, JsonType::String);
        !takes_numbers && strings.any(|(_, rule)| rule.choices.is_none() && rule.format.is_none())
    }
}
