//! The standard tools of one root, and how a host sets them up.

use std::fmt;
use std::path::{Path, PathBuf};

use tool_core::{DynTool, Registry};

#[cfg(feature = "fs")]
use crate::fs;
use crate::roots::Roots;
use crate::{BuildError, BuildErrorKind, ResultStyle};

/// The standard tools, bound to one root folder.
#[derive(Clone)]
pub struct Toolbox {
    roots: Roots,
    #[cfg(feature = "fs")]
    files: fs::Files,
    #[cfg(feature = "shell")]
    shell: crate::shell::Shell,
    #[cfg(feature = "fetch")]
    fetch: crate::fetch::Fetch,
    events: crate::events::Subscribers,
    warnings: Vec<String>,
}

impl Toolbox {
    /// Starts to set up tools that work in the folder `root`.
    #[must_use]
    pub fn builder(root: impl Into<PathBuf>) -> ToolboxBuilder {
        ToolboxBuilder {
            root: root.into(),
            added_roots: Vec::new(),
            read_roots: Vec::new(),
            results: ResultStyle::default(),
            #[cfg(feature = "fs")]
            fs: fs::Settings::default(),
            #[cfg(feature = "shell")]
            shell: crate::shell::Settings::default(),
            #[cfg(feature = "fetch")]
            fetch: crate::fetch::Settings::default(),
            events: crate::events::Subscribers::default(),
        }
    }

    /// Every tool that the features and the settings allow, always in the same order.
    pub fn all_tools(&self) -> Vec<DynTool> {
        let mut tools = Vec::new();
        #[cfg(feature = "fs")]
        tools.extend(self.files.tools());

        #[cfg(feature = "shell")]
        tools.extend(self.shell.tools());

        #[cfg(feature = "fetch")]
        tools.extend(self.fetch.tools());
        tools.push(crate::think::tool());
        tools.extend(self.events.tool());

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
        let names: Vec<String> = names.into_iter().map(|name| name.as_ref().to_owned()).collect();
        let mut tools = self.all_tools();
        if !names.iter().all(|name| tools.iter().any(|tool| tool.name() == name)) {
            // A registry words the refusal, with the nearest names.
            let mut all = Registry::new();
            let refusal = all.register_all(tools.clone()).and_then(|()| all.subset(&names));
            refusal
                .map_err(|error| BuildError::new(BuildErrorKind::UnknownTool, error.to_string()))?;
        }
        tools.retain(|tool| names.iter().any(|name| name == tool.name()));
        Ok(tools)
    }

    /// The same tools for another agent, with its own record of reads and the same locks.
    ///
    /// It also has its own shell jobs, which end when it and its tools are dropped.
    #[must_use]
    pub fn for_agent(&self) -> Self {
        Self {
            #[cfg(feature = "fs")]
            files: self.files.for_agent(),
            #[cfg(feature = "shell")]
            shell: self.shell.for_agent(),
            #[cfg(feature = "fetch")]
            fetch: self.fetch.for_agent(),
            ..self.clone()
        }
    }

    /// Ends every command and job, also those of the agents made from this toolbox, and waits until
    /// they are gone. No command starts afterwards.
    ///
    /// Call it before the process exits. Dropping the toolbox and all its tools kills them too,
    /// but gives them no time to tidy up.
    #[cfg_attr(not(feature = "shell"), expect(clippy::unused_async))]
    pub async fn shutdown(&self) {
        #[cfg(feature = "shell")]
        self.shell.shutdown().await;
    }

    /// What the user should be told, such as that the shell is left out because the kernel cannot
    /// confine it. Each was also logged with `tracing`.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The root, as an absolute path without links.
    pub fn root(&self) -> &Path {
        self.roots.main()
    }
}

impl fmt::Debug for Toolbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Toolbox").field("root", &self.root()).finish_non_exhaustive()
    }
}

/// The settings of a [`Toolbox`].
///
/// ```
/// let (sender, _events) = tokio::sync::mpsc::channel(64);
/// let toolbox = tool_std::Toolbox::builder(".").subscribe(sender).build()?;
/// assert_eq!(toolbox.tools(["think", "dispatch_event"])?.len(), 2);
/// # Ok::<(), tool_std::BuildError>(())
/// ```
#[derive(Clone, Debug)]
pub struct ToolboxBuilder {
    root: PathBuf,
    pub(crate) added_roots: Vec<PathBuf>,
    pub(crate) read_roots: Vec<PathBuf>,
    pub(crate) results: ResultStyle,
    #[cfg(feature = "fs")]
    pub(crate) fs: fs::Settings,
    #[cfg(feature = "shell")]
    pub(crate) shell: crate::shell::Settings,
    #[cfg(feature = "fetch")]
    pub(crate) fetch: crate::fetch::Settings,
    pub(crate) events: crate::events::Subscribers,
}

impl ToolboxBuilder {
    /// Opens the root and sets the tools up. It needs no async runtime.
    pub fn build(self) -> Result<Toolbox, BuildError> {
        let roots = Roots::open(&self.root, &self.added_roots, &self.read_roots)?;
        #[cfg_attr(not(feature = "shell"), expect(unused_mut))]
        let mut warnings = Vec::new();
        Ok(Toolbox {
            #[cfg(feature = "fs")]
            files: fs::Files::new(roots.main(), self.fs.clone())?,
            #[cfg(feature = "shell")]
            shell: crate::shell::Shell::new(&roots, &self, &mut warnings)?,
            #[cfg(feature = "fetch")]
            fetch: crate::fetch::Fetch::new(&self)?,
            events: self.events,
            warnings,
            roots,
        })
    }
}
