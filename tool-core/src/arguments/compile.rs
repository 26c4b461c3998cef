//! A tool's exact schema, compiled once into rules.

use std::collections::HashMap;

use regex_lite::Regex;
use serde_json::Value;

use super::explain::count_bounds;
use super::number::Number;
use super::rule::{ANY, Bound, Condition, Count, JsonType, Property, Rule, RuleId, Test};
use super::streaming::FastBounds;
use crate::schema::{ExactSchema, NULL_IS_A_VALUE, Node, Origin, list, type_of};

const NEVER: RuleId = 1;

/// The rules of a schema. Each id stands for the alternatives that a value may fit.
#[derive(Debug)]
pub(crate) struct Rules {
    by_id: Vec<Rule>,
    alternatives: Vec<Vec<RuleId>>,
    fast_bounds: Vec<FastBounds>,
    pub(super) root: RuleId,
}

impl Rules {
    /// Fails, with the reason, for a schema that cannot be enforced.
    pub fn compile(exact: &ExactSchema) -> Result<Self, String> {
        let rules = Self {
            by_id: Vec::new(),
            alternatives: Vec::new(),
            fast_bounds: Vec::new(),
            root: ANY,
        };
        let is_lenient = exact.origin() == Origin::Forwarded;
        let (exact, mut compiler) =
            (exact.root(), Compiler { rules, definitions: HashMap::new(), is_lenient });
        compiler.add_rule(Rule { other_keys: Some(ANY), ..Rule::default() });
        compiler.add_union(Vec::new());
        let definitions = exact.get("$defs").and_then(Value::as_object);
        for name in definitions.into_iter().flat_map(Node::keys) {
            let id = compiler.add_union(Vec::new());
            compiler.definitions.insert(format!("#/$defs/{name}"), id);
        }
        for (name, definition) in definitions.into_iter().flatten() {
            let id = compiler.definitions[&format!("#/$defs/{name}")];
            compiler.rules.alternatives[id] = vec![compiler.value(definition)?];
        }
        compiler.rules.root = compiler.node(exact)?;
        let mut rules = compiler.rules;
        rules.alternatives = (0..rules.by_id.len()).map(|id| rules.flatten(id)).collect();
        rules.fast_bounds =
            (0..rules.by_id.len()).map(|id| FastBounds::of(&rules.alternatives(id))).collect();
        Ok(rules)
    }

    #[inline]
    pub(super) fn rule(&self, id: RuleId) -> &Rule {
        &self.by_id[id]
    }

    #[inline]
    pub(super) fn fast_bounds(&self, id: RuleId) -> &FastBounds {
        &self.fast_bounds[id]
    }

    /// The rules of which a value must fit one, each with its own id.
    pub(super) fn alternatives(&self, id: RuleId) -> impl Iterator<Item = (RuleId, &Rule)> + Clone {
        self.alternatives[id].iter().map(|&id| (id, &self.by_id[id]))
    }

    /// The alternatives that are about values of `kind`.
    pub(super) fn taking(
        &self,
        id: RuleId,
        kind: JsonType,
    ) -> impl Iterator<Item = (RuleId, &Rule)> + Clone {
        self.alternatives(id).filter(move |(_, rule)| rule.takes(kind))
    }

    /// The alternatives of `id` with unions of unions opened, even where they refer to themselves.
    fn flatten(&self, id: RuleId) -> Vec<RuleId> {
        let mut seen = vec![id];
        let mut next = 0;
        while let Some(&current) = seen.get(next) {
            for alternative in &self.alternatives[current] {
                if !seen.contains(alternative) {
                    seen.push(*alternative);
                }
            }
            next += 1;
        }
        seen.retain(|&id| self.alternatives[id] == [id]);
        seen
    }
}

struct Compiler {
    rules: Rules,
    definitions: HashMap<String, RuleId>,
    /// Whether to leave out what cannot be enforced, since the rules will only guide repairs.
    is_lenient: bool,
}

impl Compiler {
    fn add_rule(&mut self, rule: Rule) -> RuleId {
        let id = self.rules.by_id.len();
        self.rules.by_id.push(rule);
        self.rules.alternatives.push(vec![id]);
        id
    }

    fn add_union(&mut self, alternatives: Vec<RuleId>) -> RuleId {
        let id = self.add_rule(Rule::default());
        self.rules.alternatives[id] = alternatives;
        id
    }

    fn value(&mut self, schema: &Value) -> Result<RuleId, String> {
        match schema {
            Value::Object(node) => self.node(node),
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
            return Ok(self.add_union(alternatives));
        }
        let mut rule = Rule {
            kind: type_of(node).map(kind).transpose()?,
            choices: node.get("enum").and_then(Value::as_array).cloned(),
            lower: bound(node, "minimum", "exclusiveMinimum", Number::ge),
            upper: bound(node, "maximum", "exclusiveMaximum", Number::le),
            width: text(node, "format").and_then(width),
            multiple_of: node.get("multipleOf").and_then(Number::of),
            characters: count(node, "minLength", "maxLength"),
            pattern: text(node, "pattern").map_or(Ok(None), |pattern| self.regex(pattern))?,
            format: text(node, "format").map(str::to_owned),
            item_count: count(node, "minItems", "maxItems"),
            unique_items: node.get("uniqueItems") == Some(&Value::Bool(true)),
            leading_items: self.each(node, "prefixItems")?,
            items: self.under(node, "items")?,
            key_count: count(node, "minProperties", "maxProperties"),
            other_keys: Some(self.under(node, "additionalProperties")?).filter(|&id| id != NEVER),
            conditions: self.conditions(node)?,
            ..Rule::default()
        };
        if let Some(contradiction) = contradiction(&rule).filter(|_| !self.is_lenient) {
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
                    null_is_a_value: false,
                });
            }
        }
        Ok(())
    }

    fn regex(&self, pattern: &str) -> Result<Option<Regex>, String> {
        match Regex::new(pattern) {
            Err(error) if !self.is_lenient => Err(format!(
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
            let names = others.as_array().into_iter().flatten().filter_map(Value::as_str);
            let test = Test::Together(key.clone(), names.map(str::to_owned).collect());
            add(test, format!("with `{key}`, the keys {others} are required"));
        }
        Ok(conditions)
    }
}

fn text<'a>(node: &'a Node, keyword: &str) -> Option<&'a str> {
    node.get(keyword)?.as_str()
}

fn entries<'a>(node: &'a Node, keyword: &str) -> impl Iterator<Item = (&'a String, &'a Value)> {
    node.get(keyword).and_then(Value::as_object).into_iter().flatten()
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
    let counts =
        [(rule.characters, "Length"), (rule.item_count, "Items"), (rule.key_count, "Properties")];
    let (_, unit) = counts.into_iter().find(|(count, _)| !count.admits(count.min))?;
    Some(format!("its `min{unit}` is above its `max{unit}`"))
}
