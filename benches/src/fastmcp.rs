//! Runs the Python scripts that measure `FastMCP`.

use std::process::Command;

use anyhow::Result;

use crate::measure::{output, project, workplace};

/// A command that runs a script of `benches/`, with `requirements.txt` installed.
pub fn script(name: &str) -> Result<Command> {
    let (environment, benches) = (workplace("fastmcp")?, project().join("benches"));
    let python = environment.join("bin/python");
    output(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
    let install = ["-m", "pip", "install", "--requirement", "requirements.txt"];
    output(Command::new(&python).args(install).current_dir(&benches))?;
    let mut command = Command::new(python);
    command.arg(benches.join(name));
    Ok(command)
}
