//! What is read: turns, turns that ended early, and bodies that are no turn.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tool_core::Format::{Anthropic, Gemini, OpenAiChat, OpenAiResponses};
use tool_core::{Format, Stop, ToolCall};

use crate::replies::{tools, with_calls};

const APIS: [Format; 4] = [Anthropic, OpenAiChat, OpenAiResponses, Gemini];

/// The sample reply, with one key of the object at `place` set.
fn edited(format: Format, place: &str, key: &str, value: Value) -> Value {
    let mut response = with_calls(format);
    response.pointer_mut(place).unwrap()[key] = value;
    response
}

fn ended(format: Format, reason: &str) -> Value {
    match format {
        Anthropic => edited(format, "", "stop_reason", reason.into()),
        OpenAiChat => edited(format, "/choices/0", "finish_reason", reason.into()),
        OpenAiResponses => edited(format, "", "incomplete_details", json!({"reason": reason})),
        _ => edited(format, "/candidates/0", "finishReason", reason.into()),
    }
}

fn error(format: Format, response: &Value) -> String {
    format.read_turn(response).unwrap_err().to_string()
}

#[test]
fn a_turn_has_its_text_without_reasoning_and_its_calls_in_order() {
    for &format in Format::ALL {
        let turn = format.read_turn(&with_calls(format)).unwrap();
        assert_eq!((turn.text(), turn.stop()), ("Let me see.", Stop::Complete));
        assert_eq!(turn.calls().iter().map(ToolCall::id).collect::<Vec<_>>(), ["a", "b", "c"]);
        assert_eq!(turn.calls()[1], ToolCall::new("halve", r#"{"n":4}"#).with_id("b"));
    }
}

#[tokio::test]
async fn the_models_turn_goes_back_unchanged_and_then_the_results() {
    for (format, place, whole) in [
        (Anthropic, "/content/4", "/content"),
        (OpenAiChat, "/choices/0/message", "/choices/0/message"),
        (OpenAiResponses, "/output/0", "/output"),
        (Gemini, "/candidates/0/content/parts/2", "/candidates/0/content"),
    ] {
        let response = edited(format, place, "novelty", json!({"b": null, "a": 1.5}));
        let whole = response.pointer(whole).unwrap().clone();
        let mut expected = match (format, whole) {
            (Anthropic, blocks) => vec![json!({"role": "assistant", "content": blocks})],
            (_, Value::Array(items)) => items,
            (_, message) => vec![message],
        };
        let turn = format.read_turn(&response).unwrap();
        let results = tools().execute_all(turn.calls()).await;
        expected.extend(format.results(&results));
        assert_eq!(json!(turn.reply(&results)).to_string(), json!(expected).to_string());
    }
}

#[test]
fn a_turn_that_ended_early_has_no_calls_and_answers_each_as_not_run() {
    for (format, reason, stop) in [
        (Anthropic, "max_tokens", Stop::CutShort),
        (Anthropic, "stop_sequence", Stop::CutShort),
        (Anthropic, "model_context_window_exceeded", Stop::CutShort),
        (Anthropic, "schema_enforcement_failed", Stop::CutShort),
        (Anthropic, "pause_turn", Stop::Paused),
        (Anthropic, "refusal", Stop::Refused),
        (OpenAiChat, "length", Stop::CutShort),
        (OpenAiChat, "content_filter", Stop::Refused),
        (OpenAiResponses, "max_output_tokens", Stop::CutShort),
        (OpenAiResponses, "content_filter", Stop::Refused),
        (Gemini, "MAX_TOKENS", Stop::CutShort),
        (Gemini, "MALFORMED_FUNCTION_CALL", Stop::CutShort),
        (Gemini, "SAFETY", Stop::Refused),
    ]
    .into_iter()
    .chain(APIS.map(|format| (format, "a_new_reason", Stop::CutShort)))
    {
        let turn = format.read_turn(&ended(format, reason)).unwrap();
        assert_eq!((turn.calls(), turn.stop(), turn.stop_reason()), (&[][..], stop, reason));
        let answer = format!("this call did not run, since your turn ended early ({reason})");
        assert_eq!(json!(turn.reply(&[])).to_string().matches(&answer).count(), 3);
    }
}

#[test]
fn other_signs_of_an_early_end_count_too() {
    let no = json!([{"type": "refusal", "refusal": "No."}]);
    for (format, place, key, value, reason) in [
        (Anthropic, "", "stop_reason", json!(null), "no reason given"),
        (OpenAiChat, "/choices/0/message", "refusal", json!("No."), "refusal"),
        (OpenAiResponses, "/output/4", "status", json!("incomplete"), "incomplete"),
        (OpenAiResponses, "", "status", json!("in_progress"), "in_progress"),
        (OpenAiResponses, "/output/1", "content", no, "refusal"),
    ] {
        let turn = format.read_turn(&edited(format, place, key, value)).unwrap();
        assert_eq!((turn.calls().len(), turn.stop_reason()), (0, reason));
        assert_eq!(turn.text().ends_with("No."), reason == "refusal");
    }
}

#[test]
fn an_empty_turn_adds_nothing_to_the_history() {
    for (format, response, stop) in [
        (Anthropic, json!({"content": [], "stop_reason": "end_turn"}), Stop::Complete),
        (
            Gemini,
            json!({"candidates": [{"content": {"role": "model"}, "finishReason": "STOP"}]}),
            Stop::Complete,
        ),
        (
            OpenAiChat,
            json!({"choices": [{"message": {"content": null}, "finish_reason": "stop"}]}),
            Stop::Complete,
        ),
        (
            OpenAiResponses,
            json!({"status": "incomplete", "output": [{"type": "reasoning", "id": "rs"}]}),
            Stop::CutShort,
        ),
        (Gemini, json!({"promptFeedback": {"blockReason": "OTHER"}}), Stop::Refused),
    ] {
        let turn = format.read_turn(&response).unwrap();
        assert_eq!((turn.stop(), turn.reply(&[])), (stop, vec![]));
    }
}

#[test]
fn a_call_that_the_provider_runs_itself_is_not_ours() {
    let response = edited(Anthropic, "/content/4", "type", json!("server_tool_use"));
    assert_eq!(Anthropic.read_turn(&response).unwrap().calls().len(), 2);
}

#[test]
fn an_error_body_is_an_error_with_the_providers_words() {
    for (body, words) in [
        (
            json!({"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}),
            "overloaded_error: Busy",
        ),
        (
            json!({"error": {"type": "invalid_request_error", "code": "bad_key", "message": "No"}}),
            "bad_key: No",
        ),
        (
            json!([{"error": {"code": 400, "status": "INVALID_ARGUMENT", "message": "No"}}]),
            "INVALID_ARGUMENT: No",
        ),
        (json!({"status": "failed", "output": [], "error": {"message": "Oops"}}), "Oops"),
        (json!({"object": "error", "message": "Too long"}), "Too long"),
        (json!({"error": "no such model"}), "no such model"),
        (
            json!({"error": {"code": 400, "message": "Failed", "metadata": {"raw": "Too long"}}}),
            "Failed: Too long",
        ),
        (json!({"choices": [{"message": {"content": ""}, "error": {"message": "Gone"}}]}), "Gone"),
    ] {
        for format in APIS {
            assert_eq!(
                error(format, &body),
                format!("the provider answered with an error: {words}")
            );
        }
    }
}

#[test]
fn a_reply_in_another_format_is_named() {
    for format in APIS {
        for other in APIS.into_iter().filter(|other| *other != format) {
            let message = error(format, &with_calls(other));
            assert!(
                message.contains(&format!("in the format `{other}`, not `{format}`")),
                "{message}"
            );
        }
        assert!(error(format, &json!("<html>")).ends_with(r#"instead of "<html>""#));
    }
    assert!(error(OpenAiChat, &json!({"choices": [{"delta": {}}]})).contains("stream_reader"));
    assert!(error(OpenAiChat, &json!({"choices": []})).ends_with("ask again"));
    assert!(error(Gemini, &json!({"candidates": []})).contains("no candidate"));
    assert!(error(Gemini, &json!({"usageMetadata": {}})).contains("no candidate"));
}

/// Puts `junk` in the place of the value that `steps` lead to.
fn damage(value: &mut Value, steps: &[usize], junk: Value) {
    let mut inner: Vec<&mut Value> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(object) => object.values_mut().collect(),
        _ => Vec::new(),
    };
    match (steps.split_first(), inner.len()) {
        (Some((step, rest)), count @ 1..) => damage(inner[step % count], rest, junk),
        _ => *value = junk,
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_damage_to_a_cut_off_reply_panics_or_frees_its_calls(
        steps in prop::collection::vec(0..60_usize, 0..7),
        junk in prop::sample::select(vec![json!(null), json!(1), json!("x"), json!([[]]), json!({})]),
    ) {
        for format in APIS {
            let mut response = ended(format, "length");
            response["status"] = "incomplete".into();
            damage(&mut response, &steps, junk.clone());
            if let Ok(turn) = format.read_turn(&response) {
                prop_assert!(turn.calls().is_empty(), "{response}");
                turn.reply(&[]);
            }
        }
    }
}
