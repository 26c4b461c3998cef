//! What a toolbox sees of the file tools.

use std::io::ErrorKind;

use tool_core::DynTool;

use super::settings::Settings;
#[cfg(feature = "shell")]
use super::store::Recorder;
use super::store::{StateDir, Store};
use super::tools;
use crate::roots::Roots;
use crate::{BuildError, BuildErrorKind};

/// One agent's file tools.
#[derive(Clone)]
pub(crate) struct Files {
    store: Store,
    #[cfg(feature = "shell")]
    recorder: Recorder,
}

/// Opens the state directory, and hides it from the tools.
pub(crate) fn open_state(
    roots: Roots,
    settings: &Settings,
    warnings: &mut Vec<String>,
) -> Result<(Roots, Option<StateDir>), BuildError> {
    match (StateDir::open(settings.state_dir.as_deref(), &roots), &settings.state_dir) {
        (Ok(state), _) => {
            let hidden = state.private_folder(&roots);
            Ok((roots.with_hidden(hidden), Some(state)))
        }
        (Err(cause), Some(directory)) => {
            let is_newer = cause.kind() == ErrorKind::Unsupported;
            let kind =
                if is_newer { BuildErrorKind::Unsupported } else { BuildErrorKind::InvalidPath };
            let message =
                format!("cannot use `{}` as the state directory: {cause}.", directory.display());
            Err(BuildError::new(kind, message))
        }
        (Err(cause), None) => {
            let warning = format!(
                "nothing can be undone, since no temporary folder can be made: {cause}. Name a state directory."
            );
            tracing::warn!("{warning}");
            warnings.push(warning);
            Ok((roots, None))
        }
    }
}

impl Files {
    pub(crate) fn new(
        roots: &Roots,
        state: Option<StateDir>,
        settings: Settings,
        warnings: &mut Vec<String>,
    ) -> Result<Self, BuildError> {
        settings.check()?;
        Store::open(roots, state, settings, warnings).map(Self::of)
    }

    /// The same files, locks and history, with an empty record of reads.
    pub(crate) fn for_agent(&self, roots: &Roots) -> Self {
        Self::of(self.store.for_agent(roots))
    }

    fn of(store: Store) -> Self {
        Self {
            #[cfg(feature = "shell")]
            recorder: Recorder::new(store.clone()),
            store,
        }
    }

    pub(crate) fn tools(&self) -> Vec<DynTool> {
        tools::all(&self.store)
    }

    #[cfg(feature = "shell")]
    pub(crate) fn recorder(&self) -> &Recorder {
        &self.recorder
    }

    /// Waits for the changes in progress to finish.
    pub(crate) async fn shutdown(&self) {
        self.store.shutdown().await;
    }
}
