//! Lists that change or depend on the request, and requests that are refused.

use serde_json::{Value, json};

use crate::client::{Client, NEW, OLD, call, cancellation, request};

const CHANGED: &str = "notifications/tools/list_changed";

impl Client {
    fn lists(&mut self, name: &str, params: Value) -> bool {
        let list = self.ask("tools/list", params);
        list["result"]["tools"].as_array().unwrap().iter().any(|tool| tool["name"] == name)
    }

    /// Changes the list, and returns the notification.
    fn hear_of_a_change(&mut self) -> Value {
        self.begin_call(1, call("test_trigger_tool_change", json!({})));
        [self.receive(), self.receive()].into_iter().find(|message| message["id"] != 1).unwrap()
    }
}

#[test]
fn an_old_client_is_told_of_each_change() {
    let mut client = Client::connect(OLD);
    client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    for is_there in [true, false] {
        assert_eq!(client.hear_of_a_change()["method"], CHANGED);
        assert_eq!(client.lists("extra", json!({})), is_there);
        assert_eq!(client.result("extra", json!({})).is_object(), is_there);
    }
}

#[test]
fn a_new_client_is_told_only_while_it_listens() {
    let mut client = Client::connect(NEW);
    let wanted = json!({"notifications": {"toolsListChanged": true}});
    client.send(&request(NEW, 7, "subscriptions/listen", wanted));
    assert_eq!(client.receive()["method"], "notifications/subscriptions/acknowledged");
    let notice = client.hear_of_a_change();
    assert_eq!(notice["method"], CHANGED);
    assert_eq!(notice["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"], 7);
    assert!(client.lists("extra", json!({})));

    client.send(&cancellation(7));
    client.result("test_trigger_tool_change", json!({}));
    assert!(!client.lists("extra", json!({})));
    assert_eq!(client.finish(), [] as [Value; 0]);
}

#[test]
fn a_subscription_does_not_keep_the_server_from_ending() {
    let mut client = Client::connect(NEW);
    client.send(&request(NEW, 7, "subscriptions/listen", json!({"notifications": {}})));
    client.receive();
    client.finish();
}

#[test]
fn a_hook_and_a_tool_read_the_requests_meta() {
    for mut client in Client::of_each_revision() {
        let mut params = json!({"_meta": {"com.example/beta": [1]}});
        assert!(client.lists("preview", params.clone()) && !client.lists("preview", json!({})));
        params["name"] = "preview".into();
        let result = client.ask("tools/call", params)["result"].take();
        assert_eq!(result["structuredContent"]["com.example/beta"], json!([1]));
    }
}

#[test]
fn a_hidden_tool_is_neither_called_nor_suggested() {
    for mut client in Client::of_each_revision() {
        for name in ["preview", "previews"] {
            let error = client.ask("tools/call", call(name, json!({})))["error"].take();
            assert_eq!(error["code"], -32602);
            let (_, advice) = error["message"].as_str().unwrap().split_once(';').unwrap();
            assert!(!advice.contains("preview"), "{advice}");
        }
    }
}

#[test]
fn a_cursor_that_the_server_did_not_give_is_refused() {
    for mut client in Client::of_each_revision() {
        assert!(client.lists("echo", json!({"cursor": ""})));
        assert!(client.lists("echo", json!({"cursor": null})));
        assert_eq!(client.ask("tools/list", json!({"cursor": "2"}))["error"]["code"], -32602);
    }
}

#[test]
fn an_unknown_log_level_is_refused() {
    let [mut old, mut new] = Client::of_each_revision();
    let mut params = call("echo", json!({"text": ""}));
    params["_meta"]["io.modelcontextprotocol/logLevel"] = "loud".into();
    for answer in [
        old.ask("logging/setLevel", json!({"level": "loud"})),
        old.ask("logging/setLevel", json!({})),
        new.ask("tools/call", params),
    ] {
        assert_eq!(answer["error"]["code"], -32602, "{answer}");
        assert!(answer["error"]["message"].as_str().unwrap().contains("debug, info"));
    }
}

#[test]
fn a_batch_is_refused_and_none_of_it_runs() {
    let mut client = Client::connect(OLD);
    let change = request(OLD, 1, "tools/call", call("test_trigger_tool_change", json!({})));
    client.send(&json!([change]));
    assert_eq!(client.receive()["error"]["code"], -32600);
    assert!(!client.lists("extra", json!({})));
}

#[test]
fn an_unknown_method_is_named_and_not_echoed_in_full() {
    for mut client in Client::of_each_revision() {
        let error = client.ask(&"x".repeat(10_000), json!({}))["error"].take();
        assert_eq!(error["code"], -32601);
        let message = error["message"].as_str().unwrap();
        assert!(message.contains("no method `xxx") && message.len() < 200, "{message}");
    }
}
