//! Lets serde decode a type from the tree, as it would from the text.

use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer, MapDeserializer};
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, forward_to_deserialize_any};
use serde_json::Value;

use super::json::{Json, Member};
use super::parse::parse_trusted;
use super::path::Step;
use super::record::Cause;
use super::type_error::TypeError;

/// How `serde_json`'s `RawValue` asks for the text of a value.
const RAW_VALUE_KEY: &str = "$serde_json::private::RawValue";

/// A newtype of this name is given the same value over and over, as a sequence without end.
pub(crate) const REPEATED: &str = "$tool_core::Repeated";

type Result<T> = std::result::Result<T, TypeError>;

/// Parses arguments that have passed the check, as they were sent.
pub(crate) fn parse_checked(json: &str) -> Value {
    parse_trusted(json).to_value()
}

impl Json<'_> {
    pub(crate) fn to_value(&self) -> Value {
        Value::deserialize(self).unwrap_or_default()
    }
}

impl<'de> Deserializer<'de> for &'de Json<'de> {
    type Error = TypeError;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Json::Null => visitor.visit_unit(),
            Json::Boolean(flag) => visitor.visit_bool(*flag),
            Json::Integer(whole @ ..0) => visitor.visit_i64(*whole),
            Json::Integer(whole) => visitor.visit_u64(whole.cast_unsigned()),
            Json::Float(float) => visitor.visit_f64(*float),
            Json::Digits(digits) => number(digits)?.deserialize_any(visitor).map_err(Error::custom),
            Json::String(text) => visitor.visit_borrowed_str(text),
            Json::Array(items) => visit_items(items, visitor),
            // Only a type that asks for a sequence is known not to split the string itself.
            Json::Wrapped(_) => Err(TypeError::new(Cause::Wrapped)),
            Json::Object(members) => visitor.visit_map(Members { members, next: 0 }),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Json::Digits(digits) => visitor.visit_f64(digits.parse().map_err(Error::custom)?),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_f64(visitor)
    }

    fn deserialize_i128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Json::Digits(digits) => visitor.visit_i128(digits.parse().map_err(Error::custom)?),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Json::Digits(digits) => visitor.visit_u128(digits.parse().map_err(Error::custom)?),
            _ => self.deserialize_any(visitor),
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Json::Array(_) | Json::Wrapped(_) => visit_items(self.items(), visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        if name == REPEATED {
            return visitor.visit_seq(Repeated(self));
        }
        if name == RAW_VALUE_KEY {
            return visitor.visit_map(MapDeserializer::new([(name, self.to_string())].into_iter()));
        }
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self {
            Json::String(variant) => visitor.visit_enum(BorrowedStrDeserializer::new(variant)),
            Json::Object(members) if members.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(Members { members, next: 0 }))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 char str string bytes byte_buf unit unit_struct tuple
        tuple_struct map struct identifier
    }
}

fn number(digits: &str) -> Result<serde_json::Number> {
    digits.parse().map_err(Error::custom)
}

#[inline]
fn visit_items<'de, V: Visitor<'de>>(items: &'de [Json<'de>], visitor: V) -> Result<V::Value> {
    let mut access = Items { items, next: 0 };
    let value = visitor.visit_seq(&mut access)?;
    if access.next < items.len() {
        return Err(Error::invalid_length(items.len(), &"fewer items"));
    }
    Ok(value)
}

struct Items<'de> {
    items: &'de [Json<'de>],
    next: usize,
}

impl<'de> SeqAccess<'de> for Items<'de> {
    type Error = TypeError;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let index = self.next;
        let Some(item) = self.items.get(index) else { return Ok(None) };
        self.next += 1;
        seed.deserialize(item).map(Some).map_err(|error| error.under(Step::Item(index)))
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.items.len() - self.next)
    }
}

struct Repeated<'de>(&'de Json<'de>);

impl<'de> SeqAccess<'de> for Repeated<'de> {
    type Error = TypeError;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        seed.deserialize(self.0).map(Some)
    }
}

struct Members<'de> {
    members: &'de [Member<'de>],
    next: usize,
}

impl<'de> MapAccess<'de> for Members<'de> {
    type Error = TypeError;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some((key, _)) = self.members.get(self.next) else { return Ok(None) };
        seed.deserialize(Key(key)).map(Some).map_err(|error| error.under(Step::key(key)))
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let (key, value) = self.members.get(self.next).ok_or_else(|| Error::custom("no key"))?;
        self.next += 1;
        seed.deserialize(value).map_err(|error| error.under(Step::key(key)))
    }
}

/// A key, which a map may also read as a number or a boolean.
pub(crate) struct Key<'de>(pub &'de str);

macro_rules! parse_key {
    ($($deserialize:ident $visit:ident),*) => {$(
        fn $deserialize<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match serde_json::from_str(self.0) {
                Ok(key) => visitor.$visit(key),
                Err(_) => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Key<'de> {
    type Error = TypeError;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_borrowed_str(self.0)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_enum(BorrowedStrDeserializer::new(self.0))
    }

    parse_key! {
        deserialize_bool visit_bool, deserialize_f32 visit_f32, deserialize_f64 visit_f64,
        deserialize_i8 visit_i8, deserialize_i16 visit_i16, deserialize_i32 visit_i32,
        deserialize_i64 visit_i64, deserialize_i128 visit_i128,
        deserialize_u8 visit_u8, deserialize_u16 visit_u16, deserialize_u32 visit_u32,
        deserialize_u64 visit_u64, deserialize_u128 visit_u128
    }

    forward_to_deserialize_any! {
        char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map struct
        identifier ignored_any
    }
}
