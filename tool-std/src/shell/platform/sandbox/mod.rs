//! Confinement on Linux: Landlock, and what closes its gaps.

mod sockets;

use std::io;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, PathBeneath, PathFd,
    Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope,
    path_beneath_rules,
};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities};
use tokio::process::Command;

use crate::{BuildError, BuildErrorKind};

/// Linux 6.7, the first that can close TCP.
const REQUIRED: ABI = ABI::V4;
/// Linux 7.2. What lies between the two is used where the kernel has it.
const WANTED: ABI = ABI::V10;

/// `/dev/pts` is not among them, since it holds the user's own terminals.
const DEVICES: [&str; 6] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];

/// The rules for the commands of one toolbox.
pub(crate) struct Sandbox {
    /// Held open, so that a command cannot widen the next one's rules by putting a link there.
    writable: Vec<PathFd>,
    network: bool,
}

impl Sandbox {
    pub(crate) fn is_available() -> bool {
        Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessNet::from_all(REQUIRED))
            .and_then(Ruleset::create)
            .is_ok()
    }

    pub(crate) fn new(root: &Path, more: &[PathBuf], network: bool) -> Result<Self, BuildError> {
        let open = |folder: &Path| {
            PathFd::new(folder).map_err(|error| {
                BuildError::new(
                    BuildErrorKind::Folder,
                    format!("cannot let commands write: {error}. Name a folder that exists."),
                )
            })
        };
        let folders = more.iter().map(PathBuf::as_path).chain([root]);
        Ok(Self { writable: folders.map(open).collect::<Result<_, _>>()?, network })
    }

    /// Makes `command` enter the sandbox before it runs, or fail to start.
    #[expect(unsafe_code, reason = "the rules must bind the child and not the host")]
    pub(crate) fn confine(&self, command: &mut Command, scratch: &Path) -> io::Result<()> {
        let scratch = PathFd::new(scratch).map_err(io::Error::other)?;
        let mut rules = Some(self.rules(&scratch).map_err(io::Error::other)?);
        let filters = if self.network { Ok(Vec::new()) } else { sockets::filters() };
        let filters = filters.map_err(io::Error::other)?;
        let enter = move || {
            let refused = || io::Error::from_raw_os_error(libc::EPERM);
            drop_capabilities()?;
            for filter in &filters {
                seccompiler::apply_filter(filter).map_err(|_| refused())?;
            }
            match rules.take().map(RulesetCreated::restrict_self) {
                Some(Ok(status)) if status.ruleset != RulesetStatus::NotEnforced => Ok(()),
                _ => Err(refused()),
            }
        };
        // SAFETY: between fork and exec, `enter` only makes system calls (capget, capset, prctl,
        // seccomp, landlock_restrict_self and close). It neither allocates nor locks.
        unsafe { command.pre_exec(enter) };
        Ok(())
    }

    fn rules(&self, scratch: &PathFd) -> Result<RulesetCreated, RulesetError> {
        let mut rules = Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_write(REQUIRED))?
            .set_compatibility(CompatLevel::BestEffort)
            .handle_access(AccessFs::from_write(WANTED))?
            .scope(Scope::from_all(WANTED))?;
        if !self.network {
            rules = rules.handle_access(AccessNet::from_all(WANTED))?;
        }
        let use_device = AccessFs::WriteFile | AccessFs::Truncate | AccessFs::IoctlDev;
        let mut rules = rules.create()?.add_rules(path_beneath_rules(DEVICES, use_device))?;
        for folder in self.writable.iter().chain([scratch]) {
            rules = rules.add_rule(PathBeneath::new(folder, write_in_folder()))?;
        }
        Ok(rules)
    }
}

/// Making a device file is left out: through one, the superuser could write to any disk.
fn write_in_folder() -> BitFlags<AccessFs> {
    AccessFs::from_write(WANTED) & !(AccessFs::MakeBlock | AccessFs::MakeChar)
}

/// Leaves the superuser its rights over files and users, and no others. With the others, it could
/// read the host's environment in `/proc` in spite of Landlock, or load a kernel module.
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
