//! All that a program promises about its tools, as a file.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use anyhow::{anyhow, bail};
use serde_json::{Map, Value, json};

use super::schemas::without;
use crate::schema::{
    CONSTRAINTS, ExactSchema, HOSTS_DEFAULT, Origin, PAGE_CURSOR, REPORTS_DEFAULT, UNTAGGED,
};
use crate::{DynTool, Registry};

// MCP has no field for these, so they are in `_meta`.
pub(super) const ALIASES: &str = "tool-core/aliases";
pub(super) const EXAMPLES: &str = "tool-core/examples";
/// Says that the schema is a Rust type's, and so is read as [`Origin::RustType`].
pub(super) const IS_TYPED: &str = "tool-core/typed";

/// The whole definition of each tool, in the shape of MCP's `tools/list`.
///
/// It displays as JSON with sorted tools and keys, to commit. It parses from that, or from any
/// server's answer to `tools/list`.
///
/// It keeps aliases, and the constraints that models are told only in words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contract {
    pub(super) tools: BTreeMap<String, Value>,
}

impl Contract {
    /// The contract of every tool in a registry.
    pub fn of(tools: &Registry) -> Self {
        let entries = tools.tools().iter().map(|tool| (tool.name().to_owned(), entry(tool)));
        Self { tools: entries.collect() }
    }
}

fn entry(tool: &DynTool) -> Value {
    let (declared, exact, hints) = (tool.as_declared(), &tool.input_schema().exact, tool.hints());
    let mut input = if exact.origin() == Origin::Forwarded {
        declared.input_schema.clone().to_value()
    } else {
        // These say how a call is decoded, which no caller can notice.
        without(exact.root.clone().into(), |keyword, _| {
            [CONSTRAINTS, HOSTS_DEFAULT, PAGE_CURSOR, REPORTS_DEFAULT, UNTAGGED].contains(&keyword)
        })
    };
    if let Some(root) = input.as_object_mut() {
        root.entry("type").or_insert("object".into());
    }
    let output = declared.output_schema.as_ref().filter(|_| tool.output_schema().is_some());
    let output = output.map(|it| ExactSchema::new(it.as_value(), Origin::Output).root);
    let mut meta = tool.meta().clone();
    meta.extend(stated([
        (ALIASES, json!(tool.aliases())),
        (EXAMPLES, json!(tool.examples())),
        (IS_TYPED, json!(exact.origin() == Origin::RustType)),
        ("tool-core/defersLoading", json!(tool.defers_loading())),
        ("tool-core/independent", json!(hints.independent() && !hints.read_only())),
        ("tool-core/tags", json!(tool.tags())),
        ("tool-core/timeoutSeconds", json!(tool.timeout().map(|time| time.as_secs_f64()))),
    ]));
    let annotations = json!({
        "readOnlyHint": hints.read_only(),
        "destructiveHint": hints.destructive(),
        "idempotentHint": hints.idempotent(),
        "openWorldHint": hints.open_world(),
    });
    let fields = stated([
        ("name", json!(tool.name())),
        ("title", json!(tool.title())),
        ("description", json!(tool.description())),
        ("inputSchema", input),
        ("outputSchema", json!(output)),
        ("annotations", annotations),
        ("icons", json!(tool.icons())),
        ("_meta", meta.into()),
    ]);
    let mut entry = Value::Object(fields);
    entry.sort_all_objects();
    entry
}

/// The fields that say something.
fn stated<const N: usize>(fields: [(&str, Value); N]) -> Map<String, Value> {
    let silent = [Value::Null, json!(false), json!([]), json!({})];
    let fields = fields.into_iter().filter(|(_, value)| !silent.contains(value));
    fields.map(|(key, value)| (key.to_owned(), value)).collect()
}

impl fmt::Display for Contract {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:#}", json!({"tools": self.tools.values().collect::<Vec<_>>()}))
    }
}

impl FromStr for Contract {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        const ADVICE: &str = "give what `contract` prints, or a server's whole `tools/list`";
        let mut file: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| anyhow!("it is not JSON ({error}); {ADVICE}"))?;
        file.sort_all_objects();
        let listing = file.get("result").unwrap_or(&file);
        let Some(entries) = listing.get("tools").unwrap_or(listing).as_array() else {
            bail!("it has no list `tools`; {ADVICE}");
        };
        if listing["nextCursor"].as_str().is_some_and(|cursor| !cursor.is_empty()) {
            bail!("it has `nextCursor`, and so is only one page of the tools; {ADVICE}");
        }
        let mut tools = BTreeMap::new();
        for (position, tool) in (1..).zip(entries) {
            let (Some(name), true) = (tool["name"].as_str(), tool["inputSchema"].is_object())
            else {
                bail!("its tool number {position} lacks `name` or `inputSchema`; {ADVICE}");
            };
            if tools.insert(name.to_owned(), tool.clone()).is_some() {
                bail!("it has the tool `{name}` twice; {ADVICE}");
            }
        }
        Ok(Self { tools })
    }
}
