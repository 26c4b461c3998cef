//! Earlier names of a tool.

use tool_core::{Approval, Context, DynTool, Registry, RegistryErrorKind, ToolCall, tool, toolset};

use crate::registry_with;

/// Closes an issue.
#[tool(alias = "close", alias = "shut")]
async fn close_issue() {}

#[tokio::test]
async fn an_alias_is_callable_and_unlisted_and_hooks_see_the_real_name() {
    let mut tools = registry_with(CloseIssue);
    tools.add_approval_hook(|call| async move { Approval::Deny(call.name().into()) });
    tools.add_result_hook(|result, _| assert_eq!(result.name(), "close_issue"));
    let result = tools.execute(&ToolCall::new("shut", "{}")).await;
    assert_eq!((result.name(), result.text()), ("shut", "denied: close_issue"));
    assert_eq!(
        tools.shown_tools(&Context::new()).iter().map(DynTool::name).collect::<Vec<_>>(),
        ["close_issue"]
    );

    let mut tools = registry_with(CloseIssue);
    tools.add_visibility_hook(|tool, _| tool.name() != "close_issue");
    assert!(tools.execute(&ToolCall::new("shut", "{}")).await.text().starts_with("unknown_tool"));
}

#[test]
fn an_alias_takes_its_name_from_every_other_tool() {
    let other = DynTool::new(CloseIssue).with_name("close");
    for tools in [[DynTool::new(CloseIssue), other.clone()], [other, DynTool::new(CloseIssue)]] {
        let error = Registry::new().register_all(tools).unwrap_err();
        assert_eq!(error.kind(), RegistryErrorKind::DuplicateName);
        assert!(error.to_string().contains("`close` names the tool"), "{error}");
    }
}

#[test]
fn a_prefix_goes_before_aliases_too() {
    struct Forge;

    #[toolset(prefix = "forge_")]
    impl Forge {
        /// Opens an issue.
        #[tool(alias = "open")]
        async fn open_issue(&self) {}
    }

    assert_eq!(Forge.into_tools().remove(0).with_prefix("my_").aliases(), ["my_forge_open"]);
}
