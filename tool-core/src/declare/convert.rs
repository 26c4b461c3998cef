//! `#[arg(with = ..)]`: a function from what a model sends to the type of the parameter.

use std::fmt::Display;
use std::marker::PhantomData;
use std::ops::Deref;

use schemars::JsonSchema;
use serde::de::{Deserialize, DeserializeOwned, DeserializeSeed, Deserializer, Error};

use super::of::Of;
use super::parameter::{Owned, TypeFacts};
use super::reader::Reader;

/// Calls a function that takes a `String`, and by `Deref` one that takes a `&str` or anything else.
/// In this order, a generic function such as `PathBuf::from` gets a `String`.
pub struct Takes<F>(TakesStr<F>);
pub struct TakesStr<F>(TakesAny<F>);
pub struct TakesAny<F>(F);

pub fn takes<F>(function: F) -> Takes<F> {
    Takes(TakesStr(TakesAny(function)))
}

impl<F: Fn(String) -> R, R> Takes<F> {
    pub fn convert(&self, text: String) -> R {
        (self.0.0.0)(text)
    }
}

impl<F: Fn(&str) -> R, R> TakesStr<F> {
    pub fn convert(&self, text: String) -> R {
        (self.0.0)(&text)
    }
}

impl<F> TakesAny<F> {
    pub fn convert<Sent, R>(&self, sent: Sent) -> R
    where
        F: Fn(Sent) -> R, // `with` names a function of one value: what the model sends
    {
        (self.0)(sent)
    }
}

impl<F> Deref for Takes<F> {
    type Target = TakesStr<F>;

    fn deref(&self) -> &TakesStr<F> {
        &self.0
    }
}

impl<F> Deref for TakesStr<F> {
    type Target = TakesAny<F>;

    fn deref(&self) -> &TakesAny<F> {
        &self.0
    }
}

#[diagnostic::on_unimplemented(
    message = "this function gives a `{Self}`, and the parameter holds a `{Held}`",
    label = "name a function that returns the parameter's type, or a `Result` of it"
)]
pub trait Fills<Held> {
    /// What the parameter holds if it is left out.
    const ABSENT: Option<Held> = None;

    fn fill(self) -> Held;
}

macro_rules! fills {
    ($($held:ty: $fill:expr $(, $absent:expr)?;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T> Fills<$held> for T {
            $(const ABSENT: Option<$held> = Some($absent);)?

            fn fill(self) -> $held {
                $fill(self)
            }
        }
    )*};
}

fills! {
    T: std::convert::identity;
    Box<T>: Box::new;
    Option<T>: Some, None;
    Option<Box<T>>: |value| Some(Box::new(value)), None;
}

#[diagnostic::on_unimplemented(
    message = "this function takes a `{Self}`, which a model cannot send",
    label = "name a function that takes a number, a `String`, a `&str` or another type with `Deserialize` and `JsonSchema`"
)]
pub trait Sendable: DeserializeOwned + JsonSchema + 'static {}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned + JsonSchema + 'static> Sendable for T {}

#[diagnostic::on_unimplemented(
    message = "this function fails with a `{Self}`, which a model cannot read",
    label = "return an error that has `Display`, such as a `String`"
)]
pub trait Reason: Display {}

#[diagnostic::do_not_recommend]
impl<E: Display> Reason for E {}

/// The function of a parameter that holds a `Held`.
pub trait Converts<Held> {
    fn describe(&self) -> TypeFacts;
    fn read(&self, reader: &mut impl Reader) -> Option<Held>;
}

/// Has all the bounds, so that a function which is used twice gives one error.
pub fn conversion<Held, Sent, T, E>(function: fn(Sent) -> Result<T, E>) -> impl Converts<Held>
where
    Sent: Sendable,
    T: Fills<Held>,
    E: Reason,
{
    Conversion(function, PhantomData)
}

struct Conversion<Held, Sent, T, E>(fn(Sent) -> Result<T, E>, Of<Held>);

impl<Held, Sent: Sendable, T: Fills<Held>, E: Reason> Converts<Held>
    for Conversion<Held, Sent, T, E>
{
    fn describe(&self) -> TypeFacts {
        if T::ABSENT.is_some() {
            <Option<Sent> as Owned>::describe()
        } else {
            <Sent as Owned>::describe()
        }
    }

    fn read(&self, reader: &mut impl Reader) -> Option<Held> {
        reader.converted(self)
    }
}

impl<'de, Held, Sent: Sendable, T: Fills<Held>, E: Reason> DeserializeSeed<'de>
    for &Conversion<Held, Sent, T, E>
{
    type Value = Held;

    fn deserialize<D: Deserializer<'de>>(self, value: D) -> Result<Held, D::Error> {
        let convert = |sent| (self.0)(sent).map(T::fill).map_err(Error::custom);
        match T::ABSENT {
            Some(absent) => Option::deserialize(value)?.map_or(Ok(absent), convert),
            None => convert(Sent::deserialize(value)?),
        }
    }
}
