use serde_json::{Value, json};
use tool_core::contract::Verdict::{self, Breaking, Compatible, Unknown, Wording};
use tool_core::contract::{Contract, Diff, diff};
use tool_core::{DynTool, ToolCall, tool};

use crate::{diff_entries, diff_inputs, registry, taking, with_v};

fn worst(diff: &Diff) -> Option<Verdict> {
    diff.changes().iter().map(|change| change.verdict).max()
}

/// Through a file, as a release would be compared.
fn diff_tools(old: DynTool, new: DynTool) -> Diff {
    let released = Contract::of(&registry([old])).to_string();
    diff(&released.parse().unwrap(), &Contract::of(&registry([new])))
}

#[test]
fn each_kind_of_change_to_a_parameter_has_its_verdict() {
    let text = |keyword: &str, value: Value| json!({"type": "string", keyword: value});
    let whole = |keyword: &str, value: Value| json!({"type": "integer", keyword: value});
    let list = |keyword: &str, value: Value| json!({"type": "array", keyword: value});
    let (string, integer) = (json!({"type": "string"}), json!({"type": "integer"}));
    let huge = 9_007_199_254_740_993_u64;
    for (old, new, verdict) in [
        (string.clone(), text("description", "New.".into()), Wording),
        (string.clone(), text("default", "x".into()), Compatible),
        (string.clone(), json!({"type": ["string", "null"]}), Compatible),
        (string.clone(), json!({"oneOf": [string, integer]}), Compatible),
        (integer.clone(), json!({"type": "number"}), Compatible),
        (whole("exclusiveMinimum", 0.into()), whole("minimum", 1.into()), Compatible),
        (text("enum", json!(["a"])), text("pattern", "^a".into()), Compatible),
        (json!({"type": ["string", "null"]}), string.clone(), Breaking),
        (json!({"type": "number"}), integer.clone(), Breaking),
        (whole("maximum", huge.into()), whole("maximum", (huge - 1).into()), Breaking),
        (integer.clone(), whole("format", "int32".into()), Breaking),
        (whole("multipleOf", 7.into()), whole("multipleOf", 14.into()), Breaking),
        (string.clone(), text("maxLength", 5000.into()), Breaking),
        (string.clone(), text("format", "date".into()), Breaking),
        (text("pattern", "^x\\d+$".into()), text("pattern", "^x\\d$".into()), Breaking),
        (text("enum", json!(["a", "b"])), text("enum", json!(["a", "c"])), Breaking),
        (json!({"type": "array"}), list("maxItems", 40.into()), Breaking),
        (json!({"type": "array"}), list("uniqueItems", true.into()), Breaking),
        (json!({"type": "object"}), with_v(&string), Breaking),
        (text("pattern", "^aa*$".into()), text("pattern", "^a+$".into()), Unknown),
        (string.clone(), text("pattern", "^(?!x)".into()), Unknown),
        (string.clone(), text("format", "color".into()), Unknown),
        (string.clone(), json!({"oneOf": [true, true]}), Unknown),
        (
            json!({"items": string, "unevaluatedItems": false}),
            json!({"unevaluatedItems": false}),
            Unknown,
        ),
        (integer.clone(), json!({"oneOf": [integer, {"type": "number"}]}), Unknown),
    ] {
        let (old, new) = (with_v(&old), with_v(&new));
        let diff = diff_inputs(&old, &new);
        assert_eq!(worst(&diff), Some(verdict), "{old} to {new}: {diff}");
        assert_eq!(diff.is_ok(), verdict <= Compatible);
        assert_eq!(diff.changes()[0].call.is_some(), verdict == Breaking, "{diff}");
    }
}

#[test]
fn an_unchecked_keyword_is_unknown_wherever_it_meets_new_values() {
    let text = json!({"type": "string"});
    let color = json!({"type": "string", "format": "color"});
    let ahead = json!({"type": "string", "pattern": "^(?!x)"});
    let tagged = |tag: u8, x: &Value| json!({"properties": {"k": {"const": tag}, "x": x}});
    let bare = |tag: u8| json!({"properties": {"k": {"const": tag}}, "required": ["k"]});
    let either = |one: Value, other: Value| json!({"anyOf": [one, other]});
    for (old, new) in [
        (either(text.clone(), color.clone()), color.clone()),
        (either(text.clone(), ahead.clone()), ahead.clone()),
        (either(tagged(1, &text), tagged(2, &color)), either(tagged(1, &color), tagged(2, &text))),
        (json!({"prefixItems": [color, text]}), json!({"prefixItems": [text, color]})),
        (
            json!({"items": [text], "additionalItems": text}),
            json!({"items": [text], "additionalItems": color}),
        ),
        (
            json!({"additionalProperties": text}),
            json!({"additionalProperties": text, "properties": {"x": color}}),
        ),
        (text.clone(), json!({"allOf": [text, {"format": "color"}]})),
        (text.clone(), json!({"oneOf": [bare(1), bare(2)]})),
        (
            json!({"type": ["string", "null"]}),
            json!({"oneOf": [{"type": "string", "nullable": true}, {"type": "null"}]}),
        ),
        (color.clone(), json!({"type": ["string", "null"], "format": "color"})),
    ] {
        let diff = diff_inputs(&with_v(&old), &with_v(&new));
        assert_eq!(worst(&diff), Some(Unknown), "{old} to {new}: {diff}");
    }
}

#[test]
fn an_unchecked_keyword_does_not_hide_the_change_of_another_parameter() {
    let maybe = json!({"anyOf": [{"type": "string", "format": "color"}, {"type": "null"}]});
    let ahead = json!({"type": "string", "pattern": "^(?!x)"});
    let old = json!({"properties": {"a": maybe, "b": ahead, "c": {"maximum": 9}}});
    let wider = json!({"properties": {"a": maybe, "b": ahead, "c": {}, "d": maybe}});
    assert_eq!(worst(&diff_inputs(&old, &wider)), Some(Compatible));
    assert!(diff_inputs(&wider, &old).changes()[0].call.is_some());
}

#[test]
fn a_schema_that_is_malformed_or_contradicts_itself_is_unknown() {
    let with = |keyword: &str, values: [Value; 2]| values.map(|value| json!({keyword: value}));
    for [old, new] in [
        [5, 6].map(|least| json!({"type": "integer", "minimum": least, "maximum": 1})),
        [6, 5].map(|least| json!({"type": "string", "minLength": least, "maxLength": 1})),
        [1, 2].map(|choice| json!({"type": "string", "enum": [choice]})),
        with("maximum", [json!("9"), json!("5")]),
        with("maximum", [json!("9"), Value::Null]),
        with("maxLength", [json!(-1), json!(-2)]),
        with("type", [json!("string"), json!("text")]),
        with("type", [json!("string"), json!(5)]),
        with("required", [json!([]), json!("a")]),
        with("enum", [json!(["a"]), json!("a")]),
        with("anyOf", [json!([{}]), json!({"type": "string"})]),
        with("properties", [json!({"a": {}}), json!({"a": "string"})]),
    ] {
        let (old, new) = (with_v(&old), with_v(&new));
        assert_eq!(worst(&diff_inputs(&old, &new)), Some(Unknown), "{old} to {new}");
        let [old, new] = [old, new].map(|it| json!({"inputSchema": {}, "outputSchema": it}));
        assert!(!diff_entries(old.clone(), new.clone()).is_ok(), "{old} to {new}");
    }
}

#[test]
fn a_change_behind_any_reference_is_not_passed() {
    let anchored = |most: u8| {
        let definitions = json!({"A": {"$anchor": "A", "maximum": most}});
        json!({"properties": {"v": {"$ref": "#A"}}, "$defs": definitions})
    };
    let named_as_wording = |most: u8| {
        let parts = json!({"title": {"maximum": most}});
        json!({"properties": {"v": {"$ref": "#/parts/title"}}, "parts": parts})
    };
    assert!(!diff_inputs(&anchored(9), &anchored(5)).is_ok());
    assert!(!diff_inputs(&named_as_wording(9), &named_as_wording(5)).is_ok());

    let returning = |v: Value| json!({"inputSchema": {}, "outputSchema": with_v(&v)});
    let [old, new] = ["a.json", "b.json"].map(|file| returning(json!({"$ref": file})));
    assert_eq!(worst(&diff_entries(old, new)), Some(Unknown));
}

#[test]
fn references_that_fan_out_do_not_hide_an_unchecked_keyword() {
    let level = |depth: u8| {
        let next = json!({"$ref": format!("#/$defs/{}", depth + 1)});
        let branching =
            json!({"type": "object", "properties": {"a": next, "b": next, "c": next, "d": next}});
        (depth.to_string(), if depth == 7 { json!({"type": "null"}) } else { branching })
    };
    let definitions: Value = (0..=7).map(level).collect();
    let [old, new] = [json!({}), json!({"format": "color"})]
        .map(|z| json!({"properties": {"a": {"$ref": "#/$defs/0"}, "z": z}, "$defs": definitions}));
    assert!(diff_inputs(&old, &new).to_string().contains("`z` has a `format`"));
}

#[test]
fn a_map_that_loses_its_keys_breaks() {
    let map = json!({"type": "object", "additionalProperties": {"type": "string"}});
    let diff = diff_inputs(&map, &json!({"type": "object", "properties": {}}));
    assert_eq!(worst(&diff), Some(Breaking));
}

#[tokio::test]
async fn each_break_has_a_call_that_only_the_old_tool_takes() {
    let old =
        json!({"properties": {"a": {"type": "string"}, "b": {"maximum": 9}, "description": {}}});
    let new =
        json!({"properties": {"a": {"type": "string"}, "b": {"maximum": 5}}, "required": ["a"]});
    let diff = diff_tools(taking(old.clone()), taking(new.clone()));
    assert_eq!(diff.changes().len(), 3, "{diff}");
    for change in diff.changes() {
        let call = ToolCall::new("t", change.call.as_ref().unwrap().to_string());
        assert!(!registry([taking(old.clone())]).execute(&call).await.is_error());
        assert!(registry([taking(new.clone())]).execute(&call).await.is_error());
    }
}

#[test]
fn a_break_has_the_call_that_is_about_it() {
    let new = json!({"properties": {"v": {"type": "integer"}}, "minProperties": 1});
    let diff = diff_inputs(&with_v(&json!({"type": "number"})), &new);
    let retyped = diff.changes().iter().find(|change| change.message.starts_with("`v`")).unwrap();
    assert!(retyped.call.as_ref().unwrap()["v"].is_f64(), "{diff}");
}

#[test]
fn a_change_behind_a_recursive_reference_is_found() {
    let tree = |most: u32| {
        let node =
            json!({"properties": {"size": {"maximum": most}, "next": {"$ref": "#/$defs/N"}}});
        json!({"properties": {"v": {"$ref": "#/$defs/N"}}, "$defs": {"N": node}})
    };
    assert_eq!(worst(&diff_inputs(&tree(5), &tree(9))), Some(Compatible));
    assert!(diff_inputs(&tree(9), &tree(5)).changes()[0].call.is_some());
}

#[test]
fn both_spellings_of_no_parameters_are_compatible() {
    let diff =
        diff_inputs(&json!({"type": "object"}), &json!({"type": "object", "properties": {}}));
    assert_eq!(worst(&diff), Some(Compatible));
}

#[test]
fn an_alias_keeps_a_renamed_tool_or_parameter_working() {
    /// Finds.
    #[tool]
    async fn find(q: &str, limit: Option<u8>) -> String {
        format!("{q}{limit:?}")
    }
    /// Finds.
    #[tool(alias = "find")]
    async fn search(#[arg(alias = "q")] query: &str, #[arg(default = 5)] limit: u8) -> String {
        format!("{query}{limit}")
    }
    /// Finds.
    #[tool(name = "search")]
    async fn strict(query: &str, #[arg(default = 5)] limit: u8) -> String {
        format!("{query}{limit}")
    }
    let stored = include_str!("contract-v1.json").parse().unwrap();
    assert_eq!(diff(&stored, &Contract::of(&registry([Search]))).changes(), []);
    let renamed = diff_tools(DynTool::new(Find), DynTool::new(Search));
    assert_eq!(worst(&renamed), Some(Compatible), "{renamed}");
    assert_eq!(worst(&diff_tools(DynTool::new(Find), DynTool::new(Strict))), Some(Breaking));

    let dropped = diff_tools(DynTool::new(Search), DynTool::new(Strict));
    assert_eq!(dropped.changes()[0].call, Some(json!({"q": ""})), "{dropped}");
    assert!(dropped.to_string().contains("breaking: search: its alias `find` is gone"));
}

#[test]
fn a_result_keeps_the_fields_that_it_promised() {
    let returning = |properties: Value, required: Value| {
        let output = json!({"type": "object", "properties": properties, "required": required});
        json!({"inputSchema": {}, "outputSchema": output})
    };
    let (text, number) = (json!({"type": "string"}), json!({"type": "number"}));
    let old = returning(json!({"a": text, "b": text}), json!(["a"]));
    for (new, verdict) in [
        (returning(json!({"a": text, "b": text, "c": text}), json!(["a", "c"])), Compatible),
        (returning(json!({"a": text}), json!(["a"])), Compatible),
        (returning(json!({"b": text}), json!([])), Breaking),
        (returning(json!({"a": text, "b": text}), json!([])), Breaking),
        (returning(json!({"a": number, "b": text}), json!(["a"])), Breaking),
        (json!({"inputSchema": {}}), Breaking),
        (json!({"inputSchema": {}, "outputSchema": {"type": "object", "const": {}}}), Breaking),
    ] {
        assert_eq!(worst(&diff_entries(old.clone(), new.clone())), Some(verdict), "{new}");
    }
}

#[test]
fn variants_are_paired_by_their_tags() {
    let variant = |tag: &str, keys: &[&str]| {
        let fields = keys.iter().map(|key| (*key, json!({"type": "integer"})));
        let properties: Value = fields.chain([("kind", json!({"const": tag}))]).collect();
        json!({"type": "object", "properties": properties, "required": ([keys, &["kind"]].concat())})
    };
    let (a, b) = (variant("a", &["id", "n"]), variant("b", &["id", "m"]));
    let two = with_v(&json!({"anyOf": [a, b]}));
    let three = |keys| with_v(&json!({"anyOf": [a, b, variant("c", keys)]}));
    let result = |schema: &Value| json!({"inputSchema": {}, "outputSchema": schema});

    let added = diff_entries(result(&two), result(&three(&["id"])));
    assert!(
        added.is_ok() && added.to_string().contains("new variant with `kind` \"c\""),
        "{added}"
    );
    assert_eq!(worst(&diff_entries(result(&two), result(&three(&[])))), Some(Breaking));
    let removed = diff_inputs(&three(&["id"]), &two);
    let [change] = removed.changes() else { panic!("{removed}") };
    let message = r#"`v` lost the variant with `kind` "c""#;
    assert_eq!((change.verdict, &*change.message), (Breaking, message));
}

#[test]
fn a_variant_is_not_excused_by_one_with_another_tag() {
    let variant = |tag: &str, required: &[&str]| {
        let properties = json!({"kind": {"const": tag}, "x": {}});
        json!({"type": "object", "properties": properties, "required": required})
    };
    let [old, new] = [&["kind", "x"][..], &["kind"]].map(|required| {
        let either = json!({"anyOf": [variant("a", &["kind"]), variant("b", required)]});
        json!({"inputSchema": {}, "outputSchema": with_v(&either)})
    });
    let diff = diff_entries(old, new).to_string();
    assert_eq!(diff, "breaking: t: in its result, `v.x` was required, and is now optional\n");
}

#[test]
fn a_results_variants_without_tags_are_paired_by_their_keys() {
    // Each word is a variant, and each letter is one of its keys.
    let result = |variants: &str| {
        let variants = variants.split(' ').map(|keys| {
            let properties: Value = keys.chars().map(|key| (key, json!({}))).collect();
            json!({"type": "object", "properties": properties, "required": keys.chars().collect::<Vec<_>>()})
        });
        let either = json!({"anyOf": variants.collect::<Value>()});
        json!({"inputSchema": {}, "outputSchema": with_v(&either)})
    };
    for (old, new, verdict, message) in [
        ("abcd a", "ab a", Breaking, "`v.c` was required, and is now absent"),
        ("ab c", "ab c d", Compatible, "`v` has a new variant with `d`"),
        ("ab c d", "ab c", Compatible, "`v` lost the variant with `d`"),
        ("ab c", "ab d", Unknown, "`v` lost the variant with `c`"),
        ("ab ac", "ab ac d", Breaking, "`v.a` was always there"),
    ] {
        let diff = diff_entries(result(old), result(new));
        let first = &diff.changes()[0];
        assert!(first.verdict == verdict && first.message.contains(message), "{new}: {diff}");
    }
}

#[test]
fn a_change_to_a_recursive_enum_is_named_once() {
    let with = |tags: std::ops::Range<u8>| {
        let inner = json!({"$ref": "#/$defs/E"});
        let variants = tags.map(|tag| {
            let properties = json!({"k": {"const": tag}, "left": inner, "right": inner});
            json!({"type": "object", "properties": properties, "required": ["k"]})
        });
        json!({"properties": {"v": inner}, "$defs": {"E": {"anyOf": variants.collect::<Value>()}}})
    };
    let diff = diff_inputs(&with(0..8), &with(0..9));
    assert_eq!(diff.to_string(), "compatible: t: `v` has a new variant with `k` 8\n");
    assert!(diff_inputs(&with(0..9), &with(0..8)).changes()[0].call.is_some());
}

#[test]
fn an_unchecked_keyword_does_not_hide_the_change_of_a_definition_that_it_is_not_in() {
    let with = |most: u8| {
        let properties =
            json!({"a": {"format": "color"}, "b": {"$ref": "#/$defs/Gr%C3%B6%C3%9Fe"}});
        json!({"properties": properties, "$defs": {"Größe": {"maximum": most}}})
    };
    assert_eq!(worst(&diff_inputs(&with(5), &with(9))), Some(Compatible));
}

#[test]
fn a_free_form_variant_does_not_hide_what_another_has_lost() {
    let beside_any_object = |properties: Value| {
        let variant = json!({"type": "object", "properties": properties});
        with_v(&json!({"anyOf": [variant, {"type": "object"}]}))
    };
    let [old, new] = [json!({"a": {}, "b": {}}), json!({"a": {}})].map(beside_any_object);
    let diff = diff_inputs(&old, &new);
    assert!(!diff.is_ok() && diff.to_string().contains("`v.b` was optional"), "{diff}");
}

#[test]
fn a_shorter_tuple_a_lost_secret_and_a_redirected_alias_are_named() {
    let tuple = |length: usize| {
        let items = vec![json!({"type": "integer"}); length];
        let tuple =
            json!({"type": "array", "prefixItems": items, "minItems": length, "maxItems": length});
        json!({"inputSchema": {}, "outputSchema": with_v(&tuple)})
    };
    let shorter = diff_entries(tuple(2), tuple(1)).to_string();
    assert!(shorter.contains("breaking: t: in its result, `v[1]` was required"), "{shorter}");
    let [secret, plain] =
        [true, false].map(|it| with_v(&json!({"type": "string", "writeOnly": it})));
    assert!(diff_inputs(&secret, &plain).to_string().contains("`v` was optional and secret"));
    let [old, new] = ["a", "b"].map(|real| {
        with_v(&json!({"type": "string", "enum": ["a", "b"], "x-value-aliases": {"x": real}}))
    });
    assert_eq!(worst(&diff_inputs(&old, &new)), Some(Unknown));
}

#[test]
fn other_fields_have_their_verdicts() {
    let with = |key: &str, value: Value| json!({"inputSchema": {}, key: value});
    let (plain, reader) =
        (with("title", "A".into()), with("annotations", json!({"readOnlyHint": true})));
    for (old, new, verdict) in [
        (&reader, plain.clone(), Breaking),
        (&plain, reader.clone(), Compatible),
        (&plain, with("description", "B".into()), Wording),
        (&plain, with("execution", json!({"taskSupport": "forbidden"})), Compatible),
        (&plain, with("execution", json!({"taskSupport": "required"})), Unknown),
    ] {
        assert_eq!(worst(&diff_entries(old.clone(), new)), Some(verdict));
    }
}

#[test]
fn a_contract_is_sorted_and_keeps_what_models_are_not_shown() {
    let schema = with_v(&json!({"type": "string", "maxLength": 5000}));
    let [a, b] = ["a", "b"].map(|name| taking(schema.clone()).with_name(name));
    let text = Contract::of(&registry([b.clone(), a.clone()])).to_string();
    assert_eq!(text, Contract::of(&registry([a, b])).to_string());
    let file: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(file["tools"][0]["inputSchema"]["properties"]["v"]["maxLength"], 5000);

    let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for same in [saved, json!({"id": 1, "result": file}).to_string(), file["tools"].to_string()] {
        assert_eq!(same.parse::<Contract>().unwrap().to_string(), text);
    }
}

#[test]
fn a_file_that_is_no_whole_list_is_refused() {
    let tool = json!({"name": "a", "inputSchema": {}});
    for (text, reason) in [
        (String::new(), "not JSON"),
        ("{}".into(), "no list"),
        (json!([{"name": "a"}]).to_string(), "number 1 lacks"),
        (json!([tool, tool]).to_string(), "twice"),
        (json!({"tools": [], "nextCursor": "2"}).to_string(), "one page"),
    ] {
        assert!(text.parse::<Contract>().unwrap_err().to_string().contains(reason), "{text}");
    }
}
