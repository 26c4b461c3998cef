//! One parameter of a declared function.

use std::any::type_name;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;

use super::constraints::Constraints;
use super::defaults::variant_name;
use super::reader::Reader;
use super::shape::{Fields, fields, when_absent};

pub struct Parameter {
    pub key: &'static str,
    /// The name in Rust, where it is not the key.
    pub name: Option<&'static str>,
    pub aliases: &'static [&'static str],
    pub docs: &'static [&'static str],
    pub describe: fn() -> TypeFacts,
    /// Gives the default as JSON text.
    pub default: Option<fn() -> Option<String>>,
    pub constrain: Option<fn(&mut Constraints)>,
    pub is_secret: bool,
    /// `None` unless the parameter is flattened.
    pub fields: fn() -> Option<Fields>,
}

pub struct TypeFacts {
    pub(super) name: &'static str,
    pub(super) schema: fn(&mut SchemaGenerator) -> Schema,
    /// Whether the type itself may be omitted.
    pub(super) is_optional: bool,
}

impl Parameter {
    pub const PLAIN: Self = Self {
        key: "",
        name: None,
        aliases: &[],
        docs: &[],
        describe: <() as Owned>::describe,
        default: None,
        constrain: None,
        is_secret: false,
        fields: || None,
    };

    /// Whether this is the parameter's key, or one that its flattened type names.
    pub(super) fn names(&self, key: &str) -> bool {
        (self.fields)().map_or(self.key == key, |all| all.is_some_and(|all| all.contains(&key)))
    }
}

/// All bounds on a parameter go through one trait, so that a bad type gives one error. `Self` is
/// the type that the message names, and `T` is the one that holds the value.
macro_rules! parameter_trait {
    ($(#[$diagnostic:meta])* $name:ident) => {
        $(#[$diagnostic])*
        pub trait $name<T = Self> {
            fn describe() -> TypeFacts;
            fn fields() -> Fields;
            fn variant_name(default: &T) -> Option<String>;
            fn optional(reader: &mut impl Reader) -> Option<Option<T>>;
            fn required(reader: &mut impl Reader) -> Option<T>;
            fn group(reader: &mut impl Reader) -> Option<T>;
        }

        #[diagnostic::do_not_recommend]
        impl<Written: ?Sized, T: DeserializeOwned + JsonSchema + 'static> $name<T> for Written {
            fn describe() -> TypeFacts {
                TypeFacts {
                    name: type_name::<T>(),
                    schema: SchemaGenerator::subschema_for::<T>,
                    is_optional: when_absent::<T>().is_some(),
                }
            }

            fn fields() -> Fields {
                fields::<T>()
            }

            fn variant_name(default: &T) -> Option<String> {
                variant_name(default)
            }

            #[inline]
            fn optional(reader: &mut impl Reader) -> Option<Option<T>> {
                reader.optional()
            }

            #[inline]
            fn required(reader: &mut impl Reader) -> Option<T> {
                reader.required()
            }

            fn group(reader: &mut impl Reader) -> Option<T> {
                reader.group()
            }
        }
    };
}

parameter_trait! {
    #[diagnostic::on_unimplemented(
        message = "a model cannot send a `{Self}`",
        label = "needs `Deserialize` and `JsonSchema`",
        note = "to a type of your own, add `#[derive(serde::Deserialize, schemars::JsonSchema)]`",
        note = "for a type of another crate, write `#[arg(with = function)]`, with a function that makes it from a string or a number",
        note = "if the host provides it, write `#[state] name: &Type`, or `#[context] name: &Type` if it differs from call to call"
    )]
    Owned
}

parameter_trait! {
    #[diagnostic::on_unimplemented(
        message = "a model cannot send a `{Self}`",
        label = "mark this parameter, or make its type one that a model can send",
        note = "for the `Context` of the call, or a value that the host attached to it, write `#[context] name: &{Self}`",
        note = "for something that the host provides, write `#[state] name: &{Self}`",
        note = "for an argument, add `#[derive(serde::Deserialize, schemars::JsonSchema)]` to the type, or make it with `#[arg(with = function)]`"
    )]
    Borrowed
}
