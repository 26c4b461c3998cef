//! A tool's schemas, in the forms that calls and definitions need.

use serde_json::Value;

use crate::arguments::Decoder;
use crate::schema::{ExactSchema, Origin, PortableSchema, UNUSABLE, is_portable_key};

pub(crate) struct InputSchema {
    pub exact: ExactSchema,
    pub portable: PortableSchema,
    /// The error says why no registry takes the tool.
    pub(super) decoder: Result<Decoder, String>,
}

impl InputSchema {
    pub(super) fn new(raw: &Value, origin: Origin) -> Self {
        let exact = ExactSchema::new(raw, origin);
        Self { portable: PortableSchema::of_input(&exact), decoder: decoder(&exact), exact }
    }
}

fn decoder(exact: &ExactSchema) -> Result<Decoder, String> {
    if let Some(Value::String(reason)) = exact.root.get(UNUSABLE)
        && exact.origin() == Origin::RustType
    {
        return Err(reason.clone());
    }
    if !exact.is_object() {
        return Err("its schema is not an object; use a struct with named fields as the input, `struct Input {}` for none".into());
    }
    if let Some(key) = exact.keys().find(|key| !is_portable_key(key)) {
        return Err(format!(
            "providers refuse the key `{key}`; rename it to 1 to 64 ASCII letters, digits, `_`, `.` or `-`"
        ));
    }
    Decoder::new(exact).map_err(|reason| format!("its schema is unusable: {reason}"))
}
