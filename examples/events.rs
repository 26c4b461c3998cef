//! One agent's event starts another's work. Fixed calls stand in for the two models.
//!
//! `cargo run -p tool-examples --example events --features events`

use tokio::sync::mpsc::{self, Receiver};
use tool_core::serde_json::json;
use tool_core::{Registry, ToolCall, anyhow, tool};
use tool_std::{Event, Toolbox};

/// Counts the words of a text.
#[tool(read_only)]
fn count_words(text: &str) -> usize {
    text.split_whitespace().count()
}

/// Announces two drafts, and does not know who listens.
async fn writer(toolbox: Toolbox) -> anyhow::Result<()> {
    let mut tools = Registry::new();
    tools.register_all(toolbox.tools(["dispatch_event"])?)?;
    for text in ["Tea is ready.", "The cake needs five more minutes."] {
        let event = json!({"name": "draft_ready", "payload": {"text": text}});
        let result = tools.execute(&ToolCall::from_value("dispatch_event", &event)).await;
        println!("writer: {}", result.text());
    }
    Ok(())
}

/// Sleeps until there is a draft, and ends when the writer's toolbox is gone.
async fn editor(mut events: Receiver<Event>) -> anyhow::Result<()> {
    let mut tools = Registry::new();
    tools.register_tool(CountWords)?;
    while let Some(event) = events.recv().await {
        let result = tools.execute(&ToolCall::from_value("count_words", event.payload())).await;
        println!("editor: woken by {}, counted {} words", event.name(), result.text());
    }
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let (subscriber, events) = mpsc::channel(16);
    let toolbox = Toolbox::builder(".").subscribe(subscriber).build()?;
    tokio::try_join!(writer(toolbox), editor(events))?;
    Ok(())
}
