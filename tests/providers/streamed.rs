//! A whole reply, written as the stream that its API would send.

use serde_json::{Value, json};
use tool_core::{Format, FormatError, Turn};

/// Server-sent events, one for each value. A string stands as it is.
pub fn sse(events: &[Value]) -> String {
    let event = |data: &Value| match (data.as_str(), data["type"].as_str()) {
        (Some(raw), _) => format!("data: {raw}\n\n"),
        (None, Some(name)) => format!("event: {name}\ndata: {data}\n\n"),
        (None, None) => format!("data: {data}\n\n"),
    };
    events.iter().map(event).collect()
}

pub fn read(format: Format, body: impl AsRef<[u8]>) -> Result<Turn, FormatError> {
    let mut reader = format.stream_reader();
    reader.push(body);
    reader.finish()
}

/// The events of `reply`, with its texts and arguments in pieces of `size` characters.
pub fn events(format: Format, reply: &Value, size: usize) -> Vec<Value> {
    let pieces = |text: &Value| -> Vec<String> {
        let characters: Vec<char> = text.as_str().unwrap_or_default().chars().collect();
        characters.chunks(size).map(String::from_iter).collect()
    };
    match format.to_string().trim_end_matches("-strict") {
        "anthropic" => anthropic(reply, &pieces),
        "openai-chat" => chat(reply, &pieces),
        "openai-responses" => responses(reply, &pieces),
        _ => gemini(reply, &pieces),
    }
}

type Pieces<'a> = &'a dyn Fn(&Value) -> Vec<String>;

fn each(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.as_array().into_iter().flatten().enumerate()
}

fn anthropic(reply: &Value, pieces: Pieces<'_>) -> Vec<Value> {
    let usage = json!({"input_tokens": 4, "cache_read_input_tokens": 6, "output_tokens": 1});
    let mut events = vec![
        json!({"type": "message_start", "message": {"type": "message", "content": [], "usage": usage}}),
        json!({"type": "ping"}),
    ];
    for (index, block) in each(&reply["content"]) {
        let mut start = block.clone();
        let (kind, field, whole) = match block["type"].as_str().unwrap() {
            "text" => ("text_delta", "text", std::mem::replace(&mut start["text"], json!(""))),
            "thinking" => ("signature_delta", "signature", start["signature"].take()),
            "tool_use" => (
                "input_json_delta",
                "partial_json",
                std::mem::replace(&mut start["input"], json!({})).to_string().into(),
            ),
            _ => ("", "", Value::Null),
        };
        events.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        let deltas = if field == "signature" {
            vec![whole.as_str().unwrap().into()]
        } else {
            pieces(&whole)
        };
        events.extend(deltas.iter().map(|piece| json!({"type": "content_block_delta", "index": index, "delta": {"type": kind, field: piece}})));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let end = json!({"type": "message_delta", "delta": {"stop_reason": reply["stop_reason"]}, "usage": {"input_tokens": null, "output_tokens": 5}});
    [events, vec![end, json!({"type": "message_stop"})]].concat()
}

pub fn chunk(delta: &Value, reason: &Value) -> Value {
    json!({"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]})
}

fn chat(reply: &Value, pieces: Pieces<'_>) -> Vec<Value> {
    let message = &reply["choices"][0]["message"];
    let mut deltas = vec![json!({"role": "assistant", "content": null})];
    deltas.extend(pieces(&message["content"]).iter().map(|piece| json!({"content": piece})));
    for (index, call) in each(&message["tool_calls"]) {
        let head = json!({"index": index, "type": "function", "id": call["id"], "function": {"name": call["function"]["name"], "arguments": ""}});
        let rest = pieces(&call["function"]["arguments"])
            .into_iter()
            .map(|piece| json!({"index": index, "function": {"arguments": piece}}));
        deltas.extend(
            [head].into_iter().chain(rest).map(|fragment| json!({"tool_calls": [fragment]})),
        );
    }
    let usage = json!({"prompt_tokens": 10, "prompt_tokens_details": {"cached_tokens": 6}, "completion_tokens": 5});
    let end = [
        chunk(&json!({}), &reply["choices"][0]["finish_reason"]),
        json!({"choices": [], "usage": usage}),
        json!("[DONE]"),
    ];
    deltas.iter().map(|delta| chunk(delta, &Value::Null)).chain(end).collect()
}

fn responses(reply: &Value, pieces: Pieces<'_>) -> Vec<Value> {
    let mut events = vec![
        json!({"type": "response.created", "response": {"status": "in_progress", "output": []}}),
    ];
    for (index, item) in each(&reply["output"]) {
        let added = json!({"type": item["type"], "name": item["name"], "encrypted_content": "c2"});
        events.push(
            json!({"type": "response.output_item.added", "output_index": index, "item": added}),
        );
        for (kind, whole) in [
            ("output_text", &item["content"][0]["text"]),
            ("function_call_arguments", &item["arguments"]),
        ] {
            events.extend(pieces(whole).iter().map(|piece| json!({"type": format!("response.{kind}.delta"), "output_index": index, "delta": piece})));
        }
        events.push(
            json!({"type": "response.output_item.done", "output_index": index, "item": item}),
        );
    }
    let usage = json!({"input_tokens": 10, "input_tokens_details": {"cached_tokens": 6}, "output_tokens": 5});
    events.push(json!({"type": "response.completed", "response": {"status": reply["status"], "output": [], "usage": usage}}));
    events
}

fn gemini(reply: &Value, pieces: Pieces<'_>) -> Vec<Value> {
    let mut parts = Vec::new();
    for (_, part) in each(&reply["candidates"][0]["content"]["parts"]) {
        if part["text"].is_null() {
            parts.push(part.clone());
        }
        for piece in pieces(&part["text"]) {
            parts.push(part.clone());
            parts.last_mut().unwrap()["text"] = piece.into();
        }
    }
    parts.push(json!({"text": ""}));
    let mut events: Vec<Value> = parts
        .iter()
        .map(|part| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]}))
        .collect();
    let last = events.last_mut().unwrap();
    last["candidates"][0]["finishReason"] = reply["candidates"][0]["finishReason"].clone();
    last["usageMetadata"] = json!({"promptTokenCount": 10, "cachedContentTokenCount": 6, "candidatesTokenCount": 3, "thoughtsTokenCount": 2});
    events
}
