//! How models really write arguments: what is repaired, and what is refused in which words.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tool_core::tool;

use crate::{call, call_in, refusal, registry_with};

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Item {
    #[schemars(length(max = 8))]
    sku: String,
    qty: u32,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Speed {
    Standard,
    Express,
}

/// Places an order.
#[tool]
pub async fn order(
    customer: String,
    items: Vec<Item>,
    #[arg(default = 3, range(min = 1, max = 10))] priority: u8,
    gift: Option<bool>,
    speed: Option<Speed>,
    tags: Option<Vec<String>>,
) -> Value {
    json!({"customer": customer, "items": items, "priority": priority, "gift": gift, "speed": speed, "tags": tags})
}

/// Takes nothing.
#[tool]
async fn ping() {}

fn order_with(key: &str, value: Value) -> Value {
    let mut arguments = json!({"customer": "A", "items": []});
    arguments[key] = value;
    arguments
}

#[tokio::test]
async fn slips_that_have_one_meaning_are_repaired_and_listed() {
    let item = json!({"sku": "a", "qty": 1});
    for (key, sent, meant) in [
        ("priority", json!("5"), json!(5)),
        ("priority", json!(5.0), json!(5)),
        ("gift", json!("false"), json!(false)),
        ("gift", json!("null"), json!(null)),
        ("customer", json!(2134), json!("2134")),
        ("items", json!(json!([item]).to_string()), json!([item])),
        ("items", item.clone(), json!([item])),
        ("tags", json!("red"), json!(["red"])),
        ("speed", json!("Express"), json!("express")),
    ] {
        let arguments = order_with(key, sent);
        let result = call(Order, &arguments).await;
        assert_eq!(
            result.data().map(|data| data[key].clone()),
            Some(meant),
            "{arguments}: {}",
            result.text()
        );
        assert!(result.repairs().iter().map(tool_core::Repair::path).eq([key]), "{arguments}");
    }
}

#[tokio::test]
async fn what_a_model_puts_around_the_object_comes_off() {
    let plain = r#"{"customer":"A","items":[]}"#;
    for arguments in [
        json!(plain).to_string(),
        format!("```json\r\n{plain}\r\n```\n"),
        format!("```{plain}```"),
        format!(r#"{{"input":{plain}}}"#),
        json!({"arguments": plain}).to_string(),
    ] {
        let result = call(Order, &arguments).await;
        assert_eq!(result.text(), call(Order, plain).await.text(), "{arguments}");
        assert!(!result.repairs().is_empty());
    }
    for nothing in ["", " ", "null", r#""""#, r#""{}""#] {
        assert_eq!(call(Ping, nothing).await.text(), "ok", "{nothing}");
    }
    refusal(&call(Ping, "```everything```").await);
}

#[tokio::test]
async fn a_raw_line_break_in_a_string_is_repaired() {
    let arguments = "{\n\"customer\": \"A \\\"B\\\"\r\n\tC\\\\\n\",\n\"items\": []}";
    for arguments in [arguments.to_owned(), format!("```json\n{arguments}\n```")] {
        let result = call(Order, arguments).await;
        assert_eq!(result.data().unwrap()["customer"], "A \"B\"\r\n\tC\\\n");
        assert!(!result.repairs().is_empty());
    }
    refusal(&call_in(registry_with(Order).set_repairs(false), arguments).await);
    refusal(&call(Order, "{\"customer\": \"A\\\nB\", \"items\": []}").await);
}

#[tokio::test]
async fn a_message_names_the_end_of_a_types_range_only_to_a_value_beyond_it() {
    /// Reads.
    #[tool]
    async fn read(#[arg(range(min = 1))] offset: u64) -> u64 {
        offset
    }

    let result = call(Read, r#"{"offset":-3}"#).await;
    assert_eq!(refusal(&result), "offset: expected an integer of at least 1, got -3");
}

#[tokio::test]
async fn a_parameter_named_like_a_wrapper_is_not_unwrapped() {
    /// Echoes.
    #[tool]
    async fn named(input: Value, n: Option<u8>) -> Value {
        json!([input, n])
    }

    /// Echoes.
    #[tool]
    async fn aliased(#[arg(alias = "input")] value: Option<Value>, n: Option<u8>) -> Value {
        json!([value, n])
    }

    assert_eq!(call(Named, r#"{"input":{"n":1}}"#).await.text(), r#"[{"n":1},null]"#);
    assert_eq!(call(Aliased, r#"{"input":{"n":1}}"#).await.text(), r#"[{"n":1},null]"#);
}

#[tokio::test]
async fn with_repairs_off_null_still_means_omitted() {
    let mut registry = registry_with(Order);
    registry.set_repairs(false);
    for (sent, meant) in [(json!(null), 3), (json!(5.0), 5)] {
        let result = call_in(&registry, order_with("priority", sent)).await;
        assert_eq!(
            (&result.data().unwrap()["priority"], result.repairs()),
            (&json!(meant), &[][..])
        );
    }
    refusal(&call_in(&registry, order_with("priority", json!("5"))).await);
    refusal(&call_in(&registry, json!({"input": order_with("gift", json!(true))})).await);
}

#[tokio::test]
async fn what_could_lose_or_invent_meaning_is_refused() {
    let bounds = "priority: expected an integer from 1 to 10, got";
    for (key, sent, message) in [
        ("priority", json!(5.5), &*format!("{bounds} 5.5")),
        ("priority", json!("5 days"), &format!("{bounds} \"5 days\"")),
        ("priority", json!(999), &format!("{bounds} 999")),
        ("priority", json!(11), &format!("{bounds} 11")),
        ("priorty", json!(5), "priorty: unknown key; did you mean `priority`?"),
        ("customer", json!(1.10), "customer: expected a string, got 1.1"),
        ("customer", json!(null), "customer: expected a string, got null"),
        ("gift", json!(1), "gift: expected a boolean or null, got 1"),
        (
            "speed",
            json!("fast"),
            r#"speed: expected one of "standard", "express" or null, got "fast""#,
        ),
        (
            "tags",
            json!("[\"a\""),
            r#"tags: expected an array (each item a string) or null, got "[\"a\"""#,
        ),
        (
            "items",
            json!([["a", 1]]),
            "items[0]: expected an object with `sku`, `qty`, got an array of 2 items",
        ),
        (
            "items",
            json!([{"sku": "a", "qty": 1, "skuu": 1}]),
            "items[0].skuu: unknown key; did you mean `sku`?",
        ),
        (
            "items",
            json!([{"sku": "a", "qty": 5_000_000_000_u64}]),
            "items[0].qty: expected an integer from 0 to 4294967295, got 5000000000",
        ),
        (
            "items",
            json!([{"sku": "ééééééééé", "qty": 1}]),
            r#"items[0].sku: expected a string of at most 8 characters, got "ééééééééé" (9 characters)"#,
        ),
    ] {
        assert_eq!(refusal(&call(Order, order_with(key, sent)).await), message);
    }
}

#[tokio::test]
async fn letter_case_is_not_guessed_between_two_variants() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    enum Unit {
        #[serde(rename = "mW")]
        Milliwatt,
        #[serde(rename = "MW")]
        Megawatt,
    }

    /// Echoes.
    #[tool]
    async fn power(unit: Unit) -> Unit {
        unit
    }

    refusal(&call(Power, r#"{"unit":"mw"}"#).await);
}

#[tokio::test]
async fn all_problems_come_in_one_message() {
    let result =
        call(Order, json!({"items": [{"sku": "a", "qty": "1"}, {"sku": "b", "qty": "two"}]})).await;
    let expected = "2 problems; fix them all and call again:\n\
                    - customer: required, but missing; expected a string\n\
                    - items[1].qty: expected an integer of at least 0, got \"two\"";
    assert_eq!(refusal(&result), expected);
}

#[tokio::test]
async fn broken_json_is_explained_and_never_completed() {
    for (arguments, start) in [
        (
            r#"{"customer":"A","priority":1"#,
            "the arguments are cut off: the JSON ends unfinished at line 1 column 28",
        ),
        (
            r#"{"customer":"A"}{"customer":"B"}"#,
            "two JSON objects are run together at line 1 column 17",
        ),
        (
            r#"{"customer":"é","items":[],}"#,
            "the arguments are not valid JSON: trailing comma at line 1 column 29",
        ),
        (r#"{"customer":"A","items":[]} Done."#, "text follows the JSON"),
        (r#"{"customer":"A","customer":"B","items":[]}"#, "an object has the key `customer` twice"),
        (
            r#"{"priority":"1","customer":"A","customer":"B","items":[]}"#,
            "an object has the key `customer` twice",
        ),
        (r#"["A",[]]"#, "arguments: expected an object with `customer`, `items`, got an array"),
    ] {
        let result = call(Order, arguments).await;
        assert!(refusal(&result).starts_with(start), "{}", result.text());
    }
}

#[tokio::test]
async fn a_message_stays_short_however_large_the_mistake() {
    let long = "x".repeat(100_000);
    let many: Vec<Value> = (0..5000).map(|n| json!({format!("{n}{long:.200}"): 1})).collect();
    for arguments in [
        order_with("priority", json!(long)),
        order_with(&long, json!(1)),
        order_with("items", json!(many)),
    ] {
        let result = call(Order, arguments).await;
        let message = refusal(&result);
        assert!(message.len() < 3000 && !message.contains(&long[..81]), "{message}");
    }
}

#[tokio::test]
async fn limits_of_size_and_depth_are_named_and_settable() {
    /// Takes anything.
    #[tool]
    async fn any(value: Value, n: Option<u8>) -> bool {
        value.is_array() && n.is_some()
    }

    let nested = |levels: usize, n| {
        format!(r#"{{"n":{n},"value":{}{}}}"#, "[".repeat(levels - 1), "]".repeat(levels - 1))
    };
    let mut registry = registry_with(Any);
    for limit in [128, 3, 256] {
        registry.limits_mut().max_argument_depth = limit;
        // Both the quick way and the way through repair.
        for n in ["1", r#""1""#] {
            assert_eq!(call_in(&registry, nested(limit, n)).await.text(), "true");
            for levels in [limit + 1, 1_000_000] {
                assert!(
                    refusal(&call_in(&registry, nested(levels, n)).await)
                        .contains(&format!("limit of {limit} levels"))
                );
            }
        }
    }
    let result = call(Any, json!({"value": "x".repeat(16 << 20)})).await;
    assert!(refusal(&result).contains("over the limit of 16777216 bytes"));
}

#[tokio::test]
async fn a_float_arrives_to_its_last_digit_also_beside_a_repair() {
    /// Echoes.
    #[tool]
    async fn measure(x: f64, n: u8) -> (f64, u8) {
        (x, n)
    }

    for n in ["1", r#""1""#] {
        let result = call(Measure, format!(r#"{{"x":1.0715660391465826e-75,"n":{n}}}"#)).await;
        assert_eq!(result.text(), "[1.0715660391465826e-75,1]");
    }
}

#[tokio::test]
async fn a_tool_of_plain_parameters_is_held_to_the_same_rules() {
    /// Echoes.
    #[tool]
    async fn plain(a: u8, b: Option<String>) -> Value {
        json!([a, b])
    }

    let mut registry = registry_with(Plain);
    for arguments in [r#"{"a":1,"b":"2"}"#, r#"{"b":"2","a":1}"#, r#"{"a":"1","b":2}"#] {
        assert_eq!(call_in(&registry, arguments).await.text(), r#"[1,"2"]"#);
    }
    for arguments in [r#"{"a":256}"#, r#"{"a":1,"c":1}"#, r#"{"a":1,"a":2}"#, "[1,null]", "{}"] {
        refusal(&call_in(&registry, arguments).await);
    }
    registry.limits_mut().max_argument_bytes = 6;
    assert!(refusal(&call_in(&registry, r#"{"a":1}"#).await).contains("limit of 6 bytes"));
}
