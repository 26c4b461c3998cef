//! `call`.

use std::process::ExitCode;

use clap::Args;
use tokio::io::{AsyncReadExt, stdin};
use tool_core::anyhow::{self, Context};
use tool_core::{ToolCall, ToolError, ToolOutput, ToolResult};

use crate::output::{note, print, wrong_usage};
use crate::session::Session;

#[derive(Args)]
pub struct Call {
    /// The tool, as `list` names it
    pub name: String,

    /// The arguments as a JSON object, or - to read them from standard input
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,

    /// Print the JSON envelope instead of the text
    #[arg(long)]
    pub json: bool,
}

impl Call {
    pub async fn run(self, session: &Session) -> anyhow::Result<ExitCode> {
        let arguments = if self.arguments == "-" {
            tokio::select! {
                read = read_input(session.tools.limits().max_argument_bytes) => read?,
                () = session.stop.cancelled() => anyhow::bail!("interrupted"),
            }
        } else {
            self.arguments
        };
        let call = ToolCall::new(self.name, arguments);
        let mut tools = session.tools.clone();
        if self.json {
            // A program reads this, and has no context to spare.
            tools.limits_mut().max_result_bytes = usize::MAX;
        }
        let result = match session.mounts.unavailable(call.name()) {
            Some(error) => ToolResult::new(&call, Err(error)),
            None => tools.execute_with(&call, &session.stop).await,
        };
        if self.json {
            print(&result.envelope().to_string())?;
        } else {
            print(result.text())?;
            for link in result.outcome().map(ToolOutput::links).unwrap_or_default() {
                print(&link.to_string())?;
            }
        }
        for image in result.images() {
            note(format_args!(
                "An image is not shown: {}, {} bytes.",
                image.media_type(),
                image.bytes().len()
            ));
        }
        Ok(ExitCode::from(match result.error().map(ToolError::code) {
            None => 0,
            Some(ToolError::UNKNOWN_TOOL) => 2,
            Some(_) => 1,
        }))
    }
}

async fn read_input(limit: usize) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    stdin()
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .await
        .context("cannot read standard input")?;
    anyhow::ensure!(
        bytes.len() <= limit,
        "the arguments are over the limit of {limit} bytes; send less in one call"
    );
    let (text, _, garbled) = encoding_rs::UTF_8.decode(&bytes);
    if garbled {
        Err(wrong_usage("the arguments are not UTF-8; save them as UTF-8"))
    } else {
        Ok(text.into_owned())
    }
}
