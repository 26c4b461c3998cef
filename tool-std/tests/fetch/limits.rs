//! Servers that are too slow, send too much or never arrive.

use std::io::Write;
use std::thread;
use std::time::Duration;

use flate2::write::GzEncoder;
use flate2::{Compress, Compression, FlushCompress};
use serde_json::json;
use tool_core::{Context, ToolCall, ToolResult};

use crate::alone::{is_alone, peak_memory};
use crate::server::{Server, ok, redirect, response};
use crate::{Fetcher, allowing, assert_says, fetch};

const GZIP: &str = "Content-Type: text/plain\r\nContent-Encoding: gzip\r\n";

/// Sends `start` and then one byte a second, whatever the path.
fn dripping(start: &'static str) -> Server {
    Server::new(move |_, stream| {
        stream.write_all(start.as_bytes())?;
        loop {
            stream.write_all(b"x")?;
            thread::sleep(Duration::from_secs(1));
        }
    })
}

#[tokio::test]
async fn one_deadline_covers_the_head_the_body_and_robots_txt() {
    let check = async |start, robots| {
        let server = dripping(start);
        let builder = allowing(&server).fetch_timeout(Duration::from_millis(2500));
        let result = Fetcher::new(builder.respect_robots_txt(robots)).get(&server.url("/")).await;
        assert_says(&result, Some("timeout"), &["2.5 s"]);
    };
    let (in_head, in_body) = ("HTTP/1.1 200 OK\r\nName: ", "HTTP/1.1 200 OK\r\n\r\n");
    tokio::join!(check(in_head, false), check(in_body, false), check(in_body, true));
}

#[tokio::test]
async fn a_fetch_can_be_cancelled() {
    let (server, cx) = (dripping("HTTP/1.1 200 OK\r\n\r\n"), Context::new());
    let call = ToolCall::from_value("fetch_url", &json!({"url": server.url("/")}));
    let fetcher = Fetcher::new(allowing(&server));
    let (result, ()) = tokio::join!(fetcher.0.execute_with(&call, &cx), async {
        while server.seen().is_empty() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        cx.cancel();
    });
    assert_says(&result, Some("cancelled"), &[]);
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

async fn fetch_coded(coding: &str, body: &[u8]) -> ToolResult {
    let headers = format!("Content-Type: text/plain\r\nContent-Encoding: {coding}\r\n");
    let server = Server::of([("/", response("200 OK", &headers, body))]);
    Fetcher::new(allowing(&server).max_fetch_bytes(7)).get(&server.url("/")).await
}

#[tokio::test]
async fn gzip_is_undone_whole_under_any_of_its_names() {
    for (coding, body) in [
        ("gzip", gzip("one two")),
        ("GZIP", gzip("one two")),
        ("x-gzip", gzip("one two")),
        ("identity, gzip", gzip("one two")),
        ("gzip", [gzip("one"), gzip(""), gzip(" two")].concat()),
        ("gzip", [gzip("one two"), vec![0; 9]].concat()),
        ("gzip, gzip", gzip(gzip("one two"))),
        ("none", "one two".into()),
    ] {
        assert_eq!(fetch_coded(coding, &body).await.text(), "one two", "{coding}");
    }
    assert_eq!(fetch_coded("gzip", b"").await.text(), "[The response is empty.]");
}

#[tokio::test]
async fn a_body_that_cannot_be_unpacked_whole_is_refused() {
    let two = [gzip("one"), gzip(" two")].concat();
    for body in [&two[..two.len() - 4], &two[..12], b"plain"] {
        assert_says(
            &fetch_coded("gzip", body).await,
            Some("http_error"),
            &["gzip body is damaged"],
        );
    }
    assert_says(&fetch_coded("gzip", &two.repeat(2)).await, Some("too_large"), &["7 bytes"]);
    assert_says(&fetch_coded("BR", b"x").await, Some("not_text"), &["compressed with br"]);
}

#[tokio::test]
async fn a_gibibyte_of_gzip_is_refused_in_bounded_memory() {
    if !is_alone(&[]) {
        return;
    }
    // A block that is flushed in full stands alone, so it can be repeated.
    let mut mebibyte = Vec::with_capacity(1 << 20);
    let mut deflate = Compress::new(Compression::best(), false);
    deflate.compress_vec(&vec![b'a'; 1 << 20], &mut mebibyte, FlushCompress::Full).unwrap();
    let body = [&b"\x1F\x8B\x08\0\0\0\0\0\0\xFF"[..], &mebibyte.repeat(1024)].concat();
    let bomb = response("200 OK", GZIP, body);
    let server = Server::of([("/", bomb.clone()), ("/robots.txt", bomb)]);

    let before = peak_memory();
    assert_says(&fetch(&server, "/").await, Some("too_large"), &["10485760"]);
    assert!(peak_memory() - before < 64);
}

/// The processor time of this process, in hundredths of a second.
fn processor_time() -> u64 {
    let status = std::fs::read_to_string("/proc/self/stat").unwrap();
    let fields = status.rsplit_once(") ").unwrap().1.split(' ');
    fields.skip(11).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
}

#[test]
fn decompression_that_produces_nothing_ends_with_its_call() {
    if !is_alone(&[]) {
        return;
    }
    // These five bytes are four empty deflate blocks.
    let blocks = [&gzip("")[..10], &b"\x02\x08\x20\x80\0".repeat(2_000_000)].concat();
    for body in [gzip("").repeat(450_000), blocks] {
        let server = Server::of([("/", response("200 OK", GZIP, body))]);
        let fetcher = Fetcher::new(allowing(&server).fetch_timeout(Duration::from_millis(500)));
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let result = runtime.block_on(fetcher.get(&server.url("/")));
        let at_the_end = processor_time();
        // This waits for all blocking work.
        drop(runtime);
        assert!(processor_time() - at_the_end < 30, "after: {}", result.text());
    }
}

#[tokio::test]
async fn the_size_limit_is_exact_with_or_without_a_stated_length() {
    let server = Server::of([
        ("/fits", ok("text/plain", "12345")),
        ("/unstated", b"HTTP/1.1 200 OK\r\n\r\n123456".to_vec()),
        ("/announced", b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\n".to_vec()),
    ]);
    let fetcher = Fetcher::new(allowing(&server).max_fetch_bytes(5));
    assert_eq!(fetcher.get(&server.url("/fits")).await.text(), "12345");
    for path in ["/unstated", "/announced"] {
        assert_says(&fetcher.get(&server.url(path)).await, Some("too_large"), &["5 bytes"]);
    }
}

#[tokio::test]
async fn ten_redirects_are_followed_and_no_more() {
    let server = Server::new(|path, stream| match path[1..].parse::<u32>() {
        Ok(left @ 1..) => stream.write_all(&redirect(&(left - 1).to_string())),
        _ => stream.write_all(&ok("text/plain", "arrived")),
    });
    assert_says(&fetch(&server, "/10").await, None, &["arrived"]);
    assert_says(&fetch(&server, "/11").await, Some("http_error"), &["more than 10"]);
}
