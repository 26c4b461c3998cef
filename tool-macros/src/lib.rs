//! The macros behind `tool-core`. Depend on that crate, which re-exports them.
//!
//! Each macro parses its input into a model, validates it and expands it. Errors are collected
//! along the way, and the valid parts are still expanded, so one mistake gives one error.
#![forbid(unsafe_code)]

mod derive;
mod docs;
mod entries;
mod errors;
mod expand;
mod function;
mod lints;
mod model;
mod options;
mod parse;
mod toolset;
mod types;
mod validate;

use proc_macro::TokenStream;

#[doc = include_str!("tool.md")]
#[proc_macro_attribute]
pub fn tool(options: TokenStream, item: TokenStream) -> TokenStream {
    function::tool(&options.into(), &item.into()).into()
}

/// Makes tools of the methods marked `#[tool]` in an `impl` block. They share the one value.
///
/// It adds two methods to the type, each of which returns `Vec<DynTool>`: `into_tools(self)`, and
/// `shared_tools(self: &Arc<Self>)` for a host that keeps the value. Unmarked methods are left
/// alone. A tool takes `&self`, `self: Arc<Self>`, or no receiver.
///
/// | Option | Meaning |
/// |---|---|
/// | `name = billing_tools` | Adds `billing_tools(self: &Arc<Self>)` in place of those two. A type can have any number of named blocks, in any modules |
/// | `prefix = "billing_"` | Goes before the name of each tool |
/// | `tag = "..."` | A tag for each tool; repeatable |
/// | `crate = path` | Where `tool_core` is, if it goes by another name |
///
/// ```
/// use std::sync::atomic::{AtomicU64, Ordering};
/// use tool_core::{Registry, toolset};
///
/// #[derive(Default)]
/// struct Tickets(AtomicU64);
///
/// #[toolset]
/// impl Tickets {
///     /// Draws the next ticket number.
///     #[tool]
///     async fn draw(&self) -> u64 {
///         self.0.fetch_add(1, Ordering::Relaxed)
///     }
/// }
///
/// Registry::new().register_all(Tickets::default().into_tools())?;
/// # Ok::<(), tool_core::RegistryError>(())
/// ```
#[proc_macro_attribute]
pub fn toolset(options: TokenStream, item: TokenStream) -> TokenStream {
    toolset::toolset(options.into(), &item.into()).into()
}

/// Describes a tool written by hand, from its doc comment and the type of its `Input`.
///
/// `#[tool(..)]` on the type takes the options of [the attribute](macro@tool), except `name` and `type_name`.
///
/// ```
/// use tool_core::{ExecutableTool, NamedTool, ToolDescription, ToolName, anyhow, async_trait};
///
/// /// Greets someone.
/// #[derive(ToolDescription)]
/// #[tool(read_only)]
/// struct Greet;
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Person {
///     name: String,
/// }
///
/// impl NamedTool for Greet {
///     fn tool_name() -> ToolName {
///         ToolName::new("greet")
///     }
/// }
///
/// #[async_trait]
/// impl ExecutableTool for Greet {
///     type Input = Person;
///
///     async fn call(&self, input: Person) -> anyhow::Result<String> {
///         Ok(format!("Hello, {}!", input.name))
///     }
/// }
///
/// assert_eq!(Greet.description(), "Greets someone.");
/// ```
#[proc_macro_derive(ToolDescription, attributes(tool))]
pub fn derive_tool_description(item: TokenStream) -> TokenStream {
    derive::tool_description(item.into()).into()
}
