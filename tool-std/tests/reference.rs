//! Keeps `docs/tool-reference.md` in step with the tools. `UPDATE_DOCS=1` rewrites it.
#![cfg(all(feature = "fs", feature = "shell", feature = "fetch"))]

use std::fmt::Write;

use serde_json::Value;
use tool_core::DynTool;
use tool_std::{ShellMode, Toolbox};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/tool-reference.md");
const HEAD: &str = "# Tool reference\n\nEach standard tool as a model sees it. This page is generated from their definitions.\n";

#[test]
fn the_reference_matches_the_definitions() {
    let (events, _receiver) = tokio::sync::mpsc::channel(1);
    let toolbox = Toolbox::builder(".").shell(ShellMode::Host).subscribe(events).build().unwrap();
    let page = HEAD.to_owned() + &toolbox.all_tools().iter().map(section).collect::<String>();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(PAGE).unwrap() == page,
        "{PAGE} is out of date; run this test with UPDATE_DOCS=1"
    );
}

fn section(tool: &DynTool) -> String {
    let hints = tool.hints();
    let flags = [
        (hints.read_only(), "read-only"),
        (hints.destructive(), "destructive"),
        (hints.idempotent(), "idempotent"),
        (hints.open_world(), "open world"),
    ];
    let flags: Vec<_> = flags.iter().filter(|(set, _)| *set).map(|(_, name)| *name).collect();
    let mut text = format!("\n## `{}`\n\n{}\n\n", tool.name(), tool.description());
    text += "| Parameter | Type | Description |\n|---|---|---|\n";
    rows(&mut text, "", tool.schema().as_value());
    if let Some(fields) =
        tool.output_schema().and_then(|schema| schema.get("properties")?.as_object())
    {
        let names: Vec<_> = fields.keys().map(|key| format!("`{key}`")).collect();
        writeln!(text, "\nResult: {}.", names.join(", ")).unwrap();
    }
    if !flags.is_empty() {
        writeln!(text, "\nHints: {}.", flags.join(", ")).unwrap();
    }
    text
}

fn rows(text: &mut String, prefix: &str, object: &Value) {
    for (key, schema) in object["properties"].as_object().into_iter().flatten() {
        let required =
            object["required"].as_array().is_some_and(|keys| keys.iter().any(|it| it == key));
        let mut facts = vec![schema["type"].as_str().unwrap_or("any").to_owned()];
        facts.extend((!required).then(|| "optional".to_owned()));
        for keyword in [
            "default",
            "enum",
            "minimum",
            "maximum",
            "minLength",
            "maxLength",
            "minItems",
            "maxItems",
        ] {
            facts.extend(schema.get(keyword).map(|value| format!("{keyword} `{value}`")));
        }
        let description = schema["description"]
            .as_str()
            .unwrap_or_default()
            .replace('\n', " ")
            .replace('|', "\\|");
        writeln!(text, "| `{prefix}{key}` | {} | {description} |", facts.join(", ")).unwrap();
        rows(text, &format!("{prefix}{key}[]."), &schema["items"]);
    }
}
