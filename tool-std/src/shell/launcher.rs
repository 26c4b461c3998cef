//! How a command is started: its shell, its environment and its sandbox.

use std::env;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::process::Command;
use tokio::sync::OwnedSemaphorePermit;
use tool_core::ToolError;

use super::lifetime::Lease;
use super::limits::{Limits, Network};
use super::output::{Capture, OutputFolder};
use super::platform::{self, ConnectionCounts, Grants, Sandbox, StdioKind};
use super::process::{Launch, Process};
use super::proxy::{Guard, Proxy};
use super::run::Run;
use super::scratch::Scratch;
use super::{Settings, ShellMode, environment, readable, script};
use crate::result_limit::ResultLimit;
use crate::roots::Roots;
use crate::{BuildError, BuildErrorKind};

pub(super) struct Launcher {
    pub(super) roots: Roots,
    pub(super) limits: Limits,
    pub(super) output: Option<Arc<OutputFolder>>,
    room: ResultLimit,
    environment: Vec<(OsString, OsString)>,
    sandbox: Option<Sandbox>,
    proxy: Option<Proxy>,
}

/// A command to start.
pub(super) struct Request<'a> {
    pub(super) script: &'a str,
    pub(super) folder: &'a Path,
    pub(super) on_terminal: bool,
    pub(super) time_limit: Option<Duration>,
    pub(super) lease: Lease,
    pub(super) job_slot: Option<OwnedSemaphorePermit>,
}

/// How often the network has been denied to the toolbox's commands so far.
pub(super) struct Denials {
    pub(super) connections: ConnectionCounts,
    by_proxy: u64,
}

impl Launcher {
    pub(super) fn new(
        roots: &Roots,
        mode: ShellMode,
        settings: &Settings,
        warnings: &mut Vec<String>,
    ) -> Result<Self, BuildError> {
        settings.check(mode)?;
        let mut environment = environment::variables(&settings.passed_env)?;
        let guard = Guard::new(settings)?;
        let writable = [roots.writable(), roots.allowed()].concat();
        let output = OutputFolder::new(&writable, settings.max_kept_output_bytes).map(Arc::new);
        let readable = settings.confine_reads.then(|| {
            let mut paths = readable::system_and_toolchains(&writable);
            paths.extend(roots.read_only().iter().chain(&settings.readable).cloned());
            paths.extend(output.iter().map(|folder| folder.path().to_owned()));
            paths
        });
        let grants = Grants {
            writable,
            readable,
            network: settings.network,
            proxy: guard.is_some(),
            namespaces: settings.namespaces,
        };
        let mut sandbox = (mode != ShellMode::Host).then(|| Sandbox::new(&grants)).transpose()?;

        let namespace_error = sandbox.as_ref().and_then(Sandbox::namespace_error);
        let own_processes = sandbox.is_some() && namespace_error.is_none();
        if let Some(error) = namespace_error.filter(|_| settings.namespaces) {
            warnings.push(without_namespaces(error, &grants)?);
        }
        let listener = sandbox.as_mut().and_then(Sandbox::take_proxy_listener);
        let proxy = listener.zip(guard).map(|(listener, guard)| Proxy::new(listener, guard));
        environment.extend(proxy.iter().flat_map(Proxy::variables));

        let network = if settings.network || sandbox.is_none() {
            Network::Open
        } else if own_processes {
            Network::Private { domains: settings.domains.clone() }
        } else {
            Network::Closed
        };
        let limits = Limits {
            mode,
            network,
            confines_reads: settings.confine_reads,
            own_processes,
            several_roots: roots.writable().len() + roots.read_only().len() > 1,
        };
        let (roots, room) = (roots.clone(), settings.result_limit);
        Ok(Self { roots, limits, output, room, environment, sandbox, proxy })
    }

    pub(super) fn denials(&self) -> Denials {
        Denials {
            connections: self.sandbox.as_ref().map(Sandbox::connection_counts).unwrap_or_default(),
            by_proxy: self.proxy.as_ref().map_or(0, Proxy::refusal_count),
        }
    }

    pub(super) fn refusals_since(&self, before: &Denials) -> Vec<String> {
        self.proxy.iter().flat_map(|proxy| proxy.refusals_since(before.by_proxy)).collect()
    }

    pub(super) fn start(&self, request: Request<'_>) -> Result<Run, ToolError> {
        if request.script.contains('\0') {
            let message = r"A command cannot hold a NUL character. Write one as `printf '\0'`.";
            return Err(ToolError::new(ToolError::INVALID_INPUT, message));
        }
        self.spawn(request).map_err(|error| match error.kind() {
            ErrorKind::ArgumentListTooLong => ToolError::new(
                "too_large",
                "The command is longer than the system allows (128 KiB on Linux). Write the \
                 script or its data to a file, and run that.",
            ),
            _ => ToolError::new(
                ToolError::TOOL_ERROR,
                format!(
                    "Cannot start the shell: {error}. The host needs `bash` on its PATH and a \
                     temporary folder that it can write in."
                ),
            ),
        })
    }

    fn spawn(&self, request: Request<'_>) -> io::Result<Run> {
        let Request { script, folder, on_terminal, time_limit, lease, job_slot } = request;
        let scratch = Scratch::new(&env::temp_dir(), "tool-std-")?;
        let mut command = Command::new("bash");
        if self.limits.mode == ShellMode::Restricted {
            command.arg("--restricted");
        }
        command.current_dir(folder);
        command.env_clear().envs(self.environment.iter().cloned());
        command.env("TMPDIR", scratch.path());
        script::pass(&mut command, script);
        if on_terminal {
            command.env("TERM", "xterm-256color");
        }

        let proxy = self.proxy.as_ref().map(Proxy::serve).transpose()?;
        let reported = Some(self.denials()).into();
        let stdio_kind = if on_terminal { StdioKind::Terminal } else { StdioKind::TwoPipes };
        let shell = platform::spawn(command, stdio_kind, self.sandbox.as_ref(), scratch.path())?;
        let capture = Capture::new(
            self.output.as_ref().map_or_else(Weak::new, Arc::downgrade),
            on_terminal,
            self.room,
        );
        let is_job = job_slot.is_some();
        let process =
            Process::watch(Launch { shell, capture, scratch, lease, time_limit, job_slot, proxy });
        Ok(Run { process, script: script.to_owned(), is_job, on_terminal, reported })
    }
}

/// The warning for a system that forbids namespaces, unless a setting cannot do without them.
fn without_namespaces(error: &io::Error, grants: &Grants) -> Result<String, BuildError> {
    let cause = format!("this system does not let the shell make namespaces ({error})");
    if grants.proxy {
        let message = format!(
            "cannot allow single domains: {cause}. Allow user namespaces, or open the whole \
             network with `--allow-network` (`allow_network`)."
        );
        return Err(BuildError::new(BuildErrorKind::Unsupported, message));
    }
    let localhost = if grants.network { "" } else { "commands cannot use localhost, and " };
    let warning = format!(
        "{cause}, so {localhost}a process that starts its own session can outlive its command. \
         The rest of the sandbox holds."
    );
    tracing::warn!("{warning}");
    Ok(warning)
}
