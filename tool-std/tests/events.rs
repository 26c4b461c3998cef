//! `think` and `dispatch_event`.

use serde_json::{Value, json};
use tokio::sync::mpsc::channel;
use tool_core::{Registry, ToolCall, ToolError, ToolResult};
use tool_std::Toolbox;

async fn call(toolbox: &Toolbox, name: &str, arguments: Value) -> ToolResult {
    let mut tools = Registry::new();
    tools.register_all(toolbox.all_tools()).unwrap();
    tools.execute(&ToolCall::from_value(name, &arguments)).await
}

#[tokio::test]
async fn think_acknowledges() {
    let toolbox = Toolbox::builder(".").build().unwrap();
    assert_eq!(
        call(&toolbox, "think", json!({"thought": "First the tests."})).await.text(),
        "Noted."
    );
}

#[tokio::test]
async fn dispatch_is_offered_only_to_a_host_that_subscribes() {
    let toolbox = Toolbox::builder(".").build().unwrap();
    let result = call(&toolbox, "dispatch_event", json!({"name": "done"})).await;
    assert_eq!(result.error().map(ToolError::code), Some("unknown_tool"));
}

#[tokio::test]
async fn every_subscriber_gets_the_event_and_is_counted() {
    let ((first, mut firsts), (second, mut seconds)) = (channel(4), channel(4));
    let toolbox = Toolbox::builder(".").subscribe(first).subscribe(second).build().unwrap();
    let event = json!({"name": "built", "payload": {"files": [1, 2]}});
    let result = call(&toolbox.for_agent(), "dispatch_event", event.clone()).await;
    assert_eq!(result.text(), "Sent to 2 subscribers.");
    for queue in [&mut firsts, &mut seconds] {
        assert_eq!(serde_json::to_value(queue.try_recv().unwrap()).unwrap(), event);
    }

    drop(seconds);
    let result = call(&toolbox, "dispatch_event", json!({"name": "bare"})).await;
    assert_eq!(result.data(), Some(json!({"subscribers": 1})));
    let event = firsts.try_recv().unwrap();
    assert_eq!((event.name(), event.payload()), ("bare", &Value::Null));

    drop(firsts);
    let result = call(&toolbox, "dispatch_event", json!({"name": "unheard"})).await;
    assert!(result.text().starts_with("Sent to 0 subscribers"));
}

#[tokio::test]
async fn a_full_queue_is_an_error_and_nobody_gets_the_event() {
    let ((roomy, roomy_queue), (tight, mut tight_queue)) = (channel(4), channel(1));
    let toolbox = Toolbox::builder(".").subscribe(roomy).subscribe(tight).build().unwrap();
    let send = || call(&toolbox, "dispatch_event", json!({"name": "tick"}));
    assert!(!send().await.is_error());
    assert_eq!(send().await.error().map(ToolError::code), Some("queue_full"));
    assert_eq!(roomy_queue.len(), 1);

    tight_queue.try_recv().unwrap();
    assert!(!send().await.is_error());
    assert_eq!(roomy_queue.len(), 2);
}

#[cfg(all(feature = "cli", target_os = "linux"))]
#[test]
fn a_log_that_has_no_room_gives_an_error_and_keeps_whole_lines() {
    let folder = tempfile::TempDir::new().unwrap();
    let dispatch = |log: &str, event: &Value| {
        // No file may grow past 1,024 bytes.
        let output = std::process::Command::new("bash")
            .args(["-c", r#"ulimit -f 1; exec "$@""#, "bash", env!("CARGO_BIN_EXE_tool-std")])
            .args(["--events", log, "call", "dispatch_event", &event.to_string()])
            .current_dir(folder.path())
            .output()
            .unwrap();
        (output.status.code(), String::from_utf8(output.stdout).unwrap())
    };
    let small = json!({"name": "small", "payload": null});
    let large = json!({"name": "large", "payload": "x".repeat(2000)});

    assert_eq!(dispatch("log", &small).0, Some(0));
    for (log, cause) in [("log", "too large"), ("/dev/full", "No space")] {
        let (status, text) = dispatch(log, &large);
        assert!(status == Some(1) && text.contains(cause), "{status:?} {text}");
    }
    assert_eq!(dispatch("log", &small).0, Some(0));
    let lines = std::fs::read_to_string(folder.path().join("log")).unwrap();
    assert_eq!(lines, format!("{small}\n{small}\n"));

    // A writer that was killed may have left half a line.
    std::fs::write(folder.path().join("torn"), r#"{"name":"#).unwrap();
    assert_eq!(dispatch("torn", &small).0, Some(0));
    let lines = std::fs::read_to_string(folder.path().join("torn")).unwrap();
    assert_eq!(lines, format!("{{\"name\":\n{small}\n"));
}
