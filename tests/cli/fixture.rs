//! A program that is nothing but a registry.

use std::process::ExitCode;

use tool_core::serde_json::json;
use tool_core::{Context, DynTool, Progress, Registry, ToolOutput, anyhow, cli, tool, tools};

/// Adds two integers. Large ones overflow.
#[tool(read_only)]
async fn add(
    /// The first.
    a: i8,
    #[arg(alias = "second", default = 1)] b: i8,
) -> i8 {
    a.checked_add(b).expect("a small sum")
}

/// Names the caller.
#[tool]
async fn whoami(#[context] cx: &Context) -> String {
    cx.report_progress(Progress::new(1).with_total(2).with_message("looking"));
    cx.value::<&str>().copied().unwrap_or_default().into()
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<ExitCode> {
    let schema = json!({"properties": {
        "text": {"type": ["string", "null"]},
        "flag": {"type": "boolean"},
        "words": {"type": "array", "items": {"type": "string"}},
        "point": {"type": "object", "properties": {"x": {"type": "integer"}}},
        "any": {},
    }});
    let echo =
        DynTool::from_fn("echo", "Echoes.", schema, |it, _| async move { ToolOutput::json(&it) });
    let mut tools = Registry::new();
    tools.register_all(tools![Add, Whoami, echo])?;
    let program = cli::Program::new(tools)
        .with_name("Pocket_Tools", "1.2.3")
        .with_instructions("Does \"small\" jobs: sums --- and more. Ask first.")
        .with_context(Context::new().with_value("Ada"));
    Ok(cli::run(program).await)
}
