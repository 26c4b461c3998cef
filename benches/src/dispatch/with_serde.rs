//! The floor: decode, call, encode, and check nothing. rmcp takes the same structs.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Result, from_str, to_string};

use super::{Item, Speed, weigh};

#[derive(Deserialize, JsonSchema)]
pub struct Add {
    /// The first number.
    pub a: i64,
    /// The second number.
    pub b: i64,
}

#[derive(Deserialize, JsonSchema)]
pub struct Order {
    /// Who orders.
    customer: String,
    /// What is ordered.
    items: Vec<Item>,
    /// How urgent it is.
    #[schemars(range(min = 1, max = 10))]
    priority: u8,
    /// How it is sent.
    speed: Option<Speed>,
}

impl Order {
    pub fn weight(&self) -> usize {
        weigh(&self.customer, &self.items, self.priority, self.speed.as_ref())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Save {
    /// Where to save.
    pub path: String,
    /// What to save.
    #[schemars(length(min = 1))]
    pub content: String,
}

pub fn function(name: &str) -> fn(&str) -> Result<String> {
    match name {
        "add" => |json| from_str(json).and_then(|Add { a, b }| to_string(&(a + b))),
        "order" => |json| to_string(&from_str::<Order>(json)?.weight()),
        _ => |json| {
            from_str(json)
                .and_then(|Save { path, content }| to_string(&(path.len() + content.len())))
        },
    }
}
