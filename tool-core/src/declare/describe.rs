//! The schema of a declared function's parameters, and the mistakes that only it can show.

use std::any;
use std::collections::{BTreeMap, BTreeSet};

use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use super::constraints::Constraints;
use super::docs;
use super::parameter::Parameter;
use super::peer_types::RMCP_PARAMETERS;
use crate::Paging;
use crate::schema::{
    ALIASES, CONSTRAINTS, ExactSchema, Node, Origin, REPORTS_DEFAULT, UNUSABLE, take,
};

pub(super) fn describe_all(
    parameters: &[Parameter],
    function_docs: &[&str],
    mut generator: SchemaGenerator,
) -> Schema {
    // Neighbouring parameters share an object, and each flattened one has its own.
    let is_plain = |parameter: &Parameter| (parameter.fields)().is_none();
    let mut describe = |run: &[Parameter]| match run {
        [group] if !is_plain(group) => flattened(group, parameters.len() == 1, &mut generator),
        plain => object(plain, function_docs, &mut generator),
    };
    let runs: Vec<_> = parameters.chunk_by(|a, b| is_plain(a) && is_plain(b)).collect();
    let (mut root, mut parts) = (json_schema!({"type": "object"}), Vec::new());
    if parameters.iter().all(is_plain) {
        root = describe(parameters);
    } else {
        parts = runs.iter().map(|run| describe(run)).collect();
        root.insert("allOf".into(), json!(parts));
    }
    let mistake = parameters.iter().find_map(parameter_mistake);
    let mistake = mistake.or_else(|| strict_group_mistake(parameters, &mut generator));
    let definitions = Value::from(generator.take_definitions(true));
    if let Some(reason) = mistake.or_else(|| group_mistake(&runs, &parts, &definitions)) {
        root.insert(UNUSABLE.into(), reason.into());
    }
    root.insert("$defs".into(), definitions);
    root
}

fn flattened(parameter: &Parameter, is_alone: bool, generator: &mut SchemaGenerator) -> Schema {
    let mut schema = ((parameter.describe)().schema)(generator);
    if let Some(node) = schema.as_object_mut().filter(|_| !is_alone) {
        // These would speak for the other parameters too.
        take(node, "description");
        node.retain(|keyword, value| !keyword.ends_with("Properties") || *value != false);
    }
    schema
}

fn object(parameters: &[Parameter], docs: &[&str], generator: &mut SchemaGenerator) -> Schema {
    let (mut properties, mut required) = (Node::new(), Vec::new());
    for parameter in parameters {
        let facts = (parameter.describe)();
        if !facts.is_optional && parameter.default.is_none() {
            required.push(parameter.key);
        }
        let schema = (facts.schema)(generator);
        properties.insert(parameter.key.into(), property(parameter, &schema, docs).into());
    }
    json_schema!({"type": "object", "properties": properties, "required": required})
}

fn property(parameter: &Parameter, schema: &Schema, function_docs: &[&str]) -> Node {
    let mut constraints = Constraints::default();
    parameter.constrain.inspect(|constrain| constrain(&mut constraints));
    let Constraints { keywords: mut property, given } = constraints;
    for (keyword, names) in [(ALIASES, parameter.aliases), (CONSTRAINTS, &given)] {
        if !names.is_empty() {
            property.insert(keyword.into(), names.into());
        }
    }
    property.insert("allOf".into(), json!([schema]));
    let description = match parameter.docs {
        [] => {
            docs::argument(function_docs, &[parameter.key, parameter.name.unwrap_or(parameter.key)])
        }
        own => Some(docs::description(own, true)),
    };
    property.extend(
        description.filter(|text| !text.is_empty()).map(|text| ("description".into(), text.into())),
    );
    property.extend(parameter.is_secret.then(|| ("writeOnly".into(), true.into())));
    if let Some(default) = parameter.default.and_then(|default| default()?.parse().ok()) {
        property.extend([("default".into(), default), (REPORTS_DEFAULT.into(), true.into())]);
    }
    property
}

fn parameter_mistake(parameter: &Parameter) -> Option<String> {
    const OPTION: &str = "core::option::Option<";
    let (key, type_name) = (parameter.key, (parameter.describe)().name);
    let is_optional =
        |name: &str| name.starts_with(OPTION) || name.starts_with("tool_core::schema::nullable");
    if type_name.starts_with(RMCP_PARAMETERS) && (parameter.fields)().is_none() {
        // The macro unwraps it only where it is spelt so.
        Some(format!(
            "`{key}` is rmcp's `Parameters`, whose fields would be nested under that key; write `#[arg(flatten)] {key}: Args`"
        ))
    } else if type_name.contains(any::type_name::<Paging>()) && (parameter.fields)().is_none() {
        Some(format!(
            "`cursor` and `limit` would be nested under `{key}`; write `#[arg(flatten)] {key}: Paging`"
        ))
    } else if type_name.strip_prefix(OPTION).is_some_and(is_optional) {
        Some(format!(
            "`null` would reach `{key}` as `None`, just as a missing key does; to tell them apart, write `Nullable<T>` with no `Option` around it"
        ))
    } else {
        parameter.default.filter(|default| default() != default()).map(|_| format!(
            "the default of `{key}` is another each time, so no schema can show it; make `{key}` an `Option`, and make the value in the function"
        ))
    }
}

/// What is wrong with the flattened parameters. `parts` are the schemas of the `runs`.
fn group_mistake(runs: &[&[Parameter]], parts: &[Schema], definitions: &Value) -> Option<String> {
    let (mut owners, mut open) = (BTreeMap::new(), Vec::new());
    for (run, part) in runs.iter().zip(parts) {
        let exact =
            ExactSchema::new(&json!({"allOf": [part], "$defs": definitions}), Origin::RustType);
        let (first, fields) = (run[0].key, (run[0].fields)());
        if !exact.is_object() {
            return Some(format!(
                "`{first}` is flattened, but is no struct with named fields; remove `flatten`, or in place of an `Option`, make the fields optional"
            ));
        }
        let aliases = exact.properties().filter_map(|(_, schema)| schema[ALIASES].as_array());
        let mut keys: BTreeSet<&str> = aliases.flatten().filter_map(Value::as_str).collect();
        keys.extend(exact.keys().map(String::as_str));
        keys.extend(fields.flatten().unwrap_or_default());
        for key in keys {
            let owner = fields.map_or("a parameter".into(), |_| format!("a field of `{first}`"));
            if let Some(other) = owners.insert(key.to_owned(), owner.clone()) {
                return Some(format!(
                    "the key `{key}` occurs twice, as {other} and as {owner}; rename or remove one of them"
                ));
            }
        }
        let is_map =
            exact.forms().any(|form| form.get("additionalProperties") != Some(&false.into()));
        open.extend((fields == Some(None)).then_some((first, is_map)));
    }
    let (map, _) = open.iter().find(|(_, is_map)| *is_map)?;
    let (other, _) = open.iter().find(|(other, _)| other != map)?;
    Some(format!(
        "`{map}` takes any key, so it would take those of `{other}` too; give one of them a key of its own, without `flatten`"
    ))
}

/// A group that does not name its fields, such as an enum, also gets the keys of another such group.
fn strict_group_mistake(
    parameters: &[Parameter],
    generator: &mut SchemaGenerator,
) -> Option<String> {
    let open = || parameters.iter().filter(|parameter| (parameter.fields)() == Some(None));
    open().nth(1)?;
    let strict =
        open().find(|it| refuses_other_keys(((it.describe)().schema)(generator).as_value()))?.key;
    let other = open().find(|other| other.key != strict)?.key;
    Some(format!(
        "`{strict}` refuses keys that are not its own, and would get those of `{other}`; give one of them a key of its own, without `flatten`"
    ))
}

fn refuses_other_keys(schema: &Value) -> bool {
    let forms = ["oneOf", "anyOf", "allOf"].map(|keyword| schema[keyword].as_array());
    schema["additionalProperties"] == false
        || schema["unevaluatedProperties"] == false
        || forms.into_iter().flatten().flatten().any(refuses_other_keys)
}
