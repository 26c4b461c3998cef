//! Images, attachments and links, which a script passes on without holding them.

use serde_json::{Value, json};

use crate::{Content, ToolOutput};

/// The outputs that had media. The script has a token for each.
pub(super) struct Media {
    outputs: Vec<ToolOutput>,
    free_bytes: usize,
}

impl Media {
    pub fn new(max_bytes: usize) -> Self {
        Self { outputs: Vec::new(), free_bytes: max_bytes }
    }

    /// Keeps the media of `output`, if it has any, and adds their token to `value`, which the script gets.
    pub fn keep(&mut self, output: &ToolOutput, value: &mut Value) {
        let media = with_media_of(ToolOutput::default(), output);
        if media.content().is_empty() {
            return;
        }
        let token = match self.free_bytes.checked_sub(media_bytes(&media)) {
            Some(rest) => {
                self.free_bytes = rest;
                self.outputs.push(media);
                token(self.outputs.len())
            }
            None => "[media dropped, as the script has fetched too much]".into(),
        };
        match value {
            Value::String(text) => text.extend([if text.is_empty() { "" } else { "\n" }, &token]),
            Value::Object(fields) => _ = fields.insert("$media".into(), token.into()),
            other => *other = json!({"data": other.take(), "$media": token}),
        }
    }

    /// Adds the media whose tokens are in the text of `output`.
    pub fn attach_to(&self, output: ToolOutput) -> ToolOutput {
        (1..).zip(&self.outputs).fold(output, |output, (number, media)| {
            if output.text().contains(&token(number)) {
                with_media_of(output, media)
            } else {
                output
            }
        })
    }
}

pub(super) fn media_bytes(output: &ToolOutput) -> usize {
    let images = output.images().iter().map(|image| image.bytes().len());
    images.chain(output.attachments().iter().map(|file| file.bytes().len())).sum()
}

fn token(number: usize) -> String {
    format!("[media {number}]")
}

fn with_media_of(output: ToolOutput, other: &ToolOutput) -> ToolOutput {
    other.content().into_iter().fold(output, |output, content| match content {
        Content::Text(_) => output,
        Content::Image(image) => output.with_image(image.clone()),
        Content::Attachment(file) => output.with_attachment(file.clone()),
        Content::Link(link) => output.with_link(link.clone()),
    })
}
