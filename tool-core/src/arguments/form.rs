//! A Rust type as a flat form, and the filled-in form as that type.

use std::any::type_name;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::decoder::Decoder;
use super::settings::Settings;
use crate::ToolError;
use crate::schema::{ExactSchema, Node, Origin, PortableSchema, raw_input, type_of};

/// The only formats that MCP's forms have.
const FORMATS: [&str; 4] = ["date", "date-time", "email", "uri"];

/// The form of a type that has no fields of its own.
#[derive(Deserialize, JsonSchema)]
struct Single<T> {
    value: T,
}

pub(super) struct Form {
    schema: Value,
    decoder: Decoder,
    is_single: bool,
}

impl Form {
    pub fn of<T: JsonSchema>() -> Result<Self, ToolError> {
        let exact = |raw: schemars::Schema| ExactSchema::new(raw.as_value(), Origin::RustType);
        let own = exact(raw_input::<T>());
        let form = if own.is_object() {
            Self::new(&own, false)
        } else {
            Self::new(&exact(raw_input::<Single<T>>()), true)
        };
        form.map_err(|reason| {
            format!("the tool asks for a `{}`, which is no form: {reason}", type_name::<T>()).into()
        })
    }

    fn new(exact: &ExactSchema, is_single: bool) -> Result<Self, String> {
        let portable = PortableSchema::of_input(exact).into_node();
        if portable.get("additionalProperties") != Some(&Value::Bool(false)) {
            return Err("its fields must be known, as those of a struct are".into());
        }
        let mut fields = Node::new();
        for (key, schema) in
            portable.get("properties").and_then(Value::as_object).into_iter().flatten()
        {
            let field = schema.as_object().and_then(field).ok_or_else(|| {
                format!(
                    "`{key}` must be a string, number, bool, plain enum or list of a plain enum"
                )
            })?;
            fields.insert(key.clone(), field.into());
        }
        let mut schema = json!({"type": "object", "properties": fields});
        if let Some(required) = portable.get("required") {
            schema["required"] = required.clone();
        }
        Ok(Self { schema, decoder: Decoder::new(exact)?, is_single })
    }

    pub fn schema(&self) -> Value {
        self.schema.clone()
    }

    /// Repairs and checks the answer as a tool's arguments are, or says what is wrong with it.
    pub fn read<T: DeserializeOwned>(&self, content: &Value) -> Result<T, String> {
        let json = if content.is_null() { "{}".into() } else { content.to_string() };
        let settings = Settings { repairs: true, ..Settings::STRICT };
        let decoded = self.decoder.decode(&json, settings, &|answer| {
            if self.is_single {
                Single::deserialize(answer).map(|single| single.value)
            } else {
                T::deserialize(answer)
            }
        });
        Ok(decoded?.input)
    }
}

/// The keywords of a field that a form can show. The others are still checked in the answer.
fn field(schema: &Node) -> Option<Node> {
    let mut field = schema.clone();
    let keywords: &[&str] = match type_of(schema)? {
        "string" => &["enum", "format", "minLength", "maxLength"],
        "integer" | "number" => &["minimum", "maximum"],
        "boolean" => &[],
        "array" => {
            let items = schema.get("items").filter(|items| items["type"] == "string")?;
            field.insert("items".into(), json!({"type": "string", "enum": items.get("enum")?}));
            &["items", "minItems", "maxItems"]
        }
        _ => return None,
    };
    field.retain(|keyword, value| match keyword.as_str() {
        "type" | "title" | "description" | "default" => true,
        "format" if !FORMATS.iter().any(|format| value == format) => false,
        other => keywords.contains(&other),
    });
    Some(field)
}
