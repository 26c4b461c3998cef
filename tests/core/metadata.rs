//! Examples, tags, icons, `_meta`, deprecation, and values from the context.

use std::any::type_name_of_val;
use std::sync::Arc;

use serde_json::json;
use tool_core::{
    Context, DynTool, Format, Icon, IconTheme, Registry, RegistryErrorKind, ToolCall, tool,
};

use crate::{call, registry_with};

const SHELF: &str = "fiction";

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Filter {
    shelf: String,
    year: Option<u16>,
}

/// Searches.
#[deprecated(since = "0.1.0", note = "call `find` instead")]
#[tool(
    example(query = "Emma", limit = 5),
    example(query = "Sea", "in" = [{"shelf": SHELF, "year": null}]),
    tag = "books",
    tag = SHELF,
    icon = "https://example.com/a.png",
    icon = Icon::new("https://example.com/b.png").with_theme(IconTheme::Dark),
    meta("com.example/cost" = 2, ui = {"height": 100})
)]
async fn search(
    query: &str,
    #[arg(default = 10, range(max = 50))] limit: u8,
    r#in: Option<Vec<Filter>>,
) -> String {
    format!("{query} {limit} {:?}", r#in.map(|filters| (filters[0].shelf.clone(), filters[0].year)))
}

#[test]
#[expect(deprecated, reason = "the tool is")]
fn a_tool_has_what_its_options_say() {
    assert!(type_name_of_val(&search).ends_with("::search"), "it is still a function");
    let tool = DynTool::new(Search).with_tag("more");
    assert_eq!(tool.description(), "Deprecated: call `find` instead\n\nSearches.");
    assert_eq!(tool.tags(), ["books", "fiction", "more"]);
    assert_eq!(
        json!(tool.icons()),
        json!([{"src": "https://example.com/a.png"}, {"src": "https://example.com/b.png", "theme": "dark"}])
    );
    assert_eq!(json!(tool.meta()), json!({"com.example/cost": 2, "ui": {"height": 100}}));
}

#[test]
fn anthropic_gets_examples_in_their_field_and_the_others_in_the_description() {
    // The `null` is gone, since the schema that is sent does not admit it.
    let examples =
        json!([{"query": "Emma", "limit": 5}, {"query": "Sea", "in": [{"shelf": "fiction"}]}]);
    let described =
        json!(format!("Searches.\n\nExamples of arguments:\n{}\n{}", examples[0], examples[1]))
            .to_string();
    for &format in Format::ALL {
        let definitions = json!(registry_with(Search).definitions(format));
        let has_field = matches!(format, Format::Anthropic | Format::AnthropicStrict);
        assert_eq!(definitions[0].get("input_examples"), has_field.then_some(&examples));
        assert_eq!(definitions.to_string().contains(&described[1..]), !has_field, "{format}");
    }
}

#[test]
fn an_example_that_would_be_refused_or_repaired_fails_registration() {
    for (example, problem) in [
        (json!({"query": "a", "limit": 51}), "limit: expected an integer from 0 to 50"),
        (json!({"query": "a", "limit": "5"}), "limit: expected an integer"),
        (json!({"query": "a", "in": [{}]}), "in[0].shelf: required"),
    ] {
        let error =
            Registry::new().register_tool(DynTool::new(Search).with_example(example)).unwrap_err();
        assert_eq!(error.kind(), RegistryErrorKind::InvalidExample);
        assert!(error.to_string().contains(problem), "{error}");
    }
}

struct User(&'static str);

/// Greets.
#[tool]
async fn greet(#[context] user: &User, #[context] language: Option<&String>) -> String {
    format!("{} {language:?}", user.0)
}

/// Greets, on the blocking pool.
#[tool]
fn greet_slowly(#[context] user: &User, #[context] language: Option<&String>) -> String {
    format!("{} {language:?}", user.0)
}

#[tokio::test]
async fn a_tool_takes_values_from_the_context() {
    for tool in tool_core::tools![Greet, GreetSlowly] {
        let (tools, greeting) = (registry_with(tool.clone()), ToolCall::new(tool.name(), "{}"));
        let plain = Context::new().with_value(User("Ada"));
        assert_eq!(tools.execute_with(&greeting, &plain).await.text(), "Ada None");
        let shared = plain.clone().with_value(Arc::new(User("Bo"))).with_value(String::from("sv"));
        assert_eq!(tools.execute_with(&greeting, &shared).await.text(), r#"Bo Some("sv")"#);
        let missing = call(tool, "{}").await;
        assert_eq!(missing.error().unwrap().code(), "missing_context");
        assert!(missing.text().contains("metadata::User`"), "{}", missing.text());
    }
}
