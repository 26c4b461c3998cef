//! Commands on a terminal, and the input that they take.

use std::fs;
use std::time::Duration;

use serde_json::json;

use crate::{Bench, assert_says, has};

async fn start(bench: &Bench, command: &str) -> u64 {
    let arguments = json!({"command": command, "background": true, "tty": true});
    bench.call("run_shell_command", arguments).await.data().unwrap()["id"].as_u64().unwrap()
}

async fn screen(command: &str) -> String {
    let result =
        Bench::new().call("run_shell_command", json!({"command": command, "tty": true})).await;
    assert_says(&result, None, &[]);
    result.data().unwrap()["stdout"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn the_output_is_what_a_person_would_see() {
    for (command, seen) in [
        ("[ -t 0 -a -t 1 -a -t 2 ] && stty size", "50 160\n"),
        ("echo a > /dev/tty; echo b >&2; echo c > /dev/stdout", "a\nb\nc\n"),
        (r"printf '\033[31mred\033[m 10%%\b\b\b99%%\n\nend'", "red 99%\n\nend"),
        (r"printf 'one\ntwo\n\033[2A\033[2Kthree\033[2B'", "three\ntwo\n"),
        (r"printf 'a\n\033[?1049hfull screen\033[?1049lb\n'", "a\nb\n"),
        (r"stty -echo; printf 'ab\033[6n'; read -rd R place; echo ${place#??}", "ab1;3\n"),
    ] {
        assert_eq!(screen(command).await, seen, "{command}");
    }
}

#[tokio::test]
async fn lines_that_wrap_or_scroll_off_come_whole_and_once() {
    let lines: String = (1..=120).map(|n| format!("{n:é>width$}", width = n * 2) + "\n").collect();
    let bench = Bench::new();
    fs::write(bench.path("lines"), &lines).unwrap();
    let id = start(&bench, "stty -echo; head -70 lines; read; tail -n +71 lines; read").await;
    let first = bench.expect(id, "", r"é70\n").await;
    assert_eq!(first + &bench.expect(id, "\n", r"é120\n").await, lines);
}

#[tokio::test]
async fn a_busy_host_loses_none_of_the_last_output() {
    let bench = Bench::new();
    let id = start(&bench, "seq 3000").await;
    // Each turn of the runtime takes long, as under load.
    let busy = tokio::spawn(async {
        loop {
            std::thread::sleep(Duration::from_millis(300));
            tokio::task::yield_now().await;
        }
    });
    let data = bench.finish(id).await.data().unwrap();
    busy.abort();
    assert_eq!(data["stdout"].as_str().unwrap().lines().last(), Some("3000"));
}

#[tokio::test]
async fn a_command_keeps_its_terminal_when_it_redirects_every_stream() {
    let command = "exec < /dev/null > log 2>&1; sleep 0.2; echo prompt > /dev/tty";
    assert_eq!(screen(command).await, "prompt\n");
}

#[tokio::test]
async fn a_prompt_that_times_out_gets_a_note_on_how_to_answer_it() {
    let arguments = json!({"command": "read -p 'name? '", "tty": true, "timeout_secs": 1});
    let result = Bench::new().call("run_shell_command", arguments).await;
    assert_says(&result, Some("timeout"), &["`background`", "`input`"]);
}

#[tokio::test]
async fn a_prompt_that_is_answered_does_not_count_as_the_next_one() {
    let bench = Bench::new();
    let id = start(&bench, "while read -ep '> ' line; do sleep 0.2; echo got $line; done").await;
    assert_eq!(bench.expect(id, "", "> ").await, "> ");
    assert_eq!(bench.expect(id, "one\n", "> ").await, "one\ngot one\n> ");
}

#[tokio::test]
async fn a_line_that_changes_and_a_full_screen_are_shown_again() {
    let bench = Bench::new();
    let command = r"stty -echo; printf 'step 1'; read; printf '\b2'; read; printf '\033[?1049h\033[2;3Hmenu'; read";
    let id = start(&bench, command).await;
    bench.expect(id, "", "step 1").await;
    assert_eq!(bench.expect(id, "\n", "step 2").await, "\nstep 2");
    assert_eq!(bench.expect(id, "\n", "menu").await, "\n\n  menu\n");
    let again = bench.call("shell_job", json!({"id": id})).await;
    assert_says(&again, None, &["[no output]"]);
}

#[tokio::test]
async fn ctrl_c_and_the_end_of_input_can_be_sent() {
    for bench in Bench::of_each_kind() {
        let send =
            |id, input| bench.call("shell_job", json!({"id": id, "input": input, "wait_secs": 60}));
        let id = start(&bench, "echo ready; exec sleep 900").await;
        bench.expect(id, "", "ready").await;
        assert_eq!(send(id, "\u{3}").await.data().unwrap()["signal"], "SIGINT");

        let id = start(&bench, "wc -l").await;
        assert_says(&send(id, "a\nb\r\n\u{4}").await, None, &["Exit status 0", "a\nb\n2"]);
        assert_says(&send(id, "late\n").await, None, &["was not sent"]);
    }
}

#[tokio::test]
async fn input_needs_a_terminal_and_a_program_that_reads() {
    let bench = Bench::new();
    let send =
        |id, input| bench.call("shell_job", json!({"id": id, "input": input, "wait_secs": 0}));
    let id = bench.job("sleep 900").await;
    assert_says(&send(id, "y\n".to_owned()).await, Some("invalid_input"), &["`tty: true`"]);

    let id = start(&bench, "stty raw -echo; echo ready; sleep 900").await;
    bench.expect(id, "", "ready").await;
    for _ in 0..20 {
        send(id, "x".repeat(60_000)).await;
    }
    assert_says(&send(id, "x".to_owned()).await, Some("queue_full"), &["not read"]);
    assert_says(
        &bench.call("shell_job", json!({"id": id, "stop": true})).await,
        None,
        &["Stopped"],
    );
}

#[tokio::test]
async fn git_stages_the_hunk_that_is_chosen() {
    let bench = Bench::new();
    let setup = "git init -q; seq 20 > file; git add file; sed -i '1s/.*/first/; $s/.*/last/' file";
    bench.stdout(setup).await;
    let id = start(&bench, "GIT_CONFIG_GLOBAL=/dev/null git add -p").await;
    assert!(bench.expect(id, "", r"\]\? ").await.contains("+first"));
    assert!(bench.expect(id, "n\n", r"\]\? ").await.contains("+last"));
    bench.call("shell_job", json!({"id": id, "input": "y\n", "wait_secs": 60})).await;
    assert_eq!(bench.stdout("git show :file | sed -n '1p; $p'").await, "1\nlast\n");
}

#[tokio::test]
async fn python_and_its_debugger_can_be_talked_to() {
    if !has("python3") {
        return;
    }
    let bench = Bench::new();
    let id = start(&bench, "python3 -qi").await;
    bench.expect(id, "", ">>> ").await;
    bench.expect(id, "print(6 * 7); __import__('time').sleep(900)\n", "^42$").await;
    bench.expect(id, "\u{3}", "(?s)KeyboardInterrupt.*>>> ").await;
    bench.expect(id, "__import__('pdb').run('x = 1')\n", r"\(Pdb\) ").await;
    assert!(bench.expect(id, "p 2 ** 10\n", r"1024\n\(Pdb\) ").await.contains("p 2 ** 10"));
}

#[tokio::test]
async fn no_sequence_of_codes_upsets_the_terminal() {
    use proptest::prelude::*;
    use proptest::strategy::ValueTree;

    let code = r"\x1b\[\??(([0-9]{1,3}|65535|1049)(;[0-9]{1,3})?)?[@A-MPSTXdfhlmr]";
    let piece = format!(r"({code}|\x1b[78Mc]|[\x08-\x0d]|[a-zé漢😀\u{{301}}]{{1,40}}){{2000}}");
    let codes = proptest::string::string_regex(&piece).unwrap();
    let (bench, mut seeded) = (Bench::new(), proptest::test_runner::TestRunner::deterministic());
    for _ in 0..5 {
        fs::write(bench.path("codes"), codes.new_tree(&mut seeded).unwrap().current()).unwrap();
        let id = start(&bench, r"cat codes; printf '\033csurvived'; sleep 900").await;
        bench.expect(id, "", "survived").await;
    }
}

#[tokio::test]
async fn repeat_codes_are_drawn_but_a_flood_of_them_ends_with_its_call() {
    let bench = Bench::new();
    let arguments = json!({"command": r"printf 'z\e[999b'", "tty": true});
    assert_eq!(bench.call("run_shell_command", arguments).await.text().matches('z').count(), 1000);

    // The codes that one read brings would draw 26 MB.
    let id = start(&bench, r"yes $'x\e[65535b'").await;
    let result = bench.call("shell_job", json!({"id": id, "until": "x", "stop": true})).await;
    let drawn = fs::metadata(result.data().unwrap()["output_file"].as_str().unwrap());
    assert!(drawn.unwrap().len() < 20 << 20);
}
