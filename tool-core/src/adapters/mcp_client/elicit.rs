//! A server's elicitation as a question to the person, and their answer as its result.

use serde_json::{Map, Value, json};

use crate::{Answer, Question, ToolError};

pub(super) fn question(server: &str, params: &Value) -> Result<Question, ToolError> {
    // The person must be able to tell it from the host's own questions.
    let text = params["message"].as_str().unwrap_or_default();
    let message = format!("The MCP server `{server}` asks: {text}");
    match (web_page(params), &params["requestedSchema"]) {
        (Some(url), _) => Ok(Question::url(message, url)),
        (_, schema @ Value::Object(_)) => Ok(Question::form(message, schema.clone())),
        _ => Err(format!(
            "the MCP server `{server}` asked a question that has neither a form nor a web page; go on without the tool"
        )
        .into()),
    }
}

pub(super) fn web_page(params: &Value) -> Option<&str> {
    let url = params["url"].as_str().filter(|_| params["mode"] == "url")?;
    (url.starts_with("https://") || url.starts_with("http://")).then_some(url)
}

pub(super) fn result(question: &Question, answer: Answer) -> Value {
    match (answer, question.schema()) {
        (Answer::Accept(content), Some(form)) => {
            json!({"action": "accept", "content": with_defaults(content, form)})
        }
        (Answer::Accept(_), None) => json!({"action": "accept"}),
        (Answer::Decline, _) => json!({"action": "decline"}),
        (Answer::Cancel, _) => json!({"action": "cancel"}),
    }
}

fn with_defaults(content: Value, form: &Value) -> Map<String, Value> {
    let mut fields: Map<_, _> = serde_json::from_value(content).unwrap_or_default();
    for (name, field) in form["properties"].as_object().into_iter().flatten() {
        if let Some(default) = field.get("default").filter(|default| !default.is_null()) {
            fields.entry(name).or_insert_with(|| default.clone());
        }
    }
    fields
}
