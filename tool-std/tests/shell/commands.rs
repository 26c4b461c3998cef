//! One command: its result, its folder and its environment.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;
use tool_std::ShellMode;

use crate::alone::is_alone;
use crate::{Bench, assert_says};

#[tokio::test]
async fn returns_status_stdout_and_stderr() {
    let bench = Bench::new();
    let result = bench.run("echo out; echo err >&2").await;
    assert_eq!(result.text(), "Exit status 0.\n[stdout]\nout\n[stderr]\nerr");
    assert_eq!(result.data(), Some(json!({"exit_code": 0, "stdout": "out\n", "stderr": "err\n"})));
    assert_eq!(bench.run("true").await.text(), "Exit status 0.\n[no output]");
}

#[tokio::test]
async fn merged_output_has_the_order_in_which_it_was_written() {
    let bench = Bench::with(|builder| builder.merge_output(true));
    let result = bench.run("for n in {1..200}; do echo $n >/dev/stdout; echo e$n >&2; done").await;
    let lines: Vec<_> = (1..=200).map(|n| format!("{n}\ne{n}")).collect();
    assert_eq!(result.text(), format!("Exit status 0.\n{}", lines.join("\n")));
    assert_eq!(result.data().unwrap()["stderr"], "");
}

#[tokio::test]
async fn a_failure_keeps_the_output() {
    let result = Bench::new().run("echo out; echo err >&2; exit 3").await;
    assert_eq!(result.text(), "command_failed: Exit status 3.\n[stdout]\nout\n[stderr]\nerr");
    let error = "command_failed: Exit status 3.";
    let data = json!({"exit_code": 3, "stdout": "out\n", "stderr": "err\n", "error": error});
    assert_eq!(result.error().unwrap().data(), Some(&data));
}

#[tokio::test]
async fn a_signal_is_named() {
    let result = Bench::new().run("echo a; kill -HUP $$").await;
    assert_eq!(result.text(), "command_failed: Ended by signal SIGHUP.\n[stdout]\na");
    assert_eq!(result.error().unwrap().data().unwrap()["signal"], "SIGHUP");
}

#[tokio::test]
async fn a_single_program_that_a_signal_ends_has_no_exit_code() {
    for bench in Bench::of_each_kind() {
        fs::write(bench.path("die"), "kill -KILL $$").unwrap();
        for command in [
            "sh die",
            "  sh ./die . $HOME *\n",
            "A='b c' D=e sh -c 'true; kill -KILL $$'",
            r#"sh -c "kill -KILL \$\$" "$HOME""#,
        ] {
            let result = bench.run(command).await;
            assert_eq!(result.text(), "command_failed: Ended by signal SIGKILL.\n[no output]");
            let data = bench.finish(bench.job(command).await).await.data().unwrap();
            assert_eq!((&data["exit_code"], &data["signal"]), (&json!(null), &json!("SIGKILL")));
        }
    }
}

#[tokio::test]
async fn a_status_that_stands_for_a_signal_gets_a_note() {
    let bench = Bench::new();
    let result = bench.run("true && sh -c 'kill -KILL $$'").await;
    assert_says(&result, Some("command_failed"), &["Exit status 137", "SIGKILL ended"]);
    // Git answers a wrong option with 129.
    for status in [2, 129, 255] {
        let text = format!("command_failed: Exit status {status}.\n[no output]");
        assert_eq!(bench.run(&format!("exit {status}")).await.text(), text);
    }
}

#[tokio::test]
async fn nothing_waits_for_input() {
    let bench = Bench::new();
    assert_eq!(bench.stdout("cat; read -r line || echo none").await, "none\n");
    assert_says(&bench.run("cat /dev/tty").await, Some("command_failed"), &["No such device"]);
    assert_eq!(bench.stdout("echo $PAGER $NO_COLOR $GIT_TERMINAL_PROMPT").await, "cat 1 0\n");
    assert_eq!(bench.stdout("echo $PYTHONUNBUFFERED").await, "1\n");
}

#[tokio::test]
async fn runs_in_a_folder_inside_the_root() {
    let bench = Bench::new();
    fs::create_dir(bench.path("a b")).unwrap();
    fs::write(bench.path("file"), "").unwrap();
    symlink("..", bench.path("up")).unwrap();
    let pwd = |cwd| bench.call("run_shell_command", json!({"command": "pwd", "cwd": cwd}));

    let inner = bench.path("a b").display().to_string();
    assert_says(&pwd("a b").await, None, &[&inner]);
    assert_says(&pwd(&inner).await, None, &[&inner]);
    for (cwd, code) in [
        ("..", "outside_root"),
        ("up", "outside_root"),
        ("missing", "not_found"),
        ("file", "path_error"),
        ("a\0b", "path_error"),
    ] {
        assert_says(&pwd(cwd).await, Some(code), &["`cwd`"]);
    }
}

#[tokio::test]
async fn odd_commands_get_clear_answers() {
    let bench = Bench::new();
    assert_says(&bench.run("").await, Some("invalid_input"), &["command"]);
    assert_says(&bench.run("echo \0").await, Some("invalid_input"), &["NUL"]);
    assert_says(&bench.run("--version").await, Some("command_failed"), &["command not found"]);
    assert_says(&bench.run(&": ".repeat(2 << 20)).await, Some("too_large"), &["file"]);
    let too_long = json!({"command": "true", "timeout_secs": 601});
    assert_says(&bench.call("run_shell_command", too_long).await, Some("invalid_input"), &["600"]);
}

#[tokio::test]
async fn git_finds_settings_outside_the_home_folder() {
    let config = tempfile::TempDir::new().unwrap();
    fs::create_dir(config.path().join("git")).unwrap();
    fs::write(config.path().join("git/config"), "[test]\nplace = xdg\n").unwrap();
    if is_alone(&[("XDG_CONFIG_HOME", config.path().as_ref())]) {
        assert_eq!(Bench::new().stdout("git config test.place").await, "xdg\n");
    }
}

#[tokio::test]
async fn only_listed_variables_reach_a_command() {
    let variables =
        [("SOME_API_KEY", "secret"), ("WANTED", "yes"), ("LC_TIME", "C"), ("TERM", "vt100")];
    if !is_alone(&variables.map(|(name, value)| (name, value.as_ref()))) {
        return;
    }
    let show = r#"echo "$SOME_API_KEY|$WANTED|$LC_TIME|$TERM""#;
    assert_eq!(Bench::new().stdout(show).await, "||C|dumb\n");
    let bench =
        Bench::with(|builder| builder.shell(ShellMode::Host).pass_env("WANTED").pass_env("TERM"));
    assert_eq!(bench.stdout(show).await, "|yes|C|vt100\n");
}

#[tokio::test]
async fn the_script_is_on_no_command_line_and_in_no_environment() {
    let marker = format!("no-such-daemon-{}", std::process::id());
    // The bracket keeps `grep` from finding itself.
    let search = format!(
        "grep -ls '[n]{}' /proc/[0-9]*/cmdline /proc/self/environ; : {marker}",
        &marker[1..]
    );
    for bench in Bench::of_each_kind() {
        assert_eq!(bench.stdout(&search).await, "");
    }
}

#[tokio::test]
async fn no_form_of_command_leaves_a_shell_with_the_script_on_its_command_line() {
    let bench = Bench::new();
    fs::write(bench.path("parent"), "cat /proc/$PPID/cmdline").unwrap();
    fs::write(bench.path("sourced"), "sh parent; true").unwrap();
    for command in [
        "sh parent marker",
        "A=marker sh parent\n",
        "sh parent marker\n\n",
        "sh parent marker 2>&1",
        "sh parent marker; true",
        "sh parent marker # '\ntrue # '",
        "sh parent marker | cat",
        r#"echo "$(sh parent marker; true)""#,
        "! sh parent marker",
        "time sh parent marker",
        "command sh parent marker",
        "A='b c' eval 'sh parent marker; true'",
        r"\eval 'sh parent marker; true'",
        "trap 'sh parent marker; true' EXIT",
        ". ./sourced marker",
    ] {
        let result = bench.run(command).await;
        assert!(!result.text().contains("marker"), "{command}: {}", result.text());
    }
}

#[tokio::test]
async fn the_spellings_of_other_agents_are_taken_but_not_shown() {
    let bench = Bench::new();
    fs::create_dir(bench.path("inner")).unwrap();
    let arguments = json!({"cmd": "pwd", "workdir": "inner", "run_in_background": true});
    assert_says(&bench.call("run_shell_command", arguments).await, None, &["Started job 1"]);
    let result = bench.call("shell_job", json!({"job_id": 1, "wait_seconds": 60})).await;
    assert_says(&result, None, &["/inner"]);

    let arguments = json!({"command": "sleep 900", "description": "Wait", "timeout_ms": 900});
    assert_says(&bench.call("run_shell_command", arguments).await, Some("timeout"), &["1 s"]);

    // Its unit differs between agents.
    let result = bench.call("run_shell_command", json!({"command": "true", "timeout": 5})).await;
    assert_says(&result, Some("invalid_input"), &["`timeout_"]);
    let tool = bench.toolbox.tools(["run_shell_command"]).unwrap().remove(0);
    assert!(!tool.schema().as_value().to_string().contains("workdir"));
}
