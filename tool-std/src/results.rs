//! Whether results are written for a program or for a model.

use std::fmt;
use std::str::FromStr;

use crate::{BuildError, BuildErrorKind, ToolboxBuilder};

/// How the tools write their results. It parses from, and displays as, its name in lower case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResultStyle {
    /// A result has structured data, and the text of some results is that data as JSON.
    #[default]
    Json,
    /// A result is plain text for a model, with no structured copy.
    Text,
}

impl fmt::Display for ResultStyle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Json => "json",
            Self::Text => "text",
        })
    }
}

impl FromStr for ResultStyle {
    type Err = BuildError;

    fn from_str(name: &str) -> Result<Self, BuildError> {
        [Self::Json, Self::Text].into_iter().find(|style| style.to_string() == name).ok_or_else(
            || {
                let message =
                    format!("`{name}` is not a style of results. Choose `json` or `text`.");
                BuildError::new(BuildErrorKind::InvalidSetting, message)
            },
        )
    }
}

impl ToolboxBuilder {
    /// Sets how the tools write their results; [`Json`](ResultStyle::Json) by default.
    #[must_use]
    pub fn results(mut self, style: ResultStyle) -> Self {
        self.results = style;
        self
    }
}
