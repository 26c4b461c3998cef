//! `${NAME}` in the values of an entry.

use std::env;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use tool_core::anyhow::{self, Context, bail};

pub struct Variables {
    workspace: PathBuf,
}

impl Variables {
    pub fn new(workspace: PathBuf) -> Self {
        Self { workspace }
    }

    /// `$NAME` stays, since in an argument it may be meant for a shell.
    pub fn expand(&self, text: &str) -> anyhow::Result<String> {
        self.replace(text, |_| None)
    }

    /// Also replaces `$NAME`, as Gemini CLI does. One that is not set may be part of a password.
    pub fn expand_with_bare_names(&self, text: &str) -> anyhow::Result<String> {
        self.replace(text, |name| env::var(name).ok())
    }

    /// What is put in is not read again.
    fn replace(&self, text: &str, bare: fn(&str) -> Option<String>) -> anyhow::Result<String> {
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('$') {
            let braced = after.strip_prefix('{').and_then(|inner| inner.split_once('}'));
            let name = after.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
            let name = name.unwrap_or_default();
            let (value, remainder) = match (braced, bare(name)) {
                (Some((reference, remainder)), _) => (self.value(reference)?, remainder),
                (None, Some(value)) => (value, &after[name.len()..]),
                (None, None) => ("$".into(), after),
            };
            expanded.extend([before, &value]);
            rest = remainder;
        }
        Ok(expanded + rest)
    }

    fn value(&self, reference: &str) -> anyhow::Result<String> {
        let text = |path: &Path| path.display().to_string();
        match reference {
            "workspaceFolder" | "workspaceRoot" => return Ok(text(&self.workspace)),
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
