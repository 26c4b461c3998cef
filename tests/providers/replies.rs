//! A small registry, and for each API a reply that calls it three times at once.

use serde_json::{Value, json};
use tool_core::{Format, Image, Registry, ToolError, ToolOutput, tool};

const CAT: &[u8] = include_bytes!("../mcp/fixture/pixel.png");

/// Halves an even number.
#[tool(read_only)]
async fn halve(n: i32) -> Result<i32, ToolError> {
    if n % 2 == 0 { Ok(n / 2) } else { Err(ToolError::new("odd", "give an even number")) }
}

/// Takes a photo.
#[tool(read_only)]
async fn photo() -> ToolOutput {
    ToolOutput::new("A cat.").with_image(Image::new("image/png", CAT))
}

pub fn tools() -> Registry {
    let mut tools = Registry::new();
    tools.register_tool(Halve).unwrap();
    tools.register_tool(Photo).unwrap();
    tools
}

/// Reasoning, the words "Let me see.", and the calls `photo()`, `halve(4)` and `halve(3)`.
pub fn with_calls(format: Format) -> Value {
    match format {
        Format::Anthropic | Format::AnthropicStrict => json!({
            "type": "message",
            "role": "assistant",
            "stop_reason": "tool_use",
            "content": [
                {"type": "thinking", "thinking": "", "signature": "c2ln"},
                {"type": "redacted_thinking", "data": "c2ln"},
                {"type": "text", "text": "Let me "},
                {"type": "text", "text": "see."},
                {"type": "tool_use", "id": "a", "name": "photo", "input": {}},
                {"type": "tool_use", "id": "b", "name": "halve", "input": {"n": 4}},
                {"type": "tool_use", "id": "c", "name": "halve", "input": {"n": 3}},
            ],
        }),
        Format::OpenAiChat | Format::OpenAiChatStrict => json!({"choices": [{
            "finish_reason": "tool_calls",
            "message": {"role": "assistant", "content": "Let me see.", "tool_calls": [
                {"type": "function", "id": "a", "function": {"name": "photo", "arguments": "{}"}},
                {"type": "function", "id": "b", "function": {"name": "halve", "arguments": r#"{"n":4}"#}},
                {"type": "function", "id": "c", "function": {"name": "halve", "arguments": r#"{"n":3}"#}},
            ]},
        }]}),
        Format::OpenAiResponses | Format::OpenAiResponsesStrict => json!({
            "status": "completed",
            "error": null,
            "output": [
                {"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "c2ln"},
                {
                    "type": "message", "id": "m", "role": "assistant", "status": "completed", "phase": "commentary",
                    "content": [{"type": "output_text", "text": "Let me see.", "annotations": []}],
                },
                {"type": "function_call", "id": "f1", "call_id": "a", "name": "photo", "arguments": "{}"},
                {"type": "function_call", "id": "f2", "call_id": "b", "name": "halve", "arguments": r#"{"n":4}"#},
                {"type": "function_call", "id": "f3", "call_id": "c", "name": "halve", "arguments": r#"{"n":3}"#},
            ],
        }),
        Format::Gemini => json!({"candidates": [{
            "finishReason": "STOP",
            "content": {"role": "model", "parts": [
                {"text": "Hm.", "thought": true},
                {"text": "Let me see."},
                {"functionCall": {"id": "a", "name": "photo"}, "thoughtSignature": "c2ln"},
                {"functionCall": {"id": "b", "name": "halve", "args": {"n": 4}}},
                {"functionCall": {"id": "c", "name": "halve", "args": {"n": 3}}},
            ]},
        }]}),
        other => panic!("no sample reply in {other}"),
    }
}

/// A reply that only says `text`.
pub fn saying(format: Format, text: &str) -> Value {
    match format.to_string().trim_end_matches("-strict") {
        "anthropic" => {
            json!({"stop_reason": "end_turn", "content": [{"type": "text", "text": text}]})
        }
        "openai-chat" => {
            json!({"choices": [{"finish_reason": "stop", "message": {"content": text}}]})
        }
        "openai-responses" => {
            json!({"output": [{"type": "message", "role": "assistant", "content": text}]})
        }
        _ => {
            json!({"candidates": [{"finishReason": "STOP", "content": {"parts": [{"text": text}]}}]})
        }
    }
}
