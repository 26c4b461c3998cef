//! `tool-std serve` beside the reference file server, and its memory over many calls.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;

use crate::client::Client;
use crate::measure::{duration, median, output, seconds, table, tool_std, workplace};

const PEER: &str = "@modelcontextprotocol/server-filesystem";
const PEER_VERSION: &str = "2026.8.31";
const READS: u32 = 2_000;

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

    let mut runs = [Vec::new(), Vec::new()];
    for _ in 0..5 {
        runs[0].push(measure(&mut ours, "read_file", &root)?);
        runs[1].push(measure(&mut theirs, "read_text_file", &root)?);
    }
    let [start, idle, reads] = [0, 1, 2].map(|figure| {
        runs.each_ref().map(|runs| median(runs.iter().map(|it| it[figure]).collect()))
    });
    table(&[
        "Over stdio",
        "`tool-std serve`",
        &format!("server-filesystem {PEER_VERSION}"),
        "Ratio",
    ]);
    println!(
        "| Start to first `tools/list` | {} | {} | {:.3}x |",
        duration(start[0]),
        duration(start[1]),
        start[0] / start[1]
    );
    println!(
        "| Idle memory | {:.1} MiB | {:.1} MiB | {:.2}x |",
        idle[0],
        idle[1],
        idle[0] / idle[1]
    );
    println!(
        "| 4 KB reads a second, one at a time | {:.0} | {:.0} | {:.1}x |",
        reads[0],
        reads[1],
        reads[0] / reads[1]
    );
    soak(Client::start(&mut ours)?)
}

/// Seconds to start, idle MiB, and reads a second.
fn measure(command: &mut Command, read_tool: &str, root: &Path) -> Result<[f64; 3]> {
    let begun = Instant::now();
    let mut client = Client::start(command)?;
    let start = begun.elapsed().as_secs_f64();
    std::thread::sleep(Duration::from_millis(300));
    let idle = client.memory("VmRSS")?;
    let arguments = json!({"path": root.join("page.txt")});
    let text = client.call(read_tool, &arguments, false)?["content"][0]["text"].to_string();
    anyhow::ensure!(text.matches('x').count() >= 63 * 64, "{read_tool} gave {text}");
    let mut read_many = || {
        seconds(|| (0..READS).try_for_each(|_| client.call(read_tool, &arguments, false).map(drop)))
    };
    let _warm_up = read_many()?;
    Ok([start, idle, f64::from(READS) / read_many()?])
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
