//! A picture for a tool, which MCP clients show to people.

use serde::{Deserialize, Serialize};

/// An icon of a tool. It serializes in MCP's format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Icon {
    src: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    mime_type: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    sizes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    theme: Option<IconTheme>,
}

/// The background that an [`Icon`] is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum IconTheme {
    /// A light background.
    Light,
    /// A dark background.
    Dark,
}

impl Icon {
    /// An icon from its URL. Clients take only `https:` and `data:`.
    pub fn new(url: impl Into<String>) -> Self {
        Self { src: url.into(), mime_type: None, sizes: Vec::new(), theme: None }
    }

    /// Sets the media type, such as `image/png`.
    #[must_use]
    pub fn with_media_type(self, media_type: impl Into<String>) -> Self {
        Self { mime_type: Some(media_type.into()), ..self }
    }

    /// Adds a size at which the icon looks right, such as `48x48` or `any`.
    #[must_use]
    pub fn with_size(mut self, size: impl Into<String>) -> Self {
        self.sizes.push(size.into());
        self
    }

    /// Sets which background the icon is made for.
    #[must_use]
    pub fn with_theme(self, theme: IconTheme) -> Self {
        Self { theme: Some(theme), ..self }
    }

    /// The URL of the picture.
    pub fn url(&self) -> &str {
        &self.src
    }
}

impl From<&str> for Icon {
    fn from(url: &str) -> Self {
        Self::new(url)
    }
}

impl From<String> for Icon {
    fn from(url: String) -> Self {
        Self::new(url)
    }
}
