//! What has been said and done, and what of it a request leaves out.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::tool::{Image, ToolResult};

/// Entries stay as they happened. Only a request is made to fit its provider.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Entry {
    User(UserMessage),
    /// The model's turn, in the provider's own form.
    Model(Vec<Value>),
    Results(Vec<ToolResult>),
    /// Our request for an answer, or for one of the right type.
    Reminder(String),
}

impl Entry {
    pub fn images(&self) -> Vec<&Image> {
        match self {
            Self::User(message) => message.images.iter().collect(),
            Self::Results(results) => results.iter().flat_map(ToolResult::images).collect(),
            Self::Model(_) | Self::Reminder(_) => Vec::new(),
        }
    }
}

/// What the next request has to know of the earlier ones. Each count is from the history's start.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Sending {
    /// The results and messages that are trimmed.
    pub trimmed: usize,
    /// The entries that are left out, all but the user's last message among them.
    #[serde(skip_serializing_if = "is_default")]
    pub omitted: usize,
    /// The images that were in a request which was refused for an image.
    pub refused_images: usize,
    /// The entries whose thinking is bound to a request that can no longer be sent.
    pub stale_thinking: usize,
    /// The entries of the last request, and a hash of what thinking after them is bound to.
    pub last_request: Option<(usize, String)>,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// What the user says to a [`Conversation`](crate::Conversation). Any text converts into one.
///
/// ```
/// use tool_core::{Conversation, Format, Image, UserMessage};
///
/// # let png = Vec::<u8>::new();
/// let mut conversation = Conversation::new(Format::Anthropic, "claude-sonnet-5-6");
/// conversation.say(UserMessage::new("What is this?").with_image(Image::new("image/png", png)));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "StoredMessage", try_from = "StoredMessage")]
pub struct UserMessage {
    pub(super) text: String,
    pub(super) images: Vec<Image>,
}

impl UserMessage {
    /// A message of plain text.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), images: Vec::new() }
    }

    /// Adds an image, after the text and the images so far.
    #[must_use]
    pub fn with_image(mut self, image: Image) -> Self {
        self.images.push(image);
        self
    }
}

impl<T: Into<String>> From<T> for UserMessage {
    fn from(text: T) -> Self {
        Self::new(text)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum StoredMessage {
    Text(String),
    WithImages { text: String, images: Vec<StoredImage> },
}

#[derive(Serialize, Deserialize)]
struct StoredImage {
    media_type: String,
    base64: String,
}

impl From<UserMessage> for StoredMessage {
    fn from(UserMessage { text, images }: UserMessage) -> Self {
        if images.is_empty() {
            return Self::Text(text);
        }
        let store = |image: &Image| StoredImage {
            media_type: image.media_type().into(),
            base64: image.to_base64(),
        };
        Self::WithImages { text, images: images.iter().map(store).collect() }
    }
}

impl TryFrom<StoredMessage> for UserMessage {
    type Error = base64::DecodeError;

    fn try_from(stored: StoredMessage) -> Result<Self, Self::Error> {
        match stored {
            StoredMessage::Text(text) => Ok(Self::new(text)),
            StoredMessage::WithImages { text, images } => {
                images.into_iter().try_fold(Self::new(text), |message, stored| {
                    let bytes = BASE64_STANDARD.decode(stored.base64)?;
                    Ok(message.with_image(Image::new(stored.media_type, bytes)))
                })
            }
        }
    }
}
