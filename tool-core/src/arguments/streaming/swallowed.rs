//! Notices the errors that a type meets while it decodes, and does not pass on.
//!
//! Serde turns any error inside a flattened `Option` into `None`. It builds an error without a
//! reference to the deserializer, so the record has to be kept by the thread.

use std::cell::{Cell, RefCell};
use std::fmt;

use serde::de::{Error, Expected, Unexpected};

thread_local! {
    static ERRORS: RefCell<Vec<Swallowed>> = const { RefCell::new(Vec::new()) };
    /// How many of `ERRORS` count. It is read for every value, and is far quicker to reach.
    static COUNT: Cell<usize> = const { Cell::new(0) };
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(in crate::arguments) enum Swallowed {
    MissingField(&'static str),
    DuplicateField(&'static str),
    Other(String),
}

/// A point in the record of errors.
pub(crate) struct ErrorMark(usize);

impl ErrorMark {
    #[inline]
    pub fn now() -> Self {
        Self(COUNT.get())
    }

    /// Discards the errors recorded since then, which a type expected and handled.
    #[inline]
    pub fn discard_later(self) {
        COUNT.set(self.0);
    }

    /// Takes the errors recorded since then out of the record.
    #[inline]
    pub(super) fn take_later(self) -> Vec<Swallowed> {
        let end = COUNT.replace(self.0);
        if end == self.0 {
            Vec::new()
        } else {
            ERRORS.with_borrow_mut(|errors| errors.drain(self.0..).take(end - self.0).collect())
        }
    }
}

/// A deserializer's error that leaves a record when it is made.
#[derive(Debug)]
pub(super) struct Recorded<E>(pub E);

impl<E: Error> Recorded<E> {
    fn new(error: E, describe: impl FnOnce(&E) -> Swallowed) -> Self {
        ERRORS.with_borrow_mut(|errors| {
            errors.truncate(COUNT.get());
            errors.push(describe(&error));
            COUNT.set(errors.len());
        });
        Self(error)
    }

    fn other(error: E) -> Self {
        Self::new(error, |error| Swallowed::Other(error.to_string()))
    }
}

impl<E: Error> Error for Recorded<E> {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::other(E::custom(message))
    }

    fn invalid_type(got: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::other(E::invalid_type(got, expected))
    }

    fn invalid_value(got: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::other(E::invalid_value(got, expected))
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new(E::missing_field(field), |_| Swallowed::MissingField(field))
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::new(E::duplicate_field(field), |_| Swallowed::DuplicateField(field))
    }
}

impl<E: Error> fmt::Display for Recorded<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl<E: Error> std::error::Error for Recorded<E> {}
