//! An agent for each HTTP session.

use std::fs;
use std::io::{Write, read_to_string};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::http::{SIGNED_IN, listening, post};
use crate::{assert_ends, call, sleeper};

/// A client of 2025-11-25.
struct Session<'a> {
    address: &'a str,
    header: String,
}

impl<'a> Session<'a> {
    fn open(address: &'a str) -> Self {
        let client = json!({"name": "test", "version": "0"});
        let params =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        let response = Self { address, header: String::new() }.send("POST", "initialize", &params);
        let header = response.lines().find(|line| line.starts_with("mcp-session-id")).unwrap();
        Self { address, header: format!("{header}\r\n") }
    }

    fn send(&self, verb: &str, method: &str, params: &Value) -> String {
        let body =
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
        let request = format!(
            "{verb} /mcp HTTP/1.1\r\n{SIGNED_IN}\r\n{}Connection: close\r\n\
             Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n\
             Content-Length: {}\r\n\r\n{body}",
            self.header,
            body.len()
        );
        let mut connection = TcpStream::connect(self.address).unwrap();
        connection.write_all(request.as_bytes()).unwrap();
        read_to_string(connection).unwrap()
    }

    fn call(&self, name: &str, arguments: &Value) -> String {
        self.send("POST", "tools/call", &json!({"name": name, "arguments": arguments}))
    }
}

/// A call by a client without a session.
fn call_as(program: Option<&str>, address: &str, name: &str, arguments: &Value) -> String {
    let mut request = call(1, name, arguments);
    if let Some(program) = program {
        request["params"]["_meta"]["io.modelcontextprotocol/clientInfo"] =
            json!({"name": program, "version": "0"});
    }
    read_to_string(post(address, SIGNED_IN, &request)).unwrap()
}

#[test]
fn one_sessions_read_lets_another_write_only_if_they_share_an_agent() {
    for (flags, is_shared) in [
        (&[][..], false),
        (&["--agent-per-session"], false),
        (&["--agent-per-session=false"], true),
    ] {
        let (server, address) = listening(flags);
        fs::write(server.root.path().join("a"), "one").unwrap();
        let [reader, other] = [(); 2].map(|()| Session::open(&address));
        reader.call("read_file", &json!({"path": "a"}));
        let response = other.call("write_file", &json!({"path": "a", "content": "two"}));
        assert_eq!(response.contains("not_read: "), !is_shared, "{response}");
        reader.call("write_file", &json!({"path": "a", "content": "three"}));
        assert_eq!(fs::read_to_string(server.root.path().join("a")).unwrap(), "three");
    }
}

#[test]
fn clients_without_a_session_are_an_agent_for_each_program() {
    let (server, address) = listening(&[]);
    let stateless = |program, name, arguments| call_as(program, &address, name, arguments);
    let (read, write) = (json!({"path": "a"}), json!({"path": "a", "content": "new"}));
    let file = server.root.path().join("a");
    fs::write(&file, "old").unwrap();
    Session::open(&address).call("read_file", &read);
    for program in [Some("test"), Some("other"), None] {
        fs::write(&file, "old").unwrap();
        assert!(stateless(program, "write_file", &write).contains("not_read: "));
        stateless(program, "read_file", &read);
        assert!(Session::open(&address).call("write_file", &write).contains("not_read: "));
        stateless(program, "write_file", &write);
        assert_eq!(fs::read_to_string(&file).unwrap(), "new");
    }
}

#[test]
fn past_64_programs_the_longest_idle_agent_ends_and_none_is_shared() {
    let (server, address) = listening(&[]);
    fs::write(server.root.path().join("a"), "old").unwrap();
    let call = |number: u32, name, arguments| {
        call_as(Some(&format!("{number:0300}")), &address, name, &arguments)
    };
    let write = |number| call(number, "write_file", json!({"path": "a", "content": "new"}));
    for number in (0..64).chain([0, 64]) {
        call(number, "read_file", json!({"path": "a"}));
    }
    assert!(write(65).contains("not_read: "));
    assert!(write(1).contains("not_read: "));
    assert!(write(0).contains("Replaced a"));
    assert!(write(64).contains("stale_read: "));
}

#[test]
fn a_job_belongs_to_its_session_and_ends_with_it() {
    let (server, address) = listening(&[]);
    let [owner, other] = [(); 2].map(|()| Session::open(&address));
    owner.call("run_shell_command", &sleeper(1, "job", true)["params"]["arguments"]);
    let pid = server.sleeper("job");
    assert!(owner.call("shell_job", &json!({"id": 1})).contains("Still running"));
    assert!(!other.call("shell_job", &json!({"id": 1})).contains("Still running"));
    owner.send("DELETE", "", &json!({}));
    assert_ends(pid);
}

#[test]
fn an_agent_has_only_the_tools_that_are_offered() {
    let (server, address) = listening(&["--read-only"]);
    let response = Session::open(&address).call("write_file", &json!({"path": "a", "content": ""}));
    assert!(response.contains("-32602") && !server.root.path().join("a").exists());
}
