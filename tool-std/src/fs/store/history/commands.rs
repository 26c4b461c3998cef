//! The commands that are running in a root, in any process.
//!
//! Each has a file that its process keeps locked, so a kill leaves a file without a lock.

use std::fs::File;
use std::io;
use std::time::Duration;

use cap_std::fs::Dir;
use serde::{Deserialize, Serialize};

use super::state::{self, if_found};
use crate::fs::disk::{is_unlocked, nanoseconds};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Command {
    pub(crate) id: u64,
    pub(crate) agent: u64,
    pub(crate) tool: String,
    /// The lowest number that one of its steps can have.
    pub(crate) first_step: u64,
    /// The time of its file, since the times of files lag behind the system's clock.
    #[serde(skip)]
    pub(crate) started: u64,
    /// If its process has died, the time since the command started.
    #[serde(skip)]
    pub(crate) abandoned_for: Option<Duration>,
}

/// A command of this process.
pub(crate) struct Running {
    pub(super) command: Command,
    /// The lock on its file, or why the tree before it is not known.
    pub(super) lock: io::Result<File>,
}

pub(crate) struct Commands(Dir);

impl Commands {
    pub(super) fn open(state: &Dir) -> io::Result<Self> {
        state::subfolder(state, "commands").map(Self)
    }

    pub(super) fn add(&self, command: &mut Command) -> io::Result<File> {
        let file = state::write_json(&self.0, &command.id.to_string(), command)?;
        let _unsupported = file.try_lock();
        command.started = nanoseconds(file.metadata()?.modified()?);
        Ok(file)
    }

    pub(super) fn remove(&self, command: &Command) -> io::Result<()> {
        if_found(self.0.remove_file(command.id.to_string())).map(drop)
    }

    /// Oldest first.
    pub(crate) fn all(&self) -> io::Result<Vec<Command>> {
        let mut commands = Vec::new();
        for name in state::names(&self.0)? {
            let Ok(command) = serde_json::from_slice(&self.0.read(&name)?) else {
                // Its process died before the command could start.
                self.0.remove_file(name)?;
                continue;
            };
            let file = self.0.open(name)?.into_std();
            let started = file.metadata()?.modified()?;
            let abandoned_for = is_unlocked(&file).then(|| started.elapsed().unwrap_or_default());
            commands.push(Command { started: nanoseconds(started), abandoned_for, ..command });
        }
        commands.sort_by_key(|command| (command.first_step, command.id));
        Ok(commands)
    }
}
