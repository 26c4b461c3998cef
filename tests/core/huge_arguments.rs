//! Arguments of very many values.

use serde_json::json;
use tool_core::tool;

use crate::arguments::Order;
use crate::{call, call_in, refusal, registry_with};

const LIMIT: usize = 1 << 20;

/// Adds numbers up.
#[tool]
async fn sum(#[arg(alias = "values")] numbers: Vec<u64>, #[arg(default)] start: u64) -> u64 {
    start + numbers.iter().sum::<u64>()
}

#[tokio::test]
async fn many_values_get_the_same_repairs_and_checks_as_few() {
    let mut ones = vec![json!(1); 100_000];
    ones.push(json!("1"));
    assert_eq!(call(Sum, json!({"values": ones, "start": null})).await.text(), "100001");
    let result = call(Order, json!({"customer": "A", "items": ones})).await;
    assert!(refusal(&result).starts_with("100001 problems"));
}

#[tokio::test]
async fn the_number_of_values_has_a_limit_that_grows_with_that_of_bytes() {
    let (ones, mut tools) = (format!("[{}1]", "1,".repeat(LIMIT)), registry_with(Sum));
    let arguments = format!(r#"{{"numbers":{ones}}}"#);
    assert!(refusal(&call_in(&tools, &arguments).await).contains("limit of 1048576 values"));
    assert!(
        refusal(&call_in(&tools, json!({"numbers": ones})).await).contains("expected an array")
    );
    tools.limits_mut().max_argument_bytes *= 2;
    assert_eq!(call_in(&tools, &arguments).await.text(), "1048577");
}
