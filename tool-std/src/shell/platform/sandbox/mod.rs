//! Confinement on Linux: Landlock, namespaces, and seccomp filters for what those two miss.

mod namespaces;
mod sockets;
mod supervisor;
mod sys;

use std::io;
use std::net::TcpListener;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, PathBeneath, PathFd,
    Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope,
    path_beneath_rules,
};
use rustix::fs::{Mode, OFlags};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities};
use tokio::process::Command;

use self::namespaces::Namespaces;
use super::{ConnectionCounts, Grants};
use crate::{BuildError, BuildErrorKind};

/// Linux 6.7, the first that can close TCP.
const REQUIRED: ABI = ABI::V4;
/// Linux 7.2. Features newer than `REQUIRED` are used if the kernel has them.
const WANTED: ABI = ABI::V10;

/// `/dev/pts` is not among them, since it holds the user's own terminals.
const DEVICES: [&str; 6] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];

/// The rules for the commands of one toolbox.
pub(crate) struct Sandbox {
    /// Held open, so that a command cannot widen the next one's rules by putting a link there.
    writable: Vec<PathFd>,
    readable: Option<Vec<PathFd>>,
    network: bool,
    namespaces: io::Result<Namespaces>,
}

impl Sandbox {
    pub(crate) fn is_available() -> bool {
        Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessNet::from_all(REQUIRED))
            .and_then(Ruleset::create)
            .is_ok()
    }

    pub(crate) fn new(grants: &Grants) -> Result<Self, BuildError> {
        let open = |paths: &[PathBuf], verb: &str| {
            paths.iter().map(PathFd::new).collect::<Result<_, _>>().map_err(|error| {
                BuildError::new(
                    BuildErrorKind::InvalidPath,
                    format!("cannot let commands {verb}: {error}. Name a folder that exists."),
                )
            })
        };
        Ok(Self {
            writable: open(&grants.writable, "write")?,
            readable: grants.readable.as_ref().map(|paths| open(paths, "read")).transpose()?,
            network: grants.network,
            namespaces: if grants.namespaces {
                Namespaces::new(grants)
            } else {
                Err(io::Error::other("turned off"))
            },
        })
    }

    /// Why commands have no namespaces, if they have none.
    pub(crate) fn namespace_error(&self) -> Option<&io::Error> {
        self.namespaces.as_ref().err()
    }

    pub(crate) fn take_proxy_listener(&mut self) -> Option<TcpListener> {
        self.namespaces.as_mut().ok()?.proxy_listener.take()
    }

    /// All zero where commands have no network of their own.
    pub(crate) fn connection_counts(&self) -> ConnectionCounts {
        self.namespaces.as_ref().ok().and_then(Namespaces::connection_counts).unwrap_or_default()
    }

    /// Makes `command` enter the sandbox before it runs, or fail to start. Returns the socket of
    /// its supervisor, if it gets one.
    #[expect(unsafe_code, reason = "the rules must bind the child and not the host")]
    pub(super) fn confine(
        &self,
        command: &mut Command,
        scratch: &Path,
        terminal: Option<&OwnedFd>,
    ) -> io::Result<Option<OwnedFd>> {
        let mut supervisor = None;
        if let Ok(namespaces) = &self.namespaces {
            let (shared, (host_end, child_end)) =
                (Arc::clone(&namespaces.handles), UnixStream::pair()?);
            // SAFETY: `start` is written for this place. It neither allocates nor locks.
            unsafe { command.pre_exec(move || supervisor::start(&shared, child_end.as_fd())) };
            supervisor = Some(host_end.into());
        }

        let scratch = PathFd::new(scratch).map_err(io::Error::other)?;
        let mut rules = Some(self.rules(&scratch, terminal).map_err(io::Error::other)?);
        let filters =
            if self.network { Ok(Vec::new()) } else { sockets::filters(self.namespaces.is_ok()) };
        let filters = filters.map_err(io::Error::other)?;
        let confines_reads = self.readable.is_some();
        let enter = move || {
            let refused = || io::Error::from_raw_os_error(libc::EPERM);
            let mut rules = rules.take().ok_or_else(refused)?;
            if confines_reads {
                // The command's own `/proc` exists only now.
                let proc =
                    rustix::fs::open(c"/proc", OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
                let rule = PathBeneath::new(proc, AccessFs::from_read(REQUIRED));
                rules = rules.add_rule(rule).map_err(|_| refused())?;
            }
            drop_capabilities()?;
            for filter in &filters {
                seccompiler::apply_filter(filter).map_err(|_| refused())?;
            }
            match rules.restrict_self() {
                Ok(status) if status.ruleset != RulesetStatus::NotEnforced => Ok(()),
                _ => Err(refused()),
            }
        };
        // SAFETY: between fork and exec, `enter` only makes system calls (open, fstat, capget,
        // capset, prctl, seccomp, Landlock's and close). It neither allocates nor locks.
        unsafe { command.pre_exec(enter) };
        Ok(supervisor)
    }

    fn rules(
        &self,
        scratch: &PathFd,
        terminal: Option<&OwnedFd>,
    ) -> Result<RulesetCreated, RulesetError> {
        let read =
            self.readable.as_ref().map_or(BitFlags::EMPTY, |_| AccessFs::from_read(REQUIRED));
        let mut rules = Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_write(REQUIRED) | read)?
            .set_compatibility(CompatLevel::BestEffort)
            .handle_access(AccessFs::from_write(WANTED))?
            .scope(Scope::from_all(WANTED))?;
        if !self.network && self.namespaces.is_err() {
            rules = rules.handle_access(AccessNet::from_all(WANTED))?;
        }
        let use_device = AccessFs::WriteFile
            | AccessFs::Truncate
            | AccessFs::IoctlDev
            | (read & AccessFs::ReadFile);
        let mut rules = rules.create()?.add_rules(path_beneath_rules(DEVICES, use_device))?;
        if let Some(terminal) = terminal {
            // `/dev/stdin`, `/dev/stdout` and `/dev/stderr` reopen the device.
            rules = rules.add_rule(PathBeneath::new(terminal, use_device))?;
        }
        for folder in self.writable.iter().chain([scratch]) {
            rules = rules.add_rule(PathBeneath::new(folder, write_in_folder() | read))?;
        }
        for path in self.readable.iter().flatten() {
            rules = rules.add_rule(PathBeneath::new(path, read))?;
        }
        Ok(rules)
    }
}

/// Making a device file is left out: through one, the superuser could write to any disk.
fn write_in_folder() -> BitFlags<AccessFs> {
    AccessFs::from_write(WANTED) & !(AccessFs::MakeBlock | AccessFs::MakeChar)
}

/// Keeps only root's capabilities over files and users. With the others, a command could read the
/// host's environment in `/proc` despite Landlock, or load a kernel module.
fn drop_capabilities() -> io::Result<()> {
    let kept = CapabilitySet::CHOWN
        | CapabilitySet::DAC_OVERRIDE
        | CapabilitySet::FOWNER
        | CapabilitySet::FSETID
        | CapabilitySet::KILL
        | CapabilitySet::SETGID
        | CapabilitySet::SETUID
        | CapabilitySet::NET_BIND_SERVICE;
    let mut sets = capabilities(None)?;
    for set in [&mut sets.effective, &mut sets.permitted, &mut sets.inheritable] {
        *set &= kept;
    }
    // Landlock sets `no_new_privs`, so exec does not give them back.
    Ok(set_capabilities(None, sets)?)
}
