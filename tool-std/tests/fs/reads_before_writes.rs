use std::fs::File;
use std::time::SystemTime;

use serde_json::json;

use crate::support::{Outcome, Project, assert_has, version_in};

#[test]
fn an_unread_file_is_not_changed_and_any_range_counts_as_a_read() {
    let project = Project::new();
    project.put("a", "one\ntwo\n");
    project.search(json!({"pattern": "two"}));
    project.edit("a", "two", "2").fails("not_read");
    project.write("a", "new").fails("not_read");
    project.call("read_file", json!({"path": "./a", "limit": 1})).ok();
    project.edit("a", "two", "2").ok();
    project.edit("a", "one", "1").ok();
    assert_eq!(project.text("a"), "1\n2\n");
}

#[test]
fn content_decides_and_time_does_not() {
    let project = Project::new();
    let set_time =
        || File::open(project.path("a")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    project.put_and_read("a", "one\ntwo\n");
    set_time();
    project.edit("a", "one", "ONE").ok();

    set_time();
    project.read("a").ok();
    project.put("a", "ONE\nTWO\n");
    set_time();
    project.edit("a", "ONE", "1").fails("stale_read");
    project.write("a", "new").fails("stale_read");
    assert_eq!(project.text("a"), "ONE\nTWO\n");
}

#[test]
fn one_agent_cannot_overwrite_what_another_wrote_until_it_has_read_it() {
    let ada = Project::new();
    let bob = ada.other_agent();
    ada.write("a", "first\n").ok();
    bob.write("a", "bob\n").fails("not_read");
    bob.read("a").ok();
    ada.write("a", "second\n").ok();
    bob.write("a", "bob\n").fails("stale_read");
    bob.undo("a").fails("stale_read");

    bob.patch("--- a\n+++ a\n@@ -0,0 +1 @@\n+top\n").ok();
    bob.write("a", "bob\n").fails("stale_read");
    bob.read("a").ok();
    bob.write("a", "bob\n").ok();
}

#[test]
fn a_matching_version_stands_in_for_the_read() {
    let project = Project::new();
    project.put("a", "old");
    let write = |path, version| {
        project.call(
            "write_file",
            json!({"path": path, "content": "new", "expected_version": version}),
        )
    };
    let read = project.other_agent().read("a");
    write("a", "0000000000000000").fails("stale_read");
    write("missing", version_in(read.ok())).fails("stale_read");
    write("a", version_in(read.ok())).ok();
    write("a", version_in(read.ok())).fails("stale_read");
    project.edit("a", "new", "newer").ok();
}

#[test]
fn the_host_can_turn_the_check_off_but_a_version_still_counts() {
    let project = Project::with(|builder| builder.read_before_write(false));
    project.put("a", "old");
    project.edit("a", "old", "new").ok();
    project.put("a", "theirs");
    project
        .call("write_file", json!({"path": "a", "content": "x", "expected_version": "wrong"}))
        .fails("stale_read");
    project.write("a", "ours").ok();
}

#[test]
fn a_read_follows_its_file_through_a_move() {
    let project = Project::new();
    project.put_and_read("folder/a", "one");
    project.rename("folder", "other").ok();
    project.rename("other/a", "b").ok();
    project.edit("b", "one", "two").ok();
}

#[test]
fn an_edit_takes_a_version_too() {
    let project = Project::new();
    let edit = json!({"old_string": "old", "new_string": "new"});
    for (tool, mut arguments) in
        [("edit_file", edit.clone()), ("multi_edit_file", json!({"edits": [edit]}))]
    {
        project.put(tool, "old");
        arguments["path"] = tool.into();
        arguments["expected_version"] = "0000000000000000".into();
        project.call(tool, arguments.clone()).fails("stale_read");
        arguments["expected_version"] = version_in(project.other_agent().read(tool).ok()).into();
        project.call(tool, arguments).ok();
        assert_eq!(project.text(tool), "new");
    }
}

#[test]
fn a_file_that_cannot_be_read_has_a_way_to_be_replaced() {
    let project = Project::new();
    project.put("a", b"\0");
    assert_has(project.write("a", "text").fails("not_read"), "remove_file");
    project.remove("a").ok();
    project.write("a", "text").ok();
}
