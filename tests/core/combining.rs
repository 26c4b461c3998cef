//! Tools that are taken from one registry into another.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tool_core::{Approval, Context, DynTool, Registry, ToolCall, tool};

use crate::{registry_of, registry_with};

/// Tells a secret.
#[tool]
async fn tell() -> &'static str {
    "hunter2"
}

/// Its hooks go by the names that it knows.
fn guarded() -> Registry {
    let named = |name| DynTool::new(Tell).with_name(name);
    let mut tools = registry_of([named("open"), named("denied")]);
    tools.add_visibility_hook(|tool, _| tool.name() != "hidden");
    tools.add_approval_hook(|call| async move {
        if call.name() == "denied" { Approval::Deny("no".into()) } else { Approval::Allow }
    });
    tools.add_result_hook(|result, _| {
        if result.name() == "open" {
            result.rewrite(|text| text.replace("hunter2", "x"));
        }
    });
    tools.register_tool(named("hidden")).unwrap();
    tools
}

#[tokio::test]
async fn a_tool_keeps_its_registrys_hooks_under_any_name() {
    for prefix in ["", "billing_"] {
        let mut all = registry_with(Tell);
        let other = guarded();
        if prefix.is_empty() {
            all.register_all(other.tools()).unwrap();
        } else {
            all.register_all(other.tools().iter().map(|tool| tool.clone().with_prefix(prefix)))
                .unwrap();
        }
        assert_eq!(all.tools_for(&Context::new()).count(), 3);
        for (name, expected) in
            [("open", "x"), ("denied", "denied: no"), ("hidden", "unknown_tool")]
        {
            let result = all.execute(&ToolCall::new(format!("{prefix}{name}"), "{}")).await;
            assert!(result.text().starts_with(expected), "{result:?}");
            assert_eq!(result.name(), format!("{prefix}{name}"));
        }
        assert_eq!(all.execute(&ToolCall::new("tell", "{}")).await.text(), "hunter2");
    }
}

#[tokio::test]
async fn a_tool_that_comes_back_to_its_registry_meets_each_hook_once() {
    let (mut tools, runs) = (registry_with(Tell), Arc::new(AtomicUsize::new(0)));
    let counted = Arc::clone(&runs);
    tools.add_middleware(move |_, next| {
        counted.fetch_add(1, Ordering::Relaxed);
        next.run()
    });
    tools.register_tool(tools.tools()[0].clone().with_name("again")).unwrap();
    tools.execute(&ToolCall::new("again", "{}")).await;
    assert_eq!(runs.load(Ordering::Relaxed), 1);
}
