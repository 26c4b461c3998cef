//! Types that decode in their own way.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tool_core::{DynTool, tool};

use crate::{call, refusal};

/// A tool that returns its one argument, `v`.
macro_rules! echo {
    ($type:ty) => {{
        /// Echoes.
        #[tool]
        async fn echo(v: $type) -> $type {
            v
        }
        DynTool::new(Echo)
    }};
}

async fn accepts(tool: &DynTool, sent: Value, meant: Value) {
    let result = call(tool.clone(), json!({"v": sent})).await;
    assert_eq!(result.envelope(), json!({"ok": true, "data": meant}), "{sent}");
}

async fn refuses(tool: &DynTool, sent: Value, message: &str) {
    assert_eq!(refusal(&call(tool.clone(), json!({"v": sent})).await), message);
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Stock {
    #[serde(alias = "n", default)]
    #[schemars(range(max = 10))]
    count: u8,
    colour: Option<Colour>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Colour {
    #[serde(alias = "gray")]
    Grey,
    Red,
}

#[tokio::test]
async fn aliases_work_and_do_not_get_around_constraints() {
    let tool = echo!(Vec<Stock>);
    let grey = json!({"count": 2, "colour": "grey"});
    accepts(&tool, json!([{"n": 2, "colour": "gray"}]), json!([grey])).await;
    accepts(
        &tool,
        json!([{"count": "2", "colour": "GREY"}, {"colour": "gray", "n": "2"}]),
        json!([grey, grey]),
    )
    .await;
    refuses(&tool, json!([{"n": 11}]), "v[0].count: expected an integer from 0 to 10, got 11")
        .await;
    refuses(&tool, json!([{"m": 1}]), "v[0].m: unknown key; the keys are `count`, `colour`").await;
}

#[tokio::test]
async fn flatten_knows_its_keys() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Outer {
        name: String,
        #[serde(flatten)]
        stock: Stock,
    }

    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Open {
        name: String,
        #[serde(flatten)]
        rest: BTreeMap<String, u8>,
    }

    let tool = echo!(Outer);
    accepts(&tool, json!({"name": "a", "n": 1}), json!({"name": "a", "count": 1, "colour": null}))
        .await;
    accepts(
        &tool,
        json!({"name": "a", "count": null}),
        json!({"name": "a", "count": 0, "colour": null}),
    )
    .await;
    refuses(&tool, json!({"name": "a", "cuont": 1}), "v.cuont: unknown key; did you mean `count`?")
        .await;
    accepts(&echo!(Open), json!({"name": "a", "x": "1"}), json!({"name": "a", "x": 1})).await;
}

#[tokio::test]
async fn a_tagged_enum_is_judged_by_the_variant_that_its_tag_names() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    #[serde(tag = "kind", rename_all = "lowercase")]
    enum Shape {
        #[serde(alias = "disc")]
        Circle {
            radius: u8,
        },
        Square {
            side: u8,
        },
        Pile(Stock),
    }

    let (tool, square) = (echo!(Shape), json!({"kind": "square", "side": 2}));
    accepts(&tool, json!({"kind": "Square", "side": "2"}), square).await;
    accepts(&tool, json!({"kind": "disc", "radius": 1}), json!({"kind": "circle", "radius": 1}))
        .await;
    refuses(
        &tool,
        json!({"kind": "pile", "count": 11}),
        "v.count: expected an integer from 0 to 10, got 11",
    )
    .await;
    refuses(
        &tool,
        json!({"kind": "circle", "radius": 1, "side": 2}),
        "v.side: unknown key; the keys are `kind`, `radius`",
    )
    .await;
    refuses(
        &tool,
        json!({"kind": "blob", "side": 2}),
        r#"v.kind: expected one of "circle", "square", "pile", got "blob""#,
    )
    .await;
}

#[tokio::test]
async fn external_and_untagged_enums_are_repaired_only_where_it_is_certain() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    enum Step {
        Stop,
        Move(i8, i8),
        Take(Stock),
    }

    #[derive(Deserialize, Serialize, JsonSchema)]
    #[serde(untagged)]
    enum Id {
        Number(#[schemars(range(max = 9))] u8),
        Names(Vec<String>),
    }

    let tool = echo!(Step);
    accepts(&tool, json!("stop"), json!("Stop")).await;
    accepts(&tool, json!({"Move": ["1", -1]}), json!({"Move": [1, -1]})).await;
    refuses(
        &tool,
        json!({"Take": {"count": 11}}),
        "v.Take.count: expected an integer from 0 to 10, got 11",
    )
    .await;
    let tool = echo!(Id);
    accepts(&tool, json!("a"), json!(["a"])).await;
    accepts(&tool, json!(3.0), json!(3)).await;
    refuses(
        &tool,
        json!(10),
        "v: expected an integer from 0 to 9 or an array (each item a string), got 10",
    )
    .await;
}

#[tokio::test]
async fn what_the_type_itself_refuses_has_a_path_too() {
    let tool = echo!(BTreeMap<String, Vec<chrono::NaiveDate>>);
    accepts(&tool, json!({"due": "2026-02-28"}), json!({"due": ["2026-02-28"]})).await;
    refuses(
        &tool,
        json!({"due on": ["2026-02-30"]}),
        r#"v["due on"][0]: input is out of range; got "2026-02-30""#,
    )
    .await;
}

#[tokio::test]
async fn values_sets_wide_integers_and_integer_keys_pass() {
    let odd = json!({"a": "5", "b": [null, 1.0, "null"], "input": {}});
    accepts(&echo!(Value), odd.clone(), odd).await;
    accepts(&echo!(BTreeMap<u8, bool>), json!({"1": true}), json!({"1": true})).await;
    refuses(
        &echo!(BTreeSet<u8>),
        json!([1, 1]),
        "v[1]: repeats an earlier item; list each only once",
    )
    .await;
    assert_eq!(
        call(echo!(u128), format!(r#"{{"v":{}}}"#, u128::MAX)).await.text(),
        u128::MAX.to_string()
    );
}

#[tokio::test]
async fn recursion_is_checked_at_every_level() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Tree {
        #[schemars(range(max = 9))]
        size: u8,
        #[serde(default)]
        children: Vec<Tree>,
    }

    let tool = echo!(Tree);
    let leaf = json!({"size": 2, "children": []});
    accepts(
        &tool,
        json!({"size": 1, "children": [{"size": "2", "children": null}]}),
        json!({"size": 1, "children": [leaf]}),
    )
    .await;
    let deep = json!({"size": 1, "children": [{"size": 1, "children": [{"size": 10}]}]});
    refuses(&tool, deep, "v.children[0].children[0].size: expected an integer from 0 to 9, got 10")
        .await;
}
