//! The names, parameters and declared results in `tools.json`, which is the release's reference.

use serde_json::{Map, Value, json};
use tool_std::{ShellMode, Toolbox};

/// The same shape as `tools.json`, from today's tools.
fn current() -> Value {
    let (events, _receiver) = tokio::sync::mpsc::channel(1);
    let toolbox = Toolbox::builder(".").shell(ShellMode::Host).subscribe(events).build().unwrap();
    let mut tools = Map::new();
    for tool in toolbox.all_tools() {
        let mut parameters = Map::new();
        flatten("", tool.schema().as_value(), &mut parameters);
        let fields = tool.output_schema().and_then(|schema| schema.get("properties")?.as_object());
        let result: Vec<_> = fields.into_iter().flat_map(Map::keys).collect();
        tools.insert(tool.name().to_string(), json!({"parameters": parameters, "result": result}));
    }
    tools.into()
}

fn flatten(prefix: &str, object: &Value, parameters: &mut Map<String, Value>) {
    for (key, schema) in entries(&object["properties"]) {
        let mut parameter = schema.clone();
        parameter["required"] = items(&object["required"]).contains(&json!(key)).into();
        parameters.insert(format!("{prefix}{key}"), parameter);
        flatten(&format!("{prefix}{key}[]."), &schema["items"], parameters);
    }
}

/// Each difference that could break a caller of the `released` tools.
fn breaks(released: &Value, current: &Value) -> Vec<String> {
    let mut found = Vec::new();
    for (tool, old) in entries(released) {
        let Some(new) = current.get(tool) else {
            found.push(format!("{tool} is gone"));
            continue;
        };
        let lost = items(&old["result"]).iter().filter(|key| !items(&new["result"]).contains(key));
        found.extend(lost.map(|field| format!("{tool} no longer returns {field}")));

        let (old, new) = (&old["parameters"], &new["parameters"]);
        for (key, old) in entries(old) {
            match new.get(key) {
                None => found.push(format!("{tool}.{key} is gone")),
                Some(new) => found.extend(
                    stricter_keywords(old, new).map(|word| format!("{tool}.{key} changed {word}")),
                ),
            }
        }
        for (key, new) in entries(new) {
            // What a new, optional list requires of its items binds no old caller.
            let in_new_list = key.rsplit_once("[].").is_some_and(|(list, _)| old[list].is_null());
            if new["required"] == true && old[key]["required"] != true && !in_new_list {
                found.push(format!("{tool}.{key} is now required"));
            }
        }
    }
    found
}

/// The keywords by which `new` refuses a value that `old` took, or has another default.
fn stricter_keywords(old: &Value, new: &Value) -> impl Iterator<Item = &'static str> {
    let lower = ["minimum", "minLength", "minItems"];
    let upper = ["maximum", "maxLength", "maxItems"];
    let keywords = ["type", "pattern", "default", "enum"].into_iter().chain(lower).chain(upper);
    keywords.filter(move |&keyword| match (old.get(keyword), new.get(keyword)) {
        (old, new) if keyword == "default" => old.is_some() && old != new,
        (_, None) => false,
        (None, Some(_)) => true,
        (Some(old), Some(new)) if lower.contains(&keyword) => new.as_f64() > old.as_f64(),
        (Some(old), Some(new)) if upper.contains(&keyword) => new.as_f64() < old.as_f64(),
        (Some(Value::Array(old)), Some(new)) => old.iter().any(|value| !items(new).contains(value)),
        (old, new) => old != new,
    })
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

#[test]
fn every_released_tool_takes_and_returns_what_it_did() {
    let released = serde_json::from_str(include_str!("tools.json")).unwrap();
    assert_eq!(breaks(&released, &current()), [""; 0]);
}

#[test]
fn additions_pass_and_removals_and_new_requirements_fail() {
    let old = json!({"t": {"parameters": {"a": {"maximum": 5, "enum": [1, 2]}}, "result": ["r"]}});
    let with = |parameters: Value, result: &[&str]| {
        breaks(&old, &json!({"t": {"parameters": parameters, "result": result}, "new": {}}))
    };
    assert_eq!(
        with(json!({"a": {"maximum": 9, "enum": [1, 2, 3]}, "b": {}}), &["r", "s"]),
        [""; 0]
    );
    assert_eq!(breaks(&old, &json!({})), ["t is gone"]);
    assert_eq!(with(json!({}), &[]), ["t no longer returns \"r\"", "t.a is gone"]);
    assert_eq!(
        with(json!({"a": {"required": true}, "b": {"required": true}}), &["r"]),
        ["t.a is now required", "t.b is now required"]
    );
    assert_eq!(
        with(json!({"a": {"enum": [1], "minimum": 1, "maximum": 4}}), &["r"]),
        ["t.a changed enum", "t.a changed minimum", "t.a changed maximum"]
    );
}
