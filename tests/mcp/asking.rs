//! A tool's requests and notifications to the client.

use serde_json::{Value, json};

use crate::client::{Client, NEW, OLD, call, cancellation, opening, text};

pub fn declaring(capabilities: Value) -> Value {
    let mut opening = opening(OLD);
    opening["params"]["capabilities"] = capabilities;
    opening
}

pub fn asking(method: &str, params: &Value) -> Value {
    call("ask", json!({"method": method, "params": params.to_string()}))
}

pub fn logging(levels: &[&str]) -> Value {
    call("log", json!({"levels": levels}))
}

fn client_with(capabilities: Value) -> Client {
    let mut client = Client::start(OLD);
    client.send(&declaring(capabilities));
    client.receive();
    client
}

#[test]
fn a_tool_gets_the_clients_result_or_error() {
    let mut client = client_with(json!({"elicitation": {}}));
    let accepted = json!({"action": "accept", "content": {"name": "Ada"}});
    let refused = "client_failed: the client answered `elicitation/create` with -1: no";
    for (member, answer, said) in [
        ("result", accepted.clone(), accepted.to_string()),
        ("error", json!({"code": -1, "message": "no"}), refused.to_owned()),
    ] {
        client.begin_call(1, asking("elicitation/create", &json!({"message": "Name?"})));
        let question = client.receive();
        assert_eq!(question["method"], "elicitation/create");
        assert_eq!(question["params"]["message"], "Name?");
        client.send(&json!({"jsonrpc": "2.0", "id": question["id"], member: answer}));
        assert_eq!(text(&client.receive()["result"]), said);
    }
    assert_eq!(client.finish(), [] as [Value; 0]);
}

#[test]
fn a_request_that_the_client_cannot_take_is_not_sent() {
    let (elicit, sample) = ("elicitation/create", "sampling/createMessage");
    for (mut client, method, params, cause) in [
        (Client::connect(NEW), "ping", json!(null), "2026-07-28"),
        (Client::connect(OLD), "roots/list", json!(null), "`roots`"),
        (Client::connect(OLD), sample, json!({}), "`sampling`"),
        (Client::connect(OLD), elicit, json!({}), "`elicitation`"),
        (client_with(json!({"sampling": {}})), sample, json!({"tools": []}), "`sampling.tools`"),
        (client_with(json!({"elicitation": {}})), elicit, json!({"mode": "url"}), ".url`"),
        (client_with(json!({"elicitation": {"url": {}}})), elicit, json!({}), ".form`"),
    ] {
        let answer = client.ask("tools/call", asking(method, &params));
        let said = text(&answer["result"]);
        assert!(said.starts_with("client_unsupported: ") && said.contains(cause), "{said}");
    }
}

#[test]
fn an_authors_mistake_is_named() {
    let mut client = Client::connect(OLD);
    for (params, cause) in
        [(asking("ping", &json!([1])), "must be an object"), (logging(&["warn"]), "warning")]
    {
        assert!(text(&client.ask("tools/call", params)["result"]).contains(cause));
    }
}

#[test]
fn cancelling_a_call_withdraws_its_request() {
    let mut client = Client::connect(OLD);
    client.begin_call(7, asking("ping", &Value::Null));
    let id = client.receive()["id"].take();
    client.send(&cancellation(7));
    let withdrawal = client.receive();
    assert_eq!(withdrawal["method"], "notifications/cancelled");
    assert_eq!(withdrawal["params"]["requestId"], id);
}

#[test]
fn an_answer_is_read_while_every_place_is_taken() {
    let mut client = Client::connect(OLD);
    for id in 1..1024 {
        client.begin_call(id, call("wait", json!({})));
    }
    client.begin_call(1024, asking("ping", &Value::Null));
    let id = client.receive()["id"].take();
    client.send(&json!({"jsonrpc": "2.0", "id": id, "result": {}}));
    assert_eq!(text(&client.receive()["result"]), "{}");
}

#[test]
fn a_question_does_not_keep_the_server_from_ending() {
    let mut client = Client::connect(OLD);
    client.begin_call(7, asking("ping", &Value::Null));
    assert_eq!(client.receive()["method"], "ping");
    client.finish();
}

fn levels_heard(client: &mut Client, wanted: Option<&str>) -> Vec<Value> {
    let mut params = logging(&["debug", "info", "error"]);
    if let Some(level) = wanted {
        params["_meta"]["io.modelcontextprotocol/logLevel"] = level.into();
    }
    client.begin_call(1, params);
    let messages = std::iter::repeat_with(|| client.receive());
    messages.take_while(|it| it["id"] != 1).map(|mut it| it["params"]["level"].take()).collect()
}

#[test]
fn an_old_client_sets_the_log_level_of_its_session() {
    let mut client = Client::connect(OLD);
    assert_eq!(levels_heard(&mut client, None), ["info", "error"]);
    assert_eq!(client.ask("logging/setLevel", json!({"level": "error"}))["result"], json!({}));
    assert_eq!(levels_heard(&mut client, None), ["error"]);
}

#[test]
fn a_new_client_gets_logs_only_in_a_request_that_asks() {
    let mut client = Client::connect(NEW);
    assert_eq!(levels_heard(&mut client, Some("debug")), ["debug", "info", "error"]);
    assert_eq!(levels_heard(&mut client, Some("warning")), ["error"]);
    assert_eq!(levels_heard(&mut client, None), [] as [Value; 0]);
}
