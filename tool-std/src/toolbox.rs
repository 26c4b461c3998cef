//! The standard tools of one root, and how a host sets them up.

use std::fmt;
use std::path::{Path, PathBuf};

use tool_core::{DynTool, Registry};

#[cfg(feature = "fs")]
use crate::fs;

/// The standard tools, bound to one root folder.
#[derive(Clone)]
pub struct Toolbox {
    root: PathBuf,
    #[cfg(feature = "fs")]
    files: fs::Files,
    // shell

    // fetch, events
}

impl Toolbox {
    /// Starts to set up tools that work in the folder `root`.
    pub fn builder(root: impl Into<PathBuf>) -> ToolboxBuilder {
        ToolboxBuilder {
            root: root.into(),
            #[cfg(feature = "fs")]
            fs: fs::Settings::default(),
            // shell

            // fetch, events
        }
    }

    /// Every tool that the features and the settings allow, always in the same order.
    pub fn all_tools(&self) -> Vec<DynTool> {
        let mut tools = Vec::new();
        #[cfg(feature = "fs")]
        tools.extend(self.files.tools());

        // shell

        // fetch, think, events

        tools
    }

    /// The tools that change nothing.
    pub fn read_only_tools(&self) -> Vec<DynTool> {
        let mut tools = self.all_tools();
        tools.retain(|tool| tool.hints().read_only());
        tools
    }

    /// The tools of these names, in the order of [`all_tools`](Self::all_tools).
    pub fn tools(
        &self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Vec<DynTool>, BuildError> {
        let mut all = Registry::new();
        let chosen = all.register_all(self.all_tools()).and_then(|()| all.subset(names));
        Ok(chosen.map_err(|error| BuildError::new(error.to_string()))?.tools().to_vec())
    }

    /// The same tools for another agent, with its own record of reads and the same locks.
    #[must_use]
    pub fn for_agent(&self) -> Self {
        Self {
            #[cfg(feature = "fs")]
            files: self.files.for_agent(),

            // shell
            ..self.clone()
        }
    }

    /// The root, as an absolute path without links.
    pub fn root(&self) -> &Path {
        &self.root
    }
}

impl fmt::Debug for Toolbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Toolbox").field("root", &self.root).finish_non_exhaustive()
    }
}

/// The settings of a [`Toolbox`].
#[derive(Clone, Debug)]
pub struct ToolboxBuilder {
    root: PathBuf,
    #[cfg(feature = "fs")]
    pub(crate) fs: fs::Settings,
    // shell

    // fetch, events
}

impl ToolboxBuilder {
    /// Opens the root and sets the tools up. It needs no async runtime.
    pub fn build(self) -> Result<Toolbox, BuildError> {
        let refuse = |cause: &dyn fmt::Display| {
            let root = self.root.display();
            BuildError::new(format!(
                "cannot use `{root}` as the root: {cause}. Name a folder that exists."
            ))
        };
        let root = self.root.canonicalize().map_err(|error| refuse(&error))?;
        if !root.is_dir() {
            return Err(refuse(&"it is not a folder"));
        }
        Ok(Toolbox {
            #[cfg(feature = "fs")]
            files: fs::Files::new(&root, self.fs)?,

            // shell

            // fetch, events
            root,
        })
    }
}

/// Why a toolbox, or a choice of its tools, could not be set up.
#[derive(Clone, Debug)]
pub struct BuildError(String);

impl BuildError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for BuildError {}
