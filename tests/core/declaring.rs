//! The options and parameter forms of `#[tool]`.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tool_core::{Context, ExecutableTool, NamedTool, ToolCall, ToolDescription, tool};

use crate::{call, refusal, registry_with};

/// Where a book stands.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Shelf {
    /// Made-up stories.
    Fiction,
    /// Checked facts.
    Science,
}

/// Searches the catalogue.
///
/// Best match first.
///
/// # Arguments
///
/// * `limit` - Most hits
///   to return.
///
/// # Errors
/// Never.
///
/// # Examples
/// ```ignore
/// # hidden();
/// ```
///
/// # Tips
/// Use few words.
#[tool(read_only, title = "Search", timeout_secs = 5, open_world = false)]
async fn search_books(
    #[state] catalogue: &[&'static str],
    #[context] cx: &Context,
    /// Words to look for.
    #[arg(length(min = 1))]
    query: &str,
    #[arg(default = 10, range(min = 1, max = 50))] limit: u32,
    /// Look on this shelf only.
    shelf: Option<Shelf>,
) -> String {
    format!("{} {} {query} {limit} {shelf:?}", catalogue.len(), cx.call_id())
}

fn search() -> SearchBooks {
    SearchBooks::new(vec!["Emma"])
}

#[test]
fn the_definition_comes_from_the_signature_and_the_docs() {
    assert_eq!(SearchBooks::tool_name(), "search_books");
    assert_eq!(
        search().description(),
        "Searches the catalogue.\n\nBest match first.\n\n# Tips\nUse few words."
    );
    assert_eq!(search().definition().title.as_deref(), Some("Search"));
    assert_eq!(search().definition().timeout, Some(Duration::from_secs(5)));
    let expected = json!({
        "type": "object",
        "properties": {
            "query": {"type": "string", "description": "Words to look for.", "minLength": 1},
            "limit": {"type": "integer", "description": "Most hits to return.", "default": 10, "minimum": 1, "maximum": 50},
            "shelf": {
                "type": "string",
                "description": "Look on this shelf only.\n- \"fiction\": Made-up stories.\n- \"science\": Checked facts.",
                "enum": ["fiction", "science"],
            },
        },
        "required": ["query"],
        "additionalProperties": false,
    });
    let schema = search().schema().to_value();
    assert_eq!(schema, expected);
    assert!(schema["properties"].as_object().unwrap().keys().eq(["query", "limit", "shelf"]));
    assert_eq!(registry_with(search()).tools()[0].schema().as_value(), &expected);
}

#[test]
fn unset_hints_mean_what_they_mean_in_mcp() {
    /// Does something.
    #[tool]
    async fn plain() {}

    /// Adds something.
    #[tool(destructive = false, idempotent)]
    async fn additive() {}

    let flags =
        |it: tool_core::Hints| (it.read_only(), it.destructive(), it.idempotent(), it.open_world());
    assert_eq!(flags(Plain.definition().hints), (false, true, false, true));
    assert_eq!(flags(Additive.definition().hints), (false, false, true, true));
    assert_eq!(flags(search().definition().hints), (true, false, false, false));
}

#[tokio::test]
async fn the_function_stays_callable_and_so_do_both_trait_methods() {
    assert_eq!(
        search_books(&[], &Context::default().with_call_id("id"), "a", 1, None).await,
        "0 id a 1 None"
    );
    let input = serde_json::from_value(json!({"query": "b"})).unwrap();
    assert_eq!(search().call(input).await.unwrap(), "1  b 10 None");
    let call = ToolCall::new("search_books", r#"{"query":"c","shelf":"science"}"#).with_id("id7");
    assert_eq!(registry_with(search()).execute(&call).await.text(), "1 id7 c 10 Some(Science)");
}

#[test]
fn a_description_can_be_included_or_computed() {
    #[doc = include_str!("included.md")]
    #[tool(name = "included-docs", type_name = FromFile)]
    async fn included(word: String) -> String {
        word
    }

    #[tool(description = format!("Holds {} items.", 1 + 1))]
    async fn computed() {}

    /**
     * Stands in a block.
     *   - indented
     */
    #[tool]
    async fn block() {}

    assert_eq!(FromFile::tool_name(), "included-docs");
    assert_eq!(FromFile.description(), "Looks a word up.");
    assert_eq!(FromFile.schema().as_value()["properties"]["word"]["description"], "The word.");
    assert_eq!(Computed.description(), "Holds 2 items.");
    assert_eq!(Block.description(), "Stands in a block.\n  - indented");
}

#[tokio::test]
async fn parameters_can_be_borrowed_raw_mutable_or_aliased_types() {
    type Maybe<T> = Option<T>;

    /// Takes every form.
    #[tool]
    async fn forms<'a>(
        r#type: &'a str,
        path: &Path,
        numbers: &[u8],
        note: Option<&'a str>,
        more: Option<&[String]>,
        mut count: u8,
        aliased: Maybe<bool>,
    ) -> Value {
        count += 1;
        json!([r#type, path, numbers, note, more, count, aliased])
    }

    assert_eq!(Forms.schema().as_value()["required"], json!(["type", "path", "numbers", "count"]));
    let result =
        call(Forms, json!({"type": "t", "path": "a/b", "numbers": [1], "more": ["m"], "count": 1}))
            .await;
    assert_eq!(result.data(), Some(json!(["t", "a/b", [1], null, ["m"], 2, null])));
}

#[tokio::test]
async fn defaults_fill_what_is_omitted() {
    const DEPTH: u64 = 3;

    /// Has only defaults.
    #[tool]
    async fn defaults(
        #[arg(default)] flag: bool,
        #[arg(default = "en")] language: String,
        #[arg(default = ".")] folder: &Path,
        #[arg(default = DEPTH, range(min = DEPTH - 1, max = 5_000_000_000))] depth: u64,
        #[arg(default = 0.1, range(min = -1, max = 1.5))] heat: f32,
        #[arg(default = Shelf::Science)] shelf: Shelf,
        #[arg(default = Some(7))] cap: Option<u8>,
    ) -> String {
        format!("{flag} {language} {} {depth} {heat} {shelf:?} {cap:?}", folder.display())
    }

    assert_eq!(call(Defaults, "{}").await.text(), "false en . 3 0.1 Science Some(7)");
    // `null` is a value of an `Option`, and means omitted for the rest.
    assert_eq!(
        call(Defaults, r#"{"cap":null,"depth":null}"#).await.text(),
        "false en . 3 0.1 Science None"
    );
    let properties = &Defaults.schema().to_value()["properties"];
    assert_eq!(
        properties["heat"],
        json!({"type": "number", "default": 0.1, "minimum": -1, "maximum": 1.5})
    );
    assert_eq!(properties["depth"]["maximum"], 5_000_000_000_u64);
}

#[tokio::test]
async fn keys_can_be_renamed_and_aliased_and_stay_constrained() {
    /// Opens a ticket.
    #[tool]
    async fn open(
        #[arg(rename = "ticket-id", alias = "id", alias = "key", pattern = "^T[0-9]+$")]
        ticket: String,
    ) -> String {
        ticket
    }

    for key in ["ticket-id", "id", "key"] {
        assert_eq!(call(Open, json!({key: "T1"})).await.text(), "T1");
        let result = call(Open, json!({key: "x"})).await;
        assert_eq!(
            refusal(&result),
            "ticket-id: expected a string that matches `^T[0-9]+$`, got \"x\""
        );
    }
    assert!(
        refusal(&call(Open, json!({"id": "T1", "key": "T2"})).await).contains("another name for")
    );
}

#[tokio::test]
async fn a_flattened_struct_is_the_whole_object() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Point {
        #[schemars(range(max = 9))]
        x: i32,
        y: Option<i32>,
    }

    /// Echoes a point.
    #[tool]
    async fn echo(#[arg(flatten)] point: Point) -> Point {
        point
    }

    assert_eq!(Echo.schema().as_value()["required"], json!(["x"]));
    assert_eq!(call(Echo, r#"{"x":"1"}"#).await.text(), r#"{"x":1,"y":null}"#);
    assert!(refusal(&call(Echo, r#"{"x":10,"z":1}"#).await).starts_with("2 problems"));
}

#[tokio::test]
async fn state_can_be_a_trait_object_or_shared() {
    trait Clock: Send + Sync {
        fn hour(&self) -> u8;
    }

    struct Noon;

    impl Clock for Noon {
        fn hour(&self) -> u8 {
            12
        }
    }

    /// Tells the time.
    #[tool]
    fn time(#[state] clock: &dyn Clock, #[state] zone: &str) -> String {
        format!("{} {zone}", clock.hour())
    }

    assert_eq!(call(Time::new(Arc::new(Noon), Arc::from("UTC")), "{}").await.text(), "12 UTC");
}

#[tokio::test]
async fn a_plain_function_runs_off_the_async_thread() {
    /// Names its thread.
    #[tool]
    fn which_thread() -> String {
        format!("{:?}", std::thread::current().id())
    }

    let result = call(WhichThread, "{}").await;
    assert!(result.text().starts_with("ThreadId"));
    assert_ne!(result.text(), which_thread());
}

#[tokio::test]
async fn instrument_works_above_and_below() {
    /// Is traced from above.
    #[tracing::instrument]
    #[tool]
    async fn above(#[arg(default = 1)] n: u8) -> u8 {
        n
    }

    /// Is traced from below.
    #[tool]
    #[tracing::instrument]
    async fn below(#[arg(default = 2)] n: u8) -> u8 {
        n
    }

    assert_eq!(call(Above, "{}").await.text(), "1");
    assert_eq!(call(Below, "{}").await.text(), "2");
}

#[tokio::test]
async fn state_keeps_the_lifetimes_that_it_binds_and_options_can_be_split() {
    /// Trims a word.
    #[tool(name = "tidy")]
    #[tool(read_only)]
    async fn trim(
        #[state] cut: &(dyn for<'a> Fn(&'a str, &str) -> &'a str + Send + Sync),
        #[state] count: &(dyn Fn(std::str::Chars<'_>) -> usize + Send + Sync),
        word: &str,
    ) -> usize {
        count(cut(word, "un").chars())
    }

    let tool = Trim::new(
        Arc::new(|word, start| word.trim_start_matches(start)),
        Arc::new(|it| it.count()),
    );
    assert!(tool.definition().hints.read_only() && Trim::tool_name() == "tidy");
    assert_eq!(call(tool, r#"{"word":"undo"}"#).await.text(), "2");
}
