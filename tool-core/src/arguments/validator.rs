//! The rules by themselves, for code that reasons about a schema and runs no tool.

use serde_json::Value;

use super::check::Check;
use super::compile::compile;
use super::explain;
use super::json::Json;
pub(crate) use super::json::JsonType;
pub(crate) use super::number::Number;
use super::parse::{Parser, from_value};
pub(crate) use super::path::{Place, Step};
use super::repair::Repairer;
pub(crate) use super::rule::{ANY, Bound, Count, Property, Rule, RuleId, Rules};
use super::settings::Settings;
use crate::schema::{ExactSchema, Origin};

impl Rules {
    /// Fails, with the reason, for a schema that cannot be enforced.
    pub fn of(exact: &ExactSchema) -> Result<Self, String> {
        compile(exact)
    }

    pub fn admits(&self, id: RuleId, value: &Value) -> bool {
        Check::new(self).admits(id, &from_value(value))
    }

    /// What is wrong with a whole value. Nothing is repaired, but aliases count, and so does the
    /// `null` that a Rust type reads as omitted.
    pub fn problems(&self, value: &Value) -> Vec<(Place, String)> {
        let mut value = from_value(value);
        if self.origin == Origin::RustType || self.aliases().next().is_some() {
            let parser = Parser::new(&Settings::STRICT);
            if let Err(reason) = Repairer::new(self, Settings::STRICT, parser).repair(&mut value) {
                return vec![(Place::default(), reason)];
            }
        }
        Check::new(self).problems(&value).listed
    }

    /// Each other name for a key or a choice, with the real one.
    pub fn aliases(&self) -> impl Iterator<Item = (&String, &String)> {
        let properties = self.by_id.iter().flat_map(|rule| &rule.properties);
        let keys = properties.flat_map(|it| it.aliases.iter().map(|alias| (alias, &it.key)));
        let choices = self.by_id.iter().flat_map(|rule| &rule.value_aliases);
        keys.chain(choices.map(|(alias, real)| (alias, real)))
    }

    /// What a rule takes, such as "an integer from 1 to 9".
    pub fn in_words(&self, id: RuleId) -> String {
        explain::expectation(self, id, &Json::Null)
    }
}

impl Rule {
    /// The lower and the upper bound of a number, within the range of its Rust type. Those of an
    /// integer are inclusive.
    pub fn range(&self) -> [Option<Bound>; 2] {
        let side = |bound: Option<Bound>, width: Option<Number>, inward: i128| {
            let inclusive = |limit| Bound { limit, inclusive: true };
            let bound = bound.map(|bound| match bound.limit.as_whole() {
                Some(whole) if !bound.inclusive && self.kind == Some(JsonType::Integer) => {
                    inclusive(Number::Whole(whole + inward))
                }
                _ => bound,
            });
            let is_tighter = |width: &Number| {
                bound.is_none_or(|it| width.partial_cmp(&it.limit) == Some(inward.cmp(&0)))
            };
            width.filter(is_tighter).map(inclusive).or(bound)
        };
        let (least, most) = self.width.unzip();
        [side(self.lower, least, 1), side(self.upper, most, -1)]
    }
}
