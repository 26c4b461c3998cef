//! The file tools.
//!
//! `tools` holds one file per tool. They reach the disk only through `store`, which owns the root,
//! the lock, the versions and the atomic write. `text` and `patch` are pure functions over bytes.

mod error;
mod patch;
mod settings;
mod store;
mod text;
mod tools;

use tool_core::DynTool;

pub(crate) use self::settings::Settings;
use self::store::Store;
use crate::BuildError;
use crate::roots::Roots;

/// One agent's file tools.
#[derive(Clone)]
pub(crate) struct Files {
    store: Store,
}

impl Files {
    pub(crate) fn new(
        roots: &Roots,
        settings: Settings,
        warnings: &mut Vec<String>,
    ) -> Result<Self, BuildError> {
        settings.check()?;
        Ok(Self { store: Store::open(roots, settings, warnings)? })
    }

    /// The same files, lock and history, with an empty record of reads.
    pub(crate) fn for_agent(&self) -> Self {
        Self { store: self.store.for_agent() }
    }

    pub(crate) fn tools(&self) -> Vec<DynTool> {
        tools::all(&self.store)
    }

    /// Records the changes of shell commands in the undo history, if the settings allow that.
    #[cfg(feature = "shell")]
    pub(crate) fn with_undo(&self, command_tool: DynTool) -> DynTool {
        if !self.store.can_undo_commands() {
            return command_tool;
        }
        let store = self.store.clone();
        command_tool.with_middleware(move |call, next| store.clone().record_command(call, next))
    }

    /// Waits for the changes in progress to finish.
    pub(crate) async fn shutdown(&self) {
        self.store.shutdown().await;
    }
}
