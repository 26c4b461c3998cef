//! Refuses huge arguments at their first mismatch, without building them.
//!
//! Repairs and the full check work on parsed values, which take dozens of times the room of their
//! text. Where this pass cannot tell, as between two forms of an object, it lets the value through.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::path::Path;
use super::rule::{ANY, JsonType, Rule, RuleId, Scalar};
use super::text::{self, MAX_REPAIRED_VALUES};
use super::{Decoder, Settings, explain};

/// How `serde_json` hands over a number if some crate has turned on its `arbitrary_precision`.
const NUMBER_KEY: &str = "$serde_json::private::Number";

#[cold]
pub(super) fn screen(decoder: &Decoder, json: &str, settings: Settings<'_>) -> Result<(), String> {
    text::scan(json, settings.max_depth)?;
    let mut parser = serde_json::Deserializer::from_str(json);
    parser.disable_recursion_limit();
    let ignored_keys = settings.ignored_keys;
    let root = Screen { decoder, ignored_keys, id: decoder.rules.root, path: Path::Root };
    root.deserialize(&mut parser).and_then(|()| parser.end()).map_err(|error| {
        if !error.is_data() {
            return text::explain(json, &error);
        }
        format!(
            "{}. Arguments of more than {MAX_REPAIRED_VALUES} values are not repaired, and only their first problem is named; fix it, or send less in one call",
            text::reason(&error)
        )
    })
}

#[derive(Clone, Copy)]
struct Screen<'a> {
    decoder: &'a Decoder,
    ignored_keys: &'a [String],
    id: RuleId,
    path: Path<'a>,
}

impl<'a> Screen<'a> {
    fn scalar<E: Error>(self, value: &Value) -> Result<(), E> {
        let rules = &self.decoder.rules;
        if rules.fits(self.id, value) {
            return Ok(());
        }
        Err(refusal(&self.path, &explain::mismatch(rules, self.id, value)))
    }

    /// The rule for an array or an object. If several could apply, it admits anything.
    fn container<E: Error>(self, kind: JsonType) -> Result<&'a Rule, E> {
        let rules = &self.decoder.rules;
        let mut forms = rules.taking(self.id, kind);
        match (forms.next(), forms.next()) {
            (Some((_, rule)), None) => Ok(rule),
            (Some(_), Some(_)) => Ok(rules.rule(ANY)),
            (None, _) => Err(self.unexpected(explain::noun(kind))),
        }
    }

    fn unexpected<E: Error>(self, found: &str) -> E {
        let expected = explain::expectation(&self.decoder.rules, self.id, &Value::Null);
        refusal(&self.path, &format!("expected {expected}, got {found}"))
    }

    /// The key that `key` stands for, or `None` if it is to be dropped.
    fn real_key<'k>(self, rule: &Rule, key: &'k str) -> Option<&'k str>
    where
        'a: 'k,
    {
        if !matches!(self.path, Path::Root) || rule.property(key).is_some() {
            return Some(key);
        }
        let mut aliases = self.decoder.aliases.iter();
        match aliases.find(|(alias, _)| alias == key) {
            Some((_, real)) => Some(real),
            None => (!self.ignored_keys.iter().any(|ignored| ignored == key)).then_some(key),
        }
    }
}

fn refusal<E: Error>(path: &Path<'_>, wording: &str) -> E {
    match path {
        Path::Root => E::custom(format_args!("arguments: {wording}")),
        _ => E::custom(format_args!("{}: {wording}", path.short_place())),
    }
}

impl<'de> DeserializeSeed<'de> for Screen<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        if self.id == ANY {
            return parser.deserialize_ignored_any(IgnoredAny).map(drop);
        }
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Screen<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON")
    }

    /// `null` may mean that a key is left out.
    fn visit_unit<E: Error>(self) -> Result<(), E> {
        if matches!(self.path, Path::Key(..)) { Ok(()) } else { self.scalar(&Value::Null) }
    }

    fn visit_bool<E: Error>(self, flag: bool) -> Result<(), E> {
        self.scalar(&flag.into())
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<(), E> {
        self.scalar(&number.into())
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<(), E> {
        self.scalar(&number.into())
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<(), E> {
        self.scalar(&number.into())
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        let mut forms = self.decoder.rules.alternatives(self.id);
        if forms.any(|(_, rule)| rule.admits(Scalar::String(text))) {
            return Ok(());
        }
        self.scalar(&text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let rule = self.container(JsonType::Array)?;
        let item =
            |index| Screen { id: rule.item(index), path: Path::Item(&self.path, index), ..self };
        let mut count = 0;
        while items.next_element_seed(item(count))?.is_some() {
            count += 1;
        }
        if rule.item_count.admits(count) {
            return Ok(());
        }
        Err(self.unexpected(&format!("an array of {}", explain::plural(count, "item"))))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let mut next_key = members.next_key::<String>()?;
        if next_key.as_deref() == Some(NUMBER_KEY) {
            return members.next_value::<IgnoredAny>().map(drop);
        }
        let (rules, rule) = (&self.decoder.rules, self.container(JsonType::Object)?);
        let mut missing: Vec<_> = rule.properties.iter().filter(|known| known.required).collect();
        while let Some(key) = next_key {
            let path = Path::Key(&self.path, &key);
            let real = self.real_key(rule, &key);
            missing.retain(|property| Some(property.key.as_str()) != real);
            let Some(id) = real.map_or(Some(ANY), |real| rule.entry(real)) else {
                let object = Map::from_iter([(key.clone(), Value::Null)]);
                return Err(refusal(&path, &explain::unknown_key(rules, rule, &object, &key)));
            };
            members.next_value_seed(Screen { id, path, ..self })?;
            next_key = members.next_key()?;
        }
        missing.first().map_or(Ok(()), |property| {
            let path = Path::Key(&self.path, &property.key);
            Err(refusal(&path, &explain::missing(rules, property.rule)))
        })
    }
}
