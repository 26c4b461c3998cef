//! The result of an MCP call as an output or an error of ours.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use serde_json::Value;

use crate::tool::wording::clip;
use crate::{Attachment, Image, ResourceLink, ToolError, ToolOutput};

/// A provider refuses a whole request for an image of another type.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/webp", "image/gif"];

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
    let mut output = blocks
        .iter()
        .fold(ToolOutput::default(), |output, block| with_block(output, block, reader));
    if output.text().is_empty() {
        match &data {
            Some(data) => output = output.with_text(data.to_string()),
            None if is_error => output = output.with_text("the server gave no reason"),
            // A model takes an empty result for a fault.
            None if output.content().is_empty() && reader == Reader::Model => {
                output = output.with_text("(no output)");
            }
            None => {}
        }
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

fn with_block(output: ToolOutput, block: &Value, reader: Reader) -> ToolOutput {
    let kind = block["type"].as_str().unwrap_or_default();
    if let Some(text) = block["text"].as_str().or(block.as_str()) {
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
