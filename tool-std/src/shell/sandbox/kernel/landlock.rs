//! Landlock's rules for a command.

use std::ffi::CString;
use std::fs::File;
use std::io;
use std::path::Path;

use landlock::{
    ABI, Access as _, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset,
    RulesetAttr, RulesetCreated, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope,
};

use super::sys::{c_path, open_without_links};
use crate::shell::sandbox::view::{Access, Mount, View};

/// Linux 7.2. An older kernel enforces the part that it knows.
const WANTED: ABI = ABI::V10;

/// What this kernel's Landlock can do.
#[derive(Clone, Copy)]
#[expect(clippy::struct_excessive_bools, reason = "each came with another version")]
pub(crate) struct Landlock {
    /// From Linux 5.13.
    pub(crate) is_enabled: bool,
    /// From 5.19. Before, it refuses every move and hard link between folders.
    pub(crate) allows_moves: bool,
    /// From 6.2.
    pub(crate) stops_truncation: bool,
    /// From 7.1.
    pub(crate) stops_unix_sockets: bool,
}

impl Landlock {
    pub(crate) fn detect() -> Self {
        let knows = |right: AccessFs| {
            let rules = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
            rules.handle_access(right).is_ok()
        };
        Self {
            is_enabled: knows(AccessFs::WriteFile),
            allows_moves: knows(AccessFs::Refer),
            stops_truncation: knows(AccessFs::Truncate),
            stops_unix_sockets: knows(AccessFs::ResolveUnix),
        }
    }

    /// The rules for a command whose view is mounted. They repeat where it may write.
    pub(super) fn rules_in(
        self,
        view: &View,
        terminal: Option<&File>,
    ) -> io::Result<Option<Rules>> {
        let paths = view.mounts().filter_map(|(path, mount)| match mount {
            Mount::Bind { access: Access::Write, .. } | Mount::SharedMemory => {
                Some((path, write()))
            }
            Mount::Bind { access: Access::WriteFiles, .. } => {
                Some((path, write() & !AccessFs::ResolveUnix))
            }
            Mount::Bind { access: Access::Device, .. } | Mount::Terminals => {
                Some((path, use_device()))
            }
            _ => None,
        });
        let rules = || Rules::new(AccessFs::from_write(WANTED), false, terminal, paths);
        self.allows_moves.then(rules).transpose()
    }

    /// The rules for a command without namespaces, which allow what `view` would show.
    #[expect(clippy::unused_self, reason = "it pairs with `rules_in`")]
    pub(super) fn rules_in_place_of(
        self,
        view: &View,
        terminal: Option<&File>,
        allows_network: bool,
    ) -> io::Result<Rules> {
        let read = AccessFs::from_read(WANTED);
        let paths = view.mounts().filter_map(|(path, mount)| match mount {
            Mount::Bind { source, access: Access::Read, .. } => Some((source, read)),
            Mount::Bind { source, access: Access::Write, .. } => Some((source, read | write())),
            Mount::Bind { source, access: Access::Device, .. } => {
                Some((source, use_device() | AccessFs::ReadFile))
            }
            Mount::Processes => Some((path, read)),
            _ => None,
        });
        Rules::new(AccessFs::from_all(WANTED), !allows_network, terminal, paths)
    }
}

/// Making a device file is left out: through one, the superuser could write to any disk.
fn write() -> BitFlags<AccessFs> {
    AccessFs::from_write(WANTED) & !(AccessFs::MakeBlock | AccessFs::MakeChar)
}

fn use_device() -> BitFlags<AccessFs> {
    AccessFs::WriteFile | AccessFs::Truncate | AccessFs::IoctlDev
}

pub(super) struct Rules {
    ruleset: RulesetCreated,
    /// The child opens these, since some exist only in its view.
    paths: Vec<(CString, BitFlags<AccessFs>)>,
}

impl Rules {
    fn new(
        handled: BitFlags<AccessFs>,
        closes_network: bool,
        terminal: Option<&File>,
        paths: impl Iterator<Item = (impl AsRef<Path>, BitFlags<AccessFs>)>,
    ) -> io::Result<Self> {
        let create = || -> Result<_, RulesetError> {
            let mut rules =
                Ruleset::default().handle_access(handled)?.scope(Scope::from_all(WANTED))?;
            if closes_network {
                rules = rules.handle_access(AccessNet::from_all(WANTED))?;
            }
            // `/dev/stdin`, `/dev/stdout` and `/dev/stderr` reopen the terminal.
            let access = (use_device() | AccessFs::ReadFile) & handled;
            rules.create()?.add_rules(terminal.map(|device| Ok(PathBeneath::new(device, access))))
        };
        let paths = paths.map(|(path, access)| Ok((c_path(path.as_ref())?, access)));
        Ok(Self {
            ruleset: create().map_err(io::Error::other)?,
            paths: paths.collect::<io::Result<_>>()?,
        })
    }

    /// This runs in a child process, so it may not allocate.
    pub(super) fn enforce(&self) -> io::Result<()> {
        let refused = || io::Error::from_raw_os_error(libc::EPERM);
        let mut ruleset = self.ruleset.try_clone()?;
        for (path, access) in &self.paths {
            if let Ok(file) = open_without_links(path) {
                ruleset =
                    ruleset.add_rule(PathBeneath::new(file, *access)).map_err(|_| refused())?;
            }
        }
        match ruleset.restrict_self() {
            Ok(status) if status.ruleset != RulesetStatus::NotEnforced => Ok(()),
            _ => Err(refused()),
        }
    }
}
