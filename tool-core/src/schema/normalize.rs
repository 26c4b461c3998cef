//! Any JSON Schema to the exact form.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::keywords::{NULL_IS_A_VALUE, UNTAGGED};
use super::merge::{fold_string_enums, join, merge, split_by_type, weakened_by_merge};
use super::node::{
    NUMERIC_BOUNDS, Node, list, optional_properties, subschemas_mut, take, takes_null, type_of,
};
use super::origin::Origin;
use super::references::References;
use super::spelling::own_keywords;
use super::unenforced::admits_more_than_written;

// A schema from a server can be built to explode when inlined. Past these bounds, references stay
// references and combinations stay an `allOf`.
const MAX_NODES: usize = 20_000;
const MAX_DEPTH: usize = 64;
const MAX_COMBINATIONS: usize = 256;

const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];

pub(super) struct Normalized {
    pub root: Node,
    /// The keywords that ask less than they did, since two schemas were merged.
    pub weakened: BTreeSet<&'static str>,
}

pub(super) fn normalize(raw: &Value, origin: Origin) -> Normalized {
    let close = origin != Origin::Output;
    let mut normalizer = Normalizer {
        references: References::new(raw),
        around: Vec::new(),
        origin,
        close,
        weakened: BTreeSet::new(),
        nodes: 0,
        depth: 0,
    };
    let Shape { mut notes, options } = normalizer.shape(raw);
    take(&mut notes, "title");
    let mut options: Vec<Node> =
        options.into_iter().flat_map(|option| normalizer.unfold(option)).collect();
    for option in &mut options {
        // At the root, a bare object is a struct without fields and not a free-form value.
        if close && (type_of(option) == Some("object") || option.contains_key("properties")) {
            option.insert("type".into(), "object".into());
            option.entry("properties").or_insert(json!({}));
            if origin != Origin::Forwarded {
                option.entry("additionalProperties").or_insert(json!(false));
            }
        }
    }
    let mut root = normalizer.finish(Shape { notes, options });
    let mut definitions = Node::new();
    while let Some((name, raw)) = normalizer.references.kept(definitions.len()) {
        let mut definition = normalizer.node(raw);
        take(&mut definition, "title");
        definitions.insert(name, definition.into());
    }
    if !definitions.is_empty() {
        root.insert("$defs".into(), definitions.into());
    }
    Normalized { root, weakened: normalizer.weakened }
}

/// A schema as its annotations and the alternatives for the value, whose subschemas are still raw.
struct Shape {
    notes: Node,
    options: Vec<Node>,
}

struct Normalizer<'a> {
    references: References<'a>,
    /// The schemas around the one at hand.
    around: Vec<Value>,
    origin: Origin,
    /// False inside a condition and in an output, where objects stay as they were written.
    close: bool,
    weakened: BTreeSet<&'static str>,
    nodes: usize,
    depth: usize,
}

impl Normalizer<'_> {
    fn node(&mut self, raw: Value) -> Node {
        // A recursive reference with constraints beside it is unfolded, and so meets itself.
        if self.around.contains(&raw) {
            return Node::from_iter([("$ref".into(), self.references.keep_schema(raw).into())]);
        }
        let shape = self.shape(&raw);
        self.around.push(raw);
        let node = self.finish(shape);
        self.around.pop();
        node
    }

    fn shape(&mut self, raw: &Value) -> Shape {
        let Value::Object(raw) = raw else {
            let options = if *raw == false { Vec::new() } else { vec![Node::new()] };
            return Shape { notes: Node::new(), options };
        };
        self.nodes += 1;
        self.depth += 1;
        let (notes, mut body) = own_keywords(raw, self.origin);
        // Under these, a schema that admits too much would make the whole admit too little.
        for group in [&["not"][..], &["if", "then", "else"]] {
            if raw.get(group[0]).is_some_and(admits_more_than_written) {
                body.retain(|other, _| !group.contains(&other.as_str()));
                self.weakened.insert(group[0]);
            }
        }
        if self.origin == Origin::Forwarded && !has_known_types(&body) {
            take(&mut body, "type");
        }
        let mut shape = Shape { notes, options: split_by_type(body) };
        if let Some(reference) = raw.get("$ref").and_then(Value::as_str) {
            let target = self.follow(reference);
            self.intersect(&mut shape, target);
        }
        for member in list(raw, "allOf") {
            let member = self.shape(member);
            self.intersect(&mut shape, member);
        }
        for branches in [list(raw, "anyOf"), list(raw, "oneOf")] {
            if !branches.is_empty() {
                let union = self.union(branches);
                self.intersect(&mut shape, union);
            }
        }
        // Schemars writes tagged enums as `oneOf`.
        let variants = list(raw, "anyOf").iter().filter(|branch| branch["type"] != "null");
        if self.origin == Origin::RustType && variants.count() > 1 {
            shape.notes.insert(UNTAGGED.into(), true.into());
        }
        self.depth -= 1;
        shape
    }

    fn has_room(&self) -> bool {
        self.nodes < MAX_NODES && self.depth < MAX_DEPTH
    }

    fn follow(&mut self, reference: &str) -> Shape {
        match self.references.target(reference) {
            Some(target) if self.has_room() && !self.references.is_recursive(reference) => {
                self.shape(target)
            }
            None if self.origin == Origin::Forwarded => {
                Shape { notes: Node::new(), options: vec![Node::new()] }
            }
            _ => Shape {
                notes: Node::new(),
                options: vec![Node::from_iter([("$ref".into(), reference.into())])],
            },
        }
    }

    /// Replaces a recursive reference by one level of what it stands for.
    fn unfold(&mut self, option: Node) -> Vec<Node> {
        match option
            .get("$ref")
            .and_then(Value::as_str)
            .and_then(|reference| self.references.target(reference))
        {
            Some(target) if self.has_room() => self.shape(target).options,
            _ => vec![option],
        }
    }

    fn union(&mut self, branches: &[Value]) -> Shape {
        // `Option<T>` is described as `T` is, while each variant of an enum has docs of its own.
        let nullable =
            branches.len() == 2 && branches.iter().any(|branch| branch["type"] == "null");
        let mut union = Shape { notes: Node::new(), options: Vec::new() };
        for branch in branches {
            let Shape { notes, mut options } = self.shape(branch);
            if nullable {
                union.notes.extend(notes);
            } else {
                let described = |option| join(notes.clone(), vec![option]);
                options = fold_string_enums(options).into_iter().map(described).collect();
            }
            union.options.extend(options);
        }
        union
    }

    fn intersect(&mut self, shape: &mut Shape, other: Shape) {
        for (keyword, note) in other.notes {
            shape.notes.entry(keyword).or_insert(note);
        }
        if shape.options == [Node::new()] {
            shape.options = other.options;
            return;
        }
        let [ours, theirs] = [std::mem::take(&mut shape.options), other.options].map(|options| {
            options.into_iter().flat_map(|option| self.unfold(option)).collect::<Vec<_>>()
        });
        let too_many =
            ours.len() * theirs.len() > MAX_COMBINATIONS.max(ours.len()).max(theirs.len());
        if too_many {
            let both = json!([{"anyOf": ours}, {"anyOf": theirs}]);
            shape.options = vec![Node::from_iter([("allOf".into(), both)])];
            return;
        }
        self.nodes += ours.len() * theirs.len();
        for first in &ours {
            for second in &theirs {
                self.weakened.extend(
                    weakened_by_merge(first, second).chain(weakened_by_merge(second, first)),
                );
            }
            shape
                .options
                .extend(theirs.iter().filter_map(|second| merge(first.clone(), second.clone())));
        }
    }

    fn finish(&mut self, Shape { notes, mut options }: Shape) -> Node {
        self.depth += 1;
        // Beside variants with keys, a bare object is the `None` of a flattened enum. Left open, it
        // would admit every variant, whatever its constraints.
        let are_variants = self.origin == Origin::RustType
            && options.iter().any(|option| property_names(option).next().is_some());
        for option in &mut options {
            if let Some(Value::String(reference)) = option.get_mut("$ref") {
                *reference = self.references.keep(reference);
            }
            self.complete(option, are_variants);
            for (keyword, subschema) in subschemas_mut(option) {
                // A condition names only some of an object's keys, so it must stay open.
                let close = self.close;
                self.close &=
                    !matches!(keyword, "allOf" | "not" | "if" | "then" | "else" | "contains");
                *subschema = self.node(subschema.take()).into();
                self.close = close;
            }
            if self.close && type_of(option) == Some("object") {
                declare_named_keys(option);
                self.mark_meant_nulls(option);
            }
        }
        self.depth -= 1;
        join(notes, options)
    }

    /// Adds what providers insist on, and closes an object whose keys are all named.
    fn complete(&self, option: &mut Node, is_variant: bool) {
        if type_of(option) == Some("string")
            && (self.origin != Origin::RustType || option.contains_key("enum"))
        {
            option.retain(|keyword, _| !NUMERIC_BOUNDS.contains(&keyword.as_str()));
        }
        if type_of(option) == Some("array") {
            let places = list(option, "prefixItems").to_vec();
            if option.get("items") == Some(&Value::Bool(false)) {
                take(option, "items");
                let stated = option.get("maxItems").and_then(Value::as_u64).unwrap_or(u64::MAX);
                option.insert("maxItems".into(), stated.min(places.len() as u64).into());
            }
            let is_tuple =
                !places.is_empty() && option.get("maxItems") == Some(&places.len().into());
            option.entry("items").or_insert(if is_tuple {
                json!({"anyOf": places})
            } else {
                json!({})
            });
        }
        if self.close && type_of(option) == Some("object") {
            let named = is_variant
                || property_names(option).next().is_some()
                || option.contains_key("patternProperties");
            option.entry("properties").or_insert(json!({}));
            let is_left_open = self.origin == Origin::Forwarded && (named || self.depth == 1);
            if !is_left_open {
                option.entry("additionalProperties").or_insert(if named {
                    json!(false)
                } else {
                    json!({})
                });
            }
        }
        if list(option, "required").is_empty() {
            take(option, "required");
        }
    }

    /// Finds the optional properties for which `null` is a value of its own.
    fn mark_meant_nulls(&self, object: &mut Node) {
        // Schemars takes a `Nullable` field for a required one.
        let is_marked = |key: &Value| {
            key.as_str().is_some_and(|key| object["properties"][key][NULL_IS_A_VALUE] == true)
        };
        let required: Vec<Value> =
            list(object, "required").iter().filter(|key| !is_marked(key)).cloned().collect();
        if required.is_empty() {
            take(object, "required");
        } else {
            object.insert("required".into(), required.into());
        }
        // Even where its default is `null`, a server can tell whether the key came.
        for (_, property) in optional_properties(object).filter(|_| self.origin != Origin::RustType)
        {
            if takes_null(property) {
                property.insert(NULL_IS_A_VALUE.into(), true.into());
            }
        }
    }
}

fn has_known_types(node: &Node) -> bool {
    let is_known = |name: &Value| name.as_str().is_some_and(|name| TYPES.contains(&name));
    node.get("type").is_none_or(|types| {
        types.as_array().map_or_else(|| is_known(types), |names| names.iter().all(is_known))
    })
}

/// Gives a property to each key that the object asks for, which a closed one would else refuse.
fn declare_named_keys(object: &mut Node) {
    if object.contains_key("patternProperties") {
        return;
    }
    let keys = named_keys(object);
    let others = object.get("additionalProperties").filter(|schema| schema.is_object()).cloned();
    if let Some(Value::Object(properties)) = object.get_mut("properties") {
        for key in keys {
            properties.entry(key).or_insert_with(|| others.clone().unwrap_or(json!({})));
        }
    }
}

/// The keys that a node describes or requires, always or on a condition.
fn named_keys(node: &Node) -> Vec<String> {
    let required = list(node, "required").iter().filter_map(Value::as_str);
    let branches = ["if", "then", "else"].into_iter().filter_map(|keyword| node.get(keyword));
    let inner = branches.chain(list(node, "allOf")).chain(list(node, "anyOf"));
    let own = property_names(node).chain(required).map(str::to_owned);
    own.chain(inner.filter_map(Value::as_object).flat_map(named_keys)).collect()
}

fn property_names(node: &Node) -> impl Iterator<Item = &str> {
    let properties = node.get("properties").and_then(Value::as_object);
    properties.into_iter().flat_map(Node::keys).map(String::as_str)
}
