//! The subcommands that end by themselves, through the real binary.
#![cfg(all(feature = "cli", unix))]

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;

fn command(root: &TempDir, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tool-std"));
    command
        .args(arguments)
        .current_dir(root)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

/// The exit code, standard output and standard error.
fn run_with_input(root: &TempDir, arguments: &[&str], input: &[u8]) -> (i32, String, String) {
    let mut child = command(root, arguments).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let done = child.wait_with_output().unwrap();
    (
        done.status.code().unwrap(),
        String::from_utf8(done.stdout).unwrap(),
        String::from_utf8(done.stderr).unwrap(),
    )
}

fn run(root: &TempDir, arguments: &[&str]) -> (i32, String, String) {
    run_with_input(root, arguments, b"")
}

fn listed(root: &TempDir, arguments: &[&str]) -> Vec<String> {
    run(root, arguments).1.lines().map(|line| line.split(' ').next().unwrap().to_owned()).collect()
}

#[test]
fn options_choose_the_tools_from_both_sides_of_the_subcommand() {
    let root = TempDir::new().unwrap();
    assert_eq!(
        listed(&root, &["--tools", "think,read_file", "list", "--tools", "edit_file"]),
        ["read_file", "edit_file", "think"]
    );
    let read_only = ["read_file", "list_directory", "find_files", "search_files", "think"];
    assert_eq!(listed(&root, &["list", "--read-only"]), read_only);
    assert_eq!(listed(&root, &["list", "--read-only", "--tools", "fetch_url"]), ["fetch_url"]);
    assert!(!listed(&root, &["--shell", "off", "list"]).contains(&"run_shell_command".into()));
    assert!(run(&root, &["list"]).1.lines().all(|line| line.ends_with('.')));
}

#[test]
fn a_script_has_the_tools_that_the_options_choose() {
    let root = TempDir::new().unwrap();
    let code = "await tools.write_file({path: 'a.txt', content: 'hi'}); return 'written'";
    let arguments = json!({"code": code}).to_string();
    let call = |flags: &[&str]| run(&root, &[flags, &["call", "run_script", &arguments]].concat());
    assert_eq!(call(&[]).0, 2);
    assert!(call(&["--scripts", "--read-only"]).1.contains("unknown_tool"));
    assert!(!root.path().join("a.txt").exists());
    assert_eq!(call(&["--scripts"]).1, "written\n");
    assert_eq!(fs::read_to_string(root.path().join("a.txt")).unwrap(), "hi");
    assert!(run(&root, &["schema", "--scripts"]).1.contains("read_file(args: {path: string"));
}

#[test]
fn schema_prints_the_chosen_format() {
    let root = TempDir::new().unwrap();
    let schema =
        |arguments: &[&str]| serde_json::from_str::<Value>(&run(&root, arguments).1).unwrap();
    assert_eq!(schema(&["schema"])[0]["input_schema"]["required"], json!(["path"]));
    assert_eq!(
        schema(&["schema", "--format", "openai-chat-strict"])[0]["function"]["strict"],
        true
    );
}

#[test]
fn call_prints_the_text_or_the_envelope_and_exits_by_the_result() {
    let root = TempDir::new().unwrap();
    let input = "\u{feff}{\"path\": \"a.txt\", \"content\": \"één\"}\r\n";
    let (code, envelope, _) =
        run_with_input(&root, &["call", "write_file", "-", "--json"], input.as_bytes());
    assert_eq!(
        (code, &serde_json::from_str::<Value>(&envelope).unwrap()["data"]["bytes"]),
        (0, &json!(5))
    );

    // No read is needed, so a script can change a file with one call.
    assert_eq!(
        run(
            &root,
            &["call", "edit_file", r#"{"path":"a.txt","old_string":"één","new_string":"two"}"#]
        )
        .0,
        0
    );
    assert_eq!(fs::read_to_string(root.path().join("a.txt")).unwrap(), "two");

    for (tool, arguments, start) in [
        ("read_file", r#"{"path":"b.txt"}"#, "not_found: "),
        ("read_file", "{", "invalid_input: "),
        ("write_file", r#"{"path":"a.txt","content":"","expected_version":"0"}"#, "stale_read: "),
    ] {
        let (code, text, _) = run(&root, &["call", tool, arguments]);
        assert!(code == 1 && text.starts_with(start), "{text}");
    }
}

#[test]
fn a_change_is_reported_as_text_unless_json_is_asked_for() {
    let root = TempDir::new().unwrap();
    let write = ["call", "write_file", r#"{"path":"a","content":"one"}"#];
    assert!(run(&root, &write).1.starts_with("Created a: 3 bytes"));
    let json = run(&root, &[&write[..], &["--results", "json"]].concat()).1;
    assert_eq!(serde_json::from_str::<Value>(&json).unwrap()["bytes"], 3);

    let code = "return (await tools.write_file({path: 'b', content: 'four'})).bytes";
    let script = json!({"code": code}).to_string();
    assert_eq!(run(&root, &["--scripts", "call", "run_script", &script]).1, "4\n");
}

#[test]
fn call_says_that_it_has_no_jobs() {
    let (root, job) = (TempDir::new().unwrap(), r#"{"command":"true","background":true}"#);
    let (code, text, _) = run(&root, &["--shell", "host", "call", "run_shell_command", job]);
    assert!(code == 1 && text.contains("jobs"), "{text}");
}

#[test]
fn wrong_usage_exits_with_two_and_names_the_cause() {
    let root = TempDir::new().unwrap();
    for (arguments, cause) in [
        (&["call", "raed_file"][..], "did you mean `read_file`"),
        (&["--root", "missing", "list"], "cannot use `missing` as the root"),
        (&["--tools", "thnik", "list"], "did you mean `think`"),
        (&["--tools", "edit_file", "--read-only", "list"], "`edit_file` is not read-only"),
        (&["--read-only", "call", "write_file"], "leaves `write_file` out"),
        (&["--shell", "loose", "list"], "not a shell mode"),
        (&["schema", "--format", "xml"], "gemini"),
        (&["--events", "no/such/folder", "list"], "cannot write events"),
    ] {
        let (code, output, errors) = run(&root, arguments);
        assert!(
            code == 2 && format!("{output}{errors}").contains(cause),
            "{arguments:?}: {output}{errors}"
        );
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let root = TempDir::new().unwrap();
    for arguments in [&["list"][..], &["schema"], &["call", "list_directory"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let done =
            command(&root, arguments).args(["--shell", "off"]).stdout(writer).output().unwrap();
        assert_eq!((done.status.code(), done.stderr.as_slice()), (Some(0), &[][..]));
    }
}

#[test]
fn events_are_appended_as_json_lines() {
    let root = TempDir::new().unwrap();
    for arguments in [r#"{"name":"a"}"#, r#"{"name":"b","payload":{"text":"x\ny"}}"#] {
        assert_eq!(run(&root, &["--events", "log", "call", "dispatch_event", arguments]).0, 0);
    }
    let expected =
        "{\"name\":\"a\",\"payload\":null}\n{\"name\":\"b\",\"payload\":{\"text\":\"x\\ny\"}}\n";
    assert_eq!(fs::read_to_string(root.path().join("log")).unwrap(), expected);
}

#[test]
fn a_signal_ends_the_running_command() {
    let root = TempDir::new().unwrap();
    let pipe = root.path().join("pid");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let arguments = [
        "--shell",
        "host",
        "call",
        "run_shell_command",
        r#"{"command":"echo $$ >pid; exec sleep 900"}"#,
    ];
    let child = command(&root, &arguments).spawn().unwrap();
    let line = BufReader::new(fs::File::open(pipe).unwrap()).lines().next().unwrap().unwrap();

    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert!(child.wait_with_output().unwrap().stdout.starts_with(b"cancelled: "));
    assert!(test_kill_process(Pid::from_raw(line.parse().unwrap()).unwrap()).is_err());
}

#[test]
fn with_a_state_directory_a_call_remembers_reads_and_can_be_undone() {
    let (root, state) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    fs::write(root.path().join("a"), "old").unwrap();
    let call = |name, arguments: Value| {
        let state = state.path().to_str().unwrap();
        run(&root, &["--state-dir", state, "--shell", "host", "call", name, &arguments.to_string()])
            .1
    };
    let write = || call("write_file", json!({"path": "a", "content": "new"}));
    assert!(write().starts_with("not_read"));
    call("read_file", json!({"path": "a"}));
    assert!(write().starts_with("Replaced a: 3 bytes"));
    call("run_shell_command", json!({"command": "rm a"}));
    for text in ["new", "old"] {
        assert!(call("undo_change", json!({})).starts_with("Undid"));
        assert_eq!(fs::read_to_string(root.path().join("a")).unwrap(), text);
    }
}

#[test]
fn a_commands_output_is_in_order_for_a_model_and_apart_for_a_program() {
    let root = TempDir::new().unwrap();
    let call = ["call", "run_shell_command", r#"{"command": "echo a; echo b >&2; echo c"}"#];
    let with = |flag: &[&str]| run(&root, &[&call[..], &["--shell", "host"], flag].concat()).1;
    assert_eq!(with(&[]), "Exit status 0.\na\nb\nc\n");
    assert!(with(&["--json"]).contains(r#""stderr":"b\n""#));
    for flag in ["--scripts", "--results=json"] {
        assert_eq!(with(&[flag]), "Exit status 0.\n[stdout]\na\nc\n[stderr]\nb\n");
    }
}

#[test]
fn further_roots_come_from_both_sides_of_the_subcommand() {
    let [root, one, two, docs] = [(); 4].map(|()| TempDir::new().unwrap());
    let [one, two, docs] = [&one, &two, &docs].map(|folder| folder.path().to_str().unwrap());
    for (folder, code) in [(one, 0), (two, 0), (docs, 1)] {
        let write = json!({"path": format!("{folder}/a"), "content": ""}).to_string();
        let arguments = [
            "--add-root",
            one,
            "--read-root",
            docs,
            "call",
            "--add-root",
            two,
            "write_file",
            &write,
        ];
        assert_eq!(run(&root, &arguments).0, code);
    }
    assert_eq!(run(&root, &["--add-root", "missing", "list"]).0, 2);
}

/// The options under which every standard tool is offered, on any machine.
const ALL_TOOLS: [&str; 5] = ["--shell", "host", "--events", "/dev/null", "--scripts"];

#[test]
fn the_standard_tools_pass_the_check_and_change_nothing() {
    let root = TempDir::new().unwrap();
    // The generator's plainest text is `a`, so calls get past a missing file.
    fs::write(root.path().join("a"), "a\né日🙂\n").unwrap();
    let (code, report, errors) =
        run(&root, &[&ALL_TOOLS[..], &["check", "--calls", "--json"]].concat());
    assert_eq!(code, 0, "{report}{errors}");
    let report: Value = serde_json::from_str(&report).unwrap();
    let tools = report["tools"].as_array().unwrap();
    assert!(tools.iter().all(|tool| tool["decoded"] != 0));
    let succeeded = tools.iter().filter(|tool| tool["succeeded"] != 0).map(|tool| &tool["name"]);
    let read_only = ["read_file", "list_directory", "find_files", "search_files", "think"];
    assert_eq!(succeeded.collect::<Vec<_>>(), read_only);
    assert_eq!(fs::read_dir(&root).unwrap().count(), 1);
}

#[test]
fn the_standard_tools_keep_their_contract() {
    let contract = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/contract.json");
    let arguments = [&ALL_TOOLS[..], &["diff", contract]].concat();
    let (code, changes, errors) = run(&TempDir::new().unwrap(), &arguments);
    assert_eq!(code, 0, "{changes}{errors}");
    // What is not in the file would not be protected.
    assert!(
        !changes.lines().any(|line| line.starts_with("compatible")),
        "{changes}Update it: tool-std {} contract > {contract}",
        ALL_TOOLS.join(" ")
    );
}

#[test]
fn help_and_the_skill_know_the_options() {
    let root = TempDir::new().unwrap();
    assert!(run(&root, &["call", "--help"]).1.contains("--state-dir"));
    assert!(run(&root, &["call", "read_file", "--help"]).1.contains("path: a string"));
    let skill = run(&root, &["--read-only", "skill", "--tools", "think"]).1;
    assert!(skill.contains("\ntool-std --read-only --tools think call TOOL"), "{skill}");
    assert!(!run(&root, &["skill", "--shell", "host"]).1.contains("shell_job"));
    let skill = run(&root, &["skill", "--fetch-proxy", "http://ada:hunter2@127.0.0.1:9"]).1;
    assert!(skill.contains("http://***@127.0.0.1:9") && !skill.contains("hunter2"), "{skill}");
}
