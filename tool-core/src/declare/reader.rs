//! How generated code gets at a function's arguments.

use serde::de::{DeserializeOwned, Deserializer, Error, Visitor, value};

/// A JSON object, key by key. It keeps its first error, so generated code need not pass one on.
pub trait Reader {
    /// The index of the parameter that the next key names. If keys are missing at the end, each
    /// parameter comes round once more, to be told so.
    fn next_key(&mut self) -> Option<usize>;

    fn value<T: DeserializeOwned>(&mut self, slot: &mut Option<T>);

    /// The whole object as one value.
    fn whole<T: DeserializeOwned>(&mut self) -> Option<T>;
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
