//! `exec`: a conversation with a model, over HTTP and at a terminal.

mod api;
mod approval;
mod client;
mod console;
mod file;
mod flags;
mod hosts;
mod key;
mod live;
mod optional_fields;
mod retry;
mod secrets;

use std::future::ready;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use api::Api;
use approval::Approver;
use client::{Client, Failure};
use console::Console;
use file::ConversationFile;
pub use flags::Exec;
use hosts::Hosts;
use tokio::time::timeout;
use tool_core::anyhow::{self, anyhow, bail, ensure};
use tool_core::{
    Conversation, ConversationError, ConversationErrorKind, Format, Registry, Step, Stop,
};
use tool_std::RedirectFilter;

use crate::output::wrong_usage;
use crate::session::Session;

impl Exec {
    pub async fn run(self, session: &Session) -> anyhow::Result<ExitCode> {
        let (file, stored) = match &self.conversation {
            Some(path) => {
                ConversationFile::open(path).map(|(file, stored)| (Some(file), stored))?
            }
            None => (None, None),
        };
        let mut conversation = self.set_up(stored).map_err(wrong_usage)?;
        let api = Api::new(&self, conversation.format(), conversation.model(), |name| {
            std::env::var(name).ok()
        })
        .map_err(wrong_usage)?;
        self.remember_surroundings(&mut conversation, &api, session).map_err(wrong_usage)?;
        let console = Arc::new(Console::new(api.key.clone()));
        let prompts = self.prompt.iter().chain(&self.system);
        let hosts = Hosts::new(&session.named_hosts, prompts, &conversation);
        let approver =
            Arc::new(Approver::new(Arc::clone(&console), hosts, self.yes, file.is_some()));
        let client = Client::new(api, Arc::clone(&console))?;
        let mut run = Run { conversation, file, client, console, approver, session };
        let mut tools = session.tools.clone();
        tools.set_native_search(!self.no_native_search);
        tool_std::fit_images(&mut tools);
        let outcome = run.converse(tools).await;
        run.console.show_usage(run.conversation.usage());
        // An error can quote the server, which may have echoed the key.
        outcome.map_err(|error| anyhow!(run.console.printable(&format!("{error:#}"))))?;
        ensure!(
            !run.approver.lacked_terminal(),
            "some calls did not run, since there is no terminal to ask at; pass --yes to allow them, or --read-only"
        );
        Ok(ExitCode::SUCCESS)
    }

    /// The stored conversation or a new one, with what the flags change.
    fn set_up(&self, stored: Option<Conversation>) -> anyhow::Result<Conversation> {
        let mut conversation = match (stored, &self.model) {
            (Some(stored), model) => model.iter().fold(stored, Conversation::with_model),
            (None, Some(model)) if self.prompt.is_some() => {
                Conversation::new(self.format.unwrap_or(Format::Anthropic), model)
            }
            (None, _) => {
                bail!("that file holds no conversation yet; start one with -p and --model")
            }
        };
        let format = conversation.format();
        ensure!(
            self.format.is_none_or(|given| given == format),
            "the conversation is in the format `{format}`; leave --format out, or use another file"
        );
        if let Some(prompt) = &self.prompt {
            ensure!(!prompt.trim().is_empty(), "the prompt is empty; give one with -p");
            // The same command line, run again after a failure, only goes on.
            if conversation.unanswered_message() != Some(prompt) {
                conversation.say(prompt);
            }
        }
        conversation = self.system.iter().fold(conversation, Conversation::with_system);
        conversation = self
            .max_turns
            .map(u32::from)
            .into_iter()
            .fold(conversation, Conversation::with_max_turns);
        conversation = self
            .max_tokens
            .map(u32::from)
            .into_iter()
            .fold(conversation, Conversation::with_max_tokens);
        if self.no_images || self.images {
            conversation = conversation.with_images(self.images);
        }
        Ok(conversation.with_envelopes(self.envelope).with_streaming(!self.no_stream))
    }

    /// Refuses to go on in another folder or with another server only because a flag was forgotten.
    fn remember_surroundings(
        &self,
        conversation: &mut Conversation,
        api: &Api,
        session: &Session,
    ) -> anyhow::Result<()> {
        for (flag, is_given, value) in [
            ("--root", !session.has_default_root, session.toolbox.root().to_string_lossy().into()),
            ("--base-url", self.base_url.is_some(), api.url.origin().ascii_serialization()),
            ("--envelope", self.envelope, (if self.envelope { "on" } else { "off" }).to_owned()),
        ] {
            let earlier = conversation.metadata_mut().insert(flag.into(), value.as_str().into());
            if let Some(earlier) = earlier.filter(|earlier| !is_given && *earlier != value) {
                bail!(
                    "so far this conversation had {earlier} for {flag}, and now it would be \"{value}\"; pass {flag}"
                );
            }
        }
        Ok(())
    }
}

struct Run<'a> {
    conversation: Conversation,
    file: Option<ConversationFile>,
    client: Client,
    console: Arc<Console>,
    approver: Arc<Approver>,
    session: &'a Session,
}

impl Run<'_> {
    async fn converse(&mut self, mut tools: Registry) -> anyhow::Result<()> {
        let (approver, console) = (Arc::clone(&self.approver), Arc::clone(&self.console));
        tools.add_approval_hook(move |call| Arc::clone(&approver).review(call));
        tools.add_result_hook(move |result, _| console.show_result(result));
        let approver = Arc::clone(&self.approver);
        let redirects = RedirectFilter::new(move |host| approver.allows_host(host));
        let stop = &self.session.stop.clone().with_value(redirects);
        for (name, reason) in tools.definitions(self.conversation.format()).non_strict() {
            self.console.note(&format!("note: {name} is not strict: {reason}"));
        }
        let mut servers = self.session.mounts.client();
        loop {
            // An update costs the search its index.
            if timeout(Duration::ZERO, servers.changed()).await.is_ok() {
                self.session.mounts.update(&mut tools)?;
            }
            self.console.expect(self.conversation.pending(), &tools);
            self.approver.hosts().store(&mut self.conversation);
            let has_calls = !self.conversation.pending().is_empty();
            let save = |conversation: &Conversation| {
                ready(self.file.as_mut().map_or(Ok(()), |file| file.save(conversation)))
            };
            let next =
                self.conversation.advance_saving(&tools, stop, save).await.map_err(with_flag)?;
            if has_calls && matches!(next, Step::Ask(_)) {
                // The calls may have changed a server's tools, so the request is written anew.
                tokio::select! {
                    () = stop.cancelled() => bail!("interrupted"),
                    () = servers.settled() => continue,
                }
            }
            let outcome = tokio::select! {
                biased;
                () = stop.cancelled() => bail!("interrupted"),
                outcome = self.take(next, &tools) => outcome,
            };
            if let (Err(_), Some(file)) = (&outcome, &mut self.file) {
                // The next run has to know of a refusal, to replace the message that caused it.
                file.save(&self.conversation)?;
            }
            if let Some(answer) = outcome? {
                return self.console.answer(&answer);
            }
        }
    }

    /// Does what the conversation needs, or gives its answer.
    async fn take(&mut self, step: Step, tools: &Registry) -> anyhow::Result<Option<String>> {
        match step {
            Step::Ask(body) => {
                let turn = match self.client.ask(body).await {
                    Ok(turn) => turn,
                    Err(failure) => return self.recover(&failure).map(|()| None),
                };
                // The remarks may repeat a secret of the calls beside them.
                self.console.expect(turn.calls(), tools);
                self.console.show_remark(turn.commentary());
                if turn.stop() != Stop::Complete || !turn.calls().is_empty() {
                    self.console.show_remark(turn.text());
                }
                self.conversation.receive(turn).map_err(with_flag)?;
            }
            Step::Decide(_) => bail!(
                "this call waits for approval, and there is no terminal to ask at; run the command again at a terminal, or with --yes"
            ),
            Step::Answer(answer) => return Ok(Some(answer)),
        }
        Ok(None)
    }

    fn recover(&mut self, Failure { message, advice, .. }: &Failure) -> anyhow::Result<()> {
        self.conversation.recover(message).map_err(|error| anyhow!("{error}{advice}"))?;
        self.console.note(&format!("{message}; asking again without what was refused"));
        Ok(())
    }
}

/// Adds the flag that fixes an error.
#[expect(clippy::needless_pass_by_value, reason = "it is given to `map_err`")]
fn with_flag(error: ConversationError) -> anyhow::Error {
    let advice = match error.kind() {
        ConversationErrorKind::TurnLimit => "; raise --max-turns",
        ConversationErrorKind::TokenLimit => "; raise --max-tokens",
        ConversationErrorKind::CutShort => "; if it ran out of tokens, raise --max-tokens",
        _ => "",
    };
    anyhow!("{error}{advice}")
}
