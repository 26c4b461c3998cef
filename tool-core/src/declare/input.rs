//! Reads a declared function's arguments from a JSON object.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{
    Deserialize, DeserializeOwned, DeserializeSeed, Deserializer, Error, MapAccess, Visitor,
};

use super::declaration::Declared;
use super::of::Of;
use super::parameter::Parameter;
use super::reader::{Reader, when_absent};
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
        let index = self.0.iter().position(|parameter| parameter.key == key);
        index.ok_or_else(|| E::custom(format_args!("unknown key `{}`", clip(key))))
    }
}
