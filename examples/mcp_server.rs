//! A tool as a command. Try `call count_words 'text=one two'`, `check --calls`, or `serve` for MCP
//! clients. `serve --http 127.0.0.1:8080` takes its bearer token from `WORD_COUNTER_TOKEN`.

use std::process::ExitCode;

use tool_core::{Registry, anyhow, cli, tool};

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Counts {
    lines: usize,
    words: usize,
}

/// Counts the lines and words of a text.
#[tool(title = "Count words", read_only, open_world = false)]
async fn count_words(
    /// Any text.
    text: &str,
) -> Counts {
    Counts { lines: text.lines().count(), words: text.split_whitespace().count() }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<ExitCode> {
    let mut tools = Registry::new();
    tools.register_tool(CountWords)?;
    Ok(cli::run(cli::Program::new(tools).with_name("word-counter", "1.0.0")).await)
}
