//! Text, charsets, images, errors and pages.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::server::{Server, ok, response};
use crate::{Fetcher, allowing, assert_says, fetch, fetch_body};

#[tokio::test]
async fn text_comes_as_it_is() {
    let text = "{\"a\": \"<b>é</b>\"}\r\n";
    for kind in ["text/plain", "application/json", "application/octet-stream", "image/svg+xml", ""]
    {
        assert_eq!(fetch_body(kind, text).await.text(), text, "{kind}");
    }
    assert_eq!(fetch_body("text/plain", "").await.text(), "[The response is empty.]");
}

#[tokio::test]
async fn a_prompt_is_accepted_and_loses_none_of_the_page() {
    let text = "# Tea\n\nHot.\n\n# Cake\n\nSweet.";
    let server = Server::of([("/", ok("text/markdown", text))]);
    let arguments =
        json!({"url": server.url("/"), "prompt": "Sum up this page on tea. ".repeat(99)});
    assert_eq!(Fetcher::new(allowing(&server)).call(arguments).await.text(), text);
}

#[tokio::test]
async fn the_declared_charset_is_used() {
    let cases: [(&str, &[u8]); 15] = [
        (
            "application/xhtml+xml",
            b"<?xml version='1.0' encoding='UTF-8'?><meta charset='latin1'/>\xC3\xBC",
        ),
        ("application/xhtml+xml", b"<?xml version='1.0'?><meta charset='latin1'/>\xC3\xBC"),
        ("application/xhtml+xml", b"<meta charset='latin1'/>\xFC"),
        ("text/plain ; Charset = latin1 ;", b"\xFC"),
        ("text/html; charset=latin1, text/html", b"\xFC"),
        ("text/plain; charset='latin1'", b"\xFC"),
        ("application/xhtml+xml", b"<?xml version='1.0' encoding='latin1'?><p>\xFC</p>"),
        ("text/plain; charset=ISO-8859-1", b"\xFC"),
        ("Text/HTML;Charset=\"iso-8859-1\"", b"<p>\xFC"),
        ("text/html", b"<meta charset=latin1><p>\xFC"),
        ("text/html", b"<meta http-equiv=Content-Type content='text/html; charset=latin1'>\xFC"),
        ("text/html; charset=utf-8", b"<meta charset=latin1>\xC3\xBC"),
        ("text/html", b"<meta charset=utf-16>\xC3\xBC"),
        ("text/plain", b"\xFF\xFE\xFC\x00"),
        ("text/plain; charset=unheard-of", b"\xEF\xBB\xBF\xC3\xBC"),
    ];
    for (kind, body) in cases {
        assert_eq!(fetch_body(kind, body).await.text(), "ü", "{kind} {}", body.escape_ascii());
    }
    let feed = b"<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><rss>\xFC</rss>";
    assert_says(&fetch_body("application/rss+xml", feed).await, None, &["<rss>ü</rss>"]);
    for kind in ["text/plain", "application/csv"] {
        assert_says(&fetch_body(kind, b"\xFC").await, None, &["\u{FFFD}", "not valid UTF-8"]);
    }
}

#[tokio::test]
async fn a_meta_counts_however_late_it_comes_and_only_as_a_tag() {
    let decoys = "<!-- <meta charset=latin1> --><script>'<meta charset=latin1>'</script>";
    let head = format!("{decoys}<style>{}</style><meta charset=unheard-of>", " ".repeat(200_000));
    for (meta, body, expected) in [
        ("<meta charset=Shift_JIS>", &b"\x93\xFA\x96\x7B"[..], "日本"),
        ("<meta charset=iso-8859-15>", b"\xA45", "€5"),
        (
            "<p><META HTTP-EQUIV=content-type CONTENT='text/html; CHARSET=koi8-r'>",
            b"\xC4\xC1",
            "да",
        ),
    ] {
        let server =
            Server::of([("/", ok("text/html", [head.as_bytes(), meta.as_bytes(), body].concat()))]);
        assert_eq!(fetch(&server, "/").await.text(), expected);
        let raw = json!({"url": server.url("/"), "raw": true, "offset": 200_000});
        assert_says(&Fetcher::new(allowing(&server)).call(raw).await, None, &[expected]);
    }
}

#[tokio::test]
async fn the_wait_that_a_server_asks_for_is_passed_on() {
    let date = "Wed, 21 Oct 2026 07:28:00 GMT";
    for (path, status, wait, advice) in [
        ("/", "429 Too Many Requests", "120", "Try again in 120 s"),
        ("/", "429 Too Many Requests", date, date),
        ("/", "429 Too Many Requests", "", "Try again later"),
        ("/", "503 Service Unavailable", "5", "Try again in 5 s"),
        ("/robots.txt", "503 Service Unavailable", "5", "Try again in 5 s"),
    ] {
        let server =
            Server::of([(path, response(status, &format!("Retry-After: {wait}\r\n"), ""))]);
        assert_says(&fetch(&server, "/").await, Some("http_error"), &[status, advice]);
    }
}

#[tokio::test]
async fn other_binary_data_is_refused() {
    let cases: [(&str, &[u8]); 4] = [
        ("text/html", b"%PDF-1.7\n%\xE2\xE3\0"),
        ("application/pdf", b"%PDF-1.7"),
        ("image/tiff", b"II*\xFF"),
        ("text/plain", b"\x7FELF\0\0"),
    ];
    for (kind, body) in cases {
        assert_says(&fetch_body(kind, body).await, Some("not_text"), &[kind]);
    }
}

#[tokio::test]
async fn a_failure_names_its_cause() {
    let explained = response("403 Forbidden", "Content-Type: text/html\r\n", "<h1>Sign in</h1>");
    let server = Server::of([
        ("/explained", explained),
        ("/long", response("500 Internal Server Error", "", "x".repeat(200_000))),
        ("/cut", b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nshort".to_vec()),
        ("/garbage", b"\0\xFFnot http\r\n\r\n".to_vec()),
    ]);
    assert_says(&fetch(&server, "/missing").await, Some("http_error"), &["404"]);
    assert_says(&fetch(&server, "/explained").await, Some("http_error"), &["403", "# Sign in"]);
    assert!(fetch(&server, "/long").await.text().len() < 700);
    assert_says(&fetch(&server, "/cut").await, Some("http_error"), &["end of file"]);
    assert_says(&fetch(&server, "/garbage").await, Some("http_error"), &["invalid HTTP"]);
}

#[tokio::test]
async fn paging_gives_every_character_from_one_download() {
    for (letters, first_page) in [("aé€", 16_384), ("😀", 8192)] {
        let text = letters.repeat(70_000 / letters.chars().count());
        let server = Server::of([("/", ok("text/plain", &text))]);
        let fetcher = Fetcher::new(allowing(&server));
        let page = |offset: usize| fetcher.call(json!({"url": server.url("/"), "offset": offset}));

        let (mut whole, mut offsets) = (String::new(), vec![0]);
        loop {
            let result = page(offsets[offsets.len() - 1]).await;
            let (part, note) = result.text().split_once("\n\n[").unwrap();
            whole += part;
            let Some((_, next)) = note.split_once("offset=") else { break };
            offsets.push(next.trim_end_matches(".]").parse().unwrap());
        }
        assert!(whole == text);
        assert_eq!(offsets[..2], [0, first_page]);
        assert_says(&page(usize::MAX).await, Some("invalid_input"), &["characters"]);
        assert_eq!(server.seen(), ["/robots.txt", "/"]);
    }
}

#[tokio::test]
async fn a_first_page_is_fresh_and_leaves_other_agents_pages_alone() {
    let version = AtomicUsize::new(1);
    let server = Server::new(move |_, stream| {
        let version = version.fetch_add(1, Ordering::Relaxed);
        stream.write_all(&ok("text/plain", version.to_string().repeat(40_000)))
    });
    let toolbox = allowing(&server).respect_robots_txt(false).build().unwrap();
    let (one, other) = (Fetcher::of(&toolbox), Fetcher::of(&toolbox.for_agent()));
    for (fetcher, offset, start) in
        [(&one, 0, "1"), (&other, 0, "2"), (&one, 30_000, "1"), (&one, 0, "3"), (&one, 30_000, "3")]
    {
        let result = fetcher.call(json!({"url": server.url("/"), "offset": offset})).await;
        assert_eq!(&result.text()[..1], start);
    }
}
