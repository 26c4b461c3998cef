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
pub(crate) use echo;

pub async fn accepts(tool: &DynTool, sent: Value, meant: Value) {
    let result = call(tool.clone(), json!({"v": sent})).await;
    assert_eq!(result.envelope(), json!({"ok": true, "data": meant}), "{sent}");
}

pub async fn refuses(tool: &DynTool, sent: Value, message: &str) {
    assert_eq!(refusal(&call(tool.clone(), json!({"v": sent})).await), message);
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Stock {
    #[serde(default)]
    #[schemars(range(max = 10), extend("x-aliases" = ["n"]))]
    count: u8,
    colour: Option<Colour>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(extend("x-value-aliases" = {"gray": "grey"}))]
enum Colour {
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
        Circle { radius: u8 },
        Square { side: u8 },
        Pile(Stock),
    }

    let (tool, square) = (echo!(Shape), json!({"kind": "square", "side": 2}));
    accepts(&tool, json!({"kind": "Square", "side": "2"}), square).await;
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
        r#"v["due on"][0]: expected a date, such as "2026-01-31", got "2026-02-30" (input is out of range)"#,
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

#[tokio::test]
async fn aliases_work_at_any_position_of_a_tuple() {
    let meant = json!(["a", {"count": 1, "colour": null}, "grey"]);
    accepts(&echo!((String, Stock, Colour)), json!(["a", {"n": 1}, "gray"]), meant).await;
}

#[tokio::test]
async fn a_field_that_the_schema_hides_cannot_be_set() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct User {
        name: String,
        #[serde(default)]
        #[schemars(skip)]
        admin: bool,
    }

    let message = "v.admin: unknown key; the keys are `name`";
    refuses(&echo!(User), json!({"name": "a", "admin": true}), message).await;
}

#[tokio::test]
async fn an_alias_beside_its_real_key_is_named_among_the_other_problems() {
    let message = "2 problems; fix them all and call again:\n\
                   - v[0]: expected an object, got 1\n\
                   - v[1].n: another name for `count`; give it once";
    refuses(&echo!(Vec<Stock>), json!([1, {"count": 1, "n": 99}]), message).await;
}

#[tokio::test]
async fn a_variant_comes_only_in_the_form_that_the_schema_gives() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    enum Step {
        Wait(u8),
        Visit { on: chrono::NaiveDate },
    }

    let message = r#"v: expected one of "grey", "red", got an object with `red`"#;
    refuses(&echo!(Colour), json!({"red": null}), message).await;
    let tool = echo!(Step);
    let message =
        "v: expected an object with `Wait` or an object with `Visit`, got an object with `Jump`";
    refuses(&tool, json!({"Jump": 1}), message).await;
    let message = r#"v.Visit.on: expected a date, such as "2026-01-31", got "2026-02-30" (input is out of range)"#;
    refuses(&tool, json!({"Visit": {"on": "2026-02-30"}}), message).await;
}

#[tokio::test]
async fn no_map_takes_a_key_twice() {
    for (tool, sent, key) in [
        (echo!(BTreeMap<String, u8>), r#"{"a":1,"b":2,"a":3}"#, "a"),
        (echo!(BTreeMap<u8, u8>), r#"{"1":1,"1":2}"#, "1"),
        (echo!(BTreeMap<String, Value>), r#"{"a":{"x":1,"y":2},"b":{"x":1,"y":2},"a":3}"#, "a"),
        (echo!(Value), r#"[{"a":{"x":1,"x":2}}]"#, "x"),
    ] {
        let result = call(tool, format!(r#"{{"v":{sent}}}"#)).await;
        assert_eq!(
            refusal(&result),
            format!("an object has the key `{key}` twice; give each key once")
        );
    }
}

#[tokio::test]
async fn a_value_becomes_an_array_only_where_that_invents_nothing() {
    for (tool, sent) in [
        (echo!(Vec<Vec<u8>>), json!([1, 2])),
        (echo!(Vec<String>), json!("null")),
        (echo!(Vec<Stock>), json!({})),
        (echo!(Vec<Stock>), json!("{}")),
    ] {
        assert!(refusal(&call(tool, json!({"v": sent})).await).contains("expected an array"));
    }
    accepts(&echo!((u8, Vec<u8>)), json!([1, 2]), json!([1, [2]])).await;
}

#[tokio::test]
async fn a_number_never_arrives_as_another() {
    for (tool, sent, start) in [
        (echo!(u64), "9007199254740991.0", "v: write an integer this large in plain digits"),
        (echo!(u64), "4503599627370497.5", "v: write an integer this large in plain digits"),
        (
            echo!(u64),
            "18446744073709551616",
            "v: expected an integer from 0 to 18446744073709551615",
        ),
        (echo!(f32), "1e39", "v: expected a number from -3.4028235e38 to 3.4028235e38"),
    ] {
        let result = call(tool, format!(r#"{{"v":{sent}}}"#)).await;
        assert!(refusal(&result).starts_with(start), "{}", result.text());
    }
    accepts(&echo!(u64), json!(1_798_000_000_000_001.0), json!(1_798_000_000_000_001_u64)).await;
    assert!(!call(echo!(f32), r#"{"v":3.4028235e38}"#).await.is_error());
}

#[tokio::test]
async fn the_refusal_of_a_type_quotes_little_of_a_long_value() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    #[serde(try_from = "String")]
    struct Code(String);

    impl TryFrom<String> for Code {
        type Error = String;

        fn try_from(code: String) -> Result<Self, String> {
            Err(format!("no code {}", code.to_uppercase()))
        }
    }

    let tool = echo!(Code);
    refuses(&tool, json!("ab"), r#"v: no code AB; got "ab""#).await;
    refuses(&tool, json!("x".repeat(999)), &format!("v: no code {}…", "X".repeat(72))).await;
}

#[tokio::test]
async fn a_fields_constraint_reaches_through_a_newtype() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Metres(f64);

    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Jump {
        #[schemars(range(max = 9))]
        length: Metres,
    }

    refuses(
        &echo!(Jump),
        json!({"length": 10}),
        "v.length: expected a number of at most 9, got 10",
    )
    .await;
}

#[tokio::test]
async fn it_does_so_in_a_recursive_type_too() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Metres(f64);

    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Jump {
        #[schemars(range(max = 9))]
        length: Option<Metres>,
        next: Option<Box<Jump>>,
    }

    let jumps = json!({"next": {"next": {"length": 10}}});
    refuses(
        &echo!(Jump),
        jumps,
        "v.next.next.length: expected a number of at most 9 or null, got 10",
    )
    .await;
}
