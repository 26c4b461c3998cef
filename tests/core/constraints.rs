//! A constraint of `#[arg]` holds for every value that reaches the tool, or the tool is refused.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tool_core::{DynTool, Registry, tool};

use crate::{call, refusal};

/// A tool with one parameter, `v`.
macro_rules! taking {
    ($(#[$arg:meta])* $type:ty) => {{
        /// Shows its argument.
        #[tool]
        async fn show($(#[$arg])* v: $type) -> String {
            format!("{v:?}")
        }
        DynTool::new(Show)
    }};
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Read,
    #[serde(alias = "remove")]
    Delete,
}

#[test]
fn a_constraint_that_could_not_hold_is_refused_at_registration() {
    #[derive(Debug, Deserialize, JsonSchema)]
    #[serde(untagged)]
    #[expect(dead_code, reason = "only its schema is used")]
    enum Decimal {
        Number(f64),
        Text(String),
    }

    for (tool, reason) in [
        (
            taking!(
                #[arg(range(max = 5))]
                Duration
            ),
            "`range` cannot hold for `v`, which is no number",
        ),
        (
            taking!(
                #[arg(range(max = 5))]
                Decimal
            ),
            "`range` cannot hold for `v`, which can also be a string",
        ),
        (
            taking!(
                #[arg(length(max = 5))]
                std::num::NonZeroU8
            ),
            "`length` cannot hold for `v`",
        ),
        (
            taking!(
                #[arg(pattern = "a")]
                [String; 2]
            ),
            "`pattern` cannot hold for `v`",
        ),
        (
            taking!(
                #[arg(default, range(min = 1))]
                u32
            ),
            "the default of `v`, 0, breaks",
        ),
        (
            taking!(
                #[arg(default = "X", pattern = "[a-z]")]
                &str
            ),
            r#"the default of `v`, "X", breaks"#,
        ),
    ] {
        let error = Registry::new().register_tool(tool).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[tokio::test]
async fn an_option_needs_no_default_inside_its_constraints() {
    assert_eq!(
        call(taking!(#[arg(default, range(min = 1))] Option<u8>), "{}").await.text(),
        "None"
    );
}

#[tokio::test]
async fn a_variant_that_a_constraint_rules_out_does_not_pass_as_an_alias() {
    let tool = taking!(
        #[arg(pattern = "^re")]
        Mode
    );
    assert_eq!(call(tool.clone(), json!({"v": "read"})).await.text(), "Read");
    for sent in ["delete", "remove"] {
        let result = call(tool.clone(), json!({"v": sent})).await;
        assert_eq!(refusal(&result), format!(r#"v: expected "read", got "{sent}""#));
    }
}

#[tokio::test]
async fn any_borrowed_parameter_can_have_a_default() {
    assert_eq!(
        call(
            taking!(
                #[arg(default = Mode::Read)]
                &Mode
            ),
            "{}"
        )
        .await
        .text(),
        "Read"
    );
    assert_eq!(
        call(
            taking!(
                #[arg(default = "a")]
                &String
            ),
            "{}"
        )
        .await
        .text(),
        r#""a""#
    );
    assert_eq!(
        call(
            taking!(
                #[arg(default = [1, 2])]
                &[u8]
            ),
            "{}"
        )
        .await
        .text(),
        "[1, 2]"
    );
}
