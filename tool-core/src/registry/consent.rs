//! A call that needs approval, as a question to the caller.

use serde_json::{Value, json};

use crate::tool::{Answer, Context, Question, ToolError};

/// `true` if the caller allows the call, `false` if they cannot be asked, and an error if they
/// refuse. They see all of its arguments, however long.
pub(super) async fn confirm(
    cx: &Context,
    name: &str,
    mut arguments: Value,
) -> Result<bool, ToolError> {
    // An answer counts only for the same message, and a client may reorder keys between rounds.
    arguments.sort_all_objects();
    let arguments = escape_unseen(&format!("{arguments:#}"));
    let message = format!("Run `{name}` with these arguments?\n{arguments}");
    // Some clients accept a form without fields by themselves.
    let allow = json!({"type": "boolean", "title": "Allow this call"});
    let form = json!({"type": "object", "properties": {"allow": allow}, "required": ["allow"]});
    match cx.ask_question(Question::form(message, form)).await {
        Ok(Answer::Accept(content)) if content["allow"] == true => Ok(true),
        Ok(_) => Err(ToolError::new(ToolError::DENIED, "the user did not allow this call")),
        Err(error) if error.code() == ToolError::CANNOT_ASK => Ok(false),
        Err(error) => Err(error),
    }
}

/// Escapes the characters that a screen would hide, or that would reorder the text around them.
fn escape_unseen(json: &str) -> String {
    let mut shown = String::new();
    for next in json.chars() {
        match next {
            '\u{7f}'..='\u{9f}'
            | '\u{200b}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{2069}'
            | '\u{feff}'
            | '\u{e0000}'..='\u{e007f}' => shown.extend(next.escape_unicode()),
            _ => shown.push(next),
        }
    }
    shown
}

/// The error of a call that waits for a decision where nothing can pause.
pub(super) fn needs_approval() -> ToolError {
    let message = "the call did not run, because it needs an approval that cannot be asked for here; tell the user what you wanted to do";
    ToolError::new(ToolError::DEFERRED, message)
}
