//! From a model's JSON to a tool's typed input: decode, repair, check, explain.
//!
//! Valid arguments are decoded once, under a [`Watch`] that follows the schema on the way. Only
//! if serde refuses them or the watch has a doubt are they parsed, mended and checked in full.

mod aliases;
mod audit;
mod check;
mod explain;
mod glance;
mod path;
mod repair;
mod rule;
mod rules;
mod text;
mod unwrap;
mod watch;
mod watched;

use std::borrow::Cow;

use aliases::Aliases;
pub(crate) use audit::{Constraint, FLAW};
use check::Check;
use path::Path;
use repair::Mender;
pub(crate) use rules::Rules;
pub(crate) use text::parse;
pub(crate) use watch::Watch;

use crate::Repair;

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub repairs: bool,
    pub max_bytes: usize,
    pub max_depth: usize,
}

/// A tool's input, and the JSON that it was decoded from.
pub(crate) struct Decoded<'a, T> {
    pub input: T,
    pub json: Cow<'a, str>,
}

/// Decodes `json` with `typed`, or says everything that is wrong with it.
#[inline]
pub(crate) fn decode<'a, T>(
    rules: &Rules,
    settings: Settings,
    json: &'a str,
    repairs: &mut Vec<Repair>,
    typed: impl Fn(&str, &Watch<'_>) -> serde_json::Result<T>,
) -> Result<Decoded<'a, T>, String> {
    if json.len() > settings.max_bytes {
        let (size, limit) = (json.len(), settings.max_bytes);
        return Err(format!(
            "the arguments are {size} bytes, over the limit of {limit} bytes; send less in one call"
        ));
    }
    let watch = Watch::new(rules, settings.max_depth);
    match typed(json, &watch) {
        Ok(input) if !watch.has_doubt() => Ok(Decoded { input, json: json.into() }),
        first => decode_with_care(rules, settings, json, repairs, first, &typed),
    }
}

#[cold]
fn decode_with_care<'a, T>(
    rules: &Rules,
    settings: Settings,
    json: &'a str,
    repairs: &mut Vec<Repair>,
    first: serde_json::Result<T>,
    typed: &dyn Fn(&str, &Watch<'_>) -> serde_json::Result<T>,
) -> Result<Decoded<'a, T>, String> {
    let probe = |json: &str| {
        typed(json, &Watch::new(rules, settings.max_depth)).err().map(|it| text::reason(&it))
    };
    let refused = first.is_err();
    if let Some(field) =
        first.as_ref().err().and_then(|error| aliases::repeated_field(&text::reason(error)))
    {
        return Err(format!(
            "the key `{field}` is given twice, or under two of its names; give it once"
        ));
    }
    let mut mender = Mender {
        rules,
        settings,
        refused,
        aliases: Aliases::for_size(json.len()),
        repairs: Vec::new(),
        changed: false,
    };
    let mut arguments = mender.unwrap(json, &probe)?;
    loop {
        mender.value(rules.root, &mut arguments, &Path::Root, 0);
        if !mender.aliases.settle(&arguments, &probe) {
            break;
        }
    }
    let json: Cow<'_, str> =
        if mender.changed { arguments.to_string().into() } else { json.into() };
    text::scan(&json, settings.max_depth)?;
    let mut problems = Check::new(rules, &mender.aliases).problems(&arguments);
    let watch = Watch::new(rules, settings.max_depth);
    match if refused || mender.changed { typed(&json, &watch) } else { first } {
        Ok(input) if problems.is_empty() => {
            *repairs = mender.repairs;
            return Ok(Decoded { input, json });
        }
        Ok(_) => {}
        Err(error) => {
            problems.add_from_serde(watch.place_of_failure(), &text::reason(&error), &arguments);
        }
    }
    Err(problems.into_message())
}
