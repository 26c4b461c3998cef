//! Keeps the values that a schema marks `writeOnly` out of what people and logs are shown.

use std::cmp::Reverse;
use std::mem::replace;

use super::check::Check;
use super::json::Json;
use super::record::Cause;
use super::rule::{RuleId, Rules};

pub(crate) const REDACTED: &str = "[redacted]";

/// A message that shares this many characters in a row with a secret is taken to quote it.
const QUOTED_RUN: usize = 4;
/// No refusal shows more of a type's message than this.
const MAX_MESSAGE: usize = 160;

/// The strings and numbers in the secret arguments of some calls.
#[derive(Default)]
pub struct Secrets(pub Vec<String>);

impl Secrets {
    /// `text` without them, also where they are escaped.
    pub fn scrub(&self, text: &str) -> String {
        // A shorter one would match all over the text, and be plain from the gaps.
        let long = self.0.iter().map(|secret| secret.trim()).filter(|secret| secret.len() >= 3);
        let mut forms: Vec<_> = long.flat_map(spellings).collect();
        forms.sort_by_key(|form| Reverse(form.len()));
        forms.dedup();
        forms.iter().fold(text.into(), |text, form| text.replace(form, REDACTED))
    }
}

/// A secret as it is, and as `Debug`, JSON, a URL and a form write it.
fn spellings(secret: &str) -> [String; 5] {
    let unquoted = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
    let percent_encoded = |kept: &[u8]| -> String {
        let encode = |byte: u8| {
            let is_kept = byte.is_ascii_alphanumeric() || kept.contains(&byte);
            if is_kept { char::from(byte).into() } else { format!("%{byte:02X}") }
        };
        secret.bytes().map(encode).collect()
    };
    [
        secret.into(),
        unquoted(format!("{secret:?}")),
        unquoted(Json::String(secret.into()).to_string()),
        percent_encoded(b"-._~"),
        percent_encoded(b"-._* ").replace(' ', "+"),
    ]
}

/// Replaces the secrets in `arguments`, and returns them.
///
/// If the arguments have not passed the check, a value that is out of place may be a secret too.
pub(super) fn redact(rules: &Rules, arguments: &mut Json<'_>, are_checked: bool) -> Secrets {
    let mut redaction = Redaction { rules, are_checked, secrets: Vec::new() };
    redaction.descend(Some(rules.root), arguments);
    Secrets(redaction.secrets)
}

/// Why a type refused some part of `arguments`, unless that would give a secret away.
pub(super) fn discreet(rules: &Rules, cause: &Cause, arguments: &Json<'_>) -> String {
    let message = cause.to_string();
    let letters: Vec<char> =
        message.chars().take(MAX_MESSAGE).flat_map(char::to_lowercase).collect();
    let is_quoted = |secret: &String| {
        let secret = secret.to_lowercase();
        let mut runs = letters.windows(secret.chars().count().clamp(1, QUOTED_RUN));
        runs.any(|run| secret.contains(&String::from_iter(run)))
    };
    let may_quote = rules.has_secrets && matches!(cause, Cause::Other(_));
    if may_quote && redact(rules, &mut arguments.clone(), false).0.iter().any(is_quoted) {
        return "the tool does not accept this value".into();
    }
    if may_quote { message.chars().take(MAX_MESSAGE).collect() } else { message }
}

struct Redaction<'a> {
    rules: &'a Rules,
    are_checked: bool,
    secrets: Vec<String>,
}

impl Redaction<'_> {
    fn descend(&mut self, id: Option<RuleId>, value: &mut Json<'_>) {
        let rules = self.rules;
        let is_secret = id.is_some_and(|id| rules.rule(id).is_secret);
        let in_place = id.filter(|&id| rules.fits(id, value));
        if !value.is_null() && (is_secret || (in_place.is_none() && !self.are_checked)) {
            return self.note(&replace(value, Json::String(REDACTED.into())));
        }
        let form = in_place.filter(|_| !value.is_scalar());
        let Some((_, rule)) = form.and_then(|id| Check::new(rules).intended(id, value)) else {
            return;
        };
        for (index, item) in value.items_mut().iter_mut().enumerate() {
            self.descend(Some(rule.item(index)), item);
        }
        let Json::Object(members) = value else { return };
        let trusts_other_keys = self.are_checked || rule.properties.is_empty();
        for (key, item) in members {
            let named = rule.named(key).map(|property| property.rule);
            self.descend(named.or(rule.entry(key).filter(|_| trusts_other_keys)), item);
        }
    }

    fn note(&mut self, secret: &Json<'_>) {
        match secret {
            Json::String(text) => self.secrets.push(text.to_string()),
            _ if secret.as_number().is_some() => self.secrets.push(secret.to_string()),
            _ => {
                let values = secret.members().iter().map(|(_, value)| value);
                secret.items().iter().chain(values).for_each(|inner| self.note(inner));
            }
        }
    }
}
