//! Schemas as TypeScript types.

use serde_json::Value;

use crate::DynTool;
use crate::schema::{Node, list, type_of};

/// The TypeScript declaration of `tools`, as a script sees them.
///
/// A model has each tool's definition too, so only what a tool returns carries comments.
///
/// ```
/// use tool_core::{DynTool, scripts, tool};
///
/// /// Adds two integers.
/// #[tool]
/// async fn add(a: i64, b: Option<i64>) -> i64 {
///     a + b.unwrap_or(1)
/// }
///
/// let text = scripts::declarations([&DynTool::new(Add)]);
/// assert!(text.contains("add(args: {a: number, b?: number}): Promise<number>"));
/// ```
pub fn declarations<'a>(tools: impl IntoIterator<Item = &'a DynTool>) -> String {
    let mut aliases = Vec::new();
    let mut lines = vec!["declare const tools: {".to_owned()];
    for tool in tools {
        let input = tool.schema().as_value();
        let optional = if input["required"].get(0).is_some() { "" } else { "?" };
        let input = root_type(input, false, &mut aliases);
        let output = match tool.output_schema() {
            Some(schema) => root_type(schema.as_value(), true, &mut aliases),
            None => "any".into(),
        };
        lines.push(format!("{}(args{optional}: {input}): Promise<{output}>", key(tool.name())));
    }
    lines.push("}".into());
    lines.extend(aliases);
    lines.join("\n")
}

/// The type of a whole schema. Its `$defs`, which only recursive types have, are added to `aliases`.
fn root_type(root: &Value, with_comments: bool, aliases: &mut Vec<String>) -> String {
    let types = Types { scope: aliases.len(), with_comments };
    for (name, schema) in root["$defs"].as_object().into_iter().flatten() {
        aliases.push(format!("type {} = {}", types.alias(name), types.of(schema)));
    }
    types.of(root)
}

/// Writes the types within one schema.
struct Types {
    /// Keeps this schema's aliases apart from those of others.
    scope: usize,
    with_comments: bool,
}

impl Types {
    fn alias(&self, name: &str) -> String {
        format!("T{}_{}", self.scope, name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
    }

    fn of(&self, schema: &Value) -> String {
        self.alternatives(schema).join(" | ")
    }

    /// The members of a union. Most types have one.
    fn alternatives(&self, schema: &Value) -> Vec<String> {
        let Some(node) = schema.as_object() else {
            return vec![if *schema == false { "never" } else { "any" }.into()];
        };
        match (list(node, "enum"), list(node, "anyOf")) {
            ([], []) => vec![self.single(node)],
            ([], options) => options.iter().flat_map(|option| self.alternatives(option)).collect(),
            // JSON is also the syntax of literal types.
            (values, _) => values.iter().map(Value::to_string).collect(),
        }
    }

    fn single(&self, node: &Node) -> String {
        let reference = node.get("$ref").and_then(Value::as_str);
        if let Some(name) = reference.and_then(|reference| reference.strip_prefix("#/$defs/")) {
            return self.alias(name);
        }
        match type_of(node) {
            Some("integer") => "number".into(),
            Some(name @ ("string" | "number" | "boolean" | "null")) => name.into(),
            Some("array") => self.array(node),
            Some("object") => self.object(node),
            _ => "any".into(),
        }
    }

    fn array(&self, node: &Node) -> String {
        let places: Vec<_> = list(node, "prefixItems").iter().map(|place| self.of(place)).collect();
        if !places.is_empty() {
            return format!("[{}]", places.join(", "));
        }
        match self.alternatives(node.get("items").unwrap_or(&Value::Null)).as_slice() {
            [item] => format!("{item}[]"),
            items => format!("({})[]", items.join(" | ")),
        }
    }

    fn object(&self, node: &Node) -> String {
        let properties = node.get("properties").and_then(Value::as_object);
        let member = |(name, schema): (&String, &Value)| {
            let is_required = list(node, "required").iter().any(|required| required == name);
            let optional = if is_required { "" } else { "?" };
            format!("{}{}{optional}: {}", self.comment(schema), key(name), self.of(schema))
        };
        let mut members: Vec<_> = properties.into_iter().flatten().map(member).collect();
        match node.get("additionalProperties") {
            Some(Value::Bool(false)) if !node.contains_key("patternProperties") => {}
            None if !members.is_empty() => {}
            // TypeScript holds the named members to this type too.
            Some(rest @ Value::Object(_)) if members.is_empty() => {
                members.push(format!("[key: string]: {}", self.of(rest)));
            }
            _ => members.push("[key: string]: any".into()),
        }
        format!("{{{}}}", members.join(", "))
    }

    fn comment(&self, schema: &Value) -> String {
        let Some(text) = schema["description"].as_str().filter(|_| self.with_comments) else {
            return String::new();
        };
        let words: Vec<&str> = text.split_whitespace().collect();
        format!("/** {} */ ", words.join(" ").replace("*/", "*\\/"))
    }
}

/// A name as the key of a member. A bare `new` would declare a constructor.
fn key(name: &str) -> String {
    let is_identifier = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '$');
    if is_identifier && name != "new" { name.into() } else { Value::from(name).to_string() }
}
