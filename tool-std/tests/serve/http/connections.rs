//! Connections that are idle, too many, or not read from.

use std::fs;
use std::io::Read;
use std::time::Duration;

use rustix::process::{Pid, Resource, Rlimit, prlimit};

use super::*;
use crate::eventually;

fn assert_closes(mut connection: TcpStream) -> String {
    connection.set_read_timeout(Some(Duration::from_mins(1))).unwrap();
    let mut said = String::new();
    connection.read_to_string(&mut said).unwrap();
    said
}

fn descriptors(server: &Server) -> usize {
    fs::read_dir(format!("/proc/{}/fd", server.process.id())).unwrap().count()
}

#[test]
fn a_silent_a_half_sent_and_an_idle_connection_are_closed() {
    let (_server, address) = listening(&["--http-timeout", "1"]);
    let sent =
        ["", "POST /mcp HTTP/1.1\r\nHo", &format!("GET /other HTTP/1.1\r\n{SIGNED_IN}\r\n\r\n")];
    let connections = sent.map(|text| {
        let mut connection = TcpStream::connect(&address).unwrap();
        connection.write_all(text.as_bytes()).unwrap();
        connection
    });
    let [_, _, answer] = connections.map(assert_closes);
    assert!(answer.starts_with("HTTP/1.1 404 "), "{answer}");
}

#[test]
fn a_call_may_take_longer_than_the_timeout() {
    let (_server, address) = listening(&["--http-timeout", "1"]);
    let slow = call(1, "run_shell_command", &json!({"command": "sleep 2; echo woke"}));
    assert!(assert_closes(post(&address, SIGNED_IN, &slow)).contains("woke"));
}

#[test]
fn a_request_without_the_token_ends_its_connection() {
    let (_server, address) = listening(&["--http-timeout", "600"]);
    let mut connection = TcpStream::connect(&address).unwrap();
    connection.write_all(b"GET /mcp HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    assert!(assert_closes(connection).starts_with("HTTP/1.1 401 "));
}

#[test]
fn a_client_that_stops_reading_is_cut_off() {
    let (server, address) = listening(&["--http-timeout", "1"]);
    fs::write(server.root.path().join("a.txt"), format!("{}\n", "x".repeat(99)).repeat(400))
        .unwrap();
    let (before, read) = (descriptors(&server), call(1, "read_file", &json!({"path": "a.txt"})));
    let mut connection = TcpStream::connect(&address).unwrap();
    connection.set_write_timeout(Some(Duration::from_mins(1))).unwrap();
    // The answers fill the sockets' buffers, and then the requests do.
    let request = request_text(SIGNED_IN, &read);
    let error = eventually(|| connection.write_all(request.repeat(1000).as_bytes()).err());
    assert_ne!(error.kind(), std::io::ErrorKind::WouldBlock);
    eventually(|| (descriptors(&server) <= before).then_some(()));
}

#[test]
fn more_idle_sockets_than_descriptors_leave_room_for_a_client_and_its_tools() {
    let (server, address) = listening(&["--http-timeout", "600"]);
    let limit = Rlimit { current: Some(64), maximum: Some(64) };
    prlimit(Some(Pid::from_child(&server.process)), Resource::Nofile, limit).unwrap();
    let _idle: Vec<_> = (0..100).map(|_| TcpStream::connect(&address).unwrap()).collect();
    let write = call(1, "write_file", &json!({"path": "a.txt", "content": "written"}));
    assert!(assert_closes(post(&address, SIGNED_IN, &write)).starts_with("HTTP/1.1 200 "));
    assert_eq!(fs::read_to_string(server.root.path().join("a.txt")).unwrap(), "written");
}

#[test]
fn streams_of_notifications_leave_connections_for_calls() {
    let (server, address) = listening(&["--http-timeout", "600"]);
    let limit = Rlimit { current: Some(64), maximum: Some(64) };
    prlimit(Some(Pid::from_child(&server.process)), Resource::Nofile, limit).unwrap();
    let meta = call(1, "", &json!({}))["params"]["_meta"].take();
    let params = json!({"notifications": {"toolsListChanged": true}, "_meta": meta});
    let listen =
        json!({"jsonrpc": "2.0", "id": 1, "method": "subscriptions/listen", "params": params});
    let open_stream = || {
        let (mut connection, mut status) = (post(&address, SIGNED_IN, &listen), [0; 12]);
        connection.set_read_timeout(Some(Duration::from_mins(1))).unwrap();
        connection.read_exact(&mut status).unwrap();
        assert!(status.ends_with(b"200") || status.ends_with(b"503"));
        status.ends_with(b"200").then_some(connection)
    };
    let streams: Vec<_> = (0..40).filter_map(|_| open_stream()).collect();
    assert_eq!(streams.len(), 16);
    let write = call(1, "write_file", &json!({"path": "a.txt", "content": ""}));
    assert!(assert_closes(post(&address, SIGNED_IN, &write)).starts_with("HTTP/1.1 200 "));
    drop(streams);
    eventually(open_stream);
}
