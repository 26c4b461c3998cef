//! `check`, `Contract` and `diff`.

mod checking;
mod diffing;
mod soundness;

use serde_json::{Value, json};
use tool_core::contract::{Contract, Diff, diff};
use tool_core::{DynTool, IntoDynTool, Registry, ToolOutput};

fn registry(tools: impl IntoIterator<Item = impl IntoDynTool>) -> Registry {
    let mut registry = Registry::new();
    registry.register_all(tools).unwrap();
    registry
}

/// A tool `t` that takes `schema` and does nothing.
fn taking(schema: Value) -> DynTool {
    DynTool::from_fn("t", "Does nothing.", schema, |_, _| async { Ok(ToolOutput::new("")) })
}

/// The schema of a tool with one optional parameter, `v`.
fn with_v(schema: &Value) -> Value {
    json!({"type": "object", "properties": {"v": schema}})
}

/// Compares two entries of a server's `tools/list`.
fn diff_entries(old: Value, new: Value) -> Diff {
    let [old, new] = [old, new].map(|mut tool| {
        tool["name"] = "t".into();
        json!({"tools": [tool]}).to_string().parse::<Contract>().unwrap()
    });
    diff(&old, &new)
}

fn diff_inputs(old: &Value, new: &Value) -> Diff {
    diff_entries(json!({"inputSchema": old}), json!({"inputSchema": new}))
}
