//! The shell: what the sandbox adds to a command.

use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;
use tool_core::{Registry, ToolCall};
use tool_std::{ShellMode, Toolbox};

use crate::client::Client;
use crate::measure::{Contender, duration, output, race, seconds, table, tool_std, workplace};

/// Commands in one timed round.
const COMMANDS: u32 = 20;

pub fn run() -> Result<()> {
    let (binary, root) = (tool_std()?, workplace("shell")?);
    // A repository gets further mounts and checks.
    output(Command::new("git").args(["init", "-q"]).current_dir(&root))?;
    let runtime = &tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let arguments = &json!({"command": "true"});
    let bare = || {
        (0..COMMANDS).try_for_each(|_| output(Command::new("bash").args(["-c", "true"])).map(drop))
    };
    let mut labels = vec!["`bash -c true`"];
    let mut contenders: Vec<Contender<'_>> = vec![Box::new(move || seconds(bare))];

    let confined = || Toolbox::builder(&root).shell(ShellMode::Confined);
    for (label, builder) in [
        ("Confined", confined()),
        ("Without namespaces", confined().namespaces(false)),
        ("In mode `host`", confined().shell(ShellMode::Host)),
    ] {
        let (toolbox, mut tools) = (builder.build()?, Registry::new());
        ensure!(toolbox.warnings().is_empty(), "{:?}", toolbox.warnings());
        tools.register_all(toolbox.all_tools())?;
        let call = ToolCall::from_value("run_shell_command", arguments);
        let run = move |_| {
            let result = runtime.block_on(tools.execute(&call));
            ensure!(!result.is_error(), "{}", result.text());
            Ok(())
        };
        labels.push(label);
        contenders.push(Box::new(move || seconds(|| (0..COMMANDS).try_for_each(&run))));
    }
    let mut client = Client::start(Command::new(&binary).arg("serve").current_dir(&root))?;
    labels.push("Confined, over MCP and with undo");
    contenders.push(Box::new(move || {
        seconds(|| client.repeat("run_shell_command", arguments, COMMANDS, 1))
    }));

    let times = race(31, &mut contenders)?;
    table(&["`true`", "Time", "Ratio"]);
    for (label, time) in labels.iter().zip(&times) {
        println!("| {label} | {} | {:.2} |", duration(time / f64::from(COMMANDS)), time / times[0]);
    }
    Ok(())
}
