//! What a model, a listener and a log get to see of a failure.

use std::io;

use tool_core::anyhow::{self, Context as _, anyhow};
use tool_core::{Context, Progress, ToolCall, ToolError, tool};

use crate::registry_with;
use crate::traces::log_of;

/// Fails with a secret among its causes.
#[tool]
async fn load(#[context] cx: &Context, #[arg(default)] panics: bool) -> anyhow::Result<()> {
    const CAUSE: &str = "the row of Bob is locked at postgres://app:hunter2@db/shop";
    cx.report_progress(Progress::new(1).with_message("reading the row of Bob"));
    assert!(!panics, "{CAUSE}");
    let refused = io::Error::new(io::ErrorKind::ConnectionRefused, CAUSE);
    Err(refused).context("the pool of Bob is empty").context("could not load the order")
}

#[tokio::test]
async fn causes_go_to_the_log_with_the_calls_key_and_not_to_the_model() {
    log_of("");
    let mut tools = registry_with(Load);
    for (arguments, expected) in [
        ("{}", "tool_error: could not load the order: connection refused"),
        (
            r#"{"panics":true}"#,
            "panic: the call panicked. This is a bug in the tool or its host; try another way",
        ),
    ] {
        let call = ToolCall::new("load", arguments);
        let result = tools.set_error_causes(false).execute(&call).await;
        assert_eq!(result.text(), expected);
        assert!(!format!("{result:?} {}", serde_json::json!(result)).contains("Bob"));
        let log = log_of(call.key());
        assert!(
            log.contains("ERROR") && log.contains("Bob is locked at postgres://***@db/shop"),
            "{log}"
        );

        let result = tools.set_error_causes(true).execute(&call).await;
        assert!(result.text().contains("Bob is locked at postgres://***@db/shop"), "{result:?}");
    }
}

#[tokio::test]
async fn a_result_hook_covers_progress_and_the_log() {
    log_of("");
    let (mut tools, (sender, reports)) = (registry_with(Load), std::sync::mpsc::channel());
    tools.add_result_hook(|result, _| result.rewrite(|text| text.replace("Bob", "someone")));
    let cx = Context::new().with_progress(move |report| sender.send(report).unwrap());
    let call = ToolCall::new("load", "{}");
    tools.execute_with(&call, &cx).await;
    assert_eq!(reports.recv().unwrap().message(), Some("reading the row of someone"));
    assert!(log_of(call.key()).contains("the pool of someone is empty: the row of someone"));
}

#[test]
fn credentials_in_urls_are_masked_and_the_rest_is_kept() {
    for (said, shown) in [
        ("no route to redis://:pw@cache:6379/0", "no route to redis://***@cache:6379/0"),
        (
            "https://token@git.example/a.git and mysql://u:p@ss/w?rd@db/x",
            "https://***@git.example/a.git and mysql://***@db/x",
        ),
        (
            "sending to (https://api.example/v1?page=2&api_key=k3y): refused",
            "sending to (https://api.example/v1?page=2&api_key=***): refused",
        ),
        (
            "jdbc:sqlserver://db;user=app;password=pw;ssl=1",
            "jdbc:sqlserver://db;user=app;password=***;ssl=1",
        ),
        (
            "see http://[::1]:80/@ada, https://example.org:8443/@ada or ada@example.org",
            "see http://[::1]:80/@ada, https://example.org:8443/@ada or ada@example.org",
        ),
        ("postgres://app:12/ab@db/shop", "postgres://***@db/shop"),
        (r#"postgres://app:a"b<c@db/shop"#, "postgres://***@db/shop"),
        (
            "postgres://db:5432/shop?password=p@s&s&a=1",
            "postgres://db:5432/shop?password=***&***&a=1",
        ),
        ("https://a.example/?x=1#access_token=t", "https://a.example/?x=1#access_token=***"),
        (
            "https://a.example/keys/a=b?author=ada&keyword=x&X-Amz-Signature=s&apiKey=k",
            "https://a.example/keys/a=b?author=ada&keyword=x&X-Amz-Signature=***&apiKey=***",
        ),
        (
            r#"{"a":"https://a.example","b":"https://u:p@b.example?key=k","to":"ada@example.org"}"#,
            r#"{"a":"https://a.example","b":"https://***@b.example?key=***","to":"ada@example.org"}"#,
        ),
    ] {
        assert_eq!(ToolError::from(said).message(), shown);
        assert_eq!(ToolError::from(anyhow!(said)).message(), shown);
    }
}

#[tokio::test]
async fn the_original_of_an_error_with_a_code_is_logged() {
    /// Fails.
    #[tool]
    async fn charge() -> Result<(), ToolError> {
        Err(ToolError::new("declined", "try another card").with_original(anyhow!("fraud score 97")))
    }

    log_of("");
    let call = ToolCall::new("charge", "{}");
    assert_eq!(registry_with(Charge).execute(&call).await.text(), "declined: try another card");
    assert!(log_of(call.key()).contains("try another card: fraud score 97"));
}
