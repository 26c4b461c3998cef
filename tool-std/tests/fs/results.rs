//! Results as plain text, refusals that save a call, and the spellings of other agents.

use serde_json::json;

use crate::support::{Outcome, Project, assert_has, version_in};

#[test]
fn a_change_gives_plain_text_with_a_real_diff_and_data_beside_it() {
    let project = Project::new();
    let check = |result: tool_core::ToolResult, expected: &str| {
        let version = project.other_agent().read("a");
        let version = if version.is_error() { "" } else { version_in(version.text()) };
        assert_eq!(result.ok(), expected.replace("VERSION", version));
        assert!(result.json().is_object());
    };
    check(project.write("a", "say \"a\"\r\n"), "Created a: 9 bytes; version VERSION");
    check(
        project.write("a", "say \"a\"\n"),
        "Replaced a: 8 bytes; version VERSION\n[The file had CRLF line endings, and the new content does not. edit_file keeps such things.]",
    );
    check(
        project.edit("a", "\"a\" \n", "\"b\"\n"),
        "Edited a: 1 replacement, matched with the tolerance `trailing_whitespace`; version VERSION\n\
         --- a/a\n+++ b/a\n@@ -1,1 +1,1 @@\n-say \"a\"\n+say \"b\"",
    );
    check(project.rename("a", "b"), "Moved a to b");
    check(
        project.undo("b"),
        "Undid a call of move_file (step 4)\nMoved b back to a; version VERSION",
    );
    check(
        project.patch("*** Begin Patch\n*** Delete File: a\n*** Add File: c\n*** End Patch"),
        "Added c\nDeleted a",
    );
    check(
        project.undo_last(),
        "Undid a call of apply_patch (step 6)\nRestored a; version VERSION\nRemoved c",
    );
    check(project.remove("a"), "Removed a");
}

#[test]
fn an_edit_of_an_unread_or_changed_file_shows_what_the_next_call_needs() {
    let project = Project::new();
    let lines: Vec<_> = (1..=20).map(|number| format!("line {number}\n")).collect();
    project.put("a", lines.concat());
    let edit = |old: &str, version: &str| {
        project.call("edit_file", json!({"path": "a", "old_string": old, "new_string": "new\n", "expected_version": version}))
    };
    let offered =
        |message: &str| message.split_once("`expected_version` \"").unwrap().1[..16].to_owned();

    let refused = edit("line 10\n", "");
    let message = refused.fails("not_read");
    assert!(
        message.ends_with(
            "\n7\tline 7\n8\tline 8\n9\tline 9\n10\tline 10\n11\tline 11\n12\tline 12\n13\tline 13"
        ),
        "{message}"
    );
    edit("line 10\n", &offered(message)).ok();

    project.put("a", "let x = 2;\n");
    let refused = edit("let x = 1;\n", "");
    assert_has(refused.fails("stale_read"), "1\tlet x = 2;");
    edit("let x = 2;\n", &offered(refused.text())).ok();
}

#[test]
fn an_empty_expected_version_is_as_if_omitted() {
    let project = Project::new();
    let write = |path| {
        project.call("write_file", json!({"path": path, "content": "new", "expected_version": ""}))
    };
    write("a").ok();
    write("a").ok();
    project.call("multi_edit_file", json!({"path": "a", "edits": [{"old_string": "new", "new_string": "x"}], "expected_version": ""})).ok();
    project.put("unread", "");
    write("unread").fails("not_read");
}

#[test]
fn the_spellings_of_other_agents_are_taken_and_not_shown() {
    let project = Project::new();
    for (tool, arguments) in [
        ("write_file", json!({"file_path": "a", "contents": "1"})),
        (
            "edit_file",
            json!({"filePath": "a", "oldString": "1", "newString": "2", "replaceAll": true}),
        ),
        ("edit_file", json!({"path": "a", "old_str": "2", "new_str": "3"})),
        ("multi_edit_file", json!({"file_path": "a", "edits": [{"oldText": "3", "newText": "4"}]})),
        ("move_file", json!({"source": "a", "destination": "sub/b", "create_parents": true})),
        (
            "apply_patch",
            json!({"patchText": "*** Begin Patch\n*** Add File: c\n*** End Patch", "workdir": "sub"}),
        ),
        ("list_directory", json!({"dir_path": "sub"})),
        ("remove_file", json!({"file_path": "sub/b"})),
        ("undo_change", json!({"file_path": "sub/b"})),
    ] {
        project.call(tool, arguments).ok();
        let schema = json!(project.toolbox.tools([tool]).unwrap()[0].schema()).to_string();
        assert!(!["file_path", "oldText", "workdir"].iter().any(|alias| schema.contains(alias)));
    }
    assert_eq!(project.text("sub/b"), "4");
    assert!(project.exists("sub/c"));
}
