//! How to call the tools: `call NAME --help` for a person, and `skill` for an agent.

use std::fmt::Write;

use serde_json::Value;

use super::list::first_sentence;
use super::output::printable;
use super::program::{Program, executable};
use crate::DynTool;
use crate::adapters::contract::input_rules;
use crate::schema::takes_null;
use crate::tool::credentials::mask_credentials;

// The limits of the Agent Skills specification.
const MAX_NAME: usize = 64;
const MAX_DESCRIPTION: usize = 1024;

/// Each parameter's key and schema, and whether it is required.
fn parameters(tool: &DynTool) -> impl Iterator<Item = (&String, &Value, bool)> {
    let schema = tool.schema().as_value();
    let is_required = |key: &String| {
        schema["required"].as_array().is_some_and(|all| all.iter().any(|it| it == key))
    };
    let properties = schema["properties"].as_object().into_iter().flatten();
    properties.map(move |(key, property)| (key, property, is_required(key)))
}

fn signature(tool: &DynTool) -> String {
    let pairs = parameters(tool).map(|(key, _, is_required)| {
        if is_required { format!(" {key}=...") } else { format!(" [{key}=...]") }
    });
    tool.name().to_owned() + &pairs.collect::<String>()
}

pub(super) fn of_tool(tool: &DynTool) -> String {
    let mut text = format!("{}\n\n", tool.description_with_examples().trim());
    _ = writeln!(text, "Usage: {} call {}", executable(), signature(tool));
    if let Some(forms) = tool.schema().get("description").and_then(Value::as_str) {
        _ = writeln!(text, "\n{forms}");
    }
    let rules = input_rules(tool).ok();
    for (key, schema, is_required) in parameters(tool) {
        let mut facts = Vec::new();
        if let Some(rules) = &rules {
            let forms = rules.alternatives(rules.root).filter_map(|(_, form)| form.entry(key));
            facts.extend(forms.map(|id| rules.in_words(id)));
            facts.dedup();
        }
        let mut line = facts.join(" or ");
        if !schema.as_object().is_some_and(takes_null) {
            line = line.trim_end_matches(" or null").into();
        }
        line.extend(is_required.then_some("; required"));
        line.extend(schema.get("default").map(|default| format!("; default {default}")));
        _ = writeln!(text, "\n  {key}: {line}");
        for line in schema["description"].as_str().unwrap_or_default().lines() {
            _ = writeln!(text, "      {line}");
        }
        if schema.to_string().contains("\"properties\"") {
            _ = writeln!(text, "      JSON Schema: {schema}");
        }
    }
    if let Some(definitions) = tool.schema().get("$defs") {
        _ = writeln!(text, "\n  $defs: {definitions}");
    }
    printable(&text)
}

pub(super) fn skill(program: &Program) -> String {
    let (name, command) = (skill_name(&program.name), invocation());
    let tools = program.tools.tools();
    let names = tools.iter().map(DynTool::name).collect::<Vec<_>>().join(", ");
    let instructions = printable(program.instructions.as_deref().unwrap_or_default());
    let lead = instructions.split_inclusive(". ").next().unwrap_or_default().trim();
    let summary =
        format!("{lead} Use it for tasks that need one of these command-line tools: {names}.");
    // Some readers end the front matter at the first three hyphens, wherever they are.
    let summary = summary.trim().replace("---", "—");
    let description = Value::from(summary.chars().take(MAX_DESCRIPTION).collect::<String>());
    let mut text = format!(
        "---
name: \"{name}\"
description: {description}
---

# {name}

{instructions}

Run a tool in a shell, in one of these ways:

```sh
{command} call TOOL KEY=VALUE 'KEY=two words'
{command} call TOOL '{{\"KEY\": \"VALUE\"}}'
{command} call TOOL - < arguments.json
```

Before you first use a tool, read its parameters with `{command} call TOOL --help`.

- A value is read as its parameter's type. Repeat a key to give a list, and write an object as JSON.
- The result is on standard output. With `--json` it is an object with `ok`, and `data` or `error`.
- The exit status is 0 for success, 1 if the tool failed, and 2 for wrong usage. An error says what to change.

## Tools

"
    )
    .replace("\n\n\n\n", "\n\n");
    for tool in tools {
        let effect = if tool.hints().read_only() { " (read-only)" } else { "" };
        _ = writeln!(text, "- `{}`{effect}: {}", printable(&signature(tool)), first_sentence(tool));
    }
    text
}

/// Lowercase letters and digits, with single hyphens between.
fn skill_name(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut name = words.collect::<Vec<_>>().join("-").to_lowercase();
    name.truncate(MAX_NAME);
    if name.is_empty() { "tools".into() } else { name.trim_end_matches('-').into() }
}

/// This command as it was typed, without `skill`. Its options may have chosen the tools. A skill
/// gets shared, so the credentials in a URL are masked.
fn invocation() -> String {
    let arguments =
        std::env::args_os().skip(1).map(|word| mask_credentials(&word.to_string_lossy()));
    let mut words: Vec<String> = [executable()].into_iter().chain(arguments).collect();
    if let Some(position) = words.iter().rposition(|word| word == "skill").filter(|it| *it > 0) {
        words.remove(position);
    }
    // Only a NUL cannot be quoted, and no argument has one.
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}
