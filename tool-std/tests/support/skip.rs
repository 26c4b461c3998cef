//! Tests that need something of the machine. Without it they skip themselves, but fail in CI.

use std::{env, thread};

/// Returns `is_met`. If that is false, says that the calling test lacks `requirement`.
///
/// # Panics
///
/// If `is_met` is false and the variable `CI` is set.
#[track_caller]
pub fn requires(requirement: &str, is_met: bool) -> bool {
    if !is_met {
        let thread = thread::current();
        let test = thread.name().unwrap_or_default();
        let is_ci = env::var_os("CI").is_some_and(|value| !value.is_empty());
        assert!(!is_ci, "`{test}` needs {requirement}. Give CI that.");
        eprintln!("skipped: `{test}` needs {requirement}");
    }
    is_met
}
