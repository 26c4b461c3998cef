//! A stdio server of 2025-11-25 that writes plain JSON, so that it can do what no SDK allows.
//!
//! Its argument is a JSON array of further tool definitions. It lists two tools a page. With
//! `MODERN` set, it is of 2026-07-28.

use std::io::{Write, stdin, stdout};
use std::time::Duration;
use std::{env, fs, process, thread};

use tool_core::serde_json::{self, Value, json};

const TOOLS: [&str; 7] = ["reply", "refuse", "die", "hang", "grow", "ask", "inspect"];

struct Server {
    tools: Vec<Value>,
    received: Vec<Value>,
}

fn main() {
    let mut tools = TOOLS.map(definition).to_vec();
    tools.extend(
        env::args().skip(1).flat_map(|more| serde_json::from_str::<Vec<_>>(&more).unwrap()),
    );
    println!("A banner, which is no JSON");
    let mut server = Server { tools, received: Vec::new() };
    while let Some(message) = server.receive() {
        if let Some((id, (key, answer))) = message.get("id").zip(server.answer(&message)) {
            send(json!({"id": id, key: answer}));
        }
    }
}

fn definition(name: &str) -> Value {
    json!({"name": name, "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}})
}

fn discovery() -> Value {
    json!({
        "resultType": "complete",
        "supportedVersions": ["2026-07-28"],
        "capabilities": {"tools": {}},
        "ttlMs": 0,
        "cacheScope": "private",
    })
}

fn send(mut message: Value) {
    message["jsonrpc"] = "2.0".into();
    println!("{message}");
}

impl Server {
    fn receive(&mut self) -> Option<Value> {
        self.received.push(serde_json::from_str(&stdin().lines().next()?.ok()?).unwrap());
        self.received.last().cloned()
    }

    fn answer(&mut self, request: &Value) -> Option<(&'static str, Value)> {
        let params = &request["params"];
        let result = match request["method"].as_str()? {
            "server/discover" if env::var_os("DIE_AT_DISCOVERY").is_some() => process::exit(1),
            "server/discover" if env::var_os("MODERN").is_some() => {
                if env::var_os("SLOW_START").is_some() && self.received.len() == 1 {
                    // It is up only once the client has gone on to `initialize`.
                    let error = json!({"code": -32022, "message": "too late", "data": {"supported": ["2026-07-28"]}});
                    let handshake = self.receive()?;
                    send(json!({"id": request["id"], "result": discovery()}));
                    send(json!({"id": handshake["id"], "error": error}));
                    return None;
                }
                discovery()
            }
            "initialize" => json!({
                "protocolVersion": "2025-11-25",
                "capabilities": {"tools": {"listChanged": true}, "logging": {}},
                "serverInfo": {"name": "raw", "version": "1"},
            }),
            "tools/list" => {
                let start = params["cursor"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
                // Pages overlap by one tool.
                let page: Vec<_> = self.tools.iter().skip(start).take(2).collect();
                json!({"tools": page, "nextCursor": (page.len() == 2).then(|| (start + 1).to_string())})
            }
            "tools/call" if params["name"] == "refuse" => {
                return Some(("error", params["arguments"].clone()));
            }
            "tools/call" => self.call(params["name"].as_str()?, &params["arguments"])?,
            _ => return Some(("error", json!({"code": -32601, "message": "no such method"}))),
        };
        Some(("result", result))
    }

    fn call(&mut self, name: &str, arguments: &Value) -> Option<Value> {
        let data = match name {
            "print" => {
                // Each character stands for a byte, and `ID` for the id of this call.
                let id = self.received.last()?["id"].to_string();
                let text = arguments["text"].as_str()?.replace("ID", &id) + "\n";
                let bytes: Vec<u8> = text.chars().map(|c| c.try_into().unwrap()).collect();
                stdout().write_all(&bytes).unwrap();
                return None;
            }
            "reply" => return Some(arguments.clone()),
            "hang" => return None,
            "freeze" => loop {
                thread::park();
            },
            "work" => {
                // It reads nothing until the test removes the file.
                let path = arguments["file"].as_str()?;
                fs::write(path, "").unwrap();
                while fs::exists(path).unwrap() {
                    thread::sleep(Duration::from_millis(10));
                }
                json!("done")
            }
            "flood" => (0_u64..).find_map(|id| {
                send(json!({"id": id, "method": "ping"}));
                arguments["reads"]
                    .as_bool()?
                    .then(|| self.receive().is_none().then(|| json!({})))?
            })?,
            "report" => {
                let hanging = self.received.iter().find(|call| call["params"]["name"] == "hang")?;
                let token = &hanging["params"]["_meta"]["progressToken"];
                let params = json!({"progressToken": token, "progress": self.received.len()});
                send(json!({"method": "notifications/progress", "params": params}));
                json!({})
            }
            "die" => {
                let log = arguments["log"].as_str()?;
                fs::write(log, fs::read_to_string(log).unwrap_or_default() + "called\n").unwrap();
                eprintln!("out of cheese");
                process::exit(3)
            }
            "grow" => {
                self.tools.push(definition("grown"));
                send(json!({"method": "notifications/tools/list_changed"}));
                json!({})
            }
            "ask" => {
                let questions = arguments["questions"].as_array()?.iter().enumerate();
                let answers = questions.map(|(id, params)| {
                    send(json!({"id": id, "method": "elicitation/create", "params": params}));
                    let mut messages = std::iter::from_fn(|| self.receive());
                    messages.find_map(|message| {
                        message.get("result").filter(|_| message["id"] == id).cloned()
                    })
                });
                json!({"answers": answers.collect::<Vec<_>>()})
            }
            _ => json!({
                "name": name,
                "arguments": arguments,
                "received": self.received,
                "pid": process::id(),
                "environment": env::vars().map(|(name, _)| name).collect::<Vec<_>>(),
            }),
        };
        Some(json!({"content": [], "structuredContent": data}))
    }
}
