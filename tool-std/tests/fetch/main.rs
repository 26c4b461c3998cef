//! `fetch_url`. Every connection goes to a loopback server that its test started.
#![cfg(all(feature = "fetch", target_os = "linux"))]

#[path = "../support/alone.rs"]
mod alone;
mod content;
mod guard;
mod html;
mod images;
mod limits;
mod lookup;
mod notation;
mod robots;
mod server;
#[cfg(feature = "shell")]
#[path = "../support/skip.rs"]
mod skip;
mod tls;

use serde_json::{Value, json};
use tool_core::{Registry, ToolCall, ToolError, ToolResult};
use tool_std::{Toolbox, ToolboxBuilder};

use crate::server::{Server, ok};

struct Fetcher(Registry);

impl Fetcher {
    fn new(builder: ToolboxBuilder) -> Self {
        Self::of(&builder.build().unwrap())
    }

    fn of(toolbox: &Toolbox) -> Self {
        let mut tools = Registry::new();
        tools.register_all(toolbox.all_tools()).unwrap();
        Self(tools)
    }

    async fn call(&self, arguments: Value) -> ToolResult {
        self.0.execute(&ToolCall::from_value("fetch_url", &arguments)).await
    }

    async fn get(&self, url: &str) -> ToolResult {
        self.call(json!({"url": url})).await
    }
}

fn allowing(server: &Server) -> ToolboxBuilder {
    Toolbox::builder(".").allow_host(server.host())
}

async fn fetch(server: &Server, path: &str) -> ToolResult {
    Fetcher::new(allowing(server)).get(&server.url(path)).await
}

/// Serves `body` and fetches it.
async fn fetch_body(content_type: &str, body: impl AsRef<[u8]>) -> ToolResult {
    fetch(&Server::of([("/", ok(content_type, body))]), "/").await
}

#[track_caller]
fn assert_says(result: &ToolResult, code: Option<&str>, words: &[&str]) {
    assert_eq!(result.error().map(ToolError::code), code, "{:.500}", result.text());
    for word in words {
        assert!(result.text().contains(word), "no `{word}` in: {:.500}", result.text());
    }
}
