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

use std::path::Path;
use std::sync::Arc;

use tool_core::DynTool;

pub(crate) use self::settings::Settings;
use self::store::Store;
use crate::{BuildError, BuildErrorKind};

/// One agent's file tools.
#[derive(Clone)]
pub(crate) struct Files(Arc<Store>);

impl Files {
    pub(crate) fn new(root: &Path, settings: Settings) -> Result<Self, BuildError> {
        settings.check()?;
        let store = Store::open(root, settings).map_err(|error| {
            BuildError::new(
                BuildErrorKind::Folder,
                format!("cannot open the root `{}`: {error}", root.display()),
            )
        })?;
        Ok(Self(Arc::new(store)))
    }

    /// The same files, lock and history, with an empty record of reads.
    pub(crate) fn for_agent(&self) -> Self {
        Self(Arc::new(self.0.for_agent()))
    }

    pub(crate) fn tools(&self) -> Vec<DynTool> {
        tools::all(&self.0)
    }
}
