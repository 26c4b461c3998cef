//! Wrappers of serde's traits that pass everything on, and report each value to the validator.

use std::fmt;

use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::swallowed::{ErrorMark, Recorded};
use super::{Container, Observer, Position};
use crate::arguments::number::Number;
use crate::arguments::rule::{JsonType, Scalar};

/// A deserializer, visitor or seed at a known place in the schema.
pub(super) struct Observed<O, T> {
    pub inner: T,
    pub at: O,
}

#[inline]
fn enter<E: Error>(at: Position<'_>, kind: JsonType) -> Result<Container<'_>, E> {
    at.enter(kind).ok_or_else(|| E::custom("nested too deeply"))
}

macro_rules! forward_hints {
    ($($method:ident($($name:ident: $type:ty),*))*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $($name: $type,)* visitor: V) -> Result<V::Value, Self::Error> {
            self.inner.$method($($name,)* Observed { inner: visitor, at: self.at }).map_err(Recorded)
        }
    )*};
}

impl<'a, 'de, O: Observer<'a>, D: Deserializer<'de>> Deserializer<'de> for Observed<O, D> {
    type Error = Recorded<D::Error>;

    forward_hints! {
        deserialize_any() deserialize_bool() deserialize_char() deserialize_f32() deserialize_f64()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf()
        deserialize_option() deserialize_unit() deserialize_seq() deserialize_map()
        deserialize_identifier()
        deserialize_unit_struct(name: &'static str)
        deserialize_newtype_struct(name: &'static str)
        deserialize_tuple(len: usize)
        deserialize_tuple_struct(name: &'static str, len: usize)
        deserialize_struct(name: &'static str, fields: &'static [&'static str])
    }

    /// The parser's own way hides whether a variant came as a string or as an object.
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        self.deserialize_any(AsVariant(visitor))
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        self.at.at().require_full_check();
        self.inner.deserialize_ignored_any(visitor).map_err(Recorded)
    }
}

impl<'a, 'de, O: Observer<'a>, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Observed<O, S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, inner: D) -> Result<S::Value, D::Error> {
        let objects_entered = &self.at.at().validator.objects_entered;
        let (objects_before, errors) = (objects_entered.get(), ErrorMark::now());
        let value = self.inner.deserialize(Observed { inner, at: self.at });
        // Only an object can have a flattened `Option`. Other errors are those of an untagged enum's tries.
        if objects_entered.get() == objects_before {
            errors.discard_later();
        }
        value.map_err(|error| error.0)
    }
}

macro_rules! forward_scalars {
    ($($method:ident($($value:ident: $type:ty)?) $(=> $scalar:expr)?;)*) => {$(
        #[inline]
        fn $method<E: Error>(self, $($value: $type)?) -> Result<V::Value, E> {
            forward_scalars!(@report self.at $(, $scalar)?);
            self.inner.$method($($value)?)
        }
    )*};
    (@report $at:expr, $scalar:expr) => { $at.see($scalar) };
    (@report $at:expr) => { $at.at().require_full_check() };
}

impl<'a, 'de, O: Observer<'a>, V: Visitor<'de>> Visitor<'de> for Observed<O, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    forward_scalars! {
        visit_unit() => Scalar::Null;
        visit_none() => Scalar::Null;
        visit_bool(value: bool) => Scalar::Boolean(value);
        visit_i64(value: i64) => Scalar::Number(Number::Whole(value.into()));
        visit_u64(value: u64) => Scalar::Number(Number::Whole(value.into()));
        visit_f64(value: f64) => Scalar::Number(Number::Float(value));
        visit_str(value: &str) => Scalar::String(value);
        visit_borrowed_str(value: &'de str) => Scalar::String(value);
        visit_string(value: String) => Scalar::String(&value);
        visit_i128(value: i128);
        visit_u128(value: u128);
        visit_bytes(value: &[u8]);
        visit_borrowed_bytes(value: &'de [u8]);
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<V::Value, D::Error> {
        self.inner.visit_some(Observed { inner, at: self.at }).map_err(|error| error.0)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<V::Value, D::Error> {
        self.inner.visit_newtype_struct(Observed { inner, at: self.at }).map_err(|error| error.0)
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        let mut container = enter(self.at.at(), JsonType::Array)?;
        let value = self.inner.visit_seq(Items { inner, container: &mut container })?;
        container.leave(JsonType::Array);
        Ok(value)
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        let mut container = enter(self.at.at(), JsonType::Object)?;
        let value = self
            .inner
            .visit_map(Entries { inner, container: &mut container })
            .map_err(|error| error.0)?;
        container.leave(JsonType::Object);
        Ok(value)
    }
}

struct Items<'a, 'w, A> {
    inner: A,
    container: &'a mut Container<'w>,
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Items<'_, '_, A> {
    type Error = A::Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        let item =
            self.inner.next_element_seed(Observed { inner: seed, at: self.container.item() });
        match &item {
            Ok(item) => self.container.count += usize::from(item.is_some()),
            Err(_) => self.container.failed_in(JsonType::Array),
        }
        item
    }
}

struct Entries<'a, 'w, A> {
    inner: A,
    container: &'a mut Container<'w>,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Entries<'_, '_, A> {
    type Error = Recorded<A::Error>;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Self::Error> {
        self.inner.next_key_seed(Observed { inner: seed, at: &*self.container }).map_err(Recorded)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<S::Value, Self::Error> {
        let at = self.container.value();
        self.inner
            .next_value_seed(Observed { inner: seed, at })
            .inspect_err(|_| self.container.failed_in(JsonType::Object))
            .map_err(Recorded)
    }
}

/// Hands a string, or an object of one key, to the visitor of an enum.
struct AsVariant<V>(V);

impl<'de, V: Visitor<'de>> Visitor<'de> for AsVariant<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<V::Value, E> {
        self.0.visit_enum(StrDeserializer::new(name))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<V::Value, A::Error> {
        self.0.visit_enum(MapAccessDeserializer::new(map))
    }
}
