//! An argument that can be omitted, `null` or a value.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::Visitor;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::keywords::NULL_IS_A_VALUE;

/// A parameter or a field for which `null` and a missing key mean different things, as in an
/// update that can keep, clear or set a value.
///
/// It is optional without an `Option` around it, and its `null` stays in every schema. OpenAI's
/// strict mode cannot leave a key out, so such a tool is sent to OpenAI as non-strict.
///
/// ```
/// use tool_core::{Nullable, tool};
///
/// /// Updates an issue.
/// #[tool]
/// async fn update_issue(
///     /// Who works on it. Pass null for nobody.
///     assignee: Nullable<String>,
/// ) -> String {
///     match assignee {
///         Nullable::Omitted => "unchanged".into(),
///         Nullable::Null => "unassigned".into(),
///         Nullable::Value(name) => format!("assigned to {name}"),
///     }
/// }
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Nullable<T> {
    /// The key was left out. This serializes as `null`, unless the field has
    /// `#[serde(skip_serializing_if = "Nullable::is_omitted")]`.
    #[default]
    Omitted,
    /// The key came with `null`.
    Null,
    /// The key came with a value.
    Value(T),
}

impl<T> Nullable<T> {
    /// Whether the key was left out.
    pub fn is_omitted(&self) -> bool {
        matches!(self, Self::Omitted)
    }

    /// `None` if the key was left out, `Some(None)` for `null`, and `Some(Some(value))` for a
    /// value.
    pub fn into_option(self) -> Option<Option<T>> {
        match self {
            Self::Omitted => None,
            Self::Null => Some(None),
            Self::Value(value) => Some(Some(value)),
        }
    }

    /// Keeps, clears or sets `target`.
    pub fn apply_to(self, target: &mut Option<T>) {
        if let Some(value) = self.into_option() {
            *target = value;
        }
    }
}

impl<T: Serialize> Serialize for Nullable<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Omitted | Self::Null => serializer.serialize_none(),
            Self::Value(value) => serializer.serialize_some(value),
        }
    }
}

/// Asked for an option, serde gives `None` both for a missing field and for `null`. Asked for a
/// newtype, it fails for a missing field alone, and does so without using the visitor.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for Nullable<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let is_present = Cell::new(false);
        match deserializer.deserialize_newtype_struct("Nullable", Present(&is_present, PhantomData))
        {
            Ok(value) => Ok(value.map_or(Self::Null, Self::Value)),
            Err(_) if !is_present.get() => Ok(Self::Omitted),
            Err(error) => Err(error),
        }
    }
}

/// Sets its flag when a deserializer uses it in any way.
struct Present<'a, T>(&'a Cell<bool>, PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Present<'_, T> {
    type Value = Option<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.set(true);
        f.write_str("a value or null")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Option<T>, D::Error> {
        self.0.set(true);
        Option::deserialize(inner)
    }
}

impl<T: JsonSchema> JsonSchema for Nullable<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Nullable_{}", T::schema_name()).into()
    }

    fn schema_id() -> Cow<'static, str> {
        format!("tool_core::Nullable<{}>", T::schema_id()).into()
    }

    /// The schema of an `Option`, since schemars knows how to put a field's constraints on that.
    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = Option::<T>::json_schema(generator);
        schema.insert(NULL_IS_A_VALUE.into(), true.into());
        schema
    }
}
