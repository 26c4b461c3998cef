//! The exact form to the portable one.

use serde_json::{Value, json};

use super::merge::join;
use super::{Node, append_description, list, subschemas_mut, take, type_of};

/// The schema of arguments that any provider and MCP client takes as it is.
pub(crate) fn portable_input(exact: &Node) -> Node {
    let mut root = exact.clone();
    drop_optional_nulls(&mut root);
    let alternatives = list(&root, "anyOf");
    if !alternatives.is_empty() && alternatives.iter().all(|it| it["type"] == "object") {
        flatten_alternatives(&mut root);
    }
    // Providers refuse these at the root. They are still enforced.
    root.retain(|keyword, _| !matches!(keyword.as_str(), "not" | "enum" | "allOf"));
    tidy(&mut root);
    root
}

/// The schema of output, which keeps its nulls.
pub(crate) fn portable_output(mut exact: Node) -> Node {
    tidy(&mut exact);
    exact
}

fn tidy(node: &mut Node) {
    if matches!(type_of(node), Some("integer" | "number")) {
        take(node, "format");
    }
    if node.get("default").is_some_and(Value::is_null) {
        take(node, "default");
    }
    for_each_subschema(node, tidy);
    // Several providers allow nothing beside a reference.
    if node.len() > 1
        && let Some(reference) = take(node, "$ref")
    {
        node.insert("anyOf".into(), json!([{"$ref": reference}]));
    }
}

fn drop_optional_nulls(node: &mut Node) {
    for_each_subschema(node, drop_optional_nulls);
    let required = list(node, "required").to_vec();
    let Some(Value::Object(properties)) = node.get_mut("properties") else { return };
    for (key, property) in properties {
        if let Value::Object(property) = property
            && !required.iter().any(|name| name == key)
            && list(property, "anyOf").iter().any(|option| option["type"] == "null")
        {
            let mut options = take_options(property);
            options.retain(|option| type_of(option) != Some("null"));
            *property = join(std::mem::take(property), options);
        }
    }
}

/// Makes one object of several, since no provider takes alternatives at the root.
fn flatten_alternatives(root: &mut Node) {
    let alternatives = take_options(root);
    let mut choices: Vec<(&String, Vec<Node>)> = Vec::new();
    append_description(
        root,
        "Give the keys of exactly one of these forms (`?` marks an optional key):",
    );
    for alternative in &alternatives {
        let mut form = Vec::new();
        for (key, property) in
            alternative.get("properties").and_then(Value::as_object).into_iter().flatten()
        {
            let schema = property.as_object().cloned().unwrap_or_default();
            let optional =
                if list(alternative, "required").iter().any(|name| name == key) { "" } else { "?" };
            form.push(match list(&schema, "enum") {
                [tag] => format!("{key}{optional}: {tag}"),
                _ => format!("{key}{optional}"),
            });
            match choices.iter_mut().find(|(known, _)| *known == key) {
                Some((_, schemas)) => schemas.push(schema),
                None => choices.push((key, vec![schema])),
            }
        }
        let doc = alternative.get("description").and_then(Value::as_str).unwrap_or_default();
        append_description(root, format!("- {{{}}} {doc}", form.join(", ")).trim_end());
    }
    let always = |name: &&Value| alternatives.iter().all(|it| list(it, "required").contains(name));
    let required: Vec<&Value> =
        alternatives.iter().take(1).flat_map(|it| list(it, "required")).filter(always).collect();
    let open =
        alternatives.iter().any(|it| it.get("additionalProperties") != Some(&Value::Bool(false)));
    let properties = choices.into_iter().map(|(key, mut schemas)| {
        if schemas.iter().all(|schema| *schema == schemas[0]) {
            schemas.truncate(1);
        }
        (key.clone(), Value::from(join(Node::new(), schemas)))
    });
    root.insert("type".into(), "object".into());
    root.insert("properties".into(), properties.collect());
    if !required.is_empty() {
        root.insert("required".into(), json!(required));
    }
    root.insert("additionalProperties".into(), if open { json!({}) } else { json!(false) });
}

fn take_options(node: &mut Node) -> Vec<Node> {
    let options = list(node, "anyOf").iter().filter_map(Value::as_object).cloned().collect();
    take(node, "anyOf");
    options
}

fn for_each_subschema(node: &mut Node, visit: fn(&mut Node)) {
    subschemas_mut(node).into_iter().filter_map(|(_, it)| it.as_object_mut()).for_each(visit);
}
