//! A tool's questions to the person, whichever way the host reaches them.

use std::pin::Pin;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::form::Form;
use crate::{Answer, Context, Question, ToolError};

/// How often a person is shown a form that they fill in wrongly.
const ATTEMPTS: usize = 3;

type Answering = Pin<Box<dyn Future<Output = Result<Answer, ToolError>> + Send>>;

struct Asker {
    ask: Box<dyn Fn(Question) -> Answering + Send + Sync>,
    restart: Option<Arc<dyn Restart>>,
}

/// A call that is dropped at an unanswered question, and started again when the answer has come.
#[cfg_attr(not(feature = "mcp-client"), allow(dead_code))]
pub(crate) trait Restart: Send + Sync {
    /// The same in every round of one call, and different for another call.
    fn chain_id(&self) -> &str;
    /// Whether this round has a question without an answer, for which it is about to be dropped.
    fn is_pausing(&self) -> bool;
}

impl Context {
    /// Asks the person for a value: a string, number, `bool`, enum of plain variants or list of
    /// those variants, or a struct with such fields. Never ask for a secret this way.
    ///
    /// The call [may start again](Self::restarts_on_question) for each question, so ask before you
    /// change anything. If an answer does not fit `T`, the person is asked again, up to three times
    /// in all.
    ///
    /// For an MCP client that did not declare `elicitation`, this fails with `cannot_ask`. A tool
    /// can catch that and use a default. If it returns the error, a stateless client gets error
    /// -32021, which names the capability. If a session client does not answer in 15 minutes, this
    /// fails with `client_failed`.
    ///
    /// ```
    /// use tool_core::{Context, ToolError, tool};
    ///
    /// /// Deploys the branch that the user picks.
    /// #[tool]
    /// async fn deploy(#[context] cx: &Context) -> Result<String, ToolError> {
    ///     let branch: String = cx.ask("Which branch?").await?;
    ///     Ok(format!("Deployed {branch}"))
    /// }
    /// ```
    ///
    /// # Errors
    ///
    /// [`DECLINED`](ToolError::DECLINED) if the person gives no usable answer, and
    /// [`CANNOT_ASK`](ToolError::CANNOT_ASK) if the host cannot reach them.
    pub async fn ask<T: DeserializeOwned + JsonSchema>(
        &self,
        message: impl Into<String>,
    ) -> Result<T, ToolError> {
        let (message, form) = (message.into(), Form::of::<T>()?);
        let declined = |what| ToolError::new(ToolError::DECLINED, what);
        let mut shown = message.clone();
        for _ in 0..ATTEMPTS {
            let problem = match self.ask_question(Question::form(shown, form.schema())).await? {
                Answer::Accept(content) => match form.read(&content) {
                    Ok(value) => return Ok(value),
                    Err(problem) => problem,
                },
                Answer::Decline => {
                    return Err(declined("the user declined to answer; do not ask again"));
                }
                Answer::Cancel => {
                    return Err(declined("the user closed the question; ask them how to go on"));
                }
            };
            shown = format!("{message}\n\nThe last answer was not valid: {problem}");
        }
        Err(declined("the user's answers were not valid; ask them how to go on"))
    }

    /// Asks a question whose form is known only at run time, or that sends the person to a page.
    /// The answer is not checked.
    pub async fn ask_question(&self, question: Question) -> Result<Answer, ToolError> {
        let Some(asker) = self.value::<Asker>() else {
            let message = "the tool has a question for the user, who cannot be asked from here; try another way";
            return Err(ToolError::new(ToolError::CANNOT_ASK, message));
        };
        let answer = self.unless_cancelled(async { (asker.ask)(question).await }).await;
        answer.unwrap_or_else(|| Err(ToolError::cancelled()))
    }

    /// Sets the function that shows a tool's questions to the person. It also asks them to
    /// [confirm](crate::Approval::Confirm) a call.
    ///
    /// An answer is an object with the form's fields. A type that is not a struct has the single
    /// field `value`, and a confirmation has the boolean `allow`.
    ///
    /// ```
    /// use tool_core::{Answer, Context, serde_json::json};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let cx = Context::new().with_asker(|_question| async { Ok(Answer::Accept(json!({"value": 3}))) });
    /// assert_eq!(cx.ask::<u8>("How many?").await, Ok(3));
    /// # }
    /// ```
    #[must_use]
    pub fn with_asker<F, R>(self, asker: F) -> Self
    where
        F: Fn(Question) -> R + Send + Sync + 'static,
        R: Future<Output = Result<Answer, ToolError>> + Send + 'static,
    {
        self.with_restarting_asker(asker, None)
    }

    /// Whether a new question makes the call start again, as it does for a client of MCP
    /// 2026-07-28.
    ///
    /// The call's future is then dropped at the question. When the answer comes, the hooks and the
    /// tool run again from the start, and each question that was answered returns at once.
    ///
    /// Each such run is a round, and all have the same idempotency key. Two questions in a row take
    /// three rounds, and questions that are awaited together share one. Middleware is dropped
    /// inside `next.run()`, along with the tool. The code after the last question and the result
    /// hooks run once.
    ///
    /// The wait does not count towards the call's timeout. After 15 minutes without an answer, all
    /// questions are asked again. So is a question whose message or form has changed.
    pub fn restarts_on_question(&self) -> bool {
        self.restart().is_some()
    }

    #[cfg(feature = "mcp-client")]
    pub(crate) fn has_asker(&self) -> bool {
        self.value::<Asker>().is_some()
    }

    pub(crate) fn restart(&self) -> Option<&Arc<dyn Restart>> {
        self.value::<Asker>()?.restart.as_ref()
    }

    pub(crate) fn with_restarting_asker<F, R>(
        self,
        asker: F,
        restart: Option<Arc<dyn Restart>>,
    ) -> Self
    where
        F: Fn(Question) -> R + Send + Sync + 'static,
        R: Future<Output = Result<Answer, ToolError>> + Send + 'static,
    {
        self.with_value(Asker { ask: Box::new(move |question| Box::pin(asker(question))), restart })
    }
}
