//! Arguments of more values than are repaired.

use serde_json::{Value, json};
use tool_core::tool;

use crate::arguments::Order;
use crate::{call, call_in, refusal, registry_with};

const MANY: usize = 100_001;

/// Adds numbers up.
#[tool]
async fn sum(#[arg(alias = "values")] numbers: Vec<u64>, #[arg(default)] start: u64) -> u64 {
    start + numbers.iter().sum::<u64>()
}

#[tokio::test]
async fn what_needs_no_repair_is_taken_at_any_size() {
    let ones = vec![1; MANY];
    let mut tools = registry_with(Sum);
    tools.ignore_key("reason");
    for arguments in [
        json!({"numbers": ones}),
        json!({"values": ones, "start": null, "reason": {"why": "asked"}}),
    ] {
        assert_eq!(call_in(&tools, arguments).await.text(), MANY.to_string());
    }
}

#[tokio::test]
async fn the_first_mismatch_is_named() {
    let (zeros, tags) = (vec![0; MANY], vec!["a"; MANY]);
    let unknown_keys: Value = (0..MANY).map(|index| (format!("k{index}"), 0)).collect();
    for (arguments, start) in [
        (
            json!({"customer": "A", "items": zeros}),
            "items[0]: expected an object with `sku`, `qty`, got 0",
        ),
        (json!({"customer": zeros}), "customer: expected a string, got an array"),
        (unknown_keys, "k0: unknown key; the keys are `customer`"),
        (json!({"tagz": tags}), "tagz: unknown key; did you mean `tags`?"),
        (json!({"tags": tags, "items": [{"sku": "a"}]}), "items[0].qty: required, but missing"),
        (json!({"tags": tags, "priority": "5"}), "priority: expected an integer from 1 to 10"),
        (json!(zeros), "arguments: expected an object"),
    ] {
        let result = call(Order, arguments).await;
        let message = refusal(&result);
        assert!(message.starts_with(start) && message.contains("100000 values"), "{message}");
    }
}

#[tokio::test]
async fn huge_json_is_not_read_out_of_a_string_and_broken_json_is_explained() {
    let whole = json!({"numbers": vec![1; MANY]}).to_string();
    for (arguments, cause) in [
        (json!({"numbers": json!(vec![1; MANY]).to_string()}).to_string(), "expected an array"),
        (json!(whole).to_string(), "expected an object"),
        (whole[..whole.len() - 2].to_owned(), "cut off"),
    ] {
        let result = call(Sum, arguments).await;
        assert!(refusal(&result).contains(cause), "{}", result.text());
    }
}

#[tokio::test]
async fn punctuation_in_a_long_text_does_not_count() {
    let arguments = json!({"customer": "\\\",[{".repeat(MANY), "items": [], "priority": "5"});
    assert_eq!(call(Order, arguments).await.repairs().len(), 1);
}
