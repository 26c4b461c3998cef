//! What a value that does not fit its rule could have meant.

use super::json::{Json, JsonType};
use super::rule::{Rule, RuleId, Rules};

pub(super) const JSON_IN_STRING: &str = "read the JSON inside a string";

pub(super) enum Fix {
    /// The new value, and the words for the change.
    Replace(Json<'static>, &'static str),
    /// Make the value the only item of an array.
    Wrap,
}

/// A value that does not fit.
pub(super) struct Misfit<'a> {
    pub rules: &'a Rules,
    pub value: &'a Json<'a>,
    /// What it holds, if it is a string of JSON.
    pub parsed: Option<Json<'a>>,
}

impl Misfit<'_> {
    /// The one repair under the rule `id`. Where two would do, there is none.
    pub fn fix(&self, id: RuleId) -> Option<Fix> {
        let Self { rules, value, .. } = *self;
        let mut coercions = self.coercions(id);
        if coercions.len() > 1 {
            coercions.retain(|(coerced, _)| rules.fits(id, coerced));
        }
        if let Some((coerced, change)) = coercions.pop() {
            let is_certain = coercions.iter().all(|(other, _)| *other == coerced);
            return is_certain.then_some(Fix::Replace(coerced, change));
        }
        // A value that may mean "no items", or that is a broken array, is not wrapped.
        let no_item = match value {
            Json::String(text) => {
                matches!(text.trim(), "" | "null" | "{}") || text.trim_start().starts_with('[')
            }
            Json::Object(members) => members.is_empty(),
            other => other.is_null(),
        };
        let is_item = |items| {
            rules.fits(items, value)
                || self.coercions(items).iter().any(|(coerced, _)| rules.fits(items, coerced))
        };
        let mut lists =
            rules.taking(id, JsonType::Array).filter(|(_, rule)| rule.leading_items.is_empty());
        let wraps =
            !no_item && !self.is_out_of_bounds(id) && lists.any(|(_, list)| is_item(list.items));
        wraps.then_some(Fix::Wrap)
    }

    /// Whether the value is of a kind that is wanted, and so only breaks a constraint.
    fn is_out_of_bounds(&self, id: RuleId) -> bool {
        self.rules.taking(id, self.value.kind()).any(|(_, rule)| rule.choices.is_none())
    }

    /// What the value could stand for, under each alternative.
    fn coercions(&self, id: RuleId) -> Vec<(Json<'static>, &'static str)> {
        if self.is_out_of_bounds(id) {
            return Vec::new();
        }
        let coerce = |rule: &Rule| match (rule.kind?, self.value, &self.parsed) {
            (JsonType::String, Json::String(text), _) => {
                Some((sole_variant(rule, text)?, "corrected the letter case"))
            }
            (JsonType::String, number @ (Json::Integer(_) | Json::Digits(_)), _) => {
                let digits = Some(number.to_string()).filter(|text| !text.contains(['.', 'e']))?;
                Some((Json::String(digits.into()), "read an integer as a string"))
            }
            (JsonType::Boolean, Json::String(text), _) => Some((
                Json::Boolean(text.trim().to_ascii_lowercase().parse().ok()?),
                "read a string as a boolean",
            )),
            (JsonType::Integer | JsonType::Number, _, Some(number))
                if rule.takes(number.kind()) =>
            {
                Some((number.clone().into_owned(), "read a string as a number"))
            }
            (kind @ (JsonType::Array | JsonType::Object | JsonType::Null), _, Some(json))
                if json.kind() == kind =>
            {
                Some((json.clone().into_owned(), JSON_IN_STRING))
            }
            _ => None,
        };
        self.rules.alternatives(id).filter_map(|(_, rule)| coerce(rule)).collect()
    }
}

/// The only choice that differs from `text` in letter case alone.
fn sole_variant(rule: &Rule, text: &str) -> Option<Json<'static>> {
    let choices = rule.choices.as_ref()?;
    let text = text.to_lowercase();
    let mut alike = choices
        .iter()
        .filter(|choice| choice.as_str().is_some_and(|choice| choice.to_lowercase() == text));
    alike.next().filter(|_| alike.next().is_none()).cloned()
}
