//! The standard tools, bound to their roots.

use std::fmt;
use std::path::{Path, PathBuf};

use tokio::sync::mpsc::Sender;
use tool_core::{DynTool, Registry};

use crate::builder::ToolboxBuilder;
use crate::events::{self, Event};
#[cfg(feature = "fetch")]
use crate::fetch;
#[cfg(feature = "fs")]
use crate::fs;
use crate::roots::Roots;
#[cfg(feature = "shell")]
use crate::shell;
use crate::{BuildError, BuildErrorKind};

/// The standard tools, bound to a root folder.
#[derive(Clone)]
pub struct Toolbox {
    roots: Roots,
    #[cfg(feature = "fs")]
    files: fs::Files,
    #[cfg(feature = "shell")]
    shell: shell::Shell,
    #[cfg(feature = "fetch")]
    fetch: fetch::Fetch,
    subscribers: Vec<Sender<Event>>,
    warnings: Vec<String>,
}

impl Toolbox {
    /// Starts to set up tools that work in the folder `root`.
    #[must_use]
    pub fn builder(root: impl Into<PathBuf>) -> ToolboxBuilder {
        ToolboxBuilder::new(root.into())
    }

    /// Every tool that the features and the settings allow, always in the same order.
    ///
    /// Each gives text for a model, and most give data for a program too. Over MCP they send the
    /// text alone, since some clients would show the model the data in its place. To send both,
    /// give a tool `with_meta("tool-core/structuredContent", true)`.
    pub fn all_tools(&self) -> Vec<DynTool> {
        let mut tools = Vec::new();
        #[cfg(feature = "fs")]
        tools.extend(self.files.tools().into_iter().map(|tool| self.naming_the_roots(tool)));

        #[cfg(feature = "shell")]
        if let Some([run, job]) = self.shell.tools() {
            let shell_tools = [self.naming_the_roots(run), job];
            #[cfg(feature = "fs")]
            let shell_tools = {
                let shell = self.shell.clone();
                self.files.record(shell_tools, move |job| shell.job_ended(job))
            };
            tools.extend(shell_tools);
        }

        #[cfg(feature = "fetch")]
        {
            #[cfg(feature = "shell")]
            let is_job_port = {
                let shell = self.shell.clone();
                move |port| shell.listens_on(port)
            };
            #[cfg(not(feature = "shell"))]
            let is_job_port = |_| false;
            tools.extend(self.fetch.tools(is_job_port));
        }
        tools.push(crate::think::tool());
        tools.extend(events::tool(&self.subscribers));

        tools.into_iter().map(|tool| tool.with_meta("tool-core/structuredContent", false)).collect()
    }

    /// Where there are several roots, each tool that takes a path names them in its description.
    #[cfg(any(feature = "fs", feature = "shell"))]
    fn naming_the_roots(&self, tool: DynTool) -> DynTool {
        let Some(roots) = self.roots.description() else { return tool };
        let description = format!("{}\n\n{roots}", tool.description());
        tool.with_description(description)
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

    /// The same tools for another agent, with its own record of reads and undo, and the same locks.
    ///
    /// It also has its own shell jobs, which end when it and its tools are dropped.
    #[must_use]
    pub fn for_agent(&self) -> Self {
        let roots = self.roots.clone();
        #[cfg(feature = "shell")]
        let shell = self.shell.for_agent();
        #[cfg(feature = "shell")]
        let roots = shell.roots().unwrap_or(roots);
        #[cfg(feature = "fs")]
        let files = self.files.for_agent(&roots);
        Self {
            roots,
            #[cfg(feature = "fs")]
            files,
            #[cfg(feature = "shell")]
            shell,
            #[cfg(feature = "fetch")]
            fetch: self.fetch.for_agent(),
            ..self.clone()
        }
    }

    /// Makes the copy of the tree from which commands are undone. The first command would otherwise
    /// wait for that, so a server can spawn this at its start. Other calls go on meanwhile.
    #[cfg(all(feature = "fs", feature = "shell"))]
    pub fn prepare_undo(&self) -> impl Future<Output = ()> + Send + use<> {
        self.files.copy_tree()
    }

    /// Ends every command and job, also those of the agents made from this toolbox, and waits until
    /// they are gone. No command starts afterwards. It also waits until each change to files that
    /// is under way has been made or taken back.
    ///
    /// Call it before the process exits. Dropping the toolbox and all its tools kills them too,
    /// but gives them no time to tidy up.
    #[cfg_attr(not(any(feature = "fs", feature = "shell")), expect(clippy::unused_async))]
    pub async fn shutdown(&self) {
        #[cfg(feature = "shell")]
        self.shell.shutdown().await;
        #[cfg(feature = "fs")]
        self.files.shutdown().await;
    }

    /// What the user should be told, such as that the shell is left out because the kernel cannot
    /// confine it, or that an interrupted change was taken back. Each was also logged with `tracing`.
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

impl ToolboxBuilder {
    /// Opens the root and sets the tools up. It needs no async runtime.
    pub fn build(self) -> Result<Toolbox, BuildError> {
        let roots = Roots::open(&self.root, &self.added_roots, &self.read_roots)?
            .with_exceptions(&self.allowed, &self.protected);
        #[cfg_attr(not(any(feature = "fs", feature = "shell")), expect(unused_mut))]
        let mut warnings = Vec::new();
        #[cfg(feature = "fs")]
        let (roots, state) = fs::open_state(roots, &self.fs, &mut warnings)?;
        #[cfg(feature = "shell")]
        let shell = {
            let settings = shell::Settings {
                result_limit: self.result_limit,
                #[cfg(feature = "fetch")]
                private_hosts: self.fetch.allowed_hosts.clone(),
                ..self.shell
            };
            shell::Shell::new(&roots, &settings, &mut warnings)?
        };
        #[cfg(feature = "shell")]
        let roots = shell.roots().unwrap_or(roots);
        Ok(Toolbox {
            #[cfg(feature = "fs")]
            files: {
                let settings = fs::Settings { result_limit: self.result_limit, ..self.fs };
                fs::Files::new(&roots, state, settings, &mut warnings)?
            },
            #[cfg(feature = "shell")]
            shell,
            #[cfg(feature = "fetch")]
            fetch: fetch::Fetch::new(&self.fetch, self.result_limit)?,
            subscribers: self.subscribers,
            warnings,
            roots,
        })
    }
}
