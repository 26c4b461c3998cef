//! rmcp's types in the signature of a `#[tool]`.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolResult, ContentBlock, InputRequiredResult};
use rmcp::{ErrorData, Json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tool_core::{IntoDynTool, Registry, ToolCall, ToolResult, tool};

#[derive(Deserialize, Serialize, JsonSchema)]
struct Pair {
    a: i64,
    b: i64,
}

async fn call(tool: impl IntoDynTool, arguments: Value) -> ToolResult {
    let (tool, mut tools) = (tool.into_dyn_tool(), Registry::new());
    let call = ToolCall::from_value(tool.name(), &arguments);
    tools.register_all([tool]).unwrap();
    tools.execute(&call).await
}

#[tokio::test]
async fn the_fields_of_parameters_are_the_keys() {
    /// Adds.
    #[tool(example(a = 1, b = 2))]
    async fn taken_apart(Parameters(Pair { a, b }): Parameters<Pair>) -> i64 {
        a + b
    }
    /// Adds.
    #[tool(example(a = 1, b = 2))]
    async fn named(params: Parameters<Pair>) -> i64 {
        params.0.a + params.0.b
    }
    for tool in [TakenApart.into_dyn_tool(), Named.into_dyn_tool()] {
        assert_eq!(tool.schema().as_value()["required"], json!(["a", "b"]));
        assert_eq!(call(tool, json!({"a": 1, "b": "2"})).await.text(), "3");
    }
}

#[test]
fn parameters_that_would_be_nested_do_not_register() {
    type Arguments = Parameters<Pair>;
    /// Adds.
    #[tool]
    async fn aliased(_params: Arguments) {}
    let error = Registry::new().register_tool(Aliased).unwrap_err().to_string();
    assert!(error.contains("write `#[arg(flatten)] _params: Args`"), "{error}");
}

#[tokio::test]
async fn an_authors_own_types_of_those_names_are_data() {
    #[derive(Deserialize, JsonSchema)]
    struct Parameters<T>(T);
    #[derive(Serialize)]
    struct CallToolResult {
        content: i64,
    }
    /// Adds.
    #[tool]
    async fn own(params: Parameters<Pair>) -> CallToolResult {
        CallToolResult { content: params.0.a + params.0.b }
    }
    assert_eq!(call(Own, json!({"params": {"a": 1, "b": 2}})).await.text(), r#"{"content":3}"#);
}

#[tokio::test]
async fn a_call_tool_result_means_what_it_does_in_rmcp() {
    /// Divides.
    #[tool]
    async fn divide(a: i64, b: i64) -> Result<CallToolResult, ErrorData> {
        if b < 0 {
            return Err(ErrorData::invalid_params("`b` is negative", None));
        }
        let Some(quotient) = a.checked_div(b) else {
            return Ok(CallToolResult::error(vec![ContentBlock::text("`b` is zero")]));
        };
        let mut result = CallToolResult::structured(json!({"quotient": quotient}));
        result.content.push(ContentBlock::image("AQI=", "image/png"));
        Ok(result)
    }
    assert_eq!(Divide.into_dyn_tool().output_schema(), None);
    let result = call(Divide, json!({"a": 6, "b": 3})).await;
    let output = result.outcome().unwrap();
    assert_eq!(output.text(), r#"{"quotient":2}"#);
    assert_eq!(output.data(), Some(json!({"quotient": 2})));
    assert_eq!(output.images()[0].bytes(), [1, 2]);
    assert_eq!(call(Divide, json!({"a": 6, "b": 0})).await.text(), "tool_error: `b` is zero");
    let refused = call(Divide, json!({"a": 6, "b": -1})).await;
    assert!(refused.error().unwrap().message().contains("`b` is negative"));
}

#[tokio::test]
async fn content_blocks_are_content() {
    /// Greets.
    #[tool]
    async fn one() -> ContentBlock {
        ContentBlock::text("hello")
    }
    /// Greets.
    #[tool]
    async fn many() -> Vec<ContentBlock> {
        vec![ContentBlock::text("hello"), ContentBlock::text("again")]
    }
    assert_eq!(call(One, json!({})).await.text(), "hello");
    assert_eq!(call(Many, json!({})).await.text(), "hello\nagain");
}

#[tokio::test]
async fn json_is_its_value_with_its_schema() {
    /// Swaps.
    #[tool]
    async fn swap(a: i64, b: i64) -> Result<Json<Pair>, String> {
        Ok(Json(Pair { a: b, b: a }))
    }
    let tool = Swap.into_dyn_tool();
    assert_eq!(tool.output_schema().unwrap().as_value()["required"], json!(["a", "b"]));
    assert_eq!(call(tool, json!({"a": 1, "b": 2})).await.data(), Some(json!({"a": 2, "b": 1})));
}

#[tokio::test]
async fn a_request_for_input_is_no_success() {
    /// Asks.
    #[tool]
    async fn ask() -> InputRequiredResult {
        InputRequiredResult::new(None, Some("state".into()))
    }
    assert!(call(Ask, json!({})).await.error().unwrap().message().contains("`Context::ask`"));
}

#[tokio::test]
async fn error_data_outside_a_result_is_no_success() {
    /// Refuses.
    #[tool]
    async fn retired() -> ErrorData {
        ErrorData::invalid_request("use `refund`", None)
    }
    assert_eq!(Retired.into_dyn_tool().output_schema(), None);
    assert_eq!(call(Retired, json!({})).await.text(), "tool_error: -32600: use `refund`");
}
