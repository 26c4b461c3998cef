//! Repairs of the arguments as a whole: takes off what a model put around the object.

use serde_json::{Map, Value};

use super::aliases::{Meaning, answer};
use super::coerce::JSON_IN_STRING;
use super::path::Path;
use super::probe::Probe;
use super::repair::Repairer;
use super::rule::JsonType;
use super::text;

const WRAPPER_KEYS: [&str; 4] = ["input", "arguments", "parameters", "properties"];
const MAX_LAYERS: usize = 4;

impl Repairer<'_> {
    pub fn unwrap(&mut self, json: &str, probe: &Probe<'_>) -> Result<Value, String> {
        if !self.settings.repairs {
            let mut value = text::parse(json, self.settings.max_depth)?;
            self.drop_ignored_keys(&mut value);
            return Ok(value);
        }
        let mut value = self.parse_loosely(json)?;
        for _ in 0..MAX_LAYERS {
            self.drop_ignored_keys(&mut value);
            if let Some(key) = self.wrapper_key(&value, probe) {
                value = value[key].take();
                self.note(&Path::Root, "took the object out of a wrapper key");
            }
            match &value {
                Value::Null => {
                    value = Map::new().into();
                    self.note(&Path::Root, "read nothing as an empty object");
                }
                Value::String(inner)
                    if holds_object(inner) || matches!(inner.trim(), "" | "null") =>
                {
                    value = self.parse_loosely(inner)?;
                    self.note(&Path::Root, JSON_IN_STRING);
                }
                _ => {}
            }
        }
        self.drop_ignored_keys(&mut value);
        Ok(value)
    }

    fn drop_ignored_keys(&mut self, arguments: &mut Value) {
        let Value::Object(object) = arguments else { return };
        let is_parameter = |key| {
            let mut forms = self.rules.alternatives(self.rules.root);
            forms.any(|(id, rule)| {
                rule.property(key).is_some()
                    || matches!(self.aliases.meaning(id, key), Some(Meaning::Field(_)))
            })
        };
        for key in self.settings.ignored_keys.iter().filter(|key| !is_parameter(key)) {
            self.changed |= object.remove(key).is_some();
        }
    }

    fn parse_loosely(&mut self, json: &str) -> Result<Value, String> {
        let fenced =
            text::unfence(json).inspect(|_| self.note(&Path::Root, "removed a Markdown fence"));
        let json = fenced.unwrap_or(json);
        if json.trim().is_empty() {
            Ok(Value::Null)
        } else {
            text::parse(json, self.settings.max_depth)
        }
    }

    /// The object's only key, if it holds another object and is no parameter under any name.
    fn wrapper_key(&self, value: &Value, probe: &Probe<'_>) -> Option<&'static str> {
        let object = value.as_object().filter(|object| object.len() == 1)?;
        let key = WRAPPER_KEYS.into_iter().find(|key| object.contains_key(*key))?;
        let inner = &object[key];
        let is_no_parameter =
            self.rules.taking(self.rules.root, JsonType::Object).all(|(id, rule)| {
                let ask =
                    || answer(&self.key_question(id, rule, key, inner, &Path::Root), value, probe);
                // An open object takes any key, but not without the keys that it requires.
                let lacks_keys = rule.property(key).is_none()
                    && rule.properties.iter().any(|property| property.required);
                (rule.entry(key).is_none() || lacks_keys)
                    && self.aliases.meaning(id, key).cloned().unwrap_or_else(ask)
                        == Meaning::Unknown
            });
        (is_no_parameter && (inner.is_object() || inner.as_str().is_some_and(holds_object)))
            .then_some(key)
    }
}

fn holds_object(text: &str) -> bool {
    text::unfence(text).unwrap_or(text).trim_start().starts_with(['{', '"']) && !text::is_huge(text)
}
