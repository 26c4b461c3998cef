//! Failures and limits that affect a whole process. Each runs this test binary again as a child.

use std::env;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, setrlimit};
use serde_json::json;
use tool_core::Context;

use crate::skip;
use crate::support::{Outcome, Project, assert_has};
use crate::user::made_up_home;

const CHILD_ROOT: &str = "FILE_TOOLS_TEST_ROOT";

/// In the child, the project that the parent prepared.
fn as_child() -> Option<Project> {
    env::var_os(CHILD_ROOT).map(|root| Project::at(Path::new(&root)))
}

/// A command that runs the current test alone.
fn child(project: &Project) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args(["--exact", thread::current().name().unwrap()])
        .env(CHILD_ROOT, project.toolbox.root());
    command
}

fn run_child(project: &Project) {
    run(&mut child(project));
}

fn run(child: &mut Command) {
    let output = child.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("1 passed"), "{}\n{report}", output.status);
}

#[test]
fn a_file_size_limit_fails_the_write_or_the_whole_patch_and_loses_nothing() {
    if let Some(project) = as_child() {
        setrlimit(Resource::Fsize, Rlimit { current: Some(4096), maximum: Some(4096) }).unwrap();
        let large = "x".repeat(10_000);
        project.read("a").ok();
        assert_has(project.write("a", &large).fails("write_error"), "File too large");
        project.edit("a", "old", &large).fails("write_error");
        project
            .call(
                "write_file",
                json!({"path": "new/file", "content": large, "create_parents": true}),
            )
            .fails("write_error");
        let patch = "*** Begin Patch\n*** Update File: a\n-old\n+new\n*** Delete File: b\n*** Add File: c/d\n+new\n*** Update File: z\n-old\n";
        assert_has(
            project.patch(&format!("{patch}+{large}\n*** End Patch")).fails("write_error"),
            "`z`",
        );
        return;
    }
    let project = Project::new();
    for name in ["a", "b", "z"] {
        project.put(name, "old\n");
    }
    let before = project.snapshot();
    run_child(&project);
    assert_eq!(project.snapshot(), before);
}

#[cfg(target_os = "linux")]
#[test]
fn a_disk_that_fills_up_in_the_middle_of_a_write_loses_nothing() {
    if let Some(project) = as_child() {
        let large = "x".repeat(1 << 20);
        project.put("a", "old\n");
        project.put_and_read("z", "old\n");
        let before = project.snapshot();
        assert_has(project.write("z", &large).fails("write_error"), "Free some space");
        let patch = "*** Begin Patch\n*** Update File: a\n-old\n+new\n*** Update File: z\n-old\n";
        project.patch(&format!("{patch}+{large}\n*** End Patch")).fails("write_error");
        assert_eq!(project.snapshot(), before);
        project.write("z", "the space is free again").ok();
        return;
    }
    let project = Project::new();
    run_child_after_mounting(&project, "-t tmpfs -o size=512k tmpfs .");
}

/// The mount, whose paths start from the root, exists only in the child's namespace.
#[cfg(target_os = "linux")]
fn run_child_after_mounting(project: &Project, mount: &str) {
    let in_namespace = || {
        let mut command = Command::new("unshare");
        let script = format!(r#"(cd "${CHILD_ROOT}" && mount {mount}) && "$@""#);
        command.args(["--map-root-user", "--mount", "sh", "-c", &script, "sh"]);
        command.env(CHILD_ROOT, project.toolbox.root());
        command
    };
    let can_mount = in_namespace().arg("true").output().is_ok_and(|output| output.status.success());
    if !skip::requires("mounts in a user namespace", can_mount) {
        return;
    }
    let test = child(project);
    run(in_namespace().arg(test.get_program()).args(test.get_args()));
}

/// A second mount gives a file two paths, just as a disk that ignores case does.
#[cfg(target_os = "linux")]
#[test]
fn one_file_under_two_paths_gets_both_edits_of_a_patch() {
    if let Some(project) = as_child() {
        project.patch("*** Begin Patch\n*** Update File: A/f\n-1\n+one\n*** Update File: a/f\n-2\n+two\n*** End Patch").ok();
        assert_eq!(project.text("a/f"), "one\ntwo\n");
        // No rename crosses from one mount to another, even on one disk.
        project
            .patch("*** Begin Patch\n*** Update File: a/f\n*** Move to: moved\n*** End Patch")
            .ok();
        assert_eq!((project.text("moved").as_str(), project.exists("A/f")), ("one\ntwo\n", false));
        return;
    }
    let project = Project::new();
    project.put("A/f", "1\n2\n");
    fs::create_dir(project.path("a")).unwrap();
    run_child_after_mounting(&project, "--bind A a");
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_is_a_mount_point_is_edited_in_place() {
    if let Some(project) = as_child() {
        project.read("mounted").ok();
        project.edit("mounted", "a long old line", "new").ok();
        assert_eq!(project.text("../source"), "new\n");
        let patch = "*** Begin Patch\n*** Update File: mounted\n-new\n+newer\n*** Add File: other\n*** End Patch";
        project.patch(patch).ok();
        assert_eq!(project.text("../source"), "newer\n");
        project.undo_last().ok();
        project.undo_last().ok();
        assert_eq!(
            (project.text("../source").as_str(), project.snapshot().len()),
            ("a long old line\n", 1)
        );
        return;
    }
    let project = Project::new();
    project.put("../source", "a long old line\n");
    project.put("mounted", "");
    run_child_after_mounting(&project, "--bind ../source mounted");
}

#[test]
fn a_patch_whose_last_step_fails_puts_the_earlier_files_back() {
    let project = Project::new();
    project.put("a", "old\n");
    project.put("b/gone", "old\n");
    project.put("b/stays", "");
    project.set_mode("a", 0o750);
    let before = project.snapshot();
    // Only the last rename can find that the folder `b` has not become empty.
    let patch = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-old\n+new\n\
                 diff --git a/added/file b/added/file\nnew file mode 100644\n\
                 diff --git a/b b/b\nnew file mode 100644\n\
                 diff --git a/b/gone b/b/gone\ndeleted file mode 100644\n";
    assert_has(project.patch(patch).fails("already_exists"), "Nothing was changed");
    assert_eq!(project.snapshot(), before);
    project.undo("a").fails("not_found");
}

#[test]
fn a_folder_that_cannot_be_written_is_a_write_error_that_changes_nothing() {
    if made_up_home(&[]).is_none() {
        return;
    }
    let project = Project::new();
    project.put("a", "old\n");
    project.put("locked/b", "old\n");
    project.set_mode("locked", 0o555);
    let before = project.snapshot();
    project.write("locked/new", "").fails("write_error");
    project.patch("*** Begin Patch\n*** Update File: a\n-old\n+new\n*** Delete File: locked/b\n*** End Patch").fails("write_error");
    assert_eq!(project.snapshot(), before);
    project.set_mode("locked", 0o755);
}

#[test]
fn a_call_cancelled_while_it_waits_for_its_turn_changes_nothing() {
    let project = Project::new();
    let lock = File::open(project.toolbox.root()).unwrap();
    lock.lock().unwrap();
    let cancel_after = |wait| {
        let cx = Context::new();
        thread::scope(|scope| {
            let call = scope.spawn(|| {
                project.call_with("write_file", &json!({"path": "late", "content": ""}), &cx)
            });
            thread::sleep(Duration::from_millis(wait));
            cx.cancel();
            call.join().unwrap().fails("cancelled").contains("`flock` on the root")
        })
    };
    // On a busy machine, the call may not have come to the lock yet.
    assert!([50, 500, 5000].into_iter().any(cancel_after));
    lock.unlock().unwrap();
    project.write("next", "").ok();
    assert!(!project.exists("late"));
}

#[test]
fn a_patch_cancelled_at_any_moment_lands_whole_or_not_at_all() {
    let sections: Vec<_> = (0..20).map(|n| format!("*** Add File: {n}\n+text\n")).collect();
    let arguments =
        json!({"patch": format!("*** Begin Patch\n{}*** End Patch", sections.concat())});
    for files_seen in [1, 10, 20] {
        let (project, cx) = (Project::new(), Context::new());
        let result = thread::scope(|scope| {
            let call = scope.spawn(|| project.call_with("apply_patch", &arguments, &cx));
            while !call.is_finished()
                && fs::read_dir(project.toolbox.root()).unwrap().count() < files_seen
            {
                thread::yield_now();
            }
            cx.cancel();
            call.join().unwrap()
        });
        // The next change waits until the cancelled one has wound up.
        project.remove("missing").fails("not_found");
        let files = project.snapshot().len();
        assert!(
            files == 20 || (files == 0 && result.is_error()),
            "{files} files after {}",
            result.text()
        );
    }
}

#[cfg(target_os = "linux")]
fn peak_kib() -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

#[cfg(target_os = "linux")]
#[test]
fn a_patch_takes_memory_for_one_file_at_a_time_and_none_for_what_it_deletes_or_moves() {
    const MIB: usize = 1 << 20;
    if let Some(project) = as_child() {
        let project = project.reopen(|builder| builder.max_undo_bytes(MIB));
        let sections: Vec<_> = (0..12)
            .map(|n| format!("*** Delete File: d{n}\n*** Update File: m{n}\n*** Move to: to{n}\n*** Update File: e{n}\n-top\n+TOP\n"))
            .collect();
        project.read("missing").fails("not_found");
        let before = peak_kib();
        project.patch(&format!("*** Begin Patch\n{}*** End Patch", sections.concat())).ok();
        assert!(peak_kib() - before < 16 * 1024, "from {before} to {} KiB", peak_kib());
        return;
    }
    let project = Project::new();
    for number in 0..12 {
        project.put(&format!("e{number}"), format!("top\n{}\n", "x".repeat(2 * MIB)));
        for name in ["d", "m"] {
            File::create(project.path(&format!("{name}{number}")))
                .unwrap()
                .set_len(20 * MIB as u64)
                .unwrap();
        }
    }
    run_child(&project);
}

#[cfg(target_os = "linux")]
#[test]
fn a_miss_in_a_file_of_short_lines_takes_memory_near_its_size() {
    const KIB: usize = 4096;
    if let Some(project) = as_child() {
        project.read("f").ok();
        let before = peak_kib();
        project.edit("f", "absent\nlines", "x").fails("no_match");
        let patch = "*** Begin Patch\n*** Update File: f\n-absent\n-lines\n+x\n*** End Patch";
        project.patch(patch).fails("no_match");
        assert!(peak_kib() - before < 5 * KIB, "from {before} to {} KiB", peak_kib());
        return;
    }
    let project = Project::new();
    project.put("f", "a line.\n".repeat(KIB * 128));
    run_child(&project);
}

#[cfg(target_os = "linux")]
#[test]
fn reading_a_200_mb_file_takes_no_memory_to_speak_of() {
    if let Some(project) = as_child() {
        project.read("missing").fails("not_found");
        let before = peak_kib();
        assert_has(
            project.call("read_file", json!({"path": "huge", "limit": 10})).ok(),
            "[Lines 1-10 of 10001;",
        );
        assert!(peak_kib() - before < 4096, "from {before} to {} KiB", peak_kib());
        return;
    }
    let project = Project::new();
    let mut huge = File::create(project.path("huge")).unwrap();
    huge.write_all("text\n".repeat(10_000).as_bytes()).unwrap();
    huge.set_len(200_000_000).unwrap();
    run_child(&project);
}
