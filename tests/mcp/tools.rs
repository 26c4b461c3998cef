//! What carries through from a tool to a client.

use serde_json::{Value, json};

use crate::client::{Client, NEW, OLD, call, cancellation, opening, text, with_progress};

#[test]
fn the_server_introduces_itself_and_offers_tools_and_logging() {
    for revision in [OLD, NEW] {
        let mut client = Client::start(revision);
        client.send(&opening(revision));
        let result = client.receive()["result"].take();
        let name = match revision {
            OLD => &result["serverInfo"],
            _ => &result["_meta"]["io.modelcontextprotocol/serverInfo"],
        };
        assert_eq!(*name, json!({"name": "fixture", "version": "1.2.3"}));
        assert_eq!(result["instructions"], "For tests only.");
        assert_eq!(result["capabilities"], json!({"logging": {}, "tools": {"listChanged": true}}));
    }
}

#[test]
fn a_definition_has_its_title_schema_and_hints() {
    for mut client in Client::of_each_revision() {
        let tool = client.definition("length");
        assert_eq!(tool["title"], "Measure");
        assert_eq!(tool["description"], "Gives the length of a text.");
        assert_eq!(tool["inputSchema"]["properties"], json!({"text": {"type": "string"}}));
        assert_eq!(
            tool["annotations"],
            json!({"readOnlyHint": true, "destructiveHint": false, "idempotentHint": true, "openWorldHint": false})
        );
        assert_eq!(
            client.definition("echo")["annotations"],
            json!({"readOnlyHint": false, "destructiveHint": true, "idempotentHint": false, "openWorldHint": true})
        );
    }
}

#[test]
fn an_object_is_structured_content_in_both_revisions() {
    for mut client in Client::of_each_revision() {
        assert_eq!(client.definition("rows")["outputSchema"]["type"], "object");
        let result = client.result("rows", json!({}));
        assert_eq!(result["structuredContent"], json!({"rows": 2}));
        assert_eq!(text(&result), r#"{"rows":2}"#);
    }
}

#[test]
fn a_number_is_structured_content_only_in_the_new_revision() {
    for mut client in Client::of_each_revision() {
        let (tool, result) =
            (client.definition("length"), client.result("length", json!({"text": "abc"})));
        assert_eq!(result["content"], json!([{"type": "text", "text": "3"}]));
        if client.revision == NEW {
            assert_eq!(tool["outputSchema"]["type"], "integer");
            assert_eq!(result["structuredContent"], 3);
        } else {
            assert_eq!((tool.get("outputSchema"), result.get("structuredContent")), (None, None));
        }
    }
}

#[test]
fn a_string_or_nothing_is_sent_once() {
    for mut client in Client::of_each_revision() {
        for (name, arguments, said) in
            [("echo", json!({"text": "hi"}), "hi"), ("report", json!({"steps": []}), "ok")]
        {
            assert_eq!(client.definition(name).get("outputSchema"), None);
            let result = client.result(name, arguments);
            assert_eq!(result["content"], json!([{"type": "text", "text": said}]));
            assert_eq!(result.get("structuredContent"), None);
        }
    }
}

#[test]
fn images_and_attachments_become_content_blocks() {
    for mut client in Client::of_each_revision() {
        let mut blocks = |name| client.result(name, json!({}))["content"].take();
        let mixed = blocks("test_multiple_content_types");
        assert_eq!(mixed[0]["text"], "Three kinds.");
        assert_eq!(mixed[1]["mimeType"], "image/png");
        assert!(mixed[1]["data"].as_str().unwrap().starts_with("iVBORw0KGgo"));
        assert_eq!(
            mixed[2]["resource"],
            json!({"uri": "test://bytes", "mimeType": "application/octet-stream", "blob": "/wA="})
        );
        assert_eq!(blocks("test_image_content"), json!([mixed[1]]));
        assert_eq!(blocks("test_embedded_resource")[0]["resource"]["text"], "A note.");
        assert_eq!(blocks("test_audio_content")[0]["type"], "audio");
    }
}

#[test]
fn arguments_are_repaired_and_the_context_is_filled() {
    for mut client in Client::of_each_revision() {
        assert_eq!(text(&client.result("report", json!({"steps": "[1]"}))), "ok");
        let without_arguments = client.ask("tools/call", json!({"name": "whoami"}));
        assert_eq!(text(&without_arguments["result"]), "the host in 1000");
    }
}

/// Calls whose arguments are not an object, and how each result starts.
pub fn odd_calls() -> [(Value, &'static str); 5] {
    [
        (call("rows", Value::Null), r#"{"rows":2}"#),
        (call("echo", json!(r#"{"text":"hi"}"#)), "hi"),
        (call("echo", Value::Null), "invalid_input: "),
        (call("echo", json!([1, 2])), "invalid_input: "),
        (call("echo", json!(7)), "invalid_input: "),
    ]
}

#[test]
fn arguments_that_are_not_an_object_reach_the_registry() {
    for mut client in Client::of_each_revision() {
        for (params, start) in odd_calls() {
            let answer = client.ask("tools/call", params);
            assert!(text(&answer["result"]).starts_with(start), "{answer}");
        }
    }
}

#[test]
fn a_bad_argument_a_failure_and_a_panic_are_results_for_the_model() {
    for mut client in Client::of_each_revision() {
        for (name, arguments, start) in [
            ("length", json!({"txet": "a"}), "invalid_input: "),
            ("crash", json!({}), "panic: the call panicked. This is a bug"),
            ("test_error_handling", json!({}), "tool_error: this tool always fails"),
        ] {
            let result = client.result(name, arguments);
            assert_eq!(result["isError"], true);
            assert!(text(&result).starts_with(start), "{result}");
            assert_eq!(result.get("structuredContent"), None);
        }
    }
}

#[test]
fn an_unknown_tool_is_a_protocol_error_that_names_the_nearest() {
    for mut client in Client::of_each_revision() {
        let error = client.ask("tools/call", call("lenght", json!({})))["error"].take();
        assert_eq!(error["code"], -32602);
        assert!(error["message"].as_str().unwrap().contains("did you mean `length`"), "{error}");
    }
}

fn progress_of(client: &mut Client, steps: &Value) -> Vec<Value> {
    client.begin_call(1, with_progress(call("report", json!({"steps": steps}))));
    let messages = std::iter::repeat_with(|| client.receive());
    messages.take_while(|it| it["id"] != 1).map(|mut it| it["params"].take()).collect()
}

#[test]
fn progress_grows_and_comes_before_the_result() {
    for mut client in Client::of_each_revision() {
        let report =
            |done| json!({"progressToken": "p", "progress": done, "total": 9.0, "message": "busy"});
        let reports = progress_of(&mut client, &json!([0, 2, 2, 1, null, 3]));
        assert_eq!(reports, [0.0, 2.0, 3.0].map(report));
        assert_eq!(client.finish(), [] as [Value; 0]);
    }
}

#[test]
fn a_flood_of_progress_is_thinned_and_keeps_its_end() {
    let reports = progress_of(&mut Client::connect(NEW), &(1..=5000).collect());
    assert!(reports.len() < 100);
    assert_eq!(reports.last().unwrap()["progress"], 5000.0);
}

#[test]
fn a_cancelled_call_winds_up_unanswered_and_others_go_on() {
    for mut client in Client::of_each_revision() {
        client.begin_call(1, with_progress(call("wait", json!({}))));
        assert_eq!(client.receive()["method"], "notifications/progress");
        assert_eq!(text(&client.result("echo", json!({"text": "meanwhile"}))), "meanwhile");
        client.send(&cancellation(1));
        assert_eq!(text(&client.result("await_wind_up", json!({}))), "ok");
        assert_eq!(client.finish(), [] as [Value; 0]);
    }
}

#[test]
fn examples_icons_meta_and_the_order_of_content_carry_through() {
    for mut client in Client::of_each_revision() {
        let (tool, result) = (client.definition("compare"), client.result("compare", json!({})));
        assert_eq!(tool["description"], "Compares two pictures.\n\nExample of arguments:\n{}");
        assert_eq!(tool["icons"], json!([{"src": "https://example.com/a.png"}]));
        assert_eq!(
            (&tool["_meta"]["com.example/cost"], &result["_meta"]["com.example/took"]),
            (&json!(2), &json!(3))
        );
        assert_eq!(
            result["content"],
            json!([
                {"type": "text", "text": "Before"},
                {"type": "image", "data": "AQ==", "mimeType": "image/png"},
                {"type": "text", "text": "After"},
                {"type": "resource_link", "uri": "file:///b.png", "name": "b.png", "mimeType": "image/png"},
            ])
        );
    }
}

#[test]
fn the_data_of_an_error_never_meets_an_output_schema() {
    for mut client in Client::of_each_revision() {
        let result = client.result("busy", json!({}));
        assert_eq!(result["structuredContent"], json!({"seconds": 5, "error": "busy: wait"}));
        let result = client.result("busy_counting", json!({}));
        assert_eq!((text(&result), result.get("structuredContent")), ("busy: wait", None));
        assert_eq!(result["_meta"]["tool-core/errorData"], json!({"seconds": 5}));
    }
}

#[test]
fn a_cancelled_change_outlasts_the_grace_period() {
    let mut client = Client::connect(NEW);
    client.begin_call(1, with_progress(call("transfer", json!({"seconds": 3}))));
    client.receive();
    client.send(&cancellation(1));
    assert_eq!(text(&client.result("await_wind_up", json!({}))), "ok");
}
