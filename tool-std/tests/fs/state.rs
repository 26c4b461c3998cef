//! The state directory.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde_json::json;
use tool_std::{BuildErrorKind, Toolbox};

use crate::support::{Outcome, Project, assert_has, snapshot};

#[test]
fn the_history_and_the_reads_survive_a_restart_and_are_shared_with_a_running_toolbox() {
    let first = Project::with_state(|builder| builder);
    first.put_and_read("a", "one");
    first.put("unread", "");
    let second = first.restart(|builder| builder);
    second.edit("a", "one", "two").ok();
    second.write("unread", "x").fails("not_read");
    second.other_agent().write("a", "x").fails("not_read");
    first.edit("a", "two", "three").ok();

    let third = first.restart(|builder| builder);
    third.undo("a").ok();
    first.undo_last().ok();
    assert_eq!(first.text("a"), "one");
    first.put("a", "theirs");
    first.restart(|builder| builder).write("a", "x").fails("stale_read");
    assert_eq!(first.snapshot().len(), 2);
    assert_eq!(first.mode(first.state_folder().to_str().unwrap()), 0o700);
}

#[test]
fn roots_that_share_a_directory_keep_apart() {
    let one = Project::with_state(|builder| builder);
    let other = Project::with(|builder| builder.state_dir(one.path("../state")));
    one.write("a", "").ok();
    other.put("a", "");
    other.undo_last().fails("not_found");
    other.write("a", "x").fails("not_read");
}

#[test]
fn it_stays_within_its_bound_and_keeps_the_newest() {
    const BOUND: usize = 100_000;
    let project = Project::with_state(|builder| builder.max_state_bytes(BOUND as u64));
    for round in 0..20 {
        project.write("file", &format!("{round:10000}")).ok();
        for number in 0..10 {
            project.put_and_read(&format!("{round:0>50}-{number}"), "");
        }
        project.read("file").ok();
        let used: usize =
            snapshot(&project.path("../state")).values().map(|(_, bytes)| bytes.len()).sum();
        assert!(used <= BOUND, "{used} bytes");
    }
    let project = project.restart(|builder| builder);
    project.write(&format!("{:0>50}-9", 19), "read before the restart").ok();
    project.undo("file").ok();
    assert_eq!(project.text("file").trim(), "18");
}

#[test]
fn the_bound_holds_over_all_roots_and_the_root_that_was_idle_longest_gives_way() {
    const BOUND: usize = 400_000;
    let first = Project::with_state(|builder| builder.max_state_bytes(BOUND as u64));
    let state = first.path("../state");
    let mut projects = vec![first];
    for _ in 0..8 {
        let project = projects.last().unwrap();
        for round in 0..4 {
            project.write("file", &format!("{round:20000}")).ok();
            let used: usize = snapshot(&state).values().map(|(_, bytes)| bytes.len()).sum();
            assert!(used <= BOUND, "{used} bytes");
        }
        projects
            .push(Project::with(|builder| builder.state_dir(&state).max_state_bytes(BOUND as u64)));
    }
    projects[0].undo_last().fails("too_large");
    (0..4).for_each(|_| drop(projects[7].undo_last().ok().to_owned()));
}

#[test]
fn a_root_expires_after_a_month_unless_a_toolbox_has_it_open() {
    let old = Project::with_state(|builder| builder);
    old.write("a", "").ok();
    let (folder, keeps_scratch) = (old.state_folder(), old.reopen(|builder| builder));
    let is_left_by_another_root = || {
        let long_ago = SystemTime::now() - Duration::from_hours(31 * 24);
        fs::File::open(&folder).unwrap().set_modified(long_ago).unwrap();
        Project::with(|builder| builder.state_dir(keeps_scratch.path("../state")))
            .write("a", "")
            .ok();
        folder.exists()
    };
    assert!(is_left_by_another_root());
    drop(old);
    assert!(!is_left_by_another_root());
}

#[test]
fn a_root_may_hold_the_directory_and_no_tool_gets_into_it() {
    let project = Project::new();
    let project = project.reopen(|builder| builder.state_dir(project.path("local/state")));
    project.write("a", "secret").ok();
    project.write("a", "other").ok();
    assert_has(project.search(json!({"pattern": "secret"})), "1 file searched");
    project.call("list_directory", json!({"path": "local/state"})).fails("outside_root");
    project.write("local/state/planted", "").fails("outside_root");
    project.rename("local", "moved").fails("path_error");
    project.call("remove_file", json!({"path": "local", "recursive": true})).fails("path_error");
    project.undo_last().ok();
    assert_eq!(project.text("a"), "secret");
}

#[test]
fn a_newer_version_is_refused_and_left_untouched() {
    let project = Project::with_state(|builder| builder);
    project.write("a", "").ok();
    fs::write(
        project.state_folder().join("state.json"),
        json!({"version": 3, "more": []}).to_string(),
    )
    .unwrap();
    let before = snapshot(&project.path("../state"));
    let error = Toolbox::builder(project.toolbox.root())
        .state_dir(project.path("../state"))
        .build()
        .unwrap_err();
    assert_eq!(error.kind(), BuildErrorKind::Unsupported);
    assert_has(error.to_string(), "has version 3");
    assert_eq!(snapshot(&project.path("../state")), before);
}

#[test]
fn a_damaged_or_removed_directory_is_reported_with_the_next_step() {
    let project = Project::with_state(|builder| builder);
    let folder = project.state_folder().canonicalize().unwrap();
    fs::write(folder.join("state.json"), "").unwrap();
    let builder = Toolbox::builder(project.toolbox.root()).state_dir(project.path("../state"));
    assert_has(builder.build().unwrap_err().to_string(), &format!("Remove `{}`", folder.display()));

    fs::remove_dir_all(folder).unwrap();
    assert_has(project.write("a", "").ok(), "need a restart");
}

#[test]
fn damaged_content_is_never_put_back() {
    let project = Project::with_state(|builder| builder);
    project.put_and_read("a", "old");
    project.write("a", "new").ok();
    for file in fs::read_dir(project.state_folder().join("objects")).unwrap() {
        fs::write(file.unwrap().path(), "odd").unwrap();
    }
    assert_has(project.undo_last().fails("read_error"), "damaged");
    assert_eq!(project.text("a"), "new");
}

#[test]
fn a_directory_of_each_version_opens_whole() {
    for fixture in ["state-1", "state-2"] {
        opens_whole(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fs/fixtures").join(fixture));
    }
}

fn opens_whole(fixture: &Path) {
    let project = Project::with_state(|builder| builder);
    for (path, (_, bytes)) in
        snapshot(fixture).iter().filter(|(path, _)| fixture.join(path).is_file())
    {
        let path = project.state_folder().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    for (path, text) in [("edited", "three\n"), ("folder/moved", "moved\n"), ("read", "read\n")] {
        project.put(path, text);
        project.set_mode(path, 0o644);
    }

    let project = project.restart(|builder| builder);
    project.write("read", "known to have been read").ok();
    for tool in ["write_file", "run_shell_command", "move_file", "edit_file"] {
        assert_eq!(project.undo_last().json()["tool"], tool);
    }
    let paths: Vec<_> = project.snapshot().keys().map(|path| path.display().to_string()).collect();
    assert_eq!(paths, ["edited", "link", "moved", "private", "private/\u{FFFD}", "read"]);
    assert_eq!([project.text("edited"), project.text("link")], ["one\n", "one\n"]);
    assert_eq!(project.mode("private"), 0o700);
}

#[test]
fn undos_are_redone_in_turn_and_never_over_a_later_change() {
    let project = Project::with_state(|builder| builder);
    project.redo_last().fails("not_found");
    let mut states = vec![project.snapshot()];
    for (tool, arguments) in [
        ("write_file", json!({"path": "new/a", "content": "one", "create_parents": true})),
        ("edit_file", json!({"path": "new/a", "old_string": "one", "new_string": "two"})),
        ("move_file", json!({"from": "new", "to": "moved"})),
        ("remove_file", json!({"path": "moved/a"})),
    ] {
        project.call(tool, arguments).ok();
        states.push(project.snapshot());
    }
    for earlier in states.iter().rev().skip(1) {
        project.undo_last().ok();
        assert_eq!(&project.snapshot(), earlier);
    }
    project.undo_last().fails("not_found");
    for later in &states[1..] {
        project.restart(|builder| builder).redo_last().ok();
        assert_eq!(&project.snapshot(), later);
    }
    project.redo_last().fails("not_found");

    assert_eq!(project.undo_last().json()["tool"], "remove_file");
    project.put("moved/a", "theirs");
    project.redo_last().fails("stale_read");
    assert_eq!(project.text("moved/a"), "theirs");
}
