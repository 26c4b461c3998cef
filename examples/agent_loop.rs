//! Drives a tool of your own with Claude: `agent_loop MODEL PROMPT [BASE_URL]`.

use std::env;

use tool_core::anyhow::{self, Context, bail};
use tool_core::serde_json::json;
use tool_core::{Format, Registry, Stop, tool};

/// Counts how often a letter occurs in a text.
#[tool(read_only)]
async fn count_letter(text: &str, letter: char) -> usize {
    text.matches(letter).count()
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [model, prompt, rest @ ..] = arguments.as_slice() else {
        bail!("usage: agent_loop MODEL PROMPT [BASE_URL]");
    };
    let base_url = rest.first().map_or("https://api.anthropic.com", String::as_str);
    let key = env::var("ANTHROPIC_API_KEY").context("set ANTHROPIC_API_KEY")?;
    #[allow(
        deprecated,
        reason = "ring builds quickly; reqwest's default features need no such line"
    )]
    let _already_set = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::Client::builder().build()?;

    let mut tools = Registry::new();
    tools.register_tool(CountLetter)?;
    let format = Format::Anthropic;
    let definitions = tools.definitions(format);
    let mut history = vec![format.user_message(prompt)];

    for _ in 0..10 {
        let request = client
            .post(format!("{base_url}/v1/messages"))
            .bearer_auth(&key)
            .header("anthropic-version", "2026-10-21")
            .json(&json!({"model": model, "max_tokens": 4096, "tools": definitions, "messages": history}));
        let turn = format.read_turn(&request.send().await?.json().await?)?;
        println!("{}", turn.text());
        match turn.stop() {
            Stop::Complete if turn.calls().is_empty() => return Ok(()),
            Stop::Complete | Stop::Paused => {}
            _ => bail!("the turn ended early: {}", turn.stop_reason()),
        }
        let results = tools.execute_all(turn.calls()).await;
        history.extend(turn.reply(&results));
    }
    bail!("the model had not finished after 10 turns")
}
