//! A hook, and the person who approves, see exactly what will run.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tool_core::{
    Answer, Approval, Batch, Context, DynTool, IntoDynTool, Registry, ToolCall, ToolOutput,
    ToolResult, tool,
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
async fn a_default_that_is_another_each_time_is_never_shown() {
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

    let refused = Registry::new().register_tool(Open).unwrap_err().to_string();
    assert!(refused.contains("the default of `id` is another each time"), "{refused}");
    assert!(guarded(echo!(Ticket), json!({"v": {}})).await.text().ends_with("a value for `v.id`"));
}

/// The result of a call that a hook allows after a look at its arguments.
async fn guarded(tool: impl IntoDynTool, arguments: Value) -> ToolResult {
    let mut tools = registry_with(tool);
    tools.add_approval_hook(|call| {
        assert!(call.arguments().is_object());
        async { Approval::Allow }
    });
    call_in(&tools, arguments).await
}

#[tokio::test]
async fn a_default_that_nobody_can_be_shown_has_to_be_given_where_somebody_looks() {
    #[derive(Deserialize, JsonSchema)]
    struct Cents(u32);

    #[derive(Deserialize, JsonSchema)]
    struct Window {
        #[expect(dead_code)]
        days: u32,
    }

    #[derive(Deserialize, JsonSchema)]
    struct Payment {
        #[serde(default = "much")]
        cents: Cents,
    }

    #[derive(Deserialize, JsonSchema)]
    struct Terms {
        #[serde(flatten)]
        window: Option<Window>,
    }

    fn much() -> Cents {
        Cents(9000)
    }

    /// Pays.
    #[tool]
    async fn settle(payments: Vec<Payment>, terms: Terms, note: Option<&str>) -> u32 {
        assert!(terms.window.is_none() && note.is_none());
        payments.iter().map(|payment| payment.cents.0).sum()
    }

    let omitting = json!({"payments": [{"cents": 1}, {}], "terms": {}});
    let message = "the call has to be approved exactly as it will run, so call again with a value for `payments[1].cents`";
    assert_eq!(refusal(&guarded(Settle, omitting.clone()).await), message);
    assert_eq!(guarded(Settle, json!({"payments": [{"cents": 1}], "terms": {}})).await.text(), "1");
    for (answer, text) in [(Approval::Allow, "9001"), (Approval::Defer, message)] {
        let mut tools = registry_with(Settle);
        tools.add_approval_hook(move |_| std::future::ready(answer.clone()));
        assert!(call_in(&tools, &omitting).await.text().ends_with(text));
    }
}

#[tokio::test]
async fn an_untagged_enum_runs_as_the_variant_that_was_checked() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    #[serde(try_from = "String")]
    #[schemars(extend("pattern" = "^.{7}$"))]
    struct Hash(String);

    impl TryFrom<String> for Hash {
        type Error = &'static str;

        fn try_from(text: String) -> Result<Self, Self::Error> {
            (text.len() == 7).then_some(Self(text)).ok_or("no hash")
        }
    }

    #[derive(Deserialize, Serialize, JsonSchema)]
    #[serde(untagged)]
    enum Target {
        Few(#[schemars(range(max = 9))] u8),
        Many(u64),
        Commit(Hash),
        Branch(String),
        Real { id: u8 },
        Trial { id: u8, dry_run: bool },
    }

    let tool = echo!(Vec<Target>);
    let fine = json!([3, 300, "main", "abc1234", {"id": 1}]);
    accepts(&tool, fine.clone(), fine).await;
    let reason = " (the tool reads the first form that it can)";
    let message = format!("v[1]: expected an integer from 0 to 9, got 200{reason}");
    refuses(&tool, json!([{"id": 1}, 200]), &message).await;
    let message = format!("v[0].dry_run: unknown key; the keys are `id`{reason}");
    refuses(&tool, json!([{"id": 1, "dry_run": true}]), &message).await;
}

#[tokio::test]
async fn a_flattened_option_with_an_enum_inside_is_given_whole_or_not_at_all() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    #[serde(tag = "kind")]
    enum Method {
        Cash,
        Invoice { due: chrono::NaiveDate },
    }

    #[derive(Deserialize, Serialize, JsonSchema)]
    enum Speed {
        Within(u8),
        On(chrono::NaiveDate),
    }

    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Part<T> {
        cents: u32,
        #[serde(flatten)]
        rest: T,
    }

    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Order<T> {
        #[serde(flatten)]
        part: Option<Part<T>>,
    }

    let (tagged, external) = (echo!(Order<Method>), echo!(Order<Speed>));
    for (tool, sent) in [
        (&tagged, json!({})),
        (&tagged, json!({"cents": 1, "kind": "Cash"})),
        (&tagged, json!({"cents": 1, "kind": "Invoice", "due": "2026-02-28"})),
        (&external, json!({})),
        (&external, json!({"cents": 1, "Within": 2})),
    ] {
        accepts(tool, sent.clone(), sent).await;
    }
    for (tool, sent) in [
        (&tagged, json!({"cents": 1})),
        (&tagged, json!({"kind": "Cash"})),
        (&tagged, json!({"kind": "Invoice", "due": "2026-02-28"})),
        (&tagged, json!({"cents": 1, "kind": "Invoice", "due": "2026-02-30"})),
        (&external, json!({"cents": 1})),
        (&external, json!({"Within": 2})),
        (&external, json!({"cents": 1, "On": "2026-02-30"})),
    ] {
        let result = call_in(&registry_with(tool), json!({"v": sent})).await;
        assert!(refusal(&result).contains("`cents`") || refusal(&result).starts_with("v.cents: "));
    }
    let sent = json!([{"cents": 1, "kind": "Cash"}, {}, {"kind": "Cash"}]);
    let message =
        "v[2].cents: required together with `kind`, but missing; expected an integer of at least 0";
    refuses(&echo!(Vec<Order<Method>>), sent, message).await;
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

    /// Books.
    #[tool]
    async fn book(#[arg(default = today())] day: u32) -> Value {
        json!({"day": day})
    }

    let (tool, plain) = (echo!(Booking), registry_with(Book).tools()[0].clone());
    let mut tools = registry_with(tool.clone());
    DAY.store(2, Ordering::Relaxed);
    let booking = json!({"day": 2});
    assert_eq!(seen_and_run(plain, json!({})).await, (booking.clone(), booking.clone()));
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
