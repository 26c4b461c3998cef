//! The steps that every call's arguments take.

use std::borrow::Cow;

use super::audit::audit;
use super::check::Check;
use super::compile::compile;
use super::explain::{self, Problems};
use super::flattened::Probe;
use super::json::{Json, JsonType};
use super::parse::{Parser, parse_trusted};
use super::path::{Path, Place};
use super::record::{Cause, record};
use super::repair::Repairer;
use super::rule::{Property, Rules};
use super::secrets::{REDACTED, Secrets, discreet, redact};
use super::settings::Settings;
use super::type_error::TypeError;
use super::untagged::check_variants;
use super::unwrap::{parse_loosely, unwrap};
use super::walk::walk;
use crate::Repair;
use crate::schema::{ExactSchema, Origin};

/// A tool's input, the JSON that it was decoded from, and the repairs that led to that JSON.
pub(crate) struct Decoded<'a, T> {
    pub input: T,
    pub json: Cow<'a, str>,
    pub repairs: Vec<Repair>,
    /// Whether `json` has gained a default that the schema does not show, such as the time.
    pub has_grown: bool,
}

/// Decodes a tree as a tool's input.
type Typed<'a, T> = &'a dyn Fn(&Json<'_>) -> Result<T, TypeError>;

/// What is known of one tool's arguments.
pub(crate) struct Decoder {
    rules: Rules,
    /// The keys that providers would refuse, by the names that a model is shown.
    renamed_keys: Vec<(String, String)>,
}

impl Decoder {
    /// Fails, with the reason, for a schema that cannot be enforced.
    pub fn new(exact: &ExactSchema) -> Result<Self, String> {
        let mut rules = compile(exact)?;
        audit(exact, &mut rules)?;
        Ok(Self { rules, renamed_keys: exact.renamed_keys().to_vec() })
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
        let settings = Settings { has_secrets: self.rules.has_secrets, ..settings };
        let mut parser = Parser::new(&settings);
        let mut parsed = parser.parse(json, 0);
        // Most arguments need no repair, and the check is the quickest way to know.
        if let Ok(arguments) = &mut parsed
            && !self.may_change_keys(arguments, &settings)
            && Check::new(&self.rules).admits(self.rules.root, arguments)
            && let Ok((input, has_grown)) = self.decode_checked(arguments, typed)
        {
            let json = if has_grown { arguments.to_string().into() } else { json.into() };
            return Ok(Decoded { input, json, repairs: Vec::new(), has_grown });
        }
        self.repair_and_decode(json, parsed, Repairer::new(&self.rules, settings, parser), typed)
    }

    /// Whether even valid arguments may have a key that is to be dropped, renamed or added.
    #[inline]
    fn may_change_keys(&self, arguments: &Json<'_>, settings: &Settings<'_>) -> bool {
        settings.is_example
            || self.rules.has_hosts_defaults
            || self.rules.origin == Origin::Forwarded
            || settings.ignored_keys.iter().any(|key| arguments.get(key).is_some())
    }

    #[cold]
    fn repair_and_decode<'a, T>(
        &self,
        json: &'a str,
        parsed: Result<Json<'a>, String>,
        mut repairer: Repairer<'_>,
        typed: Typed<'_, T>,
    ) -> Result<Decoded<'a, T>, String> {
        let mut arguments = match parsed {
            Err(_) if repairer.settings.repairs => parse_loosely(&mut repairer, json)?,
            parsed => parsed?,
        };
        unwrap(&mut repairer, &mut arguments)?;
        repairer.repair(&mut arguments)?;
        if self.rules.has_hosts_defaults && !repairer.settings.is_example {
            self.fill_in_defaults(&mut arguments, &|property| property.has_hosts_default);
            repairer.changed = true;
        }
        let is_checked_elsewhere =
            self.rules.origin == Origin::Forwarded && !repairer.settings.is_example;
        let mut problems = Problems::default();
        if is_checked_elsewhere && arguments.kind() == JsonType::Object {
            repairer.changed |= self.restore_keys(&mut arguments);
        } else {
            problems = Check::new(&self.rules).problems(&arguments);
        }
        if !problems.is_empty() {
            // The type may know of one more, which the model can then fix in the same turn.
            if let Err(error) = typed(&arguments) {
                problems.add_unless_known(self.explain(error, &mut arguments));
            }
            return Err(problems.into_message());
        }
        let (input, has_grown) = self
            .decode_checked(&mut arguments, typed)
            .map_err(|problem| Problems::from(problem).into_message())?;
        let json =
            if repairer.changed || has_grown { arguments.to_string().into() } else { json.into() };
        Ok(Decoded { input, json, repairs: repairer.repairs, has_grown })
    }

    /// The input, and whether the arguments gained a default that the schema does not show.
    #[inline]
    fn decode_checked<T>(
        &self,
        arguments: &mut Json<'_>,
        typed: Typed<'_, T>,
    ) -> Result<(T, bool), (Place, String)> {
        // A Rust type knows its own defaults, and so does another server.
        if self.rules.origin == Origin::RunTime {
            self.fill_in_defaults(arguments, &|_| true);
        }
        let (outcome, record) = record(|| typed(arguments));
        let input = outcome.map_err(|error| self.explain(error, arguments))?;
        if self.rules.has_untagged_enum {
            check_variants(&self.rules, arguments, record.errors.len())?;
        }
        if !record.errors.is_empty() || self.rules.has_flattened_map {
            let decode = |arguments: &Json<'_>| typed(arguments).map(drop);
            Probe { rules: &self.rules, arguments, swallowed: record.errors, decode: &decode }
                .run()?;
        }
        let mut has_grown = false;
        for (key, json) in &record.defaults {
            has_grown |= self.add_unless_shown(arguments, key, json);
        }
        Ok((input, has_grown))
    }

    /// Adds the default that a parameter got, if it differs from the schema's as the time of day would.
    fn add_unless_shown(&self, arguments: &mut Json<'_>, key: &'static str, json: &str) -> bool {
        let parameter = self.rules.rule(self.rules.root).property(key);
        let shown = parameter.and_then(|parameter| parameter.default.as_ref());
        let used = parse_trusted(json);
        let (Json::Object(members), Some(_)) = (arguments, parameter) else { return false };
        let is_new =
            used != *shown.unwrap_or(&Json::Null) && members.iter().all(|(given, _)| given != key);
        members.extend(is_new.then(|| (key.into(), used.into_owned())));
        is_new
    }

    /// Whether the type has defaults that only its schema tells of.
    pub fn has_unreported_defaults(&self) -> bool {
        self.rules.with_default().any(|property| !property.reports_default)
    }

    #[inline]
    pub fn has_secrets(&self) -> bool {
        self.rules.has_secrets
    }

    #[inline]
    pub fn is_paged(&self) -> bool {
        self.rules.is_paged
    }

    /// Takes the secrets out of checked arguments, and returns them.
    pub fn redact(&self, arguments: &mut Json<'_>) -> Secrets {
        for (shown, real) in &self.renamed_keys {
            arguments.rename(real, shown);
        }
        let secrets = redact(&self.rules, arguments, true);
        self.restore_keys(arguments);
        secrets
    }

    /// Arguments as a model wrote them, without anything that is or may be a secret.
    pub fn redact_text(&self, json: &str, settings: &Settings<'_>) -> String {
        let parsed =
            (json.len() <= settings.max_bytes).then(|| Parser::new(settings).parse(json, 0));
        let Some(Ok(mut arguments)) = parsed else { return REDACTED.into() };
        redact(&self.rules, &mut arguments, false);
        arguments.to_string()
    }

    #[inline]
    pub fn hides_defaults(&self) -> bool {
        self.rules.hides_defaults
    }

    /// The places in checked arguments where the type fills in a value that nobody can be shown.
    pub fn hidden_defaults<T>(&self, json: &str, typed: Typed<'_, T>) -> Vec<String> {
        let (mut arguments, mut places) = (parse_trusted(json), Vec::new());
        let swallowed = record(|| typed(&arguments)).1.errors;
        walk(&self.rules, &mut arguments, &mut |id, value, path| {
            let properties = self.rules.rule(id).properties.iter();
            let omitted = properties.filter(|it| it.hides_default && value.get(&it.key).is_none());
            // The keys of a flattened `Option` look the same, but serde misses one of them.
            let is_missed = |property: &Property| {
                swallowed
                    .iter()
                    .any(|it| matches!(it, Cause::MissingField(key) if *key == property.key))
            };
            if !omitted.clone().any(is_missed) {
                places.extend(omitted.map(|it| Path::Key(path, &it.key).place().to_string()));
            }
        });
        places
    }

    /// Checked arguments as the tool will run with them, with the defaults that its schema shows.
    pub fn with_defaults<'a>(&self, json: &'a str) -> Json<'a> {
        let mut arguments = parse_trusted(json);
        // Other tools get `5.0` as it was sent, but a hook that asks for an integer must find one.
        if self.rules.origin != Origin::RustType {
            for (shown, real) in &self.renamed_keys {
                arguments.rename(real, shown);
            }
            walk(&self.rules, &mut arguments, &mut |id, value, _| {
                if let Some(whole) = self.rules.as_integer(id, value) {
                    *value = Json::Integer(whole);
                }
            });
        }
        self.fill_in_defaults(&mut arguments, &|_| true);
        self.restore_keys(&mut arguments);
        arguments
    }

    /// The same without the defaults that a call could not send, such as 0 for "not set".
    pub fn with_valid_defaults(&self, json: &str, is_valid: &dyn Fn(&str) -> bool) -> String {
        let with_all = self.with_defaults(json).to_string();
        if is_valid(&with_all) {
            return with_all;
        }
        self.rules.with_default().fold(json.to_owned(), |json, property| {
            let mut arguments = parse_trusted(&json);
            self.fill_in_defaults(&mut arguments, &|other| std::ptr::eq(other, property));
            let grown = arguments.to_string();
            if is_valid(&grown) { grown } else { json }
        })
    }

    fn fill_in_defaults(&self, arguments: &mut Json<'_>, is_chosen: &dyn Fn(&Property) -> bool) {
        if !self.rules.has_defaults {
            return;
        }
        walk(&self.rules, arguments, &mut |id, value, _| {
            let rule = self.rules.rule(id);
            // One more key could break a rule about the object as a whole. Serde adds it anyway.
            let takes_more = self.rules.origin == Origin::RustType
                || (rule.conditions.is_empty() && rule.key_count.max.is_none());
            let Json::Object(members) = value else { return };
            for property in rule.properties.iter().filter(|it| takes_more && is_chosen(it)) {
                let key = &property.key;
                if let Some(default) = &property.default
                    && members.iter().all(|(given, _)| given != key)
                {
                    members.push((key.clone().into(), default.clone()));
                }
            }
        });
    }

    /// Puts what the type itself refused into words, such as a date that does not exist.
    #[cold]
    fn explain(&self, error: TypeError, arguments: &mut Json<'_>) -> (Place, String) {
        let (cause, refused) = error.into_parts();
        let (mut wording, mut suspect) = (None, None);
        let message = discreet(&self.rules, &cause, arguments);
        let word = |value: &Json<'_>, format| {
            explain::refused_by_type(&self.rules, message.clone(), value, format)
        };
        walk(&self.rules, arguments, &mut |id, value, path| {
            let format = self.rules.format(id, value);
            if path.has_steps(&refused.0) {
                wording = Some(word(value, format));
            } else if suspect.is_none()
                && matches!(cause, Cause::Other(_))
                && format
                    .zip(value.as_str())
                    .is_some_and(|(format, text)| format.lacks_offset(text))
                && path.place().is_within(&refused)
            {
                // Serde does not say where it is inside a flattened struct or a tagged enum.
                suspect = Some((path.place(), word(value, format)));
            }
        });
        suspect.unwrap_or_else(|| (refused, wording.unwrap_or_else(|| word(arguments, None))))
    }

    /// Gives renamed keys their real names back, and says whether there were any.
    fn restore_keys(&self, arguments: &mut Json<'_>) -> bool {
        let renamed = self.renamed_keys.iter();
        renamed.filter(|(shown, real)| arguments.rename(shown, real)).count() > 0
    }
}
