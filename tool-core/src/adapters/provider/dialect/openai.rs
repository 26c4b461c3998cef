//! OpenAI's strict dialect: every property is required, and `null` stands for an omitted one.

use serde_json::{Value, json};

use super::lower::{FORMATS, is_plain_pattern, lower, walk};
use crate::schema::{
    ExactSchema, NULL_IS_A_VALUE, Node, PortableSchema, append_description, list,
    optional_properties, take, takes_null, type_of,
};

const BOUNDS: &[&str] = &[
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minItems",
    "maxItems",
];

/// The strict schema, or the reason why there is none.
pub(crate) fn openai(exact: &ExactSchema) -> Result<Node, String> {
    let (mut exact, mut nullable_key) = (exact.clone(), None);
    walk(&mut exact.root, 0, &mut |node, _| {
        for (key, property) in optional_properties(node) {
            if property.contains_key(NULL_IS_A_VALUE) {
                nullable_key.get_or_insert_with(|| key.to_owned());
            }
            warn_of_null(property);
        }
    });
    if let Some(key) = nullable_key {
        return Err(format!(
            "for `{key}`, null is not the same as leaving it out, and in OpenAI's strict mode no key can be left out"
        ));
    }
    let mut root = lower(&exact, PortableSchema::of_input(&exact), carries)?;
    let mut size = Size::default();
    walk(&mut root, 0, &mut |node, depth| {
        require_all(node);
        size.add(node, depth);
    });
    size.check()?;
    Ok(root)
}

fn carries(keyword: &str, value: &Value) -> bool {
    match (keyword, value) {
        ("format", Value::String(name)) => FORMATS.contains(&name.as_str()),
        ("pattern", Value::String(pattern)) => is_plain_pattern(pattern),
        _ => BOUNDS.contains(&keyword),
    }
}

/// A type that takes `null` gets it as a value, so the model has to write the default out.
fn warn_of_null(property: &mut Node) {
    if takes_null(property) && property.get("default").is_some_and(|default| !default.is_null()) {
        append_description(property, "Here null means none, not the default.");
    }
}

fn require_all(node: &mut Node) {
    for (_, property) in optional_properties(node).filter(|(_, property)| !takes_null(property)) {
        let description = take(property, "description");
        let mut options = match take(property, "anyOf") {
            Some(Value::Array(options)) => options,
            _ => vec![std::mem::take(property).into()],
        };
        options.push(json!({"type": "null"}));
        property.extend(description.map(|text| ("description".into(), text)));
        property.insert("anyOf".into(), options.into());
    }
    if let Some(Value::Object(properties)) = node.get("properties") {
        node.insert("required".into(), properties.keys().cloned().collect());
    }
}

/// What OpenAI limits in one strict schema.
#[derive(Default)]
struct Size {
    levels: usize,
    properties: usize,
    enum_values: usize,
    characters: usize,
    long_enum_characters: usize,
}

impl Size {
    fn add(&mut self, node: &Node, depth: usize) {
        let names =
            |keyword| node.get(keyword).and_then(Value::as_object).into_iter().flat_map(Node::keys);
        let values = list(node, "enum");
        let value_characters: usize = values
            .iter()
            .map(|value| value.as_str().map_or_else(|| value.to_string().len(), str::len))
            .sum();
        if matches!(type_of(node), Some("object" | "array")) {
            self.levels = self.levels.max(depth + 1);
        }
        self.properties += names("properties").count();
        self.enum_values += values.len();
        self.characters += value_characters;
        self.characters +=
            names("properties").chain(names("$defs")).map(String::len).sum::<usize>();
        if values.len() > 250 {
            self.long_enum_characters = self.long_enum_characters.max(value_characters);
        }
    }

    fn check(&self) -> Result<(), String> {
        for (count, limit, what) in [
            (self.levels, 10, "levels of nesting"),
            (self.properties, 5_000, "properties"),
            (self.enum_values, 1_000, "enum values"),
            (self.characters, 120_000, "characters of keys and enum values"),
            (self.long_enum_characters, 15_000, "characters in an enum of over 250 values"),
        ] {
            if count > limit {
                return Err(format!("it has {count} {what}; OpenAI's strict mode takes {limit}"));
            }
        }
        Ok(())
    }
}
