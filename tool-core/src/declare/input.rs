//! Reads a declared function's arguments from a JSON object, with a pass for each parameter.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{
    Deserialize, DeserializeOwned, DeserializeSeed, Deserializer, Error, SeqAccess, Visitor,
};
use serde_json::Value;

use super::declaration::Declared;
use super::of::Of;
use super::parameter::Parameter;
use super::reader::Reader;
use super::select::{OneKey, SomeKeys};
use super::shape::{fields, when_absent};
use crate::arguments::{Json, REPEATED, from_value, note_default, parse_trusted};
use crate::tool::wording::clip;

/// The arguments of a `#[tool]` function. It can only be deserialized.
pub struct Input<T: Declared>(pub(super) T::Values);

impl<T: Declared> fmt::Debug for Input<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Input({})", T::DECLARATION.name)
    }
}

impl<'de, T: Declared> Deserialize<'de> for Input<T> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(REPEATED, InputVisitor(PhantomData))
    }
}

struct InputVisitor<T>(Of<T>);

impl<'de, T: Declared> Visitor<'de> for InputVisitor<T> {
    type Value = Input<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, object: A) -> Result<Input<T>, A::Error> {
        let mut reader =
            Passes { object, parameters: T::DECLARATION.parameters, next: 0, error: None };
        T::read(&mut reader).map(Input).ok_or_else(|| reader.into_error())
    }

    /// Only a registry's deserializer can repeat the object, so any other fills a tree first.
    fn visit_newtype_struct<D: Deserializer<'de>>(self, object: D) -> Result<Input<T>, D::Error> {
        Input::deserialize(&tree(object, T::DECLARATION.parameters)?).map_err(Error::custom)
    }
}

fn tree<'de, D: Deserializer<'de>>(
    object: D,
    parameters: &[Parameter],
) -> Result<Json<'static>, D::Error> {
    let tree = from_value(&Value::Object(Deserialize::deserialize(object)?));
    let is_read = |key: &&str| {
        parameters.iter().any(|it| it.names(key) || (it.fields)().is_some_and(|all| all.is_none()))
    };
    if let Some(key) = tree.keys().find(|key| !is_read(key)) {
        return Err(Error::custom(format_args!("unknown key `{}`", clip(key))));
    }
    Ok(tree)
}

/// Not generic over the tool, so that all tools share its code. That shortens each rebuild.
struct Passes<'de, A: SeqAccess<'de>> {
    /// Gives the object again for each pass.
    object: A,
    parameters: &'static [Parameter],
    next: usize,
    error: Option<A::Error>,
}

impl<'de, A: SeqAccess<'de>> Passes<'de, A> {
    #[inline]
    fn pass<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Option<S::Value> {
        self.next += 1;
        self.object.next_element_seed(seed).map_err(|error| self.error = Some(error)).ok()?
    }

    #[cold]
    fn into_error(self) -> A::Error {
        let missing = self.parameters[..self.next].last().map_or("", |parameter| parameter.key);
        self.error.unwrap_or_else(|| Error::missing_field(missing))
    }
}

impl<'de, A: SeqAccess<'de>> Reader for Passes<'de, A> {
    #[inline]
    fn optional<T: DeserializeOwned>(&mut self) -> Option<Option<T>> {
        self.pass(OneKey { key: self.parameters[self.next].key, seed: PhantomData })
    }

    #[inline]
    fn required<T: DeserializeOwned>(&mut self) -> Option<T> {
        self.optional()?.or_else(when_absent)
    }

    fn group<T: DeserializeOwned>(&mut self) -> Option<T> {
        let (own, parameters) = (fields::<T>(), self.parameters);
        let is_own = |key: &str| match own {
            Some(own) => own.contains(&key),
            None => !parameters.iter().any(|other| other.names(key)),
        };
        self.pass(SomeKeys(&is_own, PhantomData))
    }

    fn converted<T, S>(&mut self, seed: S) -> Option<T>
    where
        S: for<'any> DeserializeSeed<'any, Value = T> + Copy,
    {
        let parameter = &self.parameters[self.next];
        if let Some(value) = self.pass(OneKey { key: parameter.key, seed })? {
            return Some(value);
        }
        let Some(default) = parameter.default.and_then(|default| default()) else {
            return (parameter.describe)()
                .is_optional
                .then(|| seed.deserialize(&Json::Null).ok())?;
        };
        let value = seed.deserialize(&parse_trusted(&default));
        note_default(parameter.key, default);
        let wording = |error| format!("the default of `{}` is wrong: {error}", parameter.key);
        value.map_err(|error| self.error = Some(Error::custom(wording(error)))).ok()
    }
}
