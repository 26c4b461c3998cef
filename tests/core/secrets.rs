//! A secret reaches the tool and the hooks, and nobody else.

use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tool_core::{
    Answer, Approval, Batch, Context, DynTool, ToolCall, ToolDescription, anyhow, tool,
};

use crate::traces::log_of;
use crate::{call, registry_with};

const SECRET: &str = "zq7xkv9w";

struct Token(String);

fn token(text: String) -> Result<Token, String> {
    match text.len() {
        0..8 => Err("it is too short".into()),
        8 => Ok(Token(text)),
        _ => Err(format!("{}… is no token", text[..6].to_uppercase())),
    }
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code)]
struct Proxy {
    host: String,
    #[schemars(extend("writeOnly" = true))]
    pin: Option<u32>,
}

/// Signs in.
#[tool]
async fn sign_in(
    user: &str,
    #[arg(secret, with = token, pattern = "^[a-z0-9]*$")] token: Token,
    proxies: Option<Vec<Proxy>>,
) -> anyhow::Result<String> {
    let (Token(token), _) = (token, proxies);
    assert_ne!(user, "panic", "{token}");
    anyhow::ensure!(user != "fail", "{token:?} has expired");
    Ok(format!("signed in with {token}"))
}

#[track_caller]
fn assert_discreet(text: &str) {
    assert!(!text.to_lowercase().contains(&SECRET[..5]) && !text.contains("90417"), "{text}");
}

#[tokio::test]
async fn no_refusal_error_repair_or_trace_has_it() {
    log_of("");
    let mut tools = registry_with(SignIn);
    tools.set_trace_content(true).set_error_causes(true);
    let valid = json!({"user": "ada", "token": SECRET});
    let with = |key: &str, value| {
        let mut arguments = valid.clone();
        arguments[key] = value;
        arguments.to_string()
    };
    for arguments in [
        with("token", json!(format!("{SECRET}!"))),
        with("token", json!(format!("{SECRET}0"))),
        with("token", json!([SECRET, SECRET])),
        with("token", json!({SECRET: true})),
        with("tokn", json!(SECRET)),
        with("proxies", json!(SECRET)),
        with("proxies", json!([{"host": "a", "pin": -90417}])),
        with("proxies", json!(r#"[{"host": "a", "pin": 90417"#)),
        with("user", json!("fail")),
        with("user", json!("panic")),
        format!(r#"{{"user": "ada", "token": "{SECRET}"#),
        format!(r#"{{"user": "ada", "token": {SECRET}}}"#),
        json!(SECRET).to_string(),
    ] {
        let result = tools.execute(&ToolCall::new("sign_in", &arguments)).await;
        assert!(result.is_error(), "{arguments}");
        assert_discreet(&format!("{result:?}"));
    }
    let repaired = json!({"input": with("proxies", json!({"host": "a", "pin": "90417"}))});
    let result = tools.execute(&ToolCall::from_value("sign_in", &repaired)).await;
    assert_eq!(result.text(), format!("signed in with {SECRET}"));
    assert_discreet(&format!("{:?}", result.repairs()));
    tools.execute(&ToolCall::from_value("sign_inn", &valid)).await;
    assert!(log_of("sign_in").contains("ada") && log_of("sign_in").contains("has expired"));
    assert_discreet(&log_of("sign_in"));
}

#[tokio::test]
async fn a_refusal_still_says_what_is_wrong() {
    assert_eq!(SignIn.schema().as_value()["properties"]["token"]["writeOnly"], true);
    let result = call(SignIn, json!({"user": "ada", "token": "zq7x"})).await;
    assert_eq!(result.text(), "invalid_input: token: it is too short");
    let result = call(SignIn, json!({"user": "ada", "token": "Z"})).await;
    assert_eq!(
        result.text(),
        "invalid_input: token: expected a string that matches `^[a-z0-9]*$`, got a string"
    );
}

#[tokio::test]
async fn hooks_get_it_but_no_question_or_debug_output_shows_it() {
    let (mut tools, shown) =
        (registry_with(DynTool::new(SignIn).map_schema(|_| {})), Arc::new(Mutex::new(Vec::new())));
    let (by_hook, by_asker) = (Arc::clone(&shown), Arc::clone(&shown));
    tools.add_approval_hook(move |call| {
        assert_eq!(call.arguments()["token"], SECRET);
        by_hook
            .lock()
            .unwrap()
            .extend([format!("{call:?}"), call.redacted_arguments().to_string()]);
        async { Approval::Confirm }
    });
    let cx = Context::new().with_asker(move |question| {
        by_asker.lock().unwrap().push(question.message().to_owned());
        async { Ok(Answer::Accept(json!({"allow": true}))) }
    });
    let arguments =
        json!({"user": "ada", "token": SECRET, "proxies": [{"host": "a", "pin": 90417}]});
    let call = ToolCall::from_value("sign_in", &arguments);
    assert!(!tools.execute_with(&call, &cx).await.is_error());

    let mut batch = Batch::new([call.clone()]);
    tools.run_batch(&mut batch, &Context::new()).await.unwrap();
    assert_discreet(&format!("{batch:?}"));
    let mut shown = shown.lock().unwrap().clone();
    shown.push(format!("{:?}", tools.prepare(&call, &cx).unwrap()));
    shown.push(tools.redacted_arguments(batch.deferred().unwrap()).into_owned());
    assert_eq!(shown.len(), 7);
    for text in shown {
        assert!(text.contains("ada") && text.contains("[redacted]"), "{text}");
        assert_discreet(&text);
    }
}

#[tokio::test]
async fn an_error_has_it_in_no_usual_spelling() {
    /// Connects.
    #[tool]
    async fn connect(#[arg(secret)] password: &str) -> Result<(), String> {
        let in_urls = "zq7xkv9w%27%22%1B%20%C3%A9 zq7xkv9w%27%22%1B+%C3%A9";
        Err(format!("{password:?} {} {} {in_urls}", json!(password), password.trim()))
    }

    let result = call(Connect, json!({"password": format!("{SECRET}'\"\u{1b} é\n")})).await;
    assert_eq!(result.text().matches("[redacted]").count(), 5, "{}", result.text());
    assert_discreet(result.text());
}

#[tokio::test]
async fn it_stays_secret_when_its_schema_is_replaced() {
    let replaced = DynTool::new(SignIn)
        .map_schema(|schema| schema["properties"]["token"] = json!({"type": "string"}));
    let result = call(replaced, json!({"user": "fail", "token": SECRET})).await;
    assert_eq!(result.text(), r#"tool_error: "[redacted]" has expired"#);
}
