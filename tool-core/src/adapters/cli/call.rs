//! `call`.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::Args;

use super::input::read_arguments;
use super::output::{note, print, printable};
use super::pairs;
use crate::{Context, Progress, Registry, ToolCall, ToolError, ToolOutput};

/// The options of `call`.
#[derive(Args, Debug)]
#[command(disable_help_flag = true)]
pub struct Call {
    /// The tool, as `list` names it
    #[arg(required_unless_present = "help")]
    pub name: Option<String>,

    /// Pairs such as path=notes.txt, or one JSON object, or - to read that from standard input
    arguments: Vec<String>,

    /// Print the JSON envelope instead of the text
    #[arg(long)]
    pub json: bool,

    /// Print help, or with a name that tool's parameters
    #[arg(short, long)]
    pub(super) help: bool,
}

impl Call {
    pub(super) async fn run(
        &self,
        name: &str,
        tools: &Registry,
        cx: Context,
    ) -> anyhow::Result<ExitCode> {
        let arguments = match &self.arguments[..] {
            [only] if only == "-" => read_arguments(tools.limits().max_argument_bytes, &cx).await?,
            [only] if pairs::split(only).is_none() && only.contains('{') => only.clone(),
            words => pairs::to_json(words, tools.get(name))?,
        };
        let mut tools = tools.clone();
        if self.json {
            // A program reads this, and has no context to spare.
            tools.limits_mut().max_result_bytes = usize::MAX;
        }
        let cx =
            if io::stderr().is_terminal() { cx.with_progress(|it| show(Some(&it))) } else { cx };
        let result = tools.execute_with(&ToolCall::new(name, arguments), &cx).await;
        if io::stderr().is_terminal() {
            show(None);
        }
        if self.json {
            print(&result.envelope().to_string())?;
        } else {
            print(result.text())?;
            for link in result.outcome().map(ToolOutput::links).unwrap_or_default() {
                print(&link.to_string())?;
            }
        }
        for image in result.images() {
            let (kind, size) = (image.media_type(), image.bytes().len());
            note(format_args!("An image is not shown: {kind}, {size} bytes."));
        }
        Ok(ExitCode::from(match result.error().map(ToolError::code) {
            None => 0,
            Some(ToolError::UNKNOWN_TOOL) => 2,
            Some(_) => 1,
        }))
    }
}

/// Replaces the terminal's last line.
fn show(progress: Option<&Progress>) {
    let line = progress.map(|progress| {
        let total = progress.total().map(|total| format!("/{total}")).unwrap_or_default();
        let message = progress.message().and_then(|text| text.lines().last()).unwrap_or_default();
        format!("[{}{total}] {}", progress.done(), printable(message))
    });
    // Wrapping is off meanwhile, since only one row can be cleared.
    let line = line.unwrap_or_default();
    let _nowhere_to_report = write!(io::stderr(), "\r\x1b[K\x1b[?7l{line}\x1b[?7h");
}
