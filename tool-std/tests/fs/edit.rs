use std::thread;

use serde_json::json;

use crate::support::{Outcome, Project, assert_has, utf16, version_in};

#[test]
fn the_result_has_the_version_the_count_the_step_and_the_diff() {
    let project = Project::new();
    project.put_and_read("a.txt", "1\n2\n3\n4\n5\n6\n7\n8\n9");
    let result = project.edit("a.txt", "6", "six").json();
    let diff = "--- a/a.txt\n+++ b/a.txt\n@@ -3,7 +3,7 @@\n 3\n 4\n 5\n-6\n+six\n 7\n 8\n 9\n\\ No newline at end of file\n";
    let read = project.read("a.txt");
    assert_eq!(
        result,
        json!({"path": "a.txt", "version": version_in(read.ok()), "replacements": 1, "matched": "exact", "diff": diff})
    );
}

#[test]
fn the_diff_is_made_from_the_real_bytes_and_is_bounded() {
    let project = Project::with(|builder| builder.max_output_bytes(1024));
    project.put_and_read("a", "it’s\r\nred\r\n");
    assert_has(
        project.edit("a", "it's\nred", "blue").json()["diff"].as_str().unwrap(),
        "-it’s\r\n-red\r\n+blue\r\n",
    );

    for text in ["x\n".repeat(5000), ("x".repeat(1000) + "\n").repeat(5)] {
        project.put_and_read("a", &text);
        let result = project
            .call(
                "edit_file",
                json!({"path": "a", "old_string": "x", "new_string": "y", "replace_all": true}),
            )
            .json();
        assert_eq!(
            (&result["replacements"], project.text("a")),
            (&json!(5000), text.replace('x', "y"))
        );
        let diff = result["diff"].as_str().unwrap();
        assert!(diff.len() < 1124 && diff.contains("The diff is cut"), "{diff}");
    }
}

#[test]
fn a_missing_file_a_folder_and_a_binary_file_are_refused() {
    let project = Project::new();
    project.put("folder/binary", b"a\0b");
    project.edit("missing", "a", "b").fails("not_found");
    project.edit("folder", "a", "b").fails("path_error");
    project.edit("folder/binary", "a", "b").fails("not_text");
}

#[test]
fn an_empty_or_unchanged_old_string_is_invalid() {
    let project = Project::new();
    project.put_and_read("a", "text");
    project.edit("a", "", "new").fails("invalid_input");
    project.edit("a", "text", "text").fails("invalid_input");
    project.call("multi_edit_file", json!({"path": "a", "edits": []})).fails("invalid_input");
}

#[test]
fn new_text_is_written_byte_for_byte() {
    let project = Project::new();
    for new in ["$$-$&", r"a\nb", "${1}\\1"] {
        project.put_and_read("a", "<old>\n");
        project.edit("a", "old", new).ok();
        assert_eq!(project.text("a"), format!("<{new}>\n"));
    }
}

#[test]
fn bytes_that_are_not_utf8_survive_and_get_no_utf8_beside_them() {
    let project = Project::new();
    project.put_and_read("a", b"n=1\nna\xEFve\n");
    project.edit("a", "n=1", "n=2").ok();
    assert_has(project.edit("a", "n=2", "n=é").fails("not_text"), "not Unicode");
    assert_has(project.edit("a", "naïve", "plain").fails("not_text"), "not Unicode");
    project.patch("--- a/a\n+++ b/a\n@@\n-n=2\n+n=é\n").fails("not_text");
    project.patch("--- a/a\n+++ b/a\n@@\n-n=2\n+n=3\n na\u{FFFD}ve\n").fails("not_text");
    assert_eq!(project.bytes("a"), b"n=2\nna\xEFve\n");
}

#[test]
fn utf16_stays_utf16_and_is_refused_where_it_is_damaged() {
    let project = Project::new();
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        project.put_and_read("a", utf16("one 🦀\r\ntwo\r\n", to_bytes));
        project.edit("a", "two", "zwölf\n🦞").ok();
        assert_eq!(project.bytes("a"), utf16("one 🦀\r\nzwölf\r\n🦞\r\n", to_bytes));
    }
    project.put_and_read("a", b"\xFF\xFEa\0\x00\xD8b\0");
    project.edit("a", "a", "c").fails("not_text");
}

#[test]
fn edits_apply_in_order_each_on_the_last_result() {
    let project = Project::new();
    project.put_and_read("a", "a a\r\nend\r\n");
    let edits = json!([
        {"old_string": "a", "new_string": "b", "replace_all": true},
        {"old_string": "b b\nend", "new_string": "c\nend"},
    ]);
    let result = project.call("multi_edit_file", json!({"path": "a", "edits": edits})).json();
    assert_eq!((&result["replacements"], &result["matched"]), (&json!(3), &json!("line_endings")));
    assert_eq!(project.text("a"), "c\r\nend\r\n");
}

#[test]
fn a_multi_edit_whose_last_edit_fails_changes_nothing() {
    let project = Project::new();
    project.put_and_read("a", "one\ntwo\n");
    let edits = json!([{"old_string": "one", "new_string": "1"}, {"old_string": "three", "new_string": "3"}]);
    assert_has(
        project.call("multi_edit_file", json!({"path": "a", "edits": edits})).fails("no_match"),
        "edit 2 of 2",
    );
    assert_eq!(project.text("a"), "one\ntwo\n");
}

fn numbered(word: &str) -> String {
    (0..50).map(|n| format!("<{word} {n}>")).collect::<Vec<_>>().join("\n")
}

#[test]
fn fifty_edits_at_once_all_land_under_any_name_of_the_file() {
    let project = Project::new();
    project.put_and_read("folder/a", numbered("old"));
    project.link("link", "folder/a");
    project.link("alias", "folder");
    thread::scope(|scope| {
        for (n, name) in
            (0..50).zip(["folder/a", "link", "alias/a", "folder/../link"].into_iter().cycle())
        {
            let project = &project;
            scope.spawn(move || {
                project.read(name).ok();
                project.edit(name, &format!("<old {n}>"), &format!("<new {n}>")).ok();
            });
        }
    });
    assert_eq!(project.text("folder/a"), numbered("new"));
}

#[test]
fn separate_toolboxes_on_one_root_take_turns() {
    let project = Project::new();
    project.put("a", numbered("old"));
    thread::scope(|scope| {
        for n in 0..50 {
            let own = Project::at(project.toolbox.root());
            scope.spawn(move || {
                own.patch(&format!("--- a\n+++ a\n@@\n-<old {n}>\n+<new {n}>\n")).ok();
            });
        }
    });
    assert_eq!(project.text("a"), numbered("new"));
}

#[test]
fn the_second_byte_of_a_character_is_not_taken_for_ascii() {
    // In Shift JIS, 95 5C is one character, and 5C alone is a backslash.
    let project = Project::new();
    project.put_and_read("a", b"a\\b\n\x95\\\n");
    let all = json!({"path": "a", "old_string": "\\", "new_string": "/", "replace_all": true});
    assert_has(project.call("edit_file", all.clone()).fails("not_text"), "line 2");
    project.edit("a", "a\\b", "a/b").ok();
    assert_eq!(project.bytes("a"), b"a/b\n\x95\\\n");

    project.put_and_read("a", "表\\\n");
    project.call("edit_file", all).ok();
    assert_eq!(project.text("a"), "表/\n");
}
