//! What a server is told besides a call's arguments.

use serde_json::{Value, json};
use tool_core::mcp::Server;
use tool_core::{Answer, Context};

use crate::{Host, data, modern, raw, stateless};

const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";

/// The `params` of the last request with this method, in what `raw__inspect` gave.
fn params<'a>(seen: &'a Value, method: &str) -> &'a Value {
    let mut received = seen["received"].as_array().unwrap().iter();
    &received.rfind(|message| message["method"] == method).unwrap()["params"]
}

/// The `_meta` that the server gets for a call with `meta` at a gateway.
async fn through_a_gateway(host: &Host, meta: Value) -> Value {
    let call = json!({"name": "raw__inspect", "_meta": meta});
    let result = stateless::round(&Server::new(host.registry()), call, Context::new()).await;
    params(&result["structuredContent"], "tools/call")["_meta"].clone()
}

#[tokio::test]
async fn a_gateway_passes_on_meta_but_not_what_describes_its_own_connection() {
    let meta = json!({
        "traceparent": "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01",
        "com.example/tenant": {"id": 7},
        "progressToken": "the client's",
        "io.modelcontextprotocol/clientInfo": {"name": "outer", "version": "1"},
    });
    for server in [raw(), modern()] {
        let got = through_a_gateway(&Host::of([server]).await, meta.clone()).await;
        for (index, (key, value)) in meta.as_object().unwrap().iter().enumerate() {
            assert_eq!(got[key] == *value, index < 2, "{key} in {got}");
        }
    }
}

#[tokio::test]
async fn elicitation_is_declared_only_for_a_call_whose_user_can_be_asked() {
    let host = Host::of([modern()]).await;
    let seen = host.inspect().await;
    assert!(!seen["received"].to_string().contains("elicitation"), "{seen}");

    let cx = Context::new().with_asker(|_| async { Ok(Answer::Decline) });
    let seen = data(&host.call_with("raw__inspect", json!({}), &cx).await);
    let declared = &params(&seen, "tools/call")["_meta"][CAPABILITIES];
    assert_eq!(*declared, json!({"elicitation": {"form": {}, "url": {}}}));

    for declared in
        [json!({}), json!({"elicitation": {"form": {}}}), json!({"elicitation": {"url": {}}})]
    {
        let got = through_a_gateway(&host, json!({CAPABILITIES: declared})).await;
        assert_eq!(got[CAPABILITIES], declared);
    }
}

#[tokio::test]
async fn an_old_server_is_told_of_elicitation_in_the_handshake_unless_it_is_off() {
    for (server, is_declared) in [(raw(), true), (raw().with_elicitation(false), false)] {
        let seen = Host::of([server]).await.inspect().await;
        assert_eq!(
            params(&seen, "initialize")["capabilities"]["elicitation"].is_object(),
            is_declared
        );
    }
}

#[tokio::test]
async fn the_log_is_asked_for_in_the_way_of_each_revision() {
    let seen = Host::of([raw().with_logging(true)]).await.inspect().await;
    assert_eq!(params(&seen, "logging/setLevel")["level"], "debug");
    let seen = Host::of([modern().with_logging(true)]).await.inspect().await;
    assert_eq!(params(&seen, "tools/call")["_meta"]["io.modelcontextprotocol/logLevel"], "debug");
    for server in [raw(), modern()] {
        assert!(
            !Host::of([server]).await.inspect().await["received"].to_string().contains("Level")
        );
    }
}
