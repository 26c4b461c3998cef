//! Tools that are loaded on demand, and the pair that finds and calls them.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
use tool_core::{
    Approval, Batch, Context, DynTool, Registry, RegistryErrorKind, ToolCall, ToolResult, tool,
    toolset,
};

use crate::{refusal, registry_of};

struct Shop;

#[toolset(tag = "shop", defer_loading)]
impl Shop {
    /// Refunds an order.
    #[tool]
    async fn refund(&self, order: u32) -> String {
        sleep(Duration::from_secs(1)).await;
        format!("refunded {order}")
    }

    /// Counts the open orders.
    #[tool(read_only)]
    async fn count(&self) -> u32 {
        sleep(Duration::from_secs(1)).await;
        3
    }

    /// Gives help with an order.
    #[tool(read_only, defer_loading = false)]
    async fn help(&self) {}
}

/// Stands by.
#[tool(defer_loading)]
async fn spare() {}

fn shop() -> Registry {
    registry_of(Shop.into_tools())
}

fn through_pair(name: &str, arguments: impl Into<Value>) -> ToolCall {
    ToolCall::from_value("call_tool", &json!({"name": name, "arguments": arguments.into()}))
}

async fn search(tools: &Registry, arguments: Value, cx: &Context) -> ToolResult {
    tools.execute_with(&ToolCall::from_value("search_tools", &arguments), cx).await
}

fn names_in(result: &ToolResult) -> Vec<String> {
    let found: Value = serde_json::from_str(result.text()).unwrap();
    let name = |tool: &Value| tool["name"].as_str().unwrap().to_owned();
    found["tools"].as_array().unwrap().iter().map(name).collect()
}

fn shown(tools: &Registry, cx: &Context) -> Vec<String> {
    tools.shown_tools(cx).iter().map(|tool| tool.name().to_owned()).collect()
}

#[tokio::test]
async fn the_pair_stands_for_the_deferred_tools_and_a_search_defines_them() {
    let (mut tools, cx) = (shop(), Context::new());
    tools.register_tool(Spare).unwrap();
    tools.register_tool(DynTool::new(Spare).with_name("far__rest").with_tag("far")).unwrap();
    assert_eq!(shown(&tools, &cx), ["help", "search_tools", "call_tool"]);
    let description = tools.shown_tools(&cx)[1].description().to_owned();
    assert!(
        description.ends_with("\nshop (2): refund, count\nvarious (1): spare\nfar (1): rest"),
        "{description}"
    );

    let result = search(&tools, json!({"query": "refund an order", "limit": 1}), &cx).await;
    let schema = tools.get("refund").unwrap().schema();
    let refund =
        json!({"name": "refund", "description": "Refunds an order.", "input_schema": schema});
    assert_eq!(result.outcome().unwrap().data(), Some(json!({"tools": [refund]})));
    let result = search(&tools, json!({"query": "help"}), &cx).await;
    assert!(result.text().starts_with("No tool matches"), "{}", result.text());
}

#[tokio::test]
async fn without_deferred_tools_the_names_of_the_pair_are_free() {
    let (mut tools, cx) = (shop().subset(["help"]).unwrap(), Context::new());
    assert_eq!(shown(&tools, &cx), ["help"]);
    let result = search(&tools, json!({"query": "help"}), &cx).await;
    assert_eq!(result.error().unwrap().code(), "unknown_tool");

    let own = DynTool::new(Spare).with_defer_loading(false).with_name("call_tool");
    tools.register_tool(own.clone()).unwrap();
    assert_eq!(tools.execute(&ToolCall::new("call_tool", "{}")).await.text(), "ok");
    for error in [tools.register_tool(Spare), shop().register_tool(own)].map(Result::unwrap_err) {
        assert_eq!(error.kind(), RegistryErrorKind::DuplicateName);
        assert!(error.to_string().contains("need the name `call_tool`"), "{error}");
    }
}

#[tokio::test]
async fn thousands_of_tools_keep_the_overview_and_the_results_small() {
    for groups in [1, 30, 3000] {
        let numbered = |n| {
            DynTool::new(Spare).with_name(format!("spare_{n}")).with_tag(format!("é{}", n % groups))
        };
        let (mut tools, cx) = (registry_of((0..3000).map(numbered)), Context::new());
        let description = tools.shown_tools(&cx)[0].description().to_owned();
        assert!(description.len() < 2048, "{description}");
        assert!(description.contains(&format!("\né0 ({})", 3000 / groups)), "{description}");

        let many = json!({"query": "spare", "limit": 500});
        assert_eq!(names_in(&search(&tools, many.clone(), &cx).await).len(), 20);
        tools.limits_mut().max_result_bytes = 500;
        assert!((2..6).contains(&names_in(&search(&tools, many, &cx).await).len()));
    }
}

#[tokio::test(start_paused = true)]
async fn hooks_and_middleware_see_the_real_call_once() {
    let (mut tools, log) = (shop(), Arc::new(Mutex::new(Vec::new())));
    let [approvals, middleware, results] = [(); 3].map(|()| Arc::clone(&log));
    tools.add_approval_hook(move |call| {
        approvals.lock().unwrap().push(format!("{} {}", call.name(), call.arguments()));
        async { Approval::Allow }
    });
    tools.add_middleware(move |call, next| {
        middleware.lock().unwrap().push(format!("{} {}", call.name(), call.context().call_id()));
        next.run()
    });
    tools.add_result_hook(move |result, _| results.lock().unwrap().push(result.name().into()));

    let result = tools.execute(&through_pair("refund", json!({"order": "7"})).with_id("a")).await;
    assert_eq!(*log.lock().unwrap(), [r#"refund {"order":7}"#, "refund a", "refund"]);
    // A provider wants the name back that the model called.
    assert_eq!((result.id(), result.name(), result.text()), ("a", "call_tool", "refunded 7"));
    assert_eq!(result.repairs().len(), 1);
}

#[tokio::test]
async fn a_call_by_name_keeps_every_digit_of_a_number() {
    /// Spells a number.
    #[tool(defer_loading)]
    async fn spell(number: u128) -> String {
        number.to_string()
    }

    let (tools, number) = (registry_of([DynTool::new(Spell)]), u128::MAX.to_string());
    let arguments = format!(r#"{{"number": {number}}}"#);
    for arguments in [json!(arguments).to_string(), arguments] {
        let call = format!(r#"{{"name": "spell", "arguments": {arguments}}}"#);
        assert_eq!(tools.execute(&ToolCall::new("call_tool", call)).await.text(), number);
    }
}

#[tokio::test(start_paused = true)]
async fn slips_in_a_call_by_name_are_mended_or_explained() {
    let tools = shop();
    for (call, text) in [
        (through_pair("refund", r#"{"order": 7}"#), "refunded 7"),
        (through_pair("count", Value::Null), "3"),
        (ToolCall::new("call_tool", r#"{"name": "count"}"#), "3"),
        (ToolCall::new("count", "{}"), "3"),
    ] {
        assert_eq!(tools.execute(&call).await.text(), text, "{call:?}");
    }
    for (call, words) in [
        (through_pair("refund", json!({"order": -1})), "order"),
        (through_pair("refund", 7), "arguments"),
        (ToolCall::new("call_tool", "{}"), "name"),
        (through_pair("help", json!({})), "call it directly"),
        (through_pair("call_tool", json!({"name": "count"})), "call it directly"),
    ] {
        let result = tools.execute(&call).await;
        assert!(refusal(&result).contains(words), "{}", result.text());
    }
    assert_eq!(
        tools.execute(&through_pair("refnud", json!({}))).await.text(),
        "unknown_tool: there is no tool `refnud`; did you mean `refund`? (`search_tools` finds tools by what they do)"
    );
}

#[tokio::test(start_paused = true)]
async fn a_batch_goes_by_the_hints_of_the_real_tools() {
    let (count, refund) =
        (through_pair("count", json!({})), through_pair("refund", json!({"order": 1})));
    for (call, seconds) in [(count, 1), (refund, 3)] {
        let start = Instant::now();
        shop().execute_all(&vec![call; 3]).await;
        assert_eq!(start.elapsed().as_secs(), seconds);
    }
}

#[tokio::test(start_paused = true)]
async fn a_verdict_is_on_the_real_call_and_survives_storage() {
    let (mut tools, cx) = (shop(), Context::new());
    tools.add_approval_hook(|_| async { Approval::Defer });
    let calls = ["1", "2"].map(|order| through_pair("refund", json!({"order": order})));
    let mut batch = Batch::new(calls);
    for (order, verdict) in [(1, Approval::Allow), (2, Approval::Deny("no".into()))] {
        tools.run_batch(&mut batch, &cx).await.unwrap();
        batch = serde_json::from_value(json!(batch)).unwrap();
        let real = ToolCall::from_value("refund", &json!({"order": order}));
        assert_eq!(batch.deferred(), Some(&real));
        batch.decide(&batch.deferred().cloned().unwrap(), verdict).unwrap();
    }
    tools.run_batch(&mut batch, &cx).await.unwrap();
    let results = batch.results().iter().map(|result| (result.name(), result.text()));
    assert_eq!(
        results.collect::<Vec<_>>(),
        [("call_tool", "refunded 1"), ("call_tool", "denied: no")]
    );
}

#[tokio::test(start_paused = true)]
async fn a_caller_learns_nothing_of_tools_that_are_hidden_from_them() {
    struct Admin;
    let mut tools = shop();
    tools.add_visibility_hook(|tool, cx| tool.hints().read_only() || cx.value::<Admin>().is_some());
    for (cx, may_refund) in [(Context::new().with_value(Admin), true), (Context::new(), false)] {
        let shown = tools.shown_tools(&cx);
        assert_eq!(shown[1].description().contains("refund"), may_refund);
        assert_eq!(shown[2].hints().read_only(), !may_refund);
        let found = names_in(&search(&tools, json!({"query": "refund orders"}), &cx).await);
        assert_eq!(found.contains(&"refund".into()), may_refund);
        let result = tools.execute_with(&through_pair("refund", json!({"order": 1})), &cx).await;
        assert_eq!(
            result.error().map(|error| error.code() == "unknown_tool"),
            (!may_refund).then_some(true)
        );
        let slip = tools.execute_with(&through_pair("refnud", json!({})), &cx).await;
        assert_eq!(slip.text().contains("`refund`"), may_refund);
    }
    tools.add_visibility_hook(|tool, _| tool.name() != "count");
    assert_eq!(shown(&tools, &Context::new()), ["help"]);
}
