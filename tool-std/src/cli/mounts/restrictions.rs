//! What a client's settings say, outside a server's entry, against a server or its tools.

use std::path::Path;

use globset::{Glob, GlobSet};
use serde_json::Value;
use tool_core::anyhow::{self, Context, bail};

use super::client;

/// A setting, and what it bars.
pub struct Restriction {
    /// Its key and its file.
    origin: String,
    bars: Bars,
}

enum Bars {
    All,
    Local,
    Remote,
    Named(Vec<String>),
    AllBut(Vec<String>),
    Tools(GlobSet),
}

/// The restrictions in the file at `path`. `has_mcp_json` says whether `.mcp.json` is being read.
///
/// No two clients share a key, so each counts in any file. A copy may not tell its client.
pub fn read(
    path: &Path,
    file: &Value,
    workspace: &Path,
    has_mcp_json: bool,
) -> anyhow::Result<Vec<Restriction>> {
    let mut settings = Settings { path, file, found: Vec::new() };
    if client::name(path) == client::GEMINI_SWITCHES {
        let switches = file.as_object().into_iter().flatten();
        let off = switches.filter(|(_, switch)| switch["enabled"] == false);
        settings.add("enabled", Bars::Named(off.map(|(name, _)| name.clone()).collect()));
    }
    settings.gemini_cli()?;
    settings.vs_code();
    settings.claude_code(has_mcp_json)?;
    settings.file = client::claude_project(file, workspace);
    settings.claude_code(has_mcp_json)?;
    Ok(settings.found)
}

/// Fails if the server may not run. `is_local` says whether it has a command.
pub fn admit(restrictions: &[Restriction], server: &str, is_local: bool) -> anyhow::Result<()> {
    for Restriction { origin, bars } in restrictions {
        let is_barred = match bars {
            Bars::Local if is_local => {
                bail!("{origin} restricts local servers in a way that only its client can apply")
            }
            Bars::Remote if !is_local => {
                bail!("{origin} restricts remote servers in a way that only its client can apply")
            }
            Bars::All => true,
            Bars::Named(names) => names.iter().any(|name| name.trim().eq_ignore_ascii_case(server)),
            Bars::AllBut(names) => !names.iter().any(|name| name == server),
            Bars::Local | Bars::Remote | Bars::Tools(_) => false,
        };
        if is_barred {
            bail!("{origin} turns it off");
        }
    }
    Ok(())
}

/// Says which of a server's tools are denied, under any name that a client gives them.
pub fn denied_tools(restrictions: &[Restriction], server: &str) -> impl Fn(&str) -> bool + use<> {
    let rules = restrictions.iter().filter_map(|restriction| match &restriction.bars {
        Bars::Tools(patterns) => Some(patterns.clone()),
        _ => None,
    });
    let (rules, server): (Vec<_>, _) = (rules.collect(), server.to_owned());
    move |tool| {
        let claude_code = [format!("mcp__{server}"), format!("mcp__{server}__{tool}")];
        let gemini_cli = [tool.into(), format!("{server}__{tool}"), format!("mcp_{server}_{tool}")];
        claude_code
            .iter()
            .chain(&gemini_cli)
            .any(|name| rules.iter().any(|rule| rule.is_match(plain(name))))
    }
}

/// Clients put `_` for what providers refuse in a name. It also leaves `*` as the only wildcard.
fn plain(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && !"-*".contains(c), "_")
}

struct Settings<'a> {
    path: &'a Path,
    file: &'a Value,
    found: Vec<Restriction>,
}

impl<'a> Settings<'a> {
    fn claude_code(&mut self, has_mcp_json: bool) -> anyhow::Result<()> {
        self.add_list("disabledMcpServers", |names| Ok(Bars::Named(names)))?;
        if has_mcp_json {
            self.add_list("disabledMcpjsonServers", |names| Ok(Bars::Named(names)))?;
        }
        self.add_list("permissions.deny", |mut rules| {
            // The others name Claude Code's own tools.
            rules.retain(|rule| rule.starts_with("mcp") || rule.starts_with('*'));
            tools(rules)
        })?;
        self.add_policy("deniedMcpServers", Bars::Named)?;
        self.add_policy("allowedMcpServers", Bars::AllBut)
    }

    fn gemini_cli(&mut self) -> anyhow::Result<()> {
        self.add_list("mcp.excluded", |names| Ok(Bars::Named(names)))?;
        // To Gemini CLI, an empty list is no list.
        if self.get("mcp.allowed").as_array().is_none_or(|names| !names.is_empty()) {
            self.add_list("mcp.allowed", |names| Ok(Bars::AllBut(names)))?;
        }
        if self.get("admin.mcp.enabled") == false {
            self.add("admin.mcp.enabled", Bars::All);
        }
        // Gemini CLI then runs in a sandbox, and so do the servers that it starts.
        let sandbox = self.get("tools.sandbox");
        if !(sandbox.is_null() || sandbox == false || sandbox["enabled"] == false) {
            self.add("tools.sandbox", Bars::Local);
        }
        self.add_list("tools.exclude", tools)
    }

    fn vs_code(&mut self) {
        let access = &self.file["chat.mcp.access"];
        if !(access.is_null() || access == "all") {
            self.add("chat.mcp.access", Bars::All);
        } else if self.file["chat.mcp.enabled"] == false {
            self.add("chat.mcp.enabled", Bars::All);
        }
    }

    /// Claude Code's rules name a server, a command or a pattern of URLs.
    fn add_policy(&mut self, key: &str, by_name: fn(Vec<String>) -> Bars) -> anyhow::Result<()> {
        let Some(rules) = self.list(key)? else { return Ok(()) };
        for (kind, bars) in [("serverCommand", Bars::Local), ("serverUrl", Bars::Remote)] {
            if rules.iter().any(|rule| !rule[kind].is_null()) {
                self.add(key, bars);
            }
        }
        let names = rules.iter().filter_map(|rule| Some(rule["serverName"].as_str()?.to_owned()));
        self.add(key, by_name(names.collect()));
        Ok(())
    }

    fn add_list(
        &mut self,
        key: &str,
        bars: fn(Vec<String>) -> anyhow::Result<Bars>,
    ) -> anyhow::Result<()> {
        let Some(items) = self.list(key)? else { return Ok(()) };
        let names: Option<_> = items.iter().map(|item| Some(item.as_str()?.to_owned())).collect();
        self.add(key, bars(names.with_context(|| format!("`{key}` must hold only strings"))?)?);
        Ok(())
    }

    fn add(&mut self, key: &str, bars: Bars) {
        self.found
            .push(Restriction { origin: format!("`{key}` in {}", self.path.display()), bars });
    }

    fn list(&self, key: &str) -> anyhow::Result<Option<&'a Vec<Value>>> {
        match self.get(key) {
            Value::Null => Ok(None),
            Value::Array(items) => Ok(Some(items)),
            _ => bail!("`{key}` must be a list"),
        }
    }

    fn get(&self, key: &str) -> &'a Value {
        key.split('.').fold(self.file, |value, part| &value[part])
    }
}

fn tools(patterns: Vec<String>) -> anyhow::Result<Bars> {
    // A rule with arguments, such as `Bash(rm *)`, is about the client's own tools.
    let patterns = patterns.into_iter().filter(|pattern| !pattern.contains('('));
    let globs: Result<Vec<_>, _> = patterns.map(|pattern| Glob::new(&plain(&pattern))).collect();
    Ok(Bars::Tools(GlobSet::new(globs?)?))
}
