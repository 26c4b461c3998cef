//! Streamed replies: whole, in pieces, and cut off.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use tool_core::Format::{Anthropic, Gemini, OpenAiChat, OpenAiResponses};
use tool_core::{Format, FormatErrorKind, StreamEvent, Turn};

use crate::replies::with_calls;
use crate::streamed::{chunk, events, read, sse};

const APIS: [Format; 4] = [Anthropic, OpenAiChat, OpenAiResponses, Gemini];

fn essence(turn: &Turn) -> Value {
    let calls: Vec<_> =
        turn.calls().iter().map(|call| [call.id(), call.name(), call.arguments()]).collect();
    json!([turn.text(), calls, turn.stop_reason(), turn.reply(&[])])
}

#[test]
fn a_stream_gives_the_turn_of_the_whole_reply_and_shows_it_on_the_way() {
    for format in APIS {
        let (whole, body) = (with_calls(format), sse(&events(format, &with_calls(format), 3)));
        let (mut reader, mut said, mut calls) = (format.stream_reader(), String::new(), Vec::new());
        for byte in body.bytes() {
            for event in reader.push([byte]) {
                match event {
                    StreamEvent::Text(more) => said += more,
                    StreamEvent::CallStarted { name, .. } => calls.push(name.to_owned()),
                    StreamEvent::Arguments { index, delta, so_far, .. } => {
                        calls[index] += delta;
                        assert!(calls[index].ends_with(so_far) && so_far.starts_with('{'));
                    }
                    other => assert!(matches!(other, StreamEvent::Reasoning("Hm.")), "{other:?}"),
                }
            }
        }
        assert_eq!(
            (said.as_str(), &calls[1..]),
            ("Let me see.", &[r#"halve{"n":4}"#, r#"halve{"n":3}"#].map(String::from)[..])
        );
        let turn = reader.finish().unwrap();
        assert_eq!(essence(&turn), essence(&format.read_turn(&whole).unwrap()), "{format}");
        let usage = turn.usage().unwrap();
        assert_eq!(
            (usage.input_tokens, usage.cached_input_tokens, usage.output_tokens),
            (10, 6, 5)
        );
    }
}

#[test]
fn line_ends_comments_and_a_reply_that_is_no_stream_make_no_difference() {
    for format in APIS {
        let (whole, body) = (with_calls(format), sse(&events(format, &with_calls(format), 3)));
        for variant in [
            body.replace('\n', "\r\n"),
            body.replace('\n', "\r"),
            body.replace("data: ", "data:").replace("\n\n", "\n\n: busy\n\nid: 1\n"),
            body.replace(",\"", ",\ndata: \""),
            format!("\u{feff}{body}data: [DONE]\n\n"),
            format!("keep-alive\n{body}"),
            body.trim_end().into(),
            format!("{whole:#}"),
        ] {
            let mut reader = format.stream_reader();
            variant.bytes().for_each(|byte| _ = reader.push([byte]));
            assert_eq!(
                essence(&reader.finish().unwrap()),
                essence(&format.read_turn(&whole).unwrap()),
                "{variant}"
            );
        }
    }
}

#[test]
fn an_error_after_the_calls_runs_none() {
    for (format, error, status) in [
        (
            Anthropic,
            sse(&[
                json!({"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}),
            ]),
            Some(529),
        ),
        (OpenAiChat, sse(&[json!({"error": {"code": 502, "message": "Busy"}})]), Some(502)),
        (OpenAiChat, sse(&[json!({"object": "error", "message": "Busy"})]), None),
        (
            OpenAiResponses,
            sse(&[json!({"type": "error", "code": "server_error", "message": "Busy"})]),
            Some(500),
        ),
        (
            OpenAiResponses,
            sse(&[json!({"type": "response.failed", "response": {"error": {"message": "Busy"}}})]),
            None,
        ),
        (Gemini, format!("{:#}", json!({"error": {"code": 503, "message": "Busy"}})), Some(503)),
    ] {
        let error =
            read(format, sse(&events(format, &with_calls(format), 9)) + &error).unwrap_err();
        assert_eq!((error.kind(), error.status()), (FormatErrorKind::Provider, status));
        assert!(error.to_string().ends_with("Busy"), "{error}");
    }
}

#[test]
fn a_stream_of_another_api_is_named() {
    let error = read(Anthropic, sse(&events(Gemini, &with_calls(Gemini), 9))).unwrap_err();
    assert!(error.to_string().contains("in the format `gemini`, not `anthropic`"), "{error}");
    assert_eq!(read(Gemini, "<html>").unwrap_err().kind(), FormatErrorKind::WrongFormat);
}

#[test]
fn a_reader_keeps_no_more_than_its_limit() {
    let many_values = sse(&[json!({"choices": [], "extra": vec![0; 250_000]})]);
    assert_eq!(read(OpenAiChat, many_values).unwrap_err().kind(), FormatErrorKind::TooLarge);
    let megabyte = "x".repeat(1 << 20);
    for piece in [sse(&[chunk(&json!({"content": megabyte}), &Value::Null)]), megabyte] {
        let mut reader = OpenAiChat.stream_reader();
        let pushes = (0..100).take_while(|_| {
            reader.push(&piece);
            !reader.has_failed()
        });
        assert!((63..70).contains(&pushes.count()));
        assert_eq!(reader.finish().unwrap_err().kind(), FormatErrorKind::TooLarge);
    }
}

/// A reply with one call, whose arguments hold `text`.
fn reply_with(format: Format, text: &str) -> Value {
    let arguments = json!({"text": text});
    match format {
        Anthropic => {
            json!({"stop_reason": "tool_use", "content": [{"type": "tool_use", "id": "a", "name": "f", "input": arguments}]})
        }
        OpenAiChat => {
            json!({"choices": [{"finish_reason": "tool_calls", "message": {"tool_calls": [{"id": "a", "function": {"name": "f", "arguments": arguments.to_string()}}]}}]})
        }
        OpenAiResponses => {
            json!({"status": "completed", "output": [{"type": "function_call", "call_id": "a", "name": "f", "arguments": arguments.to_string()}]})
        }
        _ => {
            json!({"candidates": [{"finishReason": "STOP", "content": {"parts": [{"functionCall": {"id": "a", "name": "f", "args": arguments}}]}}]})
        }
    }
}

fn any_json() -> impl Strategy<Value = Value> {
    let words = "type index delta message choices content tool_calls function name arguments item response output candidates parts text usage content_block functionCall reasoning_details finish_reason message_start content_block_start content_block_delta message_stop input_json_delta tool_use response.completed response.output_item.done";
    let word = prop::sample::select(words.split(' ').collect::<Vec<_>>());
    let scalar = prop_oneof![
        Just(Value::Null),
        Just(json!(0)),
        Just(json!(u64::MAX)),
        word.clone().prop_map(Value::from)
    ];
    scalar.prop_recursive(5, 40, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((word.clone(), inner), 0..6).prop_map(Value::from_iter)
        ]
    })
}

proptest! {
    #![proptest_config(Config { cases: 6, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_call_runs_from_a_stream_cut_at_any_byte(text in r#"[a-c}"\\é😀\n]{0,8}"#, size in 2..9_usize) {
        for format in APIS {
            let reply = reply_with(format, &text);
            let mut events = events(format, &reply, size);
            prop_assert_eq!(read(format, sse(&events)).unwrap().calls().to_vec(), format.read_turn(&reply).unwrap().calls().to_vec());
            // Some servers send nothing after the finish reason, so a stream is whole from there on.
            events.truncate(events.len() - if format == OpenAiChat { 2 } else { 0 });
            let body = sse(&events);
            for end in 0..body.trim_end().len() {
                let cut = read(format, &body.as_bytes()[..end]);
                prop_assert_eq!(cut.as_ref().err().map(tool_core::FormatError::kind), Some(FormatErrorKind::BrokenOff), "{} at {}: {:?}", format, end, cut);
            }
        }
    }

    #[test]
    fn a_value_of_any_shape_in_any_place_does_not_panic(strays in prop::collection::vec(any_json(), 3)) {
        for format in APIS {
            let whole = Value::from(events(format, &with_calls(format), 99));
            for (place, stray) in places(&whole, "").iter().skip(1).zip(strays.iter().cycle()) {
                let mut damaged = whole.clone();
                *damaged.pointer_mut(place).unwrap() = stray.clone();
                if let Ok(turn) = read(format, sse(damaged.as_array().unwrap())) {
                    prop_assert!(turn.calls().len() <= 5);
                }
            }
        }
    }
}

/// The JSON pointers of `value` and of everything in it.
fn places(value: &Value, pointer: &str) -> Vec<String> {
    let items = value
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
        .map(|(index, item)| (index.to_string(), item));
    let fields = value.as_object().into_iter().flatten().map(|(key, item)| (key.clone(), item));
    let inner =
        items.chain(fields).flat_map(|(step, item)| places(item, &format!("{pointer}/{step}")));
    [pointer.to_owned()].into_iter().chain(inner).collect()
}
