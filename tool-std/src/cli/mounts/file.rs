//! The files in which MCP clients list their servers.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::{env, fs, path};

use jsonc_parser::{ParseOptions, parse_to_serde_value};
use regex::{Captures, Regex};
use serde_json::{Map, Value};
use tool_core::anyhow::{self, Context, bail, ensure};
use tool_core::cli::read_file;

use super::client::{self, Client, claude_project};
use super::restrictions::{self, Restriction};
use super::variables::Variables;
use super::{Listed, entry};
use crate::output::{note, printable, wrong_usage};

/// Holds the files whose servers this process runs under.
const ANCESTORS: &str = "TOOL_STD_MCP_ANCESTORS";

/// The servers of all files. An entry of a later file replaces one of the same name.
///
/// An entry that cannot be used is left out, with a warning.
pub fn read(paths: &[PathBuf]) -> anyhow::Result<Vec<Listed>> {
    let unusable = |path: &Path, error: anyhow::Error| {
        wrong_usage(format!("cannot use --mcp-config {}: {error:#}", path.display()))
    };
    let files = paths.iter().map(|path| File::read(path).map_err(|error| unusable(path, error)));
    let (files, mut servers) = (files.collect::<Result<Vec<_>, _>>()?, Vec::new());
    for (file, path) in files.iter().zip(paths) {
        file.add_servers(&files, &mut servers).map_err(|error| unusable(path, error))?;
    }
    Ok(servers)
}

struct File {
    path: PathBuf,
    contents: Value,
    client: Client,
    workspace: PathBuf,
}

impl File {
    fn read(path: &Path) -> anyhow::Result<Self> {
        let (contents, current) = (parse(path)?, env::current_dir()?);
        let mut path = path::absolute(path)?;
        // It may be a link to a client's file.
        if Client::of(&path, &Value::Null) == Client::Other {
            path = fs::canonicalize(&path).unwrap_or(path);
        }
        let (client, workspace) =
            (Client::of(&path, &contents), client::workspace(&path, &current));
        Ok(Self { path, contents, client, workspace })
    }

    fn add_servers(&self, given: &[Self], servers: &mut Vec<Listed>) -> anyhow::Result<()> {
        let (entries, ancestors) = (self.entries()?, with_ancestors(&self.path)?);
        let restrictions = self.restrictions(given)?;
        let variables = Variables { client: self.client, workspace: &self.workspace };
        for (name, entry) in entries {
            servers.retain(|earlier| earlier.name != *name);
            let config = entry::server(name, entry, &variables, &restrictions);
            let config = config.unwrap_or_else(|error| {
                note(printable(&format!("warning: MCP server `{name}` is left out: {error:#}")));
                None
            });
            let config = config.map(|config| config.with_env(ANCESTORS, &ancestors));
            servers.push(Listed::new(name.clone(), config));
        }
        Ok(())
    }

    fn entries(&self) -> anyhow::Result<Vec<(&String, &Value)>> {
        let (file, project) = (&self.contents, claude_project(&self.contents, &self.workspace));
        // The third is the place in VS Code's settings.json.
        let lists = [
            &file["mcpServers"],
            &file["servers"],
            &file["mcp"]["servers"],
            &project["mcpServers"],
        ];
        let lists: Vec<_> = lists.into_iter().filter_map(Value::as_object).collect();
        // A client's own settings may hold nothing but restrictions.
        if lists.is_empty() && (self.client == Client::Other || file.get("mcpServers").is_some()) {
            bail!(
                r#"it has no object `mcpServers` or `servers`; write {{"mcpServers": {{"NAME": {{"command": "PROGRAM"}}}}}}"#
            );
        }
        let has_servers =
            |project: &Value| project["mcpServers"].as_object().is_some_and(|all| !all.is_empty());
        let mut projects = file["projects"].as_object().into_iter().flat_map(Map::values);
        let (path, here) = (self.path.display(), self.workspace.display());
        if !has_servers(project) && projects.any(has_servers) {
            note(printable(&format!(
                "note: {path} has servers for other projects than {here}; to use them, run this command in their folder"
            )));
        } else if lists.is_empty() {
            note(printable(&format!("note: {path} lists no MCP servers")));
        }
        Ok(lists.into_iter().flatten().collect())
    }

    /// Those of every file of this client: the `given` ones, and the ones that it reads by itself.
    fn restrictions(&self, given: &[Self]) -> anyhow::Result<Vec<Restriction>> {
        let given = given.iter().filter(|file| file.client == self.client);
        let is_mcp_json = client::name(&self.path) == ".mcp.json";
        let read = |path: &Path, contents: &Value| {
            restrictions::read(path, contents, &self.workspace, is_mcp_json)
        };
        let unusable = |path: &Path| format!("{} may restrict its servers", path.display());
        let mut all = Vec::new();
        for File { path, contents, .. } in given {
            all.extend(read(path, contents).with_context(|| unusable(path))?);
        }
        for path in self.client.settings_files(&self.workspace).iter().filter(|path| path.exists())
        {
            let found = parse(path).and_then(|contents| read(path, &contents));
            all.extend(found.with_context(|| unusable(path))?);
        }
        Ok(all)
    }
}

fn parse(path: &Path) -> anyhow::Result<Value> {
    // JSON5 would drop the backslashes of `C:\Users` or `\d+` without a word.
    let options = ParseOptions { allow_extended_string_escapes: false, ..ParseOptions::default() };
    parse_to_serde_value(&with_whole_characters(&read_file(path)?), &options)
        .context("it is not JSON")
}

/// Claude Code's file holds texts that it has cut, at times between the two escapes of an emoji.
fn with_whole_characters(json: &str) -> Cow<'_, str> {
    let escapes = Regex::new(r"(?i-u)\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)");
    escapes.expect("the pattern is valid").replace_all(json, |found: &Captures<'_>| {
        if found.get(1).is_some() { r"\ufffd".to_owned() } else { found[0].to_owned() }
    })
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
