//! A tool's exact schema, compiled once into rules.

use std::collections::HashMap;

use regex_lite::Regex;
use serde_json::Value;

use super::explain::count_bounds;
use super::json::JsonType;
use super::number::Number;
use super::parse::from_value;
use super::rule::{ANY, Bound, Condition, Count, Property, Rule, RuleId, Rules, Test};
use crate::schema::{
    ALIASES, ExactSchema, HOSTS_DEFAULT, NULL_IS_A_VALUE, Node, Origin, PAGE_CURSOR,
    REPORTS_DEFAULT, StringFormat, UNTAGGED, VALUE_ALIASES, list, takes_null, type_of,
};

const NEVER: RuleId = 1;

/// Fails, with the reason, for a schema that cannot be enforced.
pub(super) fn compile(exact: &ExactSchema) -> Result<Rules, String> {
    let origin = exact.origin();
    let mut compiler = Compiler { rules: Vec::new(), definitions: HashMap::new(), origin };
    compiler.add_rule(Rule { other_keys: Some(ANY), ..Rule::default() });
    compiler.add_union(Vec::new());
    for (name, _) in entries(&exact.root, "$defs") {
        let id = compiler.add_union(Vec::new());
        compiler.definitions.insert(format!("#/$defs/{name}"), id);
    }
    for (name, definition) in entries(&exact.root, "$defs") {
        let id = compiler.definitions[&format!("#/$defs/{name}")];
        compiler.rules[id].alternatives = vec![compiler.value(definition)?];
    }
    let root = compiler.node(&exact.root)?;
    let mut by_id = compiler.rules;
    let flat: Vec<_> = (0..by_id.len()).map(|id| flatten(&by_id, id)).collect();
    for (id, mut reached) in flat.into_iter().enumerate() {
        by_id[id].is_untagged = reached.iter().any(|&id| by_id[id].is_untagged);
        by_id[id].is_secret = reached.iter().any(|&id| by_id[id].is_secret);
        reached.retain(|&id| by_id[id].alternatives == [id]);
        by_id[id].alternatives = reached;
    }
    let properties = || by_id.iter().flat_map(|rule| &rule.properties);
    Ok(Rules {
        has_defaults: properties().any(|property| property.default.is_some()),
        hides_defaults: properties().any(|property| property.hides_default),
        has_flattened_map: origin == Origin::RustType && by_id.iter().any(Rule::has_flattened_map),
        has_hosts_defaults: properties().any(|property| property.has_hosts_default),
        has_secrets: by_id.iter().any(|rule| rule.is_secret),
        is_paged: exact.properties().any(|(_, schema)| schema[PAGE_CURSOR] == true),
        has_untagged_enum: by_id.iter().any(|rule| rule.is_untagged),
        by_id,
        root,
        origin,
    })
}

/// `id`, its alternatives, theirs and so on, even where they refer to themselves.
fn flatten(rules: &[Rule], id: RuleId) -> Vec<RuleId> {
    let mut seen = vec![id];
    let mut next = 0;
    while let Some(&current) = seen.get(next) {
        for alternative in &rules[current].alternatives {
            if !seen.contains(alternative) {
                seen.push(*alternative);
            }
        }
        next += 1;
    }
    seen
}

struct Compiler {
    rules: Vec<Rule>,
    definitions: HashMap<String, RuleId>,
    origin: Origin,
}

impl Compiler {
    /// Whether to leave out what cannot be enforced, since the rules will only guide repairs.
    fn is_lenient(&self) -> bool {
        self.origin == Origin::Forwarded
    }

    fn add_rule(&mut self, rule: Rule) -> RuleId {
        let id = self.rules.len();
        self.rules.push(Rule { alternatives: vec![id], ..rule });
        id
    }

    fn add_union(&mut self, alternatives: Vec<RuleId>) -> RuleId {
        self.rules.push(Rule { alternatives, ..Rule::default() });
        self.rules.len() - 1
    }

    fn value(&mut self, schema: &Value) -> Result<RuleId, String> {
        match schema {
            Value::Object(node) => {
                let id = self.node(node)?;
                self.rules[id].value_aliases = entries(node, VALUE_ALIASES)
                    .filter_map(|(alias, real)| Some((alias.clone(), real.as_str()?.to_owned())))
                    .collect();
                self.rules[id].is_secret = node.get("writeOnly") == Some(&Value::Bool(true));
                Ok(id)
            }
            Value::Bool(false) => Ok(NEVER),
            _ => Ok(ANY),
        }
    }

    fn under(&mut self, node: &Node, keyword: &str) -> Result<RuleId, String> {
        node.get(keyword).map_or(Ok(ANY), |schema| self.value(schema))
    }

    fn each(&mut self, node: &Node, keyword: &str) -> Result<Vec<RuleId>, String> {
        list(node, keyword).iter().map(|schema| self.value(schema)).collect()
    }

    fn node(&mut self, node: &Node) -> Result<RuleId, String> {
        if let Some(reference) = text(node, "$ref") {
            let unknown = || {
                format!(
                    "it refers to `{reference}`, which is not in it; put that schema under `$defs`"
                )
            };
            let target = *self.definitions.get(reference).ok_or_else(unknown)?;
            // A union of its own keeps a definition that is only itself from passing as a rule.
            return Ok(self.add_union(vec![target]));
        }
        if node.contains_key("anyOf") {
            let alternatives = self.each(node, "anyOf")?;
            let id = self.add_union(alternatives);
            self.rules[id].is_untagged = node.contains_key(UNTAGGED);
            return Ok(id);
        }
        let mut rule = Rule {
            kind: type_of(node).map(kind).transpose()?,
            choices: node.get("enum").map(|_| list(node, "enum").iter().map(from_value).collect()),
            lower: bound(node, "minimum", "exclusiveMinimum", Number::ge),
            upper: bound(node, "maximum", "exclusiveMaximum", Number::le),
            width: text(node, "format").and_then(width),
            multiple_of: node.get("multipleOf").and_then(Number::of),
            characters: count(node, "minLength", "maxLength"),
            pattern: text(node, "pattern").map_or(Ok(None), |pattern| self.regex(pattern))?,
            format: StringFormat::of(node).filter(|_| !self.is_lenient()),
            item_count: count(node, "minItems", "maxItems"),
            unique_items: node.get("uniqueItems") == Some(&Value::Bool(true)),
            leading_items: self.each(node, "prefixItems")?,
            items: self.under(node, "items")?,
            key_count: count(node, "minProperties", "maxProperties"),
            other_keys: Some(self.under(node, "additionalProperties")?).filter(|&id| id != NEVER),
            conditions: self.conditions(node)?,
            ..Rule::default()
        };
        if let Some(contradiction) = contradiction(&rule).filter(|_| !self.is_lenient()) {
            return Err(format!("{contradiction}; fix the bounds"));
        }
        self.add_keys(&mut rule, node)?;
        Ok(self.add_rule(rule))
    }

    fn add_keys(&mut self, rule: &mut Rule, node: &Node) -> Result<(), String> {
        let required: Vec<&str> = list(node, "required").iter().filter_map(Value::as_str).collect();
        for (key, schema) in entries(node, "properties") {
            let required = required.contains(&key.as_str());
            rule.properties.push(Property {
                key: key.clone(),
                rule: self.value(schema)?,
                required,
                null_is_a_value: schema[NULL_IS_A_VALUE] == true,
                aliases: names(&schema[ALIASES]),
                default: schema.get("default").filter(|default| !default.is_null()).map(from_value),
                reports_default: schema[REPORTS_DEFAULT] == true,
                has_hosts_default: schema[HOSTS_DEFAULT] == true,
                hides_default: self.origin == Origin::RustType
                    && !required
                    && schema.as_object().is_some_and(lacks_default),
            });
        }
        for (pattern, schema) in entries(node, "patternProperties") {
            match self.regex(pattern)? {
                Some(pattern) => rule.patterned_keys.push((pattern, self.value(schema)?)),
                None => rule.other_keys = Some(ANY),
            }
        }
        for key in required {
            if rule.property(key).is_none() {
                let id = rule.entry(key).unwrap_or(ANY);
                rule.properties.push(Property {
                    key: key.to_owned(),
                    rule: id,
                    required: true,
                    ..Property::default()
                });
            }
        }
        Ok(())
    }

    fn regex(&self, pattern: &str) -> Result<Option<Regex>, String> {
        match Regex::new(pattern) {
            Err(error) if !self.is_lenient() => Err(format!(
                "the pattern `{pattern}` cannot be enforced ({error}); simplify it, or use `DynTool::forwarding` for a tool that checks its own arguments"
            )),
            regex => Ok(regex.ok()),
        }
    }

    fn conditions(&mut self, node: &Node) -> Result<Vec<Condition>, String> {
        let mut conditions = Vec::new();
        let mut add = |test, wording| conditions.push(Condition { test, wording });
        for member in list(node, "allOf") {
            let test = Test::Either { when: self.value(member)?, then: ANY, otherwise: NEVER };
            add(test, format!("must also fit {member}"));
        }
        if let Some(refused) = node.get("not") {
            let test = Test::Either { when: self.value(refused)?, then: NEVER, otherwise: ANY };
            add(test, format!("must not fit {refused}"));
        }
        if let Some(when) = node.get("if") {
            let [then, otherwise] = ["then", "else"]
                .map(|keyword| node.get(keyword).map_or("{}".into(), Value::to_string));
            let wording = format!("must fit {then} if it fits {when}, and else {otherwise}");
            let (then, otherwise) = (self.under(node, "then")?, self.under(node, "else")?);
            add(Test::Either { when: self.value(when)?, then, otherwise }, wording);
        }
        if let Some(item) = node.get("contains") {
            let mut count = count(node, "minContains", "maxContains");
            count.min += usize::from(!node.contains_key("minContains"));
            let wording = format!("needs an array{} fitting {item}", count_bounds(count, "item"));
            add(Test::Contains(self.value(item)?, count), wording);
        }
        if let Some(key) = node.get("propertyNames") {
            add(Test::Keys(self.value(key)?), format!("every key must fit {key}"));
        }
        for (key, others) in entries(node, "dependentRequired") {
            let test = Test::Together(key.clone(), names(others));
            add(test, format!("with `{key}`, the keys {others} are required"));
        }
        Ok(conditions)
    }
}

/// Whether the schema of an optional key gives no default, and is not that of an `Option`.
fn lacks_default(schema: &Node) -> bool {
    let is_typed = ["type", "anyOf", "$ref"].iter().any(|keyword| schema.contains_key(*keyword));
    is_typed && !schema.contains_key("default") && !takes_null(schema)
}

fn text<'a>(node: &'a Node, keyword: &str) -> Option<&'a str> {
    node.get(keyword)?.as_str()
}

fn entries<'a>(node: &'a Node, keyword: &str) -> impl Iterator<Item = (&'a String, &'a Value)> {
    node.get(keyword).and_then(Value::as_object).into_iter().flatten()
}

fn names(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect()
}

fn kind(name: &str) -> Result<JsonType, String> {
    Ok(match name {
        "null" => JsonType::Null,
        "boolean" => JsonType::Boolean,
        "integer" => JsonType::Integer,
        "number" => JsonType::Number,
        "string" => JsonType::String,
        "array" => JsonType::Array,
        "object" => JsonType::Object,
        _ => {
            return Err(format!(
                "`{name}` is not a type; write string, integer, number, boolean, array, object or null"
            ));
        }
    })
}

/// The tighter of a node's inclusive and exclusive bound on one side.
fn bound(
    node: &Node,
    inclusive: &str,
    exclusive: &str,
    tighter: fn(&Number, &Number) -> bool,
) -> Option<Bound> {
    let read =
        |keyword, inclusive| Some(Bound { limit: Number::of(node.get(keyword)?)?, inclusive });
    match (read(inclusive, true), read(exclusive, false)) {
        (Some(closed), Some(open)) if tighter(&open.limit, &closed.limit) => Some(open),
        (closed, open) => closed.or(open),
    }
}

fn width(format: &str) -> Option<(Number, Number)> {
    let whole = |min, max| Some((Number::Whole(min), Number::Whole(max)));
    match format {
        "int8" => whole(i8::MIN.into(), i8::MAX.into()),
        "uint8" => whole(0, u8::MAX.into()),
        "int16" => whole(i16::MIN.into(), i16::MAX.into()),
        "uint16" => whole(0, u16::MAX.into()),
        "int32" => whole(i32::MIN.into(), i32::MAX.into()),
        "uint32" => whole(0, u32::MAX.into()),
        "int64" | "int" => whole(i64::MIN.into(), i64::MAX.into()),
        "uint64" | "uint" => whole(0, u64::MAX.into()),
        // The largest `f32` as it is printed. Serde reads what is far beyond it as infinity.
        "float" => Some((Number::Float(-3.402_823_5e38), Number::Float(3.402_823_5e38))),
        _ => None,
    }
}

fn count(node: &Node, min: &str, max: &str) -> Count {
    let read = |keyword| usize::try_from(Number::of(node.get(keyword)?)?.as_whole()?).ok();
    Count { min: read(min).unwrap_or(0), max: read(max) }
}

fn contradiction(rule: &Rule) -> Option<String> {
    if let (Some(lower), Some(upper)) = (rule.lower, rule.upper)
        && lower.limit > upper.limit
    {
        return Some(format!("no number is at least {} and at most {}", lower.limit, upper.limit));
    }
    if let (Some(JsonType::Integer), Some(lower), Some(upper)) = (rule.kind, rule.lower, rule.upper)
        && let Number::Float(least) = lower.limit
        && Number::Float(least.ceil()) > upper.limit
    {
        return Some(format!("no integer lies between {least} and {}", upper.limit));
    }
    let counts =
        [(rule.characters, "Length"), (rule.item_count, "Items"), (rule.key_count, "Properties")];
    let (_, unit) = counts.into_iter().find(|(count, _)| !count.admits(count.min))?;
    Some(format!("its `min{unit}` is above its `max{unit}`"))
}
