//! An answer of the host's type, which the model gives as the arguments of a tool.

use std::any::TypeId;
use std::fmt::Display;
use std::marker::PhantomData;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Conversation;
use crate::{
    DynTool, ExecutableTool, Hints, ToolDefinition, ToolDescription, ToolError, ToolResult, schema,
};

const NAME: &str = "final_answer";
pub(super) const REMINDER: &str = "Give your answer by calling the tool `final_answer`.";

impl<A> Conversation<A> {
    /// Makes the conversation end in a `T` instead of text. The model gets a read-only tool
    /// `final_answer`, whose argument is repaired and checked as any other is.
    ///
    /// The type is not stored, so read such a conversation back as a `Conversation<T>`.
    ///
    /// The model is asked again if it answers in text, or if another call in the same turn fails.
    pub fn with_answer<T: DeserializeOwned + JsonSchema>(self) -> Conversation<T> {
        self.retyped()
    }
}

pub(super) fn is_typed<A: 'static>() -> bool {
    TypeId::of::<A>() != TypeId::of::<String>()
}

/// Its result holds the checked arguments as data.
pub(super) fn tool<A: DeserializeOwned + JsonSchema + Send + Sync + 'static>() -> DynTool {
    DynTool::named(NAME, FinalAnswer::<A>(PhantomData)).with_middleware(|call, next| async move {
        // Serde takes a missing `Option` for `None`, and the answer has to be read back from JSON.
        let answer =
            call.arguments().get("answer").ok_or_else(|| refusal("required, but missing"))?;
        A::deserialize(answer).map_err(refusal)?;
        Ok(next.run().await?.with_data(answer.clone()))
    })
}

fn refusal(problem: impl Display) -> ToolError {
    ToolError::new(ToolError::INVALID_INPUT, format!("answer: {problem}"))
}

/// The answer that one of a turn's results holds. It does not count beside a failure that the model
/// has not read.
pub(super) fn find(results: &[ToolResult]) -> Option<Value> {
    if results.iter().any(ToolResult::is_error) {
        return None;
    }
    results
        .iter()
        .filter(|result| result.name() == NAME)
        .find_map(|result| result.outcome().ok().filter(|output| !output.has_lost_data())?.data())
}

struct FinalAnswer<A>(PhantomData<fn() -> A>);

// An answer need not be an object, and arguments have to be.
#[derive(Deserialize, JsonSchema)]
struct Arguments<A> {
    #[expect(dead_code, reason = "the answer is kept as JSON, so that it can be stored")]
    answer: A,
}

impl<A: JsonSchema> ToolDescription for FinalAnswer<A> {
    fn definition(&self) -> ToolDefinition {
        let description =
            "Gives your final answer to the user. Call it once, alone, when the work is done.";
        let definition = ToolDefinition::new(description, schema::raw_input::<Arguments<A>>());
        ToolDefinition { hints: Hints::new().with_read_only(true), ..definition }
    }
}

#[async_trait]
impl<A: DeserializeOwned + JsonSchema + Send + Sync + 'static> ExecutableTool for FinalAnswer<A> {
    type Input = Arguments<A>;

    async fn call(&self, _: Arguments<A>) -> anyhow::Result<String> {
        Ok("Noted. If another call of this turn failed, answer again.".into())
    }
}
