//! What a schema asks of one value, in a form that is quick to check.

use std::cmp::Ordering;
use std::fmt;

use regex_lite::Regex;
use serde_json::Value;

/// The index of a rule in its [`Rules`](super::Rules).
pub(super) type Id = usize;

/// The rule that admits everything.
pub(super) const ANY: Id = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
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
    pub kind: Option<Kind>,
    pub choices: Option<Vec<Value>>,
    pub lower: Option<Bound>,
    pub upper: Option<Bound>,
    /// The bounds of the Rust type, which only matter to a value beyond them.
    pub width: Option<(Number, Number)>,
    pub multiple_of: Option<Number>,
    pub characters: Count,
    pub pattern: Option<Regex>,
    pub item_count: Count,
    pub unique_items: bool,
    pub leading_items: Vec<Id>,
    pub items: Id,
    pub key_count: Count,
    pub properties: Vec<Property>,
    pub patterned_keys: Vec<(Regex, Id)>,
    /// The rule for the values of all other keys; `None` if there may be none.
    pub other_keys: Option<Id>,
    pub conditions: Vec<Condition>,
}

#[derive(Debug)]
pub(super) struct Property {
    pub key: String,
    pub rule: Id,
    pub required: bool,
}

/// The rarer keywords, each with its own words for a value that breaks it.
#[derive(Debug)]
pub(super) struct Condition {
    pub test: Test,
    pub wording: String,
}

#[derive(Debug)]
pub(super) enum Test {
    Either { when: Id, then: Id, otherwise: Id },
    Contains(Id),
    Keys(Id),
    Together(String, Vec<String>),
}

impl Rule {
    /// Whether this rule is about values of that kind, whatever else it asks.
    pub fn takes(&self, kind: Kind) -> bool {
        self.kind.is_none_or(|own| own == kind || (own == Kind::Number && kind == Kind::Integer))
    }

    /// Whether a scalar meets everything but the conditions.
    pub fn admits(&self, scalar: Scalar<'_>) -> bool {
        self.takes(scalar.kind())
            && self
                .choices
                .as_ref()
                .is_none_or(|choices| choices.iter().any(|it| Scalar::of(it) == Some(scalar)))
            && match scalar {
                Scalar::Number(number) => self.admits_number(number),
                Scalar::String(text) => {
                    self.characters.admits_text(text)
                        && self.pattern.as_ref().is_none_or(|it| it.is_match(text))
                }
                Scalar::Null | Scalar::Boolean(_) => true,
            }
    }

    fn admits_number(&self, number: Number) -> bool {
        self.lower.is_none_or(|it| number > it.limit || (it.inclusive && number == it.limit))
            && self.upper.is_none_or(|it| number < it.limit || (it.inclusive && number == it.limit))
            && self.multiple_of.is_none_or(|step| number.is_multiple_of(step))
            && self.has_room_for(number)
    }

    pub fn has_room_for(&self, number: Number) -> bool {
        self.width.is_none_or(|(min, max)| min <= number && number <= max)
    }

    pub fn item(&self, index: usize) -> Id {
        self.leading_items.get(index).copied().unwrap_or(self.items)
    }

    pub fn property(&self, key: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.key == key)
    }

    /// The rule for the value under `key`; `None` if the key does not belong.
    pub fn entry(&self, key: &str) -> Option<Id> {
        let patterned = || self.patterned_keys.iter().find(|(pattern, _)| pattern.is_match(key));
        self.property(key)
            .map(|it| it.rule)
            .or_else(|| patterned().map(|it| it.1))
            .or(self.other_keys)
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

    fn kind(self) -> Kind {
        match self {
            Self::Null => Kind::Null,
            Self::Boolean(_) => Kind::Boolean,
            Self::Number(Number::Float(float)) if float.fract() != 0.0 => Kind::Number,
            Self::Number(_) => Kind::Integer,
            Self::String(_) => Kind::String,
        }
    }
}

impl Kind {
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
            _ => Scalar::of(value).map_or(Self::Number, Scalar::kind),
        }
    }
}

/// A JSON number. Integers compare exactly, even where a float could not tell them apart.
#[derive(Clone, Copy, Debug)]
pub(super) enum Number {
    Whole(i128),
    Float(f64),
}

impl Number {
    pub fn of(value: &Value) -> Option<Self> {
        let number = value.as_number()?;
        number.as_i128().map(Self::Whole).or_else(|| number.as_f64().map(Self::Float))
    }

    #[expect(clippy::cast_precision_loss, reason = "only used beside another float")]
    fn as_float(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Float(float) => float,
        }
    }

    #[expect(clippy::cast_possible_truncation, reason = "the float is whole and small enough")]
    fn as_whole(self) -> Option<i128> {
        match self {
            Self::Whole(whole) => Some(whole),
            Self::Float(float) => {
                (float.fract() == 0.0 && float.abs() < 1e38).then_some(float as i128)
            }
        }
    }

    fn is_multiple_of(self, step: Self) -> bool {
        if let (Self::Whole(whole), Self::Whole(step)) = (self, step) {
            return whole.checked_rem(step) == Some(0);
        }
        // Decimal steps such as 0.01 have no exact float.
        let steps = self.as_float() / step.as_float();
        (steps - steps.round()).abs() <= steps.abs() * 4.0 * f64::EPSILON
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self.as_whole(), other.as_whole()) {
            (Some(ours), Some(theirs)) => ours.partial_cmp(&theirs),
            _ => self.as_float().partial_cmp(&other.as_float()),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(whole) => whole.fmt(f),
            Self::Float(float) if float.abs() >= 1e21 => write!(f, "{float:e}"),
            Self::Float(float) => float.fmt(f),
        }
    }
}
