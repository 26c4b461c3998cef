//! An output in the form in which a result is stored.
//!
//! [`ToolOutput`] is not `Serialize` itself, or a tool that returns a `Vec<ToolOutput>` would
//! compile and show the model this form.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::parts::TextIs;
use super::{Attachment, Content, Image, ResourceLink, ToolOutput};
use crate::tool::json::present;

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredOutput {
    content: Vec<StoredContent>,
    /// Says that the text holds the data, which is then not stored twice.
    #[serde(default, skip_serializing_if = "TextIs::is_plain")]
    text_is: TextIs,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    data: Option<Value>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    meta: Map<String, Value>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    loads_tools: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredContent {
    Text(String),
    Image { media_type: String, base64: String },
    Attachment { uri: String, media_type: String, base64: String },
    Link(ResourceLink),
}

impl From<&ToolOutput> for StoredOutput {
    fn from(output: &ToolOutput) -> Self {
        let content = output.content().into_iter().map(|content| match content {
            Content::Text(text) => StoredContent::Text(text.into()),
            Content::Image(image) => StoredContent::Image {
                media_type: image.media_type().into(),
                base64: image.to_base64(),
            },
            Content::Attachment(file) => StoredContent::Attachment {
                uri: file.uri().into(),
                media_type: file.media_type().into(),
                base64: BASE64_STANDARD.encode(file.bytes()),
            },
            Content::Link(link) => StoredContent::Link(link.clone()),
        });
        Self {
            content: content.collect(),
            text_is: output.text_is,
            data: output.separate_data().cloned(),
            meta: output.meta().clone(),
            loads_tools: output.extras.as_ref().is_some_and(|extras| extras.loads_tools),
            truncated: output.cut_notice().map(str::to_owned),
        }
    }
}

impl TryFrom<StoredOutput> for ToolOutput {
    type Error = base64::DecodeError;

    fn try_from(stored: StoredOutput) -> Result<Self, Self::Error> {
        let mut output = Self::default();
        for content in stored.content {
            output = match content {
                StoredContent::Text(text) => output.with_text(text),
                StoredContent::Image { media_type, base64 } => {
                    output.with_image(Image::new(media_type, BASE64_STANDARD.decode(base64)?))
                }
                StoredContent::Attachment { uri, media_type, base64 } => output.with_attachment(
                    Attachment::new(uri, media_type, BASE64_STANDARD.decode(base64)?),
                ),
                StoredContent::Link(link) => output.with_link(link),
            };
        }
        output.text_is = stored.text_is;
        let extras = output.extras_mut();
        (extras.data, extras.meta) = (stored.data, stored.meta);
        (extras.loads_tools, extras.truncated) = (stored.loads_tools, stored.truncated);
        Ok(output)
    }
}
