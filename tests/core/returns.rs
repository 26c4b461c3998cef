//! What a tool may return.

use std::error::Error;
use std::{fmt, io};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use tool_core::anyhow::{self, Context as _};
use tool_core::{DynTool, Image, ToolError, ToolOutput, tool};

use crate::call;

/// Declares a tool that returns `$value`, and calls it.
macro_rules! returning {
    ($type:ty = $value:expr) => {{
        /// Returns a value.
        #[tool]
        async fn it() -> $type {
            $value
        }
        (
            call(It, "{}").await,
            DynTool::new(It).output_schema().cloned().map(schemars::Schema::to_value),
        )
    }};
}

#[derive(Serialize, JsonSchema)]
struct Book {
    pages: u32,
    author: Option<String>,
}

#[derive(Debug)]
struct Outer(io::Error);

impl fmt::Display for Outer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("cannot save")
    }
}

impl Error for Outer {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&self.0)
    }
}

fn outer() -> Outer {
    Outer(io::Error::new(io::ErrorKind::StorageFull, "/srv/private is full"))
}

#[tokio::test]
async fn strings_are_plain_text_and_the_rest_is_json() {
    #[derive(Serialize)]
    enum Mood {
        #[serde(rename = "\"fine\"")]
        Fine,
    }

    let (text, schema) = returning!(String = "a \"b\"".into());
    assert_eq!(
        (text.text(), text.envelope(), schema),
        ("a \"b\"", json!({"ok": true, "data": "a \"b\""}), None)
    );
    assert_eq!(returning!(Mood = Mood::Fine).0.text(), "\"fine\"");
    assert_eq!(returning!(impl Serialize = [1, 2]).0.text(), "[1,2]");
    let (number, schema) = returning!(i64 = 3);
    assert_eq!((number.text(), number.envelope()), ("3", json!({"ok": true, "data": 3})));
    assert_eq!(schema, Some(json!({"type": "integer"})));
    let (unit, schema) = returning!(() = ());
    assert_eq!(
        (unit.text(), unit.envelope(), schema),
        ("ok", json!({"ok": true, "data": null}), None)
    );
}

#[tokio::test]
async fn an_output_schema_admits_what_is_really_serialized() {
    let (result, schema) =
        returning!(anyhow::Result<Vec<Book>> = Ok(vec![Book { pages: 1, author: None }]));
    let schema = schema.unwrap();
    assert_eq!(schema["items"]["required"], json!(["pages", "author"]));
    assert!(jsonschema::is_valid(&schema, &result.data().unwrap()));
    assert!(!jsonschema::is_valid(&schema, &json!([{"pages": "1", "author": null}])));
}

#[tokio::test]
async fn an_output_carries_text_data_and_images() {
    let (result, _) = returning!(
        ToolOutput = ToolOutput::new("a dot")
            .with_data(json!(1))
            .with_image(Image::new("image/png", *b"abc"))
    );
    assert_eq!((result.text(), result.data()), ("a dot", Some(json!(1))));
    assert_eq!(result.images()[0].to_base64(), "YWJj");
}

#[tokio::test]
async fn a_value_that_json_cannot_hold_is_an_error() {
    let (result, _) = returning!(std::collections::BTreeMap<(u8, u8), u8> = [((1, 2), 3)].into());
    assert!(
        result
            .text()
            .starts_with("tool_error: the tool ran, but its result cannot be written as JSON")
    );
}

#[tokio::test]
async fn every_kind_of_error_fails_with_its_outermost_message() {
    type Aliased = Result<u8, String>;

    assert_eq!(returning!(Aliased = Err("no".into())).0.text(), "tool_error: no");
    assert_eq!(returning!(Result<u8, &'static str> = Err("no")).0.text(), "tool_error: no");
    for (result, _) in [
        returning!(Result<u8, Outer> = Err(outer())),
        returning!(anyhow::Result<u8> = Err(outer().into())),
        returning!(Result<u8, Box<dyn Error>> = Err(outer().into())),
        returning!(Result<u8, Box<dyn Error + Send + Sync>> = Err(outer().into())),
    ] {
        let error = json!({"code": "tool_error", "message": "cannot save: no storage space"});
        assert_eq!(result.envelope(), json!({"ok": false, "error": error}));
    }
}

#[tokio::test]
async fn the_host_can_reach_the_original_error() {
    let (result, _) = returning!(Result<u8, Outer> = Err(outer()));
    assert!(result.error().unwrap().original().unwrap().is::<Outer>());
}

#[tokio::test]
async fn codes_come_from_the_authors_enum_and_survive_anyhow() {
    #[derive(Serialize)]
    enum Problem {
        SoldOut,
    }

    impl From<Problem> for ToolError {
        fn from(Problem::SoldOut: Problem) -> Self {
            Self::new("sold_out", "try tomorrow")
        }
    }

    assert_eq!(
        returning!(Result<u8, Problem> = Err(Problem::SoldOut)).0.text(),
        "sold_out: try tomorrow"
    );
    let (result, _) =
        returning!(anyhow::Result<u8> = Err(ToolError::from(Problem::SoldOut)).context("booking"));
    assert_eq!(result.text(), "sold_out: booking: try tomorrow");
}

#[test]
fn a_code_survives_as_a_context_and_inside_an_io_error() {
    let inner = anyhow::Error::new(ToolError::new("inner", "no row"));
    let error = ToolError::from(
        inner.context(ToolError::new("not_found", "no such report")).context("printing"),
    );
    assert_eq!(error.to_string(), "not_found: printing: no such report");
    let error = ToolError::from(io::Error::other(ToolError::new("full", "free some room")));
    assert_eq!(error.to_string(), "full: free some room");
}

#[test]
fn an_error_of_serde_json_converts_and_stays_reachable() {
    let error = ToolError::from(serde_json::from_str::<u8>("x").unwrap_err());
    assert_eq!(error.code(), "tool_error");
    assert!(error.original().unwrap().is::<serde_json::Error>());
}

#[tokio::test]
async fn a_type_that_makes_its_own_output_promises_no_schema() {
    #[derive(Serialize, JsonSchema)]
    struct Report {
        rows: u32,
    }

    impl From<Report> for ToolOutput {
        fn from(report: Report) -> Self {
            Self::new(format!("{} rows", report.rows))
        }
    }

    /// Counts rows.
    #[tool]
    async fn count() -> Result<Report, ToolError> {
        Ok(Report { rows: 2 })
    }

    assert_eq!(call(Count, "{}").await.into_outcome(), Ok(ToolOutput::new("2 rows")));
    assert_eq!(DynTool::new(Count).output_schema(), None);
}

#[tokio::test]
async fn a_number_that_json_lacks_is_an_error_that_names_its_place() {
    #[derive(Serialize)]
    enum Reading {
        Pair(Option<u8>, f32),
    }

    #[derive(Serialize)]
    struct Report {
        rows: Vec<std::collections::BTreeMap<u8, Reading>>,
    }

    let rows = [1.0, f32::NEG_INFINITY].map(|number| [(7, Reading::Pair(None, number))].into());
    let nested = ToolOutput::json(&Report { rows: rows.into() }).unwrap_err();
    assert!(
        nested.message().ends_with("`rows[1].7[1]` is -inf, and JSON has no such number"),
        "{nested}"
    );
    assert!(returning!(f64 = f64::NAN).0.error().unwrap().message().contains("it is NaN"));
    assert_eq!(returning!((Option<f64>, f64) = (None, 1.5)).0.text(), "[null,1.5]");
}

#[tokio::test]
async fn a_tool_that_returns_a_result_passes_its_outcome_on() {
    /// Halves an even number.
    #[tool]
    async fn halve(n: u8) -> Result<u8, ToolError> {
        n.is_multiple_of(2)
            .then_some(n / 2)
            .ok_or_else(|| ToolError::new("odd", "send an even one"))
    }

    /// Delegates.
    #[tool]
    async fn outer(n: u8) -> tool_core::ToolResult {
        call(Halve, json!({"n": n})).await
    }

    assert_eq!(call(Outer, json!({"n": 4})).await.envelope(), json!({"ok": true, "data": 2}));
    assert_eq!(call(Outer, json!({"n": 3})).await.error().map(ToolError::code), Some("odd"));
}

#[tokio::test]
async fn an_error_type_of_the_same_name_may_take_a_sentence() {
    struct ToolError(&'static str);

    impl ToolError {
        fn new(message: &'static str) -> Self {
            Self(message)
        }
    }

    /// Looks for a [Mm]akefile.
    #[tool]
    async fn build() -> Result<(), &'static str> {
        Err(ToolError::new("there is none").0)
    }

    assert_eq!(call(Build, "{}").await.text(), "tool_error: there is none");
    assert_eq!(DynTool::new(Build).description(), "Looks for a [Mm]akefile.");
}
