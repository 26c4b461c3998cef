//! Runs the command in a temporary root.

use std::fs;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::provider::Provider;

pub const KEY: &str = "sk-not-a-real-key";
pub const PROMPT: &str = "Write hello.txt with 'hello world'";

pub struct Exec {
    pub command: Command,
    pub root: TempDir,
}

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Exec {
    pub fn new(provider: &Provider, format: &str, flags: &[&str]) -> Self {
        Self::at(&provider.url, format, flags)
    }

    pub fn at(base_url: &str, format: &str, flags: &[&str]) -> Self {
        let variable = match format.split('-').next() {
            Some("anthropic") => "ANTHROPIC_API_KEY",
            Some("openai") => "OPENAI_API_KEY",
            _ => "GEMINI_API_KEY",
        };
        let mut exec = Self::bare(
            base_url,
            &[&["-p", PROMPT, "--model", "m", "--format", format], flags].concat(),
        );
        exec.command.env(variable, KEY);
        exec
    }

    /// Without a key, a prompt, a model or a format.
    pub fn bare(base_url: &str, flags: &[&str]) -> Self {
        let (root, mut command) =
            (TempDir::new().unwrap(), Command::new(env!("CARGO_BIN_EXE_tool-std")));
        command.env_clear().stdin(Stdio::null()).arg("--root").arg(root.path());
        command.args(["--shell", "off", "exec", "--base-url", base_url]).args(flags);
        Self { command, root }
    }

    /// Also checks that the key was not shown.
    pub fn run(&mut self) -> Outcome {
        let output = self.command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        assert!(!format!("{stdout}{stderr}").contains(&KEY[..8]), "{stdout}{stderr}");
        Outcome { code: output.status.code(), stdout, stderr }
    }

    pub fn hello(&self) -> Option<String> {
        fs::read_to_string(self.root.path().join("hello.txt")).ok()
    }
}

impl Outcome {
    #[track_caller]
    pub fn assert(&self, code: i32, notes: &[&str]) {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        for note in notes {
            assert!(self.stderr.contains(note), "no `{note}` in: {}", self.stderr);
        }
    }
}
