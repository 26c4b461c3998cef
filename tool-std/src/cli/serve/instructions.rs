//! What a client's model is told about the server.

use std::path::Path;

use tool_core::{DynTool, Registry};

/// Beyond this many tools, those of each mounted server are named together.
const NAMED: usize = 30;

const READERS: &[&str] = &["read_file", "list_directory", "find_files", "search_files"];
const WRITERS: &[&str] = &["write_file", "edit_file", "multi_edit_file", "apply_patch"];
const SHELL: &[&str] = &["run_shell_command"];

/// What the server can do, if it offers one of these tools.
const ABILITIES: [(&[&str], &str); 4] = [
    (READERS, "read and search files"),
    (WRITERS, "change files"),
    (SHELL, "run shell commands"),
    (&["fetch_url"], "fetch web pages"),
];

/// What a model should know, if the server offers all of these tools.
const ADVICE: [(&[&str], &str); 3] = [
    (&["read_file", "edit_file"], "Read a file with read_file before you change it."),
    (&["undo_change"], "undo_change takes a change back."),
    (
        &["run_shell_command", "shell_job"],
        "Run a server or a long task with `background`, and follow it with shell_job.",
    ),
];

/// Some clients show the model nothing else until it searches for a tool, so this names the tools.
pub fn describe(tools: &Registry, root: &Path) -> String {
    let has = |name: &&str| tools.get(name).is_some();
    let abilities = ABILITIES.iter().filter(|(names, _)| names.iter().any(has));
    let abilities: Vec<&str> = abilities.map(|(_, ability)| *ability).collect();
    let mut sentences = Vec::new();
    if !abilities.is_empty() {
        sentences.push(format!("These tools {}.", abilities.join("; ")));
    }
    if [READERS, WRITERS, SHELL].into_iter().flatten().any(has) {
        sentences.push(format!("Paths are relative to {}.", root.display()));
    }
    let advice = ADVICE.iter().filter(|(names, _)| names.iter().all(has));
    sentences.extend(advice.map(|(_, advice)| (*advice).to_owned()));
    if !tools.tools().is_empty() {
        sentences.push(format!("The tools are {}.", names(tools.tools()).join(", ")));
    }
    sentences.join(" ")
}

fn names(tools: &[DynTool]) -> Vec<String> {
    let name = |tool: &DynTool| match tool.name().split_once("__") {
        Some((server, _)) if tools.len() > NAMED => format!("{server}__*"),
        _ => tool.name().to_owned(),
    };
    let mut names: Vec<String> = tools.iter().map(name).collect();
    names.dedup();
    names
}
