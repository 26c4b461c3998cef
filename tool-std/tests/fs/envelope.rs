use serde_json::json;

use crate::patch::{check, note, refused};
use crate::support::{Outcome, Project, assert_has};

fn envelope(sections: &str) -> String {
    format!("*** Begin Patch\n{sections}*** End Patch")
}

fn update(chunks: &str) -> String {
    envelope(&format!("*** Update File: f\n{chunks}"))
}

#[test]
fn files_are_added_changed_moved_and_deleted() {
    let project = Project::new();
    for name in ["changed", "moved", "folder/deleted"] {
        project.put(name, "old\n");
    }
    project.set_mode("moved", 0o750);
    let result = project.patch(&envelope(
        "*** Add File: new/added\n+one\n\n+three\n\n\
         *** Update File: changed\n-old\n+new\n\
         *** Update File: moved\n*** Move to: far/away\n@@\n old\n+more\n\
         *** Delete File: folder/deleted\n",
    ));
    let moved = json!([{"from": "moved", "to": "far/away"}]);
    assert_eq!(
        result.json(),
        json!({"added": ["new/added"], "changed": ["changed"], "moved": moved, "deleted": ["folder/deleted"]})
    );
    assert_eq!(
        ["new/added", "changed", "far/away"].map(|path| project.text(path)),
        ["one\n\nthree\n", "new\n", "old\nmore\n"]
    );
    assert_eq!(project.mode("far/away"), 0o750);
    assert!(
        !project.exists("moved") && !project.exists("folder/deleted") && project.exists("folder")
    );
}

#[test]
fn lines_alone_go_after_their_anchor_or_else_at_the_end() {
    check("[a]\n[b]\n", &update("@@ [a]\n+k=1\n"), "[a]\nk=1\n[b]\n");
    check("[a]\n[b]\n", &update("@@\n+k=1\n"), "[a]\n[b]\nk=1\n");
    check("[a]\r\n[b]", &update("@@ [b]\n+k=1\n"), "[a]\r\n[b]\r\nk=1");
    check("", &update("+k=1\n"), "k=1\n");
}

#[test]
fn chunks_are_found_in_order_and_after_their_anchors() {
    check("x\nx\nx\n", &update("-x\n+1\n@@\n-x\n+2\n@@\n-x\n+3\n"), "1\n2\n3\n");
    let code =
        "class A:\n  def f():\n    x\nclass B:\n  def ff():\n    x\n  def f():\n    x\n    z\n";
    let last_changed = code.replace("x\n    z", "y\n    z");
    check(code, &update("@@ class B:\n@@ def f():\n-    x\n+    y\n"), &last_changed);
    check(code, &update("@@ class B\n@@ def f\n-    x\n+    y\n"), &last_changed);
    check(
        code,
        &update("@@ class B:\n class B:\n+  pass\n"),
        &code.replace("B:\n", "B:\n  pass\n"),
    );
    check("[a]\nx\ny\n", &update("@@ [a]\n-x\n+1\n@@ [a]\n-y\n+2\n"), "[a]\n1\n2\n");
    refused("a\nb\n", &update("-b\n+2\n@@\n-a\n+1\n"), "no_match");
    refused("a\nb\n", &update("@@ missing\n-a\n+1\n"), "no_match");
}

#[test]
fn a_chunk_that_fits_a_second_place_says_so() {
    let project = Project::new();
    project.put("f", "x\ny\nx\n");
    assert_has(
        project.patch(&update("-x\n+1\n")).json()["note"].to_string(),
        "applied at line 1, but fits at line 3",
    );
    assert_eq!(project.text("f"), "1\ny\nx\n");
}

#[test]
fn end_of_file_pins_a_chunk_to_the_end() {
    check("x\nx\n", &update("-x\n+y\n*** End of File\n"), "x\ny\n");
    refused("x\nz\n", &update("-x\n+y\n*** End of File\n"), "no_match");
}

#[test]
fn an_empty_line_counts_as_context_unless_it_is_only_spacing() {
    check("a\nb\na\n\nb\n", &update(" a\n\n-b\n+c\n"), "a\nb\na\n\nc\n");
    check("a\nb\na\n\n", &update("-a\n+c\n\n"), "a\nb\nc\n\n");
    check("a\nb\n", &update("\n@@ -1 +1 @@\n-a\n+c\n\n"), "c\nb\n");
}

#[test]
fn bytes_outside_the_change_stay() {
    check("\u{FEFF}a \r\nb\nc", &update(" a\n-b\n+B\n c\n+d\n"), "\u{FEFF}a \r\nB\nc\nd");
    check(
        "\tif a:\n\t\tb\n",
        &update("     if a:\n+        c\n         b\n"),
        "\tif a:\n\t\tc\n\t\tb\n",
    );
}

#[test]
fn a_wrapper_or_crlf_around_the_patch_does_no_harm() {
    let patch = update("-a\n+b\n");
    check("a\n", &format!("apply_patch <<'EOF'\n{patch}\nEOF\n"), "b\n");
    check("a\n", &patch.replace('\n', "\r\n"), "b\n");
}

#[test]
fn a_malformed_patch_names_the_line() {
    assert_has(refused("a\n", &update("-a\nb\n"), "invalid_input"), "Line 4 of the patch, `b`");
    assert_has(
        refused("a\n", "*** Begin Patch\n*** Update File: f\n-a\n", "invalid_input"),
        "cut short",
    );
    refused("a\n", &envelope("*** Add File: new\nplain\n"), "invalid_input");
    refused("a\n", &envelope("*** Rename File: f\n"), "invalid_input");
    refused("a\n", &(update("-a\n+b\n") + "\n*** Delete File: f\n"), "invalid_input");
    refused("a\n", &update(""), "invalid_input");
    refused("a\n", &envelope(""), "invalid_input");
}

#[test]
fn nothing_is_overwritten_and_a_failure_in_the_third_file_leaves_the_first_two() {
    let project = Project::new();
    for name in ["a", "b", "c"] {
        project.put(name, "old\n");
    }
    let before = project.snapshot();
    for (third, code) in [
        ("*** Update File: c\n-other\n+new\n", "no_match"),
        ("*** Add File: c\n+new\n", "already_exists"),
        ("*** Update File: c\n*** Move to: a\n", "already_exists"),
        ("*** Update File: b\n-old\n+new\n", "not_found"),
        ("*** Delete File: missing\n", "not_found"),
        ("*** Add File: c/below\n+new\n", "path_error"),
    ] {
        project
            .patch(&envelope(&format!(
                "*** Update File: a\n-old\n+new\n*** Delete File: b\n{third}"
            )))
            .fails(code);
        assert_eq!(project.snapshot(), before);
    }
}

#[test]
fn sections_build_on_each_other() {
    check(
        "a\n",
        &envelope("*** Delete File: f\n*** Add File: f\n+b\n*** Update File: ./f\n b\n+c\n"),
        "b\nc\n",
    );
}

#[test]
fn a_chunk_that_passed_over_a_nearer_place_says_so() {
    let change = "-  return 1\n+  return 2\n";
    let noted = |file, chunk: String| note(file, &update(&chunk));
    for (file, chunk) in [
        ("def f():\n  return 1 \ndef g():\n  return 1\n", format!("@@ def f():\n{change}")),
        (" def f():\n  return 1\ndef f():\n  return 1\n", format!("@@ def f():\n{change}")),
        ("def f():\n  return 1\ndef g():\n  return 1\n\n", format!("{change}\n")),
    ] {
        assert_has(noted(file, chunk), "applied at line 4, but fits at line 2");
    }
    assert_has(note(" [a]\n[a]\n", &update("@@ [a]\n+k\n")), "at line 3, but fits at line 2");
    let file = "def f():\n  return 1\ndef g():\n  return 1\n";
    for anchor in ["def f():", "def g():"] {
        assert_eq!(noted(file, format!("@@ {anchor}\n{change}")), "");
    }
    assert_eq!(note("[a]\n[b]\n", &update("@@ [a]\n+k\n")), "");
    assert_has(
        note("a\nb\n", &update("@@\n a\n@@\n+k\n")),
        "no context, and was inserted at line 3",
    );
}

#[test]
fn a_miss_names_the_rule_that_the_chunk_broke() {
    for (chunks, cause) in [
        ("-c\n+3\n@@\n-a\n+1\n", "It is at line 1, but a chunk must lie below"),
        ("-a\n+1\n b\n@@\n b\n-c\n+3\n", "It is at line 2, but a chunk must lie below"),
        ("-a\n+1\n b\n@@ b\n-c\n+3\n", "It is at line 2, but a chunk must lie below"),
        ("-a\n+1\n*** End of File\n", "It is at line 1, but the hunk is marked as the end"),
        ("@@ the top\n-a\n+1\n", "The text after `@@` must be a line of the file"),
    ] {
        assert_has(refused("a\nb\nc\n", &update(chunks), "no_match"), cause);
    }
    assert_has(refused("a\n", "*** Update File: f\n@@\n-a\n+b\n", "invalid_input"), "Begin Patch");
}

#[test]
fn a_line_number_chooses_among_the_places_where_a_chunk_fits() {
    for header in ["@@ -3 +3 @@", "@@ -3,1 +3,1", "@@ -3 +3 @@ m"] {
        let patch = update(&format!("{header}\n-x\n+y\n"));
        check("x\nm\nx\n", &patch, "x\nm\ny\n");
        assert_eq!(note("x\nm\nx\nx\n", &patch), "");
    }
    check("a\nb\n", &update("@@ -1,0 +2 @@\n+k\n"), "a\nk\nb\n");
    check("x\nm\nx\n", &update("@@ -1 +1 @@ m\n-x\n+y\n"), "x\nm\ny\n");
    let wrong = update("@@ -2 +2 @@\n-x\n+y\n");
    assert_has(note("x\nm\nx\n", &wrong), "applied at line 1, but fits at line 3");
}

#[test]
fn markers_with_stars_and_the_headers_of_a_diff_are_taken() {
    for patch in [
        "*** Begin Patch ***\n*** Update File: f ***\n-a\n+b\n*** End of File ***\n*** End Patch ***".into(),
        "*** Begin patch\n*** Update file: f\n-a\n+b\n*** END PATCH".into(),
        update("--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n"),
        update("diff --git a/f b/f\nindex 1..2\n--- f\n+++ f\n-a\n+b\n"),
        envelope("--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n"),
        envelope("*** Delete File: f\n*** Add File: f\n--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+b\n"),
    ] {
        check("a\n", &patch, "b\n");
    }
    check("-- old\n", &update("--- old\n+++ new\n"), "++ new\n");
}

#[test]
fn thousands_of_anchored_chunks_land_in_a_large_file() {
    let function = |n, body| format!("  def f{n}(self):\n    {body} \n    pass\n");
    let chunks: String = (0..5000)
        .flat_map(|n| {
            [format!("@@ def f{n}\n-    old\n+    new \n"), format!("@@ def f{n}\n     pass\n")]
        })
        .collect();
    let file = |body| (0..5000).map(|n| function(n, body)).collect::<String>();
    check(&file("old"), &update(&chunks), &file("new"));
}
