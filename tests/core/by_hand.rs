//! A tool written by hand is a first-class tool.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tool_core::{
    Context, DynTool, ExecutableTool, NamedTool, ToolCall, ToolDefinition, ToolDescription,
    ToolError, ToolName, anyhow, async_trait,
};

use crate::{call, refusal, registry_with};

#[derive(Deserialize, JsonSchema)]
struct Input {
    #[schemars(range(min = 1, max = 5))]
    times: u32,
    word: Option<String>,
}

/// Repeats a word.
#[derive(ToolDescription)]
#[tool(title = "Repeat", read_only, timeout_secs = 3)]
struct Derived;

impl NamedTool for Derived {
    fn tool_name() -> ToolName {
        ToolName::new("repeat")
    }
}

#[async_trait]
impl ExecutableTool for Derived {
    type Input = Input;

    async fn call(&self, input: Input) -> anyhow::Result<String> {
        let word = input.word.ok_or(ToolError::new("no_word", "give one"))?;
        Ok(word.repeat(input.times as usize))
    }
}

struct Spelt;

impl ToolDescription for Spelt {
    fn definition(&self) -> ToolDefinition {
        ToolDefinition::new("Repeats a word.", schemars::schema_for!(Input))
    }
}

#[async_trait]
impl ExecutableTool for Spelt {
    type Input = Input;

    async fn call(&self, input: Input) -> anyhow::Result<String> {
        Derived.call(input).await
    }
}

#[test]
fn the_derive_takes_the_options_of_the_attribute() {
    assert_eq!(
        (Derived.description(), Derived.definition().title),
        ("Repeats a word.".into(), Some("Repeat".into()))
    );
    assert!(Derived.definition().hints.read_only());
    assert_eq!(Derived.definition().timeout.unwrap().as_secs(), 3);
    assert_eq!(&Derived.schema(), DynTool::new(Derived).schema());
}

#[tokio::test]
async fn it_gets_the_clean_up_the_repairs_and_the_constraints() {
    let schema = json!({
        "type": "object",
        "properties": {"times": {"type": "integer", "minimum": 1, "maximum": 5}, "word": {"type": "string"}},
        "required": ["times"],
        "additionalProperties": false,
    });
    for tool in [DynTool::new(Derived), DynTool::named("repeat", Spelt)] {
        assert_eq!(tool.schema().as_value(), &schema);
        assert_eq!(call(tool.clone(), r#"{"times":"2","word":"a"}"#).await.text(), "aa");
        assert_eq!(call(tool.clone(), r#"{"times":1}"#).await.text(), "no_word: give one");
        let result = call(tool, r#"{"times":6,"wrod":"a"}"#).await;
        assert!(refusal(&result).ends_with("- times: expected an integer from 1 to 5, got 6\n- wrod: unknown key; did you mean `word`?"));
    }
}

#[tokio::test]
async fn a_generic_tool_needs_no_bounds_on_its_struct() {
    /// Shows its value.
    #[derive(ToolDescription)]
    struct Show<T>(T);

    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Nothing {}

    #[async_trait]
    impl<T: ToString + Send + Sync> ExecutableTool for Show<T> {
        type Input = Nothing;

        async fn call(&self, _: Nothing) -> anyhow::Result<String> {
            Ok(self.0.to_string())
        }
    }

    assert_eq!(call(DynTool::named("show", Show(7)), "{}").await.text(), "7");
}

/// Passes a call on to a tool, as a cache or a log would.
struct Wrapper<T>(T);

impl<T: ToolDescription> ToolDescription for Wrapper<T> {
    fn definition(&self) -> ToolDefinition {
        self.0.definition()
    }
}

#[async_trait]
impl<T: ExecutableTool> ExecutableTool for Wrapper<T> {
    type Input = T::Input;

    async fn call(&self, input: T::Input) -> anyhow::Result<String> {
        self.0.call(input).await
    }
}

#[tokio::test]
async fn a_wrapper_with_only_the_required_methods_keeps_the_whole_definition() {
    /// Takes a word.
    #[tool_core::tool(tag = "admin", timeout_secs = 3, read_only)]
    async fn word(#[arg(pattern = "(?i)^[a-z]+$")] text: String) -> String {
        text
    }

    let wrapped = DynTool::named("word", Wrapper(Word));
    assert_eq!(wrapped.definition(), DynTool::new(Word).definition());
    assert_eq!((wrapped.tags(), wrapped.hints().read_only()), (&["admin".to_owned()][..], true));
    assert_eq!(call(wrapped.clone(), r#"{"text":"Ada"}"#).await.text(), "Ada");
    assert!(refusal(&call(wrapped, r#"{"text":"../x"}"#).await).starts_with("text: "));
}

#[tokio::test]
async fn such_a_wrapper_passes_on_the_context_and_the_data() {
    /// Says who calls.
    #[tool_core::tool]
    async fn who(#[context] cx: &Context) -> Vec<String> {
        cx.principal().map(|principal| principal.as_str().to_owned()).into_iter().collect()
    }

    let tools = registry_with(DynTool::named("who", Wrapper(Wrapper(Who))));
    let cx = Context::new().with_principal("ada");
    let result = tools.execute_with(&ToolCall::new("who", "{}"), &cx).await;
    assert_eq!(result.data(), Some(json!(["ada"])));
}

#[test]
fn a_definition_serializes_whole() {
    /// Counts.
    #[tool_core::tool(title = "Count", tag = "sums", timeout_secs = 3, read_only, example(to = 2))]
    async fn count(to: i32) -> i32 {
        to
    }

    let input = json!({"type": "object", "properties": {"to": {"type": "integer"}}, "required": ["to"], "additionalProperties": false});
    let hints = json!({"read_only": true, "destructive": false, "idempotent": false, "open_world": true, "independent": true});
    assert_eq!(
        json!(DynTool::new(Count).definition()),
        json!({
            "name": "count", "aliases": [], "title": "Count", "description": "Counts.", "input_schema": input,
            "output_schema": {"type": "integer"}, "hints": hints, "timeout_secs": 3.0,
            "examples": [{"to": 2}], "tags": ["sums"], "icons": [], "meta": {}, "defers_loading": false,
        })
    );
}
