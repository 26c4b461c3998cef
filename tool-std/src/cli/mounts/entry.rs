//! One server's entry in a file. Clients spell their keys differently, and unknown ones are ignored.
//!
//! No error quotes a value, since any may be a secret.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;
use tool_core::anyhow::{self, Context, bail, ensure};
use tool_core::mcp_client::ServerConfig;

use super::text;
use super::variables::Variables;

/// `None` if the entry is turned off.
pub fn server(
    name: &str,
    fields: &Value,
    variables: &Variables,
) -> anyhow::Result<Option<ServerConfig>> {
    let entry = Entry { fields, variables };
    if entry.flag("disabled")? == Some(true) || entry.flag("enabled")? == Some(false) {
        return Ok(None);
    }
    ensure!(
        fields["type"] != "sse",
        "the old SSE transport is not offered; give it the type `http` and its Streamable HTTP URL"
    );
    let url = ["httpUrl", "url", "serverUrl"].into_iter().find(|key| !fields[key].is_null());
    let mut server = match (entry.path("command")?, url) {
        (Some(command), _) => entry.stdio(name, command)?,
        (None, Some(key)) => entry.http(name, entry.text(key)?.unwrap_or_default())?,
        (None, None) => bail!("give it a `command` or a `url`"),
    };
    server = entry.duration("timeout")?.into_iter().fold(server, ServerConfig::with_call_timeout);
    if let Some(limit) = entry.duration("startupTimeout")? {
        server = server.with_startup_timeout(limit);
    }
    let included = entry.list("includeTools")?;
    let excluded = [entry.list("excludeTools")?, entry.list("disabledTools")?];
    let keep = move |tool: &str| {
        let has_tool = |list: &Vec<String>| list.iter().any(|name| name == tool);
        included.as_ref().is_none_or(has_tool) && !excluded.iter().flatten().any(has_tool)
    };
    let server = server.with_filter(keep).with_trust(entry.flag("trust")?.unwrap_or(false));
    Ok(Some(server.with_legacy(entry.flag("legacy")?.unwrap_or(false))))
}

struct Entry<'a> {
    fields: &'a Value,
    variables: &'a Variables,
}

impl Entry<'_> {
    fn stdio(&self, name: &str, command: PathBuf) -> anyhow::Result<ServerConfig> {
        let mut server = ServerConfig::stdio(name, command, self.list("args")?.unwrap_or_default());
        server = self.path("cwd")?.into_iter().fold(server, ServerConfig::with_current_dir);
        if let Some(path) = self.path("envFile")? {
            let text = text::read(&path).context("cannot read its `envFile`")?;
            for (name, value) in text.lines().filter_map(assignment) {
                server = server.with_env(name, value);
            }
        }
        let variables = self.pairs("env")?.into_iter();
        Ok(variables.fold(server, |server, (name, value)| server.with_env(name, value)))
    }

    fn http(&self, name: &str, url: String) -> anyhow::Result<ServerConfig> {
        let (server, headers) = (ServerConfig::http(name, url), self.pairs("headers")?.into_iter());
        Ok(headers.fold(server, |server, (name, value)| server.with_header(name, value)))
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

    /// Cline counts seconds, up to 3,600. The other clients count milliseconds.
    fn duration(&self, key: &str) -> anyhow::Result<Option<Duration>> {
        self.get(key, "a number above 0", |value| {
            let count = value.as_f64().filter(|count| *count > 0.0)?;
            Duration::try_from_secs_f64(if count <= 3600.0 { count } else { count / 1000.0 }).ok()
        })
    }

    fn text(&self, key: &str) -> anyhow::Result<Option<String>> {
        let text = self.get(key, "a string", Value::as_str)?;
        text.map(|text| self.variables.expand(text)).transpose()
    }

    /// An empty one counts as none, since forms save it for a field that was left blank.
    fn path(&self, key: &str) -> anyhow::Result<Option<PathBuf>> {
        let path = self.text(key)?.filter(|text| !text.is_empty()).map(PathBuf::from);
        Ok(path.map(|path| match (path.strip_prefix("~"), env::home_dir()) {
            (Ok(below), Some(home)) => home.join(below),
            _ => path,
        }))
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
        pairs
            .map(|(name, value)| Ok((name, self.variables.expand_with_bare_names(&value)?)))
            .collect()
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

/// A line of a `.env` file.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let line = Some(line.trim()).filter(|line| !line.starts_with('#'))?;
    let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
    let quoted = |quote| Some(value.trim_start().strip_prefix(quote)?.split_once(quote)?.0);
    let plain = || value.split(" #").next().unwrap_or_default().trim();
    Some((name.trim(), quoted('"').or_else(|| quoted('\'')).unwrap_or_else(plain)))
}
