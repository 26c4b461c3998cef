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
        let mut reader = MapReader {
            map,
            parameters: T::DECLARATION.parameters,
            next: 0,
            filled: 0,
            has_ended: false,
            error: None,
        };
        match (T::read(&mut reader), reader.error) {
            (Some(values), None) => Ok(Input(values)),
            (_, error) => Err(error.unwrap_or_else(|| Error::custom("incomplete arguments"))),
        }
    }
}

/// A JSON object, key by key. It keeps its first error, so generated code need not pass one on.
pub trait Reader {
    /// The index of the parameter that the next key names. If keys are missing at the end, each
    /// parameter comes round once more, to be told so.
    fn next_key(&mut self) -> Option<usize>;

    fn value<T: DeserializeOwned>(&mut self, slot: &mut Option<T>);

    /// The whole object as one value.
    fn whole<T: DeserializeOwned>(&mut self) -> Option<T>;
}

struct MapReader<'de, A: MapAccess<'de>> {
    map: A,
    parameters: &'static [Parameter],
    /// The index after that of the current parameter. Models mostly write keys in order.
    next: usize,
    filled: usize,
    has_ended: bool,
    error: Option<A::Error>,
}

impl<'de, A: MapAccess<'de>> Reader for MapReader<'de, A> {
    #[inline(always)]
    fn next_key(&mut self) -> Option<usize> {
        if self.error.is_some() {
            return None;
        }
        if !self.has_ended {
            let key = self.map.next_key_seed(Key(self.parameters, self.next));
            let index = key.map_err(|error| self.error = Some(error)).ok()?;
            self.has_ended = index.is_none();
            self.next = index.unwrap_or(0);
        }
        let is_done = self.filled == self.parameters.len() || self.next == self.parameters.len();
        if self.has_ended && is_done {
            return None;
        }
        self.next += 1;
        Some(self.next - 1)
    }

    #[inline(always)]
    fn value<T: DeserializeOwned>(&mut self, slot: &mut Option<T>) {
        if self.has_ended || slot.is_some() {
            return self.absent_or_repeated(slot);
        }
        self.filled += 1;
        *slot = self.map.next_value().map_err(|error| self.error = Some(error)).ok();
    }

    fn whole<T: DeserializeOwned>(&mut self) -> Option<T> {
        T::deserialize(MapAccessDeserializer::new(&mut self.map))
            .map_err(|error| self.error = Some(error))
            .ok()
    }
}

impl<'de, A: MapAccess<'de>> MapReader<'de, A> {
    fn absent_or_repeated<T: DeserializeOwned>(&mut self, slot: &mut Option<T>) {
        let Parameter { key, default, .. } = self.parameters[self.next - 1];
        if !self.has_ended {
            self.error = Some(Error::duplicate_field(key));
        } else if slot.is_none() && default.is_none() {
            *slot = when_absent();
            self.error = slot.is_none().then(|| Error::missing_field(key));
        }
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
