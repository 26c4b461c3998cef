//! Streams Claude's replies, and pauses for your consent: `agent_loop MODEL PROMPT [BASE_URL]`.

use std::{env, io};

use tool_core::anyhow::{self, Context as _, bail};
use tool_core::{Approval, Context, Conversation, Format, Registry, Step, StreamEvent, tool};

/// Rings a bell.
#[tool]
async fn ring(times: u8) {
    eprintln!("{}", "Ding! ".repeat(times.into()));
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [model, prompt, base_url @ ..] = arguments.as_slice() else {
        bail!("usage: agent_loop MODEL PROMPT [BASE_URL]")
    };
    let url = base_url.first().map_or("https://api.anthropic.com", String::as_str).to_owned()
        + "/v1/messages";
    let key = env::var("ANTHROPIC_API_KEY").context("set ANTHROPIC_API_KEY")?;
    #[allow(deprecated, reason = "ring builds quickly; reqwest's defaults need no such line")]
    let _already_set = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::Client::builder().build()?;

    let mut tools = Registry::new();
    tools.add_approval_hook(|_call| async { Approval::Defer }).register_tool(Ring)?;
    let mut conversation = Conversation::new(Format::Anthropic, model);
    conversation.say(prompt);
    loop {
        match conversation.advance(&tools, &Context::new()).await? {
            Step::Ask(body) => {
                let request = client.post(&url).bearer_auth(&key).json(&body);
                let mut response = request.header("anthropic-version", "2026-10-21").send().await?;
                let mut reader = conversation.format().stream_reader();
                while let Some(bytes) = response.chunk().await? {
                    for event in reader.push(bytes) {
                        if let StreamEvent::Text(text) = event {
                            eprint!("{text}");
                        }
                    }
                }
                eprintln!();
                match reader.finish() {
                    Ok(turn) => conversation.receive(turn)?,
                    Err(error) => conversation.recover(error)?,
                }
            }
            // A server would store the conversation here, and go on when the verdict comes.
            Step::Decide(call) => {
                eprint!("Run {} {}? [y/N] ", call.name(), call.arguments());
                let agreed =
                    io::stdin().lines().next().transpose()?.is_some_and(|line| line == "y");
                let verdict = if agreed { Approval::Allow } else { Approval::Deny("no".into()) };
                conversation.decide(&call, verdict)?;
            }
            Step::Answer(_) => return Ok(()),
        }
    }
}
