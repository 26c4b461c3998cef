//! The `tool-std` command.

mod event_log;
mod exec;
#[path = "../lock.rs"]
mod lock;
mod mounts;
mod options;
mod results;
mod serve;
mod session;

use std::process::ExitCode;
use std::time::Duration;

use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use options::Options;
use serve::ServeOptions;
use session::{Lifetime, Session};
use tool_core::anyhow;
use tool_core::cli::Command::{Call, Serve, Skill};
use tool_core::cli::{self, Program, output};

/// File, shell and fetch tools for language models.
#[derive(Parser)]
#[command(name = "tool-std", version, after_help = EXAMPLES)]
struct Cli {
    #[command(flatten)]
    options: Options,
    #[command(subcommand)]
    command: Command,
    #[arg(skip)]
    serve: ServeOptions,
}

const EXAMPLES: &str = "Examples:
  tool-std list
  tool-std call search_files pattern=TODO
  tool-std --root ~/project --read-only serve

Exit status: 0 for success, 1 for a failure, 2 for wrong usage.";

const CALL: &str = "Each call is a new process, so it has no background jobs. Without --state-dir it also \
has no read-before-write check (`expected_version` still works).";

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Shared(cli::Command),
    /// Give a model a prompt and the tools, and run its calls until it answers
    ///
    /// The key comes from ANTHROPIC_API_KEY, OPENAI_API_KEY, or GOOGLE_API_KEY or else GEMINI_API_KEY.
    #[expect(clippy::doc_markdown, reason = "this is help text")]
    Exec(exec::Exec),
}

fn main() -> ExitCode {
    let cli = parse();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    output::exit_code(runtime.map_err(anyhow::Error::from).and_then(|runtime| {
        let outcome = runtime.block_on(run(cli));
        // A read of standard input cannot be interrupted, and must not hold up the exit.
        runtime.shutdown_background();
        outcome
    }))
}

/// Options may stand on both sides of the subcommand. Clap's global options would keep only the
/// later values of a repeated one, so each side is read by itself.
fn parse() -> Cli {
    let mut parser = Cli::command().mut_subcommands(|command| {
        Options::augment_args(match command.get_name() {
            "call" => command.after_help(CALL),
            "serve" => ServeOptions::augment_args(command),
            _ => command,
        })
    });
    let matches = parser.get_matches_mut();
    let mut cli = read::<Cli>(&matches);
    let Some((name, later)) = matches.subcommand() else { return cli };
    cli.options.extend(read(later));
    match &cli.command {
        Command::Shared(Serve(_)) => cli.serve = read(later),
        // Only this parser's help has the options.
        Command::Shared(Call(call)) if call.name.is_none() => {
            let _nowhere_to_report =
                parser.find_subcommand_mut(name).map(clap::Command::print_help);
            std::process::exit(0)
        }
        _ => {}
    }
    cli
}

fn read<T: FromArgMatches>(matches: &ArgMatches) -> T {
    T::from_arg_matches(matches).unwrap_or_else(|error| error.exit())
}

async fn run(Cli { options, command, serve }: Cli) -> anyhow::Result<ExitCode> {
    // The second is whether the data of results is passed on in place of their text.
    let (lifetime, gives_data) = match &command {
        Command::Shared(Call(call)) => {
            (Lifetime::OneCall(call.name.as_deref().unwrap_or_default()), call.json)
        }
        Command::Shared(Serve(_)) => (Lifetime::Server, false),
        Command::Shared(_) => (Lifetime::ManyCalls, false),
        Command::Exec(exec) => (Lifetime::ManyCalls, exec.envelope),
    };
    // How long to wait for MCP servers to start. A client of `serve` may give up after 10 s.
    let patience =
        if matches!(lifetime, Lifetime::Server) { Duration::from_secs(8) } else { Duration::MAX };
    let mut session = Session::open(&options, lifetime, gives_data)?;
    let outcome = match (session.mount(patience).await, command) {
        (Err(error), _) => Err(error),
        (Ok(()), Command::Exec(exec)) => exec.run(&session).await,
        (Ok(()), Command::Shared(command)) => run_shared(command, serve, &session).await,
    };
    let closed = session.close().await;
    outcome.and_then(|code| closed.map(|()| code))
}

async fn run_shared(
    command: cli::Command,
    options: ServeOptions,
    session: &Session,
) -> anyhow::Result<ExitCode> {
    let mut tools = session.tools.clone();
    if let Call(call) = &command
        && let Some(error) = call.name.as_ref().and_then(|name| session.mounts.unavailable(name))
    {
        tools.add_result_hook(move |result, _| result.set_outcome(Err(error.clone())));
    }
    if let Skill = command {
        // A skill teaches `call`, which has no jobs.
        tools.retain(|tool| tool.name() != "shell_job");
    }
    let instructions = serve::instructions::describe(&tools, session.toolbox.root());
    let program = Program::new(tools)
        .with_name("tool-std", env!("CARGO_PKG_VERSION"))
        .with_instructions(instructions)
        .with_context(session.stop.clone());
    match command {
        Serve(serve) => options.run(&serve, &program, session).await,
        command => command.try_run(&program).await,
    }
}
