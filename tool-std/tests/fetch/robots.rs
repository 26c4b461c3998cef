//! `robots.txt`.

use crate::server::{Server, ok, redirect, response};
use crate::{Fetcher, allowing, assert_says, fetch};

fn site(robots: Vec<u8>) -> Server {
    Server::of([
        ("/robots.txt", robots),
        ("/rules", ok("text/plain", "User-agent: *\nDisallow: /private")),
        ("/open", ok("text/plain", "open")),
        ("/private", ok("text/plain", "private")),
        ("/detour", redirect("/private")),
    ])
}

#[tokio::test]
async fn rules_hold_at_every_redirect_and_are_downloaded_once() {
    let server = site(redirect("/rules"));
    let fetcher = Fetcher::new(allowing(&server));
    assert_eq!(fetcher.get(&server.url("/open")).await.text(), "open");
    for path in ["/private", "/detour"] {
        assert_says(
            &fetcher.get(&server.url(path)).await,
            Some("robots_disallowed"),
            &["/private"],
        );
    }
    assert_eq!(server.seen(), ["/robots.txt", "/rules", "/open", "/detour"]);
}

#[tokio::test]
async fn rules_hold_however_the_file_was_saved() {
    let many = format!("User-agent: *\n{}Disallow: /private", "Disallow: /*.a$\n".repeat(20_000));
    for rules in [
        &b"\xEF\xBB\xBFuser-agent: other\r\nDisallow: /\r\n\r\nUser-Agent: *\r\nDisallow: /private\r\n"[..],
        b"# caf\xE9\rUser-agent: *\rDisallow: /priv*",
        b"User-agent: *\nDisallow: /\n\nUser-agent: tool-std\nDisallow: /private$",
        many.as_bytes(),
    ] {
        let server = site(ok("text/plain", rules));
        assert_eq!(fetch(&server, "/open").await.text(), "open");
        assert_says(&fetch(&server, "/private").await, Some("robots_disallowed"), &[]);
    }
}

#[tokio::test]
async fn a_missing_file_allows_all_and_a_failing_one_nothing() {
    for robots in
        [response("403 Forbidden", "", ""), ok("text/html", "<p>Hi"), redirect("/robots.txt")]
    {
        assert_eq!(fetch(&site(robots), "/private").await.text(), "private");
    }
    let server = site(response("503 Service Unavailable", "", ""));
    assert_says(&fetch(&server, "/open").await, Some("http_error"), &["robots.txt", "503"]);
}

#[tokio::test]
async fn the_host_can_turn_it_off() {
    let server = site(redirect("/rules"));
    let fetcher = Fetcher::new(allowing(&server).respect_robots_txt(false));
    assert_eq!(fetcher.get(&server.url("/private")).await.text(), "private");
    assert_eq!(server.seen(), ["/private"]);
}
