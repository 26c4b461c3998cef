//! A tool's schemas, in the forms that calls and definitions need.

use std::sync::{Arc, LazyLock};

use schemars::Schema;
use serde_json::Value;

use crate::arguments::Rules;
use crate::schema::{self, Node};

/// Schemas are most of what a tool costs to set up, and a host may use only a few of its tools.
pub(super) type Lazy<T> = Arc<LazyLock<T, Box<dyn FnOnce() -> T + Send>>>;

pub(super) fn lazy<T>(make: impl FnOnce() -> T + Send + 'static) -> Lazy<T> {
    Arc::new(LazyLock::new(Box::new(make)))
}

pub(super) struct InputSchema {
    pub portable: Schema,
    pub exact: Node,
    pub rules: Result<Rules, String>,
}

impl InputSchema {
    pub fn new(raw: &Value) -> Self {
        let exact = schema::exact_input(raw);
        Self {
            portable: schema::portable_input(&exact).into(),
            rules: Rules::compile(&exact),
            exact,
        }
    }

    /// Written by hand, a schema that names no keys means any object. A derived one means no keys.
    pub fn written_by_hand(mut raw: Value) -> Self {
        const SHAPING: [&str; 7] = [
            "properties",
            "patternProperties",
            "additionalProperties",
            "allOf",
            "anyOf",
            "oneOf",
            "$ref",
        ];
        if let Some(root) = raw.as_object_mut()
            && !SHAPING.iter().any(|keyword| root.contains_key(*keyword))
        {
            root.entry("type").or_insert("object".into());
            root.insert("additionalProperties".into(), true.into());
        }
        Self::new(&raw)
    }
}
