//! The `tool-std` command.

mod call;
mod event_log;
mod exec;
mod list;
mod mounts;
mod options;
mod output;
mod results;
mod serve;
mod session;
mod signals;

use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use options::Options;
use session::{Lifetime, Session};
use tool_core::anyhow;

/// File, shell and fetch tools for language models.
#[derive(Parser)]
#[command(name = "tool-std", version, after_help = EXAMPLES)]
struct Cli {
    #[command(flatten)]
    options: Options,
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = r#"Examples:
  tool-std list
  tool-std call search_files '{"pattern": "TODO"}'
  tool-std --root ~/project --read-only serve

Exit status: 0 for success, 1 for a failure, 2 for wrong usage."#;

#[derive(Subcommand)]
enum Command {
    /// Print the name of each tool and the first sentence of its description
    List,
    /// Print the tools' definitions as JSON, as a request to a provider has them
    Schema(list::Schema),
    /// Run one tool and print its result
    ///
    /// Each call is a new process, so it has no background jobs. Without --state-dir it also has no
    /// read-before-write check (`expected_version` still works).
    Call(call::Call),
    /// Serve the tools to an MCP client, on standard input and output by default
    Serve(serve::Serve),
    /// Give a model a prompt and the tools, and run its calls until it answers
    ///
    /// The key comes from ANTHROPIC_API_KEY, OPENAI_API_KEY, or GOOGLE_API_KEY or else GEMINI_API_KEY.
    #[expect(clippy::doc_markdown, reason = "this is help text")]
    Exec(exec::Exec),
}

impl Command {
    /// How long to wait for MCP servers to start. A client of `serve` may give up after 10 s.
    fn patience(&self) -> Duration {
        if matches!(self, Self::Serve(_)) { Duration::from_secs(8) } else { Duration::MAX }
    }

    /// Whether it passes on the data of results in place of their text.
    fn gives_data(&self) -> bool {
        match self {
            Self::Call(call) => call.json,
            Self::Exec(exec) => exec.envelope,
            Self::List | Self::Schema(_) | Self::Serve(_) => false,
        }
    }

    async fn run(self, session: &Session) -> anyhow::Result<ExitCode> {
        match self {
            Self::List => list::names(&session.tools),
            Self::Schema(schema) => schema.run(&session.tools),
            Self::Call(call) => call.run(session).await,
            Self::Serve(serve) => serve.run(session).await,
            Self::Exec(exec) => exec.run(session).await,
        }
    }
}

fn main() -> ExitCode {
    let cli = parse();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let outcome = runtime.map_err(anyhow::Error::from).and_then(|runtime| {
        let outcome = runtime.block_on(run(cli));
        // A read of standard input cannot be interrupted, and must not hold up the exit.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| {
        output::note(format_args!("error: {error:#}"));
        ExitCode::from(if error.is::<output::WrongUsage>() { 2 } else { 1 })
    })
}

/// Options may stand on both sides of the subcommand. Clap's global options would keep only the
/// later values of a repeated one, so each side is read by itself.
fn parse() -> Cli {
    let matches = Cli::command().mut_subcommands(Options::augment_args).get_matches();
    let mut cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if let Some((_, later)) = matches.subcommand() {
        cli.options.extend(Options::from_arg_matches(later).unwrap_or_else(|error| error.exit()));
    }
    cli
}

async fn run(Cli { options, command }: Cli) -> anyhow::Result<ExitCode> {
    let lifetime = match &command {
        Command::Call(call) => Lifetime::OneCall(&call.name),
        Command::Serve(_) => Lifetime::Server,
        _ => Lifetime::ManyCalls,
    };
    let mut session = Session::open(&options, lifetime, command.gives_data())?;
    let outcome = match session.mount(command.patience()).await {
        Ok(()) => command.run(&session).await,
        Err(error) => Err(error),
    };
    let closed = session.close().await;
    outcome.and_then(|code| closed.map(|()| code))
}
