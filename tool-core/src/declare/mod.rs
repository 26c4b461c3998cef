//! What the macros' output calls. None of it is public API.
//!
//! `#[tool]` only implements [`Declared`]. The three traits follow from that here, as ordinary
//! code, which keeps each expansion small.

mod about;
mod constraints;
mod context;
mod defaults;
mod docs;
mod input;
pub(crate) mod mcp_result;
mod parameter;
mod returns;
mod rmcp_types;
mod state;

use std::marker::PhantomData;
use std::pin::Pin;

pub use about::{About, icon, omitted};
pub use constraints::{Constraints, KindOf};
pub use context::FromContext;
pub use defaults::{DefaultOf, HasDefault, Lent, text_default};
// For the test in `tool-macros` that compares its doc parser with this one.
pub use docs::{argument as argument_docs, description as description_docs};
pub use input::{Input, Reader};
pub use parameter::{Borrowed, Owned, Parameter};
pub use returns::{ErrorOf, OutputOf, ShapeOf};
pub use rmcp_types::is_rmcp_parameters;
pub use schemars::Schema;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::Value;
pub use serde_json::json;
pub use state::{Shared, State, UnnamedToolset, WriteOnEachToolset, its_own_name};
pub use std::option::Option::{None, Some};
pub use std::result::Result::{Err, Ok};
pub use {std::boxed::Box, std::string::String, std::sync::Arc, std::vec::Vec};

use crate::schema::{self, ExactSchema, Origin, PortableSchema};
pub use crate::tool::Running;
use crate::{
    Context, ExecutableTool, NamedTool, ToolDefinition, ToolDescription, ToolError, ToolName,
    ToolOutput,
};

/// A function that `#[tool]` was put on.
pub trait Declared: Send + Sync + 'static {
    /// The arguments that the model gives.
    type Values: Send + Sync;

    const DECLARATION: &'static Declaration;

    /// `None` if the reader has met an error, which it keeps.
    fn read(reader: &mut impl Reader) -> Option<Self::Values>;

    fn run<'a>(&'a self, values: Self::Values, cx: &'a Context) -> Running<'a>;
}

pub struct Declaration {
    pub name: &'static str,
    pub about: About,
    pub parameters: &'static [Parameter],
    pub output: fn(&mut SchemaGenerator) -> Option<Schema>,
}

impl Declaration {
    fn definition(&self) -> ToolDefinition {
        let mut generator = schema::output_generator();
        let output_schema = (self.output)(&mut generator).map(|mut schema| {
            schema.insert("$defs".into(), generator.take_definitions(true).into());
            schema
        });
        let name = ToolName::from_static(self.name);
        ToolDefinition { name, output_schema, ..self.about.definition(self.input_schema()) }
    }
}

/// What `#[derive(ToolDescription)]` needs of its type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no input to describe",
    label = "needs `ExecutableTool`, with an `Input` that has `JsonSchema`",
    note = "write `#[async_trait] impl ExecutableTool for {Self}`, and add `#[derive(schemars::JsonSchema)]` to its `Input`"
)]
pub trait HasInput: Send + Sync {
    fn input_schema() -> Schema;
}

#[diagnostic::do_not_recommend]
impl<T: ExecutableTool<Input: JsonSchema>> HasInput for T {
    fn input_schema() -> Schema {
        schema::raw_input::<T::Input>()
    }
}

/// By way of text, an `f32` keeps its short form.
fn to_json(value: &impl serde::Serialize) -> Option<Value> {
    serde_json::from_str(&serde_json::to_string(value).ok()?).ok()
}

pub fn portable(raw: &Schema) -> Schema {
    PortableSchema::of_input(&ExactSchema::new(raw.as_value(), Origin::RustType)).into_schema()
}

/// The bound is alone on its line because the compiler quotes that line.
#[inline]
pub fn boxed<'a, F>(call: F) -> Running<'a>
where
    F: Future<Output = Result<ToolOutput, ToolError>> + 'a,
    F: Send, // drop that value before the `.await`, or use `Arc` and tokio's `Mutex`
{
    Box::pin(call)
}

/// Stands in for the call of a function that has a compile error.
pub fn never_runs<'a>() -> Running<'a> {
    Box::pin(std::future::pending())
}

/// Stands in for a tool that has a compile error and no type of its own.
pub struct NoTool;

#[diagnostic::do_not_recommend]
impl crate::IntoDynTool for NoTool {
    fn into_dyn_tool(self) -> crate::DynTool {
        unreachable!("a program with a compile error does not run")
    }
}

/// A value of no size that names a type, for the compiler to choose a method by.
type Of<T> = PhantomData<fn() -> T>;

#[diagnostic::do_not_recommend]
impl<T: Declared> ToolDescription for T {
    fn definition(&self) -> ToolDefinition {
        T::DECLARATION.definition()
    }

    fn schema(&self) -> Schema {
        portable(&T::DECLARATION.input_schema())
    }
}

#[diagnostic::do_not_recommend]
impl<T: Declared> NamedTool for T {
    fn tool_name() -> ToolName {
        ToolName::from_static(T::DECLARATION.name)
    }
}

#[diagnostic::do_not_recommend]
#[async_trait::async_trait]
impl<T: Declared> ExecutableTool for T {
    type Input = Input<T>;

    async fn call(&self, input: Input<T>) -> anyhow::Result<String> {
        Ok(self.run(input.0, &Context::new()).await?.text().to_owned())
    }

    // Spelt out, since `async fn` would put the box in a second box.
    #[inline]
    fn call_with<'tool, 'cx, 'call>(
        &'tool self,
        input: Input<T>,
        cx: &'cx Context,
    ) -> Pin<Box<dyn Future<Output = Result<ToolOutput, ToolError>> + Send + 'call>>
    where
        'tool: 'call,
        'cx: 'call,
    {
        self.run(input.0, cx)
    }
}
