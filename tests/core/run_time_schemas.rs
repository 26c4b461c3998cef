//! Schemas that come from elsewhere, as those of a tool built from a closure.

use serde_json::{Map, Value, json};
use tool_core::{DynTool, ToolOutput};

use crate::{call, refusal};

pub fn echo(schema: Value) -> DynTool {
    DynTool::from_fn("echo", "Echoes.", schema, |arguments, _| async move {
        ToolOutput::json(&arguments)
    })
}

fn taking(value: &Value, definitions: &Value) -> DynTool {
    echo(
        json!({"type": "object", "properties": {"v": value}, "required": ["v"], "definitions": definitions}),
    )
}

#[tokio::test]
async fn the_rarer_keywords_are_enforced() {
    for (schema, good, bad) in [
        (json!({"type": "number", "multipleOf": 0.01}), json!(0.07), json!(0.075)),
        (json!({"type": "number", "exclusiveMinimum": 0}), json!(0.1), json!(0)),
        (
            json!({"type": "integer", "maximum": 9_007_199_254_740_992_u64}),
            json!(1),
            json!(9_007_199_254_740_993_u64),
        ),
        (json!({"type": "string", "enum": ["a"]}), json!("a"), json!("b")),
        (json!({"type": "string", "not": {"const": "a"}}), json!("b"), json!("a")),
        (
            json!({"allOf": [{"pattern": "a"}, {"type": "string", "pattern": "b"}]}),
            json!("ab"),
            json!("a"),
        ),
        (json!({"type": "array", "contains": {"const": 1}}), json!([2, 1]), json!([2])),
        (
            json!({"contains": {"const": 1}, "minContains": 0, "maxContains": 1}),
            json!([]),
            json!([1, 1]),
        ),
        (json!({"type": "array", "maxItems": 1.0}), json!([1]), json!([1, 2])),
        (json!({"enum": [{"a": [7]}]}), json!({"a": [7.0]}), json!({"a": [7.5]})),
        (json!({"uniqueItems": true}), json!([[3], [4]]), json!([[3], [3.0]])),
        (json!({"type": ["string", "number"], "maximum": 9}), json!("10"), json!(10)),
        (
            json!({"allOf": [{"if": {"const": 5}}, {"then": false}], "minimum": 5}),
            json!(5),
            json!(4),
        ),
        (
            json!({"properties": {"id": {"minimum": 1}}, "patternProperties": {"^i": {"maximum": 3}, "d$": {"multipleOf": 2}}}),
            json!({"id": 2}),
            json!({"id": 3}),
        ),
        (
            json!({"if": {"properties": {"a": true}}, "then": {"properties": {"b": {"const": 1}}}, "unevaluatedProperties": false}),
            json!({"a": 1, "b": 1}),
            json!({"a": 1, "b": 2}),
        ),
        (
            json!({"type": "object", "propertyNames": {"maxLength": 1}}),
            json!({"a": 1}),
            json!({"ab": 1}),
        ),
        (json!({"type": "object", "maxProperties": 1}), json!({"a": 1}), json!({"a": 1, "b": 1})),
        (
            json!({"type": "object", "dependentRequired": {"a": ["b"]}}),
            json!({"b": 1}),
            json!({"a": 1}),
        ),
        (
            json!({"type": "object", "if": {"required": ["a"]}, "then": {"required": ["b"]}}),
            json!({"c": 1}),
            json!({"a": 1}),
        ),
    ] {
        let tool = taking(&schema, &json!({}));
        assert_eq!(
            call(tool.clone(), json!({"v": good})).await.data(),
            Some(json!({"v": good})),
            "{schema}"
        );
        assert!(call(tool, json!({"v": bad})).await.is_error(), "{schema}");
    }
}

#[tokio::test]
async fn a_schema_that_names_no_keys_takes_any() {
    for schema in [json!({}), json!({"type": "object", "description": "Anything."})] {
        assert_eq!(call(echo(schema), r#"{"a":1}"#).await.text(), r#"{"a":1}"#);
    }
}

#[tokio::test]
async fn references_that_go_in_a_circle_or_explode_do_no_harm() {
    let circle = json!({"A": {"anyOf": [{"$ref": "#/definitions/A"}, {"type": "integer"}]}});
    let tool = taking(&json!({"$ref": "#/definitions/A"}), &circle);
    assert_eq!(call(tool, r#"{"v":"1"}"#).await.text(), r#"{"v":1}"#);

    let doubling = (0..50).map(|level| {
        let next = json!({"$ref": format!("#/definitions/D{}", level + 1)});
        (format!("D{level}"), json!({"type": "object", "properties": {"a": next, "b": next}}))
    });
    let mut definitions: Map<_, _> = doubling.collect();
    definitions.insert("D50".into(), json!({"type": "null"}));
    let tool = taking(&json!({"$ref": "#/definitions/D0"}), &definitions.into());
    assert!(
        refusal(&call(tool, r#"{"v":{"b":{"b":{"c":1}}}}"#).await)
            .starts_with("v.b.b.c: unknown key")
    );
}

/// Trying both alternatives at each of these levels would never end.
#[tokio::test]
async fn ambiguous_alternatives_do_not_take_exponential_time() {
    let level = |max: u8| json!({"type": "object", "properties": {"next": {"$ref": "#/definitions/N"}, "n": {"type": "integer", "maximum": max}}});
    let tool =
        taking(&json!({"$ref": "#/definitions/N"}), &json!({"N": {"anyOf": [level(1), level(2)]}}));
    let chain =
        |last: u8| (0..100).fold(json!({"n": last}), |next, _| json!({"next": next, "n": 2}));
    assert!(!call(tool.clone(), json!({"v": chain(1)})).await.is_error());
    refusal(&call(tool, json!({"v": chain(3)})).await);
}

#[test]
fn a_tool_lists_what_it_does_not_enforce() {
    for (schema, keywords) in [
        (json!({"type": "string", "maxLength": 3, "default": {"format": 1}}), &[][..]),
        (json!({"not": {"oneOf": [{"minimum": 1}, {"minimum": 2}]}}), &["not", "oneOf"]),
        (json!({"type": ["string", "null"], "format": "email"}), &[]),
        (json!({"type": "string", "format": "regex"}), &["format"]),
        (json!({"properties": {"format": {"type": "string"}}}), &[]),
        (
            json!({"items": {"oneOf": [{"format": "email"}, {"type": "string"}]}}),
            &["format", "oneOf"],
        ),
        (
            json!({"allOf": [{"properties": {"a": true}}], "additionalProperties": false}),
            &["additionalProperties"],
        ),
    ] {
        assert_eq!(taking(&schema, &json!({})).unenforced_keywords(), keywords, "{schema}");
    }
}

#[tokio::test]
async fn the_common_formats_are_checked_and_admit_every_real_spelling() {
    for (format, good, bad) in [
        (
            "email",
            &["a@b", "o'neil+tag@example.co.uk", "\"a b\"@example.com", "é@例え.jp", "a@[::1]"][..],
            &["the customer", "a@", "@b", "a b@c", ""][..],
        ),
        (
            "uri",
            &[
                "https://example.com/a b?q=é#x",
                "mailto:a@b",
                "urn:isbn:1",
                "file:///a",
                "git+ssh://h/r",
            ],
            &["not a url", "example.com/page", "/page", "note: see above"],
        ),
        (
            "date-time",
            &[
                "2026-01-31T09:30:00Z",
                "2026-01-31 09:30:00.123+0100",
                "2026-01-31t09:30",
                "20260131T093000Z",
            ],
            &["tomorrow", "2026-13-01T00:00:00Z", "31/01/2026 09:30"],
        ),
        ("date", &["2026-01-31", "2026-1-5", "-0044-03-15"], &["soon", "2026-01-32", "2026"]),
        ("time", &["09:30", "9:30:00.5Z", "23:59:60-08:00"], &["noon", "25:00"]),
        ("duration", &["PT1H30M", "-P1W", "1h30m"], &["a while"]),
        (
            "uuid",
            &["67E55044-10B1-426F-9247-BB680E5FE0C8", "67e5504410b1426f9247bb680e5fe0c8"],
            &["67e55044", "the page"],
        ),
        ("hostname", &["localhost", "_dmarc.example.com.", "münchen.de"], &["my host", "http://a"]),
        ("ipv4", &["192.0.2.1"], &["192.0.2", "::1"]),
        ("ipv6", &["::1", "fe80::1%eth0"], &["192.0.2.1"]),
    ] {
        let tool = taking(&json!({"type": "string", "format": format}), &json!({}));
        for text in good {
            assert_eq!(
                call(tool.clone(), json!({"v": text})).await.data(),
                Some(json!({"v": text}))
            );
        }
        for text in bad {
            assert!(
                refusal(&call(tool.clone(), json!({"v": text})).await).contains("such as"),
                "{text}"
            );
        }
    }
}
