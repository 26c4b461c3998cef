//! What a call carries to the server and back.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::time::Instant;
use tool_core::mcp::Server;
use tool_core::mcp_client::{EventKind, McpClient};
use tool_core::{Context, ToolError};

use crate::{
    Host, assert_fails, assert_has, data, eventually, fixture, hurried, modern, raw, raw_with,
    skip, stateless,
};

#[tokio::test]
async fn arguments_are_repaired_on_their_way() {
    let schema = json!({"type": "object", "properties": {"count": {"type": "integer"}}});
    let host = Host::of([raw_with(&json!([{"name": "typed", "inputSchema": schema}]))]).await;
    let result = host.call("raw__typed", json!({"count": "3"})).await;
    assert_eq!(data(&result)["arguments"], json!({"count": 3}));
}

#[tokio::test]
async fn every_kind_of_content_arrives_and_an_unknown_one_spoils_nothing() {
    let content = json!([
        {"type": "text", "text": "Words."},
        {"type": "image", "mimeType": "image/png", "data": "AQI="},
        {"type": "image", "mimeType": "image/svg+xml", "data": "AQ=="},
        {"type": "audio", "mimeType": "audio/wav", "data": "Aw=="},
        {"type": "resource", "resource": {"uri": "note://1", "text": "A note."}},
        {"type": "resource_link", "uri": "file:///a", "name": "a"},
        {"type": "hologram"},
    ]);
    let reply = json!({"content": content, "structuredContent": {"n": 1}, "_meta": {"took": 3}});
    let result = Host::of([raw()]).await.call("raw__reply", reply).await;
    let output = result.outcome().unwrap();
    for words in ["Words.", "[note://1]\nA note.", "audio/wav, 1 bytes", "`hologram`"] {
        assert_has(output.text(), words);
    }
    assert_eq!(output.images().iter().map(tool_core::Image::bytes).collect::<Vec<_>>(), [[1, 2]]);
    let types: Vec<_> =
        output.attachments().iter().map(tool_core::Attachment::media_type).collect();
    assert_eq!(types, ["image/svg+xml", "audio/wav", "text/plain"]);
    assert_eq!(output.links()[0].uri(), "file:///a");
    assert_eq!((data(&result), &output.meta()["took"]), (json!({"n": 1}), &json!(3)));
}

fn texts(texts: &[&str]) -> Value {
    texts.iter().map(|text| json!({"type": "text", "text": text})).collect()
}

#[tokio::test]
async fn the_model_sees_structured_content_once() {
    let host = Host::of([raw()]).await;
    let cases: [(&[&str], _, _); 6] = [
        (&["2 rows"], json!({"rows": ["a", "b"]}), "2 rows\n{\"rows\":[\"a\",\"b\"]}"),
        (&[], json!({"rows": []}), r#"{"rows":[]}"#),
        (
            &["Found:", r#"{ "b": 2, "a": 1 }"#],
            json!({"a": 1, "b": 2}),
            "Found:\n{ \"b\": 2, \"a\": 1 }",
        ),
        (&["plain"], json!({"result": "plain"}), "plain"),
        (&["a", "2"], json!({"result": ["a", 2]}), "a\n2"),
        (&["a"], json!({"result": ["a", 2]}), "a\n{\"result\":[\"a\",2]}"),
    ];
    for (content, structured, shown) in cases {
        let reply = json!({"content": texts(content), "structuredContent": structured});
        let result = host.call("raw__reply", reply).await;
        assert_eq!((result.text(), data(&result)), (shown, structured));
    }
    let failure =
        json!({"content": texts(&["refused"]), "structuredContent": {"free": 0}, "isError": true});
    assert_eq!(host.call("raw__reply", failure).await.text(), "tool_error: refused\n{\"free\":0}");
}

#[tokio::test]
async fn blocks_for_the_user_alone_reach_the_host_and_a_gateways_client_but_no_model() {
    let for_user = json!({"audience": ["user"]});
    let content = json!([
        {"type": "text", "text": "both", "annotations": {"audience": ["user", "assistant"]}},
        {"type": "text", "text": "private", "annotations": for_user},
        {"type": "image", "mimeType": "image/png", "data": "AQI=", "annotations": for_user},
    ]);
    let (host, private) = (Host::of([raw()]).await, &content.as_array().unwrap()[1..]);
    let result = host.call("raw__reply", json!({"content": content})).await;
    let output = result.outcome().unwrap();
    assert_eq!((output.text(), output.images().len()), ("both", 0));
    assert_eq!(output.meta()["tool-core/userContent"], json!(private));
    let result = host.call("raw__reply", json!({"content": private})).await;
    assert_eq!(result.text(), "(output for the user only)");

    let call = json!({"name": "raw__reply", "arguments": {"content": content}});
    let result = stateless::round(&Server::new(host.registry()), call, Context::new()).await;
    assert_eq!(result["content"].as_array().unwrap()[1..], *private);
}

#[tokio::test]
async fn a_round_without_a_question_is_followed_by_a_growing_pause() {
    let host = Host::of([modern().with_call_timeout(Duration::from_hours(1))]).await;
    let not_ready = json!({"resultType": "input_required", "requestState": "wait"});
    let rounds = async || host.inspect().await.to_string().matches(r#""name":"reply""#).count();
    let start = Instant::now();
    tokio::select! {
        result = host.call("raw__reply", not_ready.clone()) => panic!("{}", result.text()),
        () = eventually(async || rounds().await >= 4) => {}
    }
    // Rounds start at 0, 50, 150 and 350 ms at the earliest.
    assert!(start.elapsed() >= Duration::from_millis(350));
    let result = hurried(host.call("raw__reply", not_ready)).await;
    assert_fails(&result, ToolError::TOOL_ERROR, "after 20 rounds");
}

#[tokio::test]
async fn progress_puts_off_the_timeout_up_to_ten_times_its_length() {
    // A report comes each minute, and the registry allows two.
    for (reports, minutes) in [(5, 6), (30, 20)] {
        let host = Host::of([raw_with(&json!([{"name": "report"}]))]).await;
        let (reported, start) = (Arc::new(Notify::new()), Instant::now());
        let listener = Arc::clone(&reported);
        let cx = Context::new().with_progress(move |_| listener.notify_one());
        let reporting = async {
            eventually(async || host.inspect().await.to_string().contains("hang")).await;
            for _ in 0..reports {
                host.call("raw__report", json!({})).await;
                reported.notified().await;
                skip(Duration::from_mins(1)).await;
            }
            hurried(std::future::pending()).await
        };
        let result = tokio::select! {
            result = host.call_with("raw__hang", json!({}), &cx) => result,
            result = reporting => result,
        };
        assert_fails(&result, ToolError::TIMEOUT, "did not finish");
        assert!(!result.text().split(" and ").next().unwrap().contains('.'), "{}", result.text());
        assert_eq!(start.elapsed().as_secs() / 60, minutes, "{}", result.text());
    }
}

#[tokio::test]
async fn failures_keep_their_words_and_data() {
    let host = Host::of([raw()]).await;
    let content = json!([{"type": "text", "text": "no such issue"}]);
    let reply = json!({"content": content, "isError": true, "structuredContent": {"id": 7}});
    let result = host.call("raw__reply", reply).await;
    assert_fails(&result, ToolError::TOOL_ERROR, "no such issue");
    assert_eq!(result.error().unwrap().data(), Some(&json!({"id": 7})));

    let result = host.call("raw__refuse", json!({"code": -32602, "message": "bad id"})).await;
    assert_fails(&result, ToolError::INVALID_INPUT, "bad id");
    let error = json!({"code": -32603, "message": "no postgres://app:hunter2@db"});
    assert_eq!(host.call("raw__refuse", error).await.text(), "tool_error: no postgres://***@db");
    let result = host.call("raw__reply", json!({"resultType": "riddle"})).await;
    assert_fails(&result, ToolError::UNKNOWN_OUTCOME, "riddle");
}

#[tokio::test]
async fn an_error_shows_the_page_that_the_person_must_visit() {
    let page = json!({"mode": "url", "url": "https://example.com/login", "message": "Log in."});
    let error = json!({"code": -32042, "message": "no access", "data": {"elicitations": [page]}});
    let result = Host::of([raw()]).await.call("raw__refuse", error).await;
    assert_fails(&result, ToolError::TOOL_ERROR, "open https://example.com/login before");
}

async fn printer() -> Host {
    Host::of([raw_with(&json!([{"name": "print"}]))]).await
}

#[tokio::test]
async fn a_broken_character_spoils_only_itself_and_other_lines_are_a_log() {
    let log = r#"{"level": 30, "id": ID}"#;
    let words = r"cut \ud83d, whole \ud83d\ude00, \ude00, \\ud83d, café";
    let answer = r#"{"jsonrpc": "2.0", "id": ID, "result": {"content": "WORDS"}}"#;
    let text = format!("{log}\n{}", answer.replace("WORDS", words));
    let host = printer().await;
    let result = host.call("raw__print", json!({"text": text})).await;
    assert_eq!(result.text(), "cut \u{fffd}, whole 😀, \u{fffd}, \\ud83d, caf\u{fffd}");
    assert_has(&host.told(EventKind::Log).concat(), r#"{"level": 30"#);
}

#[tokio::test]
async fn an_unreadable_answer_ends_its_call_and_spares_the_server() {
    let host = printer().await;
    let deep = format!(r#""result": {}{}"#, "[".repeat(200), "]".repeat(200));
    for body in [r#""result": {"x": NaN}"#, r#""result": 1e999"#, r#""error": "no""#, &deep] {
        let text = format!(r#"{{"jsonrpc": "2.0", {body}, "id": ID}}"#);
        let result = host.call("raw__print", json!({"text": text})).await;
        assert_fails(&result, ToolError::UNKNOWN_OUTCOME, "its answer cannot be read");
    }
    assert_eq!(host.told(EventKind::Connected).len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn progress_arrives_in_order_and_before_the_result() {
    for is_legacy in [false, true] {
        let reports = Arc::<Mutex<Vec<f64>>>::default();
        let log = Arc::clone(&reports);
        let cx =
            Context::new().with_progress(move |report| log.lock().unwrap().push(report.done()));
        let host = Host::of([fixture(is_legacy)]).await;
        host.call_with("fixture__test_tool_with_progress", json!({}), &cx).await;
        assert_eq!(*reports.lock().unwrap(), [0.0, 50.0, 100.0]);
    }
}

pub async fn assert_cancelling_reaches_the_tool(host: &Host) {
    let cx = Context::new();
    let canceller = cx.clone();
    let cx = cx.with_progress(move |_| canceller.cancel());
    let result = host.call_with("fixture__wait", json!({}), &cx).await;
    assert_fails(&result, ToolError::UNKNOWN_OUTCOME, "may have had its effect");
    assert_eq!(host.call("fixture__await_wind_up", json!({})).await.error(), None);
}

#[tokio::test]
async fn cancelling_reaches_the_tool() {
    for is_legacy in [false, true] {
        assert_cancelling_reaches_the_tool(&Host::of([fixture(is_legacy)]).await).await;
    }
}

#[tokio::test]
async fn a_timeout_cancels_the_request() {
    let host = Host::of([raw().with_call_timeout(Duration::from_mins(1))]).await;
    let has_received = async |words| host.inspect().await.to_string().contains(words);
    let (result, ()) = tokio::join!(host.call("raw__hang", json!({})), async {
        eventually(async || has_received("hang").await).await;
        skip(Duration::from_mins(1)).await;
    });
    assert_fails(&result, ToolError::TIMEOUT, "60s and was stopped, so its outcome is unknown");
    eventually(async || has_received("notifications/cancelled").await).await;
}

#[tokio::test]
async fn after_a_shutdown_no_call_runs() {
    let host = Host::of([raw()]).await;
    host.client.shutdown().await;
    assert_fails(
        &host.call("raw__inspect", json!({})).await,
        McpClient::UNAVAILABLE,
        "shut it down",
    );
}
