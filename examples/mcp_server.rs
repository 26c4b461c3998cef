//! Serves a tool to MCP clients: on stdio, or over HTTP if given an address such as 127.0.0.1:8080.

use tokio::net::TcpListener;
use tool_core::{Registry, anyhow, mcp, tool};

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Counts {
    lines: usize,
    words: usize,
}

/// Counts the lines and words of a text.
#[tool(title = "Count words", read_only, open_world = false)]
async fn count_words(text: &str) -> Counts {
    Counts { lines: text.lines().count(), words: text.split_whitespace().count() }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let mut tools = Registry::new();
    tools.register_tool(CountWords)?;
    let server = mcp::Server::new(tools).with_name("word-counter", "1.0.0");

    if let Some(address) = std::env::args().nth(1) {
        let listener = TcpListener::bind(address).await?;
        eprintln!("Serving at http://{}/mcp", listener.local_addr()?);
        let app = axum::Router::new().route_service("/mcp", server.http_service());
        axum::serve(listener, app).await?;
    } else {
        server.serve_stdio().await?;
    }
    Ok(())
}
