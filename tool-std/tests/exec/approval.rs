//! Who decides whether a call runs.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use serde_json::json;

use crate::provider::Provider;
use crate::run::Exec;
use crate::wire::{calls, results, says, write_hello};

/// Asks for a read-only call and then for `write_file`.
fn provider() -> Provider {
    let batch = [("call_0", "list_directory", json!({})), write_hello()];
    Provider::new([calls("anthropic", &batch), says("anthropic", "Done.")])
}

/// Starts the command at a terminal, and returns that once the command asks its question.
fn until_asked(exec: &mut Exec) -> (Child, File) {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let mut terminal = File::from(openpt(flags).unwrap());
    unlockpt(&terminal).unwrap();
    let side = || ioctl_tiocgptpeer(&terminal, flags).unwrap();
    let child = exec.command.stdin(side()).stderr(side()).stdout(Stdio::null()).spawn().unwrap();
    // With our ends closed, a command that exits without asking fails the read below.
    exec.command.stdin(Stdio::null()).stderr(Stdio::null());
    let mut seen = Vec::new();
    while !seen.ends_with(b"Run it? [y/N] ") {
        let mut byte = [0];
        terminal.read_exact(&mut byte).unwrap();
        seen.extend(byte);
    }
    assert!(String::from_utf8(seen).unwrap().contains(r#""content": "hello world""#));
    assert_eq!(exec.hello(), None);
    (child, terminal)
}

#[test]
fn at_a_terminal_only_a_yes_runs_a_call_that_is_not_read_only() {
    for (typed, runs) in
        [("y\n", true), ("YES\n", true), ("n\n", false), ("\n", false), ("\u{4}", false)]
    {
        let provider = provider();
        let mut exec = Exec::new(&provider, "anthropic", &[]);
        let (mut child, mut terminal) = until_asked(&mut exec);
        terminal.write_all(typed.as_bytes()).unwrap();
        assert!(child.wait().unwrap().success());
        assert_eq!(exec.hello().is_some(), runs);
        let results = results("anthropic", &provider.requests()[1]);
        assert_eq!(results[1].1 == "denied: the user declined this call", !runs);
    }
}

#[test]
fn a_signal_ends_the_wait_for_an_answer() {
    let provider = provider();
    let mut exec = Exec::new(&provider, "anthropic", &[]);
    let (mut child, _terminal) = until_asked(&mut exec);
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!((exec.hello(), provider.requests().len()), (None, 1));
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
