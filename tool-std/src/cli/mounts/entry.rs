//! One server's entry in a file. Clients spell their keys differently, and unknown ones are ignored.
//!
//! No error quotes a value, since any may be a secret.

use std::env;
use std::path::{PathBuf, is_separator};
use std::time::Duration;

use serde_json::Value;
use tool_core::anyhow::{self, Context, ensure};
use tool_core::cli::read_file;
use tool_core::mcp_client::ServerConfig;

use super::client::Client;
use super::env_file;
use super::restrictions::{self, Restriction};
use super::variables::Variables;
use crate::output::{note, printable};

/// `None` if the entry is turned off.
pub fn server(
    name: &str,
    fields: &Value,
    variables: &Variables<'_>,
    restrictions: &[Restriction],
) -> anyhow::Result<Option<ServerConfig>> {
    let entry = Entry { name, fields, variables, client: variables.client };
    let switches = [entry.flag("enabled")?, entry.flag("isActive")?];
    if entry.flag("disabled")? == Some(true) || switches.contains(&Some(false)) {
        return Ok(None);
    }
    let url_key = entry.url_key()?;
    restrictions::admit(restrictions, name, url_key.is_none())?;
    let mut server = match url_key {
        Some(key) => entry.http(entry.text(key)?.unwrap_or_default())?,
        None => entry.stdio()?,
    };

    let timeout = entry.duration("timeout")?;
    server = timeout.into_iter().fold(server, ServerConfig::with_call_timeout);
    // Gemini CLI has one key for both, and people raise it for a server that starts slowly.
    let slow_start =
        timeout.filter(|time| entry.client == Client::GeminiCli && time.as_secs() > 30);
    if let Some(limit) = entry.duration("startupTimeout")?.or(slow_start) {
        server = server.with_startup_timeout(limit);
    }
    let is_listed = entry.filter()?;
    let is_denied = restrictions::denied_tools(restrictions, name);
    let server = server.with_filter(move |tool| is_listed(tool) && !is_denied(tool));
    let server = server.with_trust(entry.flag("trust")?.unwrap_or(false));
    Ok(Some(server.with_legacy(entry.flag("legacy")?.unwrap_or(false))))
}

struct Entry<'a> {
    name: &'a str,
    fields: &'a Value,
    variables: &'a Variables<'a>,
    client: Client,
}

impl Entry<'_> {
    /// The key of its URL, or `None` if it is a local server.
    fn url_key(&self) -> anyhow::Result<Option<&'static str>> {
        let kind = self.fields["type"].as_str().unwrap_or_default();
        ensure!(
            kind != "sse",
            "the old SSE transport is not offered; give it the type `http` and its Streamable HTTP URL"
        );
        let has = |key: &&str| self.fields[key].as_str() != Some("") && !self.fields[key].is_null();
        let prefers_url = self.client == Client::GeminiCli || kind.to_lowercase().ends_with("http");
        let key = ["httpUrl", "url", "serverUrl"].into_iter().find(has);
        Ok(key.filter(|_| prefers_url || !has(&"command")))
    }

    fn stdio(&self) -> anyhow::Result<ServerConfig> {
        let command = self.path("command")?.context("give it a `command` or a `url`")?;
        ensure!(
            self.flag("sandboxEnabled")? != Some(true),
            "it has `sandboxEnabled`, and only VS Code has that sandbox; to run it unconfined, list it without that key"
        );
        let is_vs_code = self.client == Client::VsCode;
        let arguments = self.list("args")?.into_iter().flatten();
        let arguments =
            arguments.map(|text| if is_vs_code { from_home(text) } else { text.into() });
        let workspace = self.variables.workspace;
        let folder = self.path("cwd")?.map_or(workspace.into(), |folder| workspace.join(folder));
        let mut server = ServerConfig::stdio(self.name, command, arguments);
        // A process may be in a folder that it cannot reach by its path.
        if folder != env::current_dir()? {
            server = server.with_current_dir(folder);
        }

        let is_removed = |name: &str| self.fields["env"].get(name).is_some_and(Value::is_null);
        if let Some(path) = self.path("envFile")? {
            let text = read_file(&workspace.join(path)).context("cannot read its `envFile`")?;
            for (name, value) in env_file::variables(&text) {
                if !is_removed(&name) {
                    server = server.with_env(name, value);
                }
            }
        }
        // The server may inherit it, and an empty value is the nearest to none.
        for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_removed)) {
            server = server.with_env(name, "");
        }
        for (name, value) in self.pairs("env")? {
            server = match env::var("PATH") {
                Ok(own) if is_vs_code && name == "PATH" => server.with_env(
                    name,
                    format!("{own}{}{value}", if cfg!(windows) { ';' } else { ':' }),
                ),
                _ => server.with_env(name, value),
            };
        }
        Ok(server)
    }

    fn http(&self, url: String) -> anyhow::Result<ServerConfig> {
        let headers = self.pairs("headers")?;
        let has_token = headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("authorization"));
        // Without its sign-in, the server might run the calls as someone else.
        for key in ["auth", "authProviderType", "headersHelper", "oauth"] {
            let value = &self.fields[key];
            let is_off = value.is_null() || value == false || value["enabled"] == false;
            ensure!(
                is_off || has_token,
                "only its client can sign in with `{key}`; give it an `Authorization` header"
            );
        }
        let server = ServerConfig::http(self.name, url);
        Ok(headers
            .into_iter()
            .fold(server, |server, (name, value)| server.with_header(name, value)))
    }

    /// Says which tools the entry's own lists leave in.
    fn filter(&self) -> anyhow::Result<impl Fn(&str) -> bool + use<>> {
        // GitHub Copilot's list, where `*` stands for all.
        let tools = self.list("tools")?.filter(|list| !list.iter().any(|item| item == "*"));
        let included = [self.list("includeTools")?, tools];
        let excluded = [self.list("excludeTools")?, self.list("disabledTools")?];
        Ok(move |tool: &str| {
            // Gemini CLI takes `name(anything)` for `name`.
            let names_tool = |item: &String| item.split('(').next() == Some(tool);
            let has_tool = |list: &Vec<String>| list.iter().any(names_tool);
            included.iter().flatten().all(has_tool) && !excluded.iter().flatten().any(has_tool)
        })
    }

    /// The value of `key`, which `read` must take if there is one.
    fn get<'a, T>(
        &'a self,
        key: &str,
        expected: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> anyhow::Result<Option<T>> {
        let value = self.fields.get(key).filter(|value| !value.is_null());
        value
            .map(|value| read(value).with_context(|| format!("`{key}` must be {expected}")))
            .transpose()
    }

    fn flag(&self, key: &str) -> anyhow::Result<Option<bool>> {
        self.get(key, "true or false", Value::as_bool)
    }

    /// Cline counts seconds. The other clients count milliseconds.
    fn duration(&self, key: &str) -> anyhow::Result<Option<Duration>> {
        let per_second = if self.client == Client::Cline { 1.0 } else { 1000.0 };
        let time = self.get(key, "a number, 0 or more", |value| {
            Duration::try_from_secs_f64(scalar(value)?.parse::<f64>().ok()? / per_second).ok()
        })?;
        // As Claude Code does. Entries that were written for Cline are pasted into every file.
        let takes_short = matches!(self.client, Client::Cline | Client::GeminiCli);
        if time.is_some_and(|time| time.is_zero() || (time.as_secs() == 0 && !takes_short)) {
            note(printable(&format!(
                "warning: MCP server `{}`: its `{key}` is under 1000 milliseconds, and is ignored",
                self.name
            )));
            return Ok(None);
        }
        Ok(time)
    }

    fn text(&self, key: &str) -> anyhow::Result<Option<String>> {
        let text = self.get(key, "a string", Value::as_str)?;
        text.map(|text| self.variables.expand(text)).transpose()
    }

    /// An empty one counts as none, since forms save it for a field that was left blank.
    fn path(&self, key: &str) -> anyhow::Result<Option<PathBuf>> {
        Ok(self.text(key)?.filter(|text| !text.is_empty()).map(from_home))
    }

    fn list(&self, key: &str) -> anyhow::Result<Option<Vec<String>>> {
        let items: Option<Vec<String>> = self.get(key, "a list of strings", |value| {
            value.as_array()?.iter().map(scalar).collect()
        })?;
        items
            .map(|items| items.iter().map(|item| self.variables.expand(item)).collect())
            .transpose()
    }

    fn pairs(&self, key: &str) -> anyhow::Result<Vec<(&String, String)>> {
        let pairs: Option<Vec<_>> = self.get(key, "an object of strings", |value| {
            let given = value.as_object()?.iter().filter(|(_, value)| !value.is_null());
            given.map(|(name, value)| Some((name, scalar(value)?))).collect()
        })?;
        let pairs = pairs.into_iter().flatten();
        pairs.map(|(name, value)| Ok((name, self.variables.expand_pair(&value)?))).collect()
    }
}

fn from_home(text: String) -> PathBuf {
    match (text.strip_prefix('~'), env::home_dir()) {
        (Some(below), Some(mut home)) if below.is_empty() || below.starts_with(is_separator) => {
            home.as_mut_os_string().push(below);
            home
        }
        _ => text.into(),
    }
}

/// People write ports and switches without quotes.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
