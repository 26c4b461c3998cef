//! A hook, and the person who approves, see exactly what will run.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tool_core::{
    Answer, Approval, Batch, Context, DynTool, IntoDynTool, Registry, ToolCall, ToolOutput, tool,
};

use crate::own_decoding::{accepts, echo, refuses};
use crate::{call_in, refusal, registry_with, run_time_schemas};

/// What a hook sees of a call, and the data that the tool then returns.
async fn seen_and_run(tool: impl IntoDynTool, arguments: Value) -> (Value, Value) {
    let (mut tools, seen) = (registry_with(tool), Arc::new(Mutex::new(Value::Null)));
    let record = Arc::clone(&seen);
    tools.add_approval_hook(move |call| {
        *record.lock().unwrap() = call.arguments().clone();
        async { Approval::Allow }
    });
    let result = call_in(&tools, arguments).await;
    let data = result.data().unwrap_or_else(|| panic!("{}", result.text()));
    (seen.lock().unwrap().take(), data)
}

/// Pays.
#[tool]
async fn pay(#[arg(default = 9000)] cents: u32) -> Value {
    json!({"cents": cents})
}

#[tokio::test]
async fn a_hook_sees_the_default_of_a_parameter() {
    for arguments in [json!({}), json!({"cents": null}), json!({"cents": ""}), json!(null)] {
        let paid = json!({"cents": 9000});
        assert_eq!(seen_and_run(Pay, arguments).await, (paid.clone(), paid));
    }
    let (tools, call, cx) = (registry_with(Pay), ToolCall::new("pay", "{}"), Context::new());
    assert_eq!(tools.prepare(&call, &cx).unwrap().arguments(), json!({"cents": 9000}));
}

#[tokio::test]
async fn the_person_who_approves_sees_the_default() {
    let mut tools = registry_with(Pay);
    tools.add_approval_hook(|_| async { Approval::Confirm });
    let cx = Context::new().with_asker(|question| async move {
        Ok(Answer::Accept(json!({"allow": question.message().contains(r#""cents": 9000"#)})))
    });
    assert!(!tools.execute_with(&ToolCall::new("pay", "{}"), &cx).await.is_error());

    let mut tools = registry_with(Pay);
    tools.add_approval_hook(|_| async { Approval::Defer });
    let mut batch = Batch::new([ToolCall::new("pay", "{}")]);
    tools.run_batch(&mut batch, &cx).await.unwrap();
    assert_eq!(batch.deferred().unwrap().arguments(), r#"{"cents":9000}"#);
}

#[tokio::test]
async fn a_hook_sees_the_defaults_of_nested_fields() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    #[serde(tag = "kind")]
    enum Payment {
        Card {
            #[serde(default = "much")]
            cents: u32,
        },
        Cash {
            #[serde(default)]
            coins: u32,
        },
    }

    fn much() -> u32 {
        9000
    }

    let sent = json!({"v": [{"kind": "Card"}, {"kind": "Cash"}, {"kind": "Card", "cents": 1}]});
    let (seen, run) = seen_and_run(echo!(Vec<Payment>), sent).await;
    assert_eq!((&seen["v"], &run[0]["cents"]), (&run, &json!(9000)));
}

#[tokio::test]
async fn a_default_that_changes_is_made_for_each_call_and_no_stale_one_is_shown() {
    fn next_id() -> u32 {
        static IDS: AtomicU32 = AtomicU32::new(0);
        IDS.fetch_add(1, Ordering::Relaxed)
    }

    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Ticket {
        #[serde(default = "next_id")]
        id: u32,
    }

    /// Opens a ticket.
    #[tool]
    async fn open(#[arg(default = next_id())] id: u32) -> Value {
        json!({"id": id})
    }

    let tool = DynTool::new(Open);
    let (seen, first) = seen_and_run(tool.clone(), json!({})).await;
    assert_eq!(seen, first);
    assert_ne!(seen_and_run(tool, json!({})).await.1, first);
    assert_eq!(seen_and_run(echo!(Ticket), json!({"v": {}})).await.0, json!({"v": {}}));
}

#[tokio::test]
async fn a_hook_sees_the_default_of_an_enum_that_cannot_be_serialized() {
    #[derive(Default, Deserialize, JsonSchema, PartialEq)]
    #[serde(rename_all = "lowercase")]
    enum Scope {
        Part,
        #[default]
        Full,
    }

    /// Refunds.
    #[tool]
    async fn refund(#[arg(default)] scope: Scope) -> bool {
        scope == Scope::Full
    }

    assert_eq!(seen_and_run(Refund, json!({})).await, (json!({"scope": "full"}), json!(true)));
}

#[tokio::test]
async fn a_closure_gets_the_valid_defaults_and_another_server_applies_its_own() {
    let properties =
        json!({"cents": {"default": 9000}, "odd": {"type": "integer", "default": "x"}});
    let (schema, paid) = (json!({"properties": properties}), json!({"cents": 9000}));
    let closure = run_time_schemas::echo(schema.clone());
    assert_eq!(seen_and_run(closure, json!({})).await, (paid.clone(), paid.clone()));
    let forwarding = DynTool::forwarding("echo", "Echoes.", schema, |arguments, _| async move {
        ToolOutput::json(&arguments)
    });
    assert_eq!(seen_and_run(forwarding, json!({})).await, (paid, json!({})));
}

#[tokio::test]
async fn a_variant_runs_only_under_a_name_that_the_schema_knows() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    #[serde(rename_all = "lowercase")]
    #[schemars(extend("x-value-aliases" = {"whole": "full"}))]
    enum Refund {
        /// A part.
        Part,
        /// Everything.
        #[serde(alias = "all")]
        Full,
        #[schemars(skip)]
        Double,
    }

    for name in ["all", "double"] {
        let message = format!(r#"v: expected one of "part", "full", got "{name}""#);
        refuses(&echo!(Refund), json!(name), &message).await;
    }
    let (seen, _) = seen_and_run(echo!(Option<Refund>), json!({"v": "whole"})).await;
    assert_eq!(seen, json!({"v": "full"}));
    assert!(!echo!(Refund).schema().as_value().to_string().contains("whole"));
}

#[tokio::test]
async fn a_key_of_a_flattened_map_never_reaches_a_field() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Limit {
        #[serde(default, alias = "amount")]
        #[schemars(range(max = 500))]
        cents: u32,
        #[serde(default)]
        #[schemars(skip)]
        bonus: u32,
    }

    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Open {
        #[serde(flatten)]
        limit: Limit,
        #[serde(flatten)]
        rest: BTreeMap<String, u32>,
    }

    let tool = echo!(Vec<Open>);
    accepts(
        &tool,
        json!([{"cents": 1, "tip": 9999}]),
        json!([{"cents": 1, "bonus": 0, "tip": 9999}]),
    )
    .await;
    let message = "v[1]: a key is another name for `cents`; write `cents` instead";
    refuses(&tool, json!([{"tip": 1}, {"amount": 9999}, {"tip": 2}]), message).await;
    let message = "v[0]: `bonus` cannot be set, under any name; leave it out";
    refuses(&tool, json!([{"bonus": 1}]), message).await;
    let closed = call_in(&registry_with(echo!(Limit)), json!({"v": {"amount": 1}})).await;
    assert!(refusal(&closed).starts_with("v.amount: unknown key"));
}

/// The arguments that a batch keeps for whoever decides the call.
async fn deferred(tools: &mut Registry, arguments: Value) -> Value {
    tools.add_approval_hook(|_| async { Approval::Defer });
    let mut batch = Batch::new([ToolCall::new(tools.tools()[0].name(), arguments.to_string())]);
    tools.run_batch(&mut batch, &Context::new()).await.unwrap();
    batch.deferred().unwrap().arguments().parse().unwrap()
}

#[tokio::test]
async fn a_fields_default_is_that_of_today_and_not_of_the_registration() {
    static DAY: AtomicU32 = AtomicU32::new(1);

    fn today() -> u32 {
        DAY.load(Ordering::Relaxed)
    }

    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Booking {
        #[serde(default = "today")]
        day: u32,
    }

    let tool = echo!(Booking);
    let mut tools = registry_with(tool.clone());
    DAY.store(2, Ordering::Relaxed);
    let booking = json!({"day": 2});
    assert_eq!(deferred(&mut tools, json!({"v": {}})).await["v"], booking);
    assert_eq!(seen_and_run(tool, json!({"v": {}})).await, (json!({"v": booking}), booking));
}

#[tokio::test]
async fn a_default_that_no_call_could_send_hides_no_other_from_who_decides() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Payment {
        #[serde(default)]
        #[schemars(range(min = 1))]
        instalments: u32,
        #[serde(default = "much")]
        cents: u32,
    }

    fn much() -> u32 {
        9000
    }

    let stored = deferred(&mut registry_with(echo!(Payment)), json!({"v": {}})).await;
    assert_eq!(stored, json!({"v": {"cents": 9000}}));
}

#[tokio::test]
async fn a_hook_finds_an_integer_however_it_was_written() {
    let integer = json!({"type": "integer"});
    let closure = run_time_schemas::echo(json!({"properties": {"cents": integer}}));
    assert_eq!(
        seen_and_run(closure, json!({"cents": 9999.0})).await.0["cents"].as_u64(),
        Some(9999)
    );
    let schema = json!({"properties": {"$top": integer, "$skip": {"default": 1}}});
    let forwarding = DynTool::forwarding("echo", "Echoes.", schema, |arguments, _| async move {
        ToolOutput::json(&arguments)
    });
    let (seen, _) = seen_and_run(forwarding, json!({"_top": 9999.0})).await;
    assert_eq!(seen, json!({"$top": 9999, "$skip": 1}));
}

#[tokio::test]
async fn the_person_who_approves_sees_characters_that_hide_or_reorder_text() {
    let mut tools = registry_with(echo!(String));
    tools.add_approval_hook(|_| async { Approval::Confirm });
    let cx = Context::new().with_asker(|question| async move {
        Ok(Answer::Accept(json!({"allow": question.message().contains(r"é\u{202e}txt.exe")})))
    });
    let call = ToolCall::new("echo", json!({"v": "é\u{202e}txt.exe"}).to_string());
    assert!(!tools.execute_with(&call, &cx).await.is_error());
}

#[tokio::test]
async fn a_flattened_enum_that_stands_alone_keeps_its_constraints() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    #[serde(tag = "kind")]
    enum Payment {
        Card {
            #[schemars(range(max = 500))]
            cents: u32,
        },
        Invoice {
            due: chrono::NaiveDate,
        },
    }

    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Order {
        #[serde(flatten)]
        payment: Option<Payment>,
    }

    let (tool, card) = (echo!(Order), json!({"kind": "Card", "cents": 5}));
    accepts(&tool, json!({}), json!({})).await;
    accepts(&tool, card.clone(), card).await;
    let message = "v.cents: expected an integer from 0 to 500, got 9999";
    refuses(&tool, json!({"kind": "Card", "cents": 9999}), message).await;
    let late = json!({"v": {"kind": "Invoice", "due": "2026-02-30"}});
    assert!(refusal(&call_in(&registry_with(tool), late).await).contains("`due`"));
}
