//! Slips whose right reading depends on how the type decodes.

use chrono::{DateTime, NaiveDate, Utc};
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};
use tool_core::{DynTool, tool};

use crate::own_decoding::{accepts, echo, refuses};
use crate::{call, call_in, refusal, registry_with, run_time_schemas};

#[tokio::test]
async fn a_range_holds_for_a_decimal_in_either_form() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Offer {
        #[schemars(range(min = -5, max = 100))]
        price: Decimal,
    }

    /// Echoes.
    #[tool]
    async fn bid(#[arg(range(min = -5, max = 100))] price: Option<Decimal>) -> Value {
        json!(price)
    }

    let offer = echo!(Offer);
    for price in ["100", "99.999", "100.000", "-5", "0", "0.001"] {
        accepts(&offer, json!({"price": price}), json!({"price": price})).await;
        assert_eq!(call(Bid, json!({"price": price})).await.text(), price);
    }
    for price in json!(["5000", 5000, 100.5, "100.00000000000000000001", "1e3", "-5.1", "-60"])
        .as_array()
        .unwrap()
    {
        let as_field = call(offer.clone(), json!({"v": {"price": price}})).await;
        assert!(refusal(&as_field).contains("holds a number from -5 to 100"), "{price}");
        assert!(refusal(&call(Bid, json!({"price": price})).await).contains("from -5 to 100"));
    }
    assert_eq!(call(Bid, r#"{"price":""}"#).await.text(), "null");
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Page {
    #[schemars(extend("x-aliases" = ["page"]))]
    number: u32,
    size: u32,
    cursor: Option<String>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Period {
    from: NaiveDate,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Query {
    text: Option<String>,
    #[serde(flatten)]
    page: Option<Page>,
    #[serde(flatten)]
    period: Option<Period>,
}

#[tokio::test]
async fn a_flattened_option_is_given_whole_or_not_at_all() {
    /// Echoes.
    #[tool]
    async fn whole(#[arg(flatten)] query: Query) -> Query {
        query
    }

    #[derive(Deserialize, Serialize, JsonSchema)]
    #[serde(tag = "kind")]
    enum Job {
        Search(Query),
        Stop,
    }

    let missing = |key, given| {
        format!(
            "{key}: required together with `{given}`, but missing; expected an integer of at least 0"
        )
    };
    assert_eq!(refusal(&call(Whole, r#"{"number":2}"#).await), missing("size", "number"));
    assert_eq!(
        refusal(&call(Whole, r#"{"text":"a","cursor":"c"}"#).await),
        missing("number", "cursor")
    );
    refuses(
        &echo!(Vec<Query>),
        json!([{}, {"number": 1, "size": 2}, {"size": 2}]),
        &missing("v[2].number", "size"),
    )
    .await;
    refuses(&echo!(Job), json!({"kind": "Search", "number": "2"}), &missing("v.size", "number"))
        .await;
    assert!(refusal(&call(Whole, r#"{"from":"soon"}"#).await).starts_with("from: expected a date"));
    assert!(
        refusal(&call(Whole, r#"{"from":"2026-02-30"}"#).await)
            .contains("`from` or a key that goes with it is wrong")
    );

    let page = json!({"text": null, "number": 2, "size": 5, "cursor": null});
    for (sent, meant) in [
        (json!({"text": "a"}), json!({"text": "a"})),
        (json!({"number": null, "size": null, "cursor": null}), json!({"text": null})),
        (json!({"number": "2", "size": 5}), page.clone()),
        (json!({"page": 2, "size": 5}), page),
        (json!({"from": "2026-01-31"}), json!({"text": null, "from": "2026-01-31"})),
    ] {
        assert_eq!(call(Whole, &sent).await.data(), Some(meant), "{sent}");
    }
}

#[tokio::test]
async fn half_an_option_is_found_among_many_that_are_whole() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Many {
        body: String,
        queries: Vec<Query>,
    }

    let mut queries = vec![json!({"text": "a"}); 5000];
    queries.push(json!({"number": 1}));
    let result =
        call(echo!(Many), json!({"v": {"body": "x".repeat(50_000), "queries": queries}})).await;
    assert!(refusal(&result).starts_with("v.queries[5000].size: required together with `number`"));
}

#[tokio::test]
async fn a_wrong_value_in_an_option_is_refused_however_large_the_arguments() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Many {
        body: String,
        queries: Vec<Query>,
    }

    // Each of these makes serde swallow an error of its own.
    let days =
        (1..=28).flat_map(|day| (1..=12).map(move |month| format!("2026-{month:02}-{day:02}")));
    let mut queries: Vec<_> = days.map(|day| json!({"from": day})).collect();
    queries.extend([json!({"from": "2026-02-30"}), json!({"from": "2026-02-31"})]);
    let arguments = json!({"v": {"body": "x".repeat(200_000), "queries": queries}});
    let result = call(echo!(Many), arguments).await;
    assert!(
        refusal(&result).starts_with("v.queries[336]: `from` or a key that goes with it is wrong")
    );
}

#[tokio::test]
async fn errors_that_a_type_expects_do_not_pass_for_a_lost_option() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    #[serde(untagged)]
    enum Id {
        Number(u8),
        Name(String),
    }

    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Owner {
        team: u8,
        id: Id,
        role: tool_core::Nullable<u8>,
    }

    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Task {
        id_too: Id,
        #[serde(flatten)]
        owner: Option<Owner>,
    }

    #[derive(Deserialize, Serialize, JsonSchema)]
    #[serde(untagged)]
    enum Point {
        Plane { x: u8, y: u8 },
        Line { x: u8 },
        Other(Value),
    }

    accepts(&echo!(Point), json!({"x": 1}), json!({"x": 1})).await;
    let tool = echo!(Task);
    accepts(
        &tool,
        json!({"id_too": "a", "team": 1, "id": "b"}),
        json!({"id_too": "a", "team": 1, "id": "b", "role": null}),
    )
    .await;
    let half = call(tool, json!({"v": {"id_too": "a", "id": "b"}})).await;
    assert!(refusal(&half).starts_with("v.team: required together with `id`"));
}

fn split_on_commas<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum ListOrText {
        List(Vec<String>),
        Text(String),
    }

    Ok(match ListOrText::deserialize(deserializer)? {
        ListOrText::List(items) => items,
        ListOrText::Text(text) => text.split(',').map(|item| item.trim().to_owned()).collect(),
    })
}

#[tokio::test]
async fn a_string_that_the_type_might_split_is_not_made_one_item() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Labels {
        #[serde(deserialize_with = "split_on_commas")]
        names: Vec<String>,
        limit: u8,
    }

    let tool = echo!(Labels);
    let message = "v.names: expected an array, got a string; put each item in quotes";
    refuses(&tool, json!({"names": "a, b", "limit": 1}), message).await;
    let meant = json!({"names": ["a", "b"], "limit": 1});
    accepts(&tool, json!({"names": r#"["a", "b"]"#, "limit": "1"}), meant).await;
    accepts(&tool, json!({"names": "a", "limit": 1}), json!({"names": ["a"], "limit": 1})).await;
    accepts(&echo!(Vec<String>), json!("a, b"), json!(["a, b"])).await;
}

#[derive(Deserialize, Serialize, JsonSchema)]
enum Order {
    Up,
    Down,
}

/// Echoes.
#[tool]
async fn list(
    #[arg(default = 10)] limit: u8,
    order: Option<Order>,
    since: Option<NaiveDate>,
    note: Option<String>,
    #[arg(length(min = 1))] label: Option<String>,
) -> Value {
    json!([limit, order, since, note, label])
}

#[tokio::test]
async fn an_empty_string_omits_an_optional_value_that_is_no_text() {
    let result = call(List, json!({"limit": "", "order": "", "since": "", "note": ""})).await;
    assert_eq!(result.text(), r#"[10,null,null,"",null]"#);
    assert!(result.repairs().iter().map(tool_core::Repair::path).eq(["limit", "order", "since"]));
    refusal(&call(List, json!({"label": ""})).await);
    refusal(&call(echo!(u8), json!({"v": ""})).await);
    refusal(&call_in(registry_with(List).set_repairs(false), json!({"limit": ""})).await);
}

#[tokio::test]
async fn null_omits_a_key_of_another_variant_of_a_flattened_enum() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    #[serde(tag = "by", rename_all = "lowercase")]
    enum Lookup {
        Id { id: u8 },
        Name { name: String, exact: Option<bool> },
    }

    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Request {
        #[serde(flatten)]
        lookup: Lookup,
    }

    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Optional {
        limit: Option<u8>,
        #[serde(flatten)]
        lookup: Option<Lookup>,
    }

    refuses(
        &echo!(Optional),
        json!({"by": "age"}),
        r#"v.by: expected one of "id", "name", got "age""#,
    )
    .await;
    let tool = echo!(Request);
    accepts(
        &tool,
        json!({"by": "id", "id": 1, "name": null, "exact": null}),
        json!({"by": "id", "id": 1}),
    )
    .await;
    refuses(
        &tool,
        json!({"by": "id", "id": 1, "exact": true}),
        "v.exact: unknown key; the keys are `by`, `id`",
    )
    .await;
    refuses(
        &tool,
        json!({"by": "id", "id": 1, "zzz": null}),
        "v.zzz: unknown key; the keys are `by`, `id`",
    )
    .await;
}

#[tokio::test]
async fn an_unknown_key_is_matched_with_a_missing_one_first() {
    /// Runs.
    #[tool]
    async fn run(command: String, cwd: Option<String>) -> Value {
        json!([command, cwd])
    }

    for (key, meant) in [("cmd", "command"), ("script", "command"), ("cdw", "cwd")] {
        let result = call(Run, json!({key: "ls"})).await;
        assert!(
            refusal(&result).ends_with(&format!("{key}: unknown key; did you mean `{meant}`?")),
            "{}",
            result.text()
        );
    }
}

#[tokio::test]
async fn a_refused_time_is_told_its_form_wherever_it_stands() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    #[serde(tag = "kind")]
    enum Event {
        Meeting { day: NaiveDate, start: DateTime<Utc> },
        Holiday,
    }

    let advice = r#"expected a date and time with an offset from UTC, such as "2026-01-31T09:30:00+01:00", got "2026-03-01T10:00:00""#;
    refuses(&echo!(DateTime<Utc>), json!("2026-03-01T10:00:00"), &format!("v: {advice}")).await;
    let meeting = json!({"kind": "Meeting", "day": "2026-03-01", "start": "2026-03-01T10:00:00"});
    refuses(&echo!(Event), meeting, &format!("v.start: {advice}")).await;
}

#[tokio::test]
async fn a_large_count_is_described_and_still_enforced() {
    /// Takes much.
    #[tool]
    async fn big(
        #[arg(length(min = 1, max = 2000))] text: String,
        #[arg(length(max = 1999))] items: Option<Vec<u8>>,
        #[arg(pattern = "^a{0,2000}$")] word: Option<String>,
    ) -> Value {
        json!([text.len(), items, word])
    }

    let tool = DynTool::new(Big);
    let properties = &tool.schema().as_value()["properties"];
    assert_eq!(
        properties["text"],
        json!({"type": "string", "minLength": 1, "description": "At most 2000 characters."})
    );
    assert_eq!(properties["items"]["maxItems"], 1999);
    assert_eq!(
        properties["word"],
        json!({"type": "string", "description": "Must match `^a{0,2000}$`."})
    );
    assert!(
        refusal(&call(Big, json!({"text": "a".repeat(2001)})).await)
            .contains("of 1 to 2000 characters")
    );
}

#[tokio::test]
async fn a_host_can_name_keys_to_drop() {
    let mut tools = registry_with(List);
    refusal(&call_in(&tools, json!({"wait": true})).await);
    tools.ignore_key("wait").ignore_key("limit");
    for arguments in
        [json!({"wait": true, "limit": 3}), json!({"wait": true, "input": {"limit": 3}})]
    {
        assert_eq!(call_in(&tools, arguments).await.text(), "[3,null,null,null,null]");
    }
    let mut open = registry_with(run_time_schemas::echo(json!({})));
    open.ignore_key("wait").set_repairs(false);
    assert_eq!(
        call_in(&open, json!({"a": {"wait": 1}, "wait": 1})).await.text(),
        r#"{"a":{"wait":1}}"#
    );
}

#[tokio::test]
async fn each_variant_of_an_untagged_enum_is_reached_though_they_share_keys() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    #[serde(untagged)]
    enum Source {
        Branch { repo: String, branch: String, path: String },
        Remote { repo: String, path: String },
        Local { path: String },
    }

    let sources = json!([{"repo": "r", "branch": "b", "path": "p"}, {"repo": "r", "path": "p"}, {"path": "p"}]);
    accepts(&echo!(Vec<Source>), sources.clone(), sources).await;
}

#[tokio::test]
async fn a_raw_line_break_is_repaired_in_json_that_is_inside_a_string() {
    accepts(&echo!(Vec<String>), json!("[\"a\nb\"]"), json!(["a\nb"])).await;
}
