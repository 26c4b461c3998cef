//! Tests that need something of the machine. Without it they skip themselves, but fail in CI.

use std::{env, thread};

/// The tests that may skip themselves in CI too, each with the reason.
const ALLOWED_IN_CI: [(&str, &str); 2] = [
    ("faults::a_folder_that_cannot_be_written_is_a_write_error_that_changes_nothing", AS_ROOT),
    ("search::a_binary_or_unreadable_file_is_counted_as_skipped", AS_ROOT),
];
const AS_ROOT: &str = "CI runs as root, whom no file mode stops";

/// Returns `is_met`. If that is false, says that the calling test lacks `requirement`.
///
/// # Panics
///
/// If `is_met` is false, the variable `CI` is set, and the test is not in [`ALLOWED_IN_CI`].
#[track_caller]
pub fn requires(requirement: &str, is_met: bool) -> bool {
    if !is_met {
        let thread = thread::current();
        let test = thread.name().unwrap_or_default();
        let is_ci = env::var_os("CI").is_some_and(|value| !value.is_empty());
        assert!(
            !is_ci || ALLOWED_IN_CI.iter().any(|(allowed, _)| *allowed == test),
            "`{test}` needs {requirement}. Give CI that, or list the test in {}.",
            file!()
        );
        eprintln!("skipped: `{test}` needs {requirement}");
    }
    is_met
}
