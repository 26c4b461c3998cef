//! Who decides whether a call runs.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::provider::Provider;
use crate::run::{Exec, KEY};
use crate::terminal::Terminal;
use crate::wire::{calls, results, says, streamed, write_hello};

/// Asks for a read-only call and then for `write_file`.
fn provider() -> Provider {
    let batch = [("call_0", "list_directory", json!({})), write_hello()];
    Provider::new([calls("anthropic", &batch), says("anthropic", "Done.")])
}

/// Starts the command at a terminal, and returns that once the command asks its question.
fn until_asked(exec: &mut Exec) -> Terminal {
    let mut terminal = Terminal::start(exec, "");
    assert!(terminal.next_question().unwrap().contains(r#""content": "hello world""#));
    assert_eq!(exec.hello(), None);
    terminal
}

#[test]
fn what_was_typed_before_a_question_is_no_answer_to_it() {
    for typed_ahead in ["y\n", "y\ny\ny\n", "y"] {
        let first = ("call_0", "write_file", json!({"path": "first.txt", "content": ""}));
        let provider = Provider::new([
            calls("anthropic", &[write_hello()]),
            calls("anthropic", &[first, write_hello()]),
            says("anthropic", "Done."),
        ]);
        let mut exec = Exec::new(&provider, "anthropic", &[]);
        let mut terminal = Terminal::start(&mut exec, typed_ahead);
        for answer in ["\n", &format!("y\n{typed_ahead}")] {
            terminal.next_question().unwrap();
            terminal.press(answer);
        }
        terminal.next_question().unwrap();
        terminal.finish_with("\n");
        assert!(exec.root.path().join("first.txt").exists());
        assert_eq!(exec.hello(), None, "{typed_ahead:?}");
    }
}

#[test]
fn at_a_terminal_only_a_yes_runs_a_call_that_is_not_read_only() {
    for (typed, runs) in
        [("y\n", true), ("YES\n", true), ("n\n", false), ("\n", false), ("\u{4}", false)]
    {
        let provider = provider();
        let mut exec = Exec::new(&provider, "anthropic", &[]);
        until_asked(&mut exec).finish_with(typed);
        assert_eq!(exec.hello().is_some(), runs);
        let results = results("anthropic", &provider.requests()[1]);
        assert_eq!(results[1].1 == "denied: the user declined this call", !runs);
    }
}

/// Asks for a script that calls `write_file`, and returns part of its data.
fn script_provider() -> Provider {
    let code =
        format!("const file = await tools.write_file({})\nreturn file.path", write_hello().2);
    let script = ("call_0", "run_script", json!({"code": code}));
    Provider::new([calls("anthropic", &[script]), says("anthropic", "Done.")])
}

#[test]
fn a_script_waits_at_a_terminal_for_the_verdict_on_its_call() {
    for (typed, result) in [("y\n", "hello.txt"), ("n\n", "denied: the script stopped at line 1")] {
        let provider = script_provider();
        let mut exec = Exec::new(&provider, "anthropic", &["--scripts"]);
        until_asked(&mut exec).finish_with(typed);
        assert_eq!(exec.hello().is_some(), typed == "y\n");
        let results = results("anthropic", &provider.requests()[1]);
        assert!(results[0].1.starts_with(result), "{results:?}");
    }
}

#[test]
fn without_a_terminal_a_script_ends_at_a_call_that_is_not_read_only() {
    let provider = script_provider();
    let mut exec = Exec::new(&provider, "anthropic", &["--scripts"]);
    exec.run().assert(1, &["some calls did not run", "--yes"]);
    assert_eq!(exec.hello(), None);
    assert!(results("anthropic", &provider.requests()[1])[0].1.starts_with("deferred: "));
}

#[test]
fn a_signal_ends_the_wait_for_an_answer_and_leaves_the_call_pending() {
    let (provider, folder) = (provider(), tempfile::tempdir().unwrap());
    let file = folder.path().join("chat.json");
    let mut exec = Exec::new(&provider, "anthropic", &["--conversation", file.to_str().unwrap()]);
    let mut terminal = until_asked(&mut exec);
    kill_process(Pid::from_child(&terminal.child), Signal::INT).unwrap();
    assert_eq!(terminal.child.wait().unwrap().code(), Some(1));
    assert_eq!((exec.hello(), provider.requests().len()), (None, 1));
    until_asked(&mut exec).finish_with("y\n");
    assert!(exec.hello().is_some());
}

#[test]
fn a_saved_call_is_put_to_the_person_and_is_locked_meanwhile() {
    let (provider, folder) = (provider(), tempfile::tempdir().unwrap());
    let file = folder.path().join("chat.json");
    let flags = ["--conversation", file.to_str().unwrap()];
    let mut exec = Exec::new(&provider, "anthropic", &flags);
    exec.run().assert(1, &["waits for approval"]);
    let terminal = until_asked(&mut exec);
    Exec::new(&provider, "anthropic", &flags).run().assert(2, &["another process is using it"]);
    terminal.finish_with("y\n");
    assert_eq!((exec.hello().is_some(), provider.requests().len()), (true, 2));
}

#[test]
fn a_terminal_shows_the_words_as_they_come_and_never_the_key() {
    let (start, end) = KEY.split_at(5);
    let provider = Provider::new([
        streamed(&["I saw ", start, end, " there.\u{1b}"], &[write_hello()]),
        streamed(&[], &[]),
    ]);
    let mut exec = Exec::new(&provider, "openai-chat", &[]);
    let mut terminal = Terminal::start(&mut exec, "");
    let seen = terminal.next_question().unwrap();
    assert!(seen.starts_with("I saw [key] there.\\u{1b}\r\n> write_file"), "{seen}");
    terminal.child.kill().unwrap();
    terminal.child.wait().unwrap();
}

#[test]
fn without_a_terminal_only_read_only_calls_run() {
    let provider = provider();
    let mut exec = Exec::new(&provider, "anthropic", &[]);
    exec.run().assert(1, &["some calls did not run", "--yes"]);
    assert_eq!(exec.hello(), None);
    let results = results("anthropic", &provider.requests()[1]);
    assert!(!results[0].2 && results[1].1.starts_with("denied: "));
}

/// The approval hook reads the arguments, so a default that no schema shows would send a call back.
#[test]
fn a_standard_tool_reaches_approval_with_only_its_required_arguments() {
    let edit = json!({"old_string": "a", "new_string": "b"});
    let batch = [
        ("1", "read_file", json!({"path": "a"})),
        ("2", "write_file", json!({"path": "a", "content": ""})),
        ("3", "edit_file", json!({"path": "a", "old_string": "a", "new_string": "b"})),
        ("4", "multi_edit_file", json!({"path": "a", "edits": [edit]})),
        (
            "5",
            "apply_patch",
            json!({"patch": "*** Begin Patch\n*** Add File: c\n+c\n*** End Patch"}),
        ),
        ("6", "find_files", json!({"pattern": "*"})),
        ("7", "search_files", json!({"pattern": "b"})),
        ("8", "list_directory", json!({})),
        ("9", "move_file", json!({"from": "a", "to": "b"})),
        ("10", "remove_file", json!({"path": "b"})),
        ("11", "undo_change", json!({})),
    ];
    let turns = batch.into_iter().map(|call| calls("anthropic", &[call]));
    let provider = Provider::new(turns.chain([says("anthropic", "Done.")]).collect::<Vec<_>>());
    let outcome = Exec::new(&provider, "anthropic", &["-y"]).run();
    outcome.assert(0, &["< undo_change"]);
    assert!(!outcome.stderr.contains("invalid_input"), "{}", outcome.stderr);
}
