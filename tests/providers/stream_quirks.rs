//! What real servers do in their streams.

use serde_json::{Value, json};
use tool_core::Format::{Anthropic, Gemini, OpenAiChat, OpenAiResponses};
use tool_core::{Stop, StreamEvent, Turn};

use crate::streamed::{chunk, read, sse};

fn chat(deltas: &Value, reasons: &[&str]) -> Turn {
    let deltas = deltas.as_array().unwrap().iter().map(|delta| chunk(delta, &Value::Null));
    let ends = reasons.iter().map(|reason| chunk(&json!({"role": "assistant"}), &json!(reason)));
    read(OpenAiChat, sse(&deltas.chain(ends).collect::<Vec<_>>())).unwrap()
}

fn outline(turn: &Turn) -> String {
    turn.calls()
        .iter()
        .map(|call| format!("{}:{}{}", call.id(), call.name(), call.arguments()))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn fragments_find_their_call_however_a_server_marks_them() {
    // Each is the index, the id and the name of the four fragments of two calls.
    for marks in [
        json!([[0, "a", "f"], [0, null, null], [1, "b", "f"], [1, null, null]]),
        json!([[null, "a", "f"], [null, null, null], [null, "b", "f"], [null, "", ""]]),
        json!([[0, "a", "f"], [0, null, null], [0, "b", "f"], [0, null, null]]),
        json!([[0, "a", "f"], [0, "x", null], [1, "b", "f"], [1, "y", null]]),
        json!([[0, "a", "f"], [0, "a", "f"], [1, "b", "f"], [1, null, "f"]]),
    ] {
        let pieces = marks.as_array().unwrap().iter().zip([r#"{"n""#, ":1}", r#"{"n""#, ":2}"]);
        let fragments: Value = pieces.map(|(mark, piece)| json!({"index": mark[0], "id": mark[1], "function": {"name": mark[2], "arguments": piece}})).collect();
        let one_by_one = fragments
            .as_array()
            .unwrap()
            .iter()
            .map(|fragment| json!({"tool_calls": [fragment]}))
            .collect();
        for deltas in [one_by_one, json!([{"tool_calls": fragments}])] {
            assert_eq!(
                outline(&chat(&deltas, &["tool_calls"])),
                r#"a:f{"n":1} b:f{"n":2}"#,
                "{marks}"
            );
        }
    }
}

#[test]
fn whole_calls_need_no_marks_and_a_name_may_come_in_pieces() {
    let delta = |name, arguments| json!({"tool_calls": [{"id": "", "function": {"name": name, "arguments": arguments}}]});
    let turn = chat(
        &json!([
            delta("f", r#"{"n":1}"#),
            delta("f", "{}"),
            delta("read_", ""),
            delta("file", "{}")
        ]),
        &["stop"],
    );
    let calls: Vec<_> =
        turn.calls().iter().map(|call| [call.name(), call.arguments()].concat()).collect();
    assert_eq!(calls, [r#"f{"n":1}"#, "f{}", "read_file{}"]);
}

#[test]
fn a_second_ending_hides_no_limit() {
    let deltas =
        json!([{"tool_calls": [{"id": "a", "function": {"name": "f", "arguments": {"n": 1}}}]}]);
    for (reasons, stop) in [
        (&["stop"][..], Stop::Complete),
        (&["tool_calls", "stop"], Stop::Complete),
        (&["length", "stop"], Stop::CutShort),
        (&["tool_calls", "length"], Stop::CutShort),
    ] {
        assert_eq!(chat(&deltas, reasons).stop(), stop, "{reasons:?}");
    }
    let mut end = chunk(&deltas[0], &json!("tool_calls"));
    end["choices"][0]["native_finish_reason"] = "max_output_tokens".into();
    assert_eq!(read(OpenAiChat, sse(&[end])).unwrap().calls(), []);
}

#[test]
fn reasoning_is_joined_for_the_history() {
    let detail = |fields: Value| json!({"reasoning_details": [fields]});
    let deltas = json!([
        {"reasoning_content": "Hm", "content": ""},
        {"reasoning_content": "m."},
        detail(json!({"type": "reasoning.text", "index": 0, "text": "A", "format": "v1"})),
        detail(json!({"type": "reasoning.text", "index": 0, "text": "B", "format": "v1", "signature": "s"})),
        detail(json!({"type": "reasoning.encrypted", "index": 0, "data": "d"})),
        {"content": "Yes."},
    ]);
    let details = json!([{"type": "reasoning.text", "index": 0, "text": "AB", "format": "v1", "signature": "s"}, {"type": "reasoning.encrypted", "index": 0, "data": "d"}]);
    let message = json!({"role": "assistant", "content": "Yes.", "reasoning_content": "Hmm.", "reasoning_details": details});
    assert_eq!(chat(&deltas, &["stop", "stop"]).reply(&[]), [message]);
}

#[test]
fn anthropic_takes_a_block_back_and_may_send_broken_input() {
    let start = |index, id| json!({"type": "content_block_start", "index": index, "content_block": {"type": "tool_use", "id": id, "name": "f"}});
    let input = |index, json| json!({"type": "content_block_delta", "index": index, "delta": {"type": "input_json_delta", "partial_json": json}});
    let body = sse(&[
        json!({"type": "message_start", "message": {}}),
        start(0, "gone"),
        json!({"type": "content_block_stop", "index": 0, "incomplete": true}),
        start(0, "a"),
        start(1, "b"),
        input(0, ""),
        input(1, r#"{"n":"#),
        json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}}),
        json!({"type": "message_stop"}),
    ]);
    let turn = read(Anthropic, body).unwrap();
    assert_eq!(outline(&turn), r#"a:f{} b:f{"n":"#);
    assert_eq!(turn.reply(&[])[0]["content"][1]["input"], json!({}));
}

#[test]
fn responses_without_indexes_keep_their_order() {
    let item = |id| json!({"type": "function_call", "call_id": id, "name": "f", "arguments": "{}"});
    let done = |id| json!({"type": "response.output_item.done", "item": item(id)});
    let end = json!({"type": "response.completed", "response": {"output": [item("a"), item("b")]}});
    for events in [vec![done("a"), done("b"), end.clone()], vec![end]] {
        assert_eq!(outline(&read(OpenAiResponses, sse(&events)).unwrap()), "a:f{} b:f{}");
    }
}

#[test]
fn gemini_keeps_signed_parts_apart_and_is_read_past_an_early_stop() {
    let event = |part: Value, reason: Value| json!({"candidates": [{"content": {"parts": [part]}, "finishReason": reason}]});
    let (call, signed) =
        (json!({"functionCall": {"name": "f"}}), json!({"text": "", "thoughtSignature": "s"}));
    let events = [
        event(json!({"text": "A"}), json!("STOP")),
        event(json!({"text": "B"}), Value::Null),
        event(call.clone(), Value::Null),
        event(signed.clone(), json!("STOP")),
    ];
    assert_eq!(
        read(Gemini, sse(&events)).unwrap().reply(&[])[0]["parts"],
        json!([{"text": "AB"}, call, signed])
    );
    assert!(read(Gemini, sse(&events[..3])).is_err());
    let mut cut = events[..3].to_vec();
    cut[1]["candidates"][0]["continuationToken"] = "t".into();
    let turn = read(Gemini, sse(&cut)).unwrap();
    assert_eq!((turn.stop(), turn.stop_reason()), (Stop::CutShort, "CONTINUATION"));
    assert_eq!(turn.reply(&[]), [json!({"role": "model", "parts": [{"text": "AB"}]})]);
}

#[test]
fn arguments_that_a_stream_repeats_make_one_call() {
    const WHOLE: &str = r#"{"n":{"n":1}}"#;
    for pieces in [
        &[r#"{"n":"#, r#"{"n":1}}"#][..],
        &[r#"{"n":"#, r#"{"n":1}}"#, WHOLE],
        &["{", r#""n":{"n""#, ":1}}", WHOLE, WHOLE],
        &[WHOLE, r#"{"n": {"n": 1}}"#],
        &[r#"{"n""#, r#"{"n":{"#, WHOLE],
    ] {
        for repeats_marks in [false, true] {
            let delta = |(nth, piece)| {
                let [id, name] = ["a", "f"].map(|mark| (nth == 0 || repeats_marks).then_some(mark));
                json!({"tool_calls": [{"index": 0, "id": id, "function": {"name": name, "arguments": piece}}]})
            };
            let turn = chat(&pieces.iter().enumerate().map(delta).collect(), &["tool_calls"]);
            assert_eq!(outline(&turn), format!("a:f{WHOLE}"), "{pieces:?}");
        }
        let mut events = vec![
            json!({"type": "content_block_start", "content_block": {"type": "tool_use", "id": "a", "name": "f"}}),
        ];
        events.extend(pieces.iter().map(|piece| json!({"type": "content_block_delta", "delta": {"type": "input_json_delta", "partial_json": piece}})));
        events.push(json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}}));
        events.push(json!({"type": "message_stop"}));
        assert_eq!(outline(&read(Anthropic, sse(&events)).unwrap()), format!("a:f{WHOLE}"));
    }
}

#[test]
fn commentary_has_events_of_its_own() {
    let message = |phase, text| {
        [
            json!({"type": "response.output_item.added", "item": {"type": "message", "phase": phase}}),
            json!({"type": "response.output_text.delta", "delta": text}),
        ]
    };
    let body = sse(&[message("commentary", "Hm."), message("final_answer", "42")].concat());
    assert_eq!(
        OpenAiResponses.stream_reader().push(body),
        [StreamEvent::Commentary("Hm."), StreamEvent::Text("42")]
    );
}
