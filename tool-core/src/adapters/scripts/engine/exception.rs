//! Words an exception that a script did not catch.

use rquickjs::{Coerced, Value};

use crate::ToolError;
use crate::adapters::scripts::failure::{FAILED, Failure};

/// What stack traces call the model's code.
pub(super) const SOURCE_NAME: &str = "<script>";

pub(super) fn failure(exception: &Value<'_>) -> Failure {
    let field = |key: &str| exception.as_object()?.get::<_, Value<'_>>(key).ok();
    let text = |key: &str| field(key)?.as_string()?.to_string_lossy().ok();
    let line = text("stack").as_deref().and_then(line_in);
    let [name, message] = ["name", "message"].map(|key| text(key).unwrap_or_default());
    let failure = if let (Some(tool), Some(code)) = (text("tool"), text("code")) {
        // A host can tell a denial by its code, also one inside a script.
        let own_code = if code == ToolError::DENIED { ToolError::DENIED } else { FAILED };
        Failure::with_code(own_code, format!("`{tool}` failed with {code}: {message}"))
    } else if name == "ReferenceError" && message.ends_with("is not defined") {
        let advice = r#"a script has only standard JavaScript, `console`, and each tool as `tools["its-name"]`"#;
        Failure::new(format!("{name}: {message}; {advice}"))
    } else if exception.is_error() {
        Failure::new(format!("{name}: {message}"))
    } else {
        Failure::new(format!("it threw {}", show(exception).unwrap_or_else(|| "a value".into())))
    };
    failure.at(line)
}

fn show(value: &Value<'_>) -> Option<String> {
    match value.ctx().json_stringify(value.clone()) {
        Ok(Some(json)) => json.to_string_lossy().ok(),
        _ => value.get::<Coerced<String>>().ok().map(|text| text.0),
    }
}

/// The innermost line of the model's code in a stack trace.
pub(super) fn line_in(stack: &str) -> Option<usize> {
    stack.split_once(SOURCE_NAME)?.1.split(':').nth(1)?.parse().ok()
}
