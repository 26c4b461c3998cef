//! The proxy to allowed domains. Every server here is the test's, on the host's loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use tool_std::{BuildErrorKind, Toolbox};

use crate::{Bench, assert_says, has, has_namespaces};

/// A server that answers `hello`. Returns its port, and the heads of the requests that it gets.
fn serve() -> (u16, Receiver<String>) {
    let (listener, (sender, heads)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            sender.send(head.join("\n")).unwrap();
            client.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello").unwrap();
        }
    });
    (port, heads)
}

/// A command that sends `request` to the proxy, and prints the answer.
fn ask(request: &str) -> String {
    format!("exec 3<>/dev/tcp/127.0.0.1/${{HTTPS_PROXY##*:}}; printf '{request}' >&3; cat <&3")
}

fn allowing(port: u16) -> Bench {
    Bench::with(|builder| builder.allow_domain("localhost").allow_host(format!("localhost:{port}")))
}

#[tokio::test]
async fn an_allowed_host_is_reached_by_a_request_or_a_tunnel() {
    if !has_namespaces() {
        return;
    }
    let (port, heads) = serve();
    let bench = allowing(port);
    assert!(bench.description().contains("$HTTPS_PROXY: localhost."));

    let headers = r"Host: other.test\r\nProxy-Authorization: secret\r\nAccept: */*\r\n\r\n";
    let answer = bench
        .stdout(&ask(&format!(r"GET http://localhost:{port}/a?b HTTP/1.1\r\n{headers}")))
        .await;
    assert!(answer.ends_with("hello"), "{answer}");
    let expected =
        format!("GET /a?b HTTP/1.1\nHost: localhost:{port}\nConnection: close\nAccept: */*");
    assert_eq!(heads.recv().unwrap(), expected);

    let answer =
        bench.stdout(&ask(&format!(r"CONNECT LOCALHOST:{port} HTTP/1.1\r\n\r\nraw\r\n\r\n"))).await;
    assert!(answer.starts_with("HTTP/1.1 200 Connection") && answer.ends_with("hello"), "{answer}");
    assert_eq!(heads.recv().unwrap(), "raw");

    if has("curl") {
        let command =
            format!("curl -sS localhost:{port} localhost:{port}; curl -sSp localhost:{port}");
        assert_eq!(bench.stdout(&command).await, "hellohellohello");
    }
}

#[tokio::test]
async fn a_refusal_names_the_host_and_the_flag_even_if_the_client_does_not() {
    if !has_namespaces() {
        return;
    }
    let ((port, heads), (other_port, other_heads)) = (serve(), serve());
    let bench = allowing(port);
    for (target, advice) in [
        (format!("CONNECT 127.0.0.1:{port}"), "`--allow-domain 127.0.0.1`".to_owned()),
        (format!("GET http://sub.localhost:{port}/"), "`--allow-domain sub.localhost`".to_owned()),
        (
            format!("GET http://localhost@127.0.0.1:{port}/"),
            "`--allow-domain 127.0.0.1`".to_owned(),
        ),
        (
            format!("CONNECT localhost:{other_port}"),
            format!("`--allow-host localhost:{other_port}`"),
        ),
    ] {
        let result =
            bench.run(&format!("{} | head -1", ask(&format!(r"{target} HTTP/1.1\r\n\r\n")))).await;
        assert_says(&result, None, &["403 Forbidden", &advice]);
        assert_eq!(result.text().matches("[note]").count(), 1, "{}", result.text());
    }
    // A client may connect ahead of need, and then send nothing.
    let unused = r"perl -MIO::Socket::INET -e '$proxy = IO::Socket::INET->new(substr $ENV{HTTP_PROXY}, 7);
        shutdown $proxy, 1; print <$proxy>'";
    assert_eq!(bench.run(unused).await.text(), "Exit status 0.\n[no output]");
    for nonsense in [r"GET / HTTP/1.1\r\n\r\n", r"CONNECT localhost HTTP/1.1\r\n\r\n", r"\1\2\3"] {
        assert_says(&bench.run(&ask(nonsense)).await, None, &["400 Bad Request"]);
    }
    // Nothing leads past the proxy.
    assert_says(
        &bench.run(&format!(": > /dev/tcp/127.0.0.1/{port}")).await,
        Some("command_failed"),
        &[],
    );
    assert!(heads.try_recv().is_err() && other_heads.try_recv().is_err());
}

#[test]
fn a_domain_is_a_name_with_at_most_a_leading_wildcard() {
    if !has_namespaces() {
        return;
    }
    for wrong in [
        "",
        "*",
        "a.*.test",
        "*a.test",
        ".a.test",
        "https://a.test",
        "a.test/b",
        "a.test,b.test",
        "*.0.0.1",
    ] {
        let error = Toolbox::builder(".").allow_domain(wrong).build().unwrap_err();
        assert_eq!(error.kind(), BuildErrorKind::InvalidSetting, "{wrong}");
    }
}
