//! Which calls run, and the question to the user about the others.

use std::io::{self, BufRead, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use tool_core::scripts::{is_in_script, is_script};
use tool_core::{Approval, PendingCall};

use super::console::Console;
use super::hosts::{Hosts, host_of};
use crate::lock::lock;

pub struct Approver {
    console: Arc<Console>,
    allows_all: bool,
    /// Whether a call can wait in a file for a later run.
    can_wait: bool,
    hosts: Mutex<Hosts>,
    /// Held while a call is reviewed, since a script can start several at once.
    turn: tokio::sync::Mutex<()>,
    lacked_terminal: AtomicBool,
}

impl Approver {
    pub fn new(console: Arc<Console>, hosts: Hosts, allows_all: bool, can_wait: bool) -> Self {
        let (turn, lacked_terminal) = Default::default();
        Self { console, allows_all, can_wait, hosts: hosts.into(), turn, lacked_terminal }
    }

    pub fn hosts(&self) -> MutexGuard<'_, Hosts> {
        lock(&self.hosts)
    }

    pub fn allows_host(&self, host: &str) -> bool {
        self.allows_all || self.hosts().verdict(host) == Some(true)
    }

    /// Whether a call did not run because nobody could be asked.
    pub fn lacked_terminal(&self) -> bool {
        self.lacked_terminal.load(Ordering::Relaxed)
    }

    /// The approval hook. It asks at once, so that the fetches of a turn can then start together.
    pub async fn review(self: Arc<Self>, call: PendingCall) -> Approval {
        let _turn = self.turn.lock().await;
        // All that such a call can do is carry data to the host of its URL.
        let is_independent = call.hints().independent() && !call.hints().read_only();
        let url = call.arguments()["url"].as_str().filter(|_| is_independent);
        let host = url.and_then(host_of);
        let known = match &host {
            // A script does nothing but make calls, and each of those is reviewed.
            _ if self.allows_all || call.hints().read_only() || is_script(call.tool()) => {
                Some(true)
            }
            Some(host) => self.hosts().verdict(host),
            // The tool refuses a URL without a host.
            None => url.map(|_| true),
        };
        let asks = known.is_none() && io::stdin().is_terminal() && io::stderr().is_terminal();
        self.console.show_pending(&call, asks);
        let is_allowed = match known {
            Some(is_allowed) => is_allowed,
            None if asks => self.ask(host.as_deref()).await,
            None => return self.without_terminal(&call, host.as_deref()),
        };
        match host {
            _ if is_allowed => Approval::Allow,
            Some(host) => Approval::Deny(format!("the user declined all fetches from {host}")),
            None => Approval::Deny("the user declined this call".into()),
        }
    }

    async fn ask(&self, host: Option<&str>) -> bool {
        if let Some(host) = host {
            self.console.note(&format!("Your answer holds for every fetch from {host}."));
        }
        let is_allowed = matches!(tokio::task::spawn_blocking(read_answer).await, Ok(Ok(true)));
        if let Some(host) = host {
            self.hosts().decide(host, is_allowed);
        }
        is_allowed
    }

    fn without_terminal(&self, call: &PendingCall, host: Option<&str>) -> Approval {
        self.lacked_terminal.store(true, Ordering::Relaxed);
        if let Some(host) = host {
            self.console.note(&format!("note: to allow {host}, put a URL of it in the prompt"));
        }
        match host {
            _ if self.can_wait || is_in_script(call.context()) => Approval::Defer,
            Some(host) => Approval::Deny(format!(
                "the user has not named {host}, and without a terminal cannot be asked about it"
            )),
            None => Approval::Deny(
                "without a terminal, only read-only calls run unless the user passes --yes".into(),
            ),
        }
    }
}

fn read_answer() -> io::Result<bool> {
    // What was typed before the question is no answer to it.
    #[cfg(unix)]
    rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush)?;
    write!(io::stderr(), "Run it? [y/N] ")?;
    let mut input = io::stdin().lock();
    // All that one read gives is consumed, so that none of it is left for the next question.
    let typed = input.fill_buf()?.to_vec();
    input.consume(typed.len());
    let answer = String::from_utf8_lossy(&typed).to_lowercase();
    Ok(matches!(answer.lines().next().unwrap_or_default().trim(), "y" | "yes"))
}
