//! Seeded property tests. `PROPTEST_CASES` raises their number.

use std::{env, fs};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;
use similar::TextDiff;

use crate::root::use_path;
use crate::support::{Outcome, Project, snapshot};

fn config() -> ProptestConfig {
    let cases = env::var("PROPTEST_CASES").map_or(64, |cases| cases.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn joined(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    vec(select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

/// Few kinds of piece, so that lines repeat and near-matches abound.
fn text(most: usize) -> impl Strategy<Value = String> {
    joined(
        &["a", "b", "\n", "\n", "\n", "\r\n", " ", "\t", "é", "’", "'", "-", "+", "@@", "\\"],
        most,
    )
}

fn bytes() -> impl Strategy<Value = Vec<u8>> {
    const PIECES: &[&[u8]] =
        &[b"a", b"\n", b"\r\n", b"\r", b" ", b"\t", b"\xEF", b"\xEF\xBB\xBF", b"\xE2\x80\x99"];
    vec(select(PIECES), 0..20).prop_map(|pieces| pieces.concat())
}

fn unchecked() -> Project {
    Project::with(|builder| builder.read_before_write(false).max_output_bytes(1 << 20))
}

/// All that a tolerant match may differ in is gone from this.
fn essence(text: &str) -> String {
    text.replace('’', "'").replace([' ', '\t', '\r', '\n'], "")
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn an_edit_changes_no_byte_outside_its_match(
        before in bytes(),
        after in bytes(),
        gap in select(&["\n", "\r\n", " \n", "\t\r\n"][..]),
        quote in select(&["'", "\u{2019}"][..]),
        new in joined(&["x", "\n", " ", "$1"], 6),
    ) {
        let project = unchecked();
        project.put("f", [&before, format!("<it{quote}s{gap}here>").as_bytes(), &after].concat());
        project.edit("f", "<it's\nhere>", &new).ok();
        let edited = project.bytes("f");
        let middle = edited.strip_prefix(&before[..]).and_then(|rest| rest.strip_suffix(&after[..]));
        prop_assert_eq!(middle.map(|middle| String::from_utf8_lossy(middle).replace("\r\n", "\n")), Some(new));
    }

    #[test]
    fn any_edit_replaces_what_it_names_or_changes_nothing(file in text(30), old in text(5), new in text(6), all: bool) {
        let project = unchecked();
        project.put("f", &file);
        let result = project.call("edit_file", json!({"path": "f", "old_string": old, "new_string": new, "replace_all": all}));
        if let Some(error) = result.error() {
            prop_assert!(["no_match", "ambiguous_match", "invalid_input"].contains(&error.code()), "{error}");
            prop_assert_eq!(project.text("f"), file);
        } else {
            let [file, old, new, edited] = [&file, &old, &new, &project.text("f")].map(|text| essence(text));
            let count = usize::try_from(result.json()["replacements"].as_u64().unwrap()).unwrap();
            prop_assert_eq!(edited.len() + count * old.len(), file.len() + count * new.len());
            let replaced_at = |at| Some(format!("{}{new}{}", file.get(..at)?, file[at..].strip_prefix(&old)?));
            prop_assert!(count > 1 || (0..=file.len()).filter_map(replaced_at).any(|it| it == edited));
        }
    }

    #[test]
    fn applying_the_diff_of_a_and_b_to_a_gives_b(a in text(60), b in text(60), context in 0..4_usize) {
        prop_assume!(a != b);
        let project = unchecked();
        project.put("f", &a);
        let diff = TextDiff::from_lines(&a, &b).unified_diff().context_radius(context).header("a/f", "b/f").to_string();
        project.patch(&format!("diff --git a/f b/f\nindex 1..2\n{diff}")).ok();
        prop_assert_eq!(project.text("f"), b, "{}", diff);
    }

    #[test]
    fn the_diff_of_an_edit_makes_that_edit(part in text(40), repeats in select(&[1, 3, 400][..]), new in text(5)) {
        let (project, file) = (unchecked(), format!("{part}<>").repeat(repeats));
        project.put("f", &file);
        let result = project.call("edit_file", json!({"path": "f", "old_string": "<>", "new_string": new, "replace_all": true})).json();
        let edited = project.text("f");
        project.put("f", &file);
        project.patch(&format!("diff --git a/f b/f\nindex 1..2\n{}", result["diff"].as_str().unwrap())).ok();
        prop_assert_eq!(project.text("f"), edited);
    }

    #[test]
    fn any_patch_lands_or_changes_nothing(
        file in text(12),
        start in select(&["--- a/f\n+++ b/f\n@@ -1 +1 @@\n", "diff --git a/f b/f\n", "*** Begin Patch\n*** Update File: f\n"][..]),
        body in joined(&[
            " a\n", "-a\n", "+b\n", "\n", "-\n", " \n", "+\r\n", "@@\n", "@@ a\n", "@@ -2,0 +1 @@\n", "\\\n", "*** End of File\n",
            "*** End Patch\n", "--- f\n+++ f\n", "rename from f\nrename to \"\\303\n", "new mode 120000\n",
        ], 8),
        end in select(&["", "*** End Patch"][..]),
    ) {
        let project = unchecked();
        project.put("f", &file);
        let before = project.snapshot();
        if let Some(error) = project.patch(&format!("{start}{body}{end}")).error() {
            prop_assert_ne!(error.code(), "panic", "{}", error);
            prop_assert_eq!(project.snapshot(), before);
        }
    }

    #[test]
    fn undo_gives_back_the_exact_bytes(start in bytes(), changes in vec((0..4, text(8)), 1..6)) {
        let project = unchecked();
        project.put("f", start);
        let mut states = vec![project.snapshot()];
        for (kind, text) in changes {
            match kind {
                0 => project.write("f", &text),
                1 => project.call("edit_file", json!({"path": "f", "old_string": "a", "new_string": text, "replace_all": true})),
                2 => project.patch("*** Begin Patch\n*** Update File: f\n+a\n*** End Patch"),
                _ => project.remove("f"),
            };
            states.push(project.snapshot());
        }
        states.dedup();
        for earlier in states.iter().rev().skip(1) {
            project.undo("f").ok();
            prop_assert_eq!(&project.snapshot(), earlier);
        }
        project.undo("f").fails("not_found");
    }

    #[test]
    fn no_path_reaches_outside_the_root(paths in vec((any::<bool>(), vec(any::<Index>(), 1..5)), 5)) {
        const NAMES: [&str; 10] = ["..", "..", ".", "root", "outside", "file", "folder", "one", "two", "three"];
        let project = unchecked();
        project.put("../outside/file", "secret");
        project.put("../file", "secret");
        project.put("folder/file", "public");
        let mut paths = paths.iter().map(|(absolute, names)| {
            let path = names.iter().map(|name| *name.get(&NAMES)).collect::<Vec<_>>().join("/");
            if *absolute { project.path(&path).to_str().unwrap().to_owned() } else { path }
        });
        for link in ["one", "two", "folder/three"] {
            project.link(link, paths.next().unwrap());
        }
        let outside = || {
            let mut all = snapshot(&project.path(".."));
            all.retain(|path, _| !path.starts_with("root"));
            all
        };
        let before = outside();
        for path in paths {
            let mut results = use_path(&project, &path);
            results.extend([project.rename("folder/file", &path), project.rename(&path, "taken"), project.remove(&path), project.undo(&path)]);
            for result in results {
                prop_assert!(!result.text().contains("secret") && !result.text().starts_with("panic"), "{}", result.text());
            }
        }
        prop_assert_eq!(outside(), before);
        prop_assert_ne!(fs::read(project.path("taken")).ok().filter(|_| !project.path("taken").is_symlink()), Some(b"secret".to_vec()));
    }
}
