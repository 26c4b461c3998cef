//! The shell tools, with real processes.
#![cfg(all(feature = "shell", target_os = "linux"))]

#[path = "../support/alone.rs"]
mod alone;
mod checkouts;
mod cleanup;
mod commands;
#[cfg(feature = "fetch")]
mod domains;
mod everyday;
#[cfg(feature = "fs")]
mod file_tools;
mod home;
mod jobs;
mod namespaces;
mod output;
mod protected;
mod reads;
mod sandbox;
mod settings;
#[path = "../support/skip.rs"]
mod skip;
mod terminal;
#[path = "../support/user.rs"]
mod user;

use std::fs;
use std::path::PathBuf;
use std::process::Command;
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

    /// On a system that forbids namespaces.
    fn without_namespaces() -> Self {
        without_namespaces(Self::new)
    }

    /// One for each way in which a command's processes are held.
    fn of_each_kind() -> [Self; 2] {
        [Self::new(), Self::without_namespaces()]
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

    /// Waits for a command to [`record`] a process in the file `name`.
    async fn pid(&self, name: &str) -> Pid {
        eventually(|| self.recorded(name).is_some()).await;
        self.recorded(name).unwrap()
    }

    fn recorded(&self, name: &str) -> Option<Pid> {
        let line = fs::read_to_string(self.path(name)).ok()?;
        let (id, namespace) = line.strip_suffix("]\n")?.split_once(" pid:[")?;
        Some(Pid { id: id.parse().ok()?, namespace: namespace.parse().ok()? })
    }

    /// Waits for `until` in a job's output, and returns that output.
    async fn expect(&self, id: u64, input: &str, until: &str) -> String {
        let arguments = json!({"id": id, "input": input, "until": until, "wait_secs": 60});
        let result = self.call("shell_job", arguments).await;
        let data = result.data().unwrap_or_default();
        assert_eq!(data["matched"], true, "no `{until}` in: {}", result.text());
        data["stdout"].as_str().unwrap().to_owned()
    }

    /// Waits for a job to end.
    async fn finish(&self, id: u64) -> ToolResult {
        self.call("shell_job", json!({"id": id, "wait_secs": 60})).await
    }

    fn description(&self) -> String {
        self.toolbox.tools(["run_shell_command"]).unwrap()[0].description().to_owned()
    }
}

/// A process as a command knows it.
#[derive(Clone, Copy)]
struct Pid {
    id: u32,
    namespace: u64,
}

/// A command that writes the process `id`, such as `$!`, to the file `name`.
fn record(id: &str, name: &str) -> String {
    format!("echo {id} $(readlink /proc/self/ns/pid) > {name}")
}

/// Runs `work` on a thread for which the kernel refuses to make namespaces.
fn without_namespaces<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    use seccompiler::{
        BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
        SeccompRule,
    };
    let flag = libc::CLONE_NEWPID.cast_unsigned().into();
    let has_flag =
        SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::MaskedEq(flag), flag);
    let filter = SeccompFilter::new(
        [(libc::SYS_clone, vec![SeccompRule::new(vec![has_flag.unwrap()]).unwrap()])].into(),
        SeccompAction::Allow,
        SeccompAction::Errno(libc::EPERM.cast_unsigned()),
        std::env::consts::ARCH.try_into().unwrap(),
    );
    let filtered = || {
        seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();
        work()
    };
    std::thread::scope(|scope| scope.spawn(filtered).join().unwrap())
}

/// Whether the sandbox can have namespaces here, found without the code under test.
fn has_namespaces() -> bool {
    skip::requires("user namespaces", succeeds("unshare -Urnpf --mount-proc true"))
}

/// Whether a program that the tests can do without is installed.
fn has(program: &str) -> bool {
    skip::requires(program, succeeds(&format!("command -v {program}")))
}

fn succeeds(command: &str) -> bool {
    Command::new("bash").args(["-c", command]).output().unwrap().status.success()
}

/// The kernel's version of Landlock, found without the code under test.
fn has_landlock(abi: landlock::ABI) -> bool {
    use landlock::{Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr};
    let rules = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let mut rules = rules.handle_access(AccessFs::from_all(abi));
    if abi >= landlock::ABI::V4 {
        rules = rules.and_then(|rules| rules.handle_access(AccessNet::from_all(abi)));
    }
    if abi >= landlock::ABI::V6 {
        rules = rules.and_then(|rules| rules.scope(landlock::Scope::from_all(abi)));
    }
    rules.is_ok()
}

fn can_confine() -> bool {
    has_landlock(landlock::ABI::V1)
}

/// As [`can_confine`], for a test that checks less or nothing without the sandbox.
fn has_sandbox() -> bool {
    skip::requires("Landlock", can_confine())
}

fn is_running(pid: Pid) -> bool {
    host_id(pid).is_some()
}

/// The id that this process knows a running process by.
fn host_id(pid: Pid) -> Option<i32> {
    fs::read_dir("/proc").unwrap().flatten().find_map(|entry| {
        let namespace = fs::read_link(entry.path().join("ns/pid")).ok()?;
        if namespace.to_str()? != format!("pid:[{}]", pid.namespace) {
            return None;
        }
        let status = fs::read_to_string(entry.path().join("status")).ok()?;
        let ids = status.lines().find(|line| line.starts_with("NSpid:"))?;
        let is_it = ids.ends_with(&format!("\t{}", pid.id)) && !status.contains("State:\tZ");
        entry.file_name().to_str()?.parse().ok().filter(|_| is_it)
    })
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
