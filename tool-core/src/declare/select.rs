//! Takes one key, or a group of keys, out of an object.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, Visitor,
};

use crate::arguments::Key;

/// Reads the value under `key` with `seed`, if there is one.
pub(super) struct OneKey<S> {
    pub key: &'static str,
    pub seed: S,
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for OneKey<S> {
    type Value = Option<S::Value>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, object: D) -> Result<Self::Value, D::Error> {
        object.deserialize_map(self)
    }
}

impl<'de, S: DeserializeSeed<'de>> Visitor<'de> for OneKey<S> {
    type Value = Option<S::Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        if !skip_to(&mut map, self.key)? {
            return Ok(None);
        }
        let value = map.next_value_seed(self.seed)?;
        if skip_to(&mut map, self.key)? {
            return Err(Error::duplicate_field(self.key));
        }
        Ok(Some(value))
    }
}

/// Passes over other keys, and says whether the value of `wanted` is next.
#[inline]
fn skip_to<'de, A: MapAccess<'de>>(map: &mut A, wanted: &str) -> Result<bool, A::Error> {
    while let Some(key) = map.next_key::<&str>()? {
        if key == wanted {
            return Ok(true);
        }
        map.next_value::<IgnoredAny>()?;
    }
    Ok(false)
}

type Filter<'a> = &'a dyn Fn(&str) -> bool;

/// Reads a `T` from the keys that the filter accepts.
pub(super) struct SomeKeys<'a, T>(pub Filter<'a>, pub PhantomData<T>);

impl<'de, T: Deserialize<'de>> DeserializeSeed<'de> for SomeKeys<'_, T> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, object: D) -> Result<T, D::Error> {
        object.deserialize_map(self)
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for SomeKeys<'_, T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(Filtered(map, self.0)))
    }
}

struct Filtered<'a, A>(A, Filter<'a>);

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Filtered<'_, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        while let Some(key) = self.0.next_key::<&str>()? {
            if (self.1)(key) {
                return seed.deserialize(Key(key)).map(Some).map_err(Error::custom);
            }
            self.0.next_value::<IgnoredAny>()?;
        }
        Ok(None)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.0.next_value_seed(seed)
    }
}
