//! `tool-std serve` beside the reference file server, and its memory over many calls.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::client::Client;
use crate::measure::{
    Contender, duration, median, output, race, seconds, table, tool_std, workplace,
};

const PEER: &str = "@modelcontextprotocol/server-filesystem";
const PEER_VERSION: &str = "2026.8.31";
const READS: u32 = 1_000;
const WARM_UP: u32 = 10_000;

pub fn run() -> Result<()> {
    let (binary, root, packages) = (tool_std()?, workplace("served")?, workplace("npm")?);
    output(
        Command::new("npm")
            .args(["install", "--prefix"])
            .arg(&packages)
            .arg(format!("{PEER}@{PEER_VERSION}")),
    )?;
    fs::write(root.join("page.txt"), format!("{}\n", "x".repeat(63)).repeat(64))?;
    let mut ours = Command::new(&binary);
    ours.arg("serve").current_dir(&root);
    let mut theirs = Command::new("node");
    theirs.arg(packages.join("node_modules").join(PEER).join("dist/index.js")).arg(&root);

    table(&[
        "Over stdio",
        "`tool-std serve`",
        &format!("server-filesystem {PEER_VERSION}"),
        "Ratio",
    ]);
    start_and_idle(&mut [&mut ours, &mut theirs])?;
    reads([(&mut ours, "read_file"), (&mut theirs, "read_text_file")], &root.join("page.txt"))?;
    soak(Client::start(&mut ours)?)
}

fn start_and_idle(servers: &mut [&mut Command; 2]) -> Result<()> {
    let (mut start, mut idle) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
    for side in [0, 1].repeat(5) {
        let begun = Instant::now();
        let client = Client::start(&mut *servers[side])?;
        start[side].push(begun.elapsed().as_secs_f64());
        std::thread::sleep(Duration::from_millis(300));
        idle[side].push(client.memory("VmRSS")?);
    }
    let [ours, theirs] = start.map(median);
    println!(
        "| Start to first `tools/list` | {} | {} | {:.3}x |",
        duration(ours),
        duration(theirs),
        ours / theirs
    );
    let [ours, theirs] = idle.map(median);
    println!("| Idle memory | {ours:.1} MiB | {theirs:.1} MiB | {:.2}x |", ours / theirs);
    Ok(())
}

fn reads(mut servers: [(&mut Command, &str); 2], file: &Path) -> Result<()> {
    let arguments = &json!({"path": file});
    // Node compiles as it goes, so its speed depends on how long it has run.
    for (label, warm_up, at_once) in [
        ("from the start", None, 1),
        ("once warm", Some(WARM_UP), 1),
        ("once warm, 8 at a time", Some(WARM_UP), 8),
    ] {
        let mut contenders = Vec::new();
        for (command, tool) in &mut servers {
            let mut ready = move || -> Result<(Client, &str)> {
                let mut client = Client::start(command)?;
                let text = client.call(tool, arguments, false)?["content"][0]["text"].to_string();
                ensure!(text.matches('x').count() >= 63 * 64, "{tool} gave {text}");
                client.repeat(tool, arguments, warm_up.unwrap_or(0), at_once)?;
                Ok((client, *tool))
            };
            let (mut client, tool) = ready()?;
            contenders.push(Box::new(move || {
                if warm_up.is_none() {
                    client = ready()?.0;
                }
                seconds(|| client.repeat(tool, arguments, READS, at_once))
            }) as Contender<'_>);
        }
        let times = race(21, &mut contenders)?;
        let [ours, theirs] = [0, 1].map(|side| f64::from(READS) / times[side]);
        println!(
            "| 4 KB reads a second, {label} | {ours:.0} | {theirs:.0} | {:.1}x |",
            ours / theirs
        );
    }
    Ok(())
}

fn soak(mut client: Client) -> Result<()> {
    table(&["Mixed calls", "Memory"]);
    for call in 1..=100_000_u32 {
        let path = format!("note{}.txt", call / 10 % 20);
        let (name, arguments, fails) = match call % 10 {
            _ if call % 1000 == 999 => {
                ("run_shell_command", json!({"command": "echo hello"}), false)
            }
            1 => (
                "write_file",
                json!({"path": path, "content": format!("{call}\n{}", "text\n".repeat(1600))}),
                false,
            ),
            2 => (
                "edit_file",
                json!({"path": path, "old_string": (call - 1).to_string(), "new_string": "edited"}),
                false,
            ),
            3 => ("search_files", json!({"pattern": "edited"}), false),
            4 => ("remove_file", json!({"path": path}), false),
            5 => ("read_file", json!({"path": "missing.txt"}), true),
            6 => ("read_file", json!({"paht": "page.txt"}), true),
            7 => ("list_directory", json!({}), false),
            8 => ("think", json!({"thought": "so far, so good"}), false),
            _ => ("read_file", json!({"path": "page.txt", "limit": "10"}), false),
        };
        client.call(name, &arguments, fails)?;
        if call % 10_000 == 0 {
            println!("| {call} | {:.1} MiB |", client.memory("VmRSS")?);
        }
    }
    Ok(())
}
