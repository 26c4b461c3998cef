//! What a model reads about a command.

use serde_json::{Value, json};

use super::ShellMode;
use super::platform::signal_name;
use super::process::{Ending, Look};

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
                "Ended at its limit of {} s. Raise `timeout_secs` (600 at most), or use \
                 `background` without it.",
                limit.as_secs()
            ),
            Some(Ending::Exited { status, .. }) => match signal_name(status) {
                Some(signal) => format!("Ended by signal {signal}."),
                None => format!("Exit status {}.", status.code().unwrap_or(-1)),
            },
        }
    }
}
