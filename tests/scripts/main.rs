//! Scripts that call tools, through the public API.

mod approvals;
mod calls;
mod declarations;
mod limits;
#[cfg(feature = "mcp")]
mod mcp;
#[cfg(target_os = "linux")]
mod processes;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::Barrier;
use tool_core::scripts::{Limits, RunScript};
use tool_core::{Context, DynTool, Registry, ToolCall, ToolError, ToolResult, tool, tools};

/// The notes that have been saved, in order.
#[derive(Clone, Default)]
struct Saved(Arc<Mutex<Vec<String>>>);

impl Saved {
    fn all(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }
}

/// Saves a note, which may take a while.
#[tool]
async fn save(#[state] saved: &Saved, note: String, wait_ms: Option<u64>) {
    if let Some(wait_ms) = wait_ms {
        let_pass(Duration::from_millis(wait_ms)).await;
    }
    saved.0.lock().unwrap().push(note);
}

/// Adds two integers.
#[tool(read_only)]
async fn add(a: i64, b: i64) -> i64 {
    a + b
}

/// Fails.
#[tool]
async fn book() -> Result<(), ToolError> {
    Err(ToolError::new("sold_out", "try another date").with_data(json!({"free": 0})))
}

fn registry() -> (Registry, Saved) {
    registry_with(|_| {})
}

fn registry_with(change: impl FnOnce(&mut Limits)) -> (Registry, Saved) {
    let (mut tools, saved, mut run_script) = (Registry::new(), Saved::default(), RunScript::new());
    change(run_script.limits_mut());
    tools.register_all(tools![run_script, Add, Book, Save::new(saved.clone())]).unwrap();
    (tools, saved)
}

/// A read-only tool that takes any arguments.
fn giving(name: &str, output: impl Into<tool_core::ToolOutput>) -> DynTool {
    let output = output.into();
    let run = move |_: Value, _| std::future::ready(Ok(output.clone()));
    DynTool::from_fn(name, "Gives a fixed output.", json!({"type": "object"}), run)
        .with_hints(tool_core::Hints::new().with_read_only(true))
}

/// Adds the tool `meet`, which returns once `count` calls or tasks wait at the barrier.
fn with_meeting(mut tools: Registry, count: usize) -> (Registry, Arc<Barrier>) {
    let barrier = Arc::new(Barrier::new(count));
    let shared = Arc::clone(&barrier);
    let meet = DynTool::from_fn("meet", "Waits.", json!({"type": "object"}), move |_, _| {
        let barrier = Arc::clone(&shared);
        async move { tool_core::ToolOutput::json(&barrier.wait().await.is_leader()) }
    });
    tools.register_tool(meet.with_hints(tool_core::Hints::new().with_read_only(true))).unwrap();
    (tools, barrier)
}

/// Moves the clock on, without a wait.
async fn let_pass(time: Duration) {
    tokio::time::pause();
    tokio::time::advance(time).await;
    tokio::time::resume();
}

fn script(code: &str) -> ToolCall {
    ToolCall::from_value("run_script", &json!({"code": code})).with_id("s")
}

async fn run(tools: &Registry, code: &str) -> ToolResult {
    tools.execute_with(&script(code), &Context::new()).await
}

#[track_caller]
fn assert_fails(result: &ToolResult, code: &str, words: &[&str]) {
    assert_eq!(result.error().map(ToolError::code), Some(code), "{}", result.text());
    for word in words {
        assert!(result.text().contains(word), "no `{word}` in: {}", result.text());
    }
}
