//! `${NAME}` in the values of an entry.

use std::env;
use std::path::{MAIN_SEPARATOR_STR, Path};

use tool_core::anyhow::{self, Context, bail};

use super::client::Client;

pub struct Variables<'a> {
    pub client: Client,
    pub workspace: &'a Path,
}

/// What becomes of `$NAME`, without braces.
#[derive(Clone, Copy)]
enum BareName {
    Kept,
    /// One that is not set may be meant for a shell, or be part of a password.
    ReplacedIfSet,
    Required,
}

impl Variables<'_> {
    pub fn expand(&self, text: &str) -> anyhow::Result<String> {
        match self.client {
            Client::GeminiCli => self.replace(text, BareName::ReplacedIfSet),
            _ => self.replace(text, BareName::Kept),
        }
    }

    /// For a value of `env` or `headers`.
    pub fn expand_pair(&self, text: &str) -> anyhow::Result<String> {
        match self.client {
            // Gemini CLI would find it in a `.env` file, or put in nothing.
            Client::GeminiCli => self.replace(text, BareName::Required),
            Client::Other => self.replace(text, BareName::ReplacedIfSet),
            _ => self.replace(text, BareName::Kept),
        }
    }

    /// What is put in is not read again.
    fn replace(&self, text: &str, bare: BareName) -> anyhow::Result<String> {
        if self.client == Client::ClaudeDesktop {
            return Ok(text.into());
        }
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('$') {
            let braced = after.strip_prefix('{').and_then(|inner| inner.split_once('}'));
            let braced = braced.filter(|(reference, _)| !self.is_for_a_shell(reference));
            let name = leading_name(after);
            let (value, remainder) = match (braced, bare, env::var(name)) {
                (Some((reference, remainder)), ..) => (self.value(reference)?, remainder),
                (None, BareName::ReplacedIfSet | BareName::Required, Ok(value)) => {
                    (value, &after[name.len()..])
                }
                // The name is not quoted, since it may be the end of a password.
                (None, BareName::Required, Err(_)) if name.starts_with(char::is_alphabetic) => {
                    bail!("a `$NAME` in its `env` or `headers` is not set; set that variable")
                }
                _ => ("$".into(), after),
            };
            expanded.extend([before, &value]);
            rest = remainder;
        }
        Ok(expanded + rest)
    }

    /// These clients pass on the likes of `${1:-a}` and `${file%.txt}`.
    fn is_for_a_shell(&self, reference: &str) -> bool {
        let name = reference.split(':').next().unwrap_or_default();
        matches!(self.client, Client::ClaudeCode | Client::GeminiCli)
            && (name != leading_name(name) || name.starts_with(|c: char| c.is_ascii_digit()))
    }

    fn value(&self, reference: &str) -> anyhow::Result<String> {
        let text = |path: &Path| path.display().to_string();
        match reference {
            "workspaceFolder" | "workspaceRoot" => return Ok(text(self.workspace)),
            "workspaceFolderBasename" => {
                return Ok(text(self.workspace.file_name().unwrap_or_default().as_ref()));
            }
            "userHome" => return Ok(text(&env::home_dir().context("there is no home folder")?)),
            "pathSeparator" | "/" => return Ok(MAIN_SEPARATOR_STR.into()),
            _ if reference.starts_with("input:") => {
                bail!(
                    "only VS Code can ask for `${{{reference}}}`; write `${{env:NAME}}` and set NAME"
                )
            }
            _ => {}
        }
        let reference = reference.strip_prefix("env:").unwrap_or(reference);
        match reference.split_once(":-") {
            Some((name, default)) => {
                Ok(env::var(name).ok().filter(|value| !value.is_empty()).unwrap_or(default.into()))
            }
            None => env::var(reference).ok().with_context(|| {
                format!("it needs the environment variable `{reference}`; set that")
            }),
        }
    }
}

fn leading_name(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default()
}
