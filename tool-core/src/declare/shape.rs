//! What a type tells a deserializer about itself, before it is given any value.

use std::cell::Cell;

use serde::de::{DeserializeOwned, Deserializer, Error, Visitor, value};

/// The fields of a struct or the variants of an enum. `None` for a type that reads any key.
pub type Fields = Option<&'static [&'static str]>;

/// What serde makes of a missing `T`: something for an `Option` under any name, else nothing.
pub(super) fn when_absent<T: DeserializeOwned>() -> Option<T> {
    T::deserialize(Absent(&Cell::default())).ok()
}

pub(super) fn fields<T: DeserializeOwned>() -> Fields {
    let fields = Cell::default();
    _ = T::deserialize(Absent(&fields));
    fields.get()
}

/// Has no value, and notes the names that it is asked for.
struct Absent<'a>(&'a Cell<Fields>);

type Outcome<T> = Result<T, value::Error>;

impl<'de> Deserializer<'de> for Absent<'_> {
    type Error = value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Outcome<V::Value> {
        Err(Error::custom("absent"))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_none()
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        self.0.set(Some(fields));
        self.deserialize_any(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        self.deserialize_struct(name, variants, visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple tuple_struct map identifier ignored_any
    }
}
