//! A registry, and what its command says about itself.

use std::path::PathBuf;

use crate::{Context, Registry};

/// The tools of a command, with its name and what it is for. A [`Registry`] converts into one.
#[derive(Clone, Debug)]
pub struct Program {
    pub(super) tools: Registry,
    pub(super) name: String,
    pub(super) version: Option<String>,
    pub(super) instructions: Option<String>,
    pub(super) context: Context,
}

impl Program {
    /// A program that is named after its executable.
    pub fn new(tools: Registry) -> Self {
        Self {
            tools,
            name: executable(),
            version: None,
            instructions: None,
            context: Context::new(),
        }
    }

    /// Sets the name and version for MCP clients, `skill` and `--version`.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>, version: impl Into<String>) -> Self {
        Self { name: name.into(), version: Some(version.into()), ..self }
    }

    /// Tells a model what the tools are for and how they work together, over MCP and in `skill`.
    #[must_use]
    pub fn with_instructions(self, instructions: impl Into<String>) -> Self {
        Self { instructions: Some(instructions.into()), ..self }
    }

    /// Gives every call the values of `context`. Cancelling it ends the command.
    #[must_use]
    pub fn with_context(self, context: Context) -> Self {
        Self { context, ..self }
    }

    /// The server that `serve` runs. To change its settings, pass it to [`Serve::run`](super::Serve::run).
    #[cfg(feature = "mcp-stdio")]
    pub fn server(&self) -> crate::mcp::Server {
        let version = self.version.as_deref().unwrap_or("0.0.0");
        let mut server = crate::mcp::Server::new(self.tools.clone()).with_name(&self.name, version);
        server.values = self.context.clone();
        self.instructions.iter().fold(server, crate::mcp::Server::with_instructions)
    }
}

impl From<Registry> for Program {
    fn from(tools: Registry) -> Self {
        Self::new(tools)
    }
}

/// The name by which this process was started.
pub(super) fn executable() -> String {
    let path = PathBuf::from(std::env::args_os().next().unwrap_or("tools".into()));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.trim_end_matches(std::env::consts::EXE_SUFFIX).to_owned()
}
