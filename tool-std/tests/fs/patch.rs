//! Unified diffs as models and `diff` write them. Those by git are in `git`.

use serde_json::json;

use crate::support::{Outcome, Project, assert_has};

#[track_caller]
pub fn check(file: &str, patch: &str, expected: &str) {
    let project = Project::new();
    project.put("f", file);
    project.patch(patch).ok();
    assert_eq!(project.text("f"), expected);
}

#[track_caller]
pub fn refused(file: &str, patch: &str, code: &str) -> String {
    let project = Project::new();
    project.put("f", file);
    let before = project.snapshot();
    let message = project.patch(patch).fails(code).to_owned();
    assert_eq!(project.snapshot(), before);
    message
}

/// The note on a patch that lands, or nothing.
#[track_caller]
pub fn note(file: &str, patch: &str) -> String {
    let project = Project::new();
    project.put("f", file);
    project.patch(patch).json()["note"].as_str().unwrap_or_default().to_owned()
}

fn diff(hunks: &str) -> String {
    format!("--- a/f\n+++ b/f\n{hunks}")
}

#[test]
fn wrong_numbers_and_counts_are_tolerated_where_the_context_is_unique() {
    for header in [
        "@@ -2,2 +2,2 @@",
        "@@ -70,9 +1,1 @@ fn main",
        "@@ -1 +1 @@",
        "@@",
        "@@ ... @@",
        "@@ -99999999999999999999999,1 +1 @@",
    ] {
        check("a\nb\nc\n", &diff(&format!("{header}\n b\n-c\n+C\n")), "a\nb\nC\n");
    }
}

#[test]
fn a_right_number_chooses_among_equal_places_and_a_wrong_one_does_not() {
    check("x\ny\nx\n", &diff("@@ -3 +3 @@\n-x\n+z\n"), "x\ny\nz\n");
    assert_has(
        refused("x\ny\nx\n", &diff("@@ -2 +2 @@\n-x\n+z\n"), "ambiguous_match"),
        "lines 1, 3 ",
    );
}

#[test]
fn hunks_may_share_context_and_come_in_any_order_but_not_collide() {
    check("a\nb\nc\n", &diff("@@\n b\n-c\n+C\n@@\n-a\n+A\n b\n"), "A\nb\nC\n");
    refused("a\nb\n", &diff("@@\n-a\n+1\n@@\n-a\n-b\n+2\n"), "invalid_input");
}

#[test]
fn lines_without_context_need_a_line_number() {
    check("a\r\nb\r\n", &diff("@@ -1,0 +2 @@\n+x\n"), "a\r\nx\r\nb\r\n");
    refused("a\n", &diff("@@ -9,0 +10 @@\n+x\n"), "no_match");
    refused("a\n", &diff("@@\n+x\n"), "no_match");
}

#[test]
fn only_a_mark_changes_the_final_newline() {
    check("a\n", &diff("@@ -1 +1 @@\n-a\n+a\n\\ No newline at end of file\n"), "a");
    check("a", &diff("@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n"), "a\n");
    check("a\nb", &diff("@@ -2 +2,2 @@\n b\n+c\n"), "a\nb\nc");
    check("a\n", &diff("@@ -1 +1 @@\n-a\n+b"), "b\n");
    check("a\n", &diff("@@ -1,2 +1,2 @@\n-a\n+b\n\n\\ No newline at end of file\n"), "b");
}

#[test]
fn a_plain_diff_fits_a_file_with_crlf_or_a_bom() {
    check("\u{FEFF}a\r\nb\r\n", &diff("@@ -1,2 +1,2 @@\n-a\n+A\n b\n"), "\u{FEFF}A\r\nb\r\n");
}

#[test]
fn file_names_are_read_as_diff_and_models_write_them() {
    let stamp = "\t2020-01-01 00:00:00.000000000 +0000";
    for (old, new) in [
        ("f", "f"),
        ("f.orig", "f"),
        ("old/f", "new/f"),
        (&format!("a/f{stamp}"), &format!("b/f{stamp}")),
    ] {
        check("a\n", &format!("--- {old}\n+++ {new}\n@@ -1 +1 @@\n-a\n+b\n"), "b\n");
    }
    check(
        "a\n",
        &format!("Here it is:\n```diff\n{}\n```\nDone.\n", diff("@@ -1 +1 @@\n-a\n+b\n")),
        "b\n",
    );
}

#[test]
fn counts_that_are_too_large_do_not_swallow_the_next_file() {
    let project = Project::new();
    project.put("f", "a\n");
    let result = project.patch(
        &(diff("@@ -1,2 +1,2 @@\n-a\n+b\n") + "--- /dev/null\n+++ b/new/g\n@@ -0,0 +1 @@\n+c\n"),
    );
    assert_eq!(
        result.json(),
        json!({"added": ["new/g"], "changed": ["f"], "moved": [], "deleted": []})
    );
    assert_eq!((project.text("f"), project.text("new/g")), ("b\n".into(), "c\n".into()));
}

#[test]
fn a_broken_hunk_is_refused_rather_than_applied_in_part() {
    assert_has(
        refused("a\nb\nc\n", &diff("@@\n-a\n+A\nb\n-c\n+C\n"), "invalid_input"),
        "Line 6 of the patch, `b`",
    );
    refused("a\n", "@@ -1 +1 @@\n-a\n+b\n", "invalid_input");
    refused("a\n", "please change a to b", "invalid_input");
    refused("a\n", "", "invalid_input");
}

#[test]
fn a_miss_names_the_hunk_and_shows_the_nearest_block() {
    let message =
        refused("first\nlet x = 1;\n", &diff("@@\n-first\n+1\n@@\n-let x = 2;\n+y\n"), "no_match");
    assert_has(&message, "`f`, hunk 2 of 2");
    assert_has(&message, "2\tlet x = 1;");
}

#[test]
fn adding_and_deleting_are_checked_against_what_is_there() {
    refused("a\n", "--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+b\n", "already_exists");
    refused("a\nmore\n", "--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n", "no_match");
    refused(
        "a\n",
        "diff --git a/f b/f\ndeleted file mode 100644\nindex e69de29..0000000\n",
        "no_match",
    );
}

#[test]
fn what_a_text_patch_cannot_do_is_refused() {
    refused(
        "a\n",
        "diff --git a/f b/f\nindex 1234567..89abcde 100644\nBinary files a/f and b/f differ\n",
        "not_text",
    );
    refused("a\n", "diff --git a/s b/s\nnew file mode 160000\n", "invalid_input");
    let link = "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+../out\n\\ No newline at end of file\n";
    refused("a\n", link, "outside_root");
}

#[test]
fn lines_that_lack_their_sign_are_never_dropped_as_prose() {
    for patch in [
        diff("@@ -1,2 +1,4 @@\n-a\n+x = (\n1,\n)\n z\n"),
        diff("@@\n-a\n+x = (\n\n1)\n"),
        "--- /dev/null\n+++ b/new\n@@ -0,0 +1,3 @@\n+a\nb\nc\n".to_owned(),
    ] {
        assert_has(refused("a\nz\n", &patch, "invalid_input"), "a line of a hunk starts with");
    }
    check("a\n", &diff("@@ -1 +1 @@\n-a\n+b\n\nThat is all.\n"), "b\n");
    check("a\n", &diff("@@\n-a\n+b\n```\nThat is all.\n"), "b\n");
}

#[test]
fn an_empty_line_in_a_new_file_is_part_of_it() {
    let project = Project::new();
    project.patch("--- /dev/null\n+++ b/f\n@@ -0,0 +1,3 @@\n+a\n\n+c\n\n").ok();
    assert_eq!(project.text("f"), "a\n\nc\n");
}

#[test]
fn after_one_wrong_number_no_other_is_believed() {
    let (file, first) = ("new\nnew\nhead\nx\ngap\nx\n", "@@ -1 +1 @@\n-head\n+HEAD\n");
    refused(file, &diff(&format!("{first}@@ -4 +4 @@\n-x\n+y\n")), "ambiguous_match");
    refused(file, &diff(&format!("{first}@@ -3,0 +4 @@\n+after the gap\n")), "no_match");
}

#[test]
fn a_stray_newline_mark_joins_no_lines_and_is_named_as_the_cause() {
    const MARK: &str = "\\ No newline at end of file\n";
    check("a\n", &diff(&format!("@@ -1 +1,2 @@\n-a\n+b\n{MARK}+c\n")), "b\nc\n");
    assert_has(
        refused("a\nz\n", &diff(&format!("@@ -1 +1 @@\n-a\n+b\n{MARK}")), "no_match"),
        "It is at line 1, but the hunk is marked as the end",
    );
}

#[test]
fn a_file_that_diff_calls_absent_is_deleted_and_an_emptied_one_stays() {
    for (day, stays) in [("1970-01-01", false), ("2020-01-01", true)] {
        let project = Project::new();
        project.put("f", "a\n");
        project
            .patch(&format!(
                "--- old/f\t2020-01-01 00:00:00\n+++ new/f\t{day} 00:00:00\n@@ -1 +0,0 @@\n-a\n"
            ))
            .ok();
        assert_eq!(project.exists("f"), stays);
    }
}

#[test]
fn a_tolerance_a_lack_of_context_and_a_lack_of_change_are_noted() {
    assert_eq!(note("a\r\n", &diff("@@ -1 +1 @@\n-a\n+b\n")), "");
    assert_has(
        note("x\n  a\n", &diff("@@\n-a\n+b\n")),
        "line 2 only with the tolerance `indentation`",
    );
    assert_has(
        note("old\n", &diff("@@ -0,0 +1 @@\n+new\n")),
        "no context, and was inserted at line 1",
    );
    assert_has(note("a\n", &diff("@@\n a\n")), "leaves `f` as it is");
}

#[test]
fn a_change_of_indentation_that_was_made_already_is_not_made_again() {
    refused("  a\n  b\n", &diff("@@\n-    a\n-    b\n+  a\n+  b\n"), "no_match");
}
