//! `cli::run`, through a real program. The tests of `tool-std` cover embedding and HTTP.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

const PROGRAM: &str = env!("CARGO_BIN_EXE_cli-fixture");

/// The exit code, standard output and standard error.
fn run(arguments: &[&str]) -> (i32, String, String) {
    let done = Command::new(PROGRAM).args(arguments).output().unwrap();
    let [output, errors] = [done.stdout, done.stderr].map(|it| String::from_utf8(it).unwrap());
    (done.status.code().unwrap(), output, errors)
}

fn json_of(arguments: &[&str]) -> Value {
    serde_json::from_str(&run(arguments).1).unwrap()
}

#[test]
fn pairs_are_typed_by_the_schema() {
    assert_eq!(run(&["call", "add", "a=2", "b=-5"]), (0, "-3\n".into(), String::new()));
    assert_eq!(run(&["call", "add", "a=2", "second=3"]).1, "5\n");
    for (pairs, arguments) in [
        (&["text=007", "flag=true"][..], json!({"text": "007", "flag": true})),
        (&["text=12"], json!({"text": "12"})),
        (&["text=null"], json!({"text": "null"})),
        (&["text="], json!({"text": ""})),
        (&[r#"text={"a": "b=c"}"#], json!({"text": r#"{"a": "b=c"}"#})),
        (&[r#"text="quoted""#], json!({"text": "\"quoted\""})),
        (&["words=1"], json!({"words": ["1"]})),
        (&["words=a,b", "words=2"], json!({"words": ["a,b", "2"]})),
        (&[r#"words=["a"]"#, r#"point={"x": 1}"#], json!({"words": ["a"], "point": {"x": 1}})),
        (&["words=[id].tsx"], json!({"words": ["[id].tsx"]})),
        (&["any=1"], json!({"any": 1})),
        (&["any=one"], json!({"any": "one"})),
        (&[r#"{"text": "a=b"}"#], json!({"text": "a=b"})),
    ] {
        assert_eq!(json_of(&[&["call", "echo"], pairs].concat()), arguments);
    }
}

#[test]
fn a_mistake_names_its_cause() {
    for (arguments, code, cause) in [
        (&["call", "add", "a=two"][..], 1, "a: expected an integer"),
        (&["call", "add", "a=1", "c=1"], 1, "c: "),
        (&["call", "add", "a=1", "a=2"], 2, "only once"),
        (&["call", "add", "1", "2"], 2, "KEY=VALUE"),
        (&["call", "add", "1"], 2, "KEY=VALUE"),
        (&["call", "ad", "a=1"], 2, "did you mean `add`"),
        (&["call", "ad", "--help"], 2, "did you mean `add`"),
        (&["diff", "missing.json"], 2, "cannot read `missing.json`"),
        (&["diff", "/dev/zero"], 2, "over the limit"),
        (&[], 2, "Usage"),
    ] {
        let (actual, output, errors) = run(arguments);
        assert!(actual == code && format!("{output}{errors}").contains(cause), "{output}{errors}");
    }
}

#[test]
fn a_mistyped_pair_is_not_quoted() {
    let (code, output, errors) = run(&["call", "echo", "flag=true", "text:hunter2"]);
    assert!(code == 2 && errors.contains("argument 2 is no pair"), "{errors}");
    assert!(!format!("{output}{errors}").contains("hunter2"), "{errors}");
}

#[test]
fn help_shows_a_tools_parameters() {
    let (code, help, _) = run(&["call", "add", "--help"]);
    assert!(code == 0 && help.contains("call add a=... [b=...]"), "{help}");
    assert!(help.contains("a: an integer from -128 to 127; required\n      The first."), "{help}");
    assert!(run(&["call", "--help"]).1.contains("--json"));
    assert_eq!(run(&["--version"]).1, "Pocket_Tools 1.2.3\n");
}

#[test]
fn a_call_gets_the_hosts_values_and_a_pipe_gets_no_progress() {
    assert_eq!(run(&["call", "whoami"]), (0, "Ada\n".into(), String::new()));
}

#[test]
fn serve_has_the_programs_name_and_values() {
    let mut server = Command::new(PROGRAM)
        .arg("serve")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut ask = |method: &str, params: Value| -> Value {
        let request = json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params});
        writeln!(server.stdin.as_ref().unwrap(), "{request}").unwrap();
        serde_json::from_str::<Value>(&replies.next().unwrap().unwrap()).unwrap()["result"].take()
    };
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    assert_eq!(ask("initialize", hello)["serverInfo"]["name"], "Pocket_Tools");
    assert_eq!(ask("tools/call", json!({"name": "whoami"}))["content"][0]["text"], "Ada");
    assert!(server.wait().unwrap().success());
}

#[test]
fn a_skill_has_valid_front_matter_and_every_tool() {
    let skill = run(&["skill"]).1;
    let front: Vec<&str> = skill.split("---").nth(1).unwrap().trim().lines().collect();
    assert_eq!(front[0], r#"name: "pocket-tools""#);
    let description: String = serde_json::from_str(&front[1]["description: ".len()..]).unwrap();
    assert!(description.starts_with("Does \"small\"") && description.ends_with("whoami, echo."));
    assert!(skill.contains("- `add a=... [b=...]` (read-only): Adds two integers.\n"), "{skill}");
    assert!(skill.contains("\ncli-fixture call TOOL"), "{skill}");
}

#[test]
fn check_fails_for_a_fault_and_not_for_advice() {
    let (code, advice, _) = run(&["check"]);
    assert!(code == 0 && advice.contains("advice: add: b: it has no description"), "{advice}");
    let (code, report, errors) = run(&["check", "--calls"]);
    assert!(code == 1 && report.contains("a small sum\n  call: {\"a\":127}"), "{report}");
    assert_eq!(errors.matches("fixture.rs").count(), 1, "{errors}");
    assert_eq!(json_of(&["check", "--calls", "--json"])["tools"][1]["ran"], 0);
}

#[test]
fn diff_compares_a_file_with_the_program_or_another_file() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["now", "before"].map(|name| folder.path().join(name));
    let [now, before] = paths.each_ref().map(|path| path.to_str().unwrap());
    let contract = run(&["contract"]).1;
    let utf16 =
        format!("\u{feff}{contract}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    fs::write(now, utf16).unwrap();
    fs::write(before, contract.replace("\"flag\"", "\"old\"")).unwrap();

    assert_eq!(run(&["diff", now]), (0, "No changes.\n".into(), String::new()));
    assert_eq!(run(&["diff", before]), run(&["diff", before, now]));
    assert_eq!(run(&["diff", before]).0, 1);
    let message = "`old` was optional, and is now absent, with no alias";
    assert_eq!(
        json_of(&["diff", before, "--json"])[0],
        json!({"tool": "echo", "verdict": "breaking", "message": message, "call": {"old": true}})
    );
}
