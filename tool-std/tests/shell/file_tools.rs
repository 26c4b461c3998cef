//! What the file tools share with commands: the protected paths, and `/tmp`.

use serde_json::json;
use tool_core::ToolResult;

use crate::home::Home;
use crate::{Bench, assert_says};

async fn write(bench: &Bench, path: &str) -> ToolResult {
    bench.call("write_file", json!({"path": path, "content": "written"})).await
}

#[tokio::test]
async fn they_refuse_a_protected_path_and_name_the_flag() {
    let Some(home) = Home::new() else { return };
    home.run(
        "cd project; git init -q; git init -q nested; git init -q --bare bare; git config core.hooksPath tools/hooks
         mkdir -p shared sub plain; ln -s shared .claude; ln -s ../.codex sub/link",
    );
    let bench = home.bench("project");
    for path in [
        ".git/hooks/pre-commit",
        "nested/.git/config",
        "bare/hooks/update",
        "plain/HEAD",
        "tools/hooks/pre-commit",
        ".mcp.json",
        "sub/.vscode/tasks.json",
        ".Cursor/mcp.json",
        "shared/settings.json",
        "sub/link/config.toml",
    ] {
        assert_says(&write(&bench, path).await, Some("write_error"), &["--allow-write /"]);
    }
    assert_eq!(home.run("grep -rl written project || true"), "");

    let open = home.bench_with("project", |it| it.allow_write(home.path("project/.mcp.json")));
    assert_says(&write(&open, ".mcp.json").await, None, &[]);
    assert_says(&write(&open, "sub/config").await, None, &[]);
}

#[tokio::test]
async fn they_work_in_their_own_agents_tmp() {
    let Some(home) = Home::new() else { return };
    let parent = home.bench("project");
    let read = json!({"path": "/tmp/from-command"});
    for bench in [&parent.agent(), &parent] {
        assert_says(&bench.call("read_file", read.clone()).await, Some("not_found"), &[]);
        assert_says(&write(bench, "/tmp/from-tool").await, None, &[]);
        bench.stdout("cp /tmp/from-tool /tmp/from-command").await;
        assert_says(&bench.call("read_file", read.clone()).await, None, &["written"]);
    }
}

#[cfg(feature = "cli")]
#[test]
fn the_command_keeps_tmp_between_calls_and_protects_its_own_configuration() {
    let (folder, program) = (crate::home::shared_folder(), env!("CARGO_BIN_EXE_tool-std"));
    let copy = folder.path().join("tool-std");
    // The ordinary user may not be able to reach the original.
    if std::env::var_os("PROGRAM").is_none() {
        crate::home::link_or_copy(program.as_ref(), &copy);
    }
    let Some(home) = Home::with(&[("PROGRAM", copy.to_str().unwrap())]) else { return };
    home.put("project/servers.json", r#"{"mcpServers": {}}"#);
    let run = |flags: &str, command: &str| {
        let arguments = json!({"command": command});
        home.run(&format!(
            "cd project; $PROGRAM {flags} call run_shell_command '{arguments}' || true"
        ))
    };
    run("", "echo lasting > /tmp/file");
    assert!(run("", "cat /tmp/file").contains("lasting"));
    assert!(run("--mcp-config servers.json", "echo > servers.json").contains("is protected"));
    home.put("notes", "private");
    assert!(!run("", "cat ~/notes").contains("private"));
    assert!(run("--confine-reads=false", "cat ~/notes").contains("private"));
}
