//! A provider that fails, and a command line that is wrong.

use std::time::Duration;

use serde_json::json;

use crate::provider::{Provider, answer};
use crate::run::{Exec, KEY};
use crate::wire::{FORMATS, says};

fn error(status: u16, headers: &str, message: &str) -> String {
    answer(status, headers, &json!({"error": {"message": message}}).to_string())
}

#[test]
fn a_429_is_retried_after_the_wait_that_it_asks_for() {
    for header in ["Retry-After: 1\r\n", "Retry-After-Ms: 1000\r\nRetry-After: 900\r\n"] {
        let provider = Provider::new([error(429, header, "Slow down"), says("anthropic", "Hi.")]);
        Exec::new(&provider, "anthropic", &[])
            .run()
            .assert(0, &["Slow down; trying again in 1.0 s"]);
        let requests = provider.requests();
        assert!(requests[1].at - requests[0].at >= Duration::from_secs(1));
        assert_eq!(requests[0].body, requests[1].body);
    }
}

#[test]
fn only_what_may_pass_is_retried_and_only_twice() {
    for (status, header, attempts) in [
        (408, "", 3),
        (409, "", 3),
        (529, "", 3),
        (400, "", 1),
        (400, "X-Should-Retry: true\r\n", 3),
        (500, "X-Should-Retry: false\r\n", 1),
    ] {
        let provider =
            Provider::new([error(status, &format!("Retry-After-Ms: 1\r\n{header}"), "No")]);
        Exec::new(&provider, "gemini", &[])
            .run()
            .assert(1, &[&format!("error: HTTP {status} from")]);
        assert_eq!(provider.requests().len(), attempts, "{status} {header}");
    }
}

#[test]
fn a_wait_of_zero_gets_the_usual_pause() {
    let provider =
        Provider::new([error(429, "Retry-After: 0\r\n", "Busy"), says("anthropic", "Hi.")]);
    Exec::new(&provider, "anthropic", &[]).run().assert(0, &[]);
    assert!(provider.requests()[1].at - provider.requests()[0].at >= Duration::from_millis(375));
}

#[test]
fn a_broken_body_is_not_asked_for_again_if_the_server_says_so() {
    let whole = answer(200, "X-Should-Retry: false\r\n", "data: {\"choices\": []}\n\n");
    for broken in [&whole[..whole.len() - 5], &whole] {
        let provider = Provider::new([broken.into(), says("openai-chat", "Hi.")]);
        Exec::new(&provider, "openai-chat", &[]).run().assert(1, &[]);
        assert_eq!(provider.requests().len(), 1);
    }
}

#[test]
fn a_long_wait_is_left_to_the_user() {
    for wait in ["121", "1e300", "Fri, 01 Jan 2100 00:00:00 GMT"] {
        let provider = Provider::new([error(429, &format!("Retry-After: {wait}\r\n"), "Quota")]);
        Exec::new(&provider, "openai-chat", &[]).run().assert(1, &["Quota; it asks for a wait of"]);
        assert_eq!(provider.requests().len(), 1);
    }
}

#[test]
fn a_broken_connection_is_retried() {
    let whole = says("openai-chat", "Hi.");
    let provider = Provider::new([String::new(), whole[..whole.len() - 5].into(), whole]);
    let outcome = Exec::new(&provider, "openai-chat", &[]).run();
    outcome.assert(0, &["no answer from http://127.0.0.1:"]);
    assert_eq!((outcome.stdout.as_str(), provider.requests().len()), ("Hi.\n", 3));
}

#[test]
fn a_401_names_the_variable_and_hides_an_echoed_key() {
    for format in FORMATS {
        let provider = Provider::new([error(401, "", &format!("Bad key {KEY}"))]);
        Exec::new(&provider, format, &[])
            .run()
            .assert(1, &["HTTP 401", "Bad key [key]; check ", "_API_KEY"]);
        assert_eq!(provider.requests().len(), 1);
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Provider::new([says("gemini", "Hi.")]);
    let provider =
        Provider::new([answer(307, &format!("Location: {}/?{KEY}\r\n", elsewhere.url), "")]);
    Exec::new(&provider, "gemini", &[]).run().assert(1, &["never follows a redirect"]);
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_reply_that_is_no_turn_is_explained() {
    for (reply, words) in [
        (says("openai-chat", "Hi."), "in the format `openai-chat`, not `anthropic`"),
        (answer(200, "", "<html>"), "the reply is not JSON: <html>"),
        (answer(200, "", &format!("\"{}{KEY}\"", "a".repeat(70))), "a[key]"),
        (answer(404, "", ""), "/v1/messages: the reply is empty; check --model"),
        (answer(422, "", r#"{"detail":"Odd"}"#), r#"{"detail":"Odd"}"#),
        (error(200, "", "Late failure"), "an error: Late failure\n"),
        (answer(400, "", r#"[{"error":{"message":"No"}}]"#), "an error: No\n"),
        (answer(400, "", "<p>\n  Bad\n</p>"), ": <p> Bad </p>\n"),
        (answer(200, "", &" ".repeat((64 << 20) + 1)), "is over 64 MiB"),
    ] {
        Exec::new(&Provider::new([reply]), "anthropic", &[]).run().assert(1, &[words]);
    }
}

#[test]
fn wrong_usage_sends_nothing() {
    let provider = Provider::new([says("anthropic", "Hi.")]);
    Exec::new(&provider, "claude", &[]).run().assert(2, &["the formats are `anthropic`"]);
    Exec::new(&provider, "anthropic", &["--max-turns", "0"]).run().assert(2, &["--max-turns"]);
    let no_scheme = provider.url.trim_start_matches("http://");
    Exec::at(no_scheme, "anthropic", &[]).run().assert(2, &["--base-url is not an HTTP URL"]);
    let mut exec = Exec::new(&provider, "anthropic", &[]);
    exec.command.env("ANTHROPIC_API_KEY", format!("{KEY}\nmore"));
    exec.run().assert(2, &["ANTHROPIC_API_KEY holds a character"]);
    assert!(provider.requests().is_empty());
}
