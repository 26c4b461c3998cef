//! From a model's JSON to a tool's typed input: decode, repair, check, explain.
//!
//! Valid arguments are decoded once, under the [`StreamingValidator`]. Only if serde refuses them,
//! or the validator is not sure of them, are they parsed, repaired and checked in full.

mod aliases;
mod ask;
mod audit;
mod check;
mod coerce;
mod compile;
mod custom_decoding;
mod explain;
mod flattened;
mod form;
mod formats;
mod number;
mod path;
mod probe;
mod repair;
mod rule;
mod screen;
mod streaming;
mod text;
mod unwrap;
mod walk;

use std::borrow::Cow;

use aliases::Aliases;
#[allow(unused_imports)]
pub(crate) use ask::Restart;
use check::Check;
pub(crate) use compile::Rules;
use custom_decoding::CustomDecoding;
use explain::Problems;
use probe::Probe;
use repair::Repairer;
use serde_json::Value;
pub(crate) use streaming::{ErrorMark, StreamingValidator};
pub(crate) use text::parse_checked;

use crate::Repair;
use crate::schema::{ALIASES, CONSTRAINTS, ExactSchema, Origin};

/// Every level of nesting takes stack, and this many fit a thread of tokio's even in a debug build.
pub(crate) const DEEPEST: usize = 256;

#[derive(Clone, Copy)]
pub(crate) struct Settings<'a> {
    pub repairs: bool,
    pub max_bytes: usize,
    pub max_depth: usize,
    pub ignored_keys: &'a [String],
    /// Whether the arguments are an example, which has to fit the portable schema. It loses the
    /// nulls that mean omitted, and is checked even for a forwarding tool.
    pub is_example: bool,
}

impl Settings<'_> {
    /// No repairs and no limits of the host's.
    pub const STRICT: Self = Self {
        repairs: false,
        max_bytes: usize::MAX,
        max_depth: DEEPEST,
        ignored_keys: &[],
        is_example: false,
    };
}

/// A tool's input, the JSON that it was decoded from, and the repairs that led to that JSON.
pub(crate) struct Decoded<'a, T> {
    pub input: T,
    pub json: Cow<'a, str>,
    pub repairs: Vec<Repair>,
}

/// Decodes JSON as a tool's input, under a validator.
type Typed<'a, T> = &'a dyn Fn(&str, &StreamingValidator<'_>) -> serde_json::Result<T>;

/// What is known of one tool's arguments.
pub(crate) struct Decoder {
    pub rules: Rules,
    /// Each alias of a parameter, with the key that it stands for.
    aliases: Vec<(String, String)>,
    /// Whether another server does the checking, so that nothing is refused here.
    forwards: bool,
    /// The keys that providers would refuse, by the names that a model is shown.
    renamed_keys: Vec<(String, String)>,
}

impl Decoder {
    /// Fails, with the reason, for a schema that cannot be enforced.
    pub fn new(exact: &ExactSchema) -> Result<Self, String> {
        let (rules, mut aliases) = (Rules::compile(exact)?, Vec::new());
        let properties = exact.forms().filter_map(|form| form.get("properties")?.as_object());
        for (key, property) in properties.flatten() {
            let names = |keyword| {
                property[keyword].as_array().into_iter().flatten().filter_map(Value::as_str)
            };
            aliases.extend(names(ALIASES).map(|alias| (alias.to_owned(), key.clone())));
            let constraints: Vec<_> = names(CONSTRAINTS).collect();
            if !constraints.is_empty()
                && let Some(reason) =
                    rules.constraint_error(key, &constraints, property.get("default"))
            {
                return Err(reason);
            }
        }
        Ok(Self {
            rules,
            aliases,
            forwards: exact.origin() == Origin::Forwarded,
            renamed_keys: exact.renamed_keys().to_vec(),
        })
    }

    /// Decodes `json` with `typed`, or says everything that is wrong with it.
    #[inline]
    pub fn decode<'a, T>(
        &self,
        json: &'a str,
        settings: Settings<'_>,
        typed: Typed<'_, T>,
    ) -> Result<Decoded<'a, T>, String> {
        if json.len() > settings.max_bytes {
            let (size, limit) = (json.len(), settings.max_bytes);
            return Err(format!(
                "the arguments are {size} bytes, over the limit of {limit} bytes; send less in one call"
            ));
        }
        if text::is_huge(json) {
            screen::screen(self, json, settings)?;
        }
        let may_lose_keys = settings.is_example
            || !self.renamed_keys.is_empty()
            || settings.ignored_keys.iter().any(|key| json.contains(key));
        let validator = StreamingValidator::new(&self.rules, settings.max_depth);
        let refused = match typed(json, &validator) {
            Ok(input) if !validator.needs_full_check() && !may_lose_keys => {
                return Ok(Decoded { input, json: json.into(), repairs: Vec::new() });
            }
            as_sent => as_sent.is_err(),
        };
        self.repair_and_check(json, settings, typed, refused)
    }

    #[cold]
    fn repair_and_check<'a, T>(
        &self,
        json: &'a str,
        settings: Settings<'_>,
        typed: Typed<'_, T>,
        refused: bool,
    ) -> Result<Decoded<'a, T>, String> {
        let rules = &self.rules;
        let new_validator = || StreamingValidator::new(rules, settings.max_depth);
        let try_decoding = |json: &str| {
            let validator = new_validator();
            typed(json, &validator).map_err(|error| text::reason(&error))?;
            Ok(validator.into_swallowed())
        };
        let probe = Probe::new(&try_decoding, json.len());
        let mut repairer = Repairer {
            rules,
            settings,
            refused,
            aliases: Aliases::new(rules.root, &self.aliases),
            custom_decoding: CustomDecoding::default(),
            repairs: Vec::new(),
            changed: false,
        };
        let mut arguments = repairer.repair(json, &probe)?;
        let mut problems = Problems::default();
        if self.forwards && !settings.is_example && arguments.is_object() {
            repairer.changed |= self.restore_keys(&mut arguments);
        } else {
            problems = Check::new(rules, &repairer.aliases).problems(&arguments);
            if problems.is_empty() && repairer.custom_decoding.find(&arguments, &probe) {
                arguments = repairer.repair(json, &probe)?;
                problems = repairer.custom_decoding.problems;
            }
        }

        let json: Cow<'_, str> =
            if repairer.changed { arguments.to_string().into() } else { json.into() };
        text::scan(&json, settings.max_depth)?;
        let validator = new_validator();
        match typed(&json, &validator) {
            Ok(input) if problems.is_empty() => {
                let swallowed = validator.into_swallowed();
                if !swallowed.is_empty() {
                    problems = flattened::lost_keys(rules, &arguments, &swallowed, &probe);
                }
                if problems.is_empty() {
                    return Ok(Decoded { input, json, repairs: repairer.repairs });
                }
            }
            Ok(_) => {}
            Err(error) => {
                let place = validator.place_of_failure();
                let (place, format) =
                    match formats::refused_string(rules, &arguments, &place, &probe) {
                        Some((place, format)) => (place, Some(format)),
                        None => (place, None),
                    };
                problems.add_from_serde(place, &text::reason(&error), format, &arguments);
            }
        }
        Err(problems.into_message())
    }

    /// Gives renamed keys their real names back, and says whether there were any.
    fn restore_keys(&self, arguments: &mut Value) -> bool {
        let Value::Object(object) = arguments else { return false };
        let mut any = false;
        for (shown, real) in &self.renamed_keys {
            if !object.contains_key(real)
                && let Some(value) = object.remove(shown)
            {
                object.insert(real.clone(), value);
                any = true;
            }
        }
        any
    }
}
