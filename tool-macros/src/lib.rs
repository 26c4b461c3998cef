//! The macros behind `tool-core`. Depend on that crate, which re-exports them.
//!
//! Each macro parses its input into a model, validates it and expands it. Errors are collected
//! along the way, and the valid parts are still expanded, so one mistake gives one error.
#![forbid(unsafe_code)]

mod conditions;
mod derive;
mod docs;
mod entries;
mod errors;
mod expand;
mod function;
mod lints;
mod list;
mod model;
mod option_list;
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
/// `into_tools()` then gives a `Vec<DynTool>`, from the value, or with `Toolset` imported from an
/// `Arc` of it. The block may be for a `dyn Trait`. Unmarked methods are left alone. A tool takes
/// `&self`, `self: Arc<Self>`, or no receiver.
///
/// | Option | Meaning |
/// |---|---|
/// | `name = billing_tools` | Names the block's method, which takes `self: &Arc<Self>` and is otherwise `shared_tools`. A type can have any number of named blocks, in any modules |
/// | `prefix = "billing_"` | Goes before the name of each tool |
/// | `tag = "..."` | A tag for each tool; repeatable |
/// | The hints, `timeout_secs = N`, `defer_loading` | Defaults for each tool, as in [`tool`](macro@tool). A tool that says `destructive`, either way, is not read-only |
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

/// The body of `tools![..]`.
#[doc(hidden)]
#[proc_macro]
pub fn tool_list(input: TokenStream) -> TokenStream {
    list::tool_list(input.into()).into()
}

/// Emits an item and those in the parentheses. In an `impl` block, where none of them can stand,
/// the compiler then reports only the first.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn with_items(others: TokenStream, item: TokenStream) -> TokenStream {
    TokenStream::from_iter([item, others])
}
