//! What the command gives the servers that it mounts.

use std::process::Output;

use super::*;

const PROGRAM: &str = env!("CARGO_BIN_EXE_tool-std");

/// A folder whose `mcp.json` mounts this program, which leaves its environment in `environment`,
/// and what it is sent in `received`.
fn project(is_legacy: bool) -> TempDir {
    let folder = TempDir::new().unwrap();
    let script = "env > environment; tee received | $0 serve --shell off --tools think";
    let entry = json!({"command": "sh", "args": ["-c", script.replace("$0", PROGRAM)], "legacy": is_legacy});
    let config = json!({"mcpServers": {"far": entry}});
    fs::write(folder.path().join("mcp.json"), config.to_string()).unwrap();
    folder
}

fn run(folder: &TempDir, arguments: &[&str], variables: &[(&str, &str)]) -> String {
    let mut command = Command::new(PROGRAM);
    command.args(["--shell", "host", "--mcp-config", "mcp.json"]).args(arguments);
    command.current_dir(folder).env("HOME", env!("CARGO_TARGET_TMPDIR"));
    let Output { status, stdout, stderr } =
        command.envs(variables.iter().copied()).output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

fn read(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

#[test]
fn a_server_gets_the_settings_of_the_network_and_a_command_gets_no_proxy() {
    let (folder, temporary) = (project(false), TempDir::new().unwrap());
    let needed = [
        ("HTTPS_PROXY", "http://ada:office@127.0.0.1:9"),
        ("https_proxy", "http://ada:office@127.0.0.1:9"),
        ("NO_PROXY", "office.example"),
        ("NODE_EXTRA_CA_CERTS", "/etc/company.pem"),
        ("TMPDIR", temporary.path().to_str().unwrap()),
        ("npm_config_registry", "https://npm.example"),
    ];
    let secret = [("API_KEY", "hunter2"), ("UV_INDEX_URL", "https://ada:hunter2@pypi.example")];
    run(&folder, &["list"], &[&needed[..], &secret].concat());
    let seen = read(&folder, "environment");
    for (name, value) in needed {
        assert!(seen.lines().any(|line| line == format!("{name}={value}")), "{name} in {seen}");
    }
    assert!(!seen.contains("hunter2"), "{seen}");

    let seen = run(&folder, &["call", "run_shell_command", r#"{"command": "env"}"#], &needed);
    assert!(seen.contains("PATH=") && !seen.contains("office"), "{seen}");
}

#[test]
fn mcp_log_sets_the_level() {
    for (is_legacy, request) in [(false, r#"/logLevel":"debug""#), (true, "logging/setLevel")] {
        let folder = project(is_legacy);
        run(&folder, &["list"], &[]);
        assert!(!read(&folder, "received").contains(request));
        run(&folder, &["list", "--mcp-log"], &[]);
        assert!(read(&folder, "received").contains(request));
    }
}

#[test]
fn only_serve_can_ask_and_so_declares_elicitation() {
    let folder = project(true);
    run(&folder, &["call", "far__think", r#"{"thought": "hm"}"#], &[]);
    assert!(!read(&folder, "received").contains("elicitation"));
    run(&folder, &["serve"], &[]);
    assert!(read(&folder, "received").contains("elicitation"));
}
