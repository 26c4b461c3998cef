//! The least MCP client that will do, so that it adds little to what it measures.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

pub struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
    requests: u64,
}

impl Client {
    /// Starts a server, and returns once it has listed its tools.
    pub fn start(command: &mut Command) -> Result<Self> {
        let mut server =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let replies = BufReader::with_capacity(1 << 16, server.stdout.take().context("no pipe")?);
        let mut client = Self { server, replies, requests: 0 };
        let info = json!({"name": "bench", "version": "0"});
        client.request(
            "initialize",
            &json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info}),
        )?;
        client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        ensure!(
            client.request("tools/list", &json!({}))?["tools"].is_array(),
            "no tools were listed"
        );
        Ok(client)
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        Ok(self
            .server
            .stdin
            .as_mut()
            .context("no pipe")?
            .write_all(format!("{message}\n").as_bytes())?)
    }

    fn ask(&mut self, method: &str, params: &Value) -> Result<()> {
        self.requests += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params}),
        )
    }

    fn next_result(&mut self) -> Result<Value> {
        let mut line = String::new();
        self.replies.read_line(&mut line)?;
        let mut reply: Value = serde_json::from_str(&line)?;
        Ok(reply.get_mut("result").with_context(|| format!("the server said {line}"))?.take())
    }

    fn request(&mut self, method: &str, params: &Value) -> Result<Value> {
        self.ask(method, params)?;
        self.next_result()
    }

    /// Calls a tool, which must fail or succeed as `fails` says.
    pub fn call(&mut self, name: &str, arguments: &Value, fails: bool) -> Result<Value> {
        let result = self.request("tools/call", &json!({"name": name, "arguments": arguments}))?;
        ensure!((result["isError"] == true) == fails, "{name} gave {result}");
        Ok(result)
    }

    /// Makes a call that must succeed `times` times, with `at_once` of them under way.
    pub fn repeat(
        &mut self,
        name: &str,
        arguments: &Value,
        times: u32,
        at_once: u32,
    ) -> Result<()> {
        let params = json!({"name": name, "arguments": arguments});
        for step in 0..times + at_once {
            if step >= at_once {
                let result = self.next_result()?;
                ensure!(result["isError"] != true, "{name} gave {result}");
            }
            if step < times {
                self.ask("tools/call", &params)?;
            }
        }
        Ok(())
    }

    pub fn memory(&self, figure: &str) -> Result<f64> {
        memory(self.server.id(), figure)
    }
}

/// A figure of a process from proc(5), such as `VmRSS`, in MiB.
pub fn memory(process: u32, figure: &str) -> Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status"))?;
    let line =
        status.lines().find_map(|line| line.strip_prefix(figure)).context("no such figure")?;
    Ok(line.trim_matches(|c: char| !c.is_ascii_digit()).parse::<f64>()? / 1024.0)
}

impl Drop for Client {
    fn drop(&mut self) {
        // Waiting closes the server's input, which ends it.
        let _ = self.server.wait();
    }
}
