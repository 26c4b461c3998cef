//! The restrictions on a toolbox's commands, and their description for a model.

use std::path::PathBuf;

use super::settings::ShellMode;

#[expect(clippy::struct_excessive_bools, reason = "these are independent facts")]
pub(super) struct ShellLimits {
    pub(super) mode: ShellMode,
    pub(super) network: Network,
    pub(super) confines_reads: bool,
    pub(super) has_namespaces: bool,
    pub(super) has_own_tmp: bool,
    pub(super) has_own_home: bool,
    pub(super) several_roots: bool,
    /// The settings that commands see without their credentials.
    pub(super) cleaned_settings: Vec<PathBuf>,
}

#[derive(PartialEq, Eq)]
pub(super) enum Network {
    Open,
    /// A loopback of the toolbox's own, and through a proxy these domains.
    Private {
        domains: Vec<String>,
    },
    /// There are no namespaces, for this cause.
    Closed {
        cause: String,
    },
}

impl ShellLimits {
    pub(super) fn is_confined(&self) -> bool {
        self.mode != ShellMode::Host
    }

    pub(super) fn writable_places(&self) -> String {
        let roots = if self.several_roots { "the writable roots" } else { "the root" };
        let tmp = if self.has_own_tmp { "a private /tmp" } else { "$TMPDIR (not /tmp)" };
        let home = if self.has_own_home { "a private $HOME" } else { "private package caches" };
        format!("{roots}, {tmp} and {home}")
    }

    /// Describes the sandbox for the tool's description.
    pub(super) fn description(&self) -> Option<String> {
        if !self.is_confined() {
            return None;
        }
        let mut sentences = vec![format!(
            "A sandbox keeps writes to {}. Git's hooks and the settings of agents and editors are protected.",
            self.writable_places()
        )];
        if self.confines_reads {
            sentences
                .push("Commands can read only the roots, the system and the toolchains.".into());
        }
        let localhost = "Your commands and jobs share a localhost of their own";
        sentences.extend(match &self.network {
            Network::Open => None,
            Network::Private { domains } if domains.is_empty() => {
                Some(format!("{localhost}; the rest of the network is closed."))
            }
            Network::Private { domains } => Some(format!(
                "{localhost}, and reach only these hosts, through $HTTPS_PROXY: {}.",
                domains.join(", ")
            )),
            Network::Closed { .. } => Some(
                "There are no namespaces, so the network is closed, localhost included: \
                 nothing can listen or connect."
                    .into(),
            ),
        });
        if self.has_namespaces {
            sentences.push("A command sees only its own processes.".into());
        }
        if self.mode == ShellMode::Restricted {
            sentences.push("Bash refuses `cd`, `>` and commands with a slash.".into());
        }
        Some(sentences.join(" "))
    }
}
