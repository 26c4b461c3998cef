use std::fs;

use serde_json::json;

use crate::support::{Outcome, Project, assert_has};

#[test]
fn a_move_never_overwrites() {
    let project = Project::new();
    project.put("a", "first");
    project.put("folder/b", "second");
    project.link("dangling", "nowhere");
    let before = project.snapshot();
    for taken in ["folder/b", "folder", "dangling", "a", "."] {
        project.rename("a", taken).fails("already_exists");
    }
    project.rename("missing", "c").fails("not_found");
    project.rename("a", "missing/c").fails("path_error");
    project.rename("folder", "folder/inner").fails("path_error");
    project.rename(".", "inner").fails("path_error");
    assert_eq!(project.snapshot(), before);

    assert_eq!(project.rename("a", "folder/c").json(), json!({"from": "a", "to": "folder/c"}));
    assert!(!project.exists("a"));
    assert_eq!(project.text("folder/c"), "first");
}

#[test]
fn a_link_moves_or_goes_and_its_target_stays() {
    let project = Project::new();
    project.put("target", "text");
    project.link("link", "target");
    project.rename("link", "moved").ok();
    assert_eq!(fs::read_link(project.path("moved")).unwrap().to_str(), Some("target"));
    project.remove("moved").ok();
    assert!(!project.exists("link") && !project.exists("moved"));
    assert_eq!(project.text("target"), "text");
}

#[test]
fn a_folder_is_removed_only_once_it_is_empty() {
    let project = Project::new();
    project.put("folder/a", "");
    assert_has(project.remove("folder").fails("write_error"), "not empty");
    assert_eq!(project.remove("folder/a").json(), json!({"path": "folder/a"}));
    project.remove("folder").ok();
    project.remove("folder").fails("not_found");
    project.remove(".").fails("path_error");
    assert!(project.snapshot().is_empty());
}

#[test]
fn a_file_never_takes_the_name_of_a_directory_that_was_meant() {
    let project = Project::new();
    project.put("a", "");
    project.put("folder/b", "");
    let before = project.snapshot();
    project.rename("a", "new/").fails("path_error");
    assert_has(project.rename("a", "folder").fails("already_exists"), "`folder/a`");
    for section in ["*** Add File: new/", "*** Update File: a\n*** Move to: new/"] {
        project.patch(&format!("*** Begin Patch\n{section}\n*** End Patch")).fails("path_error");
    }
    assert_eq!(project.snapshot(), before);
    project.rename("folder/", "new/").ok();
    assert!(project.exists("new/b"));
}

#[test]
fn parents_are_made_on_request_and_go_with_the_undo() {
    let project = Project::new();
    project.put("folder/a", "text");
    let before = project.snapshot();
    assert_has(project.rename("folder", "x/y/z").fails("path_error"), "`create_parents`");
    project
        .call("move_file", json!({"from": "folder", "to": "x/y/z", "create_parents": true}))
        .ok();
    assert_eq!(project.text("x/y/z/a"), "text");
    project.undo_last().ok();
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_move_by_a_patch_and_its_undo_are_renames_of_a_file_of_any_size() {
    use std::os::unix::fs::MetadataExt;
    let project = Project::with(|builder| builder.max_edit_bytes(10));
    project.put("a", "x".repeat(11));
    let inode = |path| project.path(path).metadata().unwrap().ino();
    let first = inode("a");
    let result =
        project.patch("*** Begin Patch\n*** Update File: a\n*** Move to: new/b\n*** End Patch");
    assert_eq!((inode("new/b"), result.json().get("note")), (first, None));
    project.undo_last().ok();
    assert_eq!(inode("a"), first);
}
