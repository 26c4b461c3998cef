//! The span of a call.

use std::io::{self, Write};
use std::sync::{Arc, LazyLock, Mutex};

use tool_core::{DynTool, ToolCall, tool};
use tracing_subscriber::fmt::format::FmtSpan;

use crate::registry_with;

#[derive(Clone, Default)]
struct Capture(Arc<Mutex<Vec<u8>>>);

impl Write for Capture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The lines that were logged with `word` in them. The first call starts the log.
pub fn log_of(word: &str) -> String {
    static LOG: LazyLock<Capture> = LazyLock::new(|| {
        // A subscriber of one thread would miss the blocking pool, and race other tests for the call site.
        let capture = Capture::default();
        let writer = capture.clone();
        tracing_subscriber::fmt()
            .with_writer(move || writer.clone())
            .with_ansi(false)
            .with_span_events(FmtSpan::CLOSE)
            .init();

        capture
    });
    let all = String::from_utf8(LOG.0.lock().unwrap().clone()).unwrap();
    all.lines().filter(|line| line.contains(word)).collect::<Vec<_>>().join("\n")
}

/// Fails, on the blocking pool.
#[tool]
fn log_in(password: &str) -> Result<(), String> {
    tracing::info!("trying");
    Err(format!("{} is wrong", password.to_uppercase()))
}

#[tokio::test]
async fn a_call_is_a_span_that_holds_content_only_on_request() {
    log_of("");
    let direct = ToolCall::new("log_in", r#"{"password":"hunter2"}"#);
    let by_name =
        ToolCall::new("call_tool", r#"{"name":"log_in","arguments":{"password":"hunter2"}}"#);
    for (id, trace_content, call) in
        [("quiet-call", false, &direct), ("open-call", true, &direct), ("by-name", true, &by_name)]
    {
        let mut registry = registry_with(DynTool::new(LogIn).with_defer_loading(call == &by_name));
        registry.set_trace_content(trace_content);
        registry.execute(&call.clone().with_id(id)).await;

        let log = log_of(id);
        for expected in [
            "otel.name=execute_tool log_in",
            r#"gen_ai.tool.name="log_in""#,
            r#"error.type="tool_error""#,
            "trying",
        ] {
            assert!(log.contains(expected), "{expected} is not in {log}");
        }
        assert!(!log.contains("call_tool"), "{log}");
        assert_eq!(
            (log.contains("hunter2"), log.contains("HUNTER2")),
            (trace_content, trace_content)
        );
    }
}
