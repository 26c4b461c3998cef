//! The real command, killed, failed and signalled at each of its changes to the disk in turn.
//!
//! `interrupt.c` does that from outside, at the system calls, so the product has no switch for it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{fs, process};

use serde_json::json;
use tempfile::TempDir;

use crate::skip;
use crate::support::{Outcome, Project, Snapshot, assert_has, snapshot};

/// One of each kind of step: replace, create in new folders, remove with pruning, move, move with a
/// change, a folder that becomes a file, and a file that becomes a folder.
const PATCH: &str = "\
diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-old a\n+new a\n\
diff --git a/new/deep/b b/new/deep/b\nnew file mode 100644\n--- /dev/null\n+++ b/new/deep/b\n@@ -0,0 +1 @@\n+new b\n\
diff --git a/emptied/c b/emptied/c\ndeleted file mode 100644\n--- a/emptied/c\n+++ /dev/null\n@@ -1 +0,0 @@\n-old c\n\
diff --git a/d b/new/d\nrename from d\nrename to new/d\n\
diff --git a/e b/e2\nrename from e\nrename to e2\n--- a/e\n+++ b/e2\n@@ -1 +1 @@\n-old e\n+new e\n\
diff --git a/f b/f\nnew file mode 100644\n--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+new f\n\
diff --git a/f/in/g b/f/in/g\ndeleted file mode 100644\n--- a/f/in/g\n+++ /dev/null\n@@ -1 +0,0 @@\n-old g\n\
diff --git a/h b/h\ndeleted file mode 100644\n--- a/h\n+++ /dev/null\n@@ -1 +0,0 @@\n-old h\n\
diff --git a/h/i b/h/i\nnew file mode 100644\n--- /dev/null\n+++ b/h/i\n@@ -0,0 +1 @@\n+new i\n";

const NOT_REACHED: i32 = 100;
const UNSUPPORTED: i32 = 101;

static INTERRUPT: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("interrupt");
    let built = program.with_extension(process::id().to_string());
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fs/interrupt.c");
    assert!(
        Command::new("cc").args([source, "-pthread", "-o"]).arg(&built).status().unwrap().success()
    );
    fs::rename(built, &program).unwrap();
    let probe = Command::new(&program).args(["kill", "1", "full", "/bin/true"]).status().unwrap();
    (probe.code() != Some(UNSUPPORTED)).then_some(program)
});

fn is_supported() -> bool {
    skip::requires("a kernel that can intercept system calls", INTERRUPT.is_some())
}

struct Run {
    code: i32,
    stdout: String,
    /// Each change to the disk, as `call path`.
    changes: Vec<String>,
}

/// A root in its state before the patch.
struct Tree(Project);

impl Tree {
    fn new() -> Self {
        let project = Project::with(|builder| builder.shell(tool_std::ShellMode::Off));
        for path in ["a", "emptied/c", "d", "e", "f/in/g", "h"] {
            project.put(path, format!("old {}\n", &path[path.len() - 1..]));
        }
        project.set_mode("a", 0o750);
        project.set_mode("f/in", 0o700);
        Self(project)
    }

    fn old_and_new() -> [Snapshot; 2] {
        let Self(project) = Self::new();
        let old = project.snapshot();
        project.patch(PATCH).ok();
        [old, project.snapshot()]
    }

    /// `None` if the command ended before that change.
    fn interrupt(&self, action: &str, at: usize, disk: &str, arguments: &[&str]) -> Option<Run> {
        let output = Command::new(INTERRUPT.as_ref().unwrap())
            .args([action, &at.to_string(), disk, env!("CARGO_BIN_EXE_tool-std"), "--shell", "off"])
            .args(arguments)
            .env("XDG_STATE_HOME", self.0.path("../state-home"))
            .current_dir(self.0.toolbox.root())
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        let run = Run {
            code: output.status.code().unwrap(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            changes: stderr
                .lines()
                .filter_map(|line| Some(line.strip_prefix("@ ")?.to_owned()))
                .collect(),
        };
        (run.code != NOT_REACHED).then_some(run)
    }

    fn patch(&self, action: &str, at: usize, disk: &str) -> Option<Run> {
        self.interrupt(
            action,
            at,
            disk,
            &["call", "apply_patch", &json!({"patch": PATCH}).to_string()],
        )
    }

    /// A toolbox with the command's state directory.
    fn reopen(&self) -> Project {
        let state = self.0.path("../state-home/tool-std");
        self.0.reopen(|builder| builder.shell(tool_std::ShellMode::Off).state_dir(state))
    }

    /// Opens a toolbox on the root, and returns what that tells the host.
    fn recover(&self) -> String {
        self.reopen().toolbox.warnings().join("\n")
    }

    fn snapshot(&self) -> Snapshot {
        self.0.snapshot()
    }
}

/// Interrupts the patch at each change in turn, and gives each outcome to `check`.
fn at_each_change(action: &str, disk: &str, mut check: impl FnMut(&Tree, &Run)) {
    for at in 1.. {
        let tree = Tree::new();
        let Some(run) = tree.patch(action, at, disk) else {
            return assert!(at > 50, "only {at} changes were seen");
        };
        eprintln!("{action} at change {at}: {:?}", run.changes.get(at - 1));
        check(&tree, &run);
    }
}

/// The changes of the patch when nothing goes wrong, and the number of the journal's last line.
fn undisturbed() -> (Vec<String>, usize) {
    let changes = Tree::new().patch("none", 0, "full").unwrap().changes;
    let last_line = changes
        .iter()
        .rposition(|change| change.starts_with("write ") && change.ends_with(".tool-journal"))
        .unwrap()
        + 1;
    (changes, last_line)
}

fn a_kill_is_recovered(disk: &str) {
    let ([old, new], mut outcomes) = (Tree::old_and_new(), Vec::new());
    at_each_change("kill", disk, |tree, _| {
        let had_journal = tree.0.exists(".tool-journal");
        assert_eq!(tree.recover().contains("was interrupted"), had_journal);
        let now = tree.snapshot();
        assert!(now == old || now == new, "{:?}", now.keys());
        outcomes.push(now == new);
    });
    // There is one point of no return.
    outcomes.dedup();
    assert_eq!(outcomes, [false, true]);
}

#[test]
fn after_a_kill_at_any_step_the_next_toolbox_makes_it_all_old_or_all_new() {
    is_supported().then(|| a_kill_is_recovered("full"));
}

#[test]
fn that_holds_on_a_disk_without_hard_links() {
    is_supported().then(|| a_kill_is_recovered("no-links"));
}

#[test]
fn that_holds_on_a_disk_whose_rename_always_replaces() {
    is_supported().then(|| a_kill_is_recovered("no-flags"));
}

#[test]
fn a_folder_moves_on_a_disk_whose_rename_always_replaces() {
    if !is_supported() {
        return;
    }
    let tree = Tree::new();
    let move_to = |to: &str| {
        let arguments = json!({"from": "f", "to": to}).to_string();
        tree.interrupt("none", 0, "no-flags", &["call", "move_file", &arguments]).unwrap()
    };
    fs::create_dir(tree.0.path("empty")).unwrap();
    assert_has(move_to("empty").stdout, "already_exists");

    let moved = move_to("moved");
    assert_eq!(moved.code, 0, "{}", moved.stdout);
    assert_eq!((tree.0.text("moved/in/g").as_str(), tree.0.exists("f")), ("old g\n", false));
}

#[test]
fn a_failure_at_any_step_is_reported_as_it_is() {
    if !is_supported() {
        return;
    }
    let [old, new] = Tree::old_and_new();
    at_each_change("fail", "full", |tree, run| {
        if run.code == 0 {
            tree.recover();
            assert_eq!(tree.snapshot(), new);
        } else {
            assert_has(&run.stdout, "Nothing was changed");
            assert_eq!(tree.snapshot(), old);
        }
    });
}

#[test]
fn a_disk_that_breaks_at_any_step_is_recovered_once_it_works_again() {
    if !is_supported() {
        return;
    }
    let [old, new] = Tree::old_and_new();
    at_each_change("break", "full", |tree, run| {
        tree.recover();
        assert_eq!(&tree.snapshot(), if run.code == 0 { &new } else { &old }, "{}", run.stdout);
    });
}

#[test]
fn a_signal_at_any_step_finishes_or_reverses_the_change_and_leaves_no_litter() {
    if !is_supported() {
        return;
    }
    let [old, new] = Tree::old_and_new();
    at_each_change("term", "full", |tree, run| {
        let now = tree.snapshot();
        assert!(now == new || (now == old && run.code == 1), "{}: {:?}", run.code, now.keys());
    });
}

#[test]
fn a_recovery_that_is_killed_or_fails_at_any_step_is_made_again() {
    if !is_supported() {
        return;
    }
    let ([old, new], (_, last_line)) = (Tree::old_and_new(), undisturbed());
    for (killed_at, expected) in [(last_line, &old), (last_line + 1, &new)] {
        for action in ["kill", "break"] {
            for at in 1.. {
                let tree = Tree::new();
                tree.patch("kill", killed_at, "full").unwrap();
                let run = tree.interrupt(action, at, "full", &["--tools", "think", "list"]);
                let report = tree.recover();
                assert!(!report.contains("has changed since"), "{action} at {at}: {report}");
                assert_eq!(&tree.snapshot(), expected, "{action} at {at}");
                if run.is_none() {
                    assert!(at > 5);
                    break;
                }
            }
        }
    }
}

#[test]
fn everything_is_synced_before_what_depends_on_it() {
    if !is_supported() {
        return;
    }
    let (changes, last_line) = undisturbed();
    let is = |call: &str, end: &str| {
        let (call, end) = (call.to_owned(), end.to_owned());
        move |change: &String| change.starts_with(&call) && change.ends_with(&end)
    };
    // Before the steps, the only renames are those that ask whether two folders share a mount.
    let steps_written =
        changes[..last_line - 1].iter().rposition(is("write", ".tool-journal")).unwrap();
    let (before, steps, after) = (
        &changes[..steps_written],
        &changes[steps_written + 1..last_line - 1],
        &changes[last_line..],
    );
    for (index, written) in before
        .iter()
        .enumerate()
        .filter_map(|(index, change)| Some((index, change.strip_prefix("write ")?)))
        .filter(|(_, written)| !written.contains("/state-home/"))
    {
        assert!(before[index..].iter().any(is("fsync", written)), "{written}");
    }
    assert!(before.last().unwrap().starts_with("fsync") && before.iter().any(is("linkat", "")));
    assert!(is("fsync", ".tool-journal")(&steps[0]) && is("fsync", ".tool-journal")(&after[0]));
    let last_rename = steps.iter().rposition(is("rename", "")).unwrap();
    for folder in ["/root", "/new", "/new/deep", "/h"] {
        assert!(steps[last_rename..].iter().any(is("fsync", folder)), "{folder}");
    }
}

#[test]
fn a_recovery_never_overwrites_what_someone_changed_in_between() {
    if !is_supported() {
        return;
    }
    let (tree, (_, last_line)) = (Tree::new(), undisturbed());
    tree.patch("kill", last_line, "full").unwrap();
    let theirs = ["a", "emptied/c", "new/deep/b", "new/d"];
    for path in theirs {
        tree.0.put(path, "theirs");
    }
    let report = tree.recover();
    for path in theirs {
        assert_eq!(tree.0.text(path), "theirs");
        assert_has(&report, &format!("`{path}` has changed since"));
    }
    assert_has(&report, "its earlier content is in `a.orig`");
    let texts = ["a.orig", "emptied/c.orig", "e", "f/in/g", "h"].map(|path| tree.0.text(path));
    assert_eq!(texts, ["old a\n", "old c\n", "old e\n", "old g\n", "old h\n"]);
    assert!(tree.snapshot().keys().all(|path| !path.to_string_lossy().contains(".tool-")));
}

#[test]
fn a_toolbox_that_is_running_recovers_before_its_next_change() {
    if !is_supported() {
        return;
    }
    let (tree, (_, last_line)) = (Tree::new(), undisturbed());
    tree.patch("kill", last_line, "full").unwrap();
    assert_has(tree.0.patch(PATCH).json()["note"].to_string(), "It is taken back");
    assert_eq!(tree.snapshot(), Tree::old_and_new()[1]);
}

#[test]
fn after_a_kill_at_any_step_of_a_patch_the_history_agrees_with_the_tree() {
    if !is_supported() {
        return;
    }
    let [old, new] = Tree::old_and_new();
    at_each_change("kill", "full", |tree, _| {
        let next = tree.reopen();
        assert_eq!(tree.snapshot() == new, !next.undo_last().is_error());
        assert_eq!(tree.snapshot(), old);
    });
}

#[test]
fn a_kill_at_any_step_is_recovered_below_a_root_that_cannot_be_written() {
    if !is_supported() {
        return;
    }
    let patch = "*** Begin Patch\n*** Update File: f/in/g\n+new g\n*** Delete File: emptied/c\n*** End Patch";
    let (patch, mut outcomes) = (json!({"patch": patch}).to_string(), Vec::new());
    for at in 1.. {
        let tree = Tree::new();
        tree.0.set_mode("", 0o555);
        let old = tree.snapshot();
        let run = tree.interrupt("kill", at, "full", &["call", "apply_patch", &patch]);
        assert!(!tree.0.exists(".tool-journal"));
        let undo = tree.interrupt("none", 0, "full", &["call", "undo_change"]).unwrap();
        tree.0.set_mode("", 0o755);
        assert_eq!(tree.snapshot(), old, "at {at}: {}", undo.stdout);
        outcomes.push(undo.code == 0);
        if run.is_none() {
            break;
        }
    }
    outcomes.dedup();
    assert_eq!(outcomes, [false, true]);
}

#[test]
fn a_kill_at_any_step_of_a_swap_leaves_it_made_or_not_and_the_history_knows_which() {
    if !is_supported() {
        return;
    }
    let moves = [("d", "t"), ("e", "d"), ("t", "e")]
        .map(|(from, to)| format!("*** Update File: {from}\n*** Move to: {to}\n"));
    let swap =
        json!({"patch": format!("*** Begin Patch\n{}*** End Patch", moves.concat())}).to_string();
    for at in 1.. {
        let tree = Tree::new();
        let old = tree.snapshot();
        let run = tree.interrupt("kill", at, "full", &["call", "apply_patch", &swap]);
        let next = tree.reopen();
        assert_eq!(next.text("d") == "old e\n", !next.undo_last().is_error());
        assert_eq!(tree.snapshot(), old);
        if run.is_none() {
            return assert!(at > 10);
        }
    }
}

#[test]
fn a_kill_at_any_step_of_a_write_or_its_undo_leaves_the_file_and_the_history_usable() {
    if !is_supported() {
        return;
    }
    let write = json!({"path": "a", "content": "new"}).to_string();
    for killed in [["write_file", &write], ["undo_change", "{}"]] {
        for at in 1.. {
            let (tree, state) = (Tree::new(), TempDir::new().unwrap());
            let open = || {
                tree.0.reopen(|builder| {
                    builder.shell(tool_std::ShellMode::Off).state_dir(state.path())
                })
            };
            let (old, first) = (tree.snapshot(), open());
            first.read("a").ok();
            if killed[0] == "undo_change" {
                first.write("a", "new").ok();
            }
            let arguments =
                [["--state-dir", state.path().to_str().unwrap(), "call"].as_slice(), &killed]
                    .concat();
            let run = tree.interrupt("kill", at, "full", &arguments);

            let next = open();
            let undone = next.undo_last();
            assert!(
                undone.error().is_none_or(|error| error.code() == "not_found"),
                "{}",
                undone.text()
            );
            assert_eq!(snapshot(next.toolbox.root()), old, "{} at {at}", killed[0]);
            if run.is_none() {
                assert!(at > 8);
                break;
            }
        }
    }
}
