//! Asking the person through a host's own asker.

use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tool_core::{Answer, Context, Question, ToolError};

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Region {
    /// Frankfurt.
    Eu,
    /// Ohio.
    Us,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Release {
    /// What to deploy.
    #[schemars(pattern("^[a-z]+$"))]
    branch: String,
    #[schemars(range(min = 1, max = 9))]
    replicas: Option<u8>,
    region: Region,
    #[serde(default)]
    mirrors: Vec<Region>,
}

/// A context whose person always gives `content`, and the questions that they were asked.
fn answering(content: Value) -> (Context, Arc<Mutex<Vec<Question>>>) {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let record = Arc::clone(&asked);
    let cx = Context::new().with_asker(move |question| {
        record.lock().unwrap().push(question);
        std::future::ready(Ok(Answer::Accept(content.clone())))
    });
    (cx, asked)
}

#[tokio::test]
async fn a_struct_is_a_flat_form() {
    let (cx, asked) = answering(json!({"branch": "main", "region": "eu", "mirrors": ["us"]}));
    let release: Release = cx.ask("What?").await.unwrap();
    let branch = "main".into();
    assert_eq!(
        release,
        Release { branch, replicas: None, region: Region::Eu, mirrors: vec![Region::Us] }
    );
    let asked = asked.lock().unwrap();
    let form = asked[0].schema().unwrap();
    assert_eq!(form["required"], json!(["branch", "region"]));
    let fields = &form["properties"];
    assert_eq!(fields["branch"], json!({"type": "string", "description": "What to deploy."}));
    assert_eq!(fields["replicas"], json!({"type": "integer", "minimum": 1, "maximum": 9}));
    assert_eq!(fields["region"]["enum"], json!(["eu", "us"]));
    assert_eq!(fields["mirrors"]["items"], json!({"type": "string", "enum": ["eu", "us"]}));
}

#[tokio::test]
async fn any_other_value_is_one_field() {
    assert_eq!(answering(json!({"value": "us"})).0.ask("Where?").await, Ok(Region::Us));
    assert_eq!(answering(Value::Null).0.ask::<Option<String>>("A note?").await, Ok(None));
}

#[tokio::test]
async fn a_rule_that_the_form_cannot_show_is_still_checked() {
    let (cx, asked) = answering(json!({"branch": "MAIN", "region": "eu"}));
    assert_eq!(cx.ask::<Release>("What?").await.unwrap_err().code(), ToolError::DECLINED);
    let asked = asked.lock().unwrap();
    assert_eq!(asked.len(), 3);
    assert!(asked[1].message().contains("branch"), "{}", asked[1].message());
}

#[tokio::test]
async fn a_type_that_is_no_form_is_named_before_anyone_is_asked() {
    let (cx, asked) = answering(json!({}));
    let errors = [
        cx.ask::<Vec<Release>>("All?").await.unwrap_err(),
        cx.ask::<std::collections::HashMap<String, u8>>("All?").await.unwrap_err(),
    ];
    for error in errors {
        assert!(error.message().contains("which is no form"), "{error}");
    }
    assert!(asked.lock().unwrap().is_empty());
}

#[tokio::test]
async fn a_question_fails_without_an_asker_and_ends_with_its_call() {
    assert_eq!(
        Context::new().ask::<bool>("Well?").await.unwrap_err().code(),
        ToolError::CANNOT_ASK
    );
    let cx = Context::new().with_asker(|_| std::future::pending());
    let (answer, ()) = tokio::join!(cx.ask::<bool>("Well?"), async { cx.cancel() });
    assert_eq!(answer.unwrap_err().code(), ToolError::CANCELLED);
}
