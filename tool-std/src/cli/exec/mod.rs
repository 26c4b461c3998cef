//! `exec`: ask a model, run its calls, send the results, and repeat.

mod api;
mod client;
mod console;
mod envelope;
mod key;
mod retry;
#[path = "../../fetch/tls.rs"]
mod tls;

use std::num::NonZeroU32;
use std::process::ExitCode;
use std::sync::Arc;

use api::Api;
use clap::Args;
use client::Client;
use console::Console;
use tool_core::anyhow::{self, bail, ensure};
use tool_core::{Format, Stop};

use crate::output::wrong_usage;
use crate::session::Session;

#[derive(Args)]
pub struct Exec {
    /// What the model is to do
    #[arg(short, long, allow_hyphen_values = true)]
    prompt: String,

    /// The model, as its provider names it
    #[arg(long)]
    model: String,

    /// The API: anthropic, openai-chat or openai-responses, each also with -strict, or gemini
    #[arg(long, default_value = "anthropic")]
    format: Format,

    /// Where the API is, as the provider's SDK would take it [default: the SDK's variable, else the provider's own]
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,

    /// Give up after this many replies
    #[arg(long, value_name = "N", default_value = "30")]
    max_turns: NonZeroU32,

    /// The most tokens of one reply [default: 16384 for Anthropic, else the provider's]
    #[arg(long, value_name = "N")]
    max_tokens: Option<NonZeroU32>,

    /// Send the model each result's JSON envelope instead of its text
    #[arg(long)]
    pub envelope: bool,

    /// Run calls that are not read-only without asking
    #[arg(short, long)]
    yes: bool,
}

impl Exec {
    pub async fn run(self, session: &Session) -> anyhow::Result<ExitCode> {
        ensure!(
            !self.prompt.trim().is_empty(),
            wrong_usage("the prompt is empty; give one with -p")
        );
        let api = Api::new(&self, |name| std::env::var(name).ok()).map_err(wrong_usage)?;
        let console = Arc::new(Console::new(api.key.clone(), self.yes));
        let client = Client::new(api, Arc::clone(&console))?;
        let outcome = self.converse(session, &client, &console).await;
        // An error can quote the server, which may have echoed the key.
        outcome.map_err(|error| anyhow::anyhow!(console.printable(&format!("{error:#}"))))?;
        ensure!(
            !console.lacked_consent(),
            "some calls did not run, since there is no terminal to ask at; pass --yes to allow them, or --read-only"
        );
        Ok(ExitCode::SUCCESS)
    }

    async fn converse(
        &self,
        session: &Session,
        client: &Client,
        console: &Arc<Console>,
    ) -> anyhow::Result<()> {
        let mut tools = session.tools.clone();
        console.watch(&mut tools);
        let definitions = tools.definitions(self.format);
        for (name, reason) in definitions.non_strict() {
            console.note(&format!("note: {name} is not strict: {reason}"));
        }
        let mut history = vec![self.format.user_message(&self.prompt)];
        for _ in 0..self.max_turns.get() {
            let turn = tokio::select! {
                biased;
                () = session.stop.cancelled() => bail!("interrupted"),
                turn = client.ask(&history, &definitions) => turn?,
            };
            if turn.stop() == Stop::Complete && turn.calls().is_empty() {
                if turn.text().trim().is_empty() {
                    console.note("note: the model ended without an answer");
                }
                return console.answer(turn.text());
            }
            console.note(turn.text());
            let reason = turn.stop_reason();
            match turn.stop() {
                Stop::Complete | Stop::Paused => {}
                Stop::Refused => bail!("the model refused ({reason}); reword the prompt"),
                _ => bail!(
                    "the model's turn was cut short ({reason}), so no call in it ran; if it ran out of tokens, raise --max-tokens"
                ),
            }
            let results = tools.execute_all_with(turn.calls(), &session.stop).await;
            ensure!(!session.stop.is_cancelled(), "interrupted");
            history.extend(if self.envelope {
                envelope::reply(self.format, &turn, &results)
            } else {
                turn.reply(&results)
            });
        }
        bail!(
            "the model had not finished at the limit of {} turns; raise --max-turns",
            self.max_turns
        )
    }
}
