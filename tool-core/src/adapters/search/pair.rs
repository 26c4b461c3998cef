//! The two tools that a model is shown in the place of those that are loaded on demand.
//!
//! They are in no registry's table. `registry/indirect.rs` takes their calls.

use std::sync::LazyLock;

use serde_json::{Map, Value, json};

use super::overview::overview;
use crate::registry::BuiltIn;
use crate::{Context, DynTool, Hints, Registry, ToolError, ToolOutput, ToolResult, tool};

pub(crate) const SEARCH_TOOLS: &str = "search_tools";
pub(crate) const CALL_TOOL: &str = "call_tool";
/// The name under which a `tool_search_call` of OpenAI Responses is read. No tool can have it.
pub(crate) const NATIVE_SEARCH: &str = "openai.tool_search";

const MAX_FOUND: usize = 20;

/// How the description of `search_tools` begins.
pub(crate) const SEARCH_LEAD: &str = "Finds more tools, and gives you their definitions so that you can call them. Search before you decide that you lack a tool.";

#[tool(description = SEARCH_LEAD, read_only, idempotent, open_world = false)]
fn search_tools(
    #[context] cx: &Context,
    /// A tool's name, or a few words on what it should do, in the language of the tools' descriptions. Search once for each need.
    #[arg(length(max = 2000))]
    query: &str,
    /// The most tools to return, up to 20.
    #[arg(default = 5)]
    limit: usize,
) -> Result<ToolOutput, ToolError> {
    let tools = cx.registry()?;
    // A limit out of range is not refused, since OpenAI's search output has no place for an error.
    let found =
        tools.search_among(query, limit.clamp(1, MAX_FOUND), &|tool| tools.is_findable(tool, cx));
    if found.is_empty() {
        return Ok("No tool matches. Try other words, or another language.".into());
    }
    let definitions = that_fit(tools.found_definitions(found, cx), tools.limits().max_result_bytes);
    let output = ToolOutput::json(&json!({"tools": definitions}))?;
    Ok(if tools.search.is_native { output.loading_tools() } else { output })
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

struct Search;

impl BuiltIn for Search {}

pub(crate) struct Pair {
    pub search: DynTool,
    pub call: DynTool,
}

impl Pair {
    /// The pair as it is called, without what it says of any registry.
    pub fn plain() -> &'static Self {
        static PLAIN: LazyLock<Pair> = LazyLock::new(|| Pair {
            search: DynTool::new(SearchTools).into_built_in(Search),
            call: DynTool::new(CallTool),
        });
        &PLAIN
    }
}

impl IntoIterator for Pair {
    type Item = DynTool;
    type IntoIter = std::array::IntoIter<DynTool, 2>;

    fn into_iter(self) -> Self::IntoIter {
        [self.search, self.call].into_iter()
    }
}

impl Registry {
    /// The tools that a model is shown for a caller: those that are [visible](Self::add_visibility_hook),
    /// with `search_tools` and `call_tool` in the place of those that are
    /// [loaded on demand](DynTool::with_defer_loading). Run their calls through this registry.
    pub fn shown_tools(&self, cx: &Context) -> Vec<DynTool> {
        self.loaded_tools(cx).chain(self.pair_for(cx).into_iter().flatten()).collect()
    }

    /// The tools that a model is shown in full from the start.
    pub(crate) fn loaded_tools(&self, cx: &Context) -> impl Iterator<Item = DynTool> {
        self.tools_for(cx).filter(|tool| !tool.defers_loading()).map(|tool| self.as_shown(tool, cx))
    }

    /// The tools that a caller has to search for.
    pub(crate) fn findable_tools(&self, cx: &Context) -> impl Iterator<Item = &DynTool> {
        self.tools().iter().filter(|tool| self.is_findable(tool, cx))
    }

    fn is_findable(&self, tool: &DynTool, cx: &Context) -> bool {
        tool.defers_loading() && self.is_visible(tool, cx)
    }

    /// Whether a request defines every tool that `results` have found. One may be gone by now, and
    /// Anthropic refuses a reference to it.
    pub(crate) fn defines_found(&self, results: &[ToolResult], cx: &Context) -> bool {
        let mut found =
            results.iter().flat_map(ToolResult::outcome).flat_map(ToolOutput::tools_to_load);
        let get = |found: &Value| self.get_for(found["name"].as_str()?, cx);
        self.search.is_native && found.all(|found| get(&found).is_some_and(DynTool::defers_loading))
    }

    /// The pair as a caller is shown it, unless there is nothing for that caller to find.
    pub(crate) fn pair_for(&self, cx: &Context) -> Option<Pair> {
        let findable: Vec<&DynTool> = self.findable_tools(cx).collect();
        findable.first()?;
        // An MCP client sees only these hints, so they are those of the riskiest tool.
        let hints = Hints::riskiest(findable.iter().map(|tool| tool.hints()));
        let description = format!("{SEARCH_LEAD}\n\nWhat can be found:{}", overview(&findable));
        let Pair { search, call } = Pair::plain();
        Some(Pair {
            search: search.clone().with_description(description),
            call: call.clone().with_hints(hints),
        })
    }

    /// The definitions of `found`, as a search returns them.
    pub(crate) fn found_definitions<'a>(
        &'a self,
        found: impl IntoIterator<Item = &'a DynTool>,
        cx: &'a Context,
    ) -> impl Iterator<Item = Value> {
        let built_in =
            self.tools().iter().filter(|tool| tool.is_built_in() && self.is_visible(tool, cx));
        let built_in: Vec<&dyn BuiltIn> = built_in.filter_map(DynTool::built_in).collect();
        found.into_iter().map(move |tool| {
            let mut paragraphs = vec![self.as_shown(tool, cx).description_with_examples()];
            paragraphs.extend(built_in.iter().filter_map(|built_in| built_in.note_on_found(tool)));
            json!({"name": tool.name(), "description": paragraphs.join("\n\n"), "input_schema": tool.schema()})
        })
    }
}
