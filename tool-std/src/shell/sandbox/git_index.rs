//! Keeps Git from taking a file that was set aside for deleted, and committing that.

use std::collections::BTreeSet;
use std::path::PathBuf;

use tokio::process::Command;

const SCRIPT: &str = r#"for path; do
    cd "${path%/*}/" && git ls-files -z --deleted -- ":(literal)$path" |
        xargs -0r git update-index --skip-worktree --
done"#;

/// Marks the tracked files that are missing from `paths`. It must run in the sandbox, since Git runs
/// what a repository names.
pub(super) fn skip_missing(paths: &BTreeSet<PathBuf>) -> Command {
    let mut command = Command::new("bash");
    command.args(["-c", SCRIPT, "bash"]).args(paths).current_dir("/");
    command.env_clear().envs(tool_core::child_environment());
    // Without namespaces, the user's settings may be unreadable, which stops Git.
    command.env("GIT_CONFIG_GLOBAL", "/dev/null");
    command
}
