//! Commits by real git, replayed through `apply_patch`.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::skip;
use crate::support::{Outcome, Project};

/// Keeps the replay quick as history grows. `REPLAY_COMMITS` overrides it.
const NEWEST_COMMITS: usize = 300;

fn try_git(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>, String> {
    let output = Command::new("git")
        .env_clear()
        .envs([("PATH", env::var("PATH").unwrap().as_str()), ("GIT_CONFIG_NOSYSTEM", "1")])
        .args(["-c", "user.name=Test", "-c", "user.email=test@example.com"])
        .args(arguments)
        .current_dir(folder)
        .output()
        .map_err(|error| error.to_string())?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into_owned())
    }
}

#[track_caller]
fn git(project: &Project, arguments: &[&str]) -> String {
    String::from_utf8(try_git(project.toolbox.root(), arguments).unwrap()).unwrap()
}

/// Git's hash of every name, mode and byte in the root.
fn tree(project: &Project) -> String {
    git(project, &["add", "--all", "--force"]);
    git(project, &["write-tree"]).trim().to_owned()
}

/// The files of a patch that are UTF-8 text, and those that only git can apply.
fn split(patch: &[u8]) -> (String, Vec<u8>) {
    let lines: Vec<_> = patch.split_inclusive(|&byte| byte == b'\n').collect();
    let (mut text, mut binary) = (String::new(), Vec::new());
    for file in lines.chunk_by(|_, next| !next.starts_with(b"diff --git ")).map(<[_]>::concat) {
        match str::from_utf8(&file) {
            Ok(file) if !file.contains("\nGIT binary patch\n") => text.push_str(file),
            _ => binary.extend(file),
        }
    }
    (text, binary)
}

/// Replays the newest commits of `source` in a clone, and returns how many it replayed.
fn replay(source: &Path, newest: usize, diff_command: &[&str]) -> usize {
    let project = Project::new();
    git(
        &project,
        &["clone", "--quiet", "--shared", "--no-checkout", source.to_str().unwrap(), "."],
    );
    project.put(".git/info/attributes", "* -text\n");
    let log = git(
        &project,
        &[
            "log",
            "--first-parent",
            "--reverse",
            "--format=%H %T %P",
            &format!("--max-count={newest}"),
        ],
    );
    let oldest = log.lines().next().unwrap();
    if let Some(parent) = oldest.split_whitespace().nth(2) {
        git(&project, &["read-tree", "--reset", "-u", parent]);
    }

    let mut replayed = 0;
    for line in log.lines() {
        let (commit, expected) = line
            .split_once(' ')
            .map(|(commit, rest)| (commit, rest.split(' ').next().unwrap()))
            .unwrap();
        let arguments = [diff_command, &["--binary", commit]].concat();
        let (text, binary) = split(&try_git(project.toolbox.root(), &arguments).unwrap());
        if !binary.is_empty() {
            project.put(".git/binary.patch", binary);
            let prefixes = if diff_command.contains(&"--no-prefix") { "-p0" } else { "-p1" };
            git(&project, &["apply", prefixes, ".git/binary.patch"]);
        }
        if text.contains("diff --git") {
            let result = project.patch(&text);
            assert!(!result.is_error(), "{commit}: {}", result.text());
            replayed += 1;
        }
        assert_eq!(tree(&project), expected, "{commit} with {diff_command:?}");
    }
    replayed
}

#[test]
fn the_history_of_this_repository_replays_byte_for_byte() {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let last_commit = try_git(repository, &["rev-parse", "--resolve-git-dir", ".git"])
        .and(try_git(repository, &["log", "-1"]));
    if !skip::requires("a checkout that git can read", last_commit.is_ok()) {
        return;
    }
    let newest = env::var("REPLAY_COMMITS").map_or(NEWEST_COMMITS, |count| count.parse().unwrap());
    let replayed = replay(repository, newest, &["show", "--first-parent", "--find-renames"]);
    eprintln!("replayed {replayed} commits");
    assert!(replayed > 0);
}

const ODD_NAMES: [&str; 5] = ["with space.txt", "ünï/çödé", "quo\"te\\", "tab\there", "b/a b/a"];

/// Each function makes the changes of one commit.
const COMMITS: [fn(&Project); 6] = [
    |it| {
        it.put("long", (0..60).map(|n| format!("line {}", n % 20)).collect::<Vec<_>>().join("\n"));
        it.put("crlf", "a\r\nb\r\nc\r\n");
        it.put("mixed", "a\r\nb\nc\r");
        it.put("mac", "a\rb\r");
        it.put("bom", "\u{FEFF}a\nb\n");
        it.put("like-a-diff", "x\n-- a/old\n- \n1\n2\n3\n4\n5\n6\n7\n8\n");
        it.put("file-then-folder", "one\n");
        it.put("folder-then-file/deep/inner", "two\n");
        it.put("empty", "");
        it.put("binary", b"\0\xFF");
        it.put("latin-1", b"na\xEFve\n");
        it.link("link", "crlf");
        it.link("link-then-folder", "folder-then-file");
        for name in ODD_NAMES {
            it.put(name, format!("{name}\n"));
        }
    },
    |it| {
        it.put("long", it.text("long").replacen("line 5\n", "five\n\n", 2) + "\n");
        it.put("crlf", "a\nb\r\nnew\nc\r\n");
        it.put("mixed", "a\r\nb\nc\r\n");
        it.put("mac", "a\rc\r");
        it.put("bom", "a\nb");
        it.put("like-a-diff", "x\n++ b/new\n1\n2\n3\n4\n5\n6\n7\n8\n*** Begin Patch\n@@\n\\ No newline at end of file\n");
        it.put("empty", "\n");
        for name in ODD_NAMES {
            it.put(name, it.text(name) + "more\n");
        }
    },
    |it| {
        it.put("moved/long", it.text("long").replace("line 19", "last"));
        it.put("copy", it.text("long"));
        it.set_mode("moved/long", 0o755);
        it.set_mode(ODD_NAMES[0], 0o755);
        it.put("bom", "\u{FEFF}a\nb");
        it.put("empty", "");
        fs::remove_file(it.path("long")).unwrap();
        fs::rename(it.path(ODD_NAMES[1]), it.path("ünï/nämé 2")).unwrap();
        fs::rename(it.path("link"), it.path("moved-link")).unwrap();
    },
    |it| {
        for path in ["file-then-folder", "link-then-folder", "moved-link", "mac"] {
            fs::remove_file(it.path(path)).unwrap();
        }
        fs::remove_dir_all(it.path("folder-then-file")).unwrap();
        it.put("file-then-folder/inner", "three\n");
        it.put("link-then-folder/deep/inner", "four\n");
        it.put("folder-then-file", "five\n");
        it.link("moved-link", "mixed");
        it.link("mac", "bom");
    },
    |it| {
        it.set_mode("moved/long", 0o644);
        fs::remove_file(it.path("mac")).unwrap();
        it.put("mac", "a file again\n");
    },
    |it| {
        git(it, &["rm", "-r", "--quiet", "."]);
    },
];

#[test]
fn awkward_commits_replay_byte_for_byte_in_every_form_that_git_prints() {
    let source = Project::new();
    git(&source, &["init", "--quiet"]);
    for change in COMMITS {
        change(&source);
        git(&source, &["add", "--all"]);
        git(&source, &["commit", "--quiet", "--message", "Change things\n\n- one\n- two"]);
    }
    let forms: [&[&str]; 5] = [
        &["show", "--format=", "--no-renames"],
        &["show", "--find-copies-harder"],
        &["show", "--unified=0"],
        &[
            "-c",
            "core.quotePath=false",
            "-c",
            "diff.suppressBlankEmpty=true",
            "show",
            "--no-prefix",
        ],
        &["format-patch", "--stdout", "-1"],
    ];
    for form in forms {
        assert_eq!(replay(source.toolbox.root(), COMMITS.len(), form), COMMITS.len());
    }

    let (shallow, url) = (Project::new(), format!("file://{}", source.toolbox.root().display()));
    git(&shallow, &["clone", "--quiet", "--depth=2", &url, "."]);
    git(&shallow, &["checkout", "--quiet", "--detach"]);
    assert_eq!(replay(shallow.toolbox.root(), COMMITS.len(), &["show"]), 2);
}

#[test]
fn a_binary_file_is_moved_or_deleted_and_its_emptied_folder_goes() {
    let project = Project::new();
    project.put("old/a", b"\0a");
    project.put("old/b", b"\0b");
    let patch = "diff --git a/old/a b/a\nsimilarity index 100%\nrename from old/a\nrename to a\n\
                 diff --git a/old/b b/old/b\ndeleted file mode 100644\nindex 1234567..0000000\nBinary files a/old/b and /dev/null differ\n";
    project.patch(patch).ok();
    assert_eq!(project.bytes("a"), b"\0a");
    assert!(!project.exists("old"));
}

fn found(project: &Project) -> String {
    project.call("find_files", serde_json::json!({"pattern": "*"})).ok().to_owned()
}

#[test]
fn ignore_rules_mean_what_they_mean_to_git() {
    let project = Project::new();
    git(&project, &["init", "--quiet"]);
    for name in
        ["a.js", "a.{js,map}", "{", "}", "a1", "ab", "a]", "a[", "a-", "d/a1", "d/e/x", "x y"]
    {
        project.put(name, "");
    }
    for rules in [
        "*.{js,map}",
        "{",
        "\\}",
        "[{}]",
        "a[[:digit:]]",
        "a[![:alpha:]]",
        "a[]]",
        "a[",
        "a[\\b]",
        "a[^]1]",
        "x[[:space:]]y",
        "d/**/x",
        "*\n!*/\n!{",
        "a\\",
        "a[[:graph:]]",
    ] {
        project.put(".gitignore", rules);
        let by_git = git(&project, &["ls-files", "--others", "--exclude-standard"]);
        assert_eq!(found(&project), by_git.trim_end(), "{rules}");
    }
}

#[test]
fn a_gitignore_of_8000_globs_holds_and_one_past_the_limit_is_named() {
    let project = Project::new();
    git(&project, &["init", "--quiet"]);
    let globs: Vec<_> = (0..8000).map(|n| format!("**/made-*-{n}/**/*.[ch]*")).collect();
    project.put(".gitignore", format!("*.log\n{}\n!kept.log\n", globs.join("\n")));
    for name in ["made-x-7999/a.c", "made-x-0/a.h", "made-x-8000/a.c", "a.log", "kept.log"] {
        project.put(name, "");
    }
    assert_eq!(
        found(&project),
        git(&project, &["ls-files", "--others", "--exclude-standard"]).trim_end()
    );

    // The limit falls just after the star.
    project.put(".gitignore", format!("a.log\n{}\n*.o\n", "#".repeat((1 << 20) - 7)));
    let report = found(&project);
    assert!(report.contains("kept.log") && !report.contains("a.log"), "{report}");
    assert!(report.contains("[`.gitignore` is over 1 MiB"), "{report}");
}

#[test]
fn outer_ignore_rules_end_at_a_nested_repository() {
    let project = Project::new();
    project.put(".gitignore", "*.log\n");
    for name in ["a.log", "inner/b.log", "inner/deep/c.log", "inner/deep/d"] {
        project.put(name, "");
    }
    git(&project, &["init", "--quiet"]);
    git(&project, &["init", "--quiet", "inner"]);
    let by_git = git(&project, &["-C", "inner", "ls-files", "--others", "--exclude-standard"]);
    assert_eq!(found(&project).replace("inner/", ""), format!(".gitignore\n{}", by_git.trim_end()));
    let below =
        project.call("find_files", serde_json::json!({"pattern": "*.log", "path": "inner/deep"}));
    assert_eq!(below.ok(), "inner/deep/c.log");
}

#[test]
fn a_walk_shows_the_files_that_git_does_from_any_root_and_for_any_index() {
    let long = format!("top/{}.txt", "n".repeat(200));
    for (format, index) in [("sha1", "2"), ("sha256", "3"), ("sha1", "4")] {
        let project = Project::new();
        git(&project, &["init", "--object-format", format]);
        git(&project, &["config", "core.excludesFile", "../more-rules"]);
        project.put("../more-rules", "*.swp\n");
        project.put(".git/info/exclude", "private\n");
        project.put(".gitignore", "node_modules\n*.log\n/top/vendor\n");
        let tracked = ["top/kept.log", &long, "top/vendor/in/kept", "top/z.log"];
        let others = [
            "top/a",
            "top/a.swp",
            "top/x.log",
            "top/private",
            "top/node_modules/m",
            "top/vendor/in/new",
            "top/vendor/out/new",
            "top/planned.log",
        ];
        for path in tracked.iter().chain(&others) {
            project.put(path, "");
        }
        git(&project, &[&["add", "--force"][..], &tracked].concat());
        if index != "2" {
            git(&project, &["add", "--force", "--intent-to-add", "top/planned.log"]);
        }
        git(&project, &["update-index", "--index-version", index]);

        for root in [
            Project::at(&project.path("top")),
            Project::at(&project.path("top/vendor")),
            project.same_agent(),
        ] {
            let listed = git(&root, &["ls-files", "--cached", "--others", "--exclude-standard"]);
            let mut listed: Vec<_> = listed.lines().collect();
            listed.sort_unstable();
            let found = root.call("find_files", serde_json::json!({"pattern": "*"}));
            assert_eq!(found.ok().lines().collect::<Vec<_>>(), listed);
        }
        // Whoever makes an ignored folder the root wants to work in it.
        let inside = Project::at(&project.path("top/node_modules"));
        assert_eq!(inside.call("find_files", serde_json::json!({"pattern": "*"})).ok(), "m");
    }
}
