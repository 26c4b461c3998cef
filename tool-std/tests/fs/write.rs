use std::fs;
use std::os::unix::fs::{MetadataExt, chown};

use serde_json::json;

use crate::skip;
use crate::support::{Outcome, Project, assert_has, is_root};

#[test]
fn a_new_file_and_an_overwrite_are_told_apart() {
    let project = Project::new();
    let first = project.write("a.txt", "héllo").json();
    assert_eq!(
        first,
        json!({"path": "a.txt", "bytes": 6, "created": true, "version": first["version"]})
    );
    let second = project.write("a.txt", "").json();
    assert_eq!((&second["created"], &second["bytes"]), (&json!(false), &json!(0)));
    assert_ne!(first["version"], second["version"]);
    assert_eq!(project.write("b.txt", "héllo").json()["version"], first["version"]);
    assert_eq!(project.snapshot().len(), 2, "no temporary file stays");
}

#[test]
fn a_new_file_gets_the_mode_that_any_program_would_give_it() {
    let project = Project::new();
    project.put("theirs", "");
    project.write("ours", "").ok();
    assert_eq!(project.mode("ours"), project.mode("theirs"));
}

#[test]
fn parents_are_made_unless_the_call_forbids_it() {
    let project = Project::new();
    let forbidding = json!({"path": "x/y/a", "content": "text", "create_parents": false});
    assert_has(project.call("write_file", forbidding).fails("path_error"), "create_parents");
    assert!(!project.exists("x"));
    project.write("x/y/a", "text").ok();
    assert_eq!(project.text("x/y/a"), "text");
}

#[test]
fn a_path_that_cannot_be_a_file_is_a_path_error() {
    let project = Project::new();
    project.put("folder/file", "");
    let before = project.snapshot();
    for path in
        ["folder", ".", "new/", "folder/file/below", "folder/file/far/below", &"n".repeat(300)]
    {
        project
            .call("write_file", json!({"path": path, "content": "x", "create_parents": true}))
            .fails("path_error");
    }
    for path in ["", "a\0b", &"a".repeat(5000)] {
        project.write(path, "x").fails("invalid_input");
    }
    assert_eq!(project.snapshot(), before);
}

#[test]
fn mode_and_extended_attributes_stay_and_a_long_name_is_no_obstacle() {
    let project = Project::new();
    let name = "n".repeat(250);
    project.put_and_read(&name, "echo a\n");
    project.set_mode(&name, 0o750);
    let has_attributes = xattr::set(project.path(&name), "user.origin", b"here").is_ok();

    project.edit(&name, "echo a", "echo b").ok();
    project.write(&name, "echo c\n").ok();
    assert_eq!((project.text(&name).as_str(), project.mode(&name)), ("echo c\n", 0o750));
    if skip::requires("a disk with extended attributes", has_attributes) {
        assert_eq!(xattr::get(project.path(&name), "user.origin").unwrap().unwrap(), b"here");
    }
}

#[test]
fn the_owner_and_the_set_id_bits_stay() {
    let project = Project::new();
    project.put_and_read("a", "old");
    if is_root() {
        chown(project.path("a"), Some(1234), Some(5678)).unwrap();
    }
    project.set_mode("a", 0o6755);
    let identity =
        || project.path("a").metadata().map(|it| (it.uid(), it.gid(), it.mode())).unwrap();
    let before = identity();
    project.write("a", "new").ok();
    assert_eq!(identity(), before);
}

#[test]
fn a_read_only_file_is_refused_even_for_root() {
    let project = Project::new();
    project.put_and_read("a", "old\n");
    project.set_mode("a", 0o444);
    let patch = "--- a/a\n+++ b/a\n@@\n-old\n+new\n";
    for result in [
        project.write("a", "new"),
        project.edit("a", "old", "new"),
        project.patch(patch),
        project.remove("a"),
    ] {
        assert_has(result.fails("write_error"), "read-only");
    }
    assert_eq!(project.text("a"), "old\n");
}

#[test]
fn a_link_stays_a_link_and_its_target_changes() {
    let project = Project::new();
    project.put("real/a", "old");
    project.link("link", "real/a");
    project.read("link").ok();
    assert_eq!(project.edit("link", "old", "new").json()["path"], "real/a");
    assert!(project.path("link").is_symlink());
    assert_eq!(project.text("real/a"), "new");

    project.link("dangling", "real/b");
    assert_eq!(project.write("dangling", "made").json()["created"], true);
    assert_eq!(project.text("real/b"), "made");
}

#[test]
fn a_hard_link_is_separated_and_the_result_says_so() {
    let project = Project::new();
    project.put_and_read("a", "old");
    fs::hard_link(project.path("a"), project.path("twin")).unwrap();
    assert_has(project.edit("a", "old", "new").json()["note"].to_string(), "hard link");
    assert_eq!((project.text("a"), project.text("twin")), ("new".into(), "old".into()));
}

#[test]
fn an_overwrite_says_when_it_drops_what_a_read_does_not_show() {
    let project = Project::new();
    for (old, lost) in [
        (&b"a\r\n"[..], "CRLF"),
        (b"\xEF\xBB\xBFa\n", "UTF-8 BOM"),
        (b"\xE9\n", "other than UTF-8"),
    ] {
        project.put_and_read("a", old);
        assert_has(project.write("a", "b\n").json()["note"].to_string(), lost);
        assert_eq!(project.text("a"), "b\n");
    }
}

#[test]
fn the_size_limit_holds_for_what_is_there_and_what_would_be() {
    let project = Project::with(|builder| builder.max_edit_bytes(10));
    project.put_and_read("big", "x".repeat(11));
    project.edit("big", "xxxxxxxxxxx", "y").fails("too_large");
    project.write("big", "y").fails("too_large");
    project.write("new", &"x".repeat(11)).fails("too_large");
    project.write("new", &"x".repeat(10)).ok();
    project
        .call(
            "edit_file",
            json!({"path": "new", "old_string": "x", "new_string": "yy", "replace_all": true}),
        )
        .fails("too_large");
    assert_eq!(project.text("new"), "x".repeat(10));
    project.rename("big", "moved").ok();
    project.remove("moved").ok();
    project.undo_last().ok();
}
