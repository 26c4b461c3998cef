//! The files in which MCP clients list their servers.

use std::path::{Path, PathBuf};
use std::{env, fs, path};

use jsonc_parser::{ParseOptions, parse_to_serde_value};
use serde_json::{Map, Value};
use tool_core::anyhow::{self, Context, bail, ensure};

use super::variables::Variables;
use super::{Listed, entry, text};
use crate::output::{note, printable, wrong_usage};

/// Holds the files whose servers this process runs under.
const ANCESTORS: &str = "TOOL_STD_MCP_ANCESTORS";

/// The servers of all files. An entry of a later file replaces one of the same name.
///
/// An entry that cannot be used is left out, with a warning.
pub fn read(paths: &[PathBuf]) -> anyhow::Result<Vec<Listed>> {
    let mut servers = Vec::new();
    for path in paths {
        add_servers(path, &mut servers).map_err(|error| {
            wrong_usage(format!("cannot use --mcp-config {}: {error:#}", path.display()))
        })?;
    }
    Ok(servers)
}

fn add_servers(path: &Path, servers: &mut Vec<Listed>) -> anyhow::Result<()> {
    let entries = entries(&text::read(path)?)?;
    let ancestors = with_ancestors(path)?;
    let variables = Variables::new(workspace(path)?);
    for (name, entry) in entries {
        servers.retain(|earlier| earlier.name != name);
        let config = entry::server(&name, &entry, &variables).unwrap_or_else(|error| {
            note(printable(&format!("warning: MCP server `{name}` is left out: {error:#}")));
            None
        });
        servers
            .push(Listed::new(name, config.map(|config| config.with_env(ANCESTORS, &ancestors))));
    }
    Ok(())
}

fn entries(text: &str) -> anyhow::Result<Map<String, Value>> {
    // JSON5 would drop the backslashes of `C:\Users` or `\d+` without a word.
    let options = ParseOptions { allow_extended_string_escapes: false, ..ParseOptions::default() };
    let file: Value = parse_to_serde_value(text, &options).context("it is not JSON")?;
    // The last is the place in VS Code's settings.json.
    let places = ["/mcpServers", "/servers", "/mcp/servers"];
    let lists: Vec<_> =
        places.iter().filter_map(|place| file.pointer(place)?.as_object()).collect();
    if lists.is_empty() {
        bail!(
            r#"it has no object `mcpServers` or `servers`; write {{"mcpServers": {{"NAME": {{"command": "PROGRAM"}}}}}}"#
        );
    }
    Ok(lists.into_iter().flatten().map(|(name, entry)| (name.clone(), entry.clone())).collect())
}

/// People list the gateway in the file that it reads, where it would start itself without end.
fn with_ancestors(path: &Path) -> anyhow::Result<String> {
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into()).display().to_string();
    let ancestors = env::var(ANCESTORS).unwrap_or_default();
    ensure!(
        !ancestors.lines().any(|ancestor| ancestor == path),
        "that file started this very command; keep the servers behind a gateway in a file of their own"
    );
    Ok(format!("{ancestors}\n{path}"))
}

/// The project that a file such as `.vscode/mcp.json` belongs to, or else the current folder.
fn workspace(path: &Path) -> anyhow::Result<PathBuf> {
    let path = path::absolute(path)?;
    let is_editors = |folder: &&Path| folder.ends_with(".vscode") || folder.ends_with(".cursor");
    let project = path.parent().filter(is_editors).and_then(Path::parent);
    match project.filter(|project| env::home_dir().as_deref() != Some(project)) {
        Some(project) => Ok(project.into()),
        None => Ok(env::current_dir()?),
    }
}
