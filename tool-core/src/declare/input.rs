//! Reads a declared function's arguments from a JSON object.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{self, MapAccessDeserializer};
use serde::de::{
    Deserialize, DeserializeOwned, DeserializeSeed, Deserializer, Error, MapAccess, Visitor,
};

use super::{Declared, Of, Parameter};
use crate::tool::wording::clip;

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

    #[inline]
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

/// Not generic over the tool, so that all tools share its code. That shortens each rebuild.
struct MapReader<'de, A: MapAccess<'de>> {
    map: A,
    parameters: &'static [Parameter],
    /// The index after that of the current parameter.
    next: usize,
    filled: usize,
    has_ended: bool,
    error: Option<A::Error>,
}

impl<'de, A: MapAccess<'de>> Reader for MapReader<'de, A> {
    #[inline]
    fn next_key(&mut self) -> Option<usize> {
        if self.error.is_some() {
            return None;
        }
        if !self.has_ended {
            let key = self.map.next_key_seed(Key(self.parameters));
            match key.map_err(|error| self.error = Some(error)).ok()? {
                Some(index) => self.next = index,
                None if self.filled == self.parameters.len() => return None,
                None => (self.has_ended, self.next) = (true, 0),
            }
        } else if self.next == self.parameters.len() {
            return None;
        }
        self.next += 1;
        Some(self.next - 1)
    }

    #[inline]
    fn value<T: DeserializeOwned>(&mut self, slot: &mut Option<T>) {
        if self.has_ended {
            self.error = fill_in(&self.parameters[self.next - 1], slot).err();
        } else if slot.is_some() {
            self.error = Some(Error::duplicate_field(self.parameters[self.next - 1].key));
        } else {
            self.filled += 1;
            *slot = self.map.next_value().map_err(|error| self.error = Some(error)).ok();
        }
    }

    fn whole<T: DeserializeOwned>(&mut self) -> Option<T> {
        T::deserialize(MapAccessDeserializer::new(&mut self.map))
            .map_err(|error| self.error = Some(error))
            .ok()
    }
}

/// Settles a parameter once the object has ended. Generated code supplies the defaults.
fn fill_in<T: DeserializeOwned, E: Error>(
    parameter: &Parameter,
    slot: &mut Option<T>,
) -> Result<(), E> {
    if slot.is_none() && parameter.default.is_none() {
        *slot = Some(when_absent().ok_or_else(|| E::missing_field(parameter.key))?);
    }
    Ok(())
}

/// Reads a key as the index of its parameter.
struct Key(&'static [Parameter]);

impl<'de> DeserializeSeed<'de> for Key {
    type Value = usize;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<usize, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Key {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    #[inline]
    fn visit_str<E: Error>(self, key: &str) -> Result<usize, E> {
        for (index, parameter) in self.0.iter().enumerate() {
            if parameter.key == key || parameter.aliases.contains(&key) {
                return Ok(index);
            }
        }
        Err(E::custom(format_args!("unknown key `{}`", clip(key))))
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
