//! Names that serde takes although the schema does not list them.
//!
//! Serde cannot be asked for its aliases, so it is shown small variations of the arguments. A key
//! that comes twice makes it name the field that it stands for. A variant is known to it if it is
//! treated differently from nonsense.

use std::collections::HashMap;
use std::fmt::Write;

use serde_json::Value;

use super::path::{Place, Step};
use super::rule::Id;

/// Each question costs a decode, so their number is bounded, and more tightly for large arguments.
/// Names beyond it count as unknown.
const QUESTIONS: (usize, usize) = (8, 64);
const BYTES_FOR_QUESTIONS: usize = 1 << 20;
const NONSENSE: &str = "no-such-name-3f9a";

/// Decodes JSON as the tool's input, and gives serde's message if that fails.
pub(super) type Probe<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Meaning {
    /// Serde reads this key into that field.
    Field(String),
    Variant,
    Unknown,
}

pub(super) struct Question {
    pub rule: Id,
    pub name: String,
    /// The place of the object that has the key, or of the string that is the variant.
    pub place: Place,
    /// For a key, the values to try under it. Empty for a variant.
    pub values: Vec<Value>,
}

#[derive(Default)]
pub(super) struct Aliases {
    meanings: HashMap<Id, HashMap<String, Meaning>>,
    questions_left: usize,
    open: Vec<Question>,
}

impl Aliases {
    pub fn for_size(bytes: usize) -> Self {
        let questions_left = (BYTES_FOR_QUESTIONS / bytes.max(1)).clamp(QUESTIONS.0, QUESTIONS.1);
        Self { questions_left, ..Self::default() }
    }

    /// What `name` means where `rule` applies; `None` until serde has been asked.
    pub fn meaning(&self, rule: Id, name: &str) -> Option<&Meaning> {
        let known = self.meanings.get(&rule).and_then(|names| names.get(name));
        known.or((self.questions_left == 0).then_some(&Meaning::Unknown))
    }

    pub fn ask(&mut self, rule: Id, name: &str, question: impl FnOnce() -> Question) {
        let repeated = self.open.iter().any(|open| open.rule == rule && open.name == name);
        if !repeated && self.open.len() < self.questions_left {
            self.open.push(question());
        }
    }

    /// Puts the open questions to serde, and says whether there were any.
    pub fn settle(&mut self, arguments: &Value, probe: Probe<'_>) -> bool {
        let any = !self.open.is_empty();
        for question in std::mem::take(&mut self.open) {
            self.questions_left -= 1;
            let meaning = answer(&question, arguments, probe);
            self.meanings.entry(question.rule).or_default().insert(question.name, meaning);
        }
        any
    }
}

pub(super) fn answer(question: &Question, arguments: &Value, probe: Probe<'_>) -> Meaning {
    let Question { name, place, values, .. } = question;
    let show = |replace: &dyn Fn(&Value) -> String| probe(&focus(arguments, &place.0, replace));
    if values.is_empty() {
        let real = show(&Value::to_string);
        let nonsense =
            show(&|_| format!("\"{NONSENSE}\"")).map(|error| error.replace(NONSENSE, name));
        return if nonsense.is_some() && real != nonsense {
            Meaning::Variant
        } else {
            Meaning::Unknown
        };
    }
    let field = values.iter().find_map(|value| {
        let twice = format!("{value},{}:{value}", Value::from(name.as_str()));
        repeated_field(&show(&|object| with_first(object, name, &twice))?)
    });
    field.map_or(Meaning::Unknown, Meaning::Field)
}

/// The field that a message of serde's says came twice.
pub(super) fn repeated_field(message: &str) -> Option<String> {
    Some(message.strip_prefix("duplicate field `")?.strip_suffix('`')?.to_owned())
}

/// `value` as JSON in which serde meets the place first, so no other mistake hides its answer.
fn focus(value: &Value, steps: &[Step], replace: &dyn Fn(&Value) -> String) -> String {
    match steps.split_first() {
        None => replace(value),
        Some((Step::Key(key), rest)) => with_first(value, key, &focus(&value[key], rest, replace)),
        Some((Step::Item(index), rest)) => format!("[{}]", focus(&value[index], rest, replace)),
        Some((Step::Position(index), rest)) => {
            let items = value.as_array().into_iter().flatten().enumerate();
            let items = items.map(|(position, item)| {
                if position == *index { focus(item, rest, replace) } else { item.to_string() }
            });
            format!("[{}]", items.collect::<Vec<_>>().join(","))
        }
    }
}

fn with_first(object: &Value, first: &str, json: &str) -> String {
    let mut text = format!("{{{}:{json}", Value::from(first));
    for (key, value) in object.as_object().into_iter().flatten().filter(|(key, _)| *key != first) {
        _ = write!(text, ",{}:{value}", Value::from(key.as_str()));
    }
    text + "}"
}
