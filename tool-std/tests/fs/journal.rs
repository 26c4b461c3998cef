//! Journals that these tools did not just write: a stored one, a newer one, and a stranger's.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::support::{Outcome, Project, assert_has, version_in};

const JOURNAL: &str = ".tool-journal";
const VERSION_1: &str = include_str!("fixtures/journal-1.jsonl");
const TWO_FILES: &str =
    "*** Begin Patch\n*** Add File: one\n+1\n*** Add File: two\n+2\n*** End Patch";

fn temporary(number: usize) -> String {
    format!(".tool-0123456789abcdef-{number}.tmp")
}

/// The tree in which every step of the fixture has been taken.
fn after_the_steps(journal: &str) -> Project {
    let project = Project::new();
    project.put(JOURNAL, journal);
    project.put("replaced", "new\n");
    project.put(&temporary(2), "old\n");
    project.put(&format!("emptied/{}", temporary(3)), "removed\n");
    project.put("made/created", "new\n");
    project.put("made/moved", "moved\n");
    let moved = File::open(project.path("made/moved")).unwrap();
    moved.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_001)).unwrap();
    project
}

fn paths(project: &Project) -> Vec<String> {
    project.snapshot().keys().map(|path| path.display().to_string()).collect()
}

fn warnings(project: &Project) -> String {
    project.reopen(|builder| builder).toolbox.warnings().join("\n")
}

#[test]
fn a_journal_of_version_1_is_taken_back() {
    for torn_line in ["", r#"{"end":"ne"#, "\0\0\0\0"] {
        let project = after_the_steps(&format!("{VERSION_1}{torn_line}"));
        assert_has(warnings(&project), "It is taken back");
        assert_eq!(paths(&project), ["emptied", "emptied/removed", "folder", "moved", "replaced"]);
        let texts = ["emptied/removed", "moved", "replaced"].map(|path| project.text(path));
        assert_eq!(texts, ["removed\n", "moved\n", "old\n"]);
    }
}

#[test]
fn a_journal_of_version_1_that_has_its_end_is_completed() {
    let project = after_the_steps(&format!("{VERSION_1}{}\n", json!({"end": "new"})));
    assert_has(warnings(&project), "It is complete");
    assert_eq!(paths(&project), ["made", "made/created", "made/moved", "replaced"]);
    assert_eq!(project.text("replaced"), "new\n");
}

#[test]
fn a_journal_of_version_2_puts_traded_names_and_a_write_in_place_back() {
    let project = Project::new();
    for (path, text) in [
        ("a", "was b"),
        (&temporary(1), "was a"),
        ("mounted", "neld\n"),
        (&temporary(3), "new"),
        (&temporary(4), "oold\n"),
    ] {
        project.put(path, text);
    }
    project.put(JOURNAL, "");
    let [journal, moved] = [JOURNAL, "a"].map(|path| project.path(path).metadata().unwrap());
    let created =
        journal.created().map(|time| time.duration_since(SystemTime::UNIX_EPOCH).unwrap());
    let identity = format!("{}:{}", journal.ino(), created.unwrap_or_default().as_nanos());
    let stored = include_str!("fixtures/journal-2.jsonl");
    // The identity goes in last, since its digits may include the other placeholder.
    project.put(
        JOURNAL,
        stored.replace("1002", &moved.ino().to_string()).replace("1234:0", &identity),
    );

    assert_has(warnings(&project), "It is taken back,");
    assert_eq!(paths(&project), ["a", "b", "mounted"]);
    assert_eq!(["a", "b", "mounted"].map(|path| project.text(path)), ["was a", "was b", "oold\n"]);
}

#[test]
fn files_whose_earlier_content_was_cleaned_away_are_named() {
    let project = after_the_steps(VERSION_1);
    for litter in [temporary(2), format!("emptied/{}", temporary(3))] {
        std::fs::remove_file(project.path(&litter)).unwrap();
    }
    let report = warnings(&project);
    for part in
        ["only in part", "`replaced` cannot be put back", "`emptied/removed` cannot be put back"]
    {
        assert_has(&report, part);
    }
}

#[test]
fn a_call_that_recovers_a_change_and_then_fails_still_reports_the_recovery() {
    let project = after_the_steps(VERSION_1);
    assert_has(project.remove("made/created").fails("not_found"), "It is taken back");
}

#[test]
fn a_newer_or_damaged_journal_is_left_untouched_and_holds_up_only_changes_that_need_one() {
    for (journal, cause) in [
        (VERSION_1.replacen(r#""version":1"#, r#""version":3"#, 1), "has version 3"),
        (VERSION_1.replacen("make_folder", "explode", 1), "damaged"),
        ("my notes".to_owned(), "not a journal"),
    ] {
        let project = after_the_steps(&journal);
        let before = project.snapshot();
        assert_has(warnings(&project), cause);
        assert_has(project.patch(TWO_FILES).fails("write_error"), JOURNAL);
        assert_eq!(project.snapshot(), before);
        project.write("one", "1").ok();
        assert_eq!(project.text(JOURNAL), journal);
    }
}

#[test]
fn a_strangers_journal_does_nothing_that_a_patch_could_not() {
    let project = Project::new();
    for path in ["../outside/file", "../added/file", ".git/config", "locked", "precious"] {
        project.put(path, "kept\n");
    }
    project.put(&format!("../outside/{}", temporary(1)), "kept\n");
    project.set_mode("locked", 0o444);
    project.link("out", "../outside");
    project.link("git", ".git");
    let version = version_in(project.read("precious").ok()).to_owned();
    let absolute = |path| project.path(path).parent().unwrap().canonicalize().unwrap().join("file");

    let plant = |path: Value| json!({"step": {"remove": {"path": path, "old": temporary(1)}}});
    let take = |path: Value| json!({"step": {"create": {"path": path, "new": temporary(2), "version": version}}});
    let outside =
        ["../outside/file", "out/file", ".git/config", "git/config", "locked"].map(Value::from);
    let mut lines: Vec<_> = outside.into_iter().map(take).collect();
    lines.extend(
        [".git/hook", ".GIT/hook", "git/hook", ".mcp.json", "out/new", "../new"]
            .map(Value::from)
            .map(plant),
    );
    lines.extend([
        take(json!(absolute("../outside/file"))),
        take(json!(absolute("../added/file"))),
        json!({"step": {"create": {"path": "precious", "new": temporary(2), "version": "0000000000000000"}}}),
        json!({"step": {"remove": {"path": "stolen", "old": "precious"}}}),
        json!({"step": {"move": {"from": "stolen", "path": "precious", "stamp": "0000000000000000"}}}),
        json!({"step": {"set_mode": {"path": "out", "from": 0, "to": 0o755}}}),
        json!({"litter": "out"}),
        json!({"litter": "../outside"}),
    ]);
    let everything = || crate::support::snapshot(&project.path(".."));
    let before = everything();
    for line in lines {
        project.put(
            JOURNAL,
            format!("{}\n{line}\n", json!({"version": 1, "id": "0123456789abcdef", "file": "1:1"})),
        );
        project.put(&temporary(1), "planted\n");
        let opened = project
            .reopen(|builder| builder.add_root(project.path("../added")).allow_git_changes(true));
        assert_has(opened.toolbox.warnings().join("\n"), "interrupted");
        for own in [JOURNAL.to_owned(), temporary(1), temporary(1).replace(".tmp", ".orig")] {
            let _gone = std::fs::remove_file(project.path(&own));
        }
        assert_eq!(everything(), before, "{line}");
    }
}

#[test]
fn a_journal_that_is_a_link_is_not_followed_and_no_tool_writes_one() {
    let project = Project::new();
    assert_has(project.write(JOURNAL, "{}").fails("write_error"), "keep for themselves");
    project.put("target", VERSION_1);
    project.link(JOURNAL, "target");
    assert_has(warnings(&project), "not a journal");
    assert_eq!(project.text("target"), VERSION_1);
}
