//! A question to the person, and their answer.

use serde_json::Value;

/// What a tool asks of the person: to fill in a form, or to visit a page.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question {
    message: String,
    schema: Option<Value>,
    link: Option<String>,
}

impl Question {
    /// A form. `schema` is that of an object whose properties are strings, numbers, booleans,
    /// choices of strings, or lists of such choices.
    pub fn form(message: impl Into<String>, schema: impl Into<Value>) -> Self {
        Self { message: message.into(), schema: Some(schema.into()), link: None }
    }

    /// A page to visit, for what must not pass through the host, such as a password.
    pub fn url(message: impl Into<String>, url: impl Into<String>) -> Self {
        Self { message: message.into(), schema: None, link: Some(url.into()) }
    }

    /// What the person is told.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The JSON Schema of the answer, if this is a form.
    pub fn schema(&self) -> Option<&Value> {
        self.schema.as_ref()
    }

    /// The address of the page, if there is one to visit.
    pub fn link(&self) -> Option<&str> {
        self.link.as_deref()
    }
}

/// What the person did with a [`Question`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// They submitted the form, and this object holds its fields. For a page, they agreed to visit
    /// it, and the value is null.
    Accept(Value),
    /// They refused.
    Decline,
    /// They closed the question without a choice.
    Cancel,
}
