//! A scripted model that searches, and calls what it is told of.

use serde_json::{Value, json};
use tool_core::{Context, Conversation, Format, Registry, Step};

use crate::{replies, streamed};

/// `photo` is loaded, and `halve` has to be found.
pub fn tools() -> Registry {
    let mut tools = Registry::new();
    for tool in replies::tools().tools() {
        tools.register_tool(tool.clone().with_defer_loading(tool.name() == "halve")).unwrap();
    }
    tools
}

/// The three requests in which the model searches, halves 42 and answers. The replies are streamed,
/// and the conversation is stored and read again after each step.
pub async fn requests(format: Format, tools: &Registry) -> Vec<Value> {
    let (mut conversation, mut bodies) = (Conversation::new(format, "m"), Vec::new());
    conversation.say("What is half of 42?");
    while let Step::Ask(body) = conversation.advance(tools, &Context::new()).await.unwrap() {
        conversation = serde_json::from_value(json!(conversation)).unwrap();
        let offered = body["tools"].to_string();
        let query = json!({"query": "halving numbers"});
        let reply = match bodies.len() {
            0 if offered.contains(r#""tool_search""#) => native_search(&query),
            0 => calling(format, "search_tools", &query),
            1 if offered.contains(r#""call_tool""#) => {
                calling(format, "call_tool", &json!({"name": "halve", "arguments": {"n": 42}}))
            }
            1 => calling(format, "halve", &json!({"n": 42})),
            _ => {
                conversation
                    .receive(format.read_turn(&replies::saying(format, "21")).unwrap())
                    .unwrap();
                bodies.push(body);
                continue;
            }
        };
        let stream = streamed::sse(&streamed::events(format, &reply, 3));
        conversation.receive(streamed::read(format, stream).unwrap()).unwrap();
        bodies.push(body);
    }
    bodies
}

pub fn native_search(arguments: &Value) -> Value {
    json!({"status": "completed", "output": [{
        "type": "tool_search_call", "id": "ts", "call_id": "search", "execution": "client",
        "status": "completed", "arguments": arguments,
    }]})
}

pub fn calling(format: Format, name: &str, arguments: &Value) -> Value {
    let (id, text) = (format!("id_{name}"), arguments.to_string());
    match format.to_string().trim_end_matches("-strict") {
        "anthropic" => json!({"stop_reason": "tool_use", "content": [
            {"type": "tool_use", "id": id, "name": name, "input": arguments},
        ]}),
        "openai-chat" => json!({"choices": [{"finish_reason": "tool_calls", "message": {
            "role": "assistant",
            "tool_calls": [{"type": "function", "id": id, "function": {"name": name, "arguments": text}}],
        }}]}),
        "openai-responses" => json!({"status": "completed", "output": [
            {"type": "function_call", "call_id": id, "name": name, "namespace": name, "arguments": text},
        ]}),
        _ => json!({"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": [
            {"functionCall": {"name": name, "args": arguments}},
        ]}}]}),
    }
}
