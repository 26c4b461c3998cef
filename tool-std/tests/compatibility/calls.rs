//! The result fields and error codes of the release, each from a real call.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use tool_core::{Registry, ToolCall, ToolError};
use tool_std::{ShellMode, Toolbox, ToolboxBuilder};

use crate::refusing_server;

struct Tools {
    root: TempDir,
    toolbox: Toolbox,
    registry: Registry,
}

impl Tools {
    fn new(settings: impl FnOnce(ToolboxBuilder) -> ToolboxBuilder) -> Self {
        let root = TempDir::new().unwrap();
        let builder = Toolbox::builder(root.path()).shell(ShellMode::Host);
        let toolbox = settings(builder).build().unwrap();
        let mut registry = Registry::new();
        registry.register_all(toolbox.all_tools()).unwrap();
        Self { root, toolbox, registry }
    }

    /// Checks that the result's data has the fields of `expected`, with values of the same types.
    async fn returns(&self, tool: &str, arguments: Value, expected: Value) -> Value {
        let result = self.registry.execute(&ToolCall::from_value(tool, &arguments)).await;
        let data = result.data().unwrap_or_default();
        assert!(has_shape(&data, &expected), "{tool} returned {data}: {}", result.text());
        data
    }

    async fn fails(&self, tool: &str, arguments: Value, code: &str) {
        let result = self.registry.execute(&ToolCall::from_value(tool, &arguments)).await;
        assert_eq!(result.error().map(ToolError::code), Some(code), "{tool}: {}", result.text());
    }
}

fn has_shape(value: &Value, shape: &Value) -> bool {
    match (value, shape) {
        (Value::Object(object), Value::Object(shape)) => shape
            .iter()
            .all(|(key, shape)| object.get(key).is_some_and(|value| has_shape(value, shape))),
        (Value::Array(items), Value::Array(shape)) => {
            items.len() == shape.len() && items.iter().zip(shape).all(|(a, b)| has_shape(a, b))
        }
        _ => std::mem::discriminant(value) == std::mem::discriminant(shape),
    }
}

fn edit(path: &str, old: &str) -> Value {
    json!({"path": path, "old_string": old, "new_string": "new"})
}

#[tokio::test]
async fn the_file_tools_return_their_fields() {
    let tools = Tools::new(|builder| builder);
    let written = json!({"path": "", "bytes": 0, "created": true, "version": ""});
    for path in ["a", "b", "c"] {
        tools
            .returns("write_file", json!({"path": path, "content": "1\n2\n3\n"}), written.clone())
            .await;
    }
    let edited = json!({"path": "", "version": "", "replacements": 0, "matched": "", "diff": ""});
    tools.returns("edit_file", edit("a", "1"), edited.clone()).await;
    let edits = json!({"path": "a", "edits": [{"old_string": "2", "new_string": "two"}]});
    tools.returns("multi_edit_file", edits, edited).await;

    let patch = "*** Begin Patch\n*** Add File: d\n+4\n*** Update File: a\n-3\n+three\n\
                 *** Update File: b\n*** Move to: e\n*** Delete File: c\n*** End Patch";
    let moved = json!({"from": "", "to": ""});
    let lists = json!({"added": [""], "changed": [""], "moved": [moved], "deleted": [""]});
    tools.returns("apply_patch", json!({"patch": patch}), lists).await;
    tools.returns("move_file", json!({"from": "e", "to": "f"}), moved).await;
    tools.returns("remove_file", json!({"path": "f"}), json!({"path": ""})).await;
    tools
        .returns("undo_change", json!({"path": "f"}), json!({"restored": "", "version": ""}))
        .await;
    tools.returns("write_file", json!({"path": "g", "content": ""}), written).await;
    tools.returns("undo_change", json!({"path": "g"}), json!({"removed": ""})).await;
}

#[tokio::test]
async fn the_file_tools_fail_with_their_codes() {
    let tools = Tools::new(|builder| builder.max_edit_bytes(100));
    let put = |path, bytes: &[u8]| fs::write(tools.root.path().join(path), bytes).unwrap();
    put("unread", b"old");
    put("binary", b"\0\x01\x02\0\0\x03");
    for path in ["twice", "stale"] {
        tools.returns("write_file", json!({"path": path, "content": "x x"}), json!({})).await;
    }
    put("stale", b"changed");
    for (tool, arguments, code) in [
        ("no_such_tool", json!({}), "unknown_tool"),
        ("read_file", json!({}), "invalid_input"),
        ("read_file", json!({"path": "missing"}), "not_found"),
        ("read_file", json!({"path": "."}), "path_error"),
        ("read_file", json!({"path": "../outside"}), "outside_root"),
        ("read_file", json!({"path": "binary"}), "not_text"),
        ("move_file", json!({"from": "twice", "to": "unread"}), "already_exists"),
        ("edit_file", edit("twice", "absent"), "no_match"),
        ("edit_file", edit("twice", "x"), "ambiguous_match"),
        ("edit_file", edit("unread", "old"), "not_read"),
        ("write_file", json!({"path": "stale", "content": ""}), "stale_read"),
        ("write_file", json!({"path": "large", "content": "x".repeat(200)}), "too_large"),
        (
            "write_file",
            json!({"path": ".git/x", "content": "", "create_parents": true}),
            "write_error",
        ),
    ] {
        tools.fails(tool, arguments, code).await;
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn an_unreadable_file_has_its_code() {
    use std::os::unix::fs::PermissionsExt;

    use rustix::thread::{CapabilitySet, capabilities, set_capabilities};

    // Without its capabilities, root too is bound by modes. The blocking pool inherits this.
    let mut sets = capabilities(None).unwrap();
    sets.effective = CapabilitySet::empty();
    set_capabilities(None, sets).unwrap();

    let tools = Tools::new(|builder| builder);
    let file = fs::File::create(tools.root.path().join("secret")).unwrap();
    file.set_permissions(fs::Permissions::from_mode(0o000)).unwrap();
    tools.fails("read_file", json!({"path": "secret"}), "read_error").await;
}

#[tokio::test]
async fn the_shell_has_its_fields_and_codes() {
    const RUN: &str = "run_shell_command";
    let tools = Tools::new(|builder| builder.max_jobs(1));
    let exited = json!({"exit_code": 0, "stdout": "", "stderr": ""});
    tools.returns(RUN, json!({"command": "true"}), exited).await;
    let job = json!({"command": "sleep 600", "background": true});
    let started = tools.returns(RUN, job.clone(), json!({"id": 0})).await;
    let running = json!({"exit_code": null, "stdout": "", "stderr": "", "running": true});
    tools.returns("shell_job", json!({"id": started["id"]}), running).await;

    tools.fails(RUN, job, "too_many_jobs").await;
    tools.fails("shell_job", json!({"id": 99}), "not_found").await;
    tools.fails(RUN, json!({"command": "false"}), "command_failed").await;
    tools.fails(RUN, json!({"command": "sleep 600", "timeout_secs": 1}), "timeout").await;
    tools.fails(RUN, json!({"command": "true", "cwd": "missing"}), "not_found").await;
    tools.fails(RUN, json!({"command": "true", "cwd": ".."}), "outside_root").await;
    tools.toolbox.shutdown().await;
    tools.fails(RUN, json!({"command": "true"}), "cancelled").await;
}

#[tokio::test]
async fn fetch_url_has_its_codes() {
    let server = refusing_server();
    let url = |path: &str| json!({"url": format!("http://{server}/{path}")});
    Tools::new(|builder| builder).fails("fetch_url", url(""), "blocked_address").await;
    let tools = Tools::new(|builder| builder.allow_host(&server));
    tools.fails("fetch_url", url("private"), "robots_disallowed").await;
    tools.fails("fetch_url", url("public"), "http_error").await;
    tools.fails("fetch_url", json!({"url": "no URL"}), "invalid_input").await;
}

#[tokio::test]
async fn dispatch_event_has_its_field_and_code() {
    let (events, _receiver) = tokio::sync::mpsc::channel(1);
    let tools = Tools::new(|builder| builder.subscribe(events));
    tools.returns("dispatch_event", json!({"name": "a"}), json!({"subscribers": 1})).await;
    tools.fails("dispatch_event", json!({"name": "b"}), "queue_full").await;
}

#[test]
fn the_registry_has_its_other_codes() {
    let codes = [ToolError::DENIED, ToolError::PANIC, ToolError::TOOL_ERROR];
    assert_eq!(codes, ["denied", "panic", "tool_error"]);
}
