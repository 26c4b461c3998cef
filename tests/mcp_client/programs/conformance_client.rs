//! The client that the MCP conformance suite runs, with the URL of a scenario as its last argument.
//!
//! It makes the calls that the scenario names, or else calls each tool, and accepts every form.

use std::env;

use tool_core::anyhow::{self, Context as _};
use tool_core::mcp_client::{McpClient, ServerConfig};
use tool_core::serde_json::{self, Value, json};
use tool_core::{Answer, Context, DynTool, Registry, ToolCall};

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let server = ServerConfig::http("suite", env::args().next_back().context("no URL")?);
    let prefix = server.prefix();
    let client = McpClient::connect([server], |event| eprintln!("{event}")).await;
    let mut tools = Registry::new();
    tools.register_all(client.tools())?;

    let context = env::var("MCP_CONFORMANCE_CONTEXT").unwrap_or_else(|_| "{}".into());
    let context: Value = serde_json::from_str(&context)?;
    let named = |call: &Value| {
        let name = format!("{prefix}{}", call["name"].as_str().unwrap_or_default());
        ToolCall::from_value(name, &call["arguments"])
    };
    let calls: Vec<ToolCall> = match context["toolCalls"].as_array() {
        Some(calls) => calls.iter().map(named).collect(),
        None => tools.tools().iter().map(usual_call).collect(),
    };
    let cx = Context::new().with_asker(|_| async { Ok(Answer::Accept(json!({}))) });
    for call in calls {
        let result = tools.execute_with(&call, &cx).await;
        // The suite judges by what it received. One scenario lists a tool that cannot be called.
        println!("{}: {}", call.name(), result.text());
    }
    client.shutdown().await;
    Ok(())
}

fn usual_call(tool: &DynTool) -> ToolCall {
    let arguments = if tool.name().ends_with("add_numbers") { r#"{"a": 5, "b": 3}"# } else { "{}" };
    ToolCall::new(tool.name(), arguments)
}
