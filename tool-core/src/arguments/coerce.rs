//! What a value that does not fit its rule could have meant.

use serde_json::Value;

use super::rule::{JsonType, Rule, RuleId, Scalar};
use super::{Rules, text};

pub(super) const JSON_IN_STRING: &str = "read the JSON inside a string";

pub(super) enum Fix {
    /// The new value, and the words for the change.
    Replace(Value, &'static str),
    /// Make the value the only item of an array.
    Wrap,
}

impl Rules {
    /// Whether a scalar is admitted, or an array or object is at least of the right kind.
    pub(super) fn fits(&self, id: RuleId, value: &Value) -> bool {
        match Scalar::of(value) {
            Some(scalar) => self.alternatives(id).any(|(_, rule)| rule.admits(scalar)),
            None => self.taking(id, JsonType::of(value)).next().is_some(),
        }
    }

    /// The one repair for a value that does not fit. Where two would do, there is none.
    pub(super) fn fix(&self, id: RuleId, value: &Value, levels_left: usize) -> Option<Fix> {
        let mut coercions = self.coercions(id, value, levels_left);
        if coercions.len() > 1 {
            coercions.retain(|(coerced, _)| self.fits(id, coerced));
        }
        if let Some((coerced, change)) = coercions.pop() {
            return coercions
                .iter()
                .all(|(other, _)| *other == coerced)
                .then_some(Fix::Replace(coerced, change));
        }
        // A value that may mean "no items", or that is a broken array, is not wrapped.
        let no_item = match value {
            Value::String(text) => {
                matches!(text.trim(), "" | "null" | "{}") || text.trim_start().starts_with('[')
            }
            Value::Object(object) => object.is_empty(),
            other => other.is_null(),
        };
        let is_item = |items| {
            self.fits(items, value)
                || self
                    .coercions(items, value, levels_left.saturating_sub(1))
                    .iter()
                    .any(|(coerced, _)| self.fits(items, coerced))
        };
        let mut lists =
            self.taking(id, JsonType::Array).filter(|(_, rule)| rule.leading_items.is_empty());
        let wraps = !no_item
            && !self.is_out_of_bounds(id, value)
            && lists.any(|(_, list)| is_item(list.items));
        wraps.then_some(Fix::Wrap)
    }

    /// Whether `""` can only be a model's way of leaving the value out. A type that takes free text
    /// may mean something by it. Whether it is a date or the like, only the type's refusal tells.
    pub(super) fn is_never_empty(&self, id: RuleId, type_refused: bool) -> bool {
        let takes_numbers = self.taking(id, JsonType::Integer).any(|(_, rule)| rule.kind.is_some());
        self.taking(id, JsonType::String).all(|(_, rule)| {
            let is_no_free_text = takes_numbers || rule.choices.is_some() || rule.format.is_some();
            (is_no_free_text && !rule.admits(Scalar::String("")))
                || (rule.format.is_some() && type_refused)
        })
    }

    /// Whether the value is of a kind that is wanted, and so only breaks a constraint.
    fn is_out_of_bounds(&self, id: RuleId, value: &Value) -> bool {
        self.taking(id, JsonType::of(value)).any(|(_, rule)| rule.choices.is_none())
    }

    /// What the value could stand for, under each alternative.
    fn coercions(
        &self,
        id: RuleId,
        value: &Value,
        levels_left: usize,
    ) -> Vec<(Value, &'static str)> {
        if self.is_out_of_bounds(id, value) {
            return Vec::new();
        }
        let parsed = value
            .as_str()
            .filter(|json| !text::is_huge(json))
            .and_then(|json| text::parse(json, levels_left).ok());
        let coerce = |rule: &Rule| match (rule.kind?, value, &parsed) {
            (JsonType::String, Value::String(text), _) => {
                Some((sole_variant(rule, text)?, "corrected the letter case"))
            }
            (JsonType::String, Value::Number(number), _) if !number.is_f64() => {
                Some((number.to_string().into(), "read an integer as a string"))
            }
            (JsonType::Boolean, Value::String(text), _) => Some((
                text.trim().to_ascii_lowercase().parse::<bool>().ok()?.into(),
                "read a string as a boolean",
            )),
            (JsonType::Integer | JsonType::Number, _, Some(number))
                if number.is_number() && rule.takes(JsonType::of(number)) =>
            {
                Some((number.clone(), "read a string as a number"))
            }
            (kind @ (JsonType::Array | JsonType::Object | JsonType::Null), _, Some(json))
                if JsonType::of(json) == kind =>
            {
                Some((json.clone(), JSON_IN_STRING))
            }
            _ => None,
        };
        self.alternatives(id).filter_map(|(_, rule)| coerce(rule)).collect()
    }
}

/// The only choice that differs from `text` in letter case alone.
fn sole_variant(rule: &Rule, text: &str) -> Option<Value> {
    let choices = rule.choices.as_ref()?;
    let text = text.to_lowercase();
    let mut alike = choices
        .iter()
        .filter(|choice| choice.as_str().is_some_and(|choice| choice.to_lowercase() == text));
    alike.next().filter(|_| alike.next().is_none()).cloned()
}

/// The integer that a float such as `5.0` stands for. From 2^51 on, parsing may have
/// rounded it to another.
#[expect(clippy::cast_possible_truncation, reason = "the float is whole and small enough")]
pub(super) fn whole_float(value: &Value) -> Option<Value> {
    let float = value.as_f64().filter(|_| value.is_f64())?;
    (float.fract() == 0.0 && float.abs() < 2_f64.powi(51)).then(|| (float as i64).into())
}
