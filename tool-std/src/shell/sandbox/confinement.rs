//! The sandbox of one toolbox, and one command's part in it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::net::TcpListener;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{fs, io, mem};

use tokio::process::Command;
use tokio::task::spawn_blocking;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::kernel::{Kernel, Landlock, Namespaces};
use super::policy::{Caches, Policy, outside_sockets};
use super::protection::{Mounted, Protection};
use super::view::{Access, Mount, View};
use super::{git_index, warnings};
use crate::lock::lock;
use crate::roots::Roots;
use crate::shell::denials::{ConnectionCounts, Denied};
use crate::shell::platform::{self, CommandEnds, Spawned, Streams, Supervisor};
use crate::shell::settings::Settings;
use crate::shell::watcher::Watcher;
use crate::{BuildError, BuildErrorKind};

/// The shortest pause between two checks of the protected paths while a command runs.
const CHECK_PAUSE: Duration = Duration::from_secs(1);
/// In a large tree, the pause is this many times as long as a check.
const PAUSE_PER_CHECK: u32 = 50;
/// How long Git may take to mark what was set aside.
const GIT_TIME_LIMIT: Duration = Duration::from_secs(5);

pub(crate) struct Sandbox {
    policy: Policy,
    kernel: Kernel,
    why_no_namespaces: Option<String>,
    /// No flag shows these.
    always_hidden: Vec<PathBuf>,
    running: Mutex<Running>,
    _caches: Caches,
}

struct Running {
    protection: Protection,
    commands: Vec<Arc<Guarded>>,
}

/// One running command's part in the protection.
#[derive(Default)]
struct Guarded {
    mounted: Mounted,
    notes: Mutex<Vec<String>>,
    set_aside: Mutex<BTreeSet<PathBuf>>,
}

impl Running {
    fn check(&mut self) {
        let mounted: Vec<_> = self.commands.iter().map(|command| &command.mounted).collect();
        let (found, set_aside) = self.protection.check(&mounted);
        // A change cannot be traced to one command, so all are told.
        for command in &self.commands {
            let mut notes = lock(&command.notes);
            // A command may make the same change again and again.
            let room = 5_usize.saturating_sub(notes.len());
            notes.extend(found.iter().take(room).cloned());
            lock(&command.set_aside).extend(set_aside.iter().cloned());
        }
    }
}

impl Sandbox {
    /// `None` if the system has neither namespaces nor Landlock. `private` is removed with the
    /// toolbox, and `lasting` is not.
    pub(crate) fn new(
        roots: &Roots,
        settings: &Settings,
        [private, lasting]: [&Path; 2],
        warnings: &mut Vec<String>,
    ) -> Result<Option<Self>, BuildError> {
        let failed = |error: io::Error| {
            let message = format!("cannot set the sandbox up in `{}`: {error}", lasting.display());
            BuildError::new(BuildErrorKind::InvalidPath, message)
        };
        let landlock = Landlock::detect();
        let caches =
            Caches::new(lasting, &[roots.writable(), roots.allowed()].concat()).map_err(failed)?;
        let overlays = caches.overlays().map_err(failed)?;
        let namespaces = if settings.namespaces {
            Namespaces::new(settings, &overlays).map_err(|error| warnings::cause(&error))
        } else {
            Err("the host has turned namespaces off (`--no-namespaces`).".to_owned())
        };
        let why_no_namespaces = namespaces.as_ref().err().cloned();
        match &why_no_namespaces {
            Some(_) if !landlock.is_enabled => return Ok(None),
            Some(cause) if !settings.domains.is_empty() => {
                let message = format!("cannot allow single domains without namespaces: {cause}");
                return Err(BuildError::new(BuildErrorKind::Unsupported, message));
            }
            Some(cause) if settings.namespaces => {
                let warning =
                    format!("{cause} {}", warnings::losses(landlock, roots, settings.network));
                tracing::warn!("{warning}");
                warnings.push(warning);
            }
            _ => {}
        }
        let can_mount = namespaces.is_ok();
        // This is no part of the caches, which are removed once the root has gone.
        let set_aside = lasting.with_extension("set-aside");
        let protection = Protection::new(roots, can_mount, private, set_aside);
        Ok(Some(Self {
            policy: Policy::new(roots, settings, &caches, private, can_mount).map_err(failed)?,
            kernel: Kernel::new(namespaces.ok(), landlock, settings.network).map_err(failed)?,
            why_no_namespaces,
            always_hidden: [roots.hidden(), &["/proc".into()]].concat(),
            running: Running { protection: protection.map_err(failed)?, commands: Vec::new() }
                .into(),
            _caches: caches,
        }))
    }

    pub(crate) fn why_no_namespaces(&self) -> Option<&str> {
        self.why_no_namespaces.as_deref()
    }

    pub(crate) fn has_own_tmp(&self) -> bool {
        self.policy.has_own_tmp
    }

    pub(crate) fn has_own_home(&self) -> bool {
        self.policy.home.is_some()
    }

    pub(crate) fn variables(&self) -> &[(OsString, OsString)] {
        &self.policy.variables
    }

    /// The settings that commands see without their credentials.
    pub(crate) fn cleaned_settings(&self) -> &[PathBuf] {
        &self.policy.cleaned
    }

    pub(crate) fn take_proxy_listener(&mut self) -> Option<TcpListener> {
        self.kernel.namespaces.as_mut()?.proxy_listener.take()
    }

    /// All zero where commands have no network of their own.
    pub(crate) fn connection_counts(&self) -> ConnectionCounts {
        self.kernel.namespaces.as_ref().and_then(Namespaces::connection_counts).unwrap_or_default()
    }

    /// Whether a command listens on this TCP port of the sandbox's own network.
    pub(crate) fn listens_on(&self, port: u16) -> bool {
        self.kernel.namespaces.as_ref().is_some_and(|namespaces| namespaces.listens_on(port))
    }

    /// Prepares for a command of the agent whose temporary files are in `tmp`.
    pub(crate) async fn admit(
        self: &Arc<Self>,
        tmp: &Path,
        is_job: bool,
    ) -> io::Result<Arc<Confinement>> {
        let (sandbox, tmp) = (Arc::clone(self), tmp.to_owned());
        Ok(spawn_blocking(move || Arc::new(Confinement::new(sandbox, &tmp, is_job))).await?)
    }
}

/// What confines one command.
pub(crate) struct Confinement {
    sandbox: Arc<Sandbox>,
    view: View,
    guarded: Arc<Guarded>,
}

impl Confinement {
    fn new(sandbox: Arc<Sandbox>, tmp: &Path, is_job: bool) -> Self {
        let mut view = sandbox.policy.view.clone();
        if sandbox.has_own_tmp() {
            tmp.parent().inspect(|of_all_agents| view.hide(of_all_agents));
            view.mount("/tmp", Mount::bind(tmp, Access::Write));
            // The results of the file tools name this path.
            view.mount(tmp, Mount::Link("/tmp".into()));
        } else {
            view.mount(tmp, Mount::bind(tmp, Access::Write));
        }
        if sandbox.kernel.namespaces.is_some() {
            for socket in outside_sockets(&view) {
                view.mount(socket, Mount::bind("/dev/null", Access::Read));
            }
        }
        let mut running = lock(&sandbox.running);
        if running.commands.is_empty() {
            running.protection.begin();
        } else {
            running.check();
        }
        if is_job {
            running.protection.reserve();
        }
        running.protection.tell_git();
        let mounted = running.protection.add_to(&mut view, is_job);
        let guarded = Arc::new(Guarded { mounted, ..Guarded::default() });
        running.commands.push(Arc::clone(&guarded));
        drop(running);
        Self { sandbox, view, guarded }
    }

    /// Starts `command` under a supervisor, or else makes it enter the sandbox when it is spawned.
    pub(crate) fn confine(
        &self,
        command: &mut Command,
        ends: &CommandEnds,
    ) -> io::Result<Option<Supervisor>> {
        let mut view = self.view.clone();
        if let Some(terminal) = &ends.terminal {
            // The terminal is not among the command's own, so `ttyname` needs another path to it.
            let device = fs::read_link(format!("/proc/self/fd/{}", terminal.as_raw_fd()))?;
            view.mount("/dev/console", Mount::bind(device, Access::Device));
        }
        self.sandbox.kernel.confine(command, &view, ends)
    }

    /// Checks the protected paths from time to time, and for the last time once the command has `ended`.
    pub(crate) async fn guard(self: &Arc<Self>, ended: &CancellationToken) {
        let mut pause = CHECK_PAUSE;
        loop {
            let has_ended = timeout(pause, ended.cancelled()).await.is_ok();
            let start = Instant::now();
            self.blocking(|it| lock(&it.sandbox.running).check()).await;
            pause = CHECK_PAUSE.max(start.elapsed() * PAUSE_PER_CHECK);
            // This is repeated, since a checkout that is under way writes the index last.
            let set_aside = lock(&self.guarded.set_aside).clone();
            let needs_git = !set_aside.is_empty();
            if needs_git && let Err(error) = self.run(git_index::skip_missing(&set_aside)).await {
                tracing::warn!(%error, "cannot tell Git of the files that were set aside");
            }
            if has_ended {
                return self.blocking(move |it| it.release(needs_git)).await;
            }
        }
    }

    async fn blocking(self: &Arc<Self>, work: impl FnOnce(&Self) + Send + 'static) {
        let confinement = Arc::clone(self);
        let _runtime_gone = spawn_blocking(move || work(&confinement)).await;
    }

    async fn run(&self, command: Command) -> io::Result<()> {
        let Spawned { mut child, processes, stdout: _unread, .. } =
            platform::spawn(command, Streams::Merged, |command, ends| self.confine(command, ends))?;
        let (mut watcher, never) = (Watcher::new(processes.into()), CancellationToken::new());
        watcher.wait(&mut child, Some(GIT_TIME_LIMIT), &never).await;
        Ok(())
    }

    /// Takes the command off the running ones.
    fn release(&self, needs_check: bool) {
        let mut running = lock(&self.sandbox.running);
        if needs_check {
            running.check();
        }
        running.commands.retain(|command| !Arc::ptr_eq(command, &self.guarded));
        if running.commands.is_empty() {
            running.protection.end();
        }
        let Policy { home, view, .. } = &self.sandbox.policy;
        lock(&self.guarded.notes)
            .extend(home.as_ref().and_then(|home| home.note_on_new_files(view)));
    }

    /// The notes since the last call, on changes that were taken back or that the user will not see.
    pub(crate) fn take_notes(&self) -> Vec<String> {
        mem::take(&mut lock(&self.guarded.notes))
    }

    /// How the sandbox stands in the way of the absolute `path`, if it does.
    pub(crate) fn denies(&self, path: &Path) -> Option<Denied> {
        let path = crate::roots::real_path(path);
        let mut protected = self.guarded.mounted.iter().map(|(protected, _)| protected);
        if let Some(protected) = protected.find(|protected| path.starts_with(protected)) {
            return Some(Denied::Protected(protected.clone()));
        }
        let existing = path.ancestors().find(|path| path.symlink_metadata().is_ok())?;
        let can_be_shown = !self.sandbox.always_hidden.iter().any(|it| existing.starts_with(it));
        (can_be_shown && self.view.hides(existing)).then(|| Denied::Hidden(existing.to_owned()))
    }
}

impl Drop for Confinement {
    fn drop(&mut self) {
        // The running commands hold the other reference.
        if Arc::strong_count(&self.guarded) > 1 {
            self.release(true);
        }
    }
}
