mod connections;

use std::io::{BufRead, BufReader, Write, read_to_string};
use std::net::{TcpListener, TcpStream};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::{Server, assert_ends, call, sleeper};

const TOKEN: &str = "s3cret-of-this-test";
pub const SIGNED_IN: &str = "Host: localhost\r\nAuthorization: Bearer s3cret-of-this-test";

/// The server and its address. The token ends as it does when read from a file.
pub fn listening(arguments: &[&str]) -> (Server, String) {
    let arguments = [&["--http", "127.0.0.1:0"], arguments].concat();
    let mut server = Server::start(&arguments, Some(&format!("{TOKEN}\r\n")));
    let mut notes = BufReader::new(server.process.stderr.as_mut().unwrap()).lines();
    let address = notes.find_map(|line| {
        Some(line.ok()?.strip_prefix("Serving MCP at http://")?.strip_suffix("/mcp")?.to_owned())
    });
    (server, address.unwrap())
}

fn request_text(headers: &str, call: &Value) -> String {
    let (method, body) = (call["method"].as_str().unwrap(), call.to_string());
    let name = call["params"]["name"].as_str().unwrap_or_default();
    format!(
        "POST /mcp HTTP/1.1\r\n{headers}\r\n\
         Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n\
         MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: {method}\r\nMcp-Name: {name}\r\n\
         Content-Length: {}\r\n\r\n{body}",
        body.len()
    )
}

pub fn post(address: &str, headers: &str, call: &Value) -> TcpStream {
    let request = request_text(&format!("{headers}\r\nConnection: close"), call);
    let mut connection = TcpStream::connect(address).unwrap();
    connection.write_all(request.as_bytes()).unwrap();
    connection
}

/// Checks the status of a write, and that the file appears only where that is 200.
fn assert_statuses(arguments: &[&str], cases: &[(String, u16)]) {
    let (server, address) = listening(arguments);
    for (index, (headers, status)) in cases.iter().enumerate() {
        let path = index.to_string();
        let write = call(1, "write_file", &json!({"path": path, "content": ""}));
        let response = read_to_string(post(&address, headers, &write)).unwrap();
        assert!(response.starts_with(&format!("HTTP/1.1 {status} ")), "{headers}\n{response}");
        assert_eq!(response.contains("www-authenticate: Bearer"), *status == 401);
        assert_eq!(server.root.path().join(path).exists(), *status == 200, "{headers}");
    }
}

fn refusal(arguments: &[&str], token: Option<&str>) -> String {
    let mut server = Server::start(arguments, token);
    assert_eq!(server.exit_status().code(), Some(2));
    read_to_string(server.process.stderr.take().unwrap()).unwrap()
}

#[test]
fn it_does_not_start_without_a_usable_token() {
    for token in [None, Some(""), Some(" \n"), Some("two words"), Some("sécret")] {
        let message = refusal(&["--http", "127.0.0.1:0"], token);
        assert!(message.contains("TOOL_STD_TOKEN") && !message.contains("two words"), "{message}");
    }
}

#[test]
fn an_unusable_address_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    for address in [&taken.local_addr().unwrap().to_string(), "8080"] {
        let message = refusal(&["--http", address], Some(TOKEN));
        assert!(message.contains(&format!("cannot listen on `{address}`")), "{message}");
    }
}

#[test]
fn a_host_or_origin_that_could_never_match_is_refused() {
    for (flag, value) in [
        ("--http-host", "https://tools.example"),
        ("--http-host", "tools.example:port"),
        ("--http-host", "*.example"),
        ("--http-origin", "app.example"),
        ("--http-origin", "https://app.example/page"),
        ("--http-origin", "https://*.example"),
        ("--http-origin", "*"),
    ] {
        let message = refusal(&["--http", "127.0.0.1:0", flag, value], Some(TOKEN));
        assert!(message.contains(value) && message.contains("such as"), "{message}");
    }
}

#[test]
fn only_the_whole_token_is_let_in() {
    let with = |credentials: &str| format!("Host: localhost\r\nAuthorization: {credentials}");
    let cases = [
        ("Host: localhost".into(), 401),
        (with("Bearer"), 401),
        (with(TOKEN), 401),
        (with(&format!("Basic {TOKEN}")), 401),
        (with(&format!("Bearer {}", &TOKEN[..6])), 401),
        (with(&format!("Bearer {TOKEN}x")), 401),
        (with(&format!("Bearer {TOKEN}")), 200),
        (with(&format!("bearer {TOKEN}")), 200),
    ];
    assert_statuses(&[], &cases);
}

#[test]
fn the_token_does_not_excuse_a_foreign_host_or_origin() {
    let cases = [
        (SIGNED_IN.replace("localhost", "other.example"), 403),
        (SIGNED_IN.replace("localhost", "tools.example"), 200),
        (format!("{SIGNED_IN}\r\nOrigin: https://other.example"), 403),
        (format!("{SIGNED_IN}\r\nOrigin: https://app.example"), 200),
    ];
    let flags = ["--http-host", "tools.example", "--http-origin", "https://app.example"];
    assert_statuses(&flags, &cases);
}

#[test]
fn commands_do_not_inherit_the_token() {
    let (_server, address) = listening(&[]);
    let env = call(1, "run_shell_command", &json!({"command": "env"}));
    let response = read_to_string(post(&address, SIGNED_IN, &env)).unwrap();
    assert!(response.contains("PATH=") && !response.contains(TOKEN));
}

#[test]
fn a_disconnect_ends_its_command_and_a_signal_ends_the_rest() {
    let (mut server, address) = listening(&[]);
    let left = post(&address, SIGNED_IN, &sleeper(1, "left", false));
    let _stayed = post(&address, SIGNED_IN, &sleeper(2, "stayed", false));
    let pids = ["left", "stayed"].map(|name| server.sleeper(name));
    drop(left);
    assert_ends(pids[0]);
    server.signal(Signal::TERM);
    assert!(server.exit_status().success());
    assert_ends(pids[1]);
}
