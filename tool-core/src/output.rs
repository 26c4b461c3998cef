//! What a successful call returns.

use std::borrow::Cow;
use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::ToolError;

/// Text for the model, with structured data, images and attachments where there are any.
///
/// ```
/// use tool_core::{ToolOutput, serde_json::json};
///
/// let output = ToolOutput::new("2 rows").with_data(json!({"rows": 2}));
/// assert_eq!(output.text(), "2 rows");
/// ```
#[derive(Clone, Debug, Default)]
pub struct ToolOutput {
    text: String,
    text_is: TextIs,
    /// Boxed, since most outputs have none and every call moves one about.
    extras: Option<Box<Extras>>,
}

/// Most hosts read only the text, so data that the text already holds is not built twice.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum TextIs {
    #[default]
    Plain,
    DataString,
    DataJson,
}

#[derive(Clone, Debug, Default)]
struct Extras {
    data: Option<Value>,
    images: Vec<Image>,
    attachments: Vec<Attachment>,
}

impl ToolOutput {
    /// Plain text.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Structured data. The model reads it as JSON, or as plain text if it is a string.
    #[inline]
    pub fn json<T: Serialize + ?Sized>(value: &T) -> Result<Self, ToolError> {
        let text = serde_json::to_string(value).map_err(unwritable)?;
        if text.starts_with('"') {
            let text = serde_json::from_str(&text).map_err(unwritable)?;
            return Ok(Self { text, text_is: TextIs::DataString, extras: None });
        }
        Ok(Self { text, text_is: TextIs::DataJson, extras: None })
    }

    fn extras_mut(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }

    /// Sets the structured data, and leaves the text as it is.
    #[must_use]
    pub fn with_data(mut self, data: Value) -> Self {
        self.text_is = TextIs::Plain;
        self.extras_mut().data = Some(data);
        self
    }

    /// Adds an image.
    #[must_use]
    pub fn with_image(mut self, image: Image) -> Self {
        self.extras_mut().images.push(image);
        self
    }

    /// Adds a file for the host or the user. The text should say what it is.
    #[must_use]
    pub fn with_attachment(mut self, attachment: Attachment) -> Self {
        self.extras_mut().attachments.push(attachment);
        self
    }

    /// What the model reads.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The structured data, whole even where the text was cut. Plain text has none.
    ///
    /// Each call builds the value anew, so that a host that reads only the text never pays for it.
    pub fn data(&self) -> Option<Value> {
        match self.text_is {
            TextIs::Plain => self.extras.as_ref()?.data.clone(),
            TextIs::DataString => Some(self.text.as_str().into()),
            TextIs::DataJson => {
                // The tool's own value was this deep, so the stack has room for it.
                let mut json = serde_json::Deserializer::from_str(&self.text);
                json.disable_recursion_limit();
                Value::deserialize(&mut json).ok()
            }
        }
    }

    /// The images, in the order added.
    pub fn images(&self) -> &[Image] {
        self.extras.as_ref().map_or(&[], |extras| &extras.images)
    }

    /// The attachments, in the order added.
    pub fn attachments(&self) -> &[Attachment] {
        self.extras.as_ref().map_or(&[], |extras| &extras.attachments)
    }

    /// Replaces the text and keeps the data.
    pub(crate) fn set_text(&mut self, text: String) {
        if self.text_is != TextIs::Plain {
            self.extras_mut().data = self.data();
            self.text_is = TextIs::Plain;
        }
        self.text = text;
    }

    pub(crate) fn rewrite(&mut self, rewrite: &mut dyn FnMut(&str) -> String) {
        for attachment in self.extras.iter_mut().flat_map(|extras| &mut extras.attachments) {
            attachment.uri = rewrite(&attachment.uri);
            if let Ok(text) = str::from_utf8(&attachment.bytes) {
                attachment.bytes = rewrite(text).into();
            }
        }
        if self.text_is == TextIs::DataJson
            && let Some(mut data) = self.data()
        {
            // Rewriting JSON text directly would miss what is escaped, and could break it.
            let before = data.clone();
            rewrite_strings(&mut data, rewrite);
            if data != before {
                self.text = data.to_string();
            }
            return;
        }
        self.text = rewrite(&self.text);
        if let Some(data) = self.extras.as_mut().and_then(|extras| extras.data.as_mut()) {
            rewrite_strings(data, rewrite);
        }
    }
}

impl PartialEq for ToolOutput {
    fn eq(&self, other: &Self) -> bool {
        (self.text(), self.images(), self.attachments())
            == (other.text(), other.images(), other.attachments())
            && self.data() == other.data()
    }
}

impl Eq for ToolOutput {}

fn unwritable(error: serde_json::Error) -> ToolError {
    anyhow::Error::new(error)
        .context("the tool ran, but its result cannot be written as JSON")
        .into()
}

fn rewrite_strings(value: &mut Value, rewrite: &mut dyn FnMut(&str) -> String) {
    match value {
        Value::String(text) => *text = rewrite(text),
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite_strings(item, rewrite)),
        Value::Object(entries) => {
            for (key, mut item) in std::mem::take(entries) {
                rewrite_strings(&mut item, rewrite);
                entries.insert(rewrite(&key), item);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

impl From<String> for ToolOutput {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

impl From<&str> for ToolOutput {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

/// Reads as `ok`, since a model takes an empty result for a fault.
impl From<()> for ToolOutput {
    fn from((): ()) -> Self {
        Self::new("ok").with_data(Value::Null)
    }
}

impl From<Image> for ToolOutput {
    fn from(image: Image) -> Self {
        Self::default().with_image(image)
    }
}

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
    uri: String,
    media_type: Cow<'static, str>,
    bytes: Vec<u8>,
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
