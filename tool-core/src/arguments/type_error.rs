//! An error that a tool's input type raises while it decodes.

use std::fmt;

use super::path::{Place, Step};
use super::record::{Cause, note_error};

#[derive(Debug)]
pub(crate) struct TypeError(Box<(Cause, Vec<Step>)>);

impl TypeError {
    pub(super) fn new(cause: Cause) -> Self {
        note_error(&cause);
        Self(Box::new((cause, Vec::new())))
    }

    /// The error as the array or object around its value passes it on.
    #[cold]
    pub(super) fn under(mut self, step: Step) -> Self {
        self.0.1.insert(0, step);
        self
    }

    pub(super) fn into_parts(self) -> (Cause, Place) {
        (self.0.0, Place(self.0.1))
    }
}

impl serde::de::Error for TypeError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(Cause::Other(message.to_string()))
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new(Cause::MissingField(field))
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::new(Cause::DuplicateField(field))
    }
}

impl fmt::Display for TypeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.0.fmt(f)
    }
}

impl std::error::Error for TypeError {}
