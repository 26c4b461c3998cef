//! Large, malformed and last messages on stdio.

use serde_json::{Value, json};

use crate::client::{Client, NEW, OLD, call, cancellation, opening, request, text, with_progress};

fn measuring(bytes: usize) -> Value {
    call("length", json!({"text": "x".repeat(bytes)}))
}

fn assert_alive(client: &mut Client) {
    assert_eq!(text(&client.result("length", json!({"text": "alive"}))), "5");
}

#[test]
fn a_call_of_11_mb_works() {
    for mut client in Client::of_each_revision() {
        assert_eq!(text(&client.ask("tools/call", measuring(11_000_000))["result"]), "11000000");
    }
}

#[test]
fn arguments_just_over_the_limit_are_refused_to_the_model() {
    let answer = Client::connect(OLD).ask("tools/call", measuring(16 << 20));
    assert!(text(&answer["result"]).starts_with("invalid_input: "));
}

#[test]
fn an_oversized_message_is_refused_under_the_id_at_its_end() {
    let mut client = Client::connect(OLD);
    let error = client.ask("tools/call", measuring(18 << 20))["error"].take();
    assert_eq!(error["code"], -32600);
    assert!(error["message"].as_str().unwrap().contains("over the limit of 17825792 bytes"));
    assert_alive(&mut client);
}

#[test]
fn an_oversized_message_that_breaks_off_spares_the_next() {
    let mut client = Client::connect(NEW);
    client.write(format!("{{\"params\":[\"{}\",\n", "x".repeat(18 << 20)));
    assert_eq!(client.receive()["error"]["code"], -32600);
    assert_alive(&mut client);
}

#[test]
fn a_malformed_message_is_answered_before_and_after_the_handshake() {
    let deep = format!(r#"{{"params":{}{},"id":7}}"#, "[".repeat(100_000), "]".repeat(100_000));
    let cases: [(&[u8], i32, Value); 8] = [
        (b"hello", -32700, Value::Null),
        (b"\xff\xfe{", -32700, Value::Null),
        (br#"{"jsonrpc":"2.0","id":7,"method":"#, -32700, json!(7)),
        (br#"{"params":{"text":"\ud83d"},"id":"a"}"#, -32700, json!("a")),
        (deep.as_bytes(), -32700, json!(7)),
        (b"[]", -32600, Value::Null),
        (br#"{"jsonrpc":"2.0","id":7}"#, -32600, json!(7)),
        (br#"{"jsonrpc":"1.0","id":7,"method":"ping"}"#, -32600, json!(7)),
    ];
    for mut client in [Client::start(NEW), Client::connect(OLD)] {
        for (line, code, id) in &cases {
            client.write([line, &b"\n"[..]].concat());
            let answer = client.receive();
            assert_eq!((&answer["error"]["code"], &answer["id"]), (&json!(code), id), "{answer}");
        }
        assert_alive(&mut client);
    }
}

#[test]
fn arguments_nested_just_within_the_parsers_limit_are_answered() {
    let nested = (0..120).fold(json!(1), |inner, _| json!([inner]));
    let result = Client::connect(OLD).result("length", json!({"text": nested}));
    assert!(text(&result).starts_with("invalid_input: "));
}

#[test]
fn stray_answers_and_blank_lines_are_passed_over() {
    let mut client = Client::start(NEW);
    client.send(&json!({"jsonrpc": "2.0", "id": 1, "result": {}}));
    client.send(&json!({"jsonrpc": "2.0", "error": {"code": -32700, "message": "an echo"}}));
    client.write("\n \r\n");
    assert_alive(&mut client);
}

#[test]
fn a_file_with_a_bom_crlf_and_no_last_line_end_is_answered_in_full() {
    let mut client = Client::start(OLD);
    let calls = (1..=200).map(|id| request(OLD, id, "tools/call", measuring(3)));
    let lines: Vec<_> = [opening(OLD)].into_iter().chain(calls).map(|it| it.to_string()).collect();
    client.write(format!("\u{feff}{}", lines.join("\r\n")));
    let answers = client.finish();
    assert_eq!(answers.iter().filter(|answer| answer["result"].is_object()).count(), 201);
}

#[test]
fn a_request_past_1024_unanswered_ones_waits_its_turn() {
    let mut client = Client::connect(OLD);
    for id in 1..1024 {
        client.begin_call(id, call("wait", json!({})));
    }
    // The last place goes to a call that takes 150 ms, and the next call is instant.
    client.begin_call(2001, call("test_tool_with_progress", json!({})));
    client.begin_call(2002, measuring(1));
    assert_eq!([client.receive()["id"].take(), client.receive()["id"].take()], [2001, 2002]);
}

#[test]
fn answered_refused_and_cancelled_requests_give_their_places_back() {
    let mut client = Client::connect(OLD);
    for id in 2000..3100 {
        client.begin_call(id, call("wait", json!({})));
        client.send(&cancellation(id));
        client.begin_call(id + 2000, call("missing", json!({})));
        client.begin_call(id + 4000, measuring(1));
        assert!([client.receive(), client.receive()].iter().all(|answer| answer["id"] != id));
    }
}

#[test]
fn closing_the_input_cancels_a_call_and_lets_it_wind_up() {
    for mut client in Client::of_each_revision() {
        client.begin_call(1, with_progress(call("wait", json!({}))));
        assert_eq!(client.receive()["method"], "notifications/progress");
        let last = client.finish();
        let said = text(&last[0]["result"]);
        assert!(said.starts_with("cancelled: ") && said.ends_with("wound up"), "{said}");
    }
}

#[test]
fn a_client_that_says_nothing_is_no_failure() {
    assert_eq!(Client::start(NEW).finish(), [] as [Value; 0]);
}

#[test]
fn a_cancellation_and_a_ping_pass_calls_that_wait_their_turn() {
    let mut client = Client::connect(OLD);
    for id in 2000..3100 {
        client.begin_call(id, call("wait", json!({})));
    }
    assert!(client.ask("ping", json!({}))["result"].is_object());
    (2000..3099).for_each(|id| client.send(&cancellation(id)));
    assert_alive(&mut client);
    assert_eq!(client.finish().len(), 1);
}

#[test]
fn huge_arguments_reach_the_registry_and_other_excess_is_an_error() {
    let mut client = Client::connect(OLD);
    assert_eq!(text(&client.result("report", json!({"steps": vec![0; 120_000]}))), "ok");
    let refused = client.result("length", json!({"text": vec![0; 120_000]}));
    assert!(text(&refused).starts_with("invalid_input: text: expected a string, got an array"));
    let error = client.ask("ping", json!({"_meta": {"trace": vec![0; 60_000]}}))["error"].take();
    assert!(error["message"].as_str().unwrap().contains("more than 50000 values"), "{error}");
    assert_alive(&mut client);
}
