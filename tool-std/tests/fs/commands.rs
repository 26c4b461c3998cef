//! Undoing what shell commands changed.

use std::os::unix::ffi::OsStrExt;
use std::time::Duration;
use std::{fs, thread};

use serde_json::json;
use tool_core::{Context, ToolCall, ToolResult};
use tool_std::{ShellMode, ToolboxBuilder};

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
fn commands_and_edits_are_steps_of_one_history_and_a_quiet_command_is_passed_over() {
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
fn ignored_files_are_covered_and_ignored_folders_are_not_even_if_the_command_changes_the_rules() {
    let project = project();
    project.put(".gitignore", "*.env\ntarget\nbuild\n");
    for path in ["secret.env", "moved.env", "target/built", "build/out", ".git/HEAD"] {
        project.put(path, "old");
    }
    let command = "echo a > .gitignore; echo new | tee secret.env .git/HEAD target/built; mv moved.env config; \
                   mv build shown; mkdir -p new/.git; touch new/file";
    run(&project, command).ok();
    assert_has(project.undo_last().ok(), "stay: `new`");
    let texts = ["secret.env", "moved.env", "build/out", "target/built", ".git/HEAD"]
        .map(|path| project.text(path));
    assert_eq!(texts, ["old", "old", "old", "new\n", "new\n"]);
    assert!(project.exists("new/.git") && !project.exists("new/file") && !project.exists("config"));
}

#[test]
fn a_command_says_what_changed_and_its_undo_leaves_the_step_before_alone() {
    let project = Project::with(unconfined);
    for path in ["a", "b", "examples/one", "examples/deep/two"] {
        project.put(path, path);
    }
    project.write("GOOD.md", "good").ok();
    let before = project.snapshot();
    assert_has(
        run(&project, "rm -rf examples; echo > a; mv b c; touch d").ok(),
        "[Step 2, while it ran: changed `a`; created `d`; moved `b` to `c`; removed `examples/`.]",
    );
    assert!(!run(&project, "ls").ok().contains("Step"));
    assert_has(project.undo_last().ok(), "changed nothing that undo covers (step 3)");
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_removal_that_is_not_covered_is_named_and_never_passed_over() {
    let project = project();
    project.put(".gitignore", "data\ntarget\n");
    for path in ["data/only.csv", "data/other", "target/built", ".git/HEAD"] {
        project.put(path, "");
    }
    project.write("GOOD.md", "good").ok();
    for path in ["data/only.csv", "target", ".git"] {
        assert_has(
            run(&project, &format!("rm -r {path}")).ok(),
            &format!("cannot bring it back or move it back: `{path}`"),
        );
        assert_has(project.undo_last().fails("not_found"), "1: write_file: created `GOOD.md`");
    }
    run(&project, "rm -r a data").ok();
    assert_has(project.undo_last().ok(), "not restored: `data`");
    assert!(project.exists("a") && project.exists("GOOD.md"));
}

/// File times advance in ticks. This returns once they are later than all changes so far.
fn next_tick(project: &Project) {
    let now = || {
        project.put("../tick", "");
        project.path("../tick").metadata().unwrap().modified().unwrap()
    };
    let start = now();
    while now() <= start {}
}

/// A project with ignored files and a repository, whose last step created `GOOD.md`.
fn with_ignored_files() -> Project {
    let project = project();
    project.put(".gitignore", "data\n");
    for path in ["data/deep/db", "data/deep/other", ".git/refs/heads/work", ".git/index"] {
        project.put(path, "only copy");
    }
    project.write("GOOD.md", "good").ok();
    next_tick(&project);
    project
}

#[test]
fn a_command_that_changed_only_what_no_scan_sees_is_never_passed_over() {
    for (command, path) in [
        ("rm data/deep/db", "data"),
        ("echo > data/deep/db", "data"),
        ("touch data/new", "data"),
        ("rm .git/refs/heads/work", ".git"),
    ] {
        let project = with_ignored_files();
        run(&project, command).ok();
        run(&project, "ls").ok();
        let refusal = project.restart(unconfined).undo_last();
        assert_has(refusal.fails("stale_read"), &format!("may have changed `{path}`"));
        assert_has(refusal.text(), "Step 1 (created `GOOD.md`)");
        assert!(project.exists("GOOD.md"));
        assert_has(project.call("undo_change", json!({"step": 1})).ok(), "Removed GOOD.md");
    }
}

#[test]
fn that_holds_while_the_command_runs() {
    let project = with_ignored_files();
    let undo = || assert_has(project.undo_last().fails("stale_read"), "`data`");
    in_the_middle_of(&project, ["rm data/deep/db", "true"], undo).ok();
}

#[test]
fn an_undo_says_what_it_leaves_in_ignored_folders_and_how_to_get_a_new_file_back() {
    let project = with_ignored_files();
    let result = run(&project, "rm data/deep/db; echo new > new");
    assert_eq!(result.data().unwrap()["notes"], json!(["Step 2, while it ran: created `new`."]));
    let undone = project.undo_last();
    assert_has(undone.ok(), "left as it is now: `data`.");
    assert_has(undone.ok(), "`redo` brings back");
}

#[test]
fn a_command_that_only_reads_ignored_files_or_renews_gits_index_is_passed_over() {
    let project = with_ignored_files();
    run(&project, "grep -r copy data; touch .git/index.lock; mv .git/index.lock .git/index").ok();
    assert_has(project.undo_last().ok(), "Removed GOOD.md");
}

#[test]
fn a_build_or_a_test_that_only_fills_caches_is_passed_over() {
    for command in [
        "mkdir -p target/debug; touch target/CACHEDIR.TAG target/debug/program",
        "mkdir __pycache__; touch __pycache__/main.pyc",
        "mkdir -p .pytest_cache/v; cd .pytest_cache; echo '*' > .gitignore; touch CACHEDIR.TAG v/ids",
        "touch .git/FETCH_HEAD",
    ] {
        let project = project();
        project.put(".gitignore", "target\n__pycache__\n");
        project.put(".git/HEAD", "");
        project.write("BAD.md", "bad").ok();
        next_tick(&project);
        for command in [command, "ls"] {
            assert!(!run(&project, command).ok().contains("Step"), "{command}");
        }
        let undone = project.undo_last();
        assert_has(undone.ok(), "Removed BAD.md");
        assert_has(undone.ok(), "changed nothing that undo covers (step 3, 2)");
    }
}

#[test]
fn an_environment_that_ignores_itself_is_neither_taken_apart_nor_passed_over() {
    let project = project();
    project.write("GOOD.md", "good").ok();
    let create =
        "mkdir -p .venv/lib; cd .venv; echo '*' > .gitignore; touch pyvenv.cfg CACHEDIR.TAG";
    run(&project, &format!("touch uv.lock; {create}")).ok();
    assert_has(project.undo_last().ok(), "Removed uv.lock");
    assert!(project.exists(".venv/pyvenv.cfg") && project.exists(".venv/.gitignore"));
    next_tick(&project);
    run(&project, "touch .venv/lib/package").ok();
    assert_has(project.undo_last().fails("stale_read"), "may have changed `.venv`");
}

#[test]
fn a_tag_or_a_rule_alone_leaves_a_folder_covered() {
    let project = project();
    for path in ["notes/mine", "tagged/mine", "tagged/CACHEDIR.TAG"] {
        project.put(path, "only copy");
    }
    project.put("notes/.gitignore", "*\n");
    let before = project.snapshot();
    run(&project, "rm notes/mine tagged/mine").ok();
    project.undo_last().ok();
    assert_eq!(project.snapshot(), before);
}

#[test]
fn the_only_copy_of_a_file_that_was_moved_over_another_gets_a_new_name() {
    for command in ["mv data/deep/db a", "mv a b; mv data/deep/db a"] {
        let project = with_ignored_files();
        run(&project, command).ok();
        let after = project.snapshot();
        assert_has(project.undo_last().ok(), "is kept as `a.step-2`");
        assert_eq!(
            ["a", "a.step-2"].map(|it| project.text(it)),
            ["uncommitted fix\n", "only copy"]
        );
        project.redo_last().ok();
        assert_eq!(project.snapshot(), after, "{command}");
    }
}

/// Runs `meanwhile` between the two parts of a command.
fn in_the_middle_of(
    project: &Project,
    [first, second]: [&str; 2],
    meanwhile: impl FnOnce(),
) -> ToolResult {
    ["../reached", "../go"]
        .iter()
        .filter(|pipe| !project.exists(pipe))
        .for_each(|pipe| project.pipe(pipe));
    thread::scope(|scope| {
        let call = scope
            .spawn(|| run(project, &format!("{first}; echo > ../reached; read < ../go; {second}")));
        project.bytes("../reached");
        meanwhile();
        project.put("../go", "\n");
        call.join().unwrap()
    })
}

#[test]
fn overlapping_calls_never_lose_the_original() {
    let overlaps: [fn(&Project) -> ToolResult; 3] = [
        |project| run(project, "echo more >> d/a"),
        |project| {
            project.patch("*** Begin Patch\n*** Update File: d/a\n-junk\n+edited\n*** End Patch")
        },
        |project| project.rename("d", "e"),
    ];
    for overlap in overlaps {
        let project = project();
        project.put("d/a", "original");
        let before = project.snapshot();
        in_the_middle_of(&project, ["echo junk > d/a", "true"], || {
            drop(overlap(&project).ok().to_owned());
        })
        .ok();
        while !project.undo_last().is_error() {}
        assert_eq!(project.snapshot(), before);
    }
}

#[test]
fn commands_that_run_beside_another_take_no_more_space_than_their_changes() {
    let project = project();
    project.put("large", "x".repeat(300_000));
    in_the_middle_of(&project, ["true", "true"], || {
        for number in 0..20 {
            run(&project, &format!("touch large; echo {number} > small")).ok();
        }
    });
    let used: usize =
        snapshot(&project.path("../state")).values().map(|(_, bytes)| bytes.len()).sum();
    assert!(used < 400_000, "{used} bytes");
}

#[test]
fn a_save_during_a_command_shows_and_can_be_left_out() {
    let project = project();
    project.write("first", "").ok();
    project.put("notes", "old");
    let result = in_the_middle_of(&project, ["rm a", "true"], || project.put("notes", "saved"));
    assert_has(result.ok(), "changed `notes`");
    project.call("undo_change", json!({"except": ["nodes"]})).fails("invalid_input");
    project.call("undo_change", json!({"except": ["notes"]})).ok();
    assert_has(project.undo_last().ok(), "Removed first");
    assert_eq!([project.text("a"), project.text("notes")], ["uncommitted fix\n", "saved"]);
}

#[test]
fn what_a_person_replaces_between_commands_is_kept_and_is_nobodys_step() {
    let project = project();
    run(&project, "true").ok();
    project.put("a", "overwritten");
    run(&project, "true").ok();
    project.undo("a").fails("not_found");
    assert_has(project.undo_last().fails("not_found"), "2: changes by other programs: changed `a`");
    assert_has(project.call("undo_change", json!({"step": 2})).ok(), "changes by other programs");
    assert_eq!(project.text("a"), "uncommitted fix\n");
}

#[test]
fn a_refusal_for_a_protected_path_names_it_as_except_takes_it() {
    let project = project();
    run(&project, "mkdir clone; touch clone/.mcp.json clone/file").ok();
    assert_has(project.undo_last().fails("write_error"), "`clone/.mcp.json`");
    project.call("undo_change", json!({"except": ["clone/.mcp.json"]})).ok();
    assert!(!project.exists("clone/file"));
}

#[test]
fn a_step_that_may_be_another_agents_has_to_be_named() {
    let project = project();
    let other = project.other_agent();
    in_the_middle_of(&project, ["true", "true"], || drop(run(&other, "touch theirs"))).ok();
    assert_has(project.undo_last().fails("stale_read"), "another agent's command");
    other.call("undo_change", json!({"step": 1})).ok();
    assert!(!project.exists("theirs"));
}

#[test]
fn the_step_of_a_command_that_was_killed_long_ago_has_to_be_named() {
    let project = project();
    run(&project, "true").ok();
    let marker = project.state_folder().join("commands/7");
    fs::write(
        &marker,
        json!({"id": 7, "agent": 0, "tool": "run_shell_command", "first_step": 2}).to_string(),
    )
    .unwrap();
    fs::File::open(marker).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    project.put("a", "a day's work");
    assert_has(project.undo_last().fails("stale_read"), "was killed");
    assert_eq!(project.text("a"), "a day's work");
}

#[test]
fn the_only_copy_of_a_file_that_was_moved_in_stays_and_an_emptied_git_is_named() {
    let project = project();
    project.put(".gitignore", "data\n");
    project.put("data/deep/db", "only copy");
    project.put(".git/objects/x", "");
    next_tick(&project);
    assert_has(run(&project, "mv data/deep/db db; rm -r a .git/*").ok(), "`.git/objects`, `db`");
    project.undo_last().ok();
    assert!(project.exists("a") && project.exists("db"));
}

#[test]
fn links_and_moves_of_every_shape_come_back() {
    for command in [
        "ln a b; echo new > b",
        "mv p/a/b A; mv p q",
        "mv d e; echo x >> e/f",
        "mv d d.old; mv p d",
        "mv d t; mv p d; mv t p",
        "mv d/built t; rm -r p; mv t p",
    ] {
        let project = project();
        project.put(".gitignore", "built\n*.env\n");
        for path in ["p/a/b/c", "p/a/x", "d/f", "d/.env", "d/built/x", "d/.git/HEAD"] {
            project.put(path, path);
        }
        if !command.contains("rm") {
            project.put("p/.git/HEAD", "p");
        }
        let before = project.snapshot();
        run(&project, command).ok();
        let after = project.snapshot();
        project.undo_last().ok();
        assert_eq!(project.snapshot(), before, "{command}");
        project.redo_last().ok();
        assert_eq!(project.snapshot(), after, "{command}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_command_that_takes_away_its_own_permissions_is_undone() {
    if crate::user::made_up_home(&[]).is_some() {
        let project = project();
        project.put("d/deep/file", "old");
        let (before, mode) = (project.snapshot(), project.mode(""));
        for locks in ["000 d/deep/file d/deep d", "-R a-w .", "000 a ."] {
            run(&project, &format!("echo new | tee a d/deep/file d/new; chmod {locks}")).ok();
            project.undo_last().ok();
            project.redo_last().ok();
            project.undo_last().ok();
            assert_eq!((project.snapshot(), project.mode("")), (before.clone(), mode), "{locks}");
        }
    }
}

#[test]
fn a_touch_of_a_file_that_is_too_large_to_keep_holds_up_nothing() {
    let project = Project::with(|builder| unconfined(builder).max_undo_bytes(100));
    project.put("large", "x".repeat(101));
    let before = project.snapshot();
    run(&project, "touch -d 2001-01-01 large; echo > new").ok();
    project.undo_last().ok();
    run(&project, "chmod +x large").ok();
    project.undo_last().ok();
    assert_eq!(project.snapshot(), before);
}

#[test]
fn the_copy_can_be_made_ahead_of_the_first_command() {
    let project = project();
    RUNTIME.block_on(project.toolbox.prepare_undo());
    let copies = snapshot(&project.state_folder().join("objects"));
    assert!(copies.values().any(|(_, bytes)| bytes == b"uncommitted fix\n"));
    run(&project, "rm a").ok();
    project.undo_last().ok();
    assert_eq!(project.text("a"), "uncommitted fix\n");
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
    project.put("b", "");
    let before = project.snapshot();
    let result =
        in_the_middle_of(&project, ["rm a", "rm b"], || drop(other.write("theirs", "kept")));
    assert_has(
        result.ok(),
        "Step 1, while it ran: removed `a`. Step 3, while it ran: removed `b`.",
    );
    for restored in ["Restored b", "Restored a"] {
        assert_has(project.undo_last().ok(), restored);
    }
    assert_eq!(project.text("theirs"), "kept");
    other.undo_last().ok();
    assert_eq!(project.snapshot(), before);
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
        "cannot bring it back or move it back: `large`",
    );
    assert_has(project.undo_last().fails("too_large"), "`except`");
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
fn a_job_is_a_step_and_is_not_undone_by_accident_while_it_runs() {
    let project = project();
    project.pipe("../reached");
    project.pipe("../go");
    let command = "read < ../go; rm a; echo > ../reached; read < ../go";
    project.call("run_shell_command", json!({"command": command, "background": true})).ok();
    project.write("GOOD.md", "").ok();
    project.put("../go", "\n");
    project.bytes("../reached");
    assert_has(project.undo_last().fails("stale_read"), "still running");

    project.put("../go", "\n");
    assert_has(project.call("shell_job", json!({"id": 1, "wait_secs": 600})).ok(), "removed `a`");
    project.undo_last().ok();
    assert!(project.exists("a") && project.exists("GOOD.md"));
}

#[test]
fn a_save_during_a_job_is_not_undone_before_a_result_has_listed_it() {
    let project = project();
    project.pipe("../go");
    project.write("BAD.md", "").ok();
    project.call("run_shell_command", json!({"command": "read < ../go", "background": true})).ok();
    for save in 0..8 {
        project.put("a", format!("save {save}"));
        assert_has(project.undo_last().fails("stale_read"), "\n1: write_file");
    }
    project.put("../go", "\n");
    while project.undo_last().fails("stale_read").contains("still running") {
        thread::sleep(Duration::from_millis(10));
    }
    assert_has(
        project.undo_last().fails("stale_read"),
        "(changed `a`) may not be the one you mean, since it has all",
    );
    assert_eq!(project.text("a"), "save 7");
}

#[test]
fn a_redo_brings_back_the_only_copy_that_an_undo_discarded() {
    let project = project();
    project.put("../outside", "only copy");
    project.put("notes", "old");
    in_the_middle_of(&project, ["mv ../outside a", "true"], || {
        project.put("notes", "saved in an editor");
    })
    .ok();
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
    let project = Project::with_state(|builder| unconfined(builder).max_undo_bytes(100));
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
        assert!(!run(&project, command).ok().contains("cannot bring"), "{command}");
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
    let before = project.snapshot();
    run(&project, "mv folder moved").ok();
    project.undo_last().ok();
    assert_eq!(project.snapshot(), before);
}
