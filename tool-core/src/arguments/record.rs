//! What happens while a type decodes, and does not show in the result.

use std::cell::RefCell;
use std::fmt;

thread_local! {
    /// Serde gives a type no way to reach its caller but an error, so the thread keeps the record.
    static RECORD: RefCell<Option<Record>> = const { RefCell::new(None) };
}

#[derive(Default)]
pub(super) struct Record {
    /// Every error that was raised. If the decode succeeded, the type has swallowed them, as serde
    /// does to make a flattened `Option` `None`.
    pub errors: Vec<Cause>,
    /// The parameters that got their default, each with its JSON.
    pub defaults: Vec<(&'static str, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Cause {
    MissingField(&'static str),
    DuplicateField(&'static str),
    /// The type may have its own way to split a string that a repair made the only item of an array.
    Wrapped,
    Other(String),
}

#[inline]
pub(super) fn record<T>(decode: impl FnOnce() -> T) -> (T, Record) {
    let outer = RECORD.replace(Some(Record::default()));
    let outcome = decode();
    (outcome, RECORD.replace(outer).unwrap_or_default())
}

pub(super) fn note_error(cause: &Cause) {
    RECORD
        .with_borrow_mut(|record| record.as_mut().map(|record| record.errors.push(cause.clone())));
}

pub(crate) fn note_default(key: &'static str, json: String) {
    RECORD
        .with_borrow_mut(|record| record.as_mut().map(|record| record.defaults.push((key, json))));
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MissingField(field) => write!(f, "missing field `{field}`"),
            Self::DuplicateField(field) => write!(f, "duplicate field `{field}`"),
            Self::Wrapped => {
                f.write_str("expected an array, got a string; put each item in quotes")
            }
            Self::Other(message) => f.write_str(message),
        }
    }
}
