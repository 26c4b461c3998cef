//! How a command is started: its shell, its environment and its sandbox.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;
use std::{env, fs};

use tokio::process::Command;
use tokio::sync::OwnedSemaphorePermit;
use tool_core::ToolError;

use super::lifetime::Lease;
use super::limits::{Network, ShellLimits};
use super::output::{Capture, OutputFolder};
use super::platform::Streams;
use super::process::{Launch, Process};
use super::proxy::{Guard, Proxy};
use super::run::{Barriers, Run};
use super::sandbox::{Sandbox, lasting_folder};
use super::scratch::{AgentTmp, Scratch};
use super::settings::{Settings, ShellMode};
use super::{environment, platform, script};
use crate::result_limit::ResultLimit;
use crate::roots::Roots;
use crate::{BuildError, BuildErrorKind};

pub(super) struct Launcher {
    /// With the toolbox's own folders.
    pub(super) roots: Roots,
    pub(super) limits: ShellLimits,
    pub(super) barriers: Barriers,
    output: Option<Arc<OutputFolder>>,
    result_limit: ResultLimit,
    streams: Streams,
    environment: Vec<(OsString, OsString)>,
    /// The folder that holds each agent's temporary files.
    tmps: PathBuf,
    private: Arc<Scratch>,
}

/// A command to start.
pub(super) struct Request<'a> {
    pub(super) script: &'a str,
    pub(super) folder: &'a Path,
    pub(super) tmp: &'a Arc<AgentTmp>,
    pub(super) on_terminal: bool,
    pub(super) time_limit: Option<Duration>,
    pub(super) lease: Lease,
    pub(super) job_slot: Option<OwnedSemaphorePermit>,
}

impl Launcher {
    /// `None` if `mode` needs a sandbox, and the system has none.
    pub(super) fn new(
        roots: &Roots,
        mode: ShellMode,
        settings: &Settings,
        warnings: &mut Vec<String>,
    ) -> Result<Option<Self>, BuildError> {
        settings.check(mode)?;
        let passed = environment::passed(&settings.passed_env)?;
        let guard = Guard::new(settings)?;
        check_paths(roots, settings)?;
        let (private, is_exposed) = private_folder(roots)?;
        let needs_lasting = mode != ShellMode::Host || settings.keeps_tmp;
        let lasting = needs_lasting.then(|| lasting_folder(roots.main())).flatten();
        let tmps =
            lasting.as_deref().filter(|_| settings.keeps_tmp).unwrap_or(private.path()).join("tmp");
        // The file tools trust what is in this folder.
        let output = OutputFolder::new(private.path(), settings.max_kept_output_bytes);
        let output = output.filter(|_| !is_exposed).map(Arc::new);
        let own = [lasting.as_deref().and_then(Path::parent), is_exposed.then(|| private.path())];
        let roots = own.into_iter().flatten().fold(roots.clone(), Roots::with_hidden);
        let roots = roots.with_unlisted(output.as_deref().map(OutputFolder::path));

        let mut sandbox = None;
        if mode != ShellMode::Host {
            let folders = [private.path(), lasting.as_deref().unwrap_or(private.path())];
            let Some(built) = Sandbox::new(&roots, settings, folders, warnings)? else {
                return Ok(None);
            };
            sandbox = Some(built);
        }
        let listener = sandbox.as_mut().and_then(Sandbox::take_proxy_listener);
        let proxy = listener.zip(guard).map(|(listener, guard)| Proxy::new(listener, guard));
        let mut environment = environment::inherited();
        environment.extend(sandbox.iter().flat_map(Sandbox::variables).cloned());
        environment.extend(passed);
        environment.extend(proxy.iter().flat_map(Proxy::variables));

        let without_namespaces = sandbox.as_ref().and_then(Sandbox::why_no_namespaces);
        let limits = ShellLimits {
            mode,
            network: match without_namespaces {
                _ if settings.network || sandbox.is_none() => Network::Open,
                Some(cause) => Network::Closed { cause: cause.to_owned() },
                None => Network::Private { domains: settings.domains.clone() },
            },
            confines_reads: settings.confines_reads(),
            has_namespaces: sandbox.is_some() && without_namespaces.is_none(),
            has_own_tmp: sandbox.as_ref().is_some_and(Sandbox::has_own_tmp),
            has_own_home: sandbox.as_ref().is_some_and(Sandbox::has_own_home),
            several_roots: roots.writable().len() + roots.read_only().len() > 1,
            cleaned_settings: sandbox.iter().flat_map(Sandbox::cleaned_settings).cloned().collect(),
        };
        Ok(Some(Self {
            roots,
            limits,
            barriers: Barriers { sandbox: sandbox.map(Arc::new), proxy },
            output,
            result_limit: settings.result_limit,
            streams: settings.streams,
            environment,
            tmps,
            private: Arc::new(private),
        }))
    }

    /// A folder for a new agent's temporary files. One that `lasts` is the same in every toolbox.
    pub(super) fn new_tmp(&self, lasts: bool) -> Arc<AgentTmp> {
        Arc::new(AgentTmp::new(&self.tmps, lasts, Arc::clone(&self.private)))
    }

    pub(super) async fn start(&self, request: Request<'_>) -> Result<Run, ToolError> {
        if request.script.contains('\0') {
            let message = r"A command cannot hold a NUL character. Write one as `printf '\0'`.";
            return Err(ToolError::new(ToolError::INVALID_INPUT, message));
        }
        self.spawn(request).await.map_err(|error| {
            let advice = match error.kind() {
                ErrorKind::ArgumentListTooLong => {
                    let message = "The command is longer than the system allows (128 KiB on \
                                   Linux). Write the script or its data to a file, and run that.";
                    return ToolError::new("too_large", message);
                }
                ErrorKind::StaleNetworkFileHandle => {
                    "A protected file has just changed. Try again."
                }
                _ => {
                    "The host needs `bash` on its PATH and a temporary folder that it can write in."
                }
            };
            ToolError::new(
                ToolError::TOOL_ERROR,
                format!("Cannot start the shell: {error}. {advice}"),
            )
        })
    }

    async fn spawn(&self, request: Request<'_>) -> io::Result<Run> {
        let Request { script, folder, tmp, on_terminal, time_limit, lease, job_slot } = request;
        tmp.create()?;
        let mut command = Command::new("bash");
        if self.limits.mode == ShellMode::Restricted {
            command.arg("--restricted");
        }
        command.current_dir(folder);
        command.env_clear().envs(self.environment.iter().cloned());
        command.env("TMPDIR", if self.limits.has_own_tmp { Path::new("/tmp") } else { tmp.path() });
        script::pass(&mut command, script);
        if on_terminal {
            command.env("TERM", "xterm-256color");
        }

        let confinement = match &self.barriers.sandbox {
            Some(sandbox) => Some(sandbox.admit(tmp.path(), job_slot.is_some()).await?),
            None => None,
        };
        let proxy = self.barriers.proxy.as_ref().map(Proxy::serve).transpose()?;
        let reported = Some(self.barriers.network_denials()).into();
        let streams = if on_terminal { Streams::Terminal } else { self.streams };
        let shell = platform::spawn(command, streams, |command, ends| {
            confinement.as_ref().map_or(Ok(None), |it| it.confine(command, ends))
        })?;
        let output = self.output.as_ref().map_or_else(Weak::new, Arc::downgrade);
        let capture = Capture::new(output, on_terminal, self.result_limit);
        let (is_job, tmp) = (job_slot.is_some(), Arc::clone(tmp));
        let launch = Launch {
            shell,
            capture,
            confinement: confinement.clone(),
            tmp,
            lease,
            time_limit,
            job_slot,
            proxy,
        };
        Ok(Run {
            process: Process::watch(launch),
            script: script.to_owned(),
            folder: folder.to_owned(),
            is_job,
            streams,
            confinement,
            reported,
        })
    }
}

/// Creates the allowed folders that are missing. In a root, commands can do that themselves.
fn check_paths(roots: &Roots, settings: &Settings) -> Result<(), BuildError> {
    let refuse = |verb: &str, path: &Path, error: io::Error| {
        let message =
            format!("cannot let commands {verb} `{}`: {error}. Name another path.", path.display());
        BuildError::new(BuildErrorKind::InvalidPath, message)
    };
    for path in roots.allowed().iter().filter(|path| !path.exists() && !roots.is_writable(path)) {
        fs::create_dir_all(path).map_err(|error| refuse("write in", path, error))?;
    }
    settings
        .readable
        .iter()
        .try_for_each(|path| path.metadata().map(drop).map_err(|error| refuse("read", path, error)))
}

/// The toolbox's temporary folder, and whether it had to be made where commands can write.
fn private_folder(roots: &Roots) -> Result<(Scratch, bool), BuildError> {
    let is_exposed = |parent: &Path| {
        roots.writable().iter().chain(roots.allowed()).any(|it| parent.starts_with(it))
    };
    let parents = [env::temp_dir(), "/var/tmp".into(), "/dev/shm".into()];
    let mut parents: Vec<_> =
        parents.iter().filter_map(|parent| parent.canonicalize().ok()).collect();
    parents.sort_by_key(|parent| is_exposed(parent));
    let made = parents
        .iter()
        .find_map(|parent| Some((Scratch::new(parent, "tool-std-").ok()?, is_exposed(parent))));
    made.ok_or_else(|| {
        let message =
            "the shell needs a temporary folder. Set `TMPDIR` to one that can be written in.";
        BuildError::new(BuildErrorKind::InvalidPath, message)
    })
}
