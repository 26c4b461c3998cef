//! What an output holds besides text: images, files and links.

use std::borrow::Cow;
use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

/// An image for the model. Every provider takes PNG, JPEG and WebP.
#[derive(Clone, PartialEq, Eq)]
pub struct Image {
    media_type: Cow<'static, str>,
    bytes: Vec<u8>,
}

impl Image {
    /// An image from its media type, such as `image/png`, and the bytes of its file.
    pub fn new(media_type: impl Into<Cow<'static, str>>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { media_type: media_type.into(), bytes: bytes.into() }
    }

    /// The media type.
    pub fn media_type(&self) -> &str {
        &self.media_type
    }

    /// The bytes of the file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The bytes in standard Base64, as providers take them.
    pub fn to_base64(&self) -> String {
        BASE64_STANDARD.encode(&self.bytes)
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({}, {} bytes)", self.media_type, self.bytes.len())
    }
}

/// A file that a call made, such as a report or a recording.
///
/// The host and MCP clients get it. The provider formats and Rig leave it out, so the output's text
/// has to tell the model what it needs to know.
#[derive(Clone, PartialEq, Eq)]
pub struct Attachment {
    pub(super) uri: String,
    media_type: Cow<'static, str>,
    pub(super) bytes: Vec<u8>,
}

impl Attachment {
    /// A file from a URI that names it, such as `report:///2026.csv`, its media type and its bytes.
    pub fn new(
        uri: impl Into<String>,
        media_type: impl Into<Cow<'static, str>>,
        bytes: impl Into<Vec<u8>>,
    ) -> Self {
        Self { uri: uri.into(), media_type: media_type.into(), bytes: bytes.into() }
    }

    /// The URI that names the file. Nothing has to be served there.
    pub fn uri(&self) -> &str {
        &self.uri
    }

    /// The media type.
    pub fn media_type(&self) -> &str {
        &self.media_type
    }

    /// The bytes of the file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl fmt::Debug for Attachment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Attachment({}, {}, {} bytes)", self.uri, self.media_type, self.bytes.len())
    }
}

/// A link to a resource that the client can read by itself.
///
/// MCP clients get it as a resource link. In other formats the model reads its `Display` form,
/// which is a Markdown link.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResourceLink {
    uri: String,
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    media_type: Option<String>,
}

impl ResourceLink {
    /// A link from the resource's URI and its name, such as that of a file.
    pub fn new(uri: impl Into<String>, name: impl Into<String>) -> Self {
        Self { uri: uri.into(), name: name.into(), description: None, media_type: None }
    }

    /// Sets the description of the resource.
    #[must_use]
    pub fn with_description(self, description: impl Into<String>) -> Self {
        Self { description: Some(description.into()), ..self }
    }

    /// Sets the resource's media type.
    #[must_use]
    pub fn with_media_type(self, media_type: impl Into<String>) -> Self {
        Self { media_type: Some(media_type.into()), ..self }
    }

    /// The URI of the resource.
    pub fn uri(&self) -> &str {
        &self.uri
    }

    /// The name of the resource.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The description of the resource.
    pub fn description(&self) -> Option<&str> {
        self.description.as_deref()
    }

    /// The media type of the resource.
    pub fn media_type(&self) -> Option<&str> {
        self.media_type.as_deref()
    }

    pub(super) fn rewrite(&mut self, rewrite: &mut dyn FnMut(&str) -> String) {
        for text in [&mut self.uri, &mut self.name].into_iter().chain(&mut self.description) {
            *text = rewrite(text);
        }
    }
}

impl fmt::Display for ResourceLink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}]({})", self.name, self.uri)?;
        self.description.iter().try_for_each(|description| write!(f, ": {description}"))
    }
}
