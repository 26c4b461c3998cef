//! Which servers are reached.

use std::io::Write;

use tool_std::Toolbox;

use crate::alone::is_alone;
use crate::server::{Server, ok, redirect};
use crate::{Fetcher, allowing, assert_says, fetch};

fn hello() -> Server {
    Server::of([("/", ok("text/plain", "hello"))])
}

#[tokio::test]
async fn loopback_is_blocked_however_it_is_spelt() {
    let (server, fetcher) = (hello(), Fetcher::new(Toolbox::builder(".")));
    for host in [
        "127.0.0.1",
        "localhost",
        "127.1",
        "2130706433",
        "0x7f.0.0.1",
        "[::ffff:127.0.0.1]",
        "a:b@127.0.0.1",
    ] {
        let result = fetcher.get(&format!("http://{host}:{}/", server.port)).await;
        assert_says(&result, Some("blocked_address"), &["--allow-host"]);
    }
    assert!(server.seen().is_empty());
}

#[tokio::test]
async fn a_host_is_allowed_by_name_or_address_with_or_without_its_port() {
    let server = hello();
    let by_name = format!("localhost:{}", server.port);
    for allowed in ["localhost", &by_name, "127.0.0.1", &server.host()] {
        let fetcher = Fetcher::new(Toolbox::builder(".").allow_host(allowed));
        assert_eq!(fetcher.get(&format!("http://{by_name}/")).await.text(), "hello", "{allowed}");
    }
}

#[tokio::test]
async fn a_redirect_to_a_server_that_is_not_allowed_makes_no_connection() {
    let second = hello();
    let by_name = format!("http://localhost:{}/", second.port);
    for (path, location) in
        [("/", second.url("/")), ("/", by_name), ("/robots.txt", second.url("/"))]
    {
        let first = Server::of([(path, redirect(&location))]);
        assert_says(
            &fetch(&first, "/").await,
            Some("blocked_address"),
            &[&second.port.to_string()],
        );
    }
    assert!(second.seen().is_empty());

    let first = Server::of([("/", redirect(&second.url("/")))]);
    let both = Fetcher::new(allowing(&first).allow_host(second.host()));
    assert_says(&both.get(&first.url("/")).await, None, &["hello"]);
}

#[cfg(feature = "shell")]
#[tokio::test]
async fn a_jobs_port_gets_the_advice_that_works() {
    use serde_json::json;
    use tool_core::ToolCall;

    let probe = std::process::Command::new("unshare").args(["-Urn", "perl", "-e1"]).output();
    if !crate::skip::requires("user namespaces and perl", probe.is_ok_and(|it| it.status.success()))
    {
        return;
    }
    // The same port outside the sandbox is this test's own, and has no page.
    let (outside, other, root) = (Server::of([]), hello(), tempfile::tempdir().unwrap());
    let listen = "perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(LocalAddr => shift, \
                  Listen => 1) or die; open F, q(>listening); sleep 300'";
    for (builder, code) in [
        (Toolbox::builder(root.path()), "blocked_address"),
        (Toolbox::builder(root.path()).allow_host(outside.host()), "http_error"),
    ] {
        let fetcher = Fetcher::new(builder);
        for arguments in [
            json!({"command": format!("{listen} {}", outside.host()), "background": true}),
            json!({"command": "until rm listening; do sleep 0.05; done 2>/dev/null"}),
        ] {
            let call = ToolCall::from_value("run_shell_command", &arguments);
            assert_says(&fetcher.0.execute(&call).await, None, &[]);
        }
        let result = fetcher.get(&format!("http://localhost:{}/", outside.port)).await;
        assert_says(&result, Some(code), &["A job listens", "curl"]);
        assert!(!result.text().contains("--allow-host"));
        assert_says(
            &fetcher.get(&other.url("/")).await,
            Some("blocked_address"),
            &["--allow-host"],
        );
    }
}

#[tokio::test]
async fn only_http_and_https_are_fetched() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let file = format!("file://{}", file.path().display());
    let server = Server::of([("/", redirect(&file))]);
    let fetcher = Fetcher::new(allowing(&server));
    for url in
        [&file, &format!("ftp://{}/", server.host()), &server.host(), "data:,a", "http://", ""]
    {
        assert_says(&fetcher.get(url).await, Some("invalid_input"), &["https://"]);
    }
    assert_says(&fetcher.get(&server.url("/")).await, Some("http_error"), &["not an HTTP URL"]);
}

#[tokio::test]
async fn a_password_is_not_repeated_in_a_message() {
    let server = hello();
    let url = format!("http://me:secret@{}/missing", server.host());
    let result = Fetcher::new(allowing(&server)).get(&url).await;
    assert_says(&result, Some("http_error"), &["404"]);
    assert!(!result.text().contains("secret"));
}

#[test]
fn a_proxys_password_is_not_in_debug_output() {
    let builder = Toolbox::builder(".").fetch_proxy("http://me:secret@proxy.test");
    assert!(!format!("{builder:?}").contains("secret"));
}

#[tokio::test]
async fn a_proxy_that_the_host_sets_is_used_and_lifts_no_block() {
    let (server, other) = (hello(), hello());
    let proxy = Server::new(|_, stream| stream.write_all(&ok("text/plain", "by proxy")));
    let fetcher = Fetcher::new(allowing(&server).fetch_proxy(proxy.url("")));
    assert_eq!(fetcher.get(&server.url("/")).await.text(), "by proxy");
    assert_says(&fetcher.get(&other.url("/")).await, Some("blocked_address"), &[]);
    assert_eq!(proxy.seen(), [server.url("/robots.txt"), server.url("/")]);
}

#[tokio::test]
async fn a_proxy_in_the_environment_is_ignored() {
    let proxy = Server::of([]).url("");
    let (proxy, none) = (proxy.as_ref(), "".as_ref());
    if is_alone(&[
        ("HTTP_PROXY", proxy),
        ("ALL_PROXY", proxy),
        ("NO_PROXY", none),
        ("no_proxy", none),
    ]) {
        assert_eq!(fetch(&hello(), "/").await.text(), "hello");
    }
}

#[test]
fn wrong_settings_fail_the_build() {
    for host in ["", "http://a.test", "a.test/path", "a.test:", "a.test:99999", "*.test", "a,b"] {
        let error = Toolbox::builder(".").allow_host(host).build().unwrap_err();
        assert!(error.to_string().contains("HOST:PORT"), "{host}");
    }
    assert!(Toolbox::builder(".").fetch_proxy("proxy.test:3128").build().is_err());
}

#[cfg(feature = "cli")]
#[test]
fn the_command_takes_a_proxy_and_can_pass_over_robots_txt() {
    let server = hello();
    let proxy = Server::new(|_, stream| stream.write_all(&ok("text/plain", "by proxy")));
    let done = std::process::Command::new(env!("CARGO_BIN_EXE_tool-std"))
        .args(["--allow-host", &server.host(), "--fetch-proxy", &proxy.url(""), "call"])
        .args([
            "fetch_url",
            &serde_json::json!({"url": server.url("/")}).to_string(),
            "--ignore-robots-txt",
        ])
        .output()
        .unwrap();
    assert_eq!(done.stdout, b"by proxy\n");
    assert_eq!(proxy.seen(), [server.url("/")]);
}
