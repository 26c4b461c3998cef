//! Replies in each format, and the results in a request.

use serde_json::{Value, json};

use crate::contract::SIGN_HERE;
use crate::provider::{Request, answer};

pub const FORMATS: [&str; 4] = ["anthropic", "openai-chat", "openai-responses", "gemini"];

/// An id, a tool and its arguments.
pub type Call = (&'static str, &'static str, Value);

pub fn write_hello() -> Call {
    ("call_1", "write_file", json!({"path": "hello.txt", "content": "hello world"}))
}

pub fn says(format: &str, text: &str) -> String {
    turn(format, text, &[], false)
}

pub fn calls(format: &str, calls: &[Call]) -> String {
    turn(format, "On it.", calls, false)
}

/// A turn of Anthropic's that starts with thinking.
pub fn thinks(text: &str, calls: &[Call]) -> String {
    let plain = turn("anthropic", text, calls, false);
    let mut body: Value = serde_json::from_str(plain.split_once("\r\n\r\n").unwrap().1).unwrap();
    let thinking = json!({"type": "thinking", "thinking": "", "signature": SIGN_HERE});
    body["content"].as_array_mut().unwrap().insert(0, thinking);
    answer(200, "", &body.to_string())
}

pub fn turn(format: &str, text: &str, calls: &[Call], cut_off: bool) -> String {
    let ended = |whole, cut| if cut_off { cut } else { whole };
    let each = |first: Option<Value>, write: fn(&Call) -> Value| -> Value {
        first.into_iter().chain(calls.iter().map(write)).collect()
    };
    let body = match format.trim_end_matches("-strict") {
        "anthropic" => json!({
            "stop_reason": ended(if calls.is_empty() { "end_turn" } else { "tool_use" }, "max_tokens"),
            "content": each(Some(json!({"type": "text", "text": text})), |(id, name, input)| {
                json!({"type": "tool_use", "id": id, "name": name, "input": input})
            }),
        }),
        "openai-chat" => json!({"choices": [{
            "finish_reason": ended("stop", "length"),
            "message": {"role": "assistant", "content": text, "tool_calls": each(None, |(id, name, input)| {
                json!({"type": "function", "id": id, "function": {"name": name, "arguments": input.to_string()}})
            })},
        }]}),
        "openai-responses" => json!({
            "status": ended("completed", "incomplete"),
            "output": each(
                Some(json!({"type": "message", "content": [{"type": "output_text", "text": text}]})),
                |(id, name, input)| json!({"type": "function_call", "call_id": id, "name": name, "arguments": input.to_string()}),
            ),
        }),
        _ => json!({"candidates": [{
            "finishReason": ended("STOP", "MAX_TOKENS"),
            "content": {"role": "model", "parts": each(Some(json!({"text": text})), |(id, name, input)| {
                json!({"functionCall": {"id": id, "name": name, "args": input}})
            })},
        }]}),
    };
    answer(200, "", &body.to_string())
}

/// The id and text of each result in a second request, and whether it is marked as an error.
pub fn results(format: &str, request: &Request) -> Vec<(String, String, bool)> {
    let (list, id, text) = match format.trim_end_matches("-strict") {
        "anthropic" => ("/messages/2/content", "/tool_use_id", "/content"),
        "openai-chat" => ("/messages", "/tool_call_id", "/content"),
        "openai-responses" => ("/input", "/call_id", "/output"),
        _ => ("/contents/2/parts", "/functionResponse/id", "/functionResponse/response/output"),
    };
    let result = |item: &Value| {
        let error = item.pointer("/functionResponse/response/error");
        let (id, text) = (item.pointer(id)?.as_str()?, item.pointer(text).or(error)?.as_str()?);
        Some((id.into(), text.into(), error.is_some() || item["is_error"] == true))
    };
    request.body.pointer(list).unwrap().as_array().unwrap().iter().filter_map(result).collect()
}

/// A stream in `openai-chat` that says `words` and makes `calls`, and takes 10 tokens in and 2 out.
pub fn streamed(words: &[&str], calls: &[Call]) -> String {
    let words = words.iter().map(|word| json!({"content": word}));
    let calls = calls.iter().map(|(id, name, input)| json!({"tool_calls": [{"id": id, "function": {"name": name, "arguments": input.to_string()}}]}));
    let end = json!({"choices": [{"finish_reason": "stop"}], "usage": {"prompt_tokens": 10, "completion_tokens": 2}});
    let chunks =
        words.chain(calls).map(|delta| json!({"choices": [{"delta": delta}]})).chain([end]);
    let events: Vec<String> = chunks.map(|chunk| format!("data: {chunk}\n\n")).collect();
    format!("HTTP/1.1 200 \r\nConnection: close\r\n\r\n{}", events.concat())
}
