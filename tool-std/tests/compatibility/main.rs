//! What programs written against the release (commit 92d22d1) rely on, beyond the Rust API.
//!
//! Additions pass these tests. If one fails, fix the change and leave the test as it is.
#![cfg(all(feature = "cli", unix))]

mod calls;
mod definitions;
mod flags;
#[path = "../support/skip.rs"]
mod skip;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread;

/// Starts a loopback server with a `robots.txt`, which refuses all else. Returns `HOST:PORT`.
fn refusing_server() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let mut request = BufReader::new(&stream);
            let lines = request.by_ref().lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
            let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
            request.read_exact(&mut body).unwrap();
            let (status, body) = if head[0].starts_with("GET /robots.txt") {
                ("200 OK", "User-agent: *\nDisallow: /private\n")
            } else {
                ("403 Forbidden", "refused by the test")
            };
            let headers = format!("Connection: close\r\nContent-Length: {}", body.len());
            write!(&stream, "HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}").unwrap();
        }
    });
    address
}
