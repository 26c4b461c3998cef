//! The result of an MCP call as an output or an error of ours.

use std::iter::zip;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use serde_json::Value;

use crate::tool::wording::clip;
use crate::{Attachment, Image, ResourceLink, ToolError, ToolOutput};

/// A provider refuses a whole request for an image of another type.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/webp", "image/gif"];

/// The key in an output's `_meta` for the blocks that are meant for the user alone.
pub(crate) const USER_CONTENT: &str = "tool-core/userContent";

/// Who reads a result.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reader {
    /// It is shown no attachments, so the text has to hold or name them.
    Model,
    /// It gets each kind of content as the server sent it.
    McpClient,
}

pub(crate) fn outcome(mut result: Value, reader: Reader) -> Result<ToolOutput, ToolError> {
    let data = result.get_mut("structuredContent").map(Value::take).filter(|data| !data.is_null());
    let is_error = result["isError"] == true;
    // An error holds only text.
    let reader = if is_error { Reader::Model } else { reader };
    let blocks = match &result["content"] {
        Value::Array(blocks) => blocks.as_slice(),
        Value::Null => &[],
        lone => std::slice::from_ref(lone),
    };
    let (for_user, blocks): (Vec<_>, Vec<_>) =
        blocks.iter().partition(|block| excludes(&block["annotations"]["audience"], "assistant"));
    let mut output = blocks
        .iter()
        .fold(ToolOutput::default(), |output, block| with_block(output, block, reader));
    let texts: Vec<_> = blocks.iter().filter_map(|block| text(block)).collect();
    match &data {
        // Most hosts show a model only the text.
        Some(data) if output.text().is_empty() || !repeats(&texts, data) => {
            output = output.with_text(data.to_string());
        }
        None if is_error && output.text().is_empty() => {
            output = output.with_text("the server gave no reason");
        }
        // A model takes an empty result for a fault.
        None if output.content().is_empty() && reader == Reader::Model => {
            let note =
                if for_user.is_empty() { "(no output)" } else { "(output for the user only)" };
            output = output.with_text(note);
        }
        _ => {}
    }
    if !for_user.is_empty() {
        output = output.with_meta(USER_CONTENT, for_user.into_iter().cloned().collect::<Value>());
    }
    if is_error {
        let lines = [output.text().to_owned()].into_iter();
        let lines = lines.chain(output.links().iter().map(ToString::to_string));
        let error = ToolError::from(lines.collect::<Vec<_>>().join("\n"));
        return Err(data.into_iter().fold(error, ToolError::with_data));
    }
    // The protocol's own entries describe the other connection.
    let meta = result["_meta"].as_object().into_iter().flatten();
    let meta = meta.filter(|(key, _)| !key.starts_with("io.modelcontextprotocol/"));
    let output = meta.fold(output, |output, (key, value)| output.with_meta(key, value.clone()));
    Ok(data.into_iter().fold(output, ToolOutput::with_data))
}

/// Whether `audience` is a list of readers that leaves this one out.
pub(crate) fn excludes(audience: &Value, reader: &str) -> bool {
    audience.as_array().is_some_and(|all| !all.is_empty() && all.iter().all(|one| one != reader))
}

/// Whether the texts say all that `data` does. SDKs wrap a value that is no object in one field,
/// and write a list as a text for each item.
fn repeats(texts: &[&str], data: &Value) -> bool {
    let says = |text: &str, value: &Value| {
        value == text || serde_json::from_str::<Value>(text).is_ok_and(|json| json == *value)
    };
    let is_said = |value: &Value| {
        texts.iter().any(|text| says(text, value))
            || value.as_array().is_some_and(|items| {
                items.len() == texts.len() && zip(texts, items).all(|(text, item)| says(text, item))
            })
    };
    let wrapper = data.as_object().filter(|fields| fields.len() == 1);
    is_said(data) || wrapper.is_some_and(|fields| fields.values().all(is_said))
}

fn text(block: &Value) -> Option<&str> {
    block["text"].as_str().or(block.as_str())
}

fn with_block(output: ToolOutput, block: &Value, reader: Reader) -> ToolOutput {
    let kind = block["type"].as_str().unwrap_or_default();
    if let Some(text) = text(block) {
        output.with_text(text)
    } else if let Some(link) = link(block) {
        output.with_link(link)
    } else if let Some(file) = file(block) {
        let is_image = match reader {
            Reader::Model => IMAGE_TYPES.contains(&file.media_type()),
            Reader::McpClient => kind == "image",
        };
        if is_image {
            return output.with_image(Image::new(file.media_type().to_owned(), file.bytes()));
        }
        let (uri, media_type, size) = (file.uri(), file.media_type(), file.bytes().len());
        match (reader, block["resource"]["text"].as_str()) {
            (Reader::McpClient, _) => output,
            (Reader::Model, Some(text)) => output.with_text(format!("[{uri}]\n{text}")),
            (Reader::Model, None) => output.with_text(format!(
                "[{uri} ({media_type}, {size} bytes) is attached for the user, and not shown here]"
            )),
        }
        .with_attachment(file)
    } else {
        output.with_text(format!("[content of the type `{}` could not be read]", clip(kind)))
    }
}

fn link(block: &Value) -> Option<ResourceLink> {
    let uri = block["uri"].as_str().filter(|_| block["type"] == "resource_link")?;
    let link = ResourceLink::new(uri, block["name"].as_str().unwrap_or(uri));
    let link = block["description"].as_str().into_iter().fold(link, ResourceLink::with_description);
    Some(block["mimeType"].as_str().into_iter().fold(link, ResourceLink::with_media_type))
}

/// An image, audio or an embedded resource.
fn file(block: &Value) -> Option<Attachment> {
    let (fields, uri, base64) = match block["type"].as_str()? {
        kind @ ("image" | "audio") => (block, format!("mcp:{kind}"), &block["data"]),
        "resource" => {
            let resource = &block["resource"];
            (resource, resource["uri"].as_str()?.to_owned(), &resource["blob"])
        }
        _ => return None,
    };
    let (bytes, usual_type) = match fields["text"].as_str() {
        Some(text) => (text.into(), "text/plain"),
        // Some encoders break their lines.
        None => (
            BASE64.decode(base64.as_str()?.replace(['\r', '\n'], "")).ok()?,
            "application/octet-stream",
        ),
    };
    Some(Attachment::new(uri, fields["mimeType"].as_str().unwrap_or(usual_type).to_owned(), bytes))
}
