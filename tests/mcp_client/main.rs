//! The MCP client, against servers that run as processes.

mod calls;
mod http;
mod lists;
mod meta;
#[cfg(target_os = "linux")]
mod processes;
mod questions;
mod stateless;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tool_core::mcp_client::{Event, EventKind, McpClient, ServerConfig};
use tool_core::{Context, Registry, ToolCall, ToolResult};

const RAW_SERVER: &str = env!("CARGO_BIN_EXE_mcp-raw-server");
const FIXTURE: &str = env!("CARGO_BIN_EXE_mcp-fixture");

fn raw() -> ServerConfig {
    raw_with(&json!([]))
}

fn raw_with(more_tools: &Value) -> ServerConfig {
    ServerConfig::stdio("raw", RAW_SERVER, [more_tools.to_string()])
}

/// The raw server in revision 2026-07-28.
fn modern() -> ServerConfig {
    raw().with_env("MODERN", "1")
}

/// Our own server, which speaks both revisions.
fn fixture(is_legacy: bool) -> ServerConfig {
    ServerConfig::stdio("fixture", FIXTURE, [""; 0]).with_legacy(is_legacy)
}

struct Host {
    client: McpClient,
    events: Arc<Mutex<Vec<Event>>>,
}

impl Host {
    async fn of(servers: impl IntoIterator<Item = ServerConfig>) -> Self {
        let events = Arc::<Mutex<Vec<Event>>>::default();
        let log = Arc::clone(&events);
        let client = McpClient::connect(servers, move |event| log.lock().unwrap().push(event));
        Self { client: client.await, events }
    }

    fn registry(&self) -> Registry {
        let mut tools = Registry::new();
        tools.register_all(self.client.tools()).unwrap();
        tools
    }

    fn names(&self) -> Vec<String> {
        self.client.tools().iter().map(|tool| tool.name().to_owned()).collect()
    }

    fn told(&self, kind: EventKind) -> Vec<String> {
        let events = self.events.lock().unwrap();
        events.iter().filter(|event| event.kind() == kind).map(ToString::to_string).collect()
    }

    async fn call(&self, name: &str, arguments: Value) -> ToolResult {
        self.call_with(name, arguments, &Context::new()).await
    }

    async fn call_with(&self, name: &str, arguments: Value, cx: &Context) -> ToolResult {
        self.registry().execute_with(&ToolCall::from_value(name, &arguments), cx).await
    }

    /// What the raw server knows of itself.
    async fn inspect(&self) -> Value {
        data(&self.call("raw__inspect", json!({})).await)
    }
}

#[track_caller]
fn data(result: &ToolResult) -> Value {
    result.outcome().unwrap().data().unwrap()
}

#[track_caller]
fn assert_fails(result: &ToolResult, code: &str, words: &str) {
    assert_eq!(result.error().map(tool_core::ToolError::code), Some(code), "{}", result.text());
    assert_has(result.text(), words);
}

#[track_caller]
fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "no `{words}` in: {text}");
}

/// Moves the clock on. It cannot stay paused, or it would run ahead of the servers.
async fn skip(time: Duration) {
    struct Resume;
    impl Drop for Resume {
        fn drop(&mut self) {
            tokio::time::resume();
        }
    }
    tokio::time::pause();
    let _even_if_dropped = Resume;
    tokio::time::advance(time).await;
}

/// Runs `work` with a clock that is about a hundred times as fast.
async fn hurried<F: Future>(work: F) -> F::Output {
    let mut work = std::pin::pin!(work);
    loop {
        match tokio::time::timeout(Duration::from_millis(10), &mut work).await {
            Ok(output) => return output,
            Err(_) => skip(Duration::from_secs(1)).await,
        }
    }
}

async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    for _ in 0..6000 {
        if holds().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("it never happened");
}
