//! Undoing what shell commands changed.

use std::os::unix::ffi::OsStrExt;
use std::time::Duration;
use std::{fs, thread};

use serde_json::json;
use tool_core::{Context, ToolCall, ToolResult};
use tool_std::{ShellMode, ToolboxBuilder};

use crate::skip;
use crate::support::{Outcome, Project, RUNTIME, assert_has, snapshot};

fn unconfined(builder: ToolboxBuilder) -> ToolboxBuilder {
    builder.shell(ShellMode::Host)
}

fn project() -> Project {
    let project = Project::with_state(unconfined);
    project.put("a", "uncommitted fix\n");
    project
}

fn run(project: &Project, command: &str) -> ToolResult {
    project.call("run_shell_command", json!({"command": command}))
}

fn wait_for(project: &Project, path: &str) {
    let appeared = (0..6000).any(|_| {
        thread::sleep(Duration::from_millis(10));
        project.exists(path)
    });
    assert!(appeared, "`{path}` never appeared");
}

#[test]
fn contents_modes_creations_and_removals_come_back_also_after_a_restart() {
    let project = project();
    for path in
        ["script", "gone/deep/file", "to-folder", "to-file/inner", "to-link/inner", "private/file"]
    {
        project.put(path, path);
    }
    fs::write(project.path("gone").join(std::ffi::OsStr::from_bytes(b"\xFF")), b"\0").unwrap();
    fs::create_dir(project.path("empty")).unwrap();
    project.link("link", "a");
    project.link("was-link", "private");
    project.set_mode("gone/deep", 0o750);
    let before = project.snapshot();
    let command = "echo wiped > a; chmod 444 a; chmod +x script; chmod 700 private; rm -r gone empty; mkdir -p new/deep; \
                   echo x > new/deep/file; ln -sfn script link; rm to-folder; mkdir to-folder; touch to-folder/inner; \
                   rm -r to-file to-link was-link; touch to-file; ln -s private to-link; mkdir was-link; touch was-link/file";
    run(&project, command).ok();
    let after = project.snapshot();
    project.undo_last().ok();
    project.restart(unconfined).redo_last().ok();
    assert_eq!(project.snapshot(), after);

    let undone = project.restart(unconfined).undo_last().json();
    assert_eq!(undone["tool"], "run_shell_command");
    assert_eq!(project.snapshot(), before);
    project.undo_last().fails("not_found");
}

#[test]
fn commands_and_edits_are_steps_of_one_history_and_a_quiet_command_is_none() {
    let project = project();
    let mut states = vec![project.snapshot()];
    project.read("a").ok();
    for step in 0..3 {
        project.write("a", &format!("edit {step}\n")).ok();
        states.push(project.snapshot());
        // The same size and the same time of modification hide nothing.
        run(&project, "cp -p a ../time; printf E | dd of=a conv=notrunc 2>&1; touch -r ../time a")
            .ok();
        states.push(project.snapshot());
        run(&project, "cat a; touch a").ok();
        project.read("a").ok();
    }
    for earlier in states.iter().rev().skip(1) {
        project.undo_last().ok();
        assert_eq!(&project.snapshot(), earlier);
    }
}

#[test]
fn what_the_user_changes_between_commands_is_what_comes_back() {
    let project = project();
    project.put(".gitignore", "late\n");
    project.put("late", "ignored at first");
    let round_trip = |saved: &str, wiped: &str| {
        run(&project, "true").ok();
        project.put(saved, format!("saved before {wiped} was wiped"));
        let before = project.snapshot();
        run(&project, &format!("echo wiped > {wiped}")).ok();
        project.undo_last().ok();
        assert_eq!(project.snapshot(), before);
    };
    round_trip("a", "a");
    round_trip("new", "new");
    round_trip("folder/new", "folder/new");
    round_trip("folder/new", "a");
    round_trip(".gitignore", "late");
    fs::rename(project.path("folder"), project.path("renamed")).unwrap();
    round_trip("renamed/new", "renamed/new");
    fs::hard_link(project.path("a"), project.path("../twin")).unwrap();
    round_trip("a", "a");
    round_trip("../twin", "a");
}

#[test]
fn two_toolboxes_share_one_copy_of_the_tree() {
    let one = project();
    let other = one.restart(unconfined);
    let mut states = vec![one.snapshot()];
    for (round, project) in [&one, &one, &other, &one, &other, &other].into_iter().enumerate() {
        run(project, &format!("echo {round} > a")).ok();
        states.push(one.snapshot());
    }
    for earlier in states.iter().rev().skip(1) {
        one.undo_last().ok();
        assert_eq!(&one.snapshot(), earlier);
    }
}

#[test]
fn a_later_change_is_refused_and_the_other_files_can_still_be_undone() {
    let project = project();
    project.put("b", "old");
    project.put("c", "old");
    run(&project, "echo new > a; echo new > b; chmod 755 c").ok();
    project.put("b", "theirs");
    project.set_mode("c", 0o600);
    let before = project.snapshot();
    assert_has(project.undo_last().fails("stale_read"), "`b` has changed since");
    project.undo("c").fails("stale_read");
    assert_eq!(project.snapshot(), before);
    project.undo("a").ok();
    assert_eq!(project.text("a"), "uncommitted fix\n");
}

#[test]
fn ignored_files_and_git_are_left_alone_even_when_the_command_changes_the_rules() {
    let project = project();
    project.put(".gitignore", "*.env\ntarget\n");
    for path in ["secret.env", "moved.env", "target/built", ".git/HEAD"] {
        project.put(path, "old");
    }
    // A file this old is known not to be the command's own.
    thread::sleep(Duration::from_millis(50));
    let command = "echo a > .gitignore; echo new > .git/HEAD; mv moved.env config; mkdir -p new/.git; touch new/file";
    run(&project, command).ok();
    assert_has(project.undo_last().json()["note"].to_string(), "stay: `new`");
    assert_eq!(
        [project.text("secret.env"), project.text("target/built"), project.text(".git/HEAD")],
        ["old", "old", "new\n"]
    );
    assert_eq!(
        [project.text(".gitignore"), project.text("a")],
        ["*.env\ntarget\n", "uncommitted fix\n"]
    );
    assert!(project.exists("new/.git") && !project.exists("new/file"));
    if project.path("a").metadata().unwrap().created().is_ok() {
        assert_eq!(project.text("config"), "old");
    }
}

#[test]
fn a_new_file_counts_only_if_it_is_not_ignored() {
    let project = project();
    project.put("was-covered/file", "");
    fs::create_dir(project.path("logs")).unwrap();
    run(&project, "true").ok();
    project.put(".gitignore", "*.log\nwas-covered\n");
    run(&project, "touch new top.log logs/only.log was-covered/new").ok();
    assert_eq!(project.undo_last().json()["paths"], json!([{"removed": "new"}]));
}

#[test]
fn a_command_that_fails_times_out_or_is_cancelled_or_dropped_is_covered() {
    let project = project();
    let before = project.snapshot();
    let check = |project: &Project| {
        assert_ne!(project.snapshot(), before);
        project.undo_last().ok();
        assert_eq!(project.snapshot(), before);
    };
    run(&project, "rm a; false").fails("command_failed");
    check(&project);
    project
        .call("run_shell_command", json!({"command": "rm a; sleep 300", "timeout_secs": 2}))
        .fails("timeout");
    check(&project);

    let (arguments, cx) = (json!({"command": "rm a; touch started; sleep 300"}), Context::new());
    thread::scope(|scope| {
        let call = scope.spawn(|| project.call_with("run_shell_command", &arguments, &cx));
        wait_for(&project, "started");
        cx.cancel();
        call.join().unwrap().fails("cancelled");
    });
    check(&project);

    let (tools, call) =
        (project.tools.clone(), ToolCall::from_value("run_shell_command", &arguments));
    let call = RUNTIME.spawn(async move { tools.execute(&call).await });
    wait_for(&project, "started");
    call.abort();
    RUNTIME.block_on(project.toolbox.shutdown());
    check(&project.restart(unconfined));
}

#[test]
fn what_another_agent_edits_meanwhile_is_not_the_commands() {
    let project = project();
    let other = project.other_agent();
    thread::scope(|scope| {
        let command = "rm a; touch ../started; until test -e theirs; do sleep 0.01; done";
        let call = scope.spawn(|| run(&project, command));
        wait_for(&project, "../started");
        other.write("theirs", "kept").ok();
        call.join().unwrap().ok();
    });
    project.undo_last().ok();
    assert_eq!([project.text("a"), project.text("theirs")], ["uncommitted fix\n", "kept"]);
}

#[test]
fn every_writable_root_is_covered() {
    let first = project();
    first.put("../outer/file", "old");
    first.put("../outer/inner/file", "old");
    let state = first.path("../state");
    let inner = Project::at(&first.path("../outer/inner"));
    let project = inner
        .reopen(|builder| unconfined(builder).state_dir(state).add_root(first.path("../outer")));
    let before = snapshot(&first.path("../outer"));
    run(&project, "rm file ../file").ok();
    let outer = first.path("../outer/file").parent().unwrap().canonicalize().unwrap().join("file");
    let undone = project.undo_last().json();
    assert_eq!(
        [&undone["paths"][0]["restored"], &undone["paths"][1]["restored"]],
        [&json!(outer), &json!("file")]
    );
    assert_eq!(snapshot(&first.path("../outer")), before);
}

#[test]
fn the_result_says_what_was_too_large_to_keep_and_the_directory_stays_in_its_bound() {
    const BOUND: usize = 400_000;
    let project = Project::with_state(|builder| unconfined(builder).max_state_bytes(BOUND as u64));
    project.put("small", "old");
    project.put("large", "x".repeat(BOUND));
    assert_has(
        run(&project, "rm small large").ok(),
        "[The earlier content of `large` could not be kept",
    );
    assert_has(project.undo_last().fails("too_large"), "one at a time");
    project.undo("small").ok();

    for _ in 0..12 {
        run(&project, "head -c 50000 /dev/urandom > small").ok();
        let used: usize =
            snapshot(&project.path("../state")).values().map(|(_, bytes)| bytes.len()).sum();
        assert!(used <= BOUND, "{used} bytes");
    }
    project.undo_last().ok();
}

#[test]
fn a_job_and_a_toolbox_without_a_state_directory_record_nothing() {
    let project = project();
    project
        .call("run_shell_command", json!({"command": "touch job", "run_in_background": true}))
        .ok();
    wait_for(&project, "job");
    project.undo_last().fails("not_found");

    let project = Project::with(unconfined);
    run(&project, "touch file").ok();
    project.undo_last().fails("not_found");
}

#[test]
fn a_redo_brings_back_the_only_copy_that_an_undo_discarded() {
    let project = project();
    project.put(".gitignore", "*.env\n");
    project.put("secret.env", "only copy");
    project.put("notes", "old");
    thread::scope(|scope| {
        let command =
            "mv secret.env a; touch ../started; until test -e ../saved; do sleep 0.01; done";
        let call = scope.spawn(|| run(&project, command));
        wait_for(&project, "../started");
        project.put("notes", "saved in an editor");
        project.put("../saved", "");
        call.join().unwrap().ok();
    });
    project.undo_last().ok();
    assert_eq!([project.text("a"), project.text("notes")], ["uncommitted fix\n", "old"]);

    project.call("undo_change", json!({"path": "notes", "redo": true})).ok();
    assert_eq!(
        [project.text("a"), project.text("notes")],
        ["uncommitted fix\n", "saved in an editor"]
    );
    project.redo_last().ok();
    assert_eq!(project.text("a"), "only copy");
}

#[test]
fn a_file_that_the_command_ignores_or_replaces_with_a_pipe_comes_back() {
    let project = project();
    project.put("folder/changed", "old");
    project.put("folder/untouched", "old");
    let before = project.snapshot();
    run(&project, "echo folder > .gitignore; echo new > folder/changed").ok();
    assert_eq!(project.undo_last().json()["paths"].as_array().unwrap().len(), 2);
    assert_eq!(project.snapshot(), before);

    run(&project, "rm a; mkfifo a").ok();
    project.undo_last().fails("path_error");
    fs::remove_file(project.path("a")).unwrap();
    project.undo_last().ok();
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_rename_is_renamed_back_with_its_ignored_files_and_whatever_its_size() {
    let project = Project::with_state(|builder| unconfined(builder).max_edit_bytes(100));
    let created = project.path("").metadata().unwrap().created();
    if !skip::requires("a disk that records creation times", created.is_ok()) {
        return;
    }
    project.put(".gitignore", "*.env\n");
    project.put("large", "x".repeat(101));
    for path in ["app/src/main", "app/secret.env", "app/.git/HEAD", "lib/one", "lib/two"] {
        project.put(path, path);
    }
    let before = project.snapshot();
    for command in [
        "mv large renamed; mv app web",
        "mkdir -p new/deep; mv large app new/deep",
        "mv app/src top; mv large top",
        "mv lib moved; echo new > moved/one",
        "mv lib/one first; rm -r lib; ln -s app lib",
    ] {
        // Only what is this old is known not to be new, with a reused inode.
        thread::sleep(Duration::from_millis(50));
        assert!(!run(&project, command).ok().contains("could not be kept"), "{command}");
        let after = project.snapshot();
        project.undo_last().ok();
        assert_eq!(project.snapshot(), before, "{command}");
        project.redo_last().ok();
        assert_eq!(project.snapshot(), after, "{command}");
        project.undo_last().ok();
    }
}

#[test]
fn folders_that_the_command_made_read_only_do_not_hold_up_its_undo() {
    let project = project();
    project.put("folder/deep/file", "old");
    let before = project.snapshot();
    let command =
        "echo new > z; echo new > folder/deep/file; cp -r folder copy; chmod -R a-w folder copy";
    run(&project, command).ok();
    let after = project.snapshot();

    project.put("z", "theirs");
    project.undo_last().fails("stale_read");
    project.put("z", "new\n");
    assert_eq!(project.snapshot(), after);

    project.undo_last().ok();
    assert_eq!(project.snapshot(), before);
    project.redo_last().ok();
    assert_eq!(project.snapshot(), after);
    project.undo_last().ok();
}

#[test]
fn a_folder_that_was_made_anew_between_commands_is_still_seen_to_move() {
    let project = project();
    fs::create_dir(project.path("folder")).unwrap();
    run(&project, "true").ok();
    fs::rename(project.path("folder"), project.path("../away")).unwrap();
    fs::create_dir(project.path("folder")).unwrap();
    thread::sleep(Duration::from_millis(50));
    let before = project.snapshot();
    run(&project, "mv folder moved").ok();
    project.undo_last().ok();
    assert_eq!(project.snapshot(), before);
}
