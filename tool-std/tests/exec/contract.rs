//! The requests that the providers refuse, by their documents and by reports of their errors.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

/// In a scripted answer, this is replaced by a real [`signature`], which is as long.
pub const SIGN_HERE: &str = "................................";

type Verdict = Result<(), String>;

/// The status and the words of a refusal. `window` is the most bytes of text that the model takes.
pub fn refusal(format: &str, body: &Value, window: usize) -> Option<(u16, String)> {
    let (mut images, mut bytes) = (Vec::new(), 0);
    let history = ["messages", "input", "contents"].iter().find_map(|key| body.get(key))?;
    measure(history, &mut images, &mut bytes);
    let max_bytes = match format {
        "anthropic" => 32_000_000,
        "gemini" => 20_000_000,
        _ => 50_000_000,
    };
    if bytes + images.iter().map(|(_, data)| data.len()).sum::<usize>() > max_bytes {
        return Some((413, "Request exceeds the maximum allowed number of bytes.".into()));
    }
    let (verdict, too_long) = match format {
        "anthropic" => (anthropic(body), "prompt is too long: 210000 tokens > 200000 maximum"),
        "openai-chat" => (chat(body), "This model's maximum context length is 128000 tokens."),
        "openai-responses" => {
            (responses(body), "Your input exceeds the context window of this model.")
        }
        _ => (gemini(body), "The input token count exceeds the maximum number of tokens allowed"),
    };
    let verdict =
        verdict.and(check_images(format, &images)).and(require(bytes <= window, too_long));
    verdict.err().map(|words| (400, words))
}

fn require(holds: bool, words: &str) -> Verdict {
    if holds { Ok(()) } else { Err(words.into()) }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn is_blank(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.trim().is_empty())
}

/// The field `key` of those `items` that have this `type`.
fn fields<'a>(items: &'a [Value], kind: &str, key: &str) -> Vec<&'a Value> {
    items.iter().filter(|item| item["type"] == kind).map(|item| &item[key]).collect()
}

fn are_distinct(ids: &[&Value]) -> bool {
    ids.iter().collect::<HashSet<_>>().len() == ids.len()
}

fn is_thinking(block: &Value) -> bool {
    block["type"] == "thinking"
}

/// A hash of what a thinking block after `messages` is bound to. Earlier thinking is no part of it.
fn prefix(body: &Value, messages: &[Value]) -> String {
    let mut hasher = DefaultHasher::new();
    (&body["system"], &body["tools"]).hash(&mut hasher);
    for content in messages.iter().map(|message| &message["content"]) {
        content.as_str().hash(&mut hasher);
        list(content)
            .iter()
            .filter(|block| !is_thinking(block))
            .for_each(|block| block.hash(&mut hasher));
    }
    format!("{:016x}", hasher.finish())
}

/// The signature of thinking in the reply to `body`: its own prefix, and that of the block before it.
pub fn signature(body: &Value) -> String {
    let messages = list(&body["messages"]);
    let blocks = messages.iter().flat_map(|message| list(&message["content"]));
    let earlier = blocks.filter_map(|block| block["signature"].as_str()).next_back();
    prefix(body, messages) + &earlier.unwrap_or(SIGN_HERE)[..16]
}

fn anthropic(body: &Value) -> Verdict {
    let (messages, mut ids, mut earlier_thinking) = (list(&body["messages"]), Vec::new(), None);
    for (index, message) in messages.iter().enumerate() {
        let (content, blocks) = (&message["content"], list(&message["content"]));
        require(
            !is_blank(content) && *content != json!([]),
            "all messages must have non-empty content",
        )?;
        let results = fields(blocks, "tool_result", "content");
        let inner = results.iter().flat_map(|content| fields(list(content), "text", "text"));
        let mut texts = fields(blocks, "text", "text").into_iter().chain(inner);
        require(!texts.any(is_blank), "text content blocks must contain non-whitespace text")?;
        require(
            !blocks.last().is_some_and(is_thinking),
            "The final block in an assistant message cannot be `thinking`.",
        )?;
        for signature in fields(blocks, "thinking", "signature") {
            let (own, before) = signature.as_str().unwrap().split_at(16);
            let is_in_chain = earlier_thinking.replace(own).is_none_or(|earlier| earlier == before);
            require(
                is_in_chain && own == prefix(body, &messages[..index]),
                "Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
            )?;
        }
        let calls = fields(blocks, "tool_use", "id");
        let next = messages.get(index + 1).map_or(&[][..], |next| list(&next["content"]));
        require(
            calls == fields(next, "tool_result", "tool_use_id"),
            "`tool_use` ids were found without `tool_result` blocks immediately after",
        )?;
        ids.extend(calls);
    }
    require(are_distinct(&ids), "`tool_use` ids must be unique")
}

fn chat(body: &Value) -> Verdict {
    require(
        list(&body["tools"]).len() <= 128,
        "Invalid 'tools': array too long. Expected an array with maximum length 128",
    )?;
    let (messages, mut ids) = (list(&body["messages"]), Vec::new());
    for (index, message) in messages.iter().enumerate() {
        require(message["tool_calls"] != json!([]), "Invalid 'tool_calls': empty array.")?;
        let calls = fields(list(&message["tool_calls"]), "function", "id");
        // Gateways to Anthropic refuse the blank one.
        require(
            !(is_blank(&message["content"]) || message["content"].is_null() && calls.is_empty()),
            "Invalid value for 'content'",
        )?;
        let results = messages[index + 1..].iter().take_while(|next| next["role"] == "tool");
        require(
            message["role"] == "tool"
                || results.map(|result| &result["tool_call_id"]).eq(calls.iter().copied()),
            "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'.",
        )?;
        ids.extend(calls);
    }
    require(are_distinct(&ids), "Duplicate value for 'tool_call_id'")
}

fn responses(body: &Value) -> Verdict {
    let items = list(&body["input"]);
    for (index, item) in items.iter().enumerate().filter(|(_, item)| item["type"] == "reasoning") {
        require(
            body["store"] != false || item["encrypted_content"].is_string(),
            "Item not found. Items are not persisted when `store` is set to false.",
        )?;
        let next = items.get(index + 1).filter(|next| next["role"] != "user");
        require(
            next.is_some(),
            "Item of type 'reasoning' was provided without its required following item.",
        )?;
    }
    let calls = fields(items, "function_call", "call_id");
    require(
        calls == fields(items, "function_call_output", "call_id"),
        "No tool output found for function call",
    )?;
    require(are_distinct(&calls), "Duplicate item found")
}

fn gemini(body: &Value) -> Verdict {
    let contents = list(&body["contents"]);
    let calls_in = |content: Option<&Value>, key: &str| -> Vec<Value> {
        let parts = content.map_or(&[][..], |content| list(&content["parts"]));
        parts
            .iter()
            .filter_map(|part| part.get(key))
            .map(|call| json!([call["id"], call["name"]]))
            .collect()
    };
    for (index, content) in contents.iter().enumerate() {
        let parts = list(&content["parts"]);
        require(!parts.is_empty(), "contents.parts must not be empty.")?;
        require(
            !parts.contains(&json!({"text": ""})),
            "Unable to submit request because it has an empty text parameter.",
        )?;
        require(
            calls_in(Some(content), "functionCall")
                == calls_in(contents.get(index + 1), "functionResponse"),
            "Please ensure that the number of function response parts is equal to the number of function call parts",
        )?;
    }
    Ok(())
}

/// Gathers the type and the Base64 of each image, and counts the bytes of all other strings.
fn measure<'a>(value: &'a Value, images: &mut Vec<(&'a str, &'a str)>, bytes: &mut usize) {
    let kind = value["media_type"].as_str().or(value["mimeType"].as_str());
    let in_url = value.as_str().and_then(|url| url.strip_prefix("data:")?.split_once(";base64,"));
    match (kind.zip(value["data"].as_str()).or(in_url), value) {
        (Some(image), _) => images.push(image),
        (_, Value::String(text)) => *bytes += text.len(),
        (_, Value::Array(items)) => items.iter().for_each(|item| measure(item, images, bytes)),
        (_, Value::Object(fields)) => {
            fields.values().for_each(|field| measure(field, images, bytes));
        }
        _ => {}
    }
}

/// The size of each image in a request.
pub fn image_sizes(body: &Value) -> Vec<(u32, u32)> {
    let mut images = Vec::new();
    measure(body, &mut images, &mut 0);
    images.iter().map(|(kind, data)| size(kind, data).unwrap()).collect()
}

fn check_images(format: &str, images: &[(&str, &str)]) -> Verdict {
    for (kind, data) in images {
        let (width, height) = size(kind, data).ok_or("Could not process image")?;
        require(format != "gemini" || *kind != "image/gif", "Unsupported MIME type: image/gif")?;
        if format == "anthropic" {
            let max_side = if images.len() > 20 { 2000 } else { 8000 };
            require(
                width.max(height) <= max_side,
                "At least one of the image dimensions exceed max allowed size",
            )?;
            require(data.len() <= 5 << 20, "image exceeds 5 MB maximum")?;
            require(images.len() <= 100, "Too much media")?;
        }
    }
    Ok(())
}

/// A large image in these tests is a small one with padding, which is not read.
fn size(kind: &str, base64: &str) -> Option<(u32, u32)> {
    const DIGITS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let digits: Vec<_> =
        base64.chars().take(100_000).filter_map(|digit| DIGITS.find(digit)).collect();
    let bytes = digits.chunks(4).flat_map(|group| {
        let number = (0..4).fold(0, |number, at| number << 6 | group.get(at).unwrap_or(&0));
        (number as u64).to_be_bytes().into_iter().skip(5).take(group.len() - 1)
    });
    let format = image::ImageFormat::from_mime_type(kind)?;
    let pixels = image::load_from_memory_with_format(&bytes.collect::<Vec<_>>(), format).ok()?;
    Some((pixels.width(), pixels.height()))
}
