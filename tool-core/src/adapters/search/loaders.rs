//! The tools that a model is shown in the place of those that are loaded on demand.

use std::any::Any;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use tool_macros::tool;

use super::overview::overview;
use super::rank::Search;
use crate::registry::{DynTool, MetaTool, Registry};
use crate::tool::{Context, Hints, ToolCall, ToolError, ToolOutput};

/// The name under which a `tool_search_call` of OpenAI Responses is read. No tool can have it.
pub(crate) const NATIVE_SEARCH: &str = "openai.tool_search";

const MAX_FOUND: usize = 20;

/// How the description of `search_tools` begins.
pub(crate) const SEARCH_LEAD: &str = "Finds more tools, and gives you their definitions so that you can call them. Search before you decide that you lack a tool.";

#[tool(description = SEARCH_LEAD, read_only, idempotent, open_world = false)]
fn search_tools(
    #[context] cx: &Context,
    /// The names of tools, or a few words on what one should do, in the language of the tools' descriptions. Search once for each need.
    #[arg(length(max = 2000))]
    query: &str,
    /// The most tools to return, up to 20.
    #[arg(default = 5)]
    limit: usize,
) -> Result<ToolOutput, ToolError> {
    let tools = Registry::running(cx)?;
    let is_findable = |tool: &DynTool| tool.defers_loading() && tool.is_visible(cx);
    // A limit out of range is not refused, since that would cost a turn.
    let found = search_of(tools).among(tools, query, limit.clamp(1, MAX_FOUND), &is_findable);
    if found.is_empty() {
        return Ok("No tool matches. Try other words, or another language.".into());
    }
    let definitions =
        that_fit(found_definitions(tools, found, cx), tools.limits().max_result_bytes);
    let output = ToolOutput::json(&json!({"tools": definitions}))?;
    Ok(if search_of(tools).is_native { output.loading_tools() } else { output })
}

/// The first definition, and as many more as a result holds without being cut.
fn that_fit(definitions: impl Iterator<Item = Value>, max_bytes: usize) -> Vec<Value> {
    let (mut kept, mut bytes) = (Vec::new(), r#"{"tools":[]}"#.len());
    for definition in definitions {
        bytes += definition.to_string().len() + ",".len();
        if bytes > max_bytes && !kept.is_empty() {
            break;
        }
        kept.push(definition);
    }
    kept
}

/// Calls a tool that `search_tools` has found.
#[tool]
#[expect(unused_variables, reason = "a registry runs the named tool in the place of this one")]
async fn call_tool(
    /// The tool's name.
    name: &str,
    /// Its arguments, as its `input_schema` describes them.
    arguments: Option<Map<String, Value>>,
) {
}

/// The search comes first, and holds the host's settings.
fn loaders(search: Search) -> [DynTool; 3] {
    [
        DynTool::new(SearchTools).into_meta_tool(search),
        DynTool::new(CallTool).into_meta_tool(CallByName),
        DynTool::new(SearchTools).with_name(NATIVE_SEARCH).into_meta_tool(NativeSearch),
    ]
}

pub(crate) fn default_loaders() -> &'static [DynTool] {
    static LOADERS: LazyLock<[DynTool; 3]> =
        LazyLock::new(|| loaders(Search { scorers: Vec::new(), is_native: true }));
    &*LOADERS
}

pub(crate) fn search_of(tools: &Registry) -> &Search {
    let search = tools.loaders().first().and_then(DynTool::meta_tool);
    search
        .and_then(|search| (search as &dyn Any).downcast_ref())
        .expect("every registry has a search")
}

pub(crate) fn edit_search(tools: &mut Registry, change: impl FnOnce(&mut Search)) -> &mut Registry {
    let mut search = search_of(tools).clone();
    change(&mut search);
    tools.set_loaders(&loaders(search));
    tools
}

pub(crate) fn findable<'a>(tools: &'a Registry, cx: &Context) -> Vec<&'a DynTool> {
    tools.tools_for(cx).filter(|tool| tool.defers_loading()).collect()
}

impl MetaTool for Search {
    fn shown(&self, tool: &DynTool, tools: &Registry, cx: &Context) -> Option<DynTool> {
        let overview = overview(&findable(tools, cx));
        Some(
            tool.clone().with_description(format!("{SEARCH_LEAD}\n\nWhat can be found:{overview}")),
        )
    }
}

/// The arguments stay text, so that a number keeps all of its digits.
#[derive(Deserialize)]
struct Wrapper<'a> {
    name: String,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

struct CallByName;

impl MetaTool for CallByName {
    /// An MCP client sees only these hints, so they are those of the riskiest tool.
    fn shown(&self, tool: &DynTool, tools: &Registry, cx: &Context) -> Option<DynTool> {
        let hints = findable(tools, cx).into_iter().map(DynTool::hints);
        Some(tool.clone().with_hints(Hints::riskiest(hints)))
    }

    fn redirect(
        &self,
        tool: &DynTool,
        call: &ToolCall,
        tools: &Registry,
        cx: &Context,
    ) -> Result<Option<ToolCall>, ToolError> {
        let json = tool.decode(call.arguments(), tools.settings())?.json;
        let Wrapper { name, arguments } = serde_json::from_str(&json)
            .map_err(|error| ToolError::new(ToolError::INVALID_INPUT, error.to_string()))?;
        // An MCP client may have rules for a listed tool, which this must not get around.
        if !tools.find(&name, cx)?.defers_loading() {
            let message = format!("`{name}` is among your own tools; call it directly");
            return Err(ToolError::new(ToolError::INVALID_INPUT, message));
        }
        Ok(Some(call.redirected(&name, arguments.map_or("{}", RawValue::get))))
    }
}

struct NativeSearch;

impl MetaTool for NativeSearch {
    fn shown(&self, _: &DynTool, _: &Registry, _: &Context) -> Option<DynTool> {
        None
    }

    fn redirect(
        &self,
        _: &DynTool,
        call: &ToolCall,
        _: &Registry,
        _: &Context,
    ) -> Result<Option<ToolCall>, ToolError> {
        Ok(Some(call.redirected("search_tools", call.arguments())))
    }
}

/// The definitions of `found`, as a search returns them.
pub(crate) fn found_definitions<'a>(
    tools: &'a Registry,
    found: impl IntoIterator<Item = &'a DynTool>,
    cx: &'a Context,
) -> impl Iterator<Item = Value> {
    let meta_tools =
        tools.tools().iter().filter_map(|tool| tool.meta_tool().filter(|_| tool.is_visible(cx)));
    let meta_tools: Vec<_> = meta_tools.collect();
    found.into_iter().filter_map(|tool| tools.as_shown(tool, cx)).map(move |tool| {
        let mut paragraphs = vec![tool.description_with_examples()];
        paragraphs.extend(meta_tools.iter().filter_map(|meta| meta.note_on_loaded(&tool)));
        json!({"name": tool.name(), "description": paragraphs.join("\n\n"), "input_schema": tool.schema()})
    })
}
