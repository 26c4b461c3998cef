//! One parameter of a declared function, and the schema of them all.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::constraints::Constraints;
use super::defaults::variant_name;
use super::docs;
use super::reader::{Reader, when_absent};
use super::rmcp_types::is_rmcp_parameters;
use crate::schema::{ALIASES, CONSTRAINTS, Node, REPORTS_DEFAULT, UNUSABLE};

pub struct Parameter {
    pub key: &'static str,
    /// The name in Rust, where it is not the key.
    pub name: Option<&'static str>,
    pub aliases: &'static [&'static str],
    pub docs: &'static [&'static str],
    pub describe: fn() -> TypeFacts,
    /// Gives the default as JSON text.
    pub default: Option<fn() -> Option<String>>,
    pub constrain: Option<fn(&mut Constraints)>,
    pub is_flattened: fn() -> bool,
}

pub struct TypeFacts {
    schema: fn(&mut SchemaGenerator) -> Schema,
    /// Whether the type itself may be omitted.
    optional: bool,
    is_rmcp_parameters: bool,
}

impl Parameter {
    pub const PLAIN: Self = Self {
        key: "",
        name: None,
        aliases: &[],
        docs: &[],
        describe: <() as Owned>::describe,
        default: None,
        constrain: None,
        is_flattened: || false,
    };

    fn constraints(&self) -> Constraints {
        let mut constraints = Constraints::default();
        self.constrain.inspect(|constrain| constrain(&mut constraints));
        constraints
    }
}

/// All bounds on a parameter go through one trait, so that a bad type gives one error. `Self` is
/// the type that the message names, and `T` is the one that holds the value.
macro_rules! parameter_trait {
    ($(#[$diagnostic:meta])* $name:ident) => {
        $(#[$diagnostic])*
        pub trait $name<T = Self> {
            fn describe() -> TypeFacts;
            fn variant_name(default: &T) -> Option<String>;
            fn read(reader: &mut impl Reader, slot: &mut Option<T>);
            fn whole(reader: &mut impl Reader) -> Option<T>;
        }

        #[diagnostic::do_not_recommend]
        impl<Written: ?Sized, T: DeserializeOwned + JsonSchema + 'static> $name<T> for Written {
            fn describe() -> TypeFacts {
                TypeFacts {
                    schema: SchemaGenerator::subschema_for::<T>,
                    optional: when_absent::<T>().is_some(),
                    is_rmcp_parameters: is_rmcp_parameters::<T>(),
                }
            }

            fn variant_name(default: &T) -> Option<String> {
                variant_name(default)
            }

            #[inline]
            fn read(reader: &mut impl Reader, slot: &mut Option<T>) {
                reader.value(slot);
            }

            fn whole(reader: &mut impl Reader) -> Option<T> {
                reader.whole()
            }
        }
    };
}

parameter_trait! {
    #[diagnostic::on_unimplemented(
        message = "a model cannot send a `{Self}`",
        label = "needs `Deserialize` and `JsonSchema`",
        note = "add `#[derive(serde::Deserialize, schemars::JsonSchema)]` to the type",
        note = "if the host provides it, write `#[state] name: &Type`, or `#[context] name: &Type` if it differs from call to call"
    )]
    Owned
}

parameter_trait! {
    #[diagnostic::on_unimplemented(
        message = "a model cannot send a `{Self}`",
        label = "mark this parameter, or make its type one that a model can send",
        note = "for the `Context` of the call, or a value that the host attached to it, write `#[context] name: &{Self}`",
        note = "for something that the host provides, write `#[state] name: &{Self}`",
        note = "for an argument, add `#[derive(serde::Deserialize, schemars::JsonSchema)]` to the type"
    )]
    Borrowed
}

/// The macro unwraps rmcp's `Parameters` only where it is alone, and is spelt so.
fn wrapper_error(parameters: &[Parameter]) -> Option<String> {
    let Parameter { key, .. } = parameters.iter().find(|parameter| {
        (parameter.describe)().is_rmcp_parameters && !(parameter.is_flattened)()
    })?;
    Some(format!(
        "`{key}` is rmcp's `Parameters`, whose fields would be nested under that key; write `#[arg(flatten)] {key}: Args` as the only argument"
    ))
}

pub(super) fn describe_all(
    parameters: &[Parameter],
    function_docs: &[&str],
    mut generator: SchemaGenerator,
) -> Schema {
    let (mut properties, mut required, mut whole) = (Node::new(), Vec::new(), Vec::new());
    for parameter in parameters {
        let TypeFacts { schema, optional, .. } = (parameter.describe)();
        let schema = schema(&mut generator);
        if (parameter.is_flattened)() {
            whole.push(schema);
            continue;
        }
        if !optional && parameter.default.is_none() {
            required.push(parameter.key);
        }
        properties.insert(parameter.key.into(), property(parameter, &schema, function_docs).into());
    }
    let mut root = match whole.as_slice() {
        [] => {
            schemars::json_schema!({"type": "object", "properties": properties, "required": required})
        }
        _ => schemars::json_schema!({"allOf": whole}),
    };
    root.insert("$defs".into(), generator.take_definitions(true).into());
    if let Some(reason) = wrapper_error(parameters) {
        root.insert(UNUSABLE.into(), reason.into());
    }
    root
}

fn property(parameter: &Parameter, schema: &Schema, function_docs: &[&str]) -> Node {
    let Constraints { keywords: mut property, given } = parameter.constraints();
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
        own => Some(docs::description(own)),
    };
    property.extend(
        description.filter(|text| !text.is_empty()).map(|text| ("description".into(), text.into())),
    );
    if let Some(default) = parameter.default.and_then(|default| default()?.parse().ok()) {
        property.extend([("default".into(), default), (REPORTS_DEFAULT.into(), true.into())]);
    }
    property
}
