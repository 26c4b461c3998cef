//! The restrictions on a toolbox's commands, and their description for a model.

use super::ShellMode;

pub(super) struct Limits {
    pub(super) mode: ShellMode,
    pub(super) network: Network,
    pub(super) confines_reads: bool,
    /// Whether each command has a PID namespace.
    pub(super) own_processes: bool,
    pub(super) several_roots: bool,
}

#[derive(PartialEq, Eq)]
pub(super) enum Network {
    Open,
    /// A loopback of the toolbox's own, and through a proxy these domains.
    Private {
        domains: Vec<String>,
    },
    Closed,
}

impl Limits {
    pub(super) fn is_confined(&self) -> bool {
        self.mode != ShellMode::Host
    }

    pub(super) fn writable_roots(&self) -> &'static str {
        if self.several_roots { "the writable roots" } else { "the root" }
    }

    /// Describes the sandbox for the tool's description.
    pub(super) fn description(&self) -> Option<String> {
        if !self.is_confined() {
            return None;
        }
        let roots = self.writable_roots();
        let mut sentences = vec![format!(
            "A sandbox keeps writes to {roots}, $TMPDIR (not /tmp) and folders that the host added."
        )];
        if self.confines_reads {
            sentences.push(
                "Beyond those it can read only the other roots, the system and the toolchains."
                    .into(),
            );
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
            Network::Closed => Some(
                "This system forbids namespaces, so the network is closed, localhost included: \
                 nothing can listen or connect."
                    .into(),
            ),
        });
        if self.own_processes {
            sentences.push("A command sees only its own processes.".into());
        }
        if self.mode == ShellMode::Restricted {
            sentences.push("Bash refuses `cd`, `>` and commands with a slash.".into());
        }
        Some(sentences.join(" "))
    }
}
