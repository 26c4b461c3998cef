//! `robots.txt`.

use std::io::Write;

use tool_core::ToolError;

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

#[tokio::test]
async fn rules_mean_what_rfc_9309_says() {
    let long = format!("User-agent: *\nDisallow: /{}$\nDisallow: /b", "*a".repeat(100_000));
    let all = |rules: &str| format!("User-agent: *\n{rules}");
    let cases: [(String, &[&str], &[&str]); 18] = [
        (all("Disallow: /~joe/"), &["/%7Ejoe/x", "/%7ejoe/", "/~joe/x"], &["/~joe"]),
        (all("Disallow: /%62%61%7A"), &["/baz"], &["/BAZ"]),
        (all("Disallow: /ツ\nDisallow: /%c3%a9"), &["/%E3%83%84", "/é"], &["/e"]),
        (all("Disallow: /a%2Fb\nDisallow: /100%"), &["/a%2fb", "/100%25"], &["/a/b"]),
        (all("Disallow: /a-%2A\nDisallow: /b-%24"), &["/a-*", "/b-$"], &["/a-x", "/b-"]),
        (all("Disallow: /x?to=https://a"), &["/x?to=https%3A%2F%2Fa"], &["/x"]),
        (all("Disallow: /*.gif$\nDisallow: /a$b"), &["/a.gif.gif", "/a$bc"], &["/a.gif?x", "/a"]),
        (
            all("Disallow: /a:b\nDisallow: /c?d='e'\nDisallow: /f?g=h"),
            &["/a%3Ab", "/c?d='e'"],
            &["/f?g%3Dh"],
        ),
        (all("Disallow: /\nDisallow:"), &["/", "/a"], &["/robots.txt"]),
        (
            all("Disallow: /a # no\nAllow: /a/b\nDisallow: /c\nAllow: /c"),
            &["/a/x"],
            &["/a/b", "/c"],
        ),
        (all("Crawl-delay: 5\nUser-agent: other\nDisallow: /a"), &["/a"], &["/b"]),
        (all("Sitemap: http://a.test/\n\nDisallow: /a"), &["/a"], &["/b"]),
        (all("Disallow:\nUser-agent: other\nDisallow: /"), &[], &["/a"]),
        (all("Disallow: /\nUser-agent: TOOL-STD"), &[], &["/a"]),
        ("Disallow: /a".into(), &[], &["/a"]),
        ("Disallow: /a\nUser-agent: *\nDisallow: /b".into(), &["/b"], &["/a"]),
        (
            "User-agent: tool-std/1\nDisallow: /a\nUser-agent: tool\nDisallow: /b\n\
             User-agent: tool-std\nDisallow: /c"
                .into(),
            &["/a", "/c"],
            &["/b"],
        ),
        (long, &["/b"], &["/aaa"]),
    ];
    for (rules, forbidden, allowed) in cases {
        let answer = ok("text/plain", &rules);
        let server = Server::new(move |_, stream| stream.write_all(&answer));
        let fetcher = Fetcher::new(allowing(&server));
        for path in forbidden.iter().chain(allowed) {
            let result = fetcher.get(&server.url(path)).await;
            let expected = forbidden.contains(path).then_some("robots_disallowed");
            assert_eq!(result.error().map(ToolError::code), expected, "{path} under {rules:.80}");
        }
    }
}
