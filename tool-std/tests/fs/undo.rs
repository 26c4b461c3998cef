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
        project.undo("b").json()["paths"][0],
        json!({"restored": "a", "removed": "b", "version": version_in(project.read("a").ok())})
    );
    project.undo("a").ok();
    assert_eq!(project.text("a"), "one");
    assert_eq!(
        project.undo("a").json(),
        json!({"step": 1, "tool": "write_file", "paths": [{"removed": "a"}]})
    );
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
fn a_file_that_someone_has_deleted_since_is_said_to_be_gone() {
    let project = Project::new();
    project.write("a", "ours").ok();
    fs::remove_file(project.path("a")).unwrap();
    assert_has(project.undo("a").fails("stale_read"), "`a` has been removed or moved since");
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
fn a_file_past_the_limit_is_neither_restored_nor_discarded() {
    let project = Project::with(|builder| builder.max_undo_bytes(25));
    project.write("file", &"x".repeat(26)).ok();
    assert_has(project.undo_last().fails("too_large"), "could not be redone");
    assert_has(project.write("file", "y").ok(), "undo_change cannot");
    assert_has(project.undo("file").fails("too_large"), "was not kept");
}

#[test]
fn a_step_that_cannot_be_undone_is_never_passed_over_and_blocks_no_other() {
    let project = Project::with_state(|builder| builder);
    for name in ["first", "second", "stale"] {
        project.write(name, "").ok();
    }
    project.put("stale", "theirs");
    let undo_step = |step: u64| project.call("undo_change", json!({"step": step}));
    for _ in 0..2 {
        let refusal = project.undo_last();
        assert_has(refusal.fails("stale_read"), "\n2: write_file: created `second`\n1: write_file");
    }
    assert_has(undo_step(1).ok(), "Undid a call of write_file (step 1)\nRemoved first");
    undo_step(1).fails("not_found");
    undo_step(99).fails("not_found");

    fs::write(project.state_folder().join("steps/3.json"), "{").unwrap();
    assert_has(project.undo_last().fails("read_error"), "Step 3 is damaged");
    undo_step(2).ok();
    assert_has(undo_step(4).ok(), "Redid");
    assert!(project.exists("first") && !project.exists("second"));
}

#[test]
fn a_redo_by_number_redoes_that_step_and_never_undoes_it() {
    let project = Project::new();
    project.write("first", "").ok();
    project.write("second", "").ok();
    let redo_step = |step: u64| project.call("undo_change", json!({"step": step, "redo": true}));
    assert_has(redo_step(1).fails("not_found"), "not undone");
    project.undo_last().ok();
    project.undo_last().ok();
    redo_step(2).ok();
    redo_step(2).fails("not_found");
    assert!(!project.exists("first") && project.exists("second"));
}

#[test]
fn a_file_that_a_patch_turns_into_a_folder_comes_back() {
    let project = Project::new();
    project.put("b", "file");
    let before = project.snapshot();
    project.patch("*** Begin Patch\n*** Delete File: b\n*** Add File: b/z\n+z\n*** End Patch").ok();
    project.undo_last().ok();
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_folder_is_removed_with_its_content_on_request_and_comes_back_whole_or_by_path() {
    let project = Project::new();
    project.put("tree/.gitignore", "built\n");
    for path in ["tree/built/x", "tree/deep/a", "tree/deep/b", "kept", "repository/.git/HEAD"] {
        project.put(path, path);
    }
    project.link("tree/link", "../kept");
    project.set_mode("tree/deep", 0o750);
    let before = project.snapshot();
    let remove = |path| project.call("remove_file", json!({"path": path, "recursive": true}));
    assert_has(project.remove("tree").fails("write_error"), "`recursive`");
    remove("repository").fails("write_error");
    remove(".").fails("path_error");
    remove("tree").ok();
    assert!(!project.exists("tree") && project.exists("kept"));

    project.undo("tree/deep/a").ok();
    assert_eq!((project.mode("tree/deep"), project.exists("tree/deep/b")), (0o750, false));
    project.undo_last().ok();
    assert_eq!(project.snapshot(), before);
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
        assert_eq!(project.undo(name).json()["paths"][0]["restored"], "old");
        assert_eq!(project.snapshot(), before);
    }

    project.patch(patch).ok();
    project.put("old", "theirs");
    project.undo("new").fails("already_exists");
    assert_eq!((project.text("old"), project.text("new")), ("theirs".into(), "2\n".into()));
}

#[test]
fn without_a_path_the_agents_last_call_is_taken_back_whole() {
    let project = Project::new();
    for path in ["a", "b", "x", "y"] {
        project.put(path, format!("{path}\n"));
    }
    let start = project.snapshot();
    project.write("first", "").ok();
    let before = project.snapshot();
    let moves = [("b", "new/deep/b"), ("x", "t"), ("y", "x"), ("t", "y")]
        .map(|(from, to)| format!("*** Update File: {from}\n*** Move to: {to}\n"));
    project
        .patch(&format!(
            "*** Begin Patch\n*** Update File: a\n-a\n+A\n{}*** End Patch",
            moves.concat()
        ))
        .ok();
    assert_eq!([project.text("x"), project.text("y")], ["y\n", "x\n"]);
    let other = project.other_agent();
    other.write("theirs", "").ok();

    let undone = project.undo_last().json();
    assert_eq!(
        (&undone["tool"], undone["paths"].as_array().unwrap().len()),
        (&json!("apply_patch"), 6)
    );
    assert_eq!(other.undo_last().json()["paths"][0]["removed"], "theirs");
    other.undo_last().fails("not_found");
    assert_eq!(project.snapshot(), before);
    project.undo_last().ok();
    assert_eq!(project.snapshot(), start);
}

#[test]
fn a_whole_call_is_not_taken_back_in_part() {
    let project = Project::new();
    project.patch("*** Begin Patch\n*** Add File: a\n*** Add File: z\n*** End Patch").ok();
    project.put("z", "theirs");
    let before = project.snapshot();
    assert_has(project.undo_last().fails("stale_read"), "`z`");
    assert_eq!(project.snapshot(), before);
}

fn deleting(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let sections: Vec<_> =
        names.into_iter().map(|name| format!("*** Delete File: {name}\n")).collect();
    format!("*** Begin Patch\n{}*** End Patch", sections.concat())
}

#[test]
fn a_patch_past_the_budget_keeps_what_fits_and_names_the_rest() {
    let project = Project::with(|builder| builder.max_state_bytes(30_000));
    for name in ["a", "b", "c", "d"] {
        project.put(name, name.repeat(5000));
    }
    let note = project.patch(&deleting(["a", "b", "c", "d"])).json()["note"].to_string();
    assert_has(note, "of `b`, `c`, `d` could not be kept");
    project.undo_last().fails("too_large");
    project.undo("a").ok();
    assert_eq!(project.text("a"), "a".repeat(5000));
}

#[test]
fn a_patch_of_12_000_files_keeps_its_undo() {
    let project = Project::new();
    for number in 0..12_000 {
        project.put(&number.to_string(), "x");
    }
    assert!(project.patch(&deleting(0..12_000)).json().get("note").is_none());
    project.write("later", "").ok();
    for path in ["0", "11999"] {
        project.undo(path).ok();
        assert_eq!(project.text(path), "x");
    }
}
