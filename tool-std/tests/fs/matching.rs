use serde_json::json;

use crate::support::{Outcome, Project, assert_has};

#[track_caller]
fn check(file: &str, old: &str, new: &str, expected: &str, matched: &str) {
    let project = Project::new();
    project.put_and_read("a", file);
    let result = project.edit("a", old, new).json();
    assert_eq!(
        (project.text("a").as_str(), result["matched"].as_str().unwrap()),
        (expected, matched)
    );
}

#[track_caller]
fn refused(file: &str, old: &str, new: &str, code: &str) -> String {
    let project = Project::new();
    project.put_and_read("a", file);
    let message = project.edit("a", old, new).fails(code).to_owned();
    assert_eq!(project.text("a"), file);
    message
}

#[test]
fn new_lines_take_the_ending_of_the_lines_they_replace() {
    check("p\r\nr\r\n", "p\nr", "p\nq\nr", "p\r\nq\r\nr\r\n", "line_endings");
    check("p\r\nr\r\n", "p", "p\nq", "p\r\nq\r\nr\r\n", "exact");
    check("p\r\nr", "r", "r\ns", "p\r\nr\r\ns", "exact");
    check("p\nr\n", "p\r\nr", "p\r\nq\r\nr", "p\nq\nr\n", "line_endings");
    check("a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nB\nC\nd", "a\r\nB\nC\r\nd\n", "line_endings");
    check("a\r\nb\nc\r\n", "b", "b1\nb2", "a\r\nb1\nb2\nc\r\n", "exact");
}

#[test]
fn a_match_never_splits_a_crlf() {
    check("p\r\nr\r\n", "\nr", "\nq\nr", "p\r\nq\r\nr\r\n", "exact");
    check("p\r\nr\r\n", "\nr", " r", "p r\r\n", "exact");
}

#[test]
fn an_edit_of_nothing_but_line_endings_is_taken_at_its_word() {
    check("a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n", "exact");
}

#[test]
fn a_bom_and_a_missing_final_newline_stay() {
    check("\u{FEFF}a\nb", "a\nb", "x\ny", "\u{FEFF}x\ny", "exact");
    check("\u{FEFF}  a\n  b\n", "a\nb\n", "x\ny\n", "\u{FEFF}  x\n  y\n", "indentation");
    check("a\nb", "b\n", "b\nc\n", "a\nb\nc", "line_endings");
    refused("ab", "\n", "x", "no_match");
}

#[test]
fn trailing_whitespace_is_tolerated_and_kept_on_unchanged_lines() {
    check("a  \nb\t\nc\n", "a\nb\nc", "a\nB\nc", "a  \nB\nc\n", "trailing_whitespace");
    check("a\nb\n", "a \nb ", "x\ny", "x\ny\n", "trailing_whitespace");
    refused("foobar\n", "foo ", "x", "no_match");
    refused("a\n\nb\n", "  ", "x", "no_match");
}

#[test]
fn one_uniform_change_of_indentation_is_applied_to_the_new_text_too() {
    check(
        "    if a:\n        b\n",
        "if a:\n    b",
        "if a:\n    b\n\n    c",
        "    if a:\n        b\n\n        c\n",
        "indentation",
    );
    check("a\n  b\n", "    a\n      b\n", "    a\n      c\n", "a\n  c\n", "indentation");
    check(
        "    a\n        b\n",
        "\ta\n\t\tb",
        "\ta\n\t\t\tc",
        "    a\n            c\n",
        "indentation",
    );
}

#[test]
fn tab_indented_python_keeps_its_nesting_in_tabs() {
    let file = "def f():\n\tif a:\n\t\tb()\n";
    check(
        file,
        "    if a:\n        b()",
        "    if a:\n        if c:\n            b()",
        "def f():\n\tif a:\n\t\tif c:\n\t\t\tb()\n",
        "indentation",
    );
    check(
        file,
        "def f():\n  if a:",
        "def f():\n  z()\n  if a:",
        "def f():\n\tz()\n\tif a:\n\t\tb()\n",
        "indentation",
    );
}

#[test]
fn indentation_that_no_one_change_explains_is_never_flattened() {
    assert_has(
        refused("if a:\n\tb\nc\n", "if a:\n  b\n  c", "if a:\n  x\n  c", "no_match"),
        "indentation differs",
    );
    refused("a\nb\n", "    a\n    b", "    a\n  b", "no_match");
    refused("\ta\n\tb\n", "a\nb", "a\nif c:\n    b", "no_match");
    refused("\ta\n\t\tb\n", "    a\n        b", "    a\n      b", "no_match");
}

#[test]
fn look_alike_quotes_dashes_and_spaces_are_tolerated_and_kept_on_unchanged_lines() {
    check("m²\nit’s red\n", "it's red", "blue", "m²\nblue\n", "look_alikes");
    check(
        "“a” – b\u{A0}c\nd\n",
        "\"a\" - b c\nd",
        "\"a\" - b c\ne",
        "“a” – b\u{A0}c\ne\n",
        "look_alikes",
    );
    check("it's red\n", "it’s ", "so ", "so red\n", "look_alikes");
    check("  it’s\n  red\n", "it's\nred", "it's\nblue", "  it’s\n  blue\n", "look_alikes");
}

#[test]
fn an_exact_match_wins_over_tolerant_ones() {
    check("it’s\nit's\n", "it's", "x", "it’s\nx\n", "exact");
}

#[test]
fn a_near_miss_shows_the_nearest_block_and_changes_nothing() {
    let message = refused("if ok {\n pay();\n}", "if ok {\n log();\n}", "x", "no_match");
    assert!(message.starts_with("Search string not found in file content"));
    assert_has(&message, "Line 2 is the first that differs.\n1\tif ok {\n2\t pay();\n3\t}");

    let file = format!("{0}let total = price * count;\n{0}", "// filler\n".repeat(40));
    assert_has(
        refused(&file, "let total = prize * count;", "x", "no_match"),
        "\n41\tlet total = price * count;",
    );
    assert_has(refused(&file, "zzzzzz", "x", "no_match"), "No part of the file is like it");
}

#[test]
fn a_miss_spells_out_a_character_that_cannot_be_seen() {
    assert_has(refused("cafe\u{301} noir\n", "café noir", "x", "no_match"), "It has U+0301");
    assert_has(refused("total\u{200B} = 1\n", "total = 1", "x", "no_match"), "It has U+200B");
}

#[test]
fn several_matches_are_listed_by_line() {
    let message = refused("hit\nhit\n", "hit", "x", "ambiguous_match");
    assert!(message.starts_with(
        "Search string found 2 times. Please provide more context to ensure unique match."
    ));
    assert_has(&message, "lines 1, 2 ");
    assert_has(refused(&"hit\n".repeat(500), "hit", "x", "ambiguous_match"), "found 500 times");
}

#[test]
fn a_match_must_be_unique_at_its_step_and_overlap_counts() {
    assert_has(refused("a\na\na\n", "a\na", "x", "ambiguous_match"), "lines 1, 2 ");
    assert_has(refused("x\nit’s\nit‘s\n", "it's", "y", "ambiguous_match"), "lines 2, 3 ");
    assert_has(refused(" a\n b\n  a\n  b\n", "a\nb", "y", "ambiguous_match"), "lines 1, 3 ");
}

#[test]
fn replace_all_adapts_to_each_place() {
    let project = Project::new();
    project.put_and_read("a", " a\r\n b\r\n\ta\n\tb\n");
    let result = project.call("edit_file", json!({"path": "a", "old_string": "a\nb\n", "new_string": "a\nx\nb\n", "replace_all": true}));
    assert_eq!(result.json()["replacements"], 2);
    assert_eq!(project.text("a"), " a\r\n x\r\n b\r\n\ta\n\tx\n\tb\n");
}

#[test]
fn look_alikes_stay_in_the_unchanged_parts_of_a_changed_line() {
    check(
        "  s = \"say “hi”\u{A0}!\"\r\n",
        "s = \"say \"hi\" !\"",
        "text = \"say \"hi\" !\"",
        "  text = \"say “hi”\u{A0}!\"\r\n",
        "look_alikes",
    );
    check("it's 1\n", "it’s 1", "it’s 2", "it's 2\n", "look_alikes");
    // Another line altogether takes nothing from the one that it replaces.
    check("# see “a”\n", "# see \"a\"", "x = \"b\"", "x = \"b\"\n", "look_alikes");
}

#[test]
fn an_edit_that_was_made_already_is_not_made_again() {
    refused("if x:\n    a\n    b\n", "        a\n        b", "    a\n    b", "no_match");
    refused("    a\n    b\n", "  a\n  b", "    a\n    b", "no_match");
    assert_has(refused("it’s\n", "it's", "it’s", "invalid_input"), "as it is");
}

#[test]
fn line_numbers_copied_from_a_read_are_named_as_the_cause() {
    let message = refused("let a;\nlet b;\n", "1\tlet a;\n2\tlet b;", "x", "no_match");
    assert_has(message, "Leave out the number and the tab");
    assert!(!refused("let a;\n", "\tlet b;", "x", "no_match").contains("Leave out"));
}

#[test]
fn several_matches_in_one_line_are_listed_by_column() {
    assert_has(
        refused("hit\né hit, hit\n", "hit", "x", "ambiguous_match"),
        "lines 1, 2 (columns 3, 8) ",
    );
    assert_has(refused("  it’s it’s\n", "it's", "x", "ambiguous_match"), "lines 1 (columns 3, 8) ");
}

#[test]
fn the_diff_of_a_minified_file_is_a_short_window_on_the_change() {
    let (project, filler) = (Project::new(), "é=1;".repeat(20_000));
    for new in ["NEW", "NEW\nLINE"] {
        project.put_and_read("a", format!("{filler}\n{filler}old{filler}\n"));
        let result = project.edit("a", "old", new).json();
        let diff = result["diff"].as_str().unwrap();
        assert!(diff.len() < 1800, "{diff}");
        for part in ["\n-[… 79952 characters]é=1;", ";oldé", ";NEW", "=1;[… 79952 characters]\n"]
        {
            assert_has(diff, part);
        }
    }
}

/// Many edits in one call go by an index, and must give what they give one by one.
#[test]
fn a_long_series_of_edits_is_the_same_as_its_edits_in_turn() {
    let mut state = 7_usize;
    let mut random = |below: usize| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223) & 0xFFFF_FFFF;
        (state >> 8) % below
    };
    let project = Project::with(|builder| builder.read_before_write(false));
    for ending in ["\n", "\r\n", " \n"] {
        let lines = (0..600).map(|n| format!("{}it’s <{}>{ending}", "  ".repeat(n % 3), n % 400));
        let file: String = lines.collect();
        project.put("one", &file);
        let (mut edits, mut failures) = (Vec::new(), Vec::new());
        for _ in 0..150 {
            let text = project.text("one");
            let lines: Vec<_> = text.lines().collect();
            let start = random(lines.len() - 3);
            let old = lines[start..=start + random(3)].join("\n");
            let old = match random(4) {
                0 => old.replace('’', "'"),
                1 => old.replace(" \n", "\n").trim().to_owned(),
                2 => format!("  {}", old.replace('\n', "\n  ")),
                _ => old,
            };
            let new = match random(3) {
                0 => String::new(),
                1 => old.replace('<', "<1"),
                _ => format!("{old}\n{}", lines[random(lines.len())]),
            };
            let edit = json!({"old_string": old, "new_string": new, "replace_all": random(4) == 0});
            match project.call("multi_edit_file", json!({"path": "one", "edits": [edit]})).error() {
                None => edits.push(edit),
                Some(error) if edits.len() > 20 && error.code() != "invalid_input" => {
                    failures.push(([&edits[..], &[edit]].concat(), error.code().to_owned()));
                }
                Some(_) => {}
            }
        }
        project.put("all", &file);
        assert!(edits.len() > 40 && failures.len() > 5);
        for (edits, code) in failures.iter().step_by(5) {
            let result = project.call("multi_edit_file", json!({"path": "all", "edits": edits}));
            assert_has(result.fails(code), &format!("edit {0} of {0}", edits.len()));
        }
        project.call("multi_edit_file", json!({"path": "all", "edits": edits})).ok();
        assert_eq!(project.text("all"), project.text("one"));
    }
}
