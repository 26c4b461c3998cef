//! One tool for each awkward input type.

mod types;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::marker::PhantomData;
use std::net::{IpAddr, Ipv4Addr};
use std::num::NonZeroU16;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use chrono::{DateTime, NaiveDate, NaiveDateTime, Utc};
use schemars::{JsonSchema, schema_for};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tool_core::{DynTool, ExecutableTool, Format, Registry, ToolDescription, anyhow, async_trait};
use types::One;

pub struct Case {
    pub name: &'static str,
    /// Holds one tool, which answers with the `Debug` text of its input.
    pub tools: Registry,
    /// The schema as schemars gives it, untouched by this project.
    pub declared: Value,
    /// The `Debug` text of what serde alone makes of a value.
    pub decode: fn(Value) -> Option<String>,
}

pub fn cases() -> Vec<Case> {
    vec![
        case::<types::Nothing>("nothing"),
        case::<One<(u64, i128)>>("wide_integers"),
        case::<One<f32>>("float"),
        case::<One<NonZeroU16>>("non_zero"),
        case::<One<char>>("char"),
        case::<One<()>>("unit"),
        case::<One<PathBuf>>("path"),
        case::<One<types::Height>>("newtype"),
        case::<types::Options>("options"),
        case::<One<Option<Option<bool>>>>("option_of_option"),
        case::<One<Vec<Option<i8>>>>("options_in_a_list"),
        case::<types::Defaults>("defaults"),
        case::<One<Vec<types::Defaults>>>("defaults_in_a_list"),
        case::<types::SomeByDefault>("some_by_default"),
        case::<types::Bounds>("bounds"),
        case::<types::Lengths>("lengths"),
        case::<types::Patterns>("patterns"),
        case::<types::Link>("uri"),
        case::<One<NaiveDate>>("date"),
        case::<One<DateTime<Utc>>>("date_time"),
        case::<One<NaiveDateTime>>("local_date_time"),
        case::<One<Ipv4Addr>>("ipv4"),
        case::<One<IpAddr>>("ip"),
        case::<One<Duration>>("duration"),
        case::<One<Range<u8>>>("range"),
        case::<One<Result<bool, String>>>("result"),
        case::<One<(String, bool)>>("tuple"),
        case::<One<(i32, i32)>>("even_tuple"),
        case::<One<[bool; 3]>>("array"),
        case::<One<BTreeSet<String>>>("set"),
        case::<One<Vec<Vec<f64>>>>("matrix"),
        case::<One<BTreeMap<String, i32>>>("map"),
        case::<One<BTreeMap<u8, bool>>>("map_by_integer"),
        case::<One<BTreeMap<String, types::Defaults>>>("map_of_structs"),
        case::<BTreeMap<String, bool>>("map_at_the_root"),
        case::<One<Value>>("any_value"),
        case::<One<Vec<Value>>>("any_values"),
        case::<One<types::Speed>>("unit_enum"),
        case::<One<Option<types::Speed>>>("optional_enum"),
        case::<One<types::External>>("externally_tagged"),
        case::<One<types::Internal>>("internally_tagged"),
        case::<One<types::Adjacent>>("adjacently_tagged"),
        case::<One<Option<types::Untagged>>>("untagged"),
        case::<One<types::Overlapping>>("untagged_structs"),
        case::<types::Internal>("enum_at_the_root"),
        case::<types::Flattened>("flattened"),
        case::<One<types::FlattenedEnum>>("flattened_enum"),
        case::<types::FlattenedEnum>("flattened_enum_at_the_root"),
        case::<types::FlattenedMap>("flattened_map"),
        case::<types::FlattenedOption>("flattened_option"),
        case::<types::Renamed>("renamed"),
        case::<types::KeywordKeys>("keywords_as_keys"),
        case::<types::Shared>("shared_type"),
        case::<types::Tree>("recursive_root"),
        case::<One<types::Chain>>("recursive_option"),
        case::<One<types::Expression>>("recursive_enum"),
        case::<One<types::Pairs>>("recursive_tuple"),
        case::<One<types::Folder>>("mutual_recursion"),
        case::<types::Edit>("shared_key_enum_at_the_root"),
        case::<One<types::Pace>>("enums_in_an_enum"),
    ]
}

fn case<T: DeserializeOwned + JsonSchema + Debug + Send + Sync + 'static>(
    name: &'static str,
) -> Case {
    let mut tools = Registry::new();
    tools.register_tool(DynTool::named(name, Echo::<T>(PhantomData))).unwrap();
    let decode = |value| serde_json::from_value(value).ok().map(|it: T| format!("{it:?}"));
    Case { name, tools, declared: schema_for!(T).into(), decode }
}

/// Shows its input.
#[derive(ToolDescription)]
struct Echo<T: DeserializeOwned + JsonSchema + Debug + Send + Sync + 'static>(PhantomData<T>);

#[async_trait]
impl<T: DeserializeOwned + JsonSchema + Debug + Send + Sync> ExecutableTool for Echo<T> {
    type Input = T;

    async fn call(&self, input: T) -> anyhow::Result<String> {
        Ok(format!("{input:?}"))
    }
}

/// The schema of a registry's first tool as `format` sends it, and whether it is marked strict.
pub fn sent(tools: &Registry, format: Format) -> (Value, bool) {
    let tool = &json!(tools.definitions(format))[0];
    let places = ["/function", "/functionDeclarations/0"];
    let tool = places.iter().find_map(|place| tool.pointer(place)).unwrap_or(tool);
    let keys = ["input_schema", "parameters", "parametersJsonSchema"];
    (keys.iter().find_map(|key| tool.get(key)).unwrap().clone(), tool["strict"] == true)
}
