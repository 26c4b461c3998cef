//! How a host sets the tools up.

#[cfg(feature = "fetch")]
mod fetch;
#[cfg(feature = "fs")]
mod fs;
#[cfg(feature = "shell")]
mod shell;

use std::path::PathBuf;

use tokio::sync::mpsc::Sender;

use crate::events::Event;
use crate::result_limit::ResultLimit;

/// The settings of a [`Toolbox`](crate::Toolbox).
///
/// ```
/// let (sender, _events) = tokio::sync::mpsc::channel(64);
/// let toolbox = tool_std::Toolbox::builder(".").subscribe(sender).build()?;
/// assert_eq!(toolbox.tools(["think", "dispatch_event"])?.len(), 2);
/// # Ok::<(), tool_std::BuildError>(())
/// ```
#[derive(Clone, Debug)]
pub struct ToolboxBuilder {
    pub(crate) root: PathBuf,
    pub(crate) added_roots: Vec<PathBuf>,
    pub(crate) read_roots: Vec<PathBuf>,
    pub(crate) allowed: Vec<PathBuf>,
    pub(crate) protected: Vec<PathBuf>,
    pub(crate) result_limit: ResultLimit,
    pub(crate) subscribers: Vec<Sender<Event>>,
    #[cfg(feature = "fs")]
    pub(crate) fs: crate::fs::Settings,
    #[cfg(feature = "shell")]
    pub(crate) shell: crate::shell::Settings,
    #[cfg(feature = "fetch")]
    pub(crate) fetch: crate::fetch::Settings,
}

impl ToolboxBuilder {
    pub(crate) fn new(root: PathBuf) -> Self {
        Self {
            root,
            added_roots: Vec::new(),
            read_roots: Vec::new(),
            allowed: Vec::new(),
            protected: Vec::new(),
            result_limit: ResultLimit::default(),
            subscribers: Vec::new(),
            #[cfg(feature = "fs")]
            fs: crate::fs::Settings::default(),
            #[cfg(feature = "shell")]
            shell: crate::shell::Settings::default(),
            #[cfg(feature = "fetch")]
            fetch: crate::fetch::Settings::default(),
        }
    }

    /// Lets the file tools and commands read and change this folder too.
    ///
    /// A search or listing starts in the main root, unless its `path` or an absolute glob names
    /// another. A file can be moved between roots, and so can a folder on the same file system.
    #[must_use]
    pub fn add_root(mut self, folder: impl Into<PathBuf>) -> Self {
        self.added_roots.push(folder.into());
        self
    }

    /// Lets the file tools read this folder, and commands start in it. It may hold a writable root,
    /// but not lie in one.
    #[must_use]
    pub fn read_root(mut self, folder: impl Into<PathBuf>) -> Self {
        self.read_roots.push(folder.into());
        self
    }

    /// Lets confined commands also write at `path`, and connect to the Unix sockets there. A folder
    /// is created if nothing is there. A relative path starts from the current directory.
    ///
    /// The file tools stay in the roots. For a protected path in a root, such as `.vscode`, this
    /// lets them change it too.
    #[must_use]
    pub fn allow_write(mut self, path: impl Into<PathBuf>) -> Self {
        self.allowed.push(path.into());
        self
    }

    /// Keeps the file tools and confined commands from changing this file or folder in a root, as
    /// they are kept from Git's hooks and from `.mcp.json`. It need not exist yet.
    #[must_use]
    pub fn protect(mut self, path: impl Into<PathBuf>) -> Self {
        self.protected.push(path.into());
        self
    }

    /// Sets the most bytes that a result shows of a file, listing, search, diff, fetched document or
    /// command's output; 32 KiB by default. A value below 1 KiB counts as 1 KiB.
    ///
    /// A registry also cuts any result at its own [limit](tool_core::Limits::max_result_bytes).
    #[must_use]
    pub fn max_output_bytes(mut self, bytes: usize) -> Self {
        self.result_limit.bytes = bytes.max(1024);
        self
    }

    /// Sets the most lines that a result shows of a file, listing, search, fetched document or
    /// command's output; 1,800 by default. A value below 10 counts as 10.
    #[must_use]
    pub fn max_result_lines(mut self, lines: usize) -> Self {
        self.result_limit.lines = lines.max(10);
        self
    }

    /// Offers `dispatch_event`, and sends each event to `subscriber`. Each call adds one.
    ///
    /// An event reaches every subscriber or, if one's queue is full, none, and the model is told.
    /// To store an event before the model is told that it was sent, wrap the tool in middleware.
    ///
    /// ```
    /// let (sender, mut events) = tokio::sync::mpsc::channel(64);
    /// let toolbox = tool_std::Toolbox::builder(".").subscribe(sender).build()?;
    /// # let _host = async {
    /// while let Some(event) = events.recv().await {
    ///     println!("{}: {}", event.name(), event.payload());
    /// }
    /// # };
    /// # Ok::<(), tool_std::BuildError>(())
    /// ```
    #[must_use]
    pub fn subscribe(mut self, subscriber: Sender<Event>) -> Self {
        self.subscribers.push(subscriber);
        self
    }
}
