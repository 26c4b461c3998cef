//! What each provider asks of a schema, written from its documents and apart from the lowering.

use serde_json::{Map, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rules {
    /// What every provider takes of a tool that is not strict.
    Portable,
    AnthropicStrict,
    OpenAiStrict,
    Gemini,
}

const STRICT: &str = "type title description properties required additionalProperties items \
    anyOf enum const $ref $defs format pattern minItems";
const ANTHROPIC: &str = "default";
const OPENAI: &str = "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf maxItems";
const FORMATS: &str = "date-time time date duration email hostname ipv4 ipv6 uuid";

/// Every rule that `root` breaks.
pub fn violations(rules: Rules, root: &Value) -> Vec<String> {
    let mut found = Vec::new();
    let mut require = |holds: bool, rule: &str| found.extend((!holds).then(|| rule.to_owned()));
    require(jsonschema::draft202012::meta::is_valid(root), "valid JSON Schema");
    require(root["type"] == "object", "an object at the root");
    for keyword in ["$ref", "oneOf", "anyOf", "allOf", "enum", "not"] {
        require(root.get(keyword).is_none(), &format!("no {keyword} at the root"));
    }
    let all = nodes(root, 0);
    for (node, _) in &all {
        match node.as_object() {
            Some(keywords) => {
                everywhere(root, node, &mut require);
                match rules {
                    Rules::Portable => {}
                    Rules::Gemini => require(!loops(root, node, true), "a way out of each loop"),
                    _ => strict(rules, root, node, keywords, &mut require),
                }
            }
            None => require(false, "no boolean subschema"),
        }
    }
    let sum = |count: fn(&Value) -> usize| all.iter().map(|(node, _)| count(node)).sum::<usize>();
    if rules == Rules::AnthropicStrict {
        require(sum(|it| optional(it).count()) < 24, "fewer than 24 optional parameters");
        require(sum(|it| it.get("anyOf").iter().count()) < 16, "fewer than 16 unions");
    }
    if rules == Rules::OpenAiStrict {
        require(sum(|it| keys(it).count()) <= 5000, "at most 5000 properties");
        require(sum(|it| list(&it["enum"]).len()) <= 1000, "at most 1000 enum values");
        require(all.iter().all(|(_, depth)| *depth <= 10), "at most 10 levels");
    }
    found
}

fn everywhere(root: &Value, node: &Value, require: &mut impl FnMut(bool, &str)) {
    require(node["type"] != "array" || node["items"].is_object(), "items in every array");
    require(node["type"] != "object" || node["properties"].is_object(), "properties in objects");
    require(!node["type"].is_array(), "one type");
    require(node.get("$schema").is_none(), "no $schema");
    require(node.get("default") != Some(&Value::Null), "no null default");
    require(node.get("format").is_none() || node["type"] == "string", "formats on strings only");
    let is_standard = |name| name == "uri" || FORMATS.split_whitespace().any(|it| it == name);
    require(node["format"].as_str().is_none_or(is_standard), "standard formats");
    let declared = |key: &Value| keys(node).any(|name| key == name);
    require(list(&node["required"]).iter().all(declared), "required keys declared");
    if node.get("$ref").is_some() {
        require(target(root, node).is_some(), "local references");
        require(node.as_object().unwrap().len() == 1, "nothing beside $ref");
    }
}

fn strict(
    rules: Rules,
    root: &Value,
    node: &Value,
    keywords: &Map<String, Value>,
    require: &mut impl FnMut(bool, &str),
) {
    let anthropic = rules == Rules::AnthropicStrict;
    let has = |words: &str, word: &str| words.split_whitespace().any(|it| it == word);
    for keyword in keywords.keys() {
        let own = if anthropic { ANTHROPIC } else { OPENAI };
        require(has(STRICT, keyword) || has(own, keyword), &format!("no {keyword}"));
    }
    require(["type", "anyOf", "$ref"].iter().any(|it| keywords.contains_key(*it)), "typed nodes");
    require(node["type"] != "object" || node["additionalProperties"] == false, "closed objects");
    require(node.get("anyOf").is_none() || node.get("type").is_none(), "no type beside anyOf");
    require(list(&node["enum"]).iter().all(|it| !it.is_object() && !it.is_array()), "scalar enums");
    if let Some(format) = node["format"].as_str() {
        require(has(FORMATS, format) || (anthropic && format == "uri"), "known formats");
    }
    if anthropic {
        let pattern = node["pattern"].as_str().unwrap_or_default();
        let refused = [r"\b", r"\1", "(?=", "(?!", "(?<", "00}"];
        require(!refused.iter().any(|it| pattern.contains(it)), "simple patterns");
        require(node["minItems"].as_u64().unwrap_or(0) <= 1, "minItems of 0 or 1");
        require(!loops(root, node, false), "no recursion");
    } else {
        require(optional(node).count() == 0, "every property required");
    }
}

/// Every schema in `node`, with how many objects and arrays it is in or is.
fn nodes(node: &Value, around: usize) -> Vec<(&Value, usize)> {
    let depth = around + usize::from(node["type"] == "object" || node["type"] == "array");
    let definitions = node["$defs"].as_object().into_iter().flat_map(Map::values);
    let inner = children(node, false).into_iter().chain(definitions);
    [(node, depth)].into_iter().chain(inner.flat_map(|it| nodes(it, depth))).collect()
}

/// The schemas directly in `node`, or only those that a value cannot leave out.
fn children(node: &Value, required_only: bool) -> Vec<&Value> {
    let mut found: Vec<&Value> =
        ["anyOf", "oneOf", "allOf"].iter().flat_map(|it| list(&node[it])).collect();
    let wanted = |key: &&String| !required_only || !optional(node).any(|it| it == *key);
    found.extend(keys(node).filter(wanted).map(|key| &node["properties"][key]));
    if !required_only || node["minItems"].as_u64() > Some(0) {
        found.extend(list(&node["prefixItems"]).iter().chain(node.get("items")));
    }
    if !required_only {
        found.extend(node.get("additionalProperties").filter(|it| **it != false));
        found.extend(node["patternProperties"].as_object().into_iter().flat_map(Map::values));
    }
    found
}

/// Whether `start` can be reached from itself.
fn loops(root: &Value, start: &Value, required_only: bool) -> bool {
    let (mut seen, mut pending) = (Vec::<*const Value>::new(), vec![start]);
    while let Some(node) = pending.pop() {
        for next in children(node, required_only).into_iter().chain(target(root, node)) {
            if !seen.contains(&std::ptr::from_ref(next)) {
                seen.push(next);
                pending.push(next);
            }
        }
    }
    seen.contains(&std::ptr::from_ref(start))
}

pub fn target<'a>(root: &'a Value, node: &Value) -> Option<&'a Value> {
    root.pointer(node["$ref"].as_str()?.strip_prefix('#')?)
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn keys(node: &Value) -> impl Iterator<Item = &String> {
    node["properties"].as_object().into_iter().flat_map(Map::keys)
}

pub fn optional(node: &Value) -> impl Iterator<Item = &String> {
    keys(node).filter(|key| !list(&node["required"]).iter().any(|name| name == *key))
}
