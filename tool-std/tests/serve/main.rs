//! `tool-std serve`, as a process.
#![cfg(target_os = "linux")]

mod agents;
mod http;
mod mounted;
mod sizes;
mod stdio;

use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;

struct Server {
    process: Child,
    root: TempDir,
}

impl Server {
    fn start(arguments: &[&str], token: Option<&str>) -> Self {
        let root = TempDir::new().unwrap();
        let process = Command::new(env!("CARGO_BIN_EXE_tool-std"))
            .args(["--shell", "host", "serve"])
            .args(arguments)
            .current_dir(root.path())
            .env_remove("TOOL_STD_TOKEN")
            .envs(token.map(|token| ("TOOL_STD_TOKEN", token)))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        Self { process, root }
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    fn exit_status(&mut self) -> ExitStatus {
        eventually(|| self.process.try_wait().unwrap())
    }

    /// The process that [`sleeper`] started under this name, once it runs.
    fn sleeper(&self, name: &str) -> u32 {
        let read = || fs::read_to_string(self.root.path().join(name)).ok();
        eventually(|| read()?.strip_suffix('\n')?.parse().ok())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// A request of revision 2026-07-28, which needs no handshake.
fn request(id: u32, method: &str, mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn call(id: u32, name: &str, arguments: &Value) -> Value {
    request(id, "tools/call", json!({"name": name, "arguments": arguments}))
}

/// A call whose command has a long-lived child, and writes its own id to the file `name`.
fn sleeper(id: u32, name: &str, background: bool) -> Value {
    let command = format!("echo $$ > {name}; sleep 300 & wait");
    call(id, "run_shell_command", &json!({"command": command, "background": background}))
}

fn assert_ends(pid: u32) {
    let stat = Path::new("/proc").join(pid.to_string()).join("stat");
    eventually(|| fs::read_to_string(&stat).map_or(true, |it| it.contains(") Z ")).then_some(()));
}

fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    for _ in 0..6000 {
        if let Some(found) = look() {
            return found;
        }
        thread::sleep(Duration::from_millis(10));
    }
    panic!("it never happened");
}
