use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use serde_json::json;
use tool_core::ToolResult;

use crate::support::{Outcome, Project, assert_has, snapshot};

/// Every way in which a tool takes a path that it follows.
pub fn use_path(project: &Project, path: &str) -> Vec<ToolResult> {
    vec![
        project.read(path),
        project.edit(path, "secret", "changed"),
        project.call(
            "write_file",
            json!({"path": path, "content": "changed", "create_parents": true}),
        ),
        project
            .patch(&format!("*** Begin Patch\n*** Update File: {path}\n+changed\n*** End Patch")),
        project.call("list_directory", json!({"path": path, "depth": 5})),
        project.call("find_files", json!({"pattern": "*", "path": path})),
        project.call("search_files", json!({"pattern": ".", "path": path})),
    ]
}

#[test]
fn no_tool_goes_outside() {
    let project = Project::with(|builder| builder.read_before_write(false));
    project.put("../outside/file", "secret");
    project.put("../root-twin/file", "secret");
    project.put("inside", "");
    project.link("relative", "../outside");
    project.link("absolute", project.path("../outside/file").canonicalize().unwrap());
    let before = snapshot(&project.path(".."));

    let twin = format!("{}-twin/file", project.toolbox.root().display());
    for path in [
        "..",
        "../outside/file",
        "../outside/new",
        "a/../../outside/file",
        "relative/file",
        "relative/new",
        &twin,
    ] {
        let unfollowed = [
            project.remove(path),
            project.rename(path, "taken"),
            project.rename("inside", path),
            project.undo(path),
        ];
        for result in use_path(&project, path).iter().chain(&unfollowed) {
            result.fails("outside_root");
        }
    }
    for result in use_path(&project, "absolute") {
        result.fails("outside_root");
    }
    assert_eq!(snapshot(&project.path("..")), before);
}

#[test]
fn any_spelling_of_a_path_inside_works_and_results_are_relative() {
    let project = Project::new();
    project.put("sub/other", "");
    project.link("absolute", project.path("sub"));
    project.link("sub/roundabout", "../../root/sub");
    project.link("../alias", "root");
    let [absolute, alias] =
        ["sub/a", "../alias/sub/a"].map(|path| project.path(path).to_str().unwrap().to_owned());
    for path in ["./sub//a", "sub/../sub/a", "absolute/a", "sub/roundabout/a", &absolute, &alias] {
        assert_eq!(project.write(path, path).json()["path"], "sub/a");
        assert_eq!(project.text("sub/a"), path);
    }
}

#[test]
fn a_loop_of_links_is_a_path_error() {
    let project = Project::new();
    project.link("a", "b");
    project.link("b", "a");
    assert_has(project.read("a").fails("path_error"), "loop");
    project.remove("a").ok();
}

#[test]
fn a_link_swapped_in_during_a_call_leads_nowhere() {
    let project = Project::with(|builder| builder.read_before_write(false));
    project.put("../outside/file", "secret");
    project.put("../outside/hidden-name", "secret");
    project.put("folder/file", "public");
    project.link("link", "../outside");
    let before = snapshot(&project.path("../outside"));
    let done = AtomicBool::new(false);
    let results: Vec<_> = thread::scope(|scope| {
        scope.spawn(|| {
            for name in
                ["folder", "link"].into_iter().cycle().take_while(|_| !done.load(Ordering::Relaxed))
            {
                // A write may have made a folder of that name meanwhile.
                let _absent = fs::remove_dir_all(project.path("swapped"));
                if fs::rename(project.path(name), project.path("swapped")).is_ok() {
                    thread::yield_now();
                    fs::rename(project.path("swapped"), project.path(name)).unwrap();
                }
            }
        });
        let results = (0..100)
            .flat_map(|_| ["swapped/file", "swapped", "."])
            .flat_map(|path| use_path(&project, path))
            .collect();
        done.store(true, Ordering::Relaxed);
        results
    });
    for result in results {
        assert!(
            !result.text().contains("secret") && !result.text().contains("hidden-name"),
            "{}",
            result.text()
        );
    }
    assert_eq!(snapshot(&project.path("../outside")), before);
}

#[test]
fn git_internals_can_be_read_but_changed_only_if_the_host_allows_it() {
    let project = Project::new();
    project.put_and_read(".git/config", "old");
    project.put("a", "");
    project.link("alias", ".git");
    let before = project.snapshot();
    let through_new_link = "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+.git\n\\ No newline at end of file\n\
                            diff --git a/l/hook b/l/hook\nnew file mode 100755\n";
    project.patch(through_new_link).fails("path_error");
    for result in [
        project.edit(".git/config", "old", "new"),
        project.write("alias/hook", ""),
        project.write(".GIT", ""),
        project.call(
            "write_file",
            json!({"path": "nested/.git/hook", "content": "", "create_parents": true}),
        ),
        project.patch("*** Begin Patch\n*** Add File: .git/hook\n+x\n*** End Patch"),
        project.rename("a", ".git/a"),
        project.rename(".git", "b"),
        project.remove(".git/config"),
    ] {
        assert_has(result.fails("write_error"), "is protected");
    }
    assert_eq!(project.snapshot(), before);
    project.write(".gitignore", "").ok();

    let allowed = Project::with(|builder| builder.allow_git_changes(true));
    allowed.put_and_read(".git/config", "old");
    allowed.edit(".git/config", "old", "new").ok();
}
