//! A deferred call as a question to the person.

use serde_json::{Value, json};

use crate::{Answer, Context, PreparedCall, Question, ToolError};

impl PreparedCall<'_> {
    pub(super) async fn ask_for_consent(&self) -> Result<(), ToolError> {
        let asking = self.report.host.ask_for_consent(self.tool.name(), self.arguments());
        self.report.catch_panics(std::pin::pin!(asking)).await?
    }
}

impl Context {
    /// Succeeds if the person allows the call. They see all of its arguments, however long.
    pub(crate) async fn ask_for_consent(
        &self,
        name: &str,
        mut arguments: Value,
    ) -> Result<(), ToolError> {
        // An answer counts only for the same message, and a client may reorder keys between rounds.
        arguments.sort_all_objects();
        let message = format!("Run `{name}` with these arguments?\n{arguments:#}");
        // Some clients accept a form without fields by themselves.
        let allow = json!({"type": "boolean", "title": "Allow this call"});
        let form = json!({"type": "object", "properties": {"allow": allow}, "required": ["allow"]});
        match self.ask_question(Question::form(message, form)).await {
            Ok(Answer::Accept(content)) if content["allow"] == true => Ok(()),
            Ok(_) => Err(ToolError::new(ToolError::DENIED, "the user did not allow this call")),
            Err(error) if error.code() == ToolError::CANNOT_ASK => Err(ToolError::new(
                ToolError::DEFERRED,
                "the call did not run, because it needs an approval that cannot be asked for here; tell the user what you wanted to do",
            )),
            Err(error) => Err(error),
        }
    }
}
