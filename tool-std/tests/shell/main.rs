//! The shell tools, with real processes.
#![cfg(all(feature = "shell", target_os = "linux"))]

#[path = "../support/alone.rs"]
mod alone;
mod cleanup;
mod commands;
mod jobs;
mod output;
mod sandbox;
mod settings;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use tool_core::{Context, Registry, ToolCall, ToolError, ToolResult};
use tool_std::{ShellMode, Toolbox, ToolboxBuilder};

/// A toolbox on a fresh root.
struct Bench {
    tools: Registry,
    toolbox: Toolbox,
    root: Arc<TempDir>,
}

impl Bench {
    /// Confined where the kernel can, for tests that hold in any mode.
    fn new() -> Self {
        Self::with(|builder| builder)
    }

    fn with(settings: impl FnOnce(ToolboxBuilder) -> ToolboxBuilder) -> Self {
        let root = TempDir::new().unwrap();
        let builder = Toolbox::builder(root.path());
        let builder = if can_confine() { builder } else { builder.shell(ShellMode::Host) };
        Self::of(settings(builder).build().unwrap(), Arc::new(root))
    }

    fn of(toolbox: Toolbox, root: Arc<TempDir>) -> Self {
        let mut tools = Registry::new();
        tools.register_all(toolbox.all_tools()).unwrap();
        Self { tools, toolbox, root }
    }

    fn agent(&self) -> Self {
        Self::of(self.toolbox.for_agent(), Arc::clone(&self.root))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.toolbox.root().join(name)
    }

    async fn call(&self, name: &str, arguments: Value) -> ToolResult {
        self.tools.execute(&ToolCall::from_value(name, &arguments)).await
    }

    async fn run(&self, command: &str) -> ToolResult {
        self.run_with(command, &Context::new()).await
    }

    async fn run_with(&self, command: &str, cx: &Context) -> ToolResult {
        let call = ToolCall::from_value("run_shell_command", &json!({"command": command}));
        self.tools.execute_with(&call, cx).await
    }

    /// The stdout of a command that must succeed.
    async fn stdout(&self, command: &str) -> String {
        let result = self.run(command).await;
        assert!(!result.is_error(), "{command}: {}", result.text());
        result.data().unwrap()["stdout"].as_str().unwrap().to_owned()
    }

    async fn try_job(&self, command: &str) -> ToolResult {
        self.call("run_shell_command", json!({"command": command, "background": true})).await
    }

    async fn job(&self, command: &str) -> u64 {
        self.try_job(command).await.data().unwrap()["id"].as_u64().unwrap()
    }

    /// Waits for a command to write a process id to the file `name`.
    async fn pid(&self, name: &str) -> u32 {
        let read = || fs::read_to_string(self.path(name)).ok()?.strip_suffix('\n')?.parse().ok();
        eventually(|| read().is_some()).await;
        read().unwrap()
    }
}

/// The kernel's version of Landlock, found without the code under test.
fn has_landlock(abi: landlock::ABI) -> bool {
    use landlock::{Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr};
    let rules = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let rules = rules.handle_access(AccessFs::from_all(abi));
    let mut rules = rules.and_then(|rules| rules.handle_access(AccessNet::from_all(abi)));
    if abi >= landlock::ABI::V6 {
        rules = rules.and_then(|rules| rules.scope(landlock::Scope::from_all(abi)));
    }
    rules.is_ok()
}

fn can_confine() -> bool {
    has_landlock(landlock::ABI::V4)
}

fn is_running(pid: u32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

async fn eventually(mut holds: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if holds() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("the condition never held");
}

#[track_caller]
fn assert_says(result: &ToolResult, code: Option<&str>, words: &[&str]) {
    assert_eq!(result.error().map(ToolError::code), code, "{}", result.text());
    for word in words {
        assert!(result.text().contains(word), "no `{word}` in: {}", result.text());
    }
}
