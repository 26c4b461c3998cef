//! A tool written by hand is a first-class tool.

use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde_json::json;
use tool_core::{
    DynTool, ExecutableTool, NamedTool, ToolDescription, ToolError, ToolName, anyhow, async_trait,
};

use crate::{call, refusal};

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
    fn description(&self) -> String {
        "Repeats a word.".into()
    }

    fn schema(&self) -> Schema {
        schemars::schema_for!(Input)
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
        (Derived.description(), Derived.title()),
        ("Repeats a word.".into(), Some("Repeat".into()))
    );
    assert!(Derived.hints().read_only());
    assert_eq!(Derived.timeout().unwrap().as_secs(), 3);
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
    fn description(&self) -> String {
        self.0.description()
    }

    fn schema(&self) -> Schema {
        self.0.schema()
    }

    fn exact_schema(&self) -> Schema {
        self.0.exact_schema()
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
async fn a_wrapper_keeps_a_constraint_that_the_portable_schema_only_describes() {
    /// Takes a word.
    #[tool_core::tool]
    async fn word(#[arg(pattern = "(?i)^[a-z]+$")] text: String) -> String {
        text
    }

    let wrapped = DynTool::named("word", Wrapper(Word));
    assert_eq!(call(wrapped.clone(), r#"{"text":"Ada"}"#).await.text(), "Ada");
    assert!(refusal(&call(wrapped, r#"{"text":"../x"}"#).await).starts_with("text: "));
}
