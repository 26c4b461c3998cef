//! Arguments for which `null` is not the same as omitted.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tool_core::{DynTool, Format, Nullable, tool};

use crate::run_time_schemas::echo;
use crate::{call, refusal, registry_with};

#[derive(Debug, Deserialize, JsonSchema)]
struct Fields {
    #[schemars(range(max = 9))]
    points: Nullable<u8>,
}

/// Shows its parameter.
#[tool]
async fn as_parameter(#[arg(range(max = 9))] points: Nullable<u8>) -> String {
    format!("{points:?}")
}

/// Shows a field.
#[tool]
async fn as_field(#[arg(flatten)] fields: Fields) -> String {
    format!("{:?}", fields.points)
}

#[derive(Deserialize, JsonSchema)]
struct Outer {
    #[serde(flatten)]
    fields: Fields,
}

/// Shows a field of a flattened struct.
#[tool]
async fn as_flattened_field(#[arg(flatten)] outer: Outer) -> String {
    format!("{:?}", outer.fields.points)
}

fn tools() -> Vec<DynTool> {
    tool_core::tools![AsParameter, AsField, AsFlattenedField]
}

#[tokio::test]
async fn all_three_states_arrive() {
    for tool in tools() {
        for (arguments, state) in [
            ("{}", "Omitted"),
            (r#"{"points":""}"#, "Omitted"),
            (r#"{"points":null}"#, "Null"),
            (r#"{"points":"null"}"#, "Null"),
            (r#"{"points":"3"}"#, "Value(3)"),
        ] {
            assert_eq!(call(tool.clone(), arguments).await.text(), state, "{tool:?} {arguments}");
        }
        refusal(&call(tool, r#"{"points":10}"#).await);
    }
    assert!(serde_json::from_str::<Fields>(r#"{"points":"x"}"#).is_err());
}

fn at_run_time(points: &Value) -> DynTool {
    echo(json!({"type": "object", "properties": {"points": points}}))
}

#[test]
fn the_null_stays_in_every_format_and_keeps_a_tool_from_being_strict_for_openai() {
    let written = at_run_time(
        &json!({"type": ["integer", "null"], "minimum": 0, "maximum": 9, "default": null}),
    );
    let points =
        json!({"anyOf": [{"type": "integer", "minimum": 0, "maximum": 9}, {"type": "null"}]});
    for tool in tools().into_iter().chain([written]) {
        let schema = json!({"type": "object", "properties": {"points": points}, "additionalProperties": false});
        assert_eq!(tool.schema().as_value(), &schema);
        for &format in Format::ALL {
            let definitions = registry_with(tool.clone()).definitions(format);
            assert!(json!(definitions).to_string().contains(r#"{"type":"null"}"#), "{format}");
            let reasons: Vec<_> = definitions.non_strict().map(|(_, reason)| reason).collect();
            let cannot_omit =
                matches!(format, Format::OpenAiChatStrict | Format::OpenAiResponsesStrict);
            assert_eq!(
                reasons
                    .iter()
                    .filter(|reason| reason.starts_with("for `points`, null is not"))
                    .count(),
                usize::from(cannot_omit)
            );
        }
    }
}
