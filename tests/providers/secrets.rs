//! No `Debug` output holds a call's arguments.

use serde_json::json;
use tool_core::Format::OpenAiChat;
use tool_core::{Context, Conversation, Registry, Step, tool};

const SECRET: &str = "hunter2";

/// Logs in.
#[tool]
async fn login(#[arg(secret)] password: &str) -> usize {
    password.len()
}

#[tokio::test]
async fn a_secret_is_in_no_debug_output_from_the_stream_to_the_next_request() {
    let mut tools = Registry::new();
    tools.register_tool(Login).unwrap();
    let function = json!({"name": "login", "arguments": json!({"password": SECRET}).to_string()});
    let delta = json!({"tool_calls": [{"id": "c", "function": function}]});
    let chunk = json!({"choices": [{"delta": delta, "finish_reason": "tool_calls"}]});

    let mut reader = OpenAiChat.stream_reader();
    let mut shown = vec![format!("{:?}", reader.push(format!("data: {chunk}\n\n")))];
    shown.push(format!("{reader:?}"));
    let turn = reader.finish().unwrap();
    shown.push(format!("{turn:?}"));
    let mut conversation = Conversation::new(OpenAiChat, "m");
    conversation.say("Go.");
    conversation.receive(turn).unwrap();
    shown.push(format!("{conversation:?}"));
    let step = conversation.advance(&tools, &Context::new()).await.unwrap();
    assert!(matches!(&step, Step::Ask(body) if body.to_string().contains(SECRET)));
    shown.push(format!("{step:?} {conversation:?}"));

    let shown = shown.concat();
    assert!(!shown.contains(SECRET) && shown.contains("Arguments { index: 0, .. }"), "{shown}");
}

#[test]
fn a_providers_own_words_are_in_an_errors_display_and_not_in_its_debug() {
    for body in [
        format!("data: {}\n\n", json!({"error": {"message": SECRET}})),
        json!({"error": {"message": format!("prompt is too long: {SECRET}")}}).to_string(),
        json!({"input": SECRET}).to_string(),
        SECRET.into(),
    ] {
        let mut reader = OpenAiChat.stream_reader();
        reader.push(body);
        let reading = format!("{reader:?}");
        let error = reader.finish().unwrap_err();
        let stop = Conversation::new(OpenAiChat, "m").recover(&error).unwrap_err();
        assert!(stop.to_string().contains(SECRET));
        let shown = format!("{reading} {error:?} {stop:?}");
        assert!(!shown.contains(SECRET), "{shown}");
    }
}
