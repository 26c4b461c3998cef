//! The shell: what the sandbox adds to a command.

use std::process::Command;

use anyhow::Result;
use serde_json::json;

use crate::client::Client;
use crate::measure::{Contender, duration, output, race, seconds, table, tool_std, workplace};

/// Commands in one timed round.
const COMMANDS: u32 = 20;

pub fn run() -> Result<()> {
    let (binary, root) = (tool_std()?, workplace("shell")?);
    // A repository gets further mounts and checks.
    output(Command::new("git").args(["init", "-q"]).current_dir(&root))?;
    let bare = || {
        (0..COMMANDS).try_for_each(|_| output(Command::new("bash").args(["-c", "true"])).map(drop))
    };
    let mut labels = vec!["`bash -c true`"];
    let mut contenders: Vec<Contender<'_>> = vec![Box::new(move || seconds(bare))];
    let setups: [(&str, &[&str]); 3] = [
        ("Confined", &[]),
        ("With `--no-namespaces`", &["--no-namespaces"]),
        ("With `--shell host`", &["--shell", "host"]),
    ];
    for (label, flags) in setups {
        let mut client =
            Client::start(Command::new(&binary).arg("serve").args(flags).current_dir(&root))?;
        let arguments = json!({"command": "true"});
        labels.push(label);
        contenders.push(Box::new(move || {
            seconds(|| client.repeat("run_shell_command", &arguments, COMMANDS, 1))
        }));
    }
    let times = race(31, &mut contenders)?;
    table(&["`true` over MCP", "Time", "Ratio"]);
    for (label, time) in labels.iter().zip(&times) {
        println!("| {label} | {} | {:.2} |", duration(time / f64::from(COMMANDS)), time / times[0]);
    }
    Ok(())
}
