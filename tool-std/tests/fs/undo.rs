use std::fs;

use serde_json::json;

use crate::support::{Outcome, Project, assert_has, version_in};

#[test]
fn each_call_goes_one_step_back() {
    let project = Project::new();
    project.write("a", "one").ok();
    project.edit("a", "one", "two").ok();
    project.write("other", "x").ok();
    project.rename("a", "b").ok();
    project.remove("b").ok();

    project.undo("b").ok();
    assert_eq!(project.text("b"), "two");
    assert_eq!(
        project.undo("b").json(),
        json!({"restored": "a", "removed": "b", "version": version_in(project.read("a").ok())})
    );
    project.undo("a").ok();
    assert_eq!(project.text("a"), "one");
    assert_eq!(project.undo("a").json(), json!({"removed": "a"}));
    assert!(!project.exists("a") && project.exists("other"));
    project.undo("a").fails("not_found");
}

#[test]
fn what_was_removed_comes_back_as_it_was() {
    let project = Project::new();
    project.put("script", b"\0\xFF");
    project.set_mode("script", 0o750);
    project.link("link", "script");
    fs::create_dir(project.path("folder")).unwrap();
    project.set_mode("folder", 0o710);
    let before = project.snapshot();
    for path in ["link", "script", "folder"] {
        project.remove(path).ok();
    }
    for path in ["link", "script", "folder"] {
        project.undo(path).ok();
    }
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_later_change_by_someone_else_is_never_lost() {
    let project = Project::new();
    project.write("a", "ours").ok();
    project.put_and_read("a", "theirs");
    project.undo("a").fails("stale_read");

    project.remove("a").ok();
    project.put("a", "again");
    project.undo("a").fails("stale_read");

    project.rename("a", "b").ok();
    project.put("a", "new");
    project.undo("b").fails("already_exists");
    assert_eq!((project.text("a"), project.text("b")), ("new".into(), "again".into()));
}

#[test]
fn a_mode_set_since_stays_and_one_set_by_the_change_goes() {
    let project = Project::new();
    project.put_and_read("a", "one");
    project.link("link", "a");
    project.edit("link", "one", "two").ok();
    project.set_mode("a", 0o600);
    project.undo("link").ok();
    assert_eq!((project.text("a").as_str(), project.mode("a")), ("one", 0o600));

    project.patch("diff --git a/a b/a\nold mode 100644\nnew mode 100755\n").ok();
    assert_eq!(project.mode("a"), 0o700);
    project.undo("a").ok();
    assert_eq!(project.mode("a"), 0o600);
}

#[test]
fn the_oldest_contents_are_dropped_at_the_budget() {
    let project = Project::with(|builder| builder.max_undo_bytes(25));
    for letter in ["a", "b", "c", "d"] {
        project.write("file", &letter.repeat(10)).ok();
    }
    project.undo("file").ok();
    project.undo("file").ok();
    project.undo("file").fails("not_found");
    assert_eq!(project.text("file"), "b".repeat(10));

    project.write("file", &"x".repeat(26)).ok();
    assert_has(project.write("file", "y").json()["note"].to_string(), "undo_change cannot");
    project.undo("file").fails("too_large");
}

#[test]
fn without_a_budget_it_says_that_no_history_is_kept() {
    let project = Project::with(|builder| builder.max_undo_bytes(0));
    project.write("a", "one").ok();
    assert!(project.write("a", "two").json().get("note").is_none());
    assert_has(project.undo("a").fails("not_found"), "No history is kept");
}

#[test]
fn a_move_by_a_patch_is_taken_back_whole_under_either_name() {
    let patch = "*** Begin Patch\n*** Update File: old\n*** Move to: between\n-1\n+2\n\
                 *** Update File: between\n*** Move to: new\n*** End Patch";
    let project = Project::new();
    project.put("old", "1\n");
    project.set_mode("old", 0o750);
    let before = project.snapshot();
    for name in ["old", "new"] {
        project.patch(patch).ok();
        assert_eq!(project.undo(name).json()["restored"], "old");
        assert_eq!(project.snapshot(), before);
    }

    project.patch(patch).ok();
    project.put("old", "theirs");
    project.undo("new").fails("already_exists");
    assert_eq!((project.text("old"), project.text("new")), ("theirs".into(), "2\n".into()));
}
