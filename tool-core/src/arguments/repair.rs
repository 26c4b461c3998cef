//! Changes that make arguments fit the rules and cannot lose or invent meaning.

use serde_json::{Map, Value};

use super::aliases::{Aliases, Meaning, Question};
use super::check::Check;
use super::path::Path;
use super::rule::{Id, Kind, Rule, Scalar};
use super::{Rules, Settings, text};
use crate::Repair;

const MAX_LISTED: usize = 1000;

/// One walk over the arguments. It also does what is no repair, and so is done with repairs off:
/// it spells aliases out, drops a `null` that means omitted, and writes `5.0` as `5`.
pub(super) struct Mender<'a> {
    pub rules: &'a Rules,
    pub settings: Settings,
    /// Whether serde refused the arguments as they came. If not, `5.0` can stay.
    pub refused: bool,
    pub aliases: Aliases,
    pub repairs: Vec<Repair>,
    pub changed: bool,
}

enum Fix {
    Replace(Value, &'static str),
    Wrap,
}

impl Mender<'_> {
    pub fn note(&mut self, path: &Path<'_>, change: &'static str) {
        self.changed = true;
        if self.settings.repairs && self.repairs.len() < MAX_LISTED {
            self.repairs.push(Repair { path: path.short_place().to_string(), change });
        }
    }

    pub fn value(&mut self, id: Id, value: &mut Value, path: &Path<'_>, depth: usize) {
        if !self.fits(id, value) && self.is_no_variant(id, value, path) && self.settings.repairs {
            match self.fix(id, value, depth) {
                Some(Fix::Replace(fixed, change)) => {
                    *value = fixed;
                    self.note(path, change);
                }
                // `[1, 2]` for a matrix could be a row as well as a column.
                Some(Fix::Wrap) if !matches!(path, Path::Item(..)) => {
                    *value = Value::Array(vec![value.take()]);
                    self.note(path, "put a single value into an array");
                }
                _ => {}
            }
        }
        if self.refused
            && let Some(whole) = whole_float(value)
            && self.rules.taking(id, Kind::Number).next().is_none()
            && self.rules.taking(id, Kind::Integer).next().is_some()
        {
            *value = whole;
            self.note(path, "read a whole number as an integer");
        }
        if Scalar::of(value).is_some() || depth >= self.settings.max_depth {
            return;
        }
        match (Check::new(self.rules, &self.aliases).intended(id, value), value) {
            (Some((_, rule)), Value::Array(items)) => {
                let step = if rule.leading_items.is_empty() { Path::Item } else { Path::Position };
                for (index, item) in items.iter_mut().enumerate() {
                    self.value(rule.item(index), item, &step(path, index), depth + 1);
                }
            }
            (Some((id, rule)), Value::Object(object)) => {
                self.object(id, rule, object, path, depth + 1);
            }
            _ => {}
        }
    }

    fn object(
        &mut self,
        id: Id,
        rule: &Rule,
        object: &mut Map<String, Value>,
        path: &Path<'_>,
        depth: usize,
    ) {
        let strangers: Vec<String> =
            object.keys().filter(|key| rule.entry(key).is_none()).cloned().collect();
        for key in strangers {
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
        object.retain(|key, item| {
            let Some(id) = rule.entry(key) else { return true };
            let path = Path::Key(path, key);
            if rule.property(key).is_some_and(|it| !it.required) && !self.fits(id, item) {
                if item.is_null() {
                    self.changed = true;
                    return false;
                }
                if *item == "null" && self.settings.repairs {
                    self.note(&path, "read \"null\" as omitted");
                    return false;
                }
            }
            self.value(id, item, &path, depth);
            true
        });
    }

    /// Serde names the field only if the value suits it, so the value's repairs are offered too.
    pub fn key_question(
        &self,
        id: Id,
        rule: &Rule,
        key: &str,
        item: &Value,
        path: &Path<'_>,
    ) -> Question {
        let mut values = vec![item.clone()];
        for property in rule.properties.iter().filter(|it| !self.fits(it.rule, item)) {
            let fixed = match self.fix(property.rule, item, 0) {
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

    /// Whether a scalar is admitted, or an array or object is at least of the right kind.
    fn fits(&self, id: Id, value: &Value) -> bool {
        match Scalar::of(value) {
            Some(scalar) => self.rules.alternatives(id).any(|(_, rule)| rule.admits(scalar)),
            None => self.rules.taking(id, Kind::of(value)).next().is_some(),
        }
    }

    /// Whether it is settled that the value is not an alias of an enum's variant.
    fn is_no_variant(&mut self, id: Id, value: &Value, path: &Path<'_>) -> bool {
        let listed = self.rules.taking(id, Kind::String).find(|(_, rule)| rule.choices.is_some());
        let (Some((id, rule)), Some(name)) = (listed, value.as_str()) else { return true };
        // Serde does not say which variant an alias is, and it may be one that a constraint rules out.
        if !rule.choices.iter().flatten().all(|choice| self.fits(id, choice)) {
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

    /// The one repair for a value that does not fit. Where two would do, there is none.
    fn fix(&self, id: Id, value: &Value, depth: usize) -> Option<Fix> {
        let mut readings = self.readings(id, value, depth);
        if readings.len() > 1 {
            readings.retain(|(reading, _)| self.fits(id, reading));
        }
        if let Some((reading, change)) = readings.pop() {
            return readings
                .iter()
                .all(|(other, _)| *other == reading)
                .then_some(Fix::Replace(reading, change));
        }
        // What may stand for nothing is no item, and neither is a broken array.
        let no_item = match value {
            Value::String(text) => {
                matches!(text.trim(), "" | "null" | "{}") || text.trim_start().starts_with('[')
            }
            Value::Object(object) => object.is_empty(),
            other => other.is_null(),
        };
        let is_item = |items| {
            self.fits(items, value)
                || self.readings(items, value, depth + 1).iter().any(|(it, _)| self.fits(items, it))
        };
        let mut lists =
            self.rules.taking(id, Kind::Array).filter(|(_, rule)| rule.leading_items.is_empty());
        let wraps =
            !no_item && !self.is_out_of_bounds(id, value) && lists.any(|(_, it)| is_item(it.items));
        wraps.then_some(Fix::Wrap)
    }

    /// Whether the value is of a kind that is wanted, and so only breaks a constraint.
    fn is_out_of_bounds(&self, id: Id, value: &Value) -> bool {
        self.rules.taking(id, Kind::of(value)).any(|(_, rule)| rule.choices.is_none())
    }

    /// What the value could stand for, under each alternative.
    fn readings(&self, id: Id, value: &Value, depth: usize) -> Vec<(Value, &'static str)> {
        if self.is_out_of_bounds(id, value) {
            return Vec::new();
        }
        let parsed = value
            .as_str()
            .and_then(|it| text::parse(it, self.settings.max_depth.saturating_sub(depth)).ok());
        let reading = |rule: &Rule| match (rule.kind?, value, &parsed) {
            (Kind::String, Value::String(text), _) => {
                Some((sole_variant(rule, text)?, "corrected the letter case"))
            }
            (Kind::String, Value::Number(number), _) if !number.is_f64() => {
                Some((number.to_string().into(), "read an integer as a string"))
            }
            (Kind::Boolean, Value::String(text), _) => Some((
                text.trim().to_ascii_lowercase().parse::<bool>().ok()?.into(),
                "read a string as a boolean",
            )),
            (Kind::Integer | Kind::Number, _, Some(number))
                if number.is_number() && rule.takes(Kind::of(number)) =>
            {
                Some((number.clone(), "read a string as a number"))
            }
            (kind @ (Kind::Array | Kind::Object | Kind::Null), _, Some(json))
                if Kind::of(json) == kind =>
            {
                Some((json.clone(), "read the JSON inside a string"))
            }
            _ => None,
        };
        self.rules.alternatives(id).filter_map(|(_, rule)| reading(rule)).collect()
    }
}

/// The only choice that differs from `text` in letter case alone.
fn sole_variant(rule: &Rule, text: &str) -> Option<Value> {
    let choices = rule.choices.as_ref()?;
    let text = text.to_lowercase();
    let mut alike =
        choices.iter().filter(|choice| choice.as_str().is_some_and(|it| it.to_lowercase() == text));
    alike.next().filter(|_| alike.next().is_none()).cloned()
}

/// The integer that a float such as `5.0` stands for. From 2^51 on, parsing may have
/// rounded it to another.
#[expect(clippy::cast_possible_truncation, reason = "the float is whole and small enough")]
fn whole_float(value: &Value) -> Option<Value> {
    let float = value.as_f64().filter(|_| value.is_f64())?;
    (float.fract() == 0.0 && float.abs() < 2_f64.powi(51)).then(|| (float as i64).into())
}
