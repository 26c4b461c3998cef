//! How to reach a server, and how far to trust it.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// One MCP server for an [`McpClient`](super::McpClient). Its name is the prefix of its tools.
///
/// ```
/// use tool_core::mcp_client::ServerConfig;
///
/// let git = ServerConfig::stdio("git", "uvx", ["mcp-server-git"]).with_trust(true);
/// let wiki = ServerConfig::http("wiki", "https://wiki.example.com/mcp")
///     .with_header("Authorization", "Bearer a-token");
/// ```
#[derive(Clone)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent settings")]
pub struct ServerConfig {
    pub(super) name: String,
    pub(super) address: Address,
    pub(super) is_trusted: bool,
    pub(super) is_legacy: bool,
    pub(super) offers_elicitation: bool,
    pub(super) wants_log: bool,
    pub(super) startup_timeout: Duration,
    pub(super) call_timeout: Option<Duration>,
    pub(super) filter: Arc<dyn Fn(&str) -> bool + Send + Sync>,
}

#[derive(Clone)]
pub(super) enum Address {
    Stdio(Program),
    Http(Endpoint),
}

#[derive(Clone)]
pub(super) struct Program {
    pub path: OsString,
    pub arguments: Vec<OsString>,
    pub environment: Vec<(OsString, OsString)>,
    pub folder: Option<PathBuf>,
}

#[derive(Clone)]
pub(super) struct Endpoint {
    pub url: String,
    pub headers: Vec<(String, String)>,
}

impl ServerConfig {
    /// A server that runs as a child process. No shell reads the arguments.
    ///
    /// It runs with the host's rights, outside any sandbox. It inherits only basic environment
    /// variables, such as `PATH`, `HOME`, the locale, the proxy and the trusted certificates.
    /// [`with_env`](Self::with_env) adds others.
    pub fn stdio(
        name: impl Into<String>,
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        let program =
            Program { path: program.into(), arguments, environment: Vec::new(), folder: None };
        Self::at(name.into(), Address::Stdio(program))
    }

    /// A server that speaks Streamable HTTP. OAuth is not offered; send a token in a header.
    pub fn http(name: impl Into<String>, url: impl Into<String>) -> Self {
        Self::at(name.into(), Address::Http(Endpoint { url: url.into(), headers: Vec::new() }))
    }

    fn at(name: String, address: Address) -> Self {
        Self {
            name,
            address,
            is_trusted: false,
            is_legacy: false,
            offers_elicitation: true,
            wants_log: false,
            startup_timeout: Duration::from_secs(30),
            call_timeout: None,
            filter: Arc::new(|_| true),
        }
    }

    /// Sets an environment variable of a stdio server. An HTTP server ignores it.
    #[must_use]
    pub fn with_env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        if let Address::Stdio(program) = &mut self.address {
            program.environment.push((name.into(), value.into()));
        }
        self
    }

    /// Sets the folder that a stdio server starts in. An HTTP server ignores it.
    #[must_use]
    pub fn with_current_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        if let Address::Stdio(program) = &mut self.address {
            program.folder = Some(folder.into());
        }
        self
    }

    /// Sends a header with each request to an HTTP server. A stdio server ignores it. `Accept`
    /// cannot be set.
    #[must_use]
    pub fn with_header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        if let Address::Http(endpoint) = &mut self.address {
            endpoint.headers.push((name.into(), value.into()));
        }
        self
    }

    /// Sets whether to believe the server's hints, such as `readOnlyHint`.
    ///
    /// Without trust, every tool has [the cautious hints](crate::Hints::new), so that a server
    /// cannot avoid an approval by calling a tool read-only.
    #[must_use]
    pub fn with_trust(self, is_trusted: bool) -> Self {
        Self { is_trusted, ..self }
    }

    /// Sets whether to use MCP 2025-11-25 or earlier without first trying 2026-07-28. That saves
    /// 10 s with an old server that leaves unknown requests unanswered.
    #[must_use]
    pub fn with_legacy(self, is_legacy: bool) -> Self {
        Self { is_legacy, ..self }
    }

    /// Sets whether the server is ever told that the user can be asked. The default is `true`.
    ///
    /// Turn it off if no call will have an [asker](crate::Context::with_asker). A server of
    /// 2026-07-28 is told with each call, but an earlier one only once, before any call.
    #[must_use]
    pub fn with_elicitation(self, offers_elicitation: bool) -> Self {
        Self { offers_elicitation, ..self }
    }

    /// Sets whether to ask the server for its log messages, of every level. A server of 2026-07-28
    /// sends none unasked.
    #[must_use]
    pub fn with_logging(self, wants_log: bool) -> Self {
        Self { wants_log, ..self }
    }

    /// Sets how long the server may take to start and list its tools. The default is 30 s.
    #[must_use]
    pub fn with_startup_timeout(self, startup_timeout: Duration) -> Self {
        Self { startup_timeout, ..self }
    }

    /// Sets how long a call may take, in place of the registry's limit. Each report of progress
    /// starts that time again, up to ten times as long in all.
    #[must_use]
    pub fn with_call_timeout(self, timeout: Duration) -> Self {
        Self { call_timeout: Some(timeout), ..self }
    }

    /// Keeps only the tools whose name `keep` accepts. It gets the server's own name for the tool,
    /// without the prefix.
    #[must_use]
    pub fn with_filter(self, keep: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        Self { filter: Arc::new(keep), ..self }
    }

    /// The name that the host gave the server.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the names of its tools start with, such as `github__`.
    pub fn prefix(&self) -> String {
        super::names::prefix(&self.name)
    }
}

/// Leaves out the address, since arguments, URLs and headers often hold secrets.
impl fmt::Debug for ServerConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerConfig")
            .field("name", &self.name)
            .field("is_trusted", &self.is_trusted)
            .finish_non_exhaustive()
    }
}
