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

#[test]
fn a_gateways_own_reason_tells_that_a_turn_was_cut_off() {
    for (native, stop) in [
        ("length", Stop::CutShort),
        ("max_output_tokens", Stop::CutShort),
        ("MAX_TOKENS", Stop::CutShort),
        ("tool_use", Stop::Complete),
    ] {
        let mut response = with_calls(OpenAiChat);
        response["choices"][0]["native_finish_reason"] = native.into();
        let turn = OpenAiChat.read_turn(&response).unwrap();
        assert_eq!((turn.stop(), turn.calls().is_empty()), (stop, stop == Stop::CutShort));
    }
}

#[tokio::test]
async fn a_broken_call_gets_its_error_and_leaves_a_history_that_servers_take() {
    for (format, call, id, name, arguments) in [
        (Anthropic, "/content/5", "/id", "/name", "/input"),
        (
            OpenAiChat,
            "/choices/0/message/tool_calls/1",
            "/id",
            "/function/name",
            "/function/arguments",
        ),
        (OpenAiResponses, "/output/3", "/call_id", "/name", "/arguments"),
        (Gemini, "/candidates/0/content/parts/3/functionCall", "/id", "/name", "/args"),
    ] {
        let empty = if matches!(format, Anthropic | Gemini) { json!({}) } else { json!("{}") };
        for (field, sent, code, in_history) in [
            (arguments, r#"{"n":"#, "invalid_input", empty.clone()),
            (arguments, "", "invalid_input", empty.clone()),
            (arguments, "[4]", "invalid_input", empty),
            (name, "", "unknown_tool", json!("invalid_tool_name")),
        ] {
            let (mut sent_reply, mut repaired) = (with_calls(format), with_calls(format));
            *sent_reply.pointer_mut(&format!("{call}{field}")).unwrap() = sent.into();
            *repaired.pointer_mut(&format!("{call}{field}")).unwrap() = in_history;
            let turn = format.read_turn(&sent_reply).unwrap();
            let results = tools().execute_all(turn.calls()).await;
            assert_eq!(results[1].error().unwrap().code(), code);
            assert_eq!(turn.reply(&[]), format.read_turn(&repaired).unwrap().reply(&[]));
            assert!(!json!(turn.reply(&results)).to_string().contains(r#""name":"""#));
        }

        let mut same_id = with_calls(format);
        *same_id.pointer_mut(&format!("{call}{id}")).unwrap() = "a".into();
        let turn = format.read_turn(&same_id).unwrap();
        assert_eq!(turn.calls().iter().map(ToolCall::id).collect::<HashSet<_>>().len(), 3);
        assert!(json!(turn.reply(&[])).to_string().contains(turn.calls()[1].id()));
    }
}

#[test]
fn an_empty_list_of_calls_is_left_out_and_calls_in_later_choices_are_kept() {
    let said = json!({"role": "assistant", "content": "Hi."});
    let mut response =
        chat(&json!({"role": "assistant", "content": "Hi.", "tool_calls": []}), &json!("stop"));
    assert_eq!(OpenAiChat.read_turn(&response).unwrap().reply(&[]), [said]);

    let with_call = |id, name| json!({"finish_reason": "tool_calls", "message": {"tool_calls": [{"id": id, "function": {"name": name, "arguments": "{}"}}]}});
    response["choices"].as_array_mut().unwrap().extend([
        with_call("a", "photo"),
        with_call("b", "halve"),
        with_call("c", "photo"),
    ]);
    let turn = OpenAiChat.read_turn(&response).unwrap();
    assert!(turn.text() == "Hi." && turn.calls().iter().map(ToolCall::id).eq(["a", "b"]));
    assert_eq!(turn.reply(&[])[0]["tool_calls"][1]["id"], "b");

    response["choices"][2]["finish_reason"] = "length".into();
    assert_eq!(OpenAiChat.read_turn(&response).unwrap().calls(), []);
}
