//! Where a tool's type is erased.

use std::any::Any;

use schemars::Schema;
use serde::Deserialize;
use serde_json::Value;

use crate::arguments::{Json, TypeError};
use crate::tool::Running;
use crate::{Context, ExecutableTool, ToolError, ToolOutput};

/// A tool's decoded arguments.
pub(super) type Input = Box<dyn Any + Send + Sync>;

/// The things that only code that knows the tool's type can do.
pub(super) trait Handler: Send + Sync {
    fn decode(&self, arguments: &Json<'_>) -> Result<Input, TypeError>;

    /// Takes an `input` that this handler decoded.
    fn call<'a>(&'a self, input: Input, cx: &'a Context) -> Running<'a>;

    /// The schema of a Rust type, generated anew.
    fn current_schema(&self) -> Option<Schema> {
        None
    }
}

impl<T: ExecutableTool + 'static> Handler for T {
    fn decode(&self, arguments: &Json<'_>) -> Result<Input, TypeError> {
        Ok(Box::new(T::Input::deserialize(arguments)?))
    }

    fn call<'a>(&'a self, input: Input, cx: &'a Context) -> Running<'a> {
        self.call_with(unbox(input), cx)
    }

    fn current_schema(&self) -> Option<Schema> {
        Some(self.definition().input_schema)
    }
}

pub(super) struct Closure<F>(pub F);

impl<F, R> Handler for Closure<F>
where
    F: Fn(Value, Context) -> R + Send + Sync,
    R: Future<Output = Result<ToolOutput, ToolError>> + Send,
{
    fn decode(&self, arguments: &Json<'_>) -> Result<Input, TypeError> {
        Ok(Box::new(Value::deserialize(arguments)?))
    }

    fn call<'a>(&'a self, input: Input, cx: &'a Context) -> Running<'a> {
        Box::pin(async move { (self.0)(unbox(input), cx.clone()).await })
    }
}

fn unbox<T: 'static>(input: Input) -> T {
    *input.downcast().expect("a handler gets only the input that it decoded")
}
