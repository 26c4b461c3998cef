//! All that a tool says about itself.

use std::time::Duration;

use schemars::Schema;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::{Hints, Icon, ToolName};

/// What a model and a host are told about a tool. It serializes whole.
///
/// ```
/// use tool_core::{ToolDefinition, schemars};
///
/// #[derive(schemars::JsonSchema)]
/// struct Input {
///     city: String,
/// }
///
/// let mut weather = ToolDefinition::new("Looks up the weather.", schemars::schema_for!(Input));
/// weather.hints = weather.hints.with_read_only(true);
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ToolDefinition {
    /// The name that a model calls. A registry takes it from [`NamedTool`](crate::NamedTool), so a
    /// tool written by hand leaves it empty.
    pub name: ToolName,
    /// Earlier names, by which the tool can be called but is not listed.
    pub aliases: Vec<String>,
    /// A name for people to read.
    pub title: Option<String>,
    /// What the tool does and when to choose it, written for a model.
    pub description: String,
    /// The JSON Schema of the arguments. A registry enforces it, and shows its portable form.
    pub input_schema: Schema,
    /// The JSON Schema of the data that a successful call returns.
    pub output_schema: Option<Schema>,
    /// What the tool does to the world.
    pub hints: Hints,
    /// How long a call may take, in place of the registry's limit.
    #[serde(rename = "timeout_secs", serialize_with = "in_seconds")]
    pub timeout: Option<Duration>,
    /// Examples of valid arguments, to show to a model. A registry checks them.
    pub examples: Vec<Value>,
    /// Words by which a host groups and finds tools.
    pub tags: Vec<String>,
    /// Icons for clients to show.
    pub icons: Vec<Icon>,
    /// Entries for clients, which MCP calls `_meta`.
    pub meta: Map<String, Value>,
    /// Whether the tool is [loaded on demand](crate::DynTool::with_defer_loading).
    pub defers_loading: bool,
}

impl ToolDefinition {
    /// A definition with the cautious [hints](Hints::new), and nothing optional.
    pub fn new(description: impl Into<String>, input_schema: Schema) -> Self {
        Self {
            name: ToolName::from_static(""),
            aliases: Vec::new(),
            title: None,
            description: description.into(),
            input_schema,
            output_schema: None,
            hints: Hints::new(),
            timeout: None,
            examples: Vec::new(),
            tags: Vec::new(),
            icons: Vec::new(),
            meta: Map::new(),
            defers_loading: false,
        }
    }
}

#[expect(clippy::ref_option, reason = "serde passes a reference")]
fn in_seconds<S: Serializer>(time: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
    time.map(|time| time.as_secs_f64()).serialize(serializer)
}
