//! What a schema asks of one value, in a form that is quick to check.

use std::cmp::Ordering;

use regex_lite::Regex;
use serde_json::Value;

use super::number::{Decimal, Number};

/// The index of a rule in its [`Rules`](super::Rules).
pub(super) type RuleId = usize;

/// The rule that admits everything.
pub(super) const ANY: RuleId = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum JsonType {
    Null,
    Boolean,
    Integer,
    Number,
    String,
    Array,
    Object,
}

#[derive(Debug, Default)]
pub(super) struct Rule {
    pub kind: Option<JsonType>,
    pub choices: Option<Vec<Value>>,
    pub lower: Option<Bound>,
    pub upper: Option<Bound>,
    /// The bounds of the Rust type, which only matter to a value beyond them.
    pub width: Option<(Number, Number)>,
    pub multiple_of: Option<Number>,
    pub characters: Count,
    pub pattern: Option<Regex>,
    /// The format of a string. It is not checked, but says what the type wants.
    pub format: Option<String>,
    pub item_count: Count,
    pub unique_items: bool,
    pub leading_items: Vec<RuleId>,
    pub items: RuleId,
    pub key_count: Count,
    pub properties: Vec<Property>,
    pub patterned_keys: Vec<(Regex, RuleId)>,
    /// The rule for the values of all other keys; `None` if there may be none.
    pub other_keys: Option<RuleId>,
    pub conditions: Vec<Condition>,
}

#[derive(Debug)]
pub(super) struct Property {
    pub key: String,
    pub rule: RuleId,
    pub required: bool,
    /// Whether `null` says something other than leaving the key out.
    pub null_is_a_value: bool,
}

/// The rarer keywords, each with its own words for a value that breaks it.
#[derive(Debug)]
pub(super) struct Condition {
    pub test: Test,
    pub wording: String,
}

#[derive(Debug)]
pub(super) enum Test {
    Either { when: RuleId, then: RuleId, otherwise: RuleId },
    Contains(RuleId, Count),
    Keys(RuleId),
    Together(String, Vec<String>),
}

impl Rule {
    /// Whether this rule is about values of that kind, whatever else it asks.
    pub fn takes(&self, kind: JsonType) -> bool {
        self.kind
            .is_none_or(|own| own == kind || (own == JsonType::Number && kind == JsonType::Integer))
    }

    /// Whether a scalar meets everything but the conditions.
    pub fn admits(&self, scalar: Scalar<'_>) -> bool {
        self.takes(scalar.kind())
            && self.choices.as_ref().is_none_or(|choices| {
                choices.iter().any(|choice| Scalar::of(choice) == Some(scalar))
            })
            && match scalar {
                Scalar::Number(number) => self.admits_number(number),
                Scalar::String(text) => {
                    self.characters.admits_text(text)
                        && self.pattern.as_ref().is_none_or(|pattern| pattern.is_match(text))
                        && self.admits_decimal(text)
                }
                Scalar::Null | Scalar::Boolean(_) => true,
            }
    }

    fn admits_number(&self, number: Number) -> bool {
        self.is_within_bounds(|limit| number.partial_cmp(&limit))
            && self.multiple_of.is_none_or(|step| number.is_multiple_of(step))
            && self.has_room_for(number)
    }

    /// A type that takes a number in a string too is held to the same bounds in both forms.
    fn admits_decimal(&self, text: &str) -> bool {
        !self.bounds_a_decimal()
            || Decimal::parse(text)
                .is_none_or(|decimal| self.is_within_bounds(|limit| decimal.compare(limit)))
    }

    pub fn bounds_a_decimal(&self) -> bool {
        self.kind == Some(JsonType::String) && (self.lower.is_some() || self.upper.is_some())
    }

    fn is_within_bounds(&self, compare: impl Fn(Number) -> Option<Ordering>) -> bool {
        let holds = |bound: Bound, side| match compare(bound.limit) {
            Some(Ordering::Equal) => bound.inclusive,
            order => order == Some(side),
        };
        self.lower.is_none_or(|bound| holds(bound, Ordering::Greater))
            && self.upper.is_none_or(|bound| holds(bound, Ordering::Less))
    }

    pub fn has_room_for(&self, number: Number) -> bool {
        self.width.is_none_or(|(min, max)| min <= number && number <= max)
    }

    pub fn item(&self, index: usize) -> RuleId {
        self.leading_items.get(index).copied().unwrap_or(self.items)
    }

    pub fn property(&self, key: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.key == key)
    }

    /// The first rule for the value under `key`; `None` if the key does not belong.
    pub fn entry(&self, key: &str) -> Option<RuleId> {
        self.entries(key).next()
    }

    /// All rules for the value under `key`: its property's and those of the patterns that match it.
    pub fn entries(&self, key: &str) -> impl Iterator<Item = RuleId> {
        let patterned = self.patterned_keys.iter().filter(|(pattern, _)| pattern.is_match(key));
        let own = self.property(key).map(|property| property.rule);
        let mut named = own.into_iter().chain(patterned.map(|(_, id)| *id));
        named.next().or(self.other_keys).into_iter().chain(named)
    }

    /// Whether a key can fall under more than one rule.
    pub fn has_overlapping_keys(&self) -> bool {
        self.patterned_keys.len() + usize::from(!self.properties.is_empty()) > 1
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Bound {
    pub limit: Number,
    pub inclusive: bool,
}

/// How many characters, items or keys there may be.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Count {
    pub min: usize,
    pub max: Option<usize>,
}

impl Count {
    pub fn admits(self, count: usize) -> bool {
        count >= self.min && self.max.is_none_or(|max| count <= max)
    }

    fn admits_text(self, text: &str) -> bool {
        // A character has one to four bytes, which mostly settles it without counting.
        (self.admits(text.len()) && self.admits(text.len().div_ceil(4)))
            || self.admits(text.chars().count())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scalar<'a> {
    Null,
    Boolean(bool),
    Number(Number),
    String(&'a str),
}

impl<'a> Scalar<'a> {
    pub fn of(value: &'a Value) -> Option<Self> {
        match value {
            Value::Null => Some(Self::Null),
            Value::Bool(flag) => Some(Self::Boolean(*flag)),
            Value::Number(_) => Number::of(value).map(Self::Number),
            Value::String(text) => Some(Self::String(text)),
            Value::Array(_) | Value::Object(_) => None,
        }
    }

    fn kind(self) -> JsonType {
        match self {
            Self::Null => JsonType::Null,
            Self::Boolean(_) => JsonType::Boolean,
            Self::Number(Number::Float(float)) if float.fract() != 0.0 => JsonType::Number,
            Self::Number(_) => JsonType::Integer,
            Self::String(_) => JsonType::String,
        }
    }
}

impl JsonType {
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
            _ => Scalar::of(value).map_or(Self::Number, Scalar::kind),
        }
    }
}
