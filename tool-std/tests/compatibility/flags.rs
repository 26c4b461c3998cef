//! The subcommands, flags and exit codes of the release, through the real binary.

use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;
use tool_std::{ShellMode, Toolbox};

use crate::{refusing_server, skip};

/// Runs the words of `line`, checks the exit code, and returns all that was printed.
#[track_caller]
fn run(line: &str, code: i32) -> String {
    let root = TempDir::new().unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_tool-std"))
        .args(line.split_whitespace())
        .current_dir(&root)
        .env_clear()
        .envs([("HOME", root.path()), ("PATH", "/usr/bin:/bin".as_ref())])
        .envs([("ANTHROPIC_API_KEY", "no-key"), ("OPENAI_API_KEY", "no-key")])
        .env("TOOL_STD_TOKEN", "a-token-that-is-long-enough-for-a-test")
        .stdin(Stdio::null())
        .output()
        .unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "tool-std {line}\n{printed}");
    printed
}

#[test]
fn options_stand_on_either_side_of_the_subcommand() {
    let server = refusing_server();
    for options in [
        "--root . --read-only --tools think,read_file --tools find_files",
        "--allow-write . --allow-write . --allow-network --pass-env A --pass-env B",
        "--shell host",
        "--shell off --events events.jsonl",
        &format!("--allow-host {server} --allow-host {server} --ignore-robots-txt"),
        &format!("--fetch-proxy http://{server}"),
    ] {
        run(&format!("{options} list"), 0);
        run(&format!("list {options}"), 0);
    }
    run("--version", 0);
    run("list --no-such-flag", 2);
}

#[test]
fn the_sandboxed_shell_modes_are_known() {
    let has_sandbox = Toolbox::builder(".").shell(ShellMode::Confined).build().is_ok();
    if skip::requires("Landlock", has_sandbox) {
        run("--shell confined list", 0);
        run("--shell restricted list", 0);
    }
}

#[test]
fn schema_takes_each_format() {
    assert_eq!(run("schema", 0), run("schema --format anthropic", 0));
    for format in [
        "anthropic-strict",
        "openai-chat",
        "openai-chat-strict",
        "openai-responses",
        "openai-responses-strict",
        "gemini",
    ] {
        run(&format!("schema --format {format}"), 0);
    }
}

#[test]
fn call_has_its_envelope_and_exit_codes() {
    let envelope = |line, code| {
        let printed = run(line, code);
        serde_json::from_str::<Value>(printed.lines().next().unwrap()).unwrap()
    };
    let written = envelope(r#"call write_file {"path":"a","content":"b"} --json"#, 0);
    assert_eq!((&written["ok"], &written["data"]["bytes"]), (&json!(true), &json!(1)));
    let failed = envelope(r#"call read_file {"path":"a"} --json"#, 1);
    assert_eq!((&failed["ok"], &failed["error"]["code"]), (&json!(false), &json!("not_found")));
    assert!(failed["error"]["message"].is_string());
    run("call list_directory", 0);
    run("call list_directory -", 0);
    run("call no_such_tool", 2);
}

#[test]
fn serve_takes_its_flags() {
    run("serve", 0);
    // The address is taken, so the command ends once it has accepted its flags.
    let taken = refusing_server();
    let flags = "--http-host example.test:80 --http-origin https://example.test";
    assert!(run(&format!("serve --http {taken} {flags}"), 2).contains("in use"));
}

#[test]
fn exec_takes_its_flags() {
    let server = refusing_server();
    for flags in [
        "-p hi -y",
        "--prompt hi --yes --format openai-chat --max-turns 2 --max-tokens 9 --envelope",
    ] {
        let printed = run(&format!("exec --model m --base-url http://{server} {flags}"), 1);
        assert!(printed.contains("refused by the test"), "{printed}");
    }
}
