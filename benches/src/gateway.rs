//! The time that `tool-std serve --mcp-config` adds to a call, beside `FastMCP`'s proxy.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::client::Client;
use crate::fastmcp;
use crate::measure::{Contender, duration, race, seconds, table, tool_std, workplace};

const CALLS: u32 = 100;
const WARM_UP: u32 = 200;

pub fn run() -> Result<()> {
    let (binary, root) = (tool_std()?, workplace("gateway")?);
    fs::write(root.join("page.txt"), format!("{}\n", "x".repeat(63)).repeat(64))?;
    let upstream = ["serve", "--tools", "read_file"];
    let entry = json!({"command": binary, "args": upstream});
    fs::write(root.join("mcp.json"), json!({"mcpServers": {"files": entry}}).to_string())?;

    let ours = |arguments: &[&str]| {
        let mut command = Command::new(&binary);
        command.args(arguments).current_dir(&root);
        command
    };
    let proxy = |session: &str| -> Result<Command> {
        let mut proxy = fastmcp::script("fastmcp_proxy.py")?;
        proxy.arg(session).arg(&binary).args(upstream).current_dir(&root);
        Ok(proxy)
    };
    let gateway = ours(&["serve", "--mcp-config", "mcp.json", "--tools", "files"]);
    let routes = [
        ("None", ours(&upstream), "read_file"),
        ("`tool-std serve`", gateway, "files__read_file"),
        ("FastMCP, as it comes", proxy("default")?, "read_file"),
        ("FastMCP, with one shared session", proxy("shared")?, "read_file"),
    ];

    let (mut labels, mut contenders) = (Vec::new(), Vec::new());
    for (label, mut command, tool) in routes {
        labels.push(label);
        contenders.push(reads(&mut command, tool)?);
    }
    let times: Vec<f64> =
        race(21, &mut contenders)?.into_iter().map(|time| time / f64::from(CALLS)).collect();

    table(&["Gateway", "A 4 KB read over stdio", "Added", "Ours adds"]);
    println!("| {} | {} | | |", labels[0], duration(times[0]));
    for (label, time) in labels.iter().zip(&times).skip(1) {
        let added = time - times[0];
        let ratio = (times[1] - times[0]) / added;
        println!("| {label} | {} | {} | {ratio:.3}x |", duration(*time), duration(added));
    }
    Ok(())
}

fn reads(server: &mut Command, tool: &'static str) -> Result<Contender<'static>> {
    let (mut client, arguments) = (Client::start(server)?, json!({"path": "page.txt"}));
    let text = client.call(tool, &arguments, false)?["content"][0]["text"].to_string();
    ensure!(text.matches('x').count() >= 63 * 64, "{tool} gave {text}");
    client.repeat(tool, &arguments, WARM_UP, 1)?;
    Ok(Box::new(move || seconds(|| client.repeat(tool, &arguments, CALLS, 1))))
}
