//! Names that serde takes although the schema does not list them.
//!
//! The aliases of a function's parameters come from the macro's table. Serde cannot be asked for
//! those of a type, so it is probed. A key that comes twice makes it name the field that the key
//! stands for. A variant is known to it if it is treated differently from nonsense.

use std::collections::HashMap;

use serde_json::Value;

use super::path::Place;
use super::probe::{Probe, with_first};
use super::rule::RuleId;
use super::streaming::Swallowed;

/// Names beyond this many count as unknown.
const MAX_QUESTIONS: usize = 64;
const NONSENSE: &str = "no-such-name-3f9a";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Meaning {
    /// Serde reads this key into that field.
    Field(String),
    Variant,
    Unknown,
}

pub(super) struct Question {
    pub rule: RuleId,
    pub name: String,
    /// The place of the object that has the key, or of the string that is the variant.
    pub place: Place,
    /// For a key, the values to try under it. Empty for a variant.
    pub values: Vec<Value>,
}

#[derive(Default)]
pub(super) struct Aliases {
    meanings: HashMap<RuleId, HashMap<String, Meaning>>,
    questions_left: usize,
    open: Vec<Question>,
}

impl Aliases {
    pub fn new(root: RuleId, declared: &[(String, String)]) -> Self {
        let meaning =
            |(alias, key): &(String, String)| (alias.clone(), Meaning::Field(key.clone()));
        Self {
            meanings: HashMap::from([(root, declared.iter().map(meaning).collect())]),
            questions_left: MAX_QUESTIONS,
            open: Vec::new(),
        }
    }

    /// What `name` means where `rule` applies; `None` until serde has been asked.
    pub fn meaning(&self, rule: RuleId, name: &str) -> Option<&Meaning> {
        let known = self.meanings.get(&rule).and_then(|names| names.get(name));
        let is_settled = self.questions_left == 0;
        known.or(is_settled.then_some(&Meaning::Unknown))
    }

    pub fn ask(&mut self, rule: RuleId, name: &str, question: impl FnOnce() -> Question) {
        let repeated = self.open.iter().any(|open| open.rule == rule && open.name == name);
        if !repeated && self.open.len() < self.questions_left {
            self.open.push(question());
        }
    }

    /// Puts the open questions to serde, and says whether there were any.
    pub fn settle(&mut self, arguments: &Value, probe: &Probe<'_>) -> bool {
        let any = !self.open.is_empty();
        for question in std::mem::take(&mut self.open) {
            self.questions_left -= 1;
            let meaning = answer(&question, arguments, probe);
            self.meanings.entry(question.rule).or_default().insert(question.name, meaning);
        }
        any
    }
}

pub(super) fn answer(question: &Question, arguments: &Value, probe: &Probe<'_>) -> Meaning {
    let Question { name, place, values, .. } = question;
    let show =
        |replace: &dyn Fn(&Value) -> String| probe.with_replacement(arguments, place, replace);
    if values.is_empty() {
        let real = show(&Value::to_string);
        return match (real, show(&|_| format!("\"{NONSENSE}\""))) {
            (Some(real), Some(Err(nonsense))) if real != Err(nonsense.replace(NONSENSE, name)) => {
                Meaning::Variant
            }
            _ => Meaning::Unknown,
        };
    }
    let field = values.iter().find_map(|value| {
        let twice = format!("{value},{}:{value}", Value::from(name.as_str()));
        match show(&|object| with_first(object, name, &twice))? {
            Err(message) => repeated_field(&message),
            // Inside a flattened `Option`, the error is swallowed.
            Ok(swallowed) => swallowed.into_iter().find_map(|error| match error {
                Swallowed::DuplicateField(field) => Some(field.into()),
                _ => None,
            }),
        }
    });
    field.map_or(Meaning::Unknown, Meaning::Field)
}

/// The field that a message of serde's says came twice.
fn repeated_field(message: &str) -> Option<String> {
    Some(message.strip_prefix("duplicate field `")?.strip_suffix('`')?.to_owned())
}
