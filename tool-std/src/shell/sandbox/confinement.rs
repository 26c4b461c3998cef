//! The sandbox of one toolbox, and one command's part in it.

use std::convert::Infallible;
use std::ffi::OsString;
use std::fs::{self, File};
use std::net::TcpListener;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{io, mem};

use tokio::process::Command;
use tokio::task::spawn_blocking;

use super::kernel::{Kernel, Landlock, Namespaces};
use super::policy::{Caches, Policy, outside_sockets};
use super::protection::Protection;
use super::view::{Access, Mount, View};
use super::warnings;
use crate::roots::Roots;
use crate::shell::denials::{ConnectionCounts, Denied};
use crate::shell::lock::lock;
use crate::shell::settings::Settings;
use crate::{BuildError, BuildErrorKind};

/// The shortest pause between two checks of the protected paths while a command runs.
const CHECK_PAUSE: Duration = Duration::from_secs(1);
/// In a large tree, the pause is this many times as long as a check.
const PAUSE_PER_CHECK: u32 = 50;

type Notes = Arc<Mutex<Vec<String>>>;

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
    /// One for each command. A change cannot be traced to one of them, so all are told.
    notes: Vec<Notes>,
}

impl Running {
    fn check(&mut self) {
        let found = self.protection.check();
        for notes in &self.notes {
            let mut notes = lock(notes);
            // A command may make the same change again and again.
            let room = 5_usize.saturating_sub(notes.len());
            notes.extend(found.iter().take(room).cloned());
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
        let protection = Protection::new(roots, can_mount, private, lasting.join("set-aside"));
        Ok(Some(Self {
            policy: Policy::new(roots, settings, &caches, private, can_mount).map_err(failed)?,
            kernel: Kernel::new(namespaces.ok(), landlock, settings.network).map_err(failed)?,
            why_no_namespaces,
            always_hidden: [roots.hidden(), &["/proc".into()]].concat(),
            running: Running { protection: protection.map_err(failed)?, notes: Vec::new() }.into(),
            _caches: caches,
        }))
    }

    pub(crate) fn why_no_namespaces(&self) -> Option<&str> {
        self.why_no_namespaces.as_deref()
    }

    pub(crate) fn has_own_tmp(&self) -> bool {
        self.policy.has_own_tmp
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
    pub(crate) async fn admit(self: &Arc<Self>, tmp: &Path) -> io::Result<Arc<Confinement>> {
        let (sandbox, tmp) = (Arc::clone(self), tmp.to_owned());
        Ok(spawn_blocking(move || Arc::new(Confinement::new(sandbox, &tmp))).await?)
    }
}

/// What confines one command. It must be [released](Self::release) or dropped when that has ended.
pub(crate) struct Confinement {
    sandbox: Arc<Sandbox>,
    view: View,
    protected: Vec<PathBuf>,
    notes: Notes,
    is_released: AtomicBool,
}

impl Confinement {
    fn new(sandbox: Arc<Sandbox>, tmp: &Path) -> Self {
        let (mut view, notes) = (sandbox.policy.view.clone(), Notes::default());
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
        if running.notes.is_empty() {
            running.protection.begin();
        } else {
            running.check();
        }
        running.notes.push(Arc::clone(&notes));
        let protected = running.protection.add_to(&mut view);
        drop(running);
        Self { sandbox, view, protected, notes, is_released: false.into() }
    }

    /// Makes `command` enter the sandbox before it runs, or fail to start. Returns the socket of
    /// its supervisor, if it gets one.
    pub(crate) fn confine(
        &self,
        command: &mut Command,
        terminal: Option<&File>,
    ) -> io::Result<Option<File>> {
        let mut view = self.view.clone();
        if let Some(terminal) = terminal {
            // The terminal is not among the command's own, so `ttyname` needs another path to it.
            let device = fs::read_link(format!("/proc/self/fd/{}", terminal.as_raw_fd()))?;
            view.mount("/dev/console", Mount::bind(device, Access::Device));
        }
        self.sandbox.kernel.confine(command, &view, terminal)
    }

    /// Checks the protected paths from time to time.
    pub(crate) async fn keep_checking(&self) -> Infallible {
        let mut pause = CHECK_PAUSE;
        loop {
            tokio::time::sleep(pause).await;
            let (sandbox, start) = (Arc::clone(&self.sandbox), Instant::now());
            let _runtime_gone = spawn_blocking(move || {
                let mut running = lock(&sandbox.running);
                (!running.notes.is_empty()).then(|| running.check())
            })
            .await;
            pause = CHECK_PAUSE.max(start.elapsed() * PAUSE_PER_CHECK);
        }
    }

    /// Checks the protected paths for the last time. This blocks.
    pub(crate) fn release(&self) {
        if self.is_released.swap(true, Ordering::Relaxed) {
            return;
        }
        let mut running = lock(&self.sandbox.running);
        running.check();
        running.notes.retain(|notes| !Arc::ptr_eq(notes, &self.notes));
        if running.notes.is_empty() {
            running.protection.end();
        }
    }

    /// The notes on changes that were taken back since the last call.
    pub(crate) fn take_notes(&self) -> Vec<String> {
        mem::take(&mut lock(&self.notes))
    }

    /// How the sandbox stands in the way of the absolute `path`, if it does.
    pub(crate) fn denies(&self, path: &Path) -> Option<Denied> {
        let path = crate::roots::real_path(path);
        let mut protected = self.protected.iter();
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
        self.release();
    }
}
