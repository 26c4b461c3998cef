//! Reads a declared function's arguments from a JSON object.
#![expect(clippy::inline_always, reason = "these calls would cost a tenth of a small tool's time")]

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{self, MapAccessDeserializer};
use serde::de::{
    Deserialize, DeserializeOwned, DeserializeSeed, Deserializer, Error, MapAccess, Visitor,
};

use super::{Declared, Of, Parameter};

/// The arguments of a `#[tool]` function. It can only be deserialized.
pub struct Input<T: Declared>(pub(super) T::Values);

impl<T: Declared> fmt::Debug for Input<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Input({})", T::DECLARATION.name)
    }
}

impl<'de, T: Declared> Deserialize<'de> for Input<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(InputVisitor(PhantomData))
    }
}

struct InputVisitor<T>(Of<T>);

impl<'de, T: Declared> Visitor<'de> for InputVisitor<T> {
    type Value = Input<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    #[inline(always)]
    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Input<T>, A::Error> {
        let mut reader =
            MapReader { map, parameters: T::DECLARATION.parameters, expected: 0, error: None };
        match (T::read(&mut reader), reader.error) {
            (Some(values), None) => Ok(Input(values)),
            (_, error) => Err(error.unwrap_or_else(|| Error::custom("incomplete arguments"))),
        }
    }
}

/// A JSON object, key by key. It keeps its first error, so generated code need not pass one on.
pub trait Reader {
    /// The index of the parameter that the next key names.
    fn next_key(&mut self) -> Option<usize>;

    fn value<T: DeserializeOwned>(&mut self, index: usize, slot: &mut Option<T>);

    /// The value of a parameter whose key did not come.
    fn absent<T: DeserializeOwned>(&mut self, index: usize) -> Option<T>;

    /// The whole object as one value.
    fn whole<T: DeserializeOwned>(&mut self) -> Option<T>;
}

struct MapReader<'de, A: MapAccess<'de>> {
    map: A,
    parameters: &'static [Parameter],
    /// Models mostly write keys in order, so this one is tried first.
    expected: usize,
    error: Option<A::Error>,
}

impl<'de, A: MapAccess<'de>> Reader for MapReader<'de, A> {
    #[inline(always)]
    fn next_key(&mut self) -> Option<usize> {
        if self.error.is_some() {
            return None;
        }
        self.map
            .next_key_seed(Key(self.parameters, self.expected))
            .map_err(|error| self.error = Some(error))
            .ok()?
    }

    #[inline(always)]
    fn value<T: DeserializeOwned>(&mut self, index: usize, slot: &mut Option<T>) {
        self.expected = index + 1;
        if slot.is_some() {
            self.error = Some(Error::duplicate_field(self.parameters[index].key));
        } else {
            *slot = self.map.next_value().map_err(|error| self.error = Some(error)).ok();
        }
    }

    fn absent<T: DeserializeOwned>(&mut self, index: usize) -> Option<T> {
        let value = when_absent();
        if value.is_none() {
            self.error.get_or_insert_with(|| Error::missing_field(self.parameters[index].key));
        }
        value
    }

    fn whole<T: DeserializeOwned>(&mut self) -> Option<T> {
        T::deserialize(MapAccessDeserializer::new(&mut self.map))
            .map_err(|error| self.error = Some(error))
            .ok()
    }
}

struct Key(&'static [Parameter], usize);

impl<'de> DeserializeSeed<'de> for Key {
    type Value = usize;

    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<usize, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Key {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    #[inline(always)]
    fn visit_str<E: Error>(self, key: &str) -> Result<usize, E> {
        if self.0.get(self.1).is_some_and(|expected| expected.key == key) {
            Ok(self.1)
        } else {
            self.look_up(key)
        }
    }
}

impl Key {
    fn look_up<E: Error>(self, key: &str) -> Result<usize, E> {
        let index = self
            .0
            .iter()
            .position(|parameter| parameter.key == key || parameter.aliases.contains(&key));
        index.ok_or_else(|| E::custom(format_args!("unknown key `{}`", crate::wording::clip(key))))
    }
}

/// What serde makes of a missing `T`: something for an `Option` under any name, else nothing.
pub(super) fn when_absent<T: DeserializeOwned>() -> Option<T> {
    T::deserialize(Absent).ok()
}

struct Absent;

impl<'de> Deserializer<'de> for Absent {
    type Error = value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, value::Error> {
        Err(Error::custom("absent"))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, value::Error> {
        visitor.visit_none()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
