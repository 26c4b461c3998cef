//! How a command is started: its shell, its environment and its sandbox.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;
use tokio::sync::OwnedSemaphorePermit;
use tool_core::ToolError;

use super::kept::OutputFolder;
use super::lifetime::Lease;
use super::platform::Sandbox;
use super::process::{Launch, Process};
use super::scratch::Scratch;
use super::{Settings, ShellMode, environment};
use crate::BuildError;
use crate::roots::Roots;

pub(super) struct Launcher {
    pub(super) roots: Roots,
    pub(super) mode: ShellMode,
    pub(super) network: bool,
    pub(super) output: Option<OutputFolder>,
    environment: Vec<(OsString, OsString)>,
    sandbox: Option<Sandbox>,
}

impl Launcher {
    pub(super) fn new(
        roots: &Roots,
        mode: ShellMode,
        settings: &Settings,
    ) -> Result<Self, BuildError> {
        let sandbox = || Sandbox::new(roots.main(), &settings.writable, settings.network);
        Ok(Self {
            roots: roots.clone(),
            mode,
            network: settings.network,
            output: OutputFolder::new(&[&settings.writable[..], &[roots.main().into()]].concat()),
            environment: environment::variables(&settings.passed_env)?,
            sandbox: (mode != ShellMode::Host).then(sandbox).transpose()?,
        })
    }

    /// What a model should know of the sandbox before it runs into it.
    pub(super) fn limits(&self) -> Option<String> {
        self.sandbox.as_ref()?;
        let network = if self.network { "" } else { ", and closes the network" };
        let restricted = match self.mode {
            ShellMode::Restricted => " Bash refuses `cd`, `>` and commands with a slash.",
            _ => "",
        };
        Some(format!(
            "A sandbox keeps writes to the root, $TMPDIR (not /tmp) and folders that the host \
             added{network}.{restricted}"
        ))
    }

    pub(super) fn start(
        &self,
        script: &str,
        folder: &Path,
        lease: Lease,
        time_limit: Option<Duration>,
        job_slot: Option<OwnedSemaphorePermit>,
    ) -> Result<Process, ToolError> {
        if script.contains('\0') {
            let message = r"A command cannot hold a NUL character. Write one as `printf '\0'`.";
            return Err(ToolError::new(ToolError::INVALID_INPUT, message));
        }
        let start = || {
            let scratch = Scratch::new(&std::env::temp_dir(), "tool-std-")?;
            let command = self.command(script, folder, scratch.path())?;
            Process::start(Launch { command, scratch, lease, time_limit, job_slot })
        };
        start().map_err(|error| match error.kind() {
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

    fn command(&self, script: &str, folder: &Path, scratch: &Path) -> io::Result<Command> {
        let mut command = Command::new("bash");
        if self.mode == ShellMode::Restricted {
            command.arg("--restricted");
        }
        command.args(["-c", "--", script]).current_dir(folder);
        command.env_clear().envs(self.environment.iter().cloned()).env("TMPDIR", scratch);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if let Some(sandbox) = &self.sandbox {
            sandbox.confine(&mut command, scratch)?;
        }
        Ok(command)
    }
}
