//! Passes a script to Bash without leaving it on the command line, where `pgrep -f` would match it.

use std::sync::LazyLock;

use regex::Regex;
use tokio::process::Command;

const VARIABLE: &str = "_SCRIPT";
const RUN_VARIABLE: &str = r#"export -n _SCRIPT; eval -- "$_SCRIPT""#;

/// Assignments, a name and its arguments, with no operator, redirection, comment or substitution.
static SIMPLE_COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    let variable = r"\$[A-Za-z_]";
    let part =
        format!(r#"(?:[^ \t\n'"\\;&|()<>`$#]|{variable}|'[^']*'|"(?:[^"\\`$]|\\.|{variable})*")"#);
    let (assignment, name) = (format!("[A-Za-z0-9_]+={part}*"), "[A-Za-z0-9_./~+-]+");
    let command = format!(r"^[ \t]*(?:{assignment}[ \t]+)*({name})(?:[ \t]+{part}*)*\n?$");
    Regex::new(&command).expect("it is valid")
});

/// The keywords and builtins that run further commands while the shell stays.
const RUNS_COMMANDS: &[&str] =
    &[".", "builtin", "command", "coproc", "eval", "source", "time", "trap"];

/// Makes `bash` run `script`.
///
/// Bash replaces itself with a single program, so that script is on its command line only for a
/// moment, and a signal that ends the program shows as such. Any other script goes in a variable.
pub(super) fn pass(bash: &mut Command, script: &str) {
    let simple_command = SIMPLE_COMMAND.captures(script);
    if simple_command.is_some_and(|command| !RUNS_COMMANDS.contains(&&command[1])) {
        bash.args(["-c", "--", script]);
    } else {
        bash.args(["-c", RUN_VARIABLE]).env(VARIABLE, script);
    }
}
