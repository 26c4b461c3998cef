//! Tests that run as an ordinary user with a made-up home folder, even if the suite runs as root.

use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::{env, thread};

const MARK: &str = "TOOL_STD_TEST_USER";
const NOBODY: u32 = 65534;

/// The home folder, if this is the process of the calling test. If not, runs the test in one. It
/// gets only a plain `PATH` and `variables`, in which `~` stands for that folder.
pub fn made_up_home(variables: &[(&str, &str)]) -> Option<PathBuf> {
    if env::var_os(MARK).is_some() {
        return env::home_dir();
    }
    // The sandbox treats `/tmp` apart, and no real home folder is there.
    let folder = tempfile::tempdir_in("/var/tmp").unwrap();
    let home = folder.path().canonicalize().unwrap();
    let variables =
        variables.iter().map(|(name, value)| (name, value.replace('~', home.to_str().unwrap())));
    // That user may not be able to enter the folder of this program.
    let mut test = Command::new("/proc/self/exe");
    test.args(["--exact", thread::current().name().unwrap(), "--nocapture"]).current_dir(&home);
    test.env_clear().envs([(MARK, "1"), ("PATH", "/usr/local/bin:/usr/bin:/bin")]);
    test.env("HOME", &home).envs(env::var("CI").map(|value| ("CI", value))).envs(variables);
    if rustix::process::geteuid().is_root() {
        chown(&home, Some(NOBODY), Some(NOBODY)).unwrap();
        test.uid(NOBODY).gid(NOBODY);
    }
    let output = test.output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success() && stdout.contains(" 1 passed"), "{stdout}{stderr}");
    eprint!("{stderr}");
    None
}
