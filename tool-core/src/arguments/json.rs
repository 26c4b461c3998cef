//! Parsed arguments.

use std::borrow::Cow;
use std::fmt;

use serde::ser::Error;
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::number::Number;

/// A JSON value that borrows its strings from the text, which makes it several times quicker to
/// build than a [`Value`].
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Json<'a> {
    #[default]
    Null,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    /// A number as it was written, where it may have more digits than the above can hold.
    Digits(Box<str>),
    String(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    /// An array that a repair made of one string, which may have been meant as several items.
    Wrapped(Box<[Json<'a>; 1]>),
    Object(Vec<Member<'a>>),
}

pub(super) type Member<'a> = (Cow<'a, str>, Json<'a>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum JsonType {
    Null,
    Boolean,
    Integer,
    Number,
    String,
    Array,
    Object,
}

impl<'a> Json<'a> {
    #[inline]
    pub(super) fn kind(&self) -> JsonType {
        match self {
            Self::Null => JsonType::Null,
            Self::Boolean(_) => JsonType::Boolean,
            Self::Integer(_) => JsonType::Integer,
            Self::Float(_) | Self::Digits(_) => match self.as_number() {
                Some(Number::Float(float)) if float.fract() != 0.0 => JsonType::Number,
                _ => JsonType::Integer,
            },
            Self::String(_) => JsonType::String,
            Self::Array(_) | Self::Wrapped(_) => JsonType::Array,
            Self::Object(_) => JsonType::Object,
        }
    }

    #[inline]
    pub(super) fn is_scalar(&self) -> bool {
        !matches!(self, Self::Array(_) | Self::Wrapped(_) | Self::Object(_))
    }

    #[inline]
    pub(super) fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    #[inline]
    pub(super) fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    #[inline]
    pub(super) fn as_number(&self) -> Option<Number> {
        match self {
            Self::Integer(whole) => Some(Number::Whole((*whole).into())),
            Self::Float(float) => Some(Number::Float(*float)),
            Self::Digits(digits) => Number::parse(digits),
            _ => None,
        }
    }

    /// The integer that a float such as `5.0` stands for. From 2^51 on, parsing may have rounded
    /// it to another.
    pub(super) fn as_whole_float(&self) -> Option<i64> {
        match self.as_number()? {
            number @ Number::Float(float) if float.abs() < 2_f64.powi(51) => {
                number.as_whole()?.try_into().ok()
            }
            _ => None,
        }
    }

    /// The items of an array; none for any other value.
    #[inline]
    pub(super) fn items(&self) -> &[Self] {
        match self {
            Self::Array(items) => items,
            Self::Wrapped(item) => &**item,
            _ => &[],
        }
    }

    pub(super) fn items_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Array(items) => items,
            Self::Wrapped(item) => &mut **item,
            _ => &mut [],
        }
    }

    /// The members of an object; none for any other value.
    #[inline]
    pub(super) fn members(&self) -> &[Member<'a>] {
        if let Self::Object(members) = self { members } else { &[] }
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.members().iter().map(|(key, _)| &**key)
    }

    #[inline]
    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        self.members().iter().find(|(own, _)| own == key).map(|(_, value)| value)
    }

    /// Renames a key of an object, unless it has both. Says whether it did.
    pub(super) fn rename(&mut self, from: &str, to: &str) -> bool {
        let is_free = self.get(to).is_none();
        let Self::Object(members) = self else { return false };
        let member = members.iter_mut().find(|(key, _)| is_free && key == from);
        member.map(|(key, _)| *key = to.to_owned().into()).is_some()
    }

    /// Whether JSON Schema holds the two equal.
    pub(super) fn equals(&self, other: &Self) -> bool {
        match (self.as_number(), other.as_number()) {
            (None, None) if self.is_scalar() || other.is_scalar() => self == other,
            (None, None) => self.canonical() == other.canonical(),
            (ours, theirs) => ours == theirs,
        }
    }

    /// A value that is equal to another where JSON Schema says so, as `1.0` is to `1`.
    pub(super) fn canonical(&self) -> Value {
        match self {
            Self::Object(members) => {
                members.iter().map(|(key, value)| (&**key, value.canonical())).collect()
            }
            Self::Array(_) | Self::Wrapped(_) => self.items().iter().map(Self::canonical).collect(),
            _ => match self.as_whole_float() {
                Some(whole) => whole.into(),
                None => self.to_string().parse().unwrap_or_default(),
            },
        }
    }

    pub(super) fn into_owned(self) -> Json<'static> {
        let owned = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
        match self {
            Self::Null => Json::Null,
            Self::Boolean(flag) => Json::Boolean(flag),
            Self::Integer(whole) => Json::Integer(whole),
            Self::Float(float) => Json::Float(float),
            Self::Digits(digits) => Json::Digits(digits),
            Self::String(text) => Json::String(owned(text)),
            Self::Array(items) => Json::Array(items.into_iter().map(Self::into_owned).collect()),
            Self::Wrapped(item) => Json::Wrapped(Box::new(item.map(Self::into_owned))),
            Self::Object(members) => Json::Object(
                members.into_iter().map(|(key, value)| (owned(key), value.into_owned())).collect(),
            ),
        }
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Boolean(flag) => flag.serialize(serializer),
            Self::Integer(whole) => whole.serialize(serializer),
            Self::Float(float) => float.serialize(serializer),
            Self::Digits(digits) => match (digits.parse(), digits.parse()) {
                (Ok(whole), _) => serializer.serialize_u128(whole),
                (_, Ok(whole)) => serializer.serialize_i128(whole),
                _ => digits
                    .parse::<serde_json::Number>()
                    .map_err(Error::custom)?
                    .serialize(serializer),
            },
            Self::String(text) => text.serialize(serializer),
            Self::Array(_) | Self::Wrapped(_) => self.items().serialize(serializer),
            Self::Object(members) => {
                serializer.collect_map(members.iter().map(|(key, value)| (key, value)))
            }
        }
    }
}

impl fmt::Display for Json<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}
