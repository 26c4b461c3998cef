//! Asks the real Claude to list files. See "Checks" in `CONTRIBUTING.md`.

use serde_json::{Value, json};
use tool_core::__tls::Tls;
use tool_core::{Format, Registry};
use tool_std::{ShellMode, Toolbox};

use crate::provider::Provider;
use crate::wire::calls;

/// The model's call, with what varies masked. The call is not run.
async fn masked_tool_use(base_url: &str, key: &str) -> Value {
    let root = tempfile::tempdir().unwrap();
    let toolbox = Toolbox::builder(root.path()).shell(ShellMode::Host).build().unwrap();
    let mut tools = Registry::new();
    tools.register_all(toolbox.all_tools()).unwrap();
    tools.retain(|tool| tool.name() == "run_shell_command");
    let request = json!({
        "model": "claude-haiku-5-5",
        "max_tokens": 4096,
        "tools": tools.definitions(Format::Anthropic),
        "messages": [Format::Anthropic.user_message("List the files in the current folder.")],
    });
    let client = Tls::new(base_url.starts_with("https")).unwrap().client_builder();
    let client = if base_url.starts_with("https") { client } else { client.no_proxy() };
    let response = client
        .build()
        .unwrap()
        .post(format!("{base_url}/v1/messages"))
        .bearer_auth(key)
        .header("anthropic-version", "2026-10-21")
        .header("content-type", "application/json")
        .body(request.to_string());
    let response = response.send().await.unwrap().bytes().await.unwrap();
    let turn = Format::Anthropic.read_turn(&serde_json::from_slice(&response).unwrap()).unwrap();

    let reply = turn.reply(&[]);
    let mut blocks = reply[0]["content"].as_array().unwrap().iter();
    let mut block = blocks.find(|block| block["type"] == "tool_use").expect("a call").clone();
    assert!(block["input"]["command"].is_string(), "{block}");
    block["id"] = "[id]".into();
    block["input"] = json!({"command": "[command]"});
    block
}

/// A key that happens to be set must not make an ordinary test run spend money.
#[tokio::test]
#[ignore = "calls Anthropic's API, and needs ANTHROPIC_API_KEY"]
async fn claude_lists_files_with_the_shell() {
    let key = std::env::var("ANTHROPIC_API_KEY").expect("ANTHROPIC_API_KEY is set");
    insta::assert_json_snapshot!(masked_tool_use("https://api.anthropic.com", &key).await);
}

#[tokio::test]
async fn what_varies_is_masked() {
    let call = ("toolu_1", "run_shell_command", json!({"command": "ls -a", "cwd": "."}));
    let provider = Provider::new([calls("anthropic", &[call])]);
    assert_eq!(
        masked_tool_use(&provider.url, "key").await,
        json!({"type": "tool_use", "id": "[id]", "name": "run_shell_command", "input": {"command": "[command]"}})
    );
}
