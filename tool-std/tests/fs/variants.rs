//! A file as people really save it reads, searches, edits and patches as the clean one does.

use serde_json::json;

use crate::support::{Outcome, Project, utf16};

const CLEAN: &str = "name = \"Zoë\"\nfn greet() {\n    say(\"привет, 世界 🦀\");\n}\nend\n";

type Save = fn(&str) -> Vec<u8>;

const FORMS: [(&str, Save); 8] = [
    ("clean", |text| text.into()),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("CR", |text| text.replace('\n', "\r").into()),
    ("no final newline", |text| text.trim_end().into()),
    ("BOM", |text| format!("\u{FEFF}{text}").into()),
    ("BOM and CRLF", |text| format!("\u{FEFF}{}", text.replace('\n', "\r\n")).into()),
    ("UTF-16LE", |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes)),
    ("UTF-16BE", |text| utf16(text, u16::to_be_bytes)),
];

const FOLDERS: [&str; 4] =
    ["plain", "My Documents (old) [1]", "données/日本語", "-a {b} 'c' #d %20 $e"];

#[test]
fn every_form_in_every_folder_gives_the_same_results() {
    for ((form, save), folder) in FORMS.into_iter().zip(FOLDERS.into_iter().cycle()) {
        let (project, path) = (Project::new(), format!("{folder}/sample.txt"));
        project.put(&path, save(CLEAN));

        let numbered: Vec<_> =
            CLEAN.lines().zip(1..).map(|(line, n)| format!("{n}\t{line}\n")).collect();
        assert!(
            project.read(&path).ok().starts_with(&(numbered.concat() + "[Lines 1-5 of 5")),
            "{form}"
        );

        let hits = project.search(json!({"pattern": "^NAME.*Ë\"$|世界|^end$", "ignore_case": true, "path": folder, "glob": "./*.txt"}));
        let expected = format!(
            "{path}:1:name = \"Zoë\"\n{path}:3:    say(\"привет, 世界 🦀\");\n{path}:5:end\n[3 hits"
        );
        assert!(hits.starts_with(&expected), "{form}: {hits}");

        let (old, new) = ("name = \"Zoë\"\nfn greet() {", "name = \"Åsa\"\n\nfn greet() {");
        project.edit(&path, old, new).ok();
        assert_eq!(project.bytes(&path), save(&CLEAN.replace(old, new)), "{form}");

        project.patch(&format!("*** Begin Patch\n*** Update File: {path}\n-name = \"Åsa\"\n-\n+name = \"Zoë\"\n@@\n end\n+ß\n*** End Patch")).ok();
        assert_eq!(project.bytes(&path), save(&format!("{CLEAN}ß\n")), "{form}");
    }
}

#[test]
fn cr_ended_lines_before_an_lf_are_the_same_lines_to_every_tool() {
    let project = Project::new();
    let file = (1..=1000).map(|n| format!("line number {n}")).collect::<Vec<_>>().join("\r")
        + "\runix\nlast\n";
    project.put("a", &file);
    let read = project.call("read_file", json!({"path": "a", "offset": 1000}));
    assert!(read.ok().starts_with("1000\tline number 1000\n1001\tunix\n1002\tlast\n["));
    assert!(project.search(json!({"pattern": "^last"})).starts_with("a:1002:last\n"));

    let edited = project.edit("a", "number 999\nline", "number 999\nnew\nline").json();
    assert!(edited["diff"].as_str().unwrap().contains("@@ -997,6 +997,7 @@\n line number 997\n"));
    project.edit("a", "unix\nlast", "unix\nmore\nlast").ok();
    project.patch("--- a/a\n+++ b/a\n@@ -2 +2 @@\n-line number 2\n+two\n").ok();
    let expected = file
        .replace("999\r", "999\rnew\r")
        .replace("unix\n", "unix\nmore\n")
        .replace("line number 2\r", "two\r");
    assert_eq!(project.text("a"), expected);
}
