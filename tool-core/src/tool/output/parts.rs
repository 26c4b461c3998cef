//! An output, and the parts that it is made of.

use std::sync::LazyLock;
use std::{fmt, iter};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::finite::check_finite;
use super::media::{Attachment, Image, ResourceLink};
use crate::tool::ToolError;

/// Text for the model, with structured data, images and attachments where there are any.
///
/// ```
/// use tool_core::{ToolOutput, serde_json::json};
///
/// let output = ToolOutput::new("2 rows").with_data(json!({"rows": 2}));
/// assert_eq!(output.text(), "2 rows");
/// ```
///
/// Text and images keep the order in which they were added:
///
/// ```
/// use tool_core::{Image, ToolOutput};
///
/// let [before, after] = [[1], [2]].map(|png| Image::new("image/png", png));
/// let output = ToolOutput::new("Before:").with_image(before).with_text("After:").with_image(after);
/// assert_eq!((output.text(), output.content().len()), ("Before:\nAfter:", 4));
/// ```
#[derive(Clone, Debug, Default)]
pub struct ToolOutput {
    pub(super) text: String,
    pub(super) text_is: TextIs,
    /// Boxed, since most outputs have none and every call moves one about.
    pub(super) extras: Option<Box<Extras>>,
}

/// Most hosts read only the text, so data that the text already holds is not built twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum TextIs {
    #[default]
    Plain,
    DataString,
    DataJson,
}

impl TextIs {
    #[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
    pub(super) fn is_plain(&self) -> bool {
        *self == Self::Plain
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Extras {
    pub data: Option<Value>,
    /// What was cut from `data`, to meet the limit for results.
    pub truncated: Option<String>,
    /// The data before the cut. Only the host reads it, and it is not stored.
    pub whole_data: Option<Value>,
    images: Vec<Image>,
    pub attachments: Vec<Attachment>,
    pub links: Vec<ResourceLink>,
    pub meta: Map<String, Value>,
    pub later_texts: Vec<TextStart>,
    /// Whether this is a search's output, whose tools a provider may load.
    pub loads_tools: bool,
}

/// Where a text that follows an image begins.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TextStart {
    pub offset: usize,
    images_before: usize,
}

/// One piece of a [`ToolOutput`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content<'a> {
    /// Text, which is never empty.
    Text(&'a str),
    /// An image.
    Image(&'a Image),
    /// A file.
    Attachment(&'a Attachment),
    /// A link to a resource.
    Link(&'a ResourceLink),
}

impl ToolOutput {
    pub(crate) const UNWRITABLE: &str = "the tool ran, but its result cannot be written as JSON";

    /// Plain text.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Structured data. The model reads it as JSON, or as plain text if it is a string.
    ///
    /// It fails for what JSON cannot hold, such as NaN or a map whose keys are tuples.
    #[inline]
    pub fn json<T: Serialize + ?Sized>(value: &T) -> Result<Self, ToolError> {
        let text = serde_json::to_string(value).map_err(unwritable)?;
        // serde_json writes NaN and the infinities as `null`.
        if text.contains("null") {
            check_finite(value).map_err(unwritable)?;
        }
        if text.starts_with('"') {
            let text = serde_json::from_str(&text).map_err(unwritable)?;
            return Ok(Self { text, text_is: TextIs::DataString, extras: None });
        }
        Ok(Self { text, text_is: TextIs::DataJson, extras: None })
    }

    pub(super) fn extras_mut(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }

    /// Sets the structured data, and leaves the text as it is.
    #[must_use]
    pub fn with_data(mut self, data: Value) -> Self {
        self.text_is = TextIs::Plain;
        let extras = self.extras_mut();
        (extras.data, extras.truncated, extras.whole_data) = (Some(data), None, None);
        self
    }

    /// Adds text on a new line, after the text and the images so far. The data stays as it is.
    #[must_use]
    pub fn with_text(mut self, text: impl AsRef<str>) -> Self {
        self.detach_data();
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        let start = TextStart { offset: self.text.len(), images_before: self.images().len() };
        if start.images_before > self.later_texts().last().map_or(0, |last| last.images_before) {
            self.extras_mut().later_texts.push(start);
        }
        self.text.push_str(text.as_ref());
        self
    }

    /// Adds an image, after the text and the images so far.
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

    /// Adds a link to a resource.
    #[must_use]
    pub fn with_link(mut self, link: ResourceLink) -> Self {
        self.extras_mut().links.push(link);
        self
    }

    /// Sets an entry of MCP's `_meta`, which is for the client and not for the model.
    #[must_use]
    pub fn with_meta(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.extras_mut().meta.insert(key.into(), value.into());
        self
    }

    /// All the text that the model reads.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The structured data, whole even where the result was cut. Plain text has none. A result
    /// that was stored has only what the cut left.
    ///
    /// Each call builds the value anew, so that a host that reads only the text never pays for it.
    pub fn data(&self) -> Option<Value> {
        let whole = self.extras.as_ref().and_then(|extras| extras.whole_data.clone());
        whole.or_else(|| self.shown_data())
    }

    /// The data as a model or a client gets it.
    pub(crate) fn shown_data(&self) -> Option<Value> {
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

    /// The links, in the order added.
    pub fn links(&self) -> &[ResourceLink] {
        self.extras.as_ref().map_or(&[], |extras| &extras.links)
    }

    /// The entries of MCP's `_meta`.
    pub fn meta(&self) -> &Map<String, Value> {
        static EMPTY: LazyLock<Map<String, Value>> = LazyLock::new(Map::new);
        self.extras.as_ref().map_or_else(|| &*EMPTY, |extras| &extras.meta)
    }

    /// The texts and images in the order added, then the attachments, then the links.
    pub fn content(&self) -> Vec<Content<'_>> {
        let mut content = Vec::new();
        for (text, images) in self.sections() {
            content.extend((!text.is_empty()).then_some(Content::Text(text)));
            content.extend(images.iter().map(Content::Image));
        }
        content.extend(self.attachments().iter().map(Content::Attachment));
        content.extend(self.links().iter().map(Content::Link));
        content
    }

    /// Each text, with the images that follow it.
    pub(super) fn sections(&self) -> impl Iterator<Item = (&str, &[Image])> {
        let starts = iter::once(TextStart::default()).chain(self.later_texts().iter().copied());
        let ends = self.later_texts().iter().map(Some).chain([None]);
        starts.zip(ends).map(|(start, end)| match end {
            Some(end) => {
                let line = &self.text[start.offset..end.offset];
                let text = line.strip_suffix('\n').unwrap_or(line);
                (text, &self.images()[start.images_before..end.images_before])
            }
            None => (&self.text[start.offset..], &self.images()[start.images_before..]),
        })
    }

    fn later_texts(&self) -> &[TextStart] {
        self.extras.as_ref().map_or(&[], |extras| &extras.later_texts)
    }

    /// Stores the data by itself, so that the text can change.
    fn detach_data(&mut self) {
        if !self.text_is.is_plain() {
            self.extras_mut().data = self.data();
            self.text_is = TextIs::Plain;
        }
    }

    /// The data, if the text does not hold it.
    #[inline]
    pub(crate) fn separate_data(&self) -> Option<&Value> {
        self.extras.as_ref()?.data.as_ref()
    }

    /// Whether some of the data was cut and is gone, as it is from a stored result.
    #[cfg(feature = "conversation")]
    pub(crate) fn has_lost_data(&self) -> bool {
        self.extras
            .as_ref()
            .is_some_and(|extras| extras.truncated.is_some() && extras.whole_data.is_none())
    }

    /// What was cut from the data, if anything.
    pub(crate) fn cut_notice(&self) -> Option<&str> {
        self.extras.as_ref()?.truncated.as_deref()
    }

    /// Whether the text is the data, as JSON or as a string.
    pub(crate) fn text_is_data(&self) -> bool {
        !self.text_is.is_plain()
    }

    /// Shows `part` in the place of the data, which is kept for the host.
    pub(crate) fn cut_data(&mut self, part: Option<Value>, notice: String) {
        self.detach_data();
        let extras = self.extras_mut();
        let whole = std::mem::replace(&mut extras.data, part);
        extras.whole_data = extras.whole_data.take().or(whole);
        (extras.truncated, extras.loads_tools) = (Some(notice), false);
    }

    /// Replaces the text and the data by what `edit` makes of each, as JSON.
    pub(crate) fn edit_json(&mut self, edit: impl Fn(&str) -> Option<String>) {
        if let Some(text) = edit(&self.text).filter(|_| self.later_texts().is_empty()) {
            self.text = text;
        }
        if let Some(data) = self.extras.as_mut().and_then(|extras| extras.data.as_mut())
            && let Some(edited) = edit(&data.to_string()).and_then(|json| json.parse().ok())
        {
            *data = edited;
        }
    }

    pub(crate) fn keep_links(&mut self, count: usize) {
        self.extras_mut().links.truncate(count);
    }

    /// Replaces all the text, which then comes before the images. The data stays.
    pub(crate) fn set_text(&mut self, text: String) {
        self.detach_data();
        self.extras.iter_mut().for_each(|extras| extras.later_texts.clear());
        self.text = text;
    }
}

impl PartialEq for ToolOutput {
    fn eq(&self, other: &Self) -> bool {
        self.content() == other.content()
            && self.data() == other.data()
            && self.meta() == other.meta()
    }
}

impl Eq for ToolOutput {}

fn unwritable(reason: impl fmt::Display) -> ToolError {
    format!("{}: {reason}", ToolOutput::UNWRITABLE).into()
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
