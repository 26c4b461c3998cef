//! Anthropic's strict dialect: optional properties stay optional, and few constraints are carried.

use serde_json::Value;

use super::lower::{FORMATS, is_plain_pattern, lower, walk};
use crate::schema::{ExactSchema, Node, PortableSchema, optional_properties, repeat_counts};

const MAX_TOOLS: usize = 20;
const MAX_OPTIONAL: usize = 24;
const MAX_UNIONS: usize = 16;

/// The API refuses a "large" `{n,m}` in a pattern, and names no number.
const MAX_REPEATS: u64 = 64;

/// What the strict tools of one request have used so far.
#[derive(Default)]
pub(crate) struct AnthropicBudget {
    tools: usize,
    optional: usize,
    unions: usize,
}

/// The strict schema, paid for from `budget`, or the reason why there is none.
pub(crate) fn anthropic(
    exact: &ExactSchema,
    portable: &PortableSchema,
    budget: &mut AnthropicBudget,
) -> Result<Node, String> {
    let mut root = lower(exact, portable.clone(), carries)?;
    if root.contains_key("$defs") {
        return Err("its input is recursive, which Anthropic's strict mode refuses".into());
    }
    let (mut optional, mut unions) = (0, 0);
    walk(&mut root, 0, &mut |node, _| {
        optional += optional_properties(node).count();
        unions += usize::from(node.contains_key("anyOf"));
    });
    for (needed, used, limit, what) in [
        (1, budget.tools, MAX_TOOLS, "strict tools"),
        (optional, budget.optional, MAX_OPTIONAL, "optional parameters"),
        (unions, budget.unions, MAX_UNIONS, "parameters with a union type"),
    ] {
        // One schema that takes the whole allowance is already refused as too complex.
        if needed >= limit {
            return Err(format!("it has {needed} {what}, too many for Anthropic's strict mode"));
        }
        if used + needed > limit {
            return Err(format!(
                "a request may have {limit} {what}, and earlier tools took {used}; register it sooner"
            ));
        }
    }
    budget.tools += 1;
    budget.optional += optional;
    budget.unions += unions;
    Ok(root)
}

fn carries(keyword: &str, value: &Value) -> bool {
    match (keyword, value) {
        ("default", _) => true,
        ("minItems", _) => *value == 0 || *value == 1,
        ("format", Value::String(name)) => name == "uri" || FORMATS.contains(&name.as_str()),
        ("pattern", Value::String(pattern)) => {
            is_plain_pattern(pattern) && repeat_counts(pattern).all(|count| count <= MAX_REPEATS)
        }
        _ => false,
    }
}
