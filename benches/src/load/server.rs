//! Starts `tool-std serve`, and sends it calls whose answers can be left unread.

use std::io::{BufRead, BufReader, Write, read_to_string};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::RwLock;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

const TOKEN: &str = "for-the-benchmark";
const OLD: &str = "2025-11-25";
const NEW: &str = "2026-07-28";
const PING: &str = r#"{"jsonrpc":"2.0","id":"ping","method":"ping"}"#;
const PONG: &str = r#""id":"ping","result""#;
const PING_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq)]
pub enum Transport {
    Stdio,
    Http,
    HttpSession,
}

impl Transport {
    pub fn name(self) -> &'static str {
        match self {
            Self::Stdio => "stdio",
            Self::Http => "HTTP",
            Self::HttpSession => "HTTP, in a session",
        }
    }
}

pub struct Server {
    pub process: Child,
    pub address: String,
    transport: Transport,
    output: BufReader<ChildStdout>,
    session: Option<String>,
    /// The longest that a ping has waited during a burst.
    pub ping_delay: Option<Duration>,
}

impl Server {
    /// Starts a server that may open 1,024 files.
    pub fn start(binary: &Path, root: &Path, transport: Transport, flags: &[&str]) -> Result<Self> {
        let mut command = Command::new("sh");
        command.args(["-c", "ulimit -n 1024 && exec \"$0\" serve \"$@\""]).arg(binary).args(flags);
        if transport != Transport::Stdio {
            command.args(["--http", "127.0.0.1:0"]).env("TOOL_STD_TOKEN", TOKEN);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.current_dir(root).spawn()?;
        let output = BufReader::new(process.stdout.take().context("no pipe")?);
        let address = String::new();
        let mut server =
            Self { process, address, transport, output, session: None, ping_delay: None };
        if transport == Transport::Stdio {
            writeln!(server.process.stdin.as_mut().context("no pipe")?, "{}", opening())?;
            server.output.read_line(&mut String::new())?;
        } else {
            let notes = BufReader::new(server.process.stderr.as_mut().context("no pipe")?);
            let address = notes.lines().map_while(Result::ok).find_map(|line| {
                Some(line.split_once("http://")?.1.strip_suffix("/mcp")?.to_owned())
            });
            server.address = address.context("the server did not listen")?;
        }
        if transport == Transport::HttpSession {
            server.session = Some(server.open_session()?.context("no session was opened")?);
        }
        Ok(server)
    }

    /// The id of a new session, unless it was refused.
    pub fn open_session(&self) -> Result<Option<String>> {
        let response = read_to_string(post(&self.address, "", &opening())?)?;
        Ok(response.lines().find_map(|line| line.strip_prefix("mcp-session-id: ")).map(Into::into))
    }

    /// Sends `count` calls, and reads no answer until `meanwhile` has returned.
    pub fn burst(
        &mut self,
        tool: &str,
        count: usize,
        arguments: impl Fn(usize) -> String + Sync,
        meanwhile: impl FnOnce(),
    ) -> Result<Vec<Answer>> {
        let meta = if self.transport == Transport::Http { modern_meta() } else { json!({}) };
        let call = &|index| call(index + 1, tool, &arguments(index), &meta);
        let (answers, ping_delay) = match self.transport {
            Transport::Stdio => self.burst_on_stdio(count, call, meanwhile)?,
            _ => self.burst_over_http(tool, count, call, meanwhile)?,
        };
        self.ping_delay = self.ping_delay.max(Some(ping_delay));
        Ok(answers)
    }

    /// One ping follows the calls. Its delay counts from when it is sent and the client is reading.
    fn burst_on_stdio(
        &mut self,
        count: usize,
        call: &(impl Fn(usize) -> String + Sync),
        meanwhile: impl FnOnce(),
    ) -> Result<(Vec<Answer>, Duration)> {
        let input = self.process.stdin.as_mut().context("no pipe")?;
        thread::scope(|scope| {
            let sending = scope.spawn(move || {
                (0..count).try_for_each(|index| input.write_all(call(index).as_bytes()))?;
                let sent = Instant::now();
                input.write_all(format!("{PING}\n").as_bytes()).map(|()| sent)
            });
            meanwhile();
            let (reading, mut answers, mut pong) = (Instant::now(), Vec::new(), None);
            for line in (&mut self.output).lines().take(count + 1) {
                match line? {
                    line if line.contains(PONG) => pong = Some(Instant::now()),
                    line => answers.push(Answer::of(&line)),
                }
            }
            let sent = sending.join().ok().context("a client panicked")??;
            Ok((answers, pong.context("the ping got no answer")? - sent.max(reading)))
        })
    }

    /// Each call has a connection of its own, and another client pings throughout.
    fn burst_over_http(
        &self,
        tool: &str,
        count: usize,
        call: &(impl Fn(usize) -> String + Sync),
        meanwhile: impl FnOnce(),
    ) -> Result<(Vec<Answer>, Duration)> {
        let headers = match &self.session {
            Some(id) => session_headers(id),
            None => format!(
                "MCP-Protocol-Version: {NEW}\r\nMcp-Method: tools/call\r\nMcp-Name: {tool}\r\n"
            ),
        };
        let other_client = session_headers(&self.open_session()?.context("no session was opened")?);
        let (gate, address) = (RwLock::new(()), &self.address);
        let exchange = &|index| {
            let connection = post(address, &headers, &call(index))?;
            drop(gate.read());
            read_to_string(connection).map(|response| Answer::of(&response))
        };
        thread::scope(|scope| {
            let closed = gate.write();
            let calls: Vec<_> =
                (0..count).map(|index| scope.spawn(move || exchange(index))).collect();
            let answers = scope.spawn(|| {
                let calls = calls.into_iter();
                calls.map(|call| Ok(call.join().ok().context("a client panicked")??)).collect()
            });
            let pinging = scope.spawn(move || {
                let mut longest = Duration::ZERO;
                loop {
                    longest = longest.max(ping(address, &other_client)?);
                    if answers.is_finished() {
                        let answers: Result<_> =
                            answers.join().ok().context("a client panicked")?;
                        return Ok((answers?, longest));
                    }
                    thread::sleep(PING_INTERVAL);
                }
            });
            meanwhile();
            drop(closed);
            pinging.join().ok().context("a client panicked")?
        })
    }

    pub fn call(&mut self, tool: &str, arguments: &str) -> Result<Answer> {
        Ok(self.burst(tool, 1, |_| arguments.to_owned(), || ())?[0])
    }

    /// Reads the standard output until the server closes it.
    pub fn read_to_end(&mut self) -> Result<String> {
        Ok(read_to_string(&mut self.output)?)
    }

    /// The most memory that the server has had, in MiB.
    pub fn peak_memory(&self) -> Result<f64> {
        crate::client::memory(self.process.id(), "VmHWM")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Done,
    Busy,
    Invalid,
    Failed,
}

impl Answer {
    fn of(response: &str) -> Self {
        if response.contains("the server is busy") {
            Self::Busy
        } else if response.contains("invalid_input: ") {
            Self::Invalid
        } else if response.contains("\"isError\":false") {
            Self::Done
        } else {
            Self::Failed
        }
    }
}

fn opening() -> String {
    let client = json!({"name": "bench", "version": "0"});
    let params = json!({"protocolVersion": OLD, "capabilities": {}, "clientInfo": client});
    json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params}).to_string()
}

fn session_headers(id: &str) -> String {
    format!("MCP-Protocol-Version: {OLD}\r\nMcp-Session-Id: {id}\r\n")
}

fn modern_meta() -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": NEW,
        "io.modelcontextprotocol/clientCapabilities": {},
    })
}

/// A request and its line end.
pub fn call(id: usize, tool: &str, arguments: &str, meta: &Value) -> String {
    let params = format!(r#"{{"name":"{tool}","arguments":{arguments},"_meta":{meta}}}"#);
    format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{params}}}"#) + "\n"
}

/// HTTP/1.0, so that the response is not chunked and ends with the connection.
fn post(address: &str, headers: &str, body: &str) -> std::io::Result<TcpStream> {
    let mut connection = TcpStream::connect(address)?;
    let head = format!(
        "POST /mcp HTTP/1.0\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n{headers}\
         Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n\
         Content-Length: {}\r\n\r\n",
        body.len()
    );
    connection.set_nodelay(true)?;
    connection.write_all(head.as_bytes())?;
    connection.write_all(body.as_bytes())?;
    Ok(connection)
}

fn ping(address: &str, headers: &str) -> Result<Duration> {
    let start = Instant::now();
    let response = read_to_string(post(address, headers, PING)?)?;
    ensure!(response.contains(PONG), "a ping got {response}");
    Ok(start.elapsed())
}
