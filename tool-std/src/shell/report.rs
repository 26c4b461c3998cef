//! A command's result for a model, as text and as equivalent structured data.

use serde_json::{Value, json};
use tool_core::{ToolError, ToolOutput};

use super::output::Excerpt;
use super::platform::signal_name;
use super::process::Snapshot;
use super::watcher::Ending;

pub(super) struct CommandReport {
    ending: Option<Ending>,
    output: Excerpt,
    has_stderr: bool,
    pub(super) notes: Vec<String>,
}

impl CommandReport {
    pub(super) fn new(
        Snapshot { ending, output }: Snapshot,
        advice: Vec<String>,
        has_stderr: bool,
    ) -> Self {
        let cut = output.is_cut.then(|| where_the_rest_is(&output));
        Self { ending, output, has_stderr, notes: cut.into_iter().chain(advice).collect() }
    }

    /// The result of a command that was waited for, which fails unless its status is 0.
    pub(super) fn of_command(self) -> Result<ToolOutput, ToolError> {
        let mut data = self.data();
        let code = match self.ending {
            Some(Ending::Exited { status, .. }) if status.success() => {
                return Ok(ToolOutput::new(self.text()).with_data(data));
            }
            Some(Ending::Exited { .. }) => "command_failed",
            Some(Ending::TimedOut(_)) => ToolError::TIMEOUT,
            Some(Ending::Stopped) | None => ToolError::CANCELLED,
        };
        let error = ToolError::new(code, self.text());
        // Without this key, MCP would add the whole text, and so the output a second time.
        data["error"] = format!("{code}: {}", self.headline()).into();
        Err(error.with_data(data))
    }

    /// The result of `shell_job`. `matched` says whether the pattern appeared, if one was given.
    pub(super) fn of_job(mut self, id: u64, matched: Option<bool>) -> ToolOutput {
        if matched == Some(false) {
            self.notes.push("The pattern in `until` has not shown.".into());
        }
        let output = ToolOutput::new(format!("Job {id}: {}", self.text()));
        let mut data = self.data();
        data["running"] = self.ending.is_none().into();
        if let Some(matched) = matched {
            data["matched"] = matched.into();
        }
        output.with_data(data)
    }

    /// The command's status, then its output, then the notes.
    fn text(&self) -> String {
        let mut parts = vec![self.headline()];
        let shorter = self.output.with_fewer_lines();
        let whole = [&self.output.stdout, &self.output.stderr];
        let [stdout, stderr] = shorter.as_ref().map_or(whole, <[String; 2]>::each_ref);
        for (name, text) in [("stdout", stdout), ("stderr", stderr)] {
            if !text.is_empty() {
                parts.extend(self.has_stderr.then(|| format!("[{name}]")));
                parts.push(text.strip_suffix('\n').unwrap_or(text).to_owned());
            }
        }
        if parts.len() == 1 {
            parts.push("[no output]".to_owned());
        }
        let cut =
            (shorter.is_some() && !self.output.is_cut).then(|| where_the_rest_is(&self.output));
        parts.extend(cut.iter().chain(&self.notes).map(|note| format!("[note] {note}")));
        parts.join("\n")
    }

    fn headline(&self) -> String {
        match self.ending {
            None => "Still running.".to_owned(),
            Some(Ending::Stopped) => "Stopped before it finished.".to_owned(),
            Some(Ending::TimedOut(limit)) => {
                format!("Ended at its limit of {} s.", limit.as_secs())
            }
            Some(Ending::Exited { status, .. }) => match signal_name(status) {
                Some(signal) => format!("Ended by signal {signal}."),
                None => format!("Exit status {}.", status.code().unwrap_or(-1)),
            },
        }
    }

    fn data(&self) -> Value {
        let Excerpt { stdout, stderr, kept, is_cut, .. } = &self.output;
        let mut data = json!({"exit_code": null, "stdout": stdout, "stderr": stderr});
        match self.ending {
            None => {}
            Some(Ending::Stopped) => data["stopped"] = true.into(),
            Some(Ending::TimedOut(limit)) => data["timed_out_after_secs"] = limit.as_secs().into(),
            Some(Ending::Exited { status, .. }) => match signal_name(status) {
                Some(signal) => data["signal"] = signal.into(),
                None => data["exit_code"] = status.code().into(),
            },
        }
        if let Some(file) = kept.as_ref().filter(|_| *is_cut) {
            data["output_file"] = file.path.to_string_lossy().into();
        }
        if !self.notes.is_empty() {
            data["notes"] = self.notes.clone().into();
        }
        data
    }
}

fn where_the_rest_is(output: &Excerpt) -> String {
    match &output.kept {
        Some(file) => format!(
            "The output is shortened. {} {} bytes are in {}, which you can search or read.",
            if file.is_whole { "All" } else { "The first" },
            file.size,
            file.path.display(),
        ),
        None => "The output is shortened. To see the rest, filter it or write it to a file.".into(),
    }
}
