//! What the macros' output calls. None of it is public API.
//!
//! `#[tool]` only implements [`Declared`]. The three traits follow from that here, as ordinary
//! code, which keeps each expansion small.

mod about;
mod constraints;
mod context;
mod convert;
mod declaration;
mod defaults;
mod describe;
mod docs;
mod input;
pub(crate) mod mcp_result;
mod of;
mod parameter;
mod peer_types;
mod reader;
mod returns;
mod select;
mod shape;
mod state;

use std::pin::Pin;

pub use about::{About, icon, omitted};
pub use constraints::{Constraints, KindOf};
pub use context::FromContext;
pub use convert::{Converts, conversion, takes};
pub use declaration::{Declaration, Declared};
pub use defaults::{DefaultOf, HasDefault, Lent, text_default};
// For the test in `tool-macros` that compares its doc parser with this one.
pub use docs::{argument as argument_docs, description as description_docs};
pub use input::Input;
pub use parameter::{Borrowed, Owned, Parameter};
pub use peer_types::is_rmcp_parameters;
pub use reader::Reader;
pub use returns::{ErrorOf, OutputOf, ShapeOf};
use schemars::JsonSchema;
pub use schemars::Schema;
pub use serde_json::json;
pub use state::{
    IntoState, Shared, State, StateOf, Toolset, UnnamedToolset, WriteOnEachToolset, its_own_name,
};
pub use std::option::Option::{None, Some};
pub use std::result::Result::{Err, Ok};
pub use tool_macros::{tool_list, with_items};
pub use {std::boxed::Box, std::string::String, std::sync::Arc, std::vec::Vec};

use crate::schema::{self, ExactSchema, Origin, PortableSchema};
pub use crate::tool::Running;
use crate::tool::wrapped::{hand_outwards, outer_context};
use crate::{
    Context, ExecutableTool, NamedTool, ToolDefinition, ToolDescription, ToolError, ToolName,
    ToolOutput,
};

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
        let outer = outer_context::<Input<T>>();
        let output = self.run(input.0, &outer.clone().unwrap_or_default()).await?;
        let text = output.text().to_owned();
        if outer.is_some() {
            hand_outwards(output);
        }
        Ok(text)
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
