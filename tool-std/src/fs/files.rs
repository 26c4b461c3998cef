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
        Store::open(roots, state, settings, warnings).map(|store| Self { store })
    }

    /// The same files, locks and history, with an empty record of reads.
    pub(crate) fn for_agent(&self, roots: &Roots) -> Self {
        Self { store: self.store.for_agent(roots) }
    }

    pub(crate) fn tools(&self) -> Vec<DynTool> {
        tools::all(&self.store)
    }

    /// Makes the shell's commands and jobs steps of the history. `job_ended` waits for a job.
    #[cfg(feature = "shell")]
    pub(crate) fn record<F: Future<Output = ()> + Send + 'static>(
        &self,
        tools: [DynTool; 2],
        job_ended: impl Fn(u64) -> F + Send + Sync + 'static,
    ) -> [DynTool; 2] {
        let job_ended = std::sync::Arc::new(move |job| Box::pin(job_ended(job)) as _);
        Recorder { store: self.store.clone(), job_ended }.wrap(tools)
    }

    #[cfg(feature = "shell")]
    pub(crate) fn copy_tree(&self) -> impl Future<Output = ()> + Send + use<> {
        self.store.clone().copy_tree()
    }

    /// Waits for the changes in progress to finish.
    pub(crate) async fn shutdown(&self) {
        self.store.shutdown().await;
    }
}
