//! Each mistake gives one error, at the author's token, that says what to write instead.

#[path = "../../tool-std/tests/support/skip.rs"]
mod skip;

use std::fs;
use std::process::Command;

/// The compiler's own wording shifts between releases, so snapshots hold for this one.
const SNAPSHOT_COMPILER: &str = concat!("rustc ", env!("CARGO_PKG_RUST_VERSION"), ".");

#[test]
fn errors_match_their_snapshots() {
    let version = Command::new("rustc").arg("--version").output().unwrap().stdout;
    let is_same_compiler = version.starts_with(SNAPSHOT_COMPILER.as_bytes());
    if skip::requires(&format!("{SNAPSHOT_COMPILER}x"), is_same_compiler) {
        trybuild::TestCases::new().compile_fail("cases/*.rs");
    }
}

#[test]
fn each_snapshot_has_one_error_and_quotes_no_standard_library_source() {
    let paths = fs::read_dir("cases").unwrap().map(|entry| entry.unwrap().path());
    let snapshots: Vec<_> = paths.filter(|path| path.extension().unwrap() == "stderr").collect();
    assert!(!snapshots.is_empty());
    for path in snapshots {
        let snapshot = fs::read_to_string(&path).unwrap();
        let reports = snapshot
            .lines()
            .filter(|line| line.starts_with("error") || line.starts_with("warning"));
        let expected = match path.file_stem().unwrap().to_str().unwrap() {
            "several_mistakes" => 6,
            // Ours comes first. The compiler's own are for the two methods that each block adds.
            "toolset_unnamed_twice" => 4,
            _ => 1,
        };
        assert_eq!(reports.count(), expected, "{}", path.display());
        assert!(!snapshot.contains("$RUST"), "{} depends on rust-src", path.display());
    }
}
