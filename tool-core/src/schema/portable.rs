//! The exact form to the portable one.

use schemars::Schema;
use serde_json::{Value, json};

use super::exact::ExactSchema;
use super::keywords::{NULL_IS_A_VALUE, PRIVATE};
use super::merge::join;
use super::node::{
    NUMERIC_BOUNDS, Node, append_bullet, append_description, list, optional_properties,
    repeat_counts, subschemas_mut, take, type_of,
};
use super::normalize::normalize;
use super::notes;
use super::origin::Origin;

/// The formats of JSON Schema itself. A strict validator throws on any other.
const FORMATS: &[&str] = &[
    "date",
    "date-time",
    "duration",
    "email",
    "hostname",
    "idn-email",
    "idn-hostname",
    "ipv4",
    "ipv6",
    "iri",
    "iri-reference",
    "json-pointer",
    "regex",
    "relative-json-pointer",
    "time",
    "uri",
    "uri-reference",
    "uri-template",
    "uuid",
];

/// llama.cpp unrolls a count into its grammar. From this one on it fails, and then drops the grammar
/// of every tool in the request.
const LARGE_COUNT: u32 = 2000;

/// A schema that any provider and MCP client takes as it is.
#[derive(Clone)]
pub(crate) struct PortableSchema(Schema);

impl PortableSchema {
    pub fn of_input(exact: &ExactSchema) -> Self {
        let mut root = exact.root.clone();
        drop_optional_nulls(&mut root);
        if root.contains_key("anyOf") && exact.is_object() {
            flatten_alternatives(&mut root);
        }
        describe_large_counts(&mut root);
        tidy(&mut root);
        // Providers refuse these at the root. They are still enforced.
        notes::keep_only(&mut root, |keyword, _| !matches!(keyword, "not" | "enum" | "allOf"));
        Self(root.into())
    }

    /// An output keeps its nulls.
    pub fn of_output(raw: &Value) -> Self {
        let mut root = normalize(raw, Origin::Output).root;
        tidy(&mut root);
        Self(root.into())
    }

    pub fn as_schema(&self) -> &Schema {
        &self.0
    }

    pub fn into_schema(self) -> Schema {
        self.0
    }

    pub fn into_node(mut self) -> Node {
        std::mem::take(self.0.ensure_object())
    }
}

fn describe_large_counts(node: &mut Node) {
    notes::keep_only(node, |keyword, value| match (keyword, value) {
        (
            "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties",
            _,
        ) => value.as_f64().is_none_or(|count| count < LARGE_COUNT.into()),
        ("pattern", Value::String(pattern)) => {
            repeat_counts(pattern).all(|count| count < LARGE_COUNT.into())
        }
        _ => true,
    });
    for_each_subschema(node, describe_large_counts);
}

fn tidy(node: &mut Node) {
    if type_of(node).is_some_and(|name| name != "string") {
        take(node, "format");
    }
    if node.get("default").is_some_and(Value::is_null) {
        take(node, "default");
    }
    for private in PRIVATE {
        take(node, private);
    }
    let is_string = type_of(node) == Some("string");
    notes::keep_only(node, |keyword, value| match (keyword, value) {
        _ if is_string && NUMERIC_BOUNDS.contains(&keyword) => false,
        ("format", Value::String(name)) => FORMATS.contains(&name.as_str()),
        ("pattern", Value::String(pattern)) => is_portable_pattern(pattern),
        _ => true,
    });
    for_each_subschema(node, tidy);
    // Several providers allow nothing beside a reference.
    if node.len() > 1
        && let Some(reference) = take(node, "$ref")
    {
        node.insert("anyOf".into(), json!([{"$ref": reference}]));
    }
}

/// Whether a pattern stays clear of the syntax that one of Rust's, JavaScript's and Python's engines
/// refuses or reads otherwise.
fn is_portable_pattern(pattern: &str) -> bool {
    let pattern = pattern.replace(r"\\", "").replace(r"\(", "").replace("(?:", "(");
    let special =
        ["(?", "[:", r"\A", r"\z", r"\b{", r"\<", r"\>", r"\x{", r"\u{", r"\U", r"\p", r"\P"];
    !special.iter().any(|syntax| pattern.contains(syntax))
}

pub(super) fn drop_optional_nulls(node: &mut Node) {
    for_each_subschema(node, drop_optional_nulls);
    for (_, property) in optional_properties(node) {
        if !property.contains_key(NULL_IS_A_VALUE)
            && list(property, "anyOf").iter().any(|option| option["type"] == "null")
        {
            let mut options = take_options(property);
            options.retain(|option| type_of(option) != Some("null"));
            *property = join(std::mem::take(property), options);
            property.entry("default").or_insert(Value::Null);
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
        append_bullet(root, &format!("{{{}}} {doc}", form.join(", ")));
    }
    let always =
        |name: &&Value| alternatives.iter().all(|form| list(form, "required").contains(name));
    let required: Vec<&Value> = alternatives
        .iter()
        .take(1)
        .flat_map(|form| list(form, "required"))
        .filter(always)
        .collect();
    let open = alternatives
        .iter()
        .any(|form| form.get("additionalProperties") != Some(&Value::Bool(false)));
    let properties =
        choices.into_iter().map(|(key, schemas)| (key.clone(), Value::from(any_of(schemas))));
    root.insert("type".into(), "object".into());
    root.insert("properties".into(), properties.collect());
    if !required.is_empty() {
        root.insert("required".into(), json!(required));
    }
    root.insert("additionalProperties".into(), if open { json!({}) } else { json!(false) });
}

/// One schema for a key that several forms have. Where they differ only in their docs, it has all.
fn any_of(schemas: Vec<Node>) -> Node {
    let (mut docs, mut bare) = (Vec::new(), schemas.clone());
    for doc in bare.iter_mut().filter_map(|schema| take(schema, "description")) {
        if !docs.contains(&doc) {
            docs.push(doc);
        }
    }
    if bare.iter().any(|schema| *schema != bare[0]) {
        return join(Node::new(), schemas);
    }
    let mut notes = Node::new();
    for doc in docs.iter().filter_map(Value::as_str) {
        append_description(&mut notes, doc);
    }
    join(notes, bare)
}

fn take_options(node: &mut Node) -> Vec<Node> {
    let options = list(node, "anyOf").iter().filter_map(Value::as_object).cloned().collect();
    take(node, "anyOf");
    options
}

fn for_each_subschema(node: &mut Node, visit: fn(&mut Node)) {
    subschemas_mut(node)
        .into_iter()
        .filter_map(|(_, schema)| schema.as_object_mut())
        .for_each(visit);
}
