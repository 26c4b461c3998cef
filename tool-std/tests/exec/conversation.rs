//! The loop, in every format.

use serde_json::{Value, json};
use tool_core::Format;

use crate::provider::{Provider, answer};
use crate::run::{Exec, KEY, PROMPT};
use crate::wire::{FORMATS, calls, results, says, turn, write_hello};

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn a_model_writes_a_file_and_gets_the_result() {
    for format in Format::ALL.iter().map(Format::to_string) {
        let provider = Provider::new([calls(&format, &[write_hello()]), says(&format, "Done.")]);
        let mut exec = Exec::new(&provider, &format, &["--yes"]);
        let outcome = exec.run();
        outcome.assert(0, &["On it.\n> write_file {\"path\":\"hello.txt\"", "\n< write_file: "]);
        assert_eq!(
            (exec.hello().unwrap().as_str(), outcome.stdout.as_str()),
            ("hello world", "Done.\n")
        );

        let [first, second] = &provider.requests()[..] else { panic!("not two requests") };
        assert!(first.body.to_string().contains(PROMPT));
        assert!(first.body["tools"].to_string().contains(r#""name":"write_file""#));
        assert_eq!(first.body["tools"].to_string(), second.body["tools"].to_string());
        let [(id, text, false)] = &results(&format, second)[..] else { panic!("{}", second.body) };
        assert_eq!(id, "call_1");
        assert!(text.starts_with("Created hello.txt: 11 bytes; version "), "{text}");
    }
}

#[test]
fn parallel_calls_are_answered_in_order_and_a_failing_one_does_not_end_the_loop() {
    let read = |id, path| (id, "read_file", json!({"path": path}));
    let batch = [write_hello(), read("call_2", "missing.txt"), read("call_3", "hello.txt")];
    for format in FORMATS {
        let provider = Provider::new([calls(format, &batch), says(format, "Done.")]);
        Exec::new(&provider, format, &["--yes"]).run().assert(0, &["< read_file: not_found: "]);
        let results = results(format, &provider.requests()[1]);
        assert!(results.iter().map(|it| &it.0).eq(["call_1", "call_2", "call_3"]));
        assert!(results[1].1.starts_with("not_found: ") && results[2].1.contains("hello world"));
        assert_eq!(results[1].2, !format.starts_with("openai"));
    }
}

#[test]
fn envelopes_replace_the_text_and_a_failure_stays_marked() {
    let read = |id, path| (id, "read_file", json!({"path": path}));
    let batch = [write_hello(), read("call_2", "missing.txt"), read("call_3", "hello.txt")];
    for format in FORMATS {
        let provider = Provider::new([calls(format, &batch), says(format, "Done.")]);
        Exec::new(&provider, format, &["--yes", "--envelope"]).run().assert(0, &[]);
        let results = results(format, &provider.requests()[1]);
        assert!(results.iter().map(|it| &it.0).eq(["call_1", "call_2", "call_3"]));
        let (written, failed) = (parsed(&results[0].1), parsed(&results[1].1));
        assert_eq!((&written["ok"], &written["data"]["bytes"]), (&json!(true), &json!(11)));
        assert_eq!((&failed["ok"], &failed["error"]["code"]), (&json!(false), &json!("not_found")));
        assert_eq!(results[1].2, !format.starts_with("openai"));
        assert!(results[2].1.contains("hello world"), "{}", results[2].1);
    }
}

#[test]
fn no_call_of_a_cut_off_turn_runs() {
    for format in FORMATS {
        let provider = Provider::new([turn(format, "On", &[write_hello()], true)]);
        let mut exec = Exec::new(&provider, format, &["--yes"]);
        exec.run().assert(1, &["cut short", "--max-tokens"]);
        assert_eq!((exec.hello(), provider.requests().len()), (None, 1));
    }
}

#[test]
fn the_turn_limit_ends_a_model_that_never_finishes() {
    let provider = Provider::new([calls("gemini", &[("call_1", "list_directory", json!({}))])]);
    let outcome = Exec::new(&provider, "gemini", &["--max-turns", "3"]).run();
    outcome.assert(1, &["limit of 3 turns; raise --max-turns"]);
    assert_eq!(provider.requests().len(), 3);
}

#[test]
fn a_paused_turn_is_sent_back_and_a_refusal_ends_the_loop() {
    let content = json!([{"type": "text", "text": "So far"}]);
    let ended =
        |reason| answer(200, "", &json!({"content": content, "stop_reason": reason}).to_string());
    let provider = Provider::new(["pause_turn", "refusal"].map(ended));
    Exec::new(&provider, "anthropic", &[]).run().assert(1, &["the model refused"]);
    let messages = &provider.requests()[1].body["messages"];
    assert_eq!(
        messages.as_array().unwrap()[1..],
        [json!({"role": "assistant", "content": content})]
    );
}

#[test]
fn each_api_gets_its_path_key_and_token_limit() {
    let bearer = format!("Bearer {KEY}");
    for (format, base, target, limit) in [
        ("anthropic", "", "/v1/messages", "/max_tokens"),
        ("anthropic", "/v1/", "/v1/messages", "/max_tokens"),
        ("anthropic", "/gateway", "/gateway/v1/messages", "/max_tokens"),
        ("openai-chat", "/v1", "/v1/chat/completions", "/max_completion_tokens"),
        ("openai-responses", "/v1/?v=2", "/v1/responses?v=2", "/max_output_tokens"),
        (
            "gemini",
            "",
            "/v1beta/models/m:streamGenerateContent?alt=sse",
            "/generationConfig/maxOutputTokens",
        ),
    ] {
        let provider = Provider::new([says(format, "Hi.")]);
        Exec::at(&format!("{}{base}", provider.url), format, &["--max-tokens", "77"])
            .run()
            .assert(0, &[]);
        let request = &provider.requests()[0];
        assert_eq!(
            (request.target.as_str(), request.body.pointer(limit)),
            (target, Some(&json!(77)))
        );
        assert_eq!(request.headers.contains_key("anthropic-version"), format == "anthropic");
        match format {
            "gemini" => assert_eq!(request.headers["x-goog-api-key"], KEY),
            _ => assert_eq!(
                (&request.headers["authorization"], &request.body["model"]),
                (&bearer, &json!("m"))
            ),
        }
    }
}

#[test]
fn a_local_server_needs_no_key_and_no_proxy() {
    let [provider, proxy] = [(); 2].map(|()| Provider::new([says("openai-chat", "Hi.")]));
    let mut exec = Exec::new(&provider, "openai-chat", &[]);
    exec.command.env_clear().env("HTTP_PROXY", &proxy.url);
    exec.run().assert(0, &[]);
    assert!(!provider.requests()[0].headers.contains_key("authorization"));
    assert!(proxy.requests().is_empty());
}

#[test]
fn a_model_cannot_steer_the_terminal_or_log_the_key() {
    let think = ("call_1", "think", json!({"thought": format!("{}{KEY}", "a".repeat(170))}));
    let first = turn("anthropic", "\u{1b}[2J\u{202e}", &[think], false);
    let provider = Provider::new([first, says("anthropic", "Done.")]);
    Exec::new(&provider, "anthropic", &[]).run().assert(0, &[r"\u{1b}[2J\u{202e}", "a[key]"]);
}
