//! What a model reads about a command.

use serde_json::{Value, json};

use super::ShellMode;
use super::platform::signal_name;
use super::process::{Ending, Look};

const LEFTOVER: &str = "The command left processes running, and they were ended. To keep one \
                        running, start it with `background: true` and without `&`.";
const RESTRICTED: &str = "This shell is restricted: no `cd` (use `cwd`), no redirected output, no \
                          command with a slash. The host lifts that with `--shell confined`.";
const WRITES: &str = "The sandbox may be the cause. Commands can write only in the root and \
                      $TMPDIR; the host adds a folder with `--allow-write DIR` (`allow_write`).";
const NETWORK: &str = "If it needed the network: the sandbox closes that, localhost included. The \
                       host opens it with `--allow-network` (`allow_network`).";
const SIGNALS: &str = "The sandbox may be the cause. A command can signal only its own processes, \
                       so stop a job with `shell_job`. The host lifts that with `--shell host`.";

/// How programs word a denial, in lower case.
const DENIED: &[&str] = &["permission denied", "eacces", "invalid cross-device link"];
const OFFLINE: &[&str] = &[
    "could not resolve",
    "couldn't resolve",
    "name resolution",
    "eai_again",
    "failed to connect",
    "couldn't connect",
    "could not connect",
];

impl Look {
    /// How the command stands, then its output, then advice.
    pub(super) fn describe(&self, mode: ShellMode, network: bool) -> String {
        let mut parts = vec![self.headline()];
        for (name, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            if !text.is_empty() {
                parts.push(format!("[{name}]\n{}", text.strip_suffix('\n').unwrap_or(text)));
            }
        }
        if parts.len() == 1 {
            parts.push("[no output]".to_owned());
        }
        parts.extend(self.advice(mode, network).map(|advice| format!("[note] {advice}")));
        parts.join("\n")
    }

    pub(super) fn data(&self) -> Value {
        let exit_code = match self.ending {
            Some(Ending::Exited { status, .. }) => status.code(),
            _ => None,
        };
        json!({"exit_code": exit_code, "stdout": self.stdout, "stderr": self.stderr})
    }

    fn headline(&self) -> String {
        match self.ending {
            None => "Still running.".to_owned(),
            Some(Ending::Stopped) => "Stopped before it finished.".to_owned(),
            Some(Ending::TimedOut(limit)) => format!(
                "Ended at its limit of {} s. Raise `timeout_secs`, or use `background` without it.",
                limit.as_secs()
            ),
            Some(Ending::Exited { status, .. }) => match signal_name(status) {
                Some(signal) => format!("Ended by signal {signal}."),
                None => format!("Exit status {}.", status.code().unwrap_or(-1)),
            },
        }
    }

    fn advice(&self, mode: ShellMode, network: bool) -> impl Iterator<Item = &'static str> {
        let (succeeded, left_processes) = match self.ending {
            Some(Ending::Exited { status, left_processes }) => (status.success(), left_processes),
            Some(Ending::TimedOut(_)) => (false, false),
            Some(Ending::Stopped) | None => (true, false),
        };
        // A pipeline can succeed although a part of it was denied, but then stdout is just data.
        let stdout = if succeeded { "" } else { &self.stdout };
        let complaints = format!("{stdout}\n{}", self.stderr).to_ascii_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| complaints.contains(word));
        let confined = mode != ShellMode::Host;
        [
            (left_processes, LEFTOVER),
            (mode == ShellMode::Restricted && says(&["restricted"]), RESTRICTED),
            (confined && says(DENIED), WRITES),
            (confined && !network && (says(DENIED) || says(OFFLINE)), NETWORK),
            (confined && says(&["operation not permitted"]), SIGNALS),
        ]
        .into_iter()
        .filter_map(|(applies, advice)| applies.then_some(advice))
    }
}
