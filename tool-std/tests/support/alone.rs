//! Tests that need a process to themselves: its environment, its children or its memory.

use std::ffi::OsStr;
use std::process::Command;
use std::{env, fs, thread};

const MARK: &str = "TOOL_STD_TEST_ALONE";

/// Whether this is the process of the calling test. If not, runs the test in one, with `variables`.
pub fn is_alone(variables: &[(&str, &OsStr)]) -> bool {
    if env::var_os(MARK).is_some() {
        return true;
    }
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap(), "--nocapture"])
        .env(MARK, "1")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let (stdout, stderr) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success() && stdout.contains(" 1 passed"), "{stdout}{stderr}");
    false
}

/// The most memory that this process has held, in MiB.
pub fn peak_memory() -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() / 1024
}
