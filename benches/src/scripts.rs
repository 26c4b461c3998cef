//! Scripts: what the engine costs to start, and what it adds to a call.

use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;
use tool_core::scripts::RunScript;
use tool_core::{Registry, ToolCall, tool, tools};

use crate::measure::{Contender, duration, output, race, seconds, table};

/// Adds two integers.
#[tool(read_only)]
async fn add(a: i64, b: i64) -> i64 {
    a + b
}

const SCRIPTS: [(&str, &str); 2] = [
    ("An empty script", ""),
    ("100 calls, one after another", "for (let a = 0; a < 100; a++) await tools.add({a, b: 1})"),
];

pub fn run() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let mut tools = Registry::new();
    tools.register_all(tools![Add, RunScript::new()])?;

    let node = || seconds(|| output(Command::new("node").args(["-e", "0"])));
    let mut contenders: Vec<Contender<'_>> = vec![Box::new(node)];
    for (_, code) in SCRIPTS {
        let call = ToolCall::from_value("run_script", &json!({"code": code}));
        let (runtime, tools) = (&runtime, &tools);
        contenders.push(Box::new(move || {
            seconds(|| {
                let result = runtime.block_on(tools.execute(&call));
                ensure!(!result.is_error(), "{}", result.text());
                Ok(())
            })
        }));
    }
    let times = race(51, &mut contenders)?;

    let version = output(Command::new("node").arg("--version"))?;
    let node = format!("`node -e 0`, {}", version.trim());
    table(&["Script", "Time", "Ratio"]);
    let labels = [node.as_str()].into_iter().chain(SCRIPTS.map(|(label, _)| label));
    for (label, time) in labels.zip(&times) {
        println!("| {label} | {} | {:.3} |", duration(*time), time / times[0]);
    }
    Ok(())
}
