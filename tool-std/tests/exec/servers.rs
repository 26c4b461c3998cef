//! Streams, and the ways in which real servers differ.

use std::time::Duration;

use serde_json::json;

use crate::provider::{Provider, answer};
use crate::run::{Exec, KEY};
use crate::wire::{calls, says, streamed, write_hello};

#[test]
fn it_streams_and_prints_the_answer_alone() {
    let provider =
        Provider::new([streamed(&["On ", "it."], &[write_hello()]), streamed(&["Do", "ne."], &[])]);
    let mut exec = Exec::new(&provider, "openai-chat", &["--yes", "--system", "Be brief."]);
    let outcome = exec.run();
    outcome.assert(0, &["On it.\n> write_file"]);
    assert!(outcome.stderr.ends_with("\ntokens: 20 in (0 cached), 4 out\n"), "{}", outcome.stderr);
    assert_eq!((outcome.stdout.as_str(), exec.hello().is_some()), ("Done.\n", true));
    let body = &provider.requests()[0].body;
    assert_eq!(
        (&body["stream"], &body["messages"][0]["content"]),
        (&json!(true), &json!("Be brief."))
    );

    Exec::new(&provider, "openai-chat", &["--no-stream"]).run().assert(0, &[]);
    assert_eq!(provider.requests()[2].body.get("stream"), None);
}

#[test]
fn a_reply_that_breaks_off_or_fails_late_is_asked_for_again_and_runs_no_call() {
    let whole = streamed(&[], &[write_hello()]);
    let late =
        answer(200, "", &json!({"error": {"code": 502, "message": "Bad gateway"}}).to_string());
    let provider = Provider::new([
        whole[..whole.rfind("data:").unwrap()].into(),
        late,
        streamed(&["Done."], &[]),
    ]);
    let mut exec = Exec::new(&provider, "openai-chat", &["--yes"]);
    exec.run().assert(0, &["broke off", "Bad gateway; trying again"]);
    assert_eq!((exec.hello(), provider.requests().len()), (None, 3));
}

#[test]
fn gemini_is_given_the_wait_that_its_error_asks_for() {
    let details =
        json!([{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "1.5s"}]);
    let quota = answer(
        429,
        "",
        &json!({"error": {"code": 429, "message": "Quota", "details": details}}).to_string(),
    );
    let provider = Provider::new([quota, says("gemini", "Hi.")]);
    Exec::new(&provider, "gemini", &[]).run().assert(0, &["trying again in 1.5 s"]);
    assert!(provider.requests()[1].at - provider.requests()[0].at >= Duration::from_millis(1500));
}

#[test]
fn the_limit_reaches_a_server_under_whichever_name_it_knows() {
    let unknown = json!({"detail": [{"loc": ["body", "max_completion_tokens"]}, {"loc": ["body", "stream_options"]}]});
    let both =
        json!({"error": {"message": "Unsupported: 'max_tokens'. Use 'max_completion_tokens'."}});
    for (status, refusal, kept) in [
        (422, unknown, vec!["max_tokens"]),
        (400, both, vec!["max_completion_tokens", "stream_options"]),
    ] {
        let provider = Provider::new([answer(status, "", &refusal.to_string())]);
        Exec::new(&provider, "openai-chat", &["--max-tokens", "77"]).run().assert(1, &[]);
        let requests = provider.requests();
        assert_eq!((&requests[0].body["max_tokens"], requests.len()), (&json!(77), 2));
        let sent = ["max_tokens", "max_completion_tokens", "stream_options"]
            .into_iter()
            .filter(|key| requests[1].body.get(key).is_some());
        assert_eq!(sent.collect::<Vec<_>>(), kept);
    }
}

#[test]
fn a_limit_that_is_too_high_is_not_dropped() {
    let refusal = json!({"error": {"message": "The range of max_tokens is [1, 8192]"}});
    let provider =
        Provider::new([answer(400, "", &refusal.to_string()), says("openai-chat", "Hi.")]);
    Exec::new(&provider, "openai-chat", &["--max-tokens", "9000"]).run().assert(1, &["8192"]);
}

#[test]
fn an_early_end_gets_its_own_advice() {
    let malformed = answer(
        200,
        "",
        &json!({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}).to_string(),
    );
    let full = answer(
        400,
        "",
        &json!({"error": {"message": "request exceeds the available context size"}}).to_string(),
    );
    for (reply, advice) in
        [(malformed, "a call that the provider could not use"), (full, "context window is full")]
    {
        let outcome = Exec::new(&Provider::new([reply]), "gemini", &[]).run();
        outcome.assert(1, &[advice]);
        assert!(!outcome.stderr.contains("--max-tokens"));
    }
}

#[test]
fn a_call_with_invalid_arguments_is_shown_too() {
    let provider = Provider::new([
        calls("anthropic", &[("c", "read_file", json!({"pth": 1}))]),
        says("anthropic", "Oh."),
    ]);
    Exec::new(&provider, "anthropic", &[])
        .run()
        .assert(0, &["> read_file {\"pth\":1}\n< read_file: invalid_input"]);
}

#[test]
fn an_auth_token_and_a_tuned_model_are_taken() {
    let provider = Provider::new([says("anthropic", "Hi."), says("gemini", "Hi.")]);
    let mut exec = Exec::new(&provider, "anthropic", &[]);
    exec.command.env_clear().env("ANTHROPIC_AUTH_TOKEN", KEY);
    exec.run().assert(0, &[]);
    Exec::bare(&provider.url, &["-p", "Hi", "--format", "gemini", "--model", "tunedModels/x"])
        .run()
        .assert(0, &[]);
    assert_eq!(provider.requests()[0].headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!(
        provider.requests()[1].target,
        "/v1beta/tunedModels/x:streamGenerateContent?alt=sse"
    );
}
