//! The values of `#[arg(default)]`.

use std::marker::PhantomData;
use std::mem::discriminant;
use std::ops::Deref;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::of::Of;
use crate::arguments::note_default;
use crate::schema::{ExactSchema, Origin, list, raw_input};

#[diagnostic::on_unimplemented(
    message = "a string cannot be the default of a `{T}`",
    label = "write a value of the parameter's type here",
    note = "an `Option` is optional without a default"
)]
pub trait TextFor<T> {
    fn convert(self) -> T;
}

#[diagnostic::do_not_recommend]
impl<T: From<&'static str>> TextFor<T> for &'static str {
    fn convert(self) -> T {
        self.into()
    }
}

pub fn text_default<T, V: TextFor<T>>(text: V) -> T {
    text.convert()
}

#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be the default of a `&{T}`",
    label = "write a value of the parameter's type here"
)]
pub trait LendsDefault<T: ?Sized> {
    fn into_box(self) -> Box<T>;
}

#[diagnostic::do_not_recommend]
impl<T: ?Sized, V: AsRef<T>> LendsDefault<T> for V
where
    for<'a> Box<T>: From<&'a T>,
{
    fn into_box(self) -> Box<T> {
        self.as_ref().into()
    }
}

/// Makes the default of a `&T` as that of a `T`, and by `Deref` from a reference if `T` has no size.
pub struct Lent<T: ?Sized>(Of<Box<T>>);

pub struct LentUnsized<T: ?Sized>(Of<Box<T>>);

impl<T: ?Sized> Lent<T> {
    pub const TYPE: Self = Self(PhantomData);
}

impl<T> Lent<T> {
    pub fn value(&self, value: T) -> Box<T> {
        Box::new(value)
    }

    pub fn text<V: TextFor<T>>(&self, text: V) -> Box<T> {
        Box::new(text.convert())
    }
}

impl<T: ?Sized> Deref for Lent<T> {
    type Target = LentUnsized<T>;

    fn deref(&self) -> &LentUnsized<T> {
        &LentUnsized(PhantomData)
    }
}

impl<T: ?Sized> LentUnsized<T> {
    pub fn value<V: LendsDefault<T>>(&self, value: V) -> Box<T> {
        value.into_box()
    }

    pub fn text<V: LendsDefault<T>>(&self, text: V) -> Box<T> {
        text.into_box()
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` has no default",
    label = "implement `Default` for it, or write `default = VALUE`"
)]
pub trait HasDefault {
    fn value() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default> HasDefault for T {
    fn value() -> Self {
        T::default()
    }
}

/// Shows a default in the schema if its type is `Serialize`, which a parameter need not be.
pub struct DefaultOf<T>(Of<T>);

pub struct UnseenDefault;

impl<T> DefaultOf<T> {
    pub const TYPE: Self = Self(PhantomData);
}

impl<T: Serialize> DefaultOf<T> {
    pub fn show(&self, value: &T) -> Option<String> {
        serde_json::to_string(value).ok()
    }

    /// Tells the registry which value a call got, for its hooks.
    pub fn used(&self, key: &'static str, value: T) -> T {
        if let Some(json) = self.show(&value) {
            note_default(key, json);
        }
        value
    }
}

impl<T> Deref for DefaultOf<T> {
    type Target = UnseenDefault;

    fn deref(&self) -> &UnseenDefault {
        &UnseenDefault
    }
}

impl UnseenDefault {
    pub fn show<T>(&self, _: &T) -> Option<String> {
        None
    }

    pub fn used<T>(&self, _: &'static str, value: T) -> T {
        value
    }
}

/// The JSON of a variant without content, whose enum need not be `Serialize`.
pub(super) fn variant_name<T: DeserializeOwned + JsonSchema>(value: &T) -> Option<String> {
    let exact = ExactSchema::new(raw_input::<T>().as_value(), Origin::RustType);
    let is_it = |name: &&Value| {
        T::deserialize(*name).is_ok_and(|it| discriminant(&it) == discriminant(value))
    };
    let mut names = exact.forms().flat_map(|form| list(form, "enum")).filter(is_it);
    names.next().filter(|_| names.next().is_none()).map(Value::to_string)
}
