//! The habits of gateways and local servers.

use std::collections::HashSet;

use serde_json::{Value, json};
use tool_core::Format::{Anthropic, Gemini, OpenAiChat, OpenAiResponses};
use tool_core::{Stop, ToolCall};

use crate::replies::{tools, with_calls};

fn chat(message: &Value, reason: &Value) -> Value {
    json!({"choices": [{"message": message, "finish_reason": reason}]})
}

#[test]
fn content_and_arguments_come_in_either_shape() {
    let message = json!({
        "content": [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Yes."}],
        "tool_calls": [
            {"function": {"name": "halve", "arguments": {"n": 4}}},
            {"function": {"name": "photo", "arguments": null}},
        ],
    });
    let turn = OpenAiChat.read_turn(&chat(&message, &json!("stop"))).unwrap();
    assert_eq!(turn.text(), "Yes.");
    assert!(turn.calls().iter().map(ToolCall::arguments).eq([r#"{"n":4}"#, "{}"]));

    let response = json!({"output": [
        {"type": "message", "content": "Let me see."},
        {"type": "message", "content": [{"type": "output_text", "text": "Yes."}]},
    ]});
    assert_eq!(OpenAiResponses.read_turn(&response).unwrap().text(), "Let me see.\n\nYes.");
}

#[tokio::test]
async fn a_call_without_an_id_gets_one_that_its_result_repeats() {
    for (format, places) in [
        (Anthropic, ["/content/5/id", "/content/6/id"]),
        (OpenAiChat, ["/choices/0/message/tool_calls/1/id", "/choices/0/message/tool_calls/2/id"]),
        (OpenAiResponses, ["/output/3/call_id", "/output/4/call_id"]),
    ] {
        let mut seen = HashSet::new();
        for no_id in [json!(null), json!(""), json!(0)] {
            let mut response = with_calls(format);
            for place in places {
                *response.pointer_mut(place).unwrap() = no_id.clone();
            }
            let turn = format.read_turn(&response).unwrap();
            let sent = json!(turn.reply(&tools().execute_all(turn.calls()).await)).to_string();
            assert_eq!(turn.calls()[0].id(), "a");
            for id in turn.calls()[1..].iter().map(ToolCall::id) {
                assert_eq!(sent.matches(&format!("\"{id}\"")).count(), 2, "{sent}");
                assert!(seen.insert(id.to_owned()), "{id} came twice");
            }
        }
    }
}

#[test]
fn other_words_for_a_complete_turn_are_known_but_silence_frees_no_call() {
    let call = json!({"tool_calls": [{"id": "a", "function": {"name": "photo"}}]});
    for (reason, answers, calls) in [
        (json!("eos"), true, true),
        (json!("eos_token"), true, true),
        (json!("tool_call"), true, true),
        (json!("function_call"), false, true),
        (json!("stop_sequence"), true, false),
        (json!(null), true, false),
    ] {
        let is_complete = |message| {
            OpenAiChat.read_turn(&chat(message, &reason)).unwrap().stop() == Stop::Complete
        };
        let answer = json!({"content": "Hi."});
        assert_eq!((is_complete(&answer), is_complete(&call)), (answers, calls), "{reason}");
    }
}

#[test]
fn an_unset_field_is_no_error_and_no_call() {
    for unset in
        [json!(null), json!(""), json!(false), json!({}), json!({"code": 0, "message": ""})]
    {
        let mut response = with_calls(OpenAiChat);
        response["error"] = unset;
        assert_eq!(OpenAiChat.read_turn(&response).unwrap().calls().len(), 3);
    }
    let message = json!({"content": "Hi.", "tool_calls": [{"function": null}]});
    let content = json!({"parts": [{"text": "Hi.", "functionCall": null}]});
    for (format, response, role) in [
        (OpenAiChat, chat(&message, &json!("stop")), "assistant"),
        (Gemini, json!({"candidates": [{"content": content, "finishReason": "STOP"}]}), "model"),
        (
            Anthropic,
            json!({"type": "message", "content": [{"type": "text", "text": "Hi."}]}),
            "assistant",
        ),
    ] {
        let turn = format.read_turn(&response).unwrap();
        assert_eq!((turn.text(), turn.calls().len()), ("Hi.", 0));
        assert_eq!(turn.reply(&[])[0]["role"], role);
    }
}
