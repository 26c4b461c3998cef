//! The subcommands, and the entry point.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{FromArgMatches, Subcommand};
use serde::Serialize;

use super::call::Call;
use super::input::read_file;
use super::output::{exit_code, print, printable, wrong_usage};
use super::program::Program;
#[cfg(feature = "mcp-stdio")]
use super::serve::Serve;
use super::signals::cancel_then_exit;
use super::{list, usage};
use crate::Format;
use crate::contract::{Contract, check, check_calls_with, diff};

// A doc comment would replace the help text of a program that embeds this.
#[cfg_attr(doc, doc = "The subcommands, for a program's own clap parser.")]
#[allow(missing_docs)]
#[derive(Debug, Subcommand)]
#[non_exhaustive]
pub enum Command {
    /// Print the name of each tool and the first sentence of its description
    List,
    /// Print the tools' definitions as JSON, as a request to a provider has them
    #[non_exhaustive]
    Schema {
        /// anthropic, openai-chat or openai-responses, each also with -strict; or gemini
        #[arg(long, default_value = "anthropic")]
        format: Format,
    },
    /// Run one tool and print its result
    Call(Call),
    /// Serve the tools to an MCP client, on standard input and output by default
    #[cfg(feature = "mcp-stdio")]
    Serve(Serve),
    /// Print a SKILL.md that teaches an agent to use this command
    Skill,
    /// Report facts about the tools, and with --calls look for faults
    #[non_exhaustive]
    Check {
        /// Also generate valid calls. They run on read-only tools, and are only decoded for the others
        #[arg(long)]
        calls: bool,
        /// Print the report as JSON
        #[arg(long)]
        json: bool,
    },
    /// Print every tool's whole definition as JSON, to commit and to compare with `diff`
    Contract,
    /// Say which changes since an earlier contract break callers
    #[non_exhaustive]
    Diff {
        /// What `contract` printed, or a server's answer to tools/list
        old: PathBuf,
        /// The same for the later version [default: this program's tools]
        new: Option<PathBuf>,
        /// Print the changes as a JSON array
        #[arg(long)]
        json: bool,
    },
}

/// Reads the process's arguments and runs the subcommand that they name.
///
/// The code is 0 for success, 1 for a failure and 2 for wrong usage.
pub async fn run(program: impl Into<Program>) -> ExitCode {
    let program = program.into();
    let parser = Command::augment_subcommands(clap::Command::new(&program.name))
        .about(program.instructions.clone().unwrap_or("Tools for language models.".into()))
        .subcommand_required(true)
        .arg_required_else_help(true);
    let parser = program.version.iter().fold(parser, clap::Command::version);
    match parser.try_get_matches().and_then(|matches| Command::from_arg_matches(&matches)) {
        Ok(command) => command.run(program).await,
        Err(error) => {
            let _nowhere_to_report = error.print();
            ExitCode::from(if error.use_stderr() { 2 } else { 0 })
        }
    }
}

impl Command {
    /// Runs the subcommand, and prints its error if it fails. A first interrupt cancels its calls,
    /// and a second ends the process.
    pub async fn run(self, program: impl Into<Program>) -> ExitCode {
        let program = program.into();
        cancel_then_exit(program.context.clone());
        exit_code(self.try_run(&program).await)
    }

    /// The same for a program that handles signals and errors itself.
    pub async fn try_run(self, program: &Program) -> anyhow::Result<ExitCode> {
        let (tools, cx) = (&program.tools, &program.context);
        let text = match self {
            Self::List => list::names(tools),
            Self::Schema { format } => list::definitions(tools, format)?,
            Self::Call(call) => match &call.name {
                Some(name) if call.help => {
                    usage::of_tool(tools.find(name, cx).map_err(|it| wrong_usage(it.message()))?)
                }
                Some(name) => return call.run(name, tools, cx.clone()).await,
                None => {
                    let mut parser = Self::augment_subcommands(clap::Command::new(&program.name));
                    parser.build();
                    let help = parser.find_subcommand_mut("call").map(clap::Command::render_help);
                    help.unwrap_or_default().to_string()
                }
            },
            #[cfg(feature = "mcp-stdio")]
            Self::Serve(serve) => return serve.run(&program.server(), cx).await,
            Self::Skill => usage::skill(program),
            Self::Check { calls, json } => {
                let report = if calls { check_calls_with(tools, cx).await } else { check(tools) };
                anyhow::ensure!(!cx.is_cancelled(), "interrupted");
                return conclude(&report, report.is_ok(), json);
            }
            Self::Contract => Contract::of(tools).to_string(),
            Self::Diff { old, new, json } => {
                let new = new.map_or_else(|| Ok(Contract::of(tools)), |path| read_contract(&path));
                let diff = diff(&read_contract(&old)?, &new?);
                return conclude(&diff, diff.is_ok(), json);
            }
        };
        if !text.is_empty() {
            print(&text)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn read_contract(path: &Path) -> anyhow::Result<Contract> {
    let contract = read_file(path).and_then(|text| text.parse());
    contract.map_err(|error| wrong_usage(format!("cannot read `{}`: {error}", path.display())))
}

fn conclude(it: &(impl Display + Serialize), is_ok: bool, json: bool) -> anyhow::Result<ExitCode> {
    print(&if json { serde_json::to_string_pretty(it)? } else { printable(&it.to_string()) })?;
    Ok(if is_ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
