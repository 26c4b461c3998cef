//! A client that talks to the fixture server over stdio.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

pub const OLD: &str = "2025-11-25";
pub const NEW: &str = "2026-07-28";
pub const PATIENCE: Duration = Duration::from_mins(1);

/// A request as a client of that revision writes it. The id comes last, as in the TypeScript SDK.
pub fn request(revision: &str, id: u32, method: &str, mut params: Value) -> Value {
    if revision == NEW {
        params["_meta"]["io.modelcontextprotocol/protocolVersion"] = NEW.into();
        params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
    }
    json!({"method": method, "params": params, "jsonrpc": "2.0", "id": id})
}

pub fn opening(revision: &str) -> Value {
    let client = json!({"name": "test", "version": "0"});
    let old = json!({"protocolVersion": OLD, "capabilities": {}, "clientInfo": client});
    match revision {
        OLD => request(OLD, 0, "initialize", old),
        _ => request(NEW, 0, "server/discover", json!({})),
    }
}

pub fn call(name: &str, arguments: Value) -> Value {
    let mut params = json!({"name": name});
    params["arguments"] = arguments;
    params
}

pub fn with_progress(mut params: Value) -> Value {
    params["_meta"]["progressToken"] = "p".into();
    params
}

pub fn cancellation(id: u32) -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}})
}

pub fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no text in {result}"))
}

pub struct Client {
    pub revision: &'static str,
    server: Child,
    input: Option<ChildStdin>,
    output: Receiver<String>,
}

impl Client {
    pub fn start(revision: &'static str) -> Self {
        let mut server = Command::new(env!("CARGO_BIN_EXE_mcp-fixture"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let (sender, output) = channel();
        thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { revision, input: server.stdin.take(), server, output }
    }

    pub fn connect(revision: &'static str) -> Self {
        let mut client = Self::start(revision);
        client.send(&opening(revision));
        assert!(client.receive()["result"].is_object());
        client
    }

    pub fn of_each_revision() -> [Self; 2] {
        [OLD, NEW].map(Self::connect)
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.input.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    pub fn send(&mut self, message: &Value) {
        self.write(format!("{message}\n"));
    }

    pub fn begin_call(&mut self, id: u32, params: Value) {
        self.send(&request(self.revision, id, "tools/call", params));
    }

    pub fn receive(&self) -> Value {
        serde_json::from_str(&self.output.recv_timeout(PATIENCE).unwrap()).unwrap()
    }

    /// The whole answer, which has to be the next message.
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(&request(self.revision, 1000, method, params));
        let answer = self.receive();
        assert_eq!(answer["id"], 1000, "{answer}");
        answer
    }

    pub fn result(&mut self, name: &str, arguments: Value) -> Value {
        self.ask("tools/call", call(name, arguments))["result"].take()
    }

    pub fn definition(&mut self, name: &str) -> Value {
        let list = self.ask("tools/list", json!({}));
        let tools = list["result"]["tools"].as_array().unwrap();
        tools.iter().find(|tool| tool["name"] == name).unwrap().clone()
    }

    /// Closes the input, sees the server exit with success, and returns its last messages.
    pub fn finish(mut self) -> Vec<Value> {
        self.input = None;
        let mut messages = Vec::new();
        loop {
            match self.output.recv_timeout(PATIENCE) {
                Ok(line) => messages.push(serde_json::from_str(&line).unwrap()),
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => panic!("the server did not exit"),
            }
        }
        assert!(self.server.wait().unwrap().success());
        messages
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
