//! Notices the errors that a type meets while it decodes, and does not pass on.
//!
//! Serde turns any error inside a flattened `Option` into `None`. It builds an error without a
//! reference to the deserializer, so the record has to be kept by the thread.

use std::cell::RefCell;
use std::fmt;

use serde::de::{Error, Expected, Unexpected};

thread_local! {
    static ERRORS: RefCell<Vec<Swallowed>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(in crate::arguments) enum Swallowed {
    MissingField(&'static str),
    DuplicateField(&'static str),
    Other(String),
}

/// What `decode` gives, and every [`Recorded`] error that was made meanwhile.
pub(super) fn collect<T>(decode: impl FnOnce() -> T) -> (T, Vec<Swallowed>) {
    ERRORS.with_borrow_mut(Vec::clear);
    (decode(), ERRORS.take())
}

/// The number of errors recorded so far.
pub(crate) struct ErrorCount(usize);

impl ErrorCount {
    pub fn now() -> Self {
        Self(ERRORS.with_borrow(Vec::len))
    }

    /// Discards the errors recorded since then, which a type expected and handled.
    pub fn restore(self) {
        ERRORS.with_borrow_mut(|errors| errors.truncate(self.0));
    }
}

/// A deserializer's error that leaves a record when it is made.
#[derive(Debug)]
pub(super) struct Recorded<E>(pub E);

impl<E: Error> Recorded<E> {
    fn new(error: E, describe: impl FnOnce(&E) -> Swallowed) -> Self {
        ERRORS.with_borrow_mut(|errors| errors.push(describe(&error)));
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
