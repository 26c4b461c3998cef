//! `find_files` and `list_directory`, and the walk that they share with `search_files`.

use serde_json::{Value, json};

use crate::support::{Outcome, Project, assert_has};

fn tree(paths: &[&str]) -> Project {
    let project = Project::new();
    for path in paths {
        project.put(path, "text\n");
    }
    project
}

fn find(project: &Project, arguments: Value) -> Vec<String> {
    project.call("find_files", arguments).ok().lines().map(str::to_owned).collect()
}

#[test]
fn a_glob_without_a_slash_matches_at_any_depth_and_one_with_is_anchored() {
    let project = tree(&["z.rs", "src/b.rs", "src/a.ts", "src/deep/c.rs", "[id]/x/d.rs"]);
    assert_eq!(
        find(&project, json!({"pattern": "*.rs"})),
        ["[id]/x/d.rs", "src/b.rs", "src/deep/c.rs", "z.rs"]
    );
    assert_eq!(find(&project, json!({"pattern": "src/*.{rs,ts}"})), ["src/a.ts", "src/b.rs"]);
    assert_eq!(find(&project, json!({"pattern": "./*.rs"})), ["z.rs"]);
    assert_eq!(find(&project, json!({"pattern": "deep/"})), ["src/deep/c.rs"]);
    assert_eq!(find(&project, json!({"pattern": "!*.rs"})), ["src/a.ts"]);
    assert_eq!(find(&project, json!({"pattern": "x/*.rs", "path": "[id]"})), ["[id]/x/d.rs"]);
    for pattern in ["deep/*.rs", "src/deep/*.rs", project.path("src/deep/*").to_str().unwrap()] {
        assert_eq!(find(&project, json!({"pattern": pattern, "path": "src"})), ["src/deep/c.rs"]);
    }
    assert_has(&find(&project, json!({"pattern": "*.py"}))[0], "No file");
    project.call("find_files", json!({"pattern": "{a"})).fails("invalid_input");
    project.call("find_files", json!({"pattern": "*", "path": "missing"})).fails("not_found");
}

#[test]
fn hidden_files_are_included_and_outside_a_repository_only_ignore_files_inside_the_root_count() {
    let project = tree(&[
        ".hidden/a",
        ".git/config",
        "build/out",
        "a.log",
        "sub/b.log",
        "sub/keep.log",
        "sub/only",
        "sub/deep/only",
        "kept",
    ]);
    project.put(".gitignore", "\u{FEFF}/build/\r\n*.log\r\n");
    project.put("sub/.gitignore", "!keep.log\n/only\n");
    project.put("../.gitignore", "kept\n");
    project.put(".ignore", "kept\n");
    let in_sub = ["sub/.gitignore", "sub/deep/only", "sub/keep.log"];
    assert_eq!(
        find(&project, json!({"pattern": "*"})),
        [&[".gitignore", ".hidden/a", ".ignore", "kept"][..], &in_sub].concat()
    );
    assert_eq!(find(&project, json!({"pattern": "*", "path": "sub"})), in_sub);

    assert_has(&find(&project, json!({"pattern": "out"}))[0], "`.gitignore`");
    assert_eq!(find(&project, json!({"pattern": "out", "path": "build"})), ["build/out"]);
}

#[test]
fn a_folder_whose_whole_content_is_ignored_is_entered_when_it_is_named() {
    let project = tree(&[".venv/lib/a.py", "vendor/x/b.py", "src/c.py", "src/made.py"]);
    project.put(".gitignore", "vendor/**\nmade.py\n");
    project.put(".venv/.gitignore", "*\n!.gitignore\n");
    for (path, found) in [
        (".", "src/c.py"),
        ("src", "src/c.py"),
        (".venv", ".venv/lib/a.py"),
        (".venv/lib", ".venv/lib/a.py"),
        ("vendor", "vendor/x/b.py"),
    ] {
        assert_eq!(find(&project, json!({"pattern": "*.py", "path": path})), [found]);
    }
}

#[test]
fn no_link_is_followed_and_no_pipe_opened_not_even_as_an_ignore_file() {
    let project = tree(&["real/a", "piped/b"]);
    project.put("../rules", "*\n");
    project.link(".gitignore", "../rules");
    project.link("alias", "real");
    project.pipe("piped/.gitignore");
    assert_eq!(find(&project, json!({"pattern": "?"})), ["piped/b", "real/a"]);
    assert_has(
        project.search(json!({"pattern": "text"})),
        "2 files searched, 3 skipped (3 link or special)",
    );
}

#[test]
fn pages_of_a_large_tree_join_up_in_order() {
    let mut paths: Vec<_> = (0..450).map(|n| format!("{}/{}/{n}", n % 3, n % 2)).collect();
    let project = tree(&paths.iter().map(String::as_str).collect::<Vec<_>>());
    paths.sort();
    let mut found = Vec::new();
    for (offset, footer) in [
        (0, "files 1-200. Continue with offset 200]"),
        (200, "offset 400]"),
        (400, "files 401-450]"),
    ] {
        found.extend(find(&project, json!({"pattern": "*", "offset": offset, "limit": 9999})));
        assert_has(found.pop().unwrap(), footer);
    }
    assert_eq!(found, paths);
    assert_has(&find(&project, json!({"pattern": "*", "offset": u64::MAX}))[0], "past the last");
}

#[test]
fn deep_nesting_in_a_glob_or_an_ignore_file_does_not_overflow_the_stack() {
    let nested = |depth| format!("{}a{}", "{".repeat(depth), "}".repeat(depth));
    let project = tree(&["b"]);
    project.put(".gitignore", format!("{}\n", nested(100_000)));
    assert_eq!(find(&project, json!({"pattern": "b"}))[0], "b");
    for depth in [511, 100_000] {
        project.call("find_files", json!({"pattern": nested(depth)})).fails("invalid_input");
    }
    project.call("search_files", json!({"pattern": "(".repeat(60_000)})).fails("invalid_input");
}

#[test]
fn a_name_with_a_newline_stays_on_one_line() {
    assert_eq!(find(&tree(&["a\nb"]), json!({"pattern": "a*"})), [r"a\nb"]);
}

#[test]
fn a_listing_is_sorted_with_kinds_and_sizes() {
    let project = tree(&["b/inner/deep", "b.txt", "target/out"]);
    project.put(".gitignore", "target");
    project.link("link", "b");
    project.pipe("pipe");
    let list = |arguments| project.call("list_directory", arguments);
    let rest = "b.txt (5 bytes)\nlink -> b\npipe (special file)\ntarget/ (ignored)";
    assert_eq!(list(json!({})).ok(), format!(".gitignore (6 bytes)\nb/\n{rest}"));
    assert_eq!(
        list(json!({"depth": 2})).ok(),
        format!(".gitignore (6 bytes)\nb/\nb/inner/\n{rest}")
    );
    assert_eq!(list(json!({"path": "link", "depth": 9})).ok(), "b/inner/\nb/inner/deep (5 bytes)");
    list(json!({"path": "b.txt"})).fails("path_error");
    list(json!({"path": "missing"})).fails("not_found");
    assert_eq!(Project::new().call("list_directory", json!({})).ok(), "[`.` is empty]");
}

#[test]
fn a_cut_listing_keeps_the_upper_levels_and_says_so() {
    let project = Project::with(|builder| builder.max_result_lines(10));
    for path in ["a/1", "a/2", "a/3", "b", "c", "d", "e", "f", "g", "h", "z"] {
        project.put(path, "");
    }
    assert_has(
        project.call("list_directory", json!({"depth": 2})).ok(),
        "h (0 bytes)\nz (0 bytes)\n[10 of 12 entries",
    );
}
