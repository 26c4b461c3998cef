//! Tools whose arguments another server checks.

use serde_json::{Value, json};
use tool_core::{DynTool, Format, ToolOutput};

use crate::{call, refusal, registry_with};

fn forwarding(schema: Value) -> DynTool {
    DynTool::forwarding("echo", "Echoes.", schema, |arguments, _| async move {
        ToolOutput::json(&arguments)
    })
}

#[tokio::test]
async fn any_schema_registers_and_is_fit_to_send() {
    for (odd, shown) in [
        (
            json!({"type": "string", "pattern": "^(?!-)"}),
            json!({"type": "string", "description": "Must match `^(?!-)`."}),
        ),
        (
            json!({"type": "string", "pattern": r"^\p{L}"}),
            json!({"type": "string", "description": r"Must match `^\p{L}`."}),
        ),
        (json!({"$ref": "#/$defs/Gone"}), json!({})),
        (json!({"$ref": "https://example.com/schema"}), json!({})),
        (json!({"type": "text", "description": "A."}), json!({"description": "A."})),
        (json!({"minimum": 2, "maximum": 1}), json!({"minimum": 2, "maximum": 1})),
    ] {
        let tool = forwarding(json!({"type": "object", "properties": {"a": odd}}));
        assert_eq!(
            tool.schema().as_value(),
            &json!({"type": "object", "properties": {"a": shown}})
        );
        assert_eq!(call(tool, r#"{"a":"é"}"#).await.text(), r#"{"a":"é"}"#);
    }
    for schema in [json!(true), json!(false), json!(null), json!({"type": "string"}), json!([1])] {
        assert_eq!(call(forwarding(schema), r#"{"a":1}"#).await.text(), r#"{"a":1}"#);
    }
}

fn search() -> DynTool {
    let properties = json!({"$filter": {"type": "string"}, "_filter": {"type": "boolean"}, "top": {"type": "integer", "maximum": 9}});
    forwarding(json!({"type": "object", "properties": properties, "required": ["$filter"]}))
}

#[tokio::test]
async fn repairs_help_and_no_object_is_refused() {
    for (sent, forwarded) in [
        (
            json!({"_filter_2": 7, "_filter": "true", "top": "3"}),
            json!({"$filter": "7", "_filter": true, "top": 3}),
        ),
        (json!({"$filter": "a", "extra": null}), json!({"$filter": "a", "extra": null})),
        (json!({"input": {"_filter_2": "a", "top": null}}), json!({"$filter": "a"})),
        (json!({"top": 10}), json!({"top": 10})),
    ] {
        assert_eq!(call(search(), &sent).await.data(), Some(forwarded), "{sent}");
    }
    refusal(&call(search(), "[1]").await);
    refusal(&call(search(), r#"{"top":"#).await);
    assert_eq!(search().unenforced_keywords(), ["maximum", "properties", "required", "type"]);
}

#[test]
fn a_key_that_providers_refuse_is_renamed_and_the_tool_can_be_strict() {
    assert_eq!(search().schema().as_value()["required"], json!(["_filter_2"]));
    for format in [Format::AnthropicStrict, Format::OpenAiChatStrict] {
        let definitions = registry_with(search()).definitions(format);
        assert_eq!(definitions.non_strict().len(), 0);
        assert!(!json!(definitions).to_string().contains("$filter"));
    }
}
