//! Results that clients pass on uncut.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::thread;

use serde_json::{Value, json};

use crate::{Server, call};

fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}

/// Gemini CLI's bound on characters, and opencode's on lines.
fn assert_fits(text: &str) {
    assert!(text.len() < 40_000, "{} bytes", text.len());
    assert!(text.lines().count() < 2000, "{} lines", text.lines().count());
}

#[test]
fn a_page_of_a_file_or_a_search_fits_with_its_footer() {
    let mut server = Server::start(&[], None);
    let root = server.root.path();
    fs::write(root.join("short"), ("hit\n".to_owned() + &"\n".repeat(20)).repeat(300)).unwrap();
    fs::write(root.join("wide"), ("x".repeat(99) + "\n").repeat(1000)).unwrap();
    for (name, arguments) in [
        ("read_file", json!({"path": "short"})),
        ("read_file", json!({"path": "wide"})),
        ("search_files", json!({"pattern": "hit", "context_lines": 10})),
    ] {
        let result = server.ask(&call(1, name, &arguments));
        assert_fits(text(&result));
        assert!(text(&result).lines().last().unwrap().contains("offset"), "{}", text(&result));
    }
}

#[test]
fn a_fetched_page_fits_with_its_footer() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap().to_string();
    let bodies = ["a\n".repeat(5000), "語".repeat(29_000)];
    thread::spawn(move || {
        for (body, connection) in bodies.iter().zip(listener.incoming()) {
            let mut connection = connection.unwrap();
            assert!(connection.read(&mut [0; 4096]).unwrap() > 0);
            let head =
                "HTTP/1.1 200 OK\r\nContent-Type: text/plain; charset=utf-8\r\nConnection: close";
            write!(connection, "{head}\r\n\r\n{body}").unwrap();
        }
    });
    let mut server = Server::start(&["--allow-host", &host, "--ignore-robots-txt"], None);
    for offset in [3600, 10_922] {
        let result = server.ask(&call(1, "fetch_url", &json!({"url": format!("http://{host}/")})));
        assert_fits(text(&result));
        assert!(text(&result).ends_with(&format!("offset={offset}.]")));
    }
}

#[test]
fn output_of_many_lines_keeps_its_end_and_its_data() {
    let mut server = Server::start(&["--results", "json"], None);
    for command in ["seq 3000", "seq 100000", "seq 3000; seq 3000 >&2"] {
        let result = server.ask(&call(1, "run_shell_command", &json!({"command": command})));
        assert_fits(text(&result));
        let (output, note) = text(&result).rsplit_once('\n').unwrap();
        assert!(output.contains("\n1\n2\n") && output.ends_with("000"));
        let file = note.split(" are in ").nth(1).unwrap().split(',').next().unwrap();
        assert!(fs::read_to_string(file).unwrap().contains("\n1500\n"));
    }
    let result = server.ask(&call(1, "run_shell_command", &json!({"command": "seq 3000"})));
    assert_eq!(result["structuredContent"]["stdout"].as_str().unwrap().lines().count(), 3000);
}

#[test]
fn flags_set_the_sizes() {
    let flags = ["--max-output-bytes=200000", "--max-lines=20000"];
    let mut server = Server::start(&flags, None);
    fs::write(server.root.path().join("long"), "0123456789\n".repeat(10_000)).unwrap();
    let page = server.ask(&call(1, "read_file", &json!({"path": "long"})));
    assert_eq!(text(&page).matches("0123456789").count(), 10_000);

    let mut server = Server::start(&["--max-page-bytes=6000", "--max-output-bytes=1024"], None);
    let output = server.ask(&call(2, "run_shell_command", &json!({"command": "seq 1000"})));
    assert!((1024..1300).contains(&text(&output).len()));
}
