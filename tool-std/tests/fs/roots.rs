//! Several roots.

use std::fs;
use std::os::unix::fs::MetadataExt;

use serde_json::json;
use tempfile::TempDir;
use tool_std::{BuildErrorKind, Toolbox};

use crate::skip;
use crate::support::{Outcome, Project, assert_has, snapshot};

/// A project with `../added` writable and `../docs` read-only, and their absolute paths.
fn project() -> (Project, String, String) {
    let first = Project::new();
    let [added, docs] = ["../added", "../docs"].map(|folder| {
        first.put(&format!("{folder}/src/a.rs"), "old\n");
        first.path(folder).canonicalize().unwrap().display().to_string()
    });
    (first.reopen(|builder| builder.add_root(&added).read_root(&docs)), added, docs)
}

#[test]
fn an_added_root_is_read_changed_and_undone_by_absolute_paths() {
    let (project, added, _) = project();
    let (file, before) = (format!("{added}/src/a.rs"), snapshot(&project.path("..")));
    project.read("../added/src/a.rs").ok();
    assert_eq!(project.edit(&file, "old", "new").json()["path"], file);
    project.rename(&file, "here.rs").ok();
    let patch = format!(
        "*** Begin Patch\n*** Delete File: here.rs\n*** Add File: {added}/new/b\n+b\n*** End Patch"
    );
    assert_eq!(project.patch(&patch).json()["added"], json!([format!("{added}/new/b")]));
    for _ in 0..3 {
        project.undo_last().ok();
    }
    assert_eq!(snapshot(&project.path("..")), before);

    project.remove(&added).fails("path_error");
    project.rename(&added, "taken").fails("path_error");
    project.write(&format!("{added}/.git"), "").fails("write_error");
    assert_has(
        project.read(&format!("{added}/src/a.sr")).fails("not_found"),
        &format!("`{file}`?"),
    );
    assert_has(project.read("../other").fails("outside_root"), &added);
}

#[test]
fn a_read_root_is_walked_and_read_but_never_changed() {
    let (project, _, docs) = project();
    let file = format!("{docs}/src/a.rs");
    project.put("../docs/.gitignore", "/src/ignored.rs\n");
    project.put("../docs/src/ignored.rs", "old\n");
    project.put("../.gitignore", "a.rs\n");
    project.put("mine", "");
    project.link("link", &file);
    for (path, pattern) in
        [(&docs, "*.rs"), (&docs, "src/*.rs"), (&docs, &file), (&format!("{docs}/src"), "*.rs")]
    {
        assert_eq!(
            project.call("find_files", json!({"pattern": pattern, "path": path})).ok(),
            file
        );
    }
    assert_has(
        project.search(json!({"pattern": "old", "path": docs})),
        &format!("{file}:1:old\n[1 hit"),
    );
    assert_has(project.call("list_directory", json!({"path": docs})).ok(), &format!("{docs}/src/"));
    project.read("link").ok();

    let before = snapshot(&project.path(".."));
    for result in [
        project.edit(&file, "old", "new"),
        project.write("link", "new"),
        project.remove(&file),
        project.rename(&file, "taken"),
        project.rename("mine", &format!("{docs}/mine")),
    ] {
        assert_has(result.fails("write_error"), "not in a writable root");
    }
    assert_eq!(snapshot(&project.path("..")), before);
}

#[test]
fn a_read_root_may_hold_the_root_but_not_lie_in_it() {
    let first = Project::new();
    first.put("../sibling", "text");
    first.put("vendor/file", "");
    let project = first.reopen(|builder| builder.read_root(first.path("..")));
    project.read("../sibling").ok();
    project.write("../sibling", "").fails("write_error");
    assert_eq!(project.write("../root/a", "").json()["path"], "a");

    let builder = || Toolbox::builder(first.toolbox.root());
    for refused in
        [builder().read_root(first.path("vendor")), builder().add_root(first.path("missing"))]
    {
        assert_eq!(refused.build().unwrap_err().kind(), BuildErrorKind::InvalidPath);
    }
}

#[test]
fn the_descriptions_name_the_roots() {
    let (project, added, docs) = project();
    for tool in project.toolbox.tools(["read_file", "apply_patch", "search_files"]).unwrap() {
        assert_has(
            tool.description(),
            &format!(
                "Also writable, by absolute path: `{added}`. Read-only, by absolute path: `{docs}`."
            ),
        );
    }
}

#[test]
fn a_patch_starts_from_its_cwd() {
    let (project, added, _) = project();
    let patch = |cwd: &str| {
        project.call(
            "apply_patch",
            json!({"patch": "--- a/a.rs\n+++ b/a.rs\n@@ -1 +1 @@\n-old\n+new\n", "cwd": cwd}),
        )
    };
    project.put("src/a.rs", "old\n");
    assert_eq!(patch("missing/../src").json()["changed"], json!(["src/a.rs"]));
    patch(&format!("{added}/src")).ok();
    assert_eq!(project.text("../added/src/a.rs"), "new\n");
    for (cwd, code) in
        [("missing", "not_found"), ("src/a.rs", "path_error"), ("..", "outside_root")]
    {
        patch(cwd).fails(code);
    }
}

#[test]
fn a_file_moves_to_a_root_on_another_disk() {
    let device = |folder: &std::path::Path| folder.metadata().unwrap().dev();
    let first = Project::new();
    let other = TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap();
    if !skip::requires("a second disk", device(other.path()) != device(first.toolbox.root())) {
        return;
    }
    let project = first.reopen(|builder| builder.add_root(other.path()));
    let there = |name| other.path().join(name).display().to_string();
    project.put("folder/a", "text");
    project.set_mode("folder/a", 0o750);
    let before = project.snapshot();
    assert_has(project.rename("folder", &there("folder")).fails("write_error"), "another disk");
    project.rename("folder/a", &there("a")).ok();
    assert_eq!(
        (project.text(&there("a")).as_str(), project.mode(&there("a")), project.exists("folder/a")),
        ("text", 0o750, false)
    );
    project.undo_last().ok();
    assert_eq!(project.snapshot(), before);
    assert_eq!(fs::read_dir(other.path()).unwrap().count(), 0);
}

#[test]
fn a_home_folder_that_only_a_shell_would_expand_is_refused() {
    let project = Project::new();
    let write = |path| {
        project.call("write_file", json!({"path": path, "content": "", "create_parents": true}))
    };
    for path in ["~/bin/x", "~", "~ada/x", "$HOME/x"] {
        assert_has(write(path).fails("path_error"), "only a shell expands");
    }
    project.patch("*** Begin Patch\n*** Add File: ~/x\n*** End Patch").fails("path_error");
    assert!(project.snapshot().is_empty());
    for path in ["~$report.docx", "./~/meant", "~/now-it-exists"] {
        write(path).ok();
    }
}

#[cfg(feature = "shell")]
#[test]
fn the_shell_and_the_file_tools_resolve_a_path_alike() {
    let (first, added, docs) = project();
    let project = first.reopen(|builder| {
        builder.add_root(&added).read_root(&docs).shell(tool_std::ShellMode::Host)
    });
    project.put("src/a.rs", "");
    project.link("deep", format!("{added}/src"));
    for path in ["missing/../src", "deep/..", &docs, "src/a.rs/..", "..", "missing", "~/src"] {
        let listed = project.call("find_files", json!({"pattern": "a.rs", "path": path}));
        let ran = project
            .call("run_shell_command", json!({"command": "find \"$PWD\" -name a.rs", "cwd": path}));
        match listed.error() {
            Some(error) => drop(ran.fails(error.code())),
            None => assert_has(ran.ok(), project.path(listed.text()).to_str().unwrap()),
        }
    }
    assert_has(project.toolbox.tools(["run_shell_command"]).unwrap()[0].description(), &docs);
}

#[cfg(feature = "shell")]
#[test]
fn a_commands_kept_output_can_be_read_and_searched_but_not_changed() {
    let project = Project::with(|builder| builder.shell(tool_std::ShellMode::Host));
    let result = project.call("run_shell_command", json!({"command": "seq 100000"}));
    let log = result
        .ok()
        .split([' ', '`', '\n'])
        .map(|word| word.trim_end_matches(['.', ',', ';', ']']))
        .find(|word| word.starts_with('/'));
    let log = log.unwrap_or_else(|| panic!("no path in {}", result.text()));
    assert_has(
        project.call("read_file", json!({"path": log, "offset": 50_000, "limit": 1})).ok(),
        "50000\t50000\n",
    );
    assert_has(project.search(json!({"pattern": "^54321$", "path": log})), ":54321:54321");
    project.write(log, "").fails("write_error");
    assert!(
        !project.toolbox.tools(["read_file"]).unwrap()[0].description().contains("Read-only, by")
    );
}

#[test]
fn an_absolute_glob_needs_no_path_to_reach_another_root() {
    let (project, added, docs) = project();
    for root in [added, docs] {
        let (glob, file) = (format!("{root}/**/*.rs"), format!("{root}/src/a.rs"));
        assert_has(project.call("find_files", json!({"pattern": glob})).ok(), &file);
        assert_has(project.search(json!({"pattern": "old", "glob": glob})), &file);
    }
}
